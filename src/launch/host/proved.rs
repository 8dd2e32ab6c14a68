//! Reading without bounds checks, in a launch whose proof shows that no check can fail.

use super::elements::Container;
use std::ops::{Index, IndexMut};
use std::slice::SliceIndex;

/// A capture that a loop indexes.
#[derive(Debug)]
pub struct Indexed<C>(pub *mut C);

impl<C: Container> Indexed<C> {
    /// The same elements, to be indexed without checks.
    ///
    /// # Safety
    /// The capture is live, and every index that the result is given is in bounds.
    #[inline]
    pub unsafe fn proved(self) -> *mut Proved<C::Element> {
        // SAFETY: the caller's.
        unsafe { C::elements(self.0) as *mut Proved<C::Element> }
    }
}

/// What method lookup falls back on for a type with its own `Index` or `Deref`.
pub trait AsItIs<C> {
    /// The capture itself.
    fn proved(self) -> *mut C;
}

impl<C> AsItIs<C> for Indexed<C> {
    #[inline]
    fn proved(self) -> *mut C {
        self.0
    }
}

/// A slice that takes its indices on trust.
#[derive(Debug)]
#[repr(transparent)]
pub struct Proved<T>([T]);

impl<T, I: SliceIndex<[T]>> Index<I> for Proved<T> {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        // SAFETY: that of `Indexed::proved`, the only way to one of these.
        unsafe { self.0.get_unchecked(index) }
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for Proved<T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        // SAFETY: as above.
        unsafe { self.0.get_unchecked_mut(index) }
    }
}
