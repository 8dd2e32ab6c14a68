//! What the runtime knows of a user's type: one constant, from which everything else is read.

pub(crate) mod axes;
pub(crate) mod blank;
mod contents;
pub(crate) mod duplicate;
mod impls;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
pub(crate) mod nesting;
pub(crate) mod parts;
pub(crate) mod pointer;
pub(crate) mod repr;
mod ty;
pub(crate) mod unwrap;

use crate::kernel::scalar::Scalar;
use crate::kernel::types::Ty;
use parts::Parts;
use repr::Repr;
use unwrap::Unwrap;

/// A type whose values can be mapped to a device, with everything that they own.
///
/// Numbers, `bool`, `char`, arrays, slices, tuples, `Option`, `Result`, `Vec`, `Box` and
/// references have it, and under the feature `ndarray` so do that crate's `Array`, `ArrayView`,
/// `ArrayViewMut` and `ArrayRef`. Derive it for your own structs and enums:
///
/// ```
/// #[derive(acc::DeepCopy)]
/// struct Stepper {
///     t: f64,
///     y: Vec<f64>,
///     #[acc(copyin)] // never copied back
///     atol: Vec<f64>,
///     #[acc(create)] // never copied
///     work: Vec<f64>,
///     #[acc(skip)] // host only
///     name: String,
/// }
/// ```
///
/// # Safety
///
/// The runtime reads and writes memory as the hidden items describe it. They are not a stable
/// interface, so only the derive may implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied to a device",
    label = "not `acc::DeepCopy`",
    note = "device data is made of numbers, `bool`, `char`, arrays, slices, tuples, `Option`, \
            `Result`, `Vec` and `Box`",
    note = "put `#[derive(acc::DeepCopy)]` on a struct or enum of your own, and the bound \
            `acc::DeepCopy` on a type parameter; borrow a slice of any other container before the loop"
)]
pub unsafe trait DeepCopy {
    #[doc(hidden)]
    type __Unwrap: Unwrap<Self>;

    /// A type that contains itself makes this constant cyclic, so it does not compile.
    #[doc(hidden)]
    const __REPR: &'static Repr;

    /// `Some` exactly for the primitive scalars.
    #[doc(hidden)]
    const __SCALAR: Option<Scalar> = None;

    /// The type of the two parts, exactly for the complex numbers of `kernel::complex`.
    #[doc(hidden)]
    const __COMPLEX: Option<Scalar> = None;

    /// The length of a slice. Anything else is one value.
    #[doc(hidden)]
    #[inline]
    fn __len(_this: *const Self) -> usize {
        1
    }

    #[doc(hidden)]
    fn __ty() -> Ty {
        Self::__REPR.ty()
    }

    /// Appends the value's parts in the order of its `Ty`. Each sequence's pointer is derived from
    /// `this`, or is the one stored in its owner, and so keeps that pointer's right to write.
    ///
    /// # Safety
    ///
    /// `this` points to a live value.
    #[doc(hidden)]
    #[inline]
    unsafe fn __parts(this: *const Self, out: &mut Parts) {
        // SAFETY: the caller's.
        unsafe { out.push(parts::Raw::new(this)) }
    }
}

/// The type of the field that `Name` is named after. It exists for the wording of its error.
#[diagnostic::on_unimplemented(
    message = "field `{Name}` has the type `{Self}`, which cannot be copied to a device",
    label = "not `acc::DeepCopy`",
    note = "device data is made of numbers, `bool`, `char`, arrays, tuples, `Option`, `Result`, \
            `Vec`, `Box`, and types with `#[derive(acc::DeepCopy)]`",
    note = "if only the host uses this field, mark it `#[acc(skip)]`"
)]
pub trait Member<Name> {
    /// rustc prints this name when a type contains itself by way of another.
    const OF_A_TYPE_THAT_MUST_NOT_BE_RECURSIVE: &'static Repr;
}

#[diagnostic::do_not_recommend]
impl<Name, T: DeepCopy> Member<Name> for T {
    const OF_A_TYPE_THAT_MUST_NOT_BE_RECURSIVE: &'static Repr = T::__REPR;
}
