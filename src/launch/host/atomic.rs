//! `atomic` on host threads. Every access is relaxed: it orders nothing but itself.
//!
//! Only 32- and 64-bit numbers compile:
//!
//! ```
//! let mut x = [0_u32];
//! _ = acc::parallel_loop!(for _ in 0..4 { #[acc(atomic)] { x[0] = 1; } });
//! ```
//! ```compile_fail,E0080
//! let mut x = [0_u8];
//! _ = acc::parallel_loop!(for _ in 0..4 { #[acc(atomic)] { x[0] = 1; } });
//! ```
//! ```compile_fail,E0080
//! let mut x = ['a'];
//! _ = acc::parallel_loop!(for _ in 0..4 { #[acc(atomic)] { x[0] = 'b'; } });
//! ```

use crate::data::DeepCopy;
use crate::kernel::lower::may_be_atomic;
use std::mem::transmute_copy;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// The operator of an update, if one instruction applies it to integers.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each variant is the trait of that name")]
pub enum Hardware {
    None,
    Add,
    Sub,
    BitAnd,
    BitOr,
    BitXor,
}

/// Evaluates `$code` with `$cell` as the atomic integer at `$place`, and `$bits` as its integer.
macro_rules! with_cell {
    ($place:ident: $ty:ty as $cell:ident of $bits:ident => $code:expr) => {{
        const {
            // The witness reports the types that have no atomic's size.
            let is_number = matches!(<$ty>::__SCALAR, Some(ty) if ty.is_int() || ty.is_float());
            assert!(is_number || !may_be_atomic::<$ty>(), "`atomic` needs a 32- or 64-bit integer or float");
        }
        if const { size_of::<$ty>() == 4 } {
            type $bits = u32;
            let $cell = &*$place.cast::<AtomicU32>();
            $code
        } else {
            type $bits = u64;
            let $cell = &*$place.cast::<AtomicU64>();
            $code
        }
    }};
}

/// `*place`.
///
/// # Safety
/// The place is live, and any thread that writes it meanwhile does so atomically.
#[inline]
pub unsafe fn read<T: DeepCopy + Copy>(place: *const T) -> T {
    // SAFETY: the caller's. `T` is a number of the cell's size and alignment, so any bits are one.
    unsafe {
        with_cell!(place: T as cell of Bits => transmute_copy::<Bits, T>(&cell.load(Relaxed)))
    }
}

/// `*place = value`.
///
/// # Safety
/// The place is live and writable, and any thread that uses it meanwhile does so atomically.
#[inline]
pub unsafe fn write<T: DeepCopy + Copy>(value: T, place: *mut T) {
    // SAFETY: as for `read`.
    unsafe {
        with_cell!(place: T as cell of Bits => cell.store(transmute_copy::<T, Bits>(&value), Relaxed))
    }
}

/// `*place = step(*place, operand)`, with the values before and after.
///
/// # Safety
/// As for [`write`].
#[inline]
pub unsafe fn update<T: DeepCopy + Copy, E: DeepCopy + Copy>(
    operand: E,
    place: *mut T,
    hardware: Hardware,
    step: impl Fn(T, E) -> T,
) -> (T, T) {
    let are_integers = const {
        matches!((T::__SCALAR, E::__SCALAR), (Some(a), Some(b)) if a.is_int() && a as u8 == b as u8)
    };
    // SAFETY: as for `read`, and the operand is read as bits only if it is an integer of `T`'s size.
    let old = unsafe {
        with_cell!(place: T as cell of Bits => {
            let (bits, number) = (transmute_copy::<T, Bits>, transmute_copy::<Bits, T>);
            let operand_bits = || transmute_copy::<E, Bits>(&operand);
            number(&match if are_integers { hardware } else { Hardware::None } {
                Hardware::Add => cell.fetch_add(operand_bits(), Relaxed),
                Hardware::Sub => cell.fetch_sub(operand_bits(), Relaxed),
                Hardware::BitAnd => cell.fetch_and(operand_bits(), Relaxed),
                Hardware::BitOr => cell.fetch_or(operand_bits(), Relaxed),
                Hardware::BitXor => cell.fetch_xor(operand_bits(), Relaxed),
                Hardware::None => {
                    let changed = |old| Some(bits(&step(number(&old), operand))).filter(|&new| new != old);
                    cell.try_update(Relaxed, Relaxed, changed).unwrap_or_else(|unchanged| unchanged)
                }
            })
        })
    };
    // An instruction wraps, so this is where an overflow panics.
    (old, step(old, operand))
}

/// As [`update`], for a place that is this thread's own.
#[inline]
pub fn update_own<T: Copy, E>(operand: E, place: &mut T, step: impl Fn(T, E) -> T) -> (T, T) {
    let old = *place;
    *place = step(old, operand);
    (old, *place)
}
