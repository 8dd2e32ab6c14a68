//! Chunks and windows of a slice, as spaces. Each function is the slice method of its name.

use super::sources::{Elements, Refers};
use super::{Extent, Space};
use crate::data::{DeepCopy, Parts};
use crate::kernel::lower::Head;
use crate::kernel::witness::{Exclusive, Mode, Shared};
use crate::launch::host::elements::Container;
use std::ptr;

/// `count` sub-slices of at most `size` elements, whose starts are `distance` apart.
#[derive(Debug)]
pub struct Pieces<'a, T, M> {
    whole: Elements<'a, T, M>,
    distance: usize,
    size: usize,
    count: usize,
}

impl<T, M> Clone for Pieces<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M> Copy for Pieces<'_, T, M> {}

impl<T: DeepCopy, M: Mode> Extent for Pieces<'_, T, M> {
    fn count(&self) -> u128 {
        self.count as u128
    }

    fn head(&self) -> Head {
        Head::Pieces(<[T]>::__ty(), M::MUTATES)
    }

    fn parts(&self, out: &mut Parts) {
        out.params.extend([self.distance.into(), self.size.into()]);
        self.whole.parts(out);
    }
}

impl<'a, T: DeepCopy, M: Refers<'a, [T]>> Space for Pieces<'a, T, M> {
    type Item = M::Reference;

    #[inline]
    unsafe fn get(&self, position: u64) -> M::Reference {
        let (slice, start) = (self.whole.slice, position as usize * self.distance);
        // SAFETY: the piece is in the slice, which is borrowed in this mode. Only shared pieces overlap.
        unsafe {
            M::refer(ptr::slice_from_raw_parts_mut(
                slice.cast::<T>().add(start),
                self.size.min(slice.len() - start),
            ))
        }
    }
}

macro_rules! pieces {
    ($($name:ident($borrow:ty) -> $mode:ident, $counted_by:ident, |$size:ident| $distance:expr;)*) => {$(
        /// As the slice method of this name.
        #[track_caller]
        pub fn $name<'a, C: Container + ?Sized>(container: $borrow, $size: usize) -> Pieces<'a, C::Element, $mode> {
            // SAFETY: the container is borrowed.
            let slice = unsafe { C::elements(ptr::NonNull::from(container).as_ptr()) };
            // SAFETY: a slice of `()` needs no memory. It counts, and panics, as the real one would.
            let count = unsafe { std::slice::from_raw_parts(ptr::dangling::<()>(), slice.len()) }.$counted_by($size).len();
            Pieces { whole: Elements::new(slice), distance: $distance, size: $size, count }
        }
    )*};
}

pieces! {
    chunks(&'a C) -> Shared, chunks, |size| size;
    chunks_exact(&'a C) -> Shared, chunks_exact, |size| size;
    windows(&'a C) -> Shared, windows, |size| 1;
    chunks_mut(&'a mut C) -> Exclusive, chunks, |size| size;
    chunks_exact_mut(&'a mut C) -> Exclusive, chunks_exact, |size| size;
}
