//! Keeps the host from running ever further ahead of a queue.
//!
//! A driver may take commands faster than it runs them, and keep each one in memory until then.

use super::event::Event;
use crate::device::backend::Signal;
use crate::error::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A queue has at most twice this many commands of a thread left to run, and after a wait still has this many.
const STRIDE: usize = 4096;

#[derive(Default)]
pub(super) struct Pace {
    commands: AtomicUsize,
    /// The end of the last whole stride.
    milestone: Mutex<Option<Arc<Event>>>,
}

impl Pace {
    /// Comes before a command. `mark` gives the end of those so far.
    #[inline]
    pub(super) fn step(&self, mark: impl FnOnce() -> Result<Option<Arc<Event>>>) -> Result<()> {
        // Threads that meet here count as one, which is cheaper than to keep them apart.
        let commands = self.commands.load(Relaxed).wrapping_add(1);
        self.commands.store(commands, Relaxed);
        if !commands.is_multiple_of(STRIDE) {
            return Ok(());
        }
        let latest = mark()?;
        let earlier = std::mem::replace(&mut *self.milestone.lock(), latest);
        earlier.map_or(Ok(()), |event| event.wait())
    }
}
