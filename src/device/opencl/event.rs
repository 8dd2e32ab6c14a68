//! Owned OpenCL events.

use super::driver::{Handle, attempt, call};
use crate::device::backend::Signal;
use crate::error::{Error, ErrorKind, Result};
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, get_event_info};
use opencl3::types::cl_int;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The end of one command.
pub(super) struct Event {
    pub(super) handle: Handle,
    /// Spares the driver the question once the answer is yes.
    is_complete: AtomicBool,
}

impl Event {
    /// Takes over one reference.
    pub(super) fn new(handle: Handle) -> Self {
        Self { handle, is_complete: AtomicBool::new(false) }
    }

    /// `None` if the driver does not say.
    fn is_over(&self) -> Option<bool> {
        if self.is_complete.load(Acquire) {
            return Some(true);
        }
        let ask = || get_event_info(self.handle.0, CL_EVENT_COMMAND_EXECUTION_STATUS);
        let status = cl_int::from(attempt(ask).ok()?);
        self.is_complete.fetch_or(status == CL_COMPLETE, Release);
        Some(status <= CL_COMPLETE)
    }
}

/// The end of a queue's last command. Some earlier ones are kept, so that a new one can take the
/// memory of one that nothing else wants any more.
#[derive(Default)]
pub(super) struct Latest(SmallVec<[Arc<Event>; 8]>);

impl Latest {
    pub(super) fn get(&self) -> Option<Arc<Event>> {
        self.0.last().cloned()
    }

    pub(super) fn set(&mut self, event: Event) -> Arc<Event> {
        let unwanted = self.0.iter_mut().position(|old| Arc::get_mut(old).is_some());
        let oldest = (self.0.len() == self.0.inline_size()).then_some(0);
        let mut old = unwanted.or(oldest).map(|position| self.0.remove(position));
        let new = match old.as_mut().and_then(Arc::get_mut) {
            Some(room) => {
                *room = event;
                old.expect("it has that room")
            }
            None => Arc::new(event),
        };
        self.0.push(new.clone());
        new
    }
}

impl Signal for Event {
    fn is_done(&self) -> bool {
        self.is_over() == Some(true)
    }

    fn is_pending(&self) -> bool {
        self.is_over() == Some(false)
    }

    fn wait(&self) -> Result<()> {
        if !self.is_complete.load(Acquire) {
            // SAFETY: the event is live.
            let waited = unsafe { call!(clWaitForEvents(1, &raw const self.handle.0)) };
            // The command's own caller has returned, so this must not read as one to try again.
            waited.map_err(|error| {
                Error::new(ErrorKind::Driver, format!("an earlier command failed: {error}"))
            })?;
            self.is_complete.store(true, Release);
        }
        Ok(())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: this is our one reference.
        let _ = unsafe { call!(clReleaseEvent(self.handle.0)) };
    }
}
