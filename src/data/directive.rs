//! What `#[acc(data, ..)]` and `#[acc(update, ..)]` call.

use super::present::Ending;
use super::scope::Clause;
use super::{DeepCopy, Holds, update};
use crate::device::{Queue, current_device};
use crate::error::Result;
use crate::observe::What;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::panic::Location;

/// A data region that keeps no borrow. Its end is a `leave`, an exit for each variable in the order
/// of entry, and a `finish`.
#[derive(Debug)]
pub struct Directive {
    /// `None` under `if(false)`, and after the end.
    holds: Option<Holds>,
}

impl Directive {
    /// Holds nothing yet.
    #[track_caller]
    pub fn new(is_enabled: bool) -> Result<Self> {
        let line = Location::caller().into();
        let device = is_enabled.then(current_device).transpose().map_err(|error| error.at(line))?;
        let _call = device.as_ref().map(|device| device.call(What::Region, line));
        let holds = |device| Holds { what: What::Region, ..Holds::new(device, line) };
        Ok(Self { holds: device.as_ref().map(holds) })
    }

    /// `async(queue)`, and `wait` for these queues, where `None` stands for all. It comes first.
    pub fn queues(&mut self, queue: Queue, awaited: &[Option<Queue>]) -> Result<()> {
        if let Some(Holds { scope, line, .. }) = &mut self.holds {
            scope.stream = scope.device.after(awaited, queue).map_err(|error| error.at(*line))?;
        }
        Ok(())
    }

    /// Applies one clause to the variable that the user wrote as `name`.
    pub fn enter<T: DeepCopy + ?Sized>(
        &mut self,
        clause: Clause,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        self.holds.as_mut().map_or(Ok(()), |holds| holds.enter(clause, name, value))
    }

    /// Starts the end.
    pub fn leave(&mut self, ending: Ending) {
        if let Some(Holds { scope, exit, .. }) = &mut self.holds {
            exit.ending = ending;
            exit.look(scope);
        }
    }

    /// Ends a clause that may copy back.
    pub fn exit<T: DeepCopy + ?Sized>(&mut self, value: &mut T) {
        self.holds.iter_mut().for_each(|holds| holds.exit(value));
    }

    /// Ends a clause that copies nothing back. The variable may still have been swapped or replaced.
    pub fn exit_shared<T: DeepCopy + ?Sized>(&mut self, value: &T) {
        if let Some(Holds { scope, exit, line, what }) = &mut self.holds {
            let _step = scope.device.resume(*what, *line);
            exit.settle_shared(scope, value);
        }
    }

    /// Unmaps, and raises a pending fault or gives the first error.
    pub fn finish(&mut self) -> Result<()> {
        let Some(Holds { mut scope, exit, line, .. }) = self.holds.take() else { return Ok(()) };
        exit.finish(&mut scope).map_err(|error| error.at(line))
    }
}

/// Without a borrow nothing can be copied back, so results that would be lost are a panic.
impl Drop for Directive {
    fn drop(&mut self) {
        let holds = self.holds.as_ref().filter(|_| !std::thread::panicking());
        let Some(Holds { scope, line, .. }) = holds else { return };
        let copies_out = scope.variables.iter().any(|(clause, _)| clause.copies_out());
        let mut ending = scope.holds.iter().filter(|hold| scope.is_last(&hold.mapping));
        assert!(
            !(copies_out && ending.any(|hold| hold.mapping.was_written())),
            "a data region was left in a way that acc could not see, and nothing was copied back ({line})\n\
             help: if a macro in it returns or breaks, write that jump out, or use `acc::data`"
        );
    }
}

/// The `async` and `wait` clauses of a `wait` directive, or of the `fetch`es and `send`s in `updates`.
#[track_caller]
pub fn queued(
    queue: Queue,
    awaited: &[Option<Queue>],
    updates: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let line = Location::caller();
    let stream = current_device().and_then(|device| device.after(awaited, queue));
    let _stream = stream.map_err(|error| error.at(line))?.enter();
    updates()
}

/// `update, self(..)`.
#[track_caller]
pub fn fetch<T: DeepCopy + ?Sized>(
    name: &'static str,
    value: &mut T,
    required: bool,
) -> Result<()> {
    let fetched =
        if required { update::update_self(value) } else { update::update_self_if_present(value) };
    fetched.map_err(|error| error.context(format_args!("cannot update `{name}`")))
}

/// `update, device(..)`.
#[track_caller]
pub fn send<T: DeepCopy + ?Sized>(name: &'static str, value: &T, required: bool) -> Result<()> {
    let sent = if required {
        update::update_device(value)
    } else {
        update::update_device_if_present(value)
    };
    sent.map_err(|error| error.context(format_args!("cannot update `{name}`")))
}

/// A directive cannot return an error, since the function's signature stays as it is.
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// What `?` applies to inside a data region, which must end before the function returns.
#[diagnostic::on_unimplemented(message = "`?` cannot be applied to `{Self}` inside `#[acc(data)]`")]
pub trait Split {
    /// What `?` goes on with.
    type Output;
    /// A value on which `?` returns, as it would on this one.
    type Residual;

    /// One or the other.
    fn split(self) -> std::result::Result<Self::Output, Self::Residual>;
}

impl<T, E> Split for std::result::Result<T, E> {
    type Output = T;
    type Residual = std::result::Result<Infallible, E>;

    fn split(self) -> std::result::Result<T, Self::Residual> {
        self.map_err(Err)
    }
}

impl<T> Split for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;

    fn split(self) -> std::result::Result<T, Self::Residual> {
        self.ok_or(None)
    }
}

impl<B, C> Split for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B, Infallible>;

    fn split(self) -> std::result::Result<C, Self::Residual> {
        match self {
            Self::Continue(value) => Ok(value),
            Self::Break(value) => Err(ControlFlow::Break(value)),
        }
    }
}
