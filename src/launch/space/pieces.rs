//! Chunks and windows of a slice, as spaces. Each function is the slice method of its name.

use super::sources::{Elements, Refers};
use super::{Extent, Space};
use crate::data::{DeepCopy, Parts};
use crate::kernel::lower::Head;
use crate::kernel::witness::{Exclusive, Mode, Shared};
use crate::launch::host::elements::Container;
use std::ptr;

/// `count` sub-slices of at most `size` elements, whose starts are `distance` apart.
///
/// The constants tell the optimiser that each has exactly that size, and that the distance is 1.
#[derive(Debug)]
pub struct Pieces<'a, T, M, const EXACT: bool, const SLIDES: bool> {
    whole: Elements<'a, T, M>,
    distance: usize,
    size: usize,
    count: usize,
}

impl<T, M, const EXACT: bool, const SLIDES: bool> Clone for Pieces<'_, T, M, EXACT, SLIDES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M, const EXACT: bool, const SLIDES: bool> Copy for Pieces<'_, T, M, EXACT, SLIDES> {}

impl<T: DeepCopy, M: Mode, const EXACT: bool, const SLIDES: bool> Extent
    for Pieces<'_, T, M, EXACT, SLIDES>
{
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

impl<'a, T: DeepCopy, M: Refers<'a, [T]>, const EXACT: bool, const SLIDES: bool> Space
    for Pieces<'a, T, M, EXACT, SLIDES>
{
    type Item = M::Reference;

    #[inline]
    unsafe fn get(&self, position: u64) -> M::Reference {
        let (slice, distance) = (self.whole.slice, if SLIDES { 1 } else { self.distance });
        let start = position as usize * distance;
        let len = if EXACT { self.size } else { self.size.min(slice.len() - start) };
        // SAFETY: the piece is in the slice, which is borrowed in this mode. Only shared pieces overlap.
        unsafe { M::refer(ptr::slice_from_raw_parts_mut(slice.cast::<T>().add(start), len)) }
    }
}

macro_rules! pieces {
    ($($name:ident($borrow:ty) -> $mode:ident, $counted_by:ident, exact: $exact:literal, slides: $slides:literal;)*) => {$(
        /// As the slice method of this name.
        #[track_caller]
        pub fn $name<'a, C: Container + ?Sized>(container: $borrow, size: usize) -> Pieces<'a, C::Element, $mode, $exact, $slides> {
            // SAFETY: the container is borrowed.
            let slice = unsafe { C::elements(ptr::NonNull::from(container).as_ptr()) };
            // SAFETY: a slice of `()` needs no memory. It counts, and panics, as the real one would.
            let count = unsafe { std::slice::from_raw_parts(ptr::dangling::<()>(), slice.len()) }.$counted_by(size).len();
            Pieces { whole: Elements::new(slice), distance: if $slides { 1 } else { size }, size, count }
        }
    )*};
}

pieces! {
    chunks(&'a C) -> Shared, chunks, exact: false, slides: false;
    chunks_exact(&'a C) -> Shared, chunks_exact, exact: true, slides: false;
    windows(&'a C) -> Shared, windows, exact: true, slides: true;
    chunks_mut(&'a mut C) -> Exclusive, chunks, exact: false, slides: false;
    chunks_exact_mut(&'a mut C) -> Exclusive, chunks_exact, exact: true, slides: false;
}
