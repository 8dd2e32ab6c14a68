//! `num_complex::Complex` of `f32` or `f64`, which the compiler and the packer both know.
//!
//! To a loop it is a struct of two scalars. In a sequence it lies as `[T; 2]` does, in one column
//! with an axis of its own, so that the device's bytes are the host's. See `design/complex.md`.

use super::builtins::outline;
use super::scalar::Scalar;
use super::types::Adt;
use std::any::TypeId;

/// The standard traits that `Complex` derives.
pub(crate) const DERIVES: &[&str] = &["Clone", "Debug", "Default", "PartialEq"];

/// The type of both parts, if `id` is a complex number's.
#[cfg(feature = "num-complex")]
#[inline]
pub(crate) fn part_of(id: TypeId) -> Option<Scalar> {
    use num_complex::{Complex32, Complex64};
    let known =
        [(TypeId::of::<Complex64>(), Scalar::F64), (TypeId::of::<Complex32>(), Scalar::F32)];
    known.into_iter().find_map(|(complex, part)| (complex == id).then_some(part))
}

/// Without the feature there are no complex numbers.
#[cfg(not(feature = "num-complex"))]
#[inline]
pub(crate) fn part_of(_: TypeId) -> Option<Scalar> {
    None
}

impl Adt {
    /// The outline of the `Complex<T>` that has this `id`.
    pub(crate) fn complex(id: TypeId) -> Self {
        let names = outline::<()>("Complex", false, &[("Complex", None, &["re", "im"])]);
        Self { id, derives: DERIVES, ..names }
    }

    /// The type of both parts, if it is a complex number.
    pub(crate) fn complex_part(&self) -> Option<Scalar> {
        part_of(self.id)
    }
}
