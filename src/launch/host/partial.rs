//! One host thread's part of a reduction into an array.

use super::elements::Container;
use super::private::Room;
use super::total::Total;
use crate::data::DeepCopy;
use crate::kernel::ir::Binary;
use crate::kernel::lower::ReducedArray;
use crate::launch::array_reduction::ArrayReduction;
use crate::launch::numbers::Numbers;
use crate::launch::reduction::neutral;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::ptr;

/// The types of a reduced array `C` and of the numbers in it, and whether all of it is reduced.
#[derive(Debug)]
pub struct Reducing<C: ?Sized, S, const WHOLE: bool>(PhantomData<fn(&C) -> S>);

impl<C: ?Sized, S, const WHOLE: bool> Clone for Reducing<C, S, WHOLE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized, S, const WHOLE: bool> Copy for Reducing<C, S, WHOLE> {}

impl<C: Container + DeepCopy + ?Sized, S, const WHOLE: bool> Reducing<C, S, WHOLE> {
    /// The length of an array that is small enough for the optimiser to keep in registers.
    const SMALL: Option<usize> = match C::__REPR.fixed_len() {
        Some(len) if WHOLE && len * size_of::<C::Element>() <= size_of::<Room>() => Some(len),
        _ => None,
    };

    /// `_number` indexes an element as the loop does, and is not called.
    #[inline]
    pub fn new(_array: &C, _number: impl Fn(&C::Element) -> &S) -> Self {
        Self(PhantomData)
    }

    /// What stands for the array in a witness.
    pub fn witness(self) -> Partial<C::Element, S> {
        unreachable!("a witness does not run")
    }

    /// # Safety
    /// `totals` are those of `reduction`, which is of this array. They and `room` outlive the result.
    #[inline]
    pub(super) unsafe fn start(
        self,
        reduction: &ArrayReduction,
        totals: &mut [Numbers],
        room: &mut Room,
    ) -> Partial<C::Element, S> {
        let home = totals[0].start().cast::<C::Element>();
        let (first, part, len) = match Self::SMALL {
            Some(len) => {
                let room = ptr::from_mut(room).cast();
                // SAFETY: the room is large enough, and is aligned for any number.
                unsafe { home.copy_to_nonoverlapping(room, len) };
                (room, 0..len, len)
            }
            None if WHOLE => (home, 0..reduction.len(), reduction.len()),
            None => (home, reduction.part.clone(), reduction.len()),
        };
        Partial {
            elements: ptr::slice_from_raw_parts_mut(first, part.end - part.start),
            skipped: part.start,
            len,
            home: Self::SMALL.map(|_| home),
            shadows: totals.get_mut(1).map(|shadows| shadows.start().cast()),
            name: reduction.name,
            number: PhantomData,
        }
    }
}

/// It is indexed as the whole array is. `E` is `S`, or arrays of it.
#[derive(Debug)]
pub struct Partial<E, S> {
    elements: *mut [E],
    /// The elements of the whole array before these, and in all.
    skipped: usize,
    len: usize,
    /// Where the elements belong, if they are a local copy.
    home: Option<*mut E>,
    /// One for each number, without wrapping.
    shadows: Option<*mut f64>,
    name: &'static str,
    number: PhantomData<S>,
}

impl<E, S: DeepCopy + Copy> Partial<E, S> {
    /// The length of the whole array.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// What adding leaves a term as it is.
    #[inline]
    pub fn zero(&self) -> S {
        Self::neutral(Binary::Add)
    }

    /// What multiplying by leaves a factor as it is.
    #[inline]
    pub fn one(&self) -> S {
        Self::neutral(Binary::Mul)
    }

    #[inline]
    fn neutral(op: Binary) -> S {
        assert!(S::__SCALAR.or(S::__COMPLEX).is_some(), "the launch accepted the type");
        // SAFETY: `S` is one or two scalars, and zero is a value of each.
        neutral(op, unsafe { std::mem::zeroed() })
    }

    /// Applies one of [`Total`]'s methods to the number that `element` finds.
    #[inline]
    pub fn fold(
        &mut self,
        element: *const S,
        method: fn(&mut Total<S>, S, bool),
        term: S,
        checked: bool,
    ) {
        let first = self.elements.cast::<S>();
        let position = element.addr().wrapping_sub(first.addr()) / size_of::<S>();
        assert!(position < self.elements.len() * (size_of::<E>() / size_of::<S>()));
        // SAFETY: the position is that of one of the numbers, and so of one of the shadows.
        unsafe {
            let shadow = self.shadows.filter(|_| checked).map(|shadows| shadows.add(position));
            let mut total = Total::new(first.add(position).read());
            method(&mut total, term, checked);
            first.add(position).write(total.value);
            if let Some(shadow) = shadow {
                *shadow = *shadow * total.shadows.1 + total.shadows.0;
            }
        }
    }
}

impl<E, S> Partial<E, S> {
    /// Hands the part in.
    #[inline]
    pub fn finish(self) {
        if let Some(home) = self.home {
            // SAFETY: the elements were copied from there.
            unsafe { home.copy_from_nonoverlapping(self.elements.cast(), self.elements.len()) };
        }
    }

    #[inline]
    #[track_caller]
    fn at(&self, index: usize) -> *mut E {
        let position = index.wrapping_sub(self.skipped);
        if position >= self.elements.len() {
            miss(self.name, index, self.skipped, self.elements.len(), self.len);
        }
        self.elements.cast::<E>().wrapping_add(position)
    }
}

#[cold]
#[track_caller]
fn miss(name: &str, index: usize, start: usize, count: usize, len: usize) -> ! {
    assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
    panic!("{}", ReducedArray::outside(name, index as u64, start as u64, count as u64))
}

impl<E, S> Index<usize> for Partial<E, S> {
    type Output = E;

    #[inline]
    fn index(&self, index: usize) -> &E {
        // SAFETY: that of `Reducing::start`.
        unsafe { &*self.at(index) }
    }
}

impl<E, S> IndexMut<usize> for Partial<E, S> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut E {
        // SAFETY: as above.
        unsafe { &mut *self.at(index) }
    }
}
