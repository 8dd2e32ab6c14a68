//! Copies one column between live host units and staging memory. Whatever bits a device sends,
//! only valid values reach the host.

use super::plan::Column;
use crate::data::describe::repr::Enum;
use crate::kernel::scalar::Scalar;
use std::ptr::copy_nonoverlapping;

/// Units that lie one after another on the host, and the staging index of the first.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) index: usize,
}

/// Some units of one level, and where one column of them is staged.
pub(super) struct Batch<'a> {
    pub(super) lanes: &'a [Lane],
    /// Host bytes from one unit to the next.
    pub(super) stride: usize,
    /// Staged scalars from one unit to the next.
    pub(super) step: usize,
    pub(super) staging: *mut u8,
}

/// Runs `$body` with the constant `$n` set to a scalar's size.
macro_rules! sized {
    ($ty:expr, $n:ident => $body:expr) => {
        sized!($ty, $n => $body; 1 2 4 8 16)
    };
    ($ty:expr, $n:ident => $body:expr; $($size:literal)*) => {
        match $ty.bytes() {
            $($size => {
                const $n: usize = $size;
                $body
            })*
            _ => unreachable!("no scalar has this size"),
        }
    };
}

impl Batch<'_> {
    /// Stages the column. Scalars of a variant that is not in use are left as they are.
    ///
    /// # Safety
    ///
    /// The lanes are live units of the column's level, and no one else uses their part of the staging.
    pub(super) unsafe fn pack(&self, column: &Column) {
        // SAFETY: the caller's. A column's route ends at a scalar of its type, or at its enum.
        unsafe {
            match column.tag_of {
                Some(adt) => self.each::<4>(column, |host, staged| {
                    staged.write(((adt.tag)(host) as u32).to_ne_bytes());
                }),
                None if self.is_one_block(column) => {
                    self.blocks(|host, staged, bytes| copy_nonoverlapping(host, staged, bytes));
                }
                None => sized!(column.ty, N => self.each::<N>(column, |host, staged| {
                    staged.write(host.cast::<[u8; N]>().read());
                })),
            }
        }
    }

    /// Stores the staged column. It is false if an enum could not be given its variant.
    ///
    /// # Safety
    ///
    /// As for `pack`, and the units are exclusively borrowed.
    pub(super) unsafe fn unpack(&self, column: &Column) -> bool {
        let mut is_whole = true;
        // SAFETY: the caller's. Every bit pattern is a valid number, and the rest are converted.
        unsafe {
            match (column.tag_of, column.ty) {
                (Some(adt), _) => self.each::<4>(column, |host, staged| {
                    is_whole &= set_variant(adt, host, u32::from_ne_bytes(*staged) as usize);
                }),
                (_, Scalar::Bool) => {
                    self.each::<1>(column, |host, staged| {
                        host.cast::<bool>().write(*staged != [0])
                    });
                }
                (_, Scalar::Char) => self.each::<4>(column, |host, staged| {
                    let code = char::from_u32(u32::from_ne_bytes(*staged));
                    host.cast::<char>().write(code.unwrap_or(char::REPLACEMENT_CHARACTER));
                }),
                _ if self.is_one_block(column) => {
                    self.blocks(|host, staged, bytes| copy_nonoverlapping(staged, host, bytes));
                }
                (_, ty) => sized!(ty, N => self.each::<N>(column, |host, staged| {
                    host.cast::<[u8; N]>().write(*staged);
                })),
            }
        }
        is_whole
    }

    /// Whether each lane is the same run of bytes on both sides.
    fn is_one_block(&self, column: &Column) -> bool {
        self.step == 1 && self.stride == column.ty.bytes() && column.route.fixed() == Some(0)
    }

    fn blocks(&self, copy: impl Fn(*mut u8, *mut u8, usize)) {
        for lane in self.lanes {
            copy(
                lane.start,
                self.staging.wrapping_add(lane.index * self.stride),
                lane.len * self.stride,
            );
        }
    }

    #[inline]
    unsafe fn each<const N: usize>(
        &self,
        column: &Column,
        mut copy: impl FnMut(*mut u8, *mut [u8; N]),
    ) {
        match column.route.fixed() {
            Some(offset) => self.units(|unit, staged| copy(unit.wrapping_add(offset), staged)),
            None => self.units(|unit, staged| {
                // SAFETY: the lanes are live.
                let host = unsafe { column.route.follow(unit) };
                if !host.is_null() {
                    copy(host, staged);
                }
            }),
        }
    }

    /// Goes through the units in the order of the staging, whose far-apart rows would otherwise
    /// evict each other from the cache.
    #[inline]
    fn units<const N: usize>(&self, mut visit: impl FnMut(*mut u8, *mut [u8; N])) {
        let Self { lanes, stride, step, staging } = *self;
        let mut unit = |lane: Lane, k: usize| {
            let staged = staging.cast::<[u8; N]>().wrapping_add(lane.index + k * step);
            visit(lane.start.wrapping_add(k * stride), staged);
        };
        if step == 1 {
            lanes.iter().for_each(|&lane| (0..lane.len).for_each(|k| unit(lane, k)));
        } else {
            for k in 0..lanes.iter().map(|lane| lane.len).max().unwrap_or(0) {
                lanes.iter().filter(|lane| k < lane.len).for_each(|&lane| unit(lane, k));
            }
        }
    }
}

/// Gives the live enum at `host` the variant `tag`, unless that would make or lose a heap member
/// or a skipped field. The new variant's fields come with later columns.
pub(in crate::data) unsafe fn set_variant(adt: &Enum, host: *mut u8, tag: usize) -> bool {
    // SAFETY: the enum is live and exclusively borrowed. A variant with `set` owns nothing.
    unsafe {
        let old = (adt.tag)(host);
        match (adt.variants[old].set, adt.variants.get(tag).and_then(|variant| variant.set)) {
            _ if old == tag => true,
            (Some(_), Some(set)) => {
                set(host);
                true
            }
            _ => false,
        }
    }
}
