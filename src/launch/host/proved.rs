//! Reading without bounds checks, in a launch whose proof shows that no check can fail.

use super::elements::{Indexable, Locate};
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// A capture that a loop indexes. Unless it is [`Indexable`], that goes by its own `Index` or `Deref`.
#[derive(Debug)]
pub struct Indexed<C>(pub *mut C);

impl<C: Indexable> Indexed<C> {
    /// The same elements, to be indexed without checks if `proved`.
    ///
    /// # Safety
    /// The capture outlives the result. If `proved`, every index that the result is given is in bounds.
    #[inline(always)]
    pub unsafe fn view(self, proved: bool) -> View<C::Handle> {
        // SAFETY: the caller's.
        View { elements: unsafe { C::handle(self.0) }, proved }
    }
}

/// What method lookup falls back on for any other type.
pub trait AsItIs<C> {
    /// The capture itself.
    ///
    /// # Safety
    /// It outlives the result.
    unsafe fn view(self, proved: bool) -> Itself<C>;
}

impl<C> AsItIs<C> for Indexed<C> {
    #[inline(always)]
    unsafe fn view(self, _: bool) -> Itself<C> {
        Itself(self.0)
    }
}

/// Leads to a capture.
#[derive(Debug)]
pub struct Itself<C>(*mut C);

impl<C> Deref for Itself<C> {
    type Target = C;

    #[inline(always)]
    fn deref(&self) -> &C {
        // SAFETY: that of `AsItIs::view`. The proof counts this borrow.
        unsafe { &*self.0 }
    }
}

impl<C> DerefMut for Itself<C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut C {
        // SAFETY: as above.
        unsafe { &mut *self.0 }
    }
}

/// Elements that may take their indices on trust.
#[derive(Debug)]
pub struct View<H> {
    elements: H,
    /// A constant, once the body is inlined into one of its versions.
    proved: bool,
}

impl<H: Locate<P> + Copy, P> Index<P> for View<H> {
    type Output = H::Output;

    #[inline(always)]
    fn index(&self, position: P) -> &H::Output {
        // SAFETY: that of `Indexed::view`, the only way to one of these.
        unsafe { &*self.elements.locate(position, self.proved) }
    }
}

impl<H: Locate<P> + Copy, P> IndexMut<P> for View<H> {
    #[inline(always)]
    fn index_mut(&mut self, position: P) -> &mut H::Output {
        // SAFETY: as above.
        unsafe { &mut *self.elements.locate(position, self.proved) }
    }
}
