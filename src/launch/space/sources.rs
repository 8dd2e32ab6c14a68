//! Ranges and slices, as spaces.

use super::{Extent, Space};
use crate::data::{DeepCopy, Parts};
use crate::kernel::lower::Head;
use crate::kernel::scalar::Primitive;
use crate::kernel::witness::{Exclusive, Mode, Shared};
use std::marker::PhantomData;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::{ptr, slice};

/// What a loop head starts from.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot run over `{Self}`",
    label = "not a range of integers or a slice",
    note = "write `a..b`, `a..=b`, `x.iter()`, `x.iter_mut()` or `x.chunks(n)` in the head itself, \
            followed by any of `zip`, `enumerate`, `rev`, `step_by`, `skip` and `take`",
    note = "for an array of `ndarray`, loop over its indices, or over `a.as_slice().unwrap()` \
            or `a.as_slice_mut().unwrap()`"
)]
pub trait IntoSpace {
    /// Its items by position.
    type Space: Space;

    /// Makes that.
    fn into_space(self) -> Self::Space;
}

/// The space of a range or a slice. Its result is a type of its own so that a wrong head is one error.
#[inline]
pub fn space<S>(source: impl IntoSpace<Space = S>) -> S {
    source.into_space()
}

/// An integer type.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot count in `{Self}`",
    note = "use a range of integers"
)]
pub trait Counter: Primitive + Ord {
    /// `self + steps`, wrapping.
    fn forward(self, steps: u64) -> Self;

    /// `end - self`, where that is not negative.
    fn distance(self, end: Self) -> u128;
}

macro_rules! counters {
    ($($ty:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Counter for $ty {
            #[inline]
            fn forward(self, steps: u64) -> Self {
                self.wrapping_add(steps as Self)
            }

            #[inline]
            fn distance(self, end: Self) -> u128 {
                end.abs_diff(self) as u128
            }
        }
    )*};
}

counters!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

/// Consecutive integers.
#[derive(Clone, Copy, Debug)]
pub struct Counting<T> {
    start: T,
    count: u128,
}

impl<T: Counter> Extent for Counting<T> {
    fn count(&self) -> u128 {
        self.count
    }

    fn head(&self) -> Head {
        Head::Range(T::SCALAR)
    }

    fn parts(&self, out: &mut Parts) {
        out.params.push(self.start.into());
    }
}

impl<T: Counter> Space for Counting<T> {
    type Item = T;

    #[inline]
    unsafe fn get(&self, position: u64) -> T {
        self.start.forward(position)
    }
}

/// The elements of a slice that is borrowed in the mode `M`.
#[derive(Debug)]
pub struct Elements<'a, T, M> {
    pub(super) slice: *mut [T],
    borrow: PhantomData<(&'a (), M)>,
}

impl<T, M> Elements<'_, T, M> {
    pub(super) fn new(slice: *const [T]) -> Self {
        Self { slice: slice.cast_mut(), borrow: PhantomData }
    }
}

impl<T, M> Clone for Elements<'_, T, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M> Copy for Elements<'_, T, M> {}

impl<T: DeepCopy, M: Mode> Extent for Elements<'_, T, M> {
    fn count(&self) -> u128 {
        self.slice.len() as u128
    }

    fn head(&self) -> Head {
        Head::Elements(<[T]>::__ty(), M::MUTATES)
    }

    fn parts(&self, out: &mut Parts) {
        // SAFETY: the slice is borrowed for as long as `self` lives.
        unsafe { <[T]>::__parts(self.slice, out) }
    }
}

/// The reference of a mode.
pub trait Refers<'a, T: ?Sized>: Mode {
    /// `&'a T` or `&'a mut T`.
    type Reference;

    /// Makes one.
    ///
    /// # Safety
    /// As for dereferencing `at`.
    unsafe fn refer(at: *mut T) -> Self::Reference;
}

impl<'a, T: ?Sized + 'a> Refers<'a, T> for Shared {
    type Reference = &'a T;

    #[inline]
    unsafe fn refer(at: *mut T) -> &'a T {
        // SAFETY: the caller's.
        unsafe { &*at }
    }
}

impl<'a, T: ?Sized + 'a> Refers<'a, T> for Exclusive {
    type Reference = &'a mut T;

    #[inline]
    unsafe fn refer(at: *mut T) -> &'a mut T {
        // SAFETY: the caller's.
        unsafe { &mut *at }
    }
}

impl<'a, T: DeepCopy, M: Refers<'a, T>> Space for Elements<'a, T, M> {
    type Item = M::Reference;

    #[inline]
    unsafe fn get(&self, position: u64) -> M::Reference {
        // SAFETY: the position is in the slice, which is borrowed in this mode.
        unsafe { M::refer(self.slice.cast::<T>().add(position as usize)) }
    }
}

macro_rules! sources {
    ($([$($generics:tt)*] $ty:ty => $space:ty, |$this:ident| $make:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoSpace for $ty {
            type Space = $space;

            #[inline]
            fn into_space(self) -> $space {
                let $this = self;
                $make
            }
        }
    )*};
}

sources! {
    [T: Counter] Range<T> => Counting<T>, |range| {
        Counting { start: range.start, count: if range.is_empty() { 0 } else { range.start.distance(range.end) } }
    };
    [T: Counter] RangeInclusive<T> => Counting<T>, |range| {
        let (start, end) = (*range.start(), *range.end());
        Counting { start, count: if range.is_empty() { 0 } else { start.distance(end).saturating_add(1) } }
    };
    [T: Counter] RangeFrom<T> => Counting<T>, |range| Counting { start: range.start, count: u128::MAX };
    ['a, T: DeepCopy] slice::Iter<'a, T> => Elements<'a, T, Shared>, |iter| Elements::new(iter.as_slice());
    ['a, T: DeepCopy] slice::IterMut<'a, T> => Elements<'a, T, Exclusive>, |iter| Elements::new(ptr::from_mut(iter.into_slice()));
    ['a, T: DeepCopy] &'a [T] => Elements<'a, T, Shared>, |slice| slice.iter().into_space();
    ['a, T: DeepCopy] &'a Vec<T> => Elements<'a, T, Shared>, |slice| slice.iter().into_space();
    ['a, T: DeepCopy] &'a Box<[T]> => Elements<'a, T, Shared>, |slice| slice.iter().into_space();
    ['a, T: DeepCopy, const N: usize] &'a [T; N] => Elements<'a, T, Shared>, |slice| slice.iter().into_space();
    ['a, T: DeepCopy] &'a mut [T] => Elements<'a, T, Exclusive>, |slice| slice.iter_mut().into_space();
    ['a, T: DeepCopy] &'a mut Vec<T> => Elements<'a, T, Exclusive>, |slice| slice.iter_mut().into_space();
    ['a, T: DeepCopy] &'a mut Box<[T]> => Elements<'a, T, Exclusive>, |slice| slice.iter_mut().into_space();
    ['a, T: DeepCopy, const N: usize] &'a mut [T; N] => Elements<'a, T, Exclusive>, |slice| slice.iter_mut().into_space();
}
