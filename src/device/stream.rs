//! The sequences of commands that a device really has.

use std::cell::Cell;

/// One in-order sequence of a device's commands. Different streams run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stream(u8);

thread_local! {
    static CURRENT: Cell<Stream> = const { Cell::new(Stream::MAIN) };
}

impl Stream {
    /// The one for all work that has no `async`.
    pub(crate) const MAIN: Self = Self(0);

    /// A set of streams fits a `u64`.
    pub(super) const COUNT: usize = 64;

    pub(super) fn new(index: usize) -> Self {
        assert!(index < Self::COUNT);
        Self(index as u8)
    }

    /// The members of a set, the main one first.
    pub(super) fn among(mut set: u64) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let first = (set != 0).then(|| Self(set.trailing_zeros() as u8))?;
            set &= !first.bit();
            Some(first)
        })
    }

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    pub(super) fn bit(self) -> u64 {
        1 << self.0
    }

    /// Where this thread's transfers and launches go.
    pub(crate) fn current() -> Self {
        CURRENT.get()
    }

    /// Makes this the current stream while the guard lives, which is within one call of the runtime.
    pub(crate) fn enter(self) -> Entered {
        Entered(CURRENT.replace(self))
    }
}

/// See [`Stream::enter`].
#[must_use]
pub(crate) struct Entered(Stream);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}
