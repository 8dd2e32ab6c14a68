//! Several accumulators for a float reduction, so that no iteration waits for the one before it.
//!
//! LLVM will not reorder float operations, so it vectorises no loop that has one running total.
//! Here rows are cut to [`LANES`] iterations, and each iteration of a row has an accumulator of
//! its own. The order of every operation is then the same at any vector width.

use super::Chunk;
use crate::data::DeepCopy;
use crate::kernel::ir::Binary;
use crate::kernel::scalar::Scalar;
use crate::launch::reduction::Total;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::{ptr, slice};

/// Enough to spread the cost of starting a vector loop, and few enough to stay in the first cache.
const LANES: usize = 256;

/// Room for the accumulators of one reduction. An integer needs none, since LLVM reorders its operations.
#[derive(Debug)]
#[repr(align(64))]
pub struct Lanes(MaybeUninit<[f64; LANES]>);

const fn is_float<T: DeepCopy>() -> bool {
    matches!(T::__SCALAR, Some(Scalar::F32 | Scalar::F64))
}

impl Lanes {
    /// Empty room.
    #[inline(always)]
    pub fn empty() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// Starts each accumulator as `total` starts, and cuts the chunk's rows to their number.
    #[inline(always)]
    pub fn spread<T: DeepCopy + Copy>(&mut self, total: &Total<T>, chunk: &mut Chunk<'_>) {
        if const { is_float::<T>() } {
            let row = chunk.work.trips[chunk.work.trips.len() - 1];
            chunk.longest_row = row.min(LANES as u64).next_power_of_two();
            self.fill(total.value, chunk.longest_row as usize);
        }
    }

    #[inline(never)]
    fn fill<T: Copy>(&mut self, value: T, count: usize) {
        // SAFETY: there is room for `LANES` floats of either size.
        let room = unsafe { slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), count) };
        room.fill(MaybeUninit::new(value));
    }

    /// What stands for `total` in the iteration at `lane` of a row.
    ///
    /// # Safety
    /// `total` was spread here, and the row is one that the chunk gave since.
    #[inline(always)]
    pub unsafe fn at<'a, T: DeepCopy + Copy>(
        &'a mut self,
        total: &'a mut Total<T>,
        lane: u64,
    ) -> Lane<'a, T> {
        let home = match const { is_float::<T>() } {
            // SAFETY: the caller's. No row is longer than the part that was filled.
            true => unsafe { &mut *self.0.as_mut_ptr().cast::<T>().add(lane as usize) },
            false => &mut total.value,
        };
        Lane { total: Total::new(*home), home }
    }

    /// Combines the accumulators into `total`.
    ///
    /// # Safety
    /// It was spread here, for this chunk.
    #[inline(always)]
    pub unsafe fn gather<T: DeepCopy>(&mut self, total: &mut Total<T>, chunk: &Chunk<'_>) {
        let (lanes, value) = (self.0.as_mut_ptr(), ptr::from_mut(&mut total.value));
        // SAFETY: the caller's. `T` is the scalar that it says.
        unsafe {
            match const { T::__SCALAR } {
                Some(Scalar::F32) => *value.cast() = fold_f32(lanes.cast(), total.number, chunk),
                Some(Scalar::F64) => *value.cast() = fold_f64(lanes.cast(), total.number, chunk),
                _ => {}
            }
        }
    }
}

macro_rules! folds {
    ($($name:ident $ty:ident),*) => {$(
        /// # Safety
        /// These are the accumulators of that reduction of the chunk.
        unsafe fn $name(lanes: *mut $ty, reduction: usize, chunk: &Chunk<'_>) -> $ty {
            // SAFETY: the caller's.
            let lanes = unsafe { slice::from_raw_parts_mut(lanes, chunk.longest_row as usize) };
            match chunk.work.reductions[reduction].op {
                Binary::Max => fold(lanes, $ty::max),
                Binary::Min => fold(lanes, $ty::min),
                Binary::Add => fold(lanes, |a, b| a + b),
                other => unreachable!("{other:?} has one accumulator"),
            }
        }
    )*};
}

folds!(fold_f32 f32, fold_f64 f64);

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
