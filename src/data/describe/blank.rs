//! Values that are made from a description alone.

use super::repr::{Enum, Kind, Offset, Repr};
use std::mem::MaybeUninit;

/// A value of zeros and first variants, for a download to fill in.
///
/// # Safety
///
/// `repr` is `T`'s own.
pub unsafe fn blank<T>(repr: &Repr) -> T {
    assert!(repr.has_blank, "`{}` has no blank value", (repr.name)());
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: it holds only scalars, for which zero is valid, and enums, which get a variant.
    unsafe {
        repr.choose_variants(value.as_mut_ptr().cast());
        value.assume_init()
    }
}

impl Repr {
    /// Makes zeroed memory a valid value, by giving each enum in it a variant.
    ///
    /// # Safety
    ///
    /// `at` is writable zeroed memory for this type, which has a blank.
    unsafe fn choose_variants(&self, at: *mut u8) {
        // SAFETY: every part of a type with a blank has one, and lies within the value.
        unsafe {
            match &self.kind {
                Kind::Tuple(fields) | Kind::Struct(_, fields) => {
                    for field in *fields {
                        if let (Some(repr), Offset::Fixed(offset)) = (field.repr, field.offset) {
                            repr.choose_variants(at.add(offset));
                        }
                    }
                }
                Kind::Enum(Enum { variants, .. }) => {
                    if let Some(set) = variants[0].set {
                        set(at);
                    }
                }
                Kind::Array(element, len) => {
                    (0..*len).for_each(|k| element.choose_variants(at.add(k * element.size)));
                }
                Kind::Scalar(_) | Kind::Slice(_) | Kind::Pointer(_) => {}
            }
        }
    }
}
