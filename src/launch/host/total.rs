//! One host thread's running total of a reduction.

use crate::data::DeepCopy;
use crate::kernel::ir::Binary;
use crate::kernel::ir::eval;
use crate::kernel::scalar::Scalar;
use crate::launch::reduction::{neutral, to_value};

/// One host thread's part of a reduction.
#[derive(Debug)]
pub struct Total<T> {
    /// The part so far.
    pub value: T,
    pub(super) number: usize,
    /// The same sum and the same product, without wrapping.
    pub(super) shadows: (f64, f64),
}

/// Applies an operator to two numbers of the type `T`, as fast as if that were known.
macro_rules! in_place {
    ($total:expr, $term:expr, $wrapping:ident, $float:tt) => {
        in_place!($total, $term, $wrapping, $float, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128)
    };
    ($total:expr, $term:expr, $wrapping:ident, $float:tt, $($scalar:ident $ty:ty),*) => {{
        let (total, term) = (&raw mut $total, &raw const $term);
        // SAFETY: `__SCALAR` says which primitive type `T` is, and `__COMPLEX` which it is two of.
        unsafe {
            match const { T::__SCALAR } {
                $(Some(Scalar::$scalar) => *total.cast::<$ty>() = (*total.cast::<$ty>()).$wrapping(*term.cast()),)*
                Some(Scalar::F32) => *total.cast::<f32>() $float *term.cast::<f32>(),
                Some(Scalar::F64) => *total.cast::<f64>() $float *term.cast::<f64>(),
                _ => {}
            }
            match const { T::__COMPLEX } {
                Some(Scalar::F32) => (0..2).for_each(|k| *total.cast::<f32>().add(k) $float *term.cast::<f32>().add(k)),
                Some(Scalar::F64) => (0..2).for_each(|k| *total.cast::<f64>().add(k) $float *term.cast::<f64>().add(k)),
                _ => {}
            }
        }
    }};
}

impl<T: DeepCopy + Copy> Total<T> {
    /// Starts from `value`.
    #[inline]
    pub fn new(value: T) -> Self {
        Self { value, number: 0, shadows: (0.0, 1.0) }
    }

    /// What adding leaves a term as it is.
    #[inline]
    pub fn zero(&self) -> T {
        neutral(Binary::Add, self.value)
    }

    /// What multiplying by leaves a factor as it is.
    #[inline]
    pub fn one(&self) -> T {
        neutral(Binary::Mul, self.value)
    }

    /// Adds, wrapping.
    #[inline]
    pub fn add_term(&mut self, term: T, checked: bool) {
        in_place!(self.value, term, wrapping_add, +=);
        if let Some(term) = shadow(term, checked) {
            self.shadows.0 += term;
        }
    }

    /// Subtracts, wrapping.
    #[inline]
    pub fn sub_term(&mut self, term: T, checked: bool) {
        in_place!(self.value, term, wrapping_sub, -=);
        if let Some(term) = shadow(term, checked) {
            self.shadows.0 -= term;
        }
    }

    /// Multiplies, wrapping.
    #[inline]
    pub fn mul_term(&mut self, term: T, checked: bool) {
        in_place!(self.value, term, wrapping_mul, *=);
        if let Some(term) = shadow(term, checked) {
            self.shadows.1 *= term;
        }
    }
}

#[inline]
fn shadow<T: DeepCopy>(term: T, checked: bool) -> Option<f64> {
    let term = to_value(&term).filter(|term| checked && term.ty().is_int())?;
    Some(eval::cast(term, Scalar::F64).as_f64())
}
