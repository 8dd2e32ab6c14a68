//! The feature `num-complex`: `Complex` as data, and its methods. Its operators are the compiler's.

mod routines;
pub(crate) mod twins;

use crate::DeepCopy;
use crate::data::derive::{Field, Itself, Policy, Repr};
use crate::kernel::complex::DERIVES;
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Adt;
use crate::kernel::witness::Outline;
use num_complex::Complex;
use std::mem::offset_of;

// SAFETY: the offsets are the compiler's. `Complex` is `repr(C)`, so that of a float lies as an
// array of two does.
unsafe impl<T: DeepCopy> DeepCopy for Complex<T> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_struct::<Self>(
        "Complex",
        &[
            Field::at("re", T::__REPR, Policy::Copy, offset_of!(Self, re)),
            Field::at("im", T::__REPR, Policy::Copy, offset_of!(Self, im)),
        ],
    )
    .deriving(DERIVES);
    const __COMPLEX: Option<Scalar> = match T::__SCALAR {
        float @ Some(Scalar::F32 | Scalar::F64) => float,
        _ => None,
    };
}

impl<T> Outline for Complex<T> {
    fn outline() -> Adt {
        Adt::complex(typeid::of::<Self>())
    }

    fn variant(&self) -> usize {
        0
    }
}
