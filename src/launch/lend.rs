//! Borrows a capture exclusively only if a method that the loop calls on it takes `&mut self`.

use crate::kernel::witness::{Call, Exclusive, Mode, Shared, Slot};
use std::marker::PhantomData;
use std::ops::{BitOr, Index, IndexMut};
use std::ptr;

/// An index that borrows a slice in the mode `M`, as `x[i].method()` does. Only indexing lets a
/// type, and not syntax, decide between `&` and `&mut`.
#[derive(Debug)]
pub struct Lend<M>(PhantomData<M>);

impl<R, D, M> Slot<Call<R, D, M>> {
    /// How the call that was noted borrows its receiver.
    pub fn mode(self) -> Lend<M> {
        Lend(PhantomData)
    }
}

impl<M: Mode> Lend<M> {
    /// The exclusive borrow that `closure` holds, if the mode is that and it is of a sized place.
    ///
    /// # Safety
    /// The closure captures one place, by reference, and mutably if the mode is `Exclusive`.
    #[inline]
    pub unsafe fn borrow_of<S, F: FnOnce(S)>(self, _: S, closure: F) -> Option<*mut u8> {
        let is_thin = size_of::<F>() == size_of::<*mut u8>();
        // SAFETY: a value with a pointer in it and no room for more is that pointer.
        (M::MUTATES && is_thin).then(|| unsafe { std::mem::transmute_copy(&closure) })
    }
}

impl<M> BitOr<Lend<M>> for Lend<Shared> {
    type Output = Lend<M>;

    fn bitor(self, other: Lend<M>) -> Lend<M> {
        other
    }
}

impl<M> BitOr<Lend<M>> for Lend<Exclusive> {
    type Output = Self;

    fn bitor(self, _: Lend<M>) -> Self {
        self
    }
}

/// A slice that was indexed with a [`Lend`].
#[derive(Debug)]
#[repr(transparent)]
pub struct Lent<M, T>(PhantomData<M>, [T]);

impl<M, T> Index<Lend<M>> for [T] {
    type Output = Lent<M, T>;

    fn index(&self, _: Lend<M>) -> &Lent<M, T> {
        // SAFETY: `Lent` is a transparent wrapper.
        unsafe { &*(ptr::from_ref(self) as *const Lent<M, T>) }
    }
}

impl<M, T> IndexMut<Lend<M>> for [T] {
    fn index_mut(&mut self, _: Lend<M>) -> &mut Lent<M, T> {
        // SAFETY: as above.
        unsafe { &mut *(ptr::from_mut(self) as *mut Lent<M, T>) }
    }
}

// Indexing looks no further than the first type that has any `Index`.
impl<M, T> Index<Lend<M>> for Vec<T> {
    type Output = Lent<M, T>;

    fn index(&self, lend: Lend<M>) -> &Lent<M, T> {
        &self.as_slice()[lend]
    }
}

impl<M, T> IndexMut<Lend<M>> for Vec<T> {
    fn index_mut(&mut self, lend: Lend<M>) -> &mut Lent<M, T> {
        &mut self.as_mut_slice()[lend]
    }
}

impl<T> Lent<Shared, T> {
    /// Nothing to write through.
    pub fn address(&self) -> Option<*mut u8> {
        None
    }
}

impl<T> Lent<Exclusive, T> {
    /// The address to write through.
    pub fn address(&mut self) -> Option<*mut u8> {
        Some(self.1.as_mut_ptr().cast())
    }
}
