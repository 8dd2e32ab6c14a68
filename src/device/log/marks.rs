//! Which launches a buffer's contents came from.

use super::{Log, NEVER, Printout};
use crate::device::fault::Fault;
use crate::error::{Line, Result};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Acquire;

/// Stands for the launches in one log, up to and including this one.
#[derive(Clone, Copy)]
pub(in crate::device) struct Mark {
    pub(super) log: &'static Log,
    pub(super) launch: u64,
}

impl Mark {
    pub(super) fn whole(log: &'static Log) -> Self {
        Self { log, launch: NEVER - 1 }
    }

    pub(super) fn is_open(&self) -> bool {
        self.log.open_from.load(Acquire) <= self.launch
    }

    /// Describes the log's fault, and leaves it for a thread that may yet look.
    pub(in crate::device) fn peek(
        &self,
        printout: &mut Printout,
    ) -> Result<Option<(Line, String)>> {
        let _lease = self.log.device.lease();
        self.log.read(printout)?;
        Ok(self.log.state.lock().fault.as_ref().map(Fault::describe))
    }
}

/// At most one mark for each log.
#[derive(Clone, Default)]
pub(in crate::device) struct Marks(pub(super) SmallVec<[Mark; 4]>);

impl Marks {
    pub(in crate::device) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::device) fn has_open(&self) -> bool {
        self.0.iter().any(Mark::is_open)
    }

    pub(in crate::device) fn add(&mut self, mark: Mark) {
        match self.0.iter_mut().find(|ours| std::ptr::eq(ours.log, mark.log)) {
            Some(ours) => ours.launch = ours.launch.max(mark.launch),
            None => self.0.push(mark),
        }
    }

    /// Adds the marks of `other`, and forgets all that have nothing left to tell.
    pub(in crate::device) fn merge(&mut self, other: &Self) {
        self.0.retain(|mark| mark.is_open());
        other.0.iter().filter(|mark| mark.is_open()).for_each(|&mark| self.add(mark));
    }
}
