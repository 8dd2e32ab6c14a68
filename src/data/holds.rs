//! The data clauses of a construct, as its macro applies them.

use super::DeepCopy;
use super::describe::parts::Raw;
use super::exit::Exit;
use super::present::Ending;
use super::scope::{Clause, Hold, Scope};
use crate::device::{Buffer, Device, Stream};
use crate::error::{Line, Result};
use crate::observe::What;

/// Keeps no borrow, so the variables keep their types in between. Each `enter` is matched, in the
/// same order, by an `exit` or an `exit_shared`. Dropping it only unmaps.
#[derive(Debug)]
pub struct Holds {
    pub(super) scope: Scope,
    pub(super) exit: Exit,
    pub(super) line: Line,
    /// What the profile counts its steps as.
    pub(super) what: What,
}

impl Holds {
    /// Holds nothing yet.
    pub fn new(device: &Device, line: Line) -> Self {
        Self {
            scope: Scope::new(device),
            exit: Exit::new(Ending::Normal),
            line,
            what: What::Clause,
        }
    }

    /// Puts its transfers on `stream`.
    pub(crate) fn on(mut self, stream: Stream) -> Self {
        self.scope.stream = stream;
        self
    }

    /// Applies one clause to the variable that the user wrote as `name`.
    pub fn enter<T: DeepCopy + ?Sized>(
        &mut self,
        clause: Clause,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        let _step = self.scope.device.resume(self.what, self.line);
        // SAFETY: the value is borrowed.
        unsafe { self.scope.enter(clause, clause.access(), Some(name), Raw::new(value), self.line) }
            .inspect_err(|_| self.loop_failed())
    }

    /// Says that only what loops wrote is to be copied back.
    pub fn loop_failed(&mut self) {
        self.exit.ending = Ending::Failed;
    }

    /// Ends a clause that copies nothing back.
    pub fn exit_shared(&mut self) {
        self.exit.skip();
    }

    /// Ends a clause that may copy back.
    pub fn exit<T: DeepCopy + ?Sized>(&mut self, value: &mut T) {
        let _step = self.scope.device.resume(self.what, self.line);
        // SAFETY: the value is exclusively borrowed.
        unsafe { self.exit.settle(&mut self.scope, Raw::new(std::ptr::from_mut(value))) }
    }

    /// Unmaps, and gives the first error. It raises a pending fault if anything leaves the device,
    /// and otherwise does not wait for the device.
    pub fn finish(mut self, result: Result<()>) -> Result<()> {
        // On a queue, a fault can wait for a look at other data, unless this data is its only trace.
        let calls_for_look = |Hold { mapping, .. }: &Hold| {
            let has_news = || mapping.placement().buffer().is_some_and(Buffer::has_news);
            self.scope.is_last(mapping) && (self.scope.stream == Stream::MAIN || has_news())
        };
        if self.scope.holds.iter().any(calls_for_look) {
            self.exit.look(&self.scope);
        }
        let ended = self.exit.finish(&mut self.scope);
        result.and(ended)
    }
}
