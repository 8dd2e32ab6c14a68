//! Several accumulators for a float reduction, so that no iteration waits for the one before it.
//!
//! LLVM will not reorder float operations, so it vectorises no loop that has one running total.
//! Here a loop is cut into strips of [`LANES`] iterations, and each iteration of a strip has an
//! accumulator of its own. The order of every operation is then the same at any vector width.

use super::Chunk;
use super::total::Total;
use crate::data::DeepCopy;
use crate::kernel::ir::Binary;
use crate::kernel::scalar::Scalar;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Range};
use std::{ptr, slice};

/// Enough to spread the cost of starting a vector loop, and few enough to stay in the first cache.
const LANES: usize = 256;

/// The accumulators of one reduction. Only a float has them: LLVM reorders an integer's operations.
///
/// No function that is not inlined borrows them, so LLVM knows that they are not the user's data.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Lanes {
    room: MaybeUninit<[f64; LANES]>,
    /// How many are in use, which is a power of two.
    count: usize,
}

impl<T: DeepCopy> Total<T> {
    const HAS_LANES: bool = matches!(T::__SCALAR, Some(Scalar::F32 | Scalar::F64));

    /// The most iterations that a strip of an inner loop may have.
    #[inline(always)]
    pub fn strip(&self) -> usize {
        if Self::HAS_LANES { LANES } else { usize::MAX }
    }
}

/// The range in parts of `len` items.
#[inline(always)]
pub fn strips<T: Clone + PartialOrd>(
    mut range: Range<T>,
    len: usize,
) -> impl Iterator<Item = Range<T>>
where
    Range<T>: Iterator<Item = T>,
{
    std::iter::from_fn(move || {
        let start = (!range.is_empty()).then(|| range.start.clone())?;
        range.nth(len - 1);
        Some(start..range.start.clone())
    })
}

impl Lanes {
    /// For the iterations of the chunk's rows, which this cuts into strips.
    #[inline(always)]
    pub fn for_rows<T: DeepCopy + Copy>(total: &Total<T>, chunk: &mut Chunk<'_>) -> Self {
        match Total::<T>::HAS_LANES {
            true => Self::filled(total.value, chunk.rows.cut(LANES).next_power_of_two()),
            false => Self::none(),
        }
    }

    /// For those of an inner loop's [`strips`].
    #[inline(always)]
    pub fn for_strips<T: DeepCopy + Copy>(total: &Total<T>) -> Self {
        if Total::<T>::HAS_LANES { Self::filled(total.value, LANES) } else { Self::none() }
    }

    #[inline(always)]
    fn none() -> Self {
        Self { room: MaybeUninit::uninit(), count: 0 }
    }

    /// The `seed` is a float that may count any number of times.
    #[inline(never)]
    fn filled<T: Copy>(seed: T, count: usize) -> Self {
        let mut lanes = Self { room: MaybeUninit::uninit(), count };
        // SAFETY: there is room for `LANES` floats of either size.
        let room = unsafe { slice::from_raw_parts_mut(lanes.room.as_mut_ptr().cast(), count) };
        room.fill(MaybeUninit::new(seed));
        lanes
    }

    /// What stands for `total` in the iteration at `lane` of a strip.
    ///
    /// # Safety
    /// These were made for `total`, and for strips of that kind.
    #[inline(always)]
    pub unsafe fn at<'a, T: DeepCopy + Copy>(
        &'a mut self,
        total: &'a mut Total<T>,
        lane: usize,
    ) -> Lane<'a, T> {
        let home = match Total::<T>::HAS_LANES {
            // SAFETY: the caller's. No strip is longer than the part that was filled.
            true => unsafe { &mut *self.room.as_mut_ptr().cast::<T>().add(lane) },
            false => &mut total.value,
        };
        Lane { total: Total::new(*home), home }
    }

    /// Combines the accumulators into `total`.
    ///
    /// # Safety
    /// They were made for it, in this chunk.
    #[inline(always)]
    pub unsafe fn gather<T: DeepCopy>(self, total: &mut Total<T>, chunk: &Chunk<'_>) {
        let (value, number) = (ptr::from_mut(&mut total.value), total.number);
        // SAFETY: the caller's. `T` is the scalar that it says.
        unsafe {
            match const { T::__SCALAR } {
                Some(Scalar::F32) => *value.cast() = self.onto_f32(*value.cast(), number, chunk),
                Some(Scalar::F64) => *value.cast() = self.onto_f64(*value.cast(), number, chunk),
                _ => {}
            }
        }
    }
}

macro_rules! folds {
    ($($name:ident $ty:ident),*) => {
        impl Lanes {$(
            /// # Safety
            /// These are the accumulators of that reduction of the chunk, and of this type.
            unsafe fn $name(mut self, total: $ty, reduction: usize, chunk: &Chunk<'_>) -> $ty {
                // SAFETY: the caller's.
                let lanes = unsafe { slice::from_raw_parts_mut(self.room.as_mut_ptr().cast(), self.count) };
                match chunk.work.reductions[reduction].op {
                    Binary::Max => total.max(fold(lanes, $ty::max)),
                    Binary::Min => total.min(fold(lanes, $ty::min)),
                    Binary::Add => total + fold::<$ty>(lanes, |a, b| a + b),
                    other => unreachable!("{other:?} has one accumulator"),
                }
            }
        )*}
    };
}

folds!(onto_f32 f32, onto_f64 f64);

/// Folds the second half onto the first until one is left. Their number is a power of two.
fn fold<T: Copy>(mut lanes: &mut [T], op: impl Fn(T, T) -> T) -> T {
    while lanes.len() > 1 {
        let (first, second) = lanes.split_at_mut(lanes.len() / 2);
        first.iter_mut().zip(second).for_each(|(a, b)| *a = op(*a, *b));
        lanes = first;
    }
    lanes[0]
}

/// A copy of one accumulator, stored back however the iteration ends. A conditional update is then
/// a choice between two values, which vectorises better than a conditional store.
#[derive(Debug)]
pub struct Lane<'a, T: Copy> {
    total: Total<T>,
    home: &'a mut T,
}

impl<T: Copy> Deref for Lane<'_, T> {
    type Target = Total<T>;

    #[inline(always)]
    fn deref(&self) -> &Total<T> {
        &self.total
    }
}

impl<T: Copy> DerefMut for Lane<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Total<T> {
        &mut self.total
    }
}

impl<T: Copy> Drop for Lane<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.home = self.total.value;
    }
}
