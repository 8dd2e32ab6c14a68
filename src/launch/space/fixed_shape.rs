//! Which arrays a collapsed loop may measure in its heads, though it writes them.

use crate::data::Resident;

/// An array whose shape may be the end of a collapsed loop that writes it.
#[diagnostic::on_unimplemented(
    message = "a collapsed loop's range cannot depend on this `{Self}`, which changes between its runs",
    label = "not an array of `ndarray`",
    note = "compute the range's end with `let` before the loop"
)]
pub trait FixedShape {}

macro_rules! fixed_shapes {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> FixedShape for $ty {}
    )*};
}

fixed_shapes! {
    [T: FixedShape + ?Sized] &T;
    [T: FixedShape + ?Sized] &mut T;
    [T: FixedShape + ?Sized] Box<T>;
    [T: FixedShape] Resident<T>;
}

#[cfg(feature = "ndarray")]
fixed_shapes! {
    [S: ndarray::RawData, D] ndarray::ArrayBase<S, D>;
    [A, D] ndarray::ArrayRef<A, D>;
}

/// Compiles only for such an array.
pub fn has_fixed_shape<T: FixedShape + ?Sized>(_: &T) {}
