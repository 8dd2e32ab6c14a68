//! A routine's `max_depth`, enforced in a loop on the host as it is on a device. Outside loops a
//! routine is an ordinary function, and has no bound.

use crate::kernel::lower::too_deep;
use std::cell::Cell;
use std::thread::LocalKey;

thread_local!(static IN_LOOP: Cell<bool> = const { Cell::new(false) });

/// Says that this thread is running a loop's body.
pub(super) struct InLoop(bool);

impl InLoop {
    pub(super) fn enter() -> Self {
        Self(IN_LOOP.replace(true))
    }
}

impl Drop for InLoop {
    fn drop(&mut self) {
        IN_LOOP.set(self.0);
    }
}

/// One call of a bounded routine, while it is in progress.
#[derive(Debug)]
pub struct Depth(&'static LocalKey<Cell<u32>>);

impl Depth {
    /// Counts the call in `calls`, the routine's own counter.
    #[inline]
    #[track_caller]
    pub fn enter(calls: &'static LocalKey<Cell<u32>>, bound: u32, name: &str) -> Option<Self> {
        if !IN_LOOP.get() {
            return None;
        }
        assert!(calls.get() < bound, "{}", too_deep(name, bound));
        calls.set(calls.get() + 1);
        Some(Self(calls))
    }
}

impl Drop for Depth {
    #[inline]
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}
