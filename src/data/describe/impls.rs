//! `DeepCopy` for the types of the language and its library.

use super::DeepCopy;
use super::blank::blank;
use super::duplicate::Duplicate;
use super::parts::Parts;
use super::pointer::{Ownership, Pointer, Points};
use super::repr::{Field, Kind, Repr, Variant, offset_in};
use super::unwrap::{Elements, Itself, Unwrap};
use crate::kernel::scalar::{Primitive, Scalar};
use crate::kernel::types::Policy;
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        // SAFETY: it is the scalar that `Primitive` says.
        unsafe impl DeepCopy for $ty {
            type __Unwrap = Itself;
            const __REPR: &'static Repr = &Repr::new::<Self>(Kind::Scalar(Self::SCALAR));
            const __SCALAR: Option<Scalar> = Some(Self::SCALAR);

            #[inline]
            unsafe fn __parts(this: *const Self, out: &mut Parts) {
                // SAFETY: the caller's.
                out.params.push(unsafe { *this }.into());
            }
        }
    )*};
}

scalars!(bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

// SAFETY: `N` elements, one after another.
unsafe impl<T: DeepCopy, const N: usize> DeepCopy for [T; N] {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::new::<Self>(Kind::Array(T::__REPR, N));
}

// SAFETY: `__len` elements, one after another.
unsafe impl<T: DeepCopy> DeepCopy for [T] {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::with_size::<Self>(0, Kind::Slice(T::__REPR));

    #[inline]
    fn __len(this: *const Self) -> usize {
        this.len()
    }
}

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized> DeepCopy for PhantomData<T> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_struct::<Self>("PhantomData", &[]);
}

macro_rules! tuples {
    ([$($ty:ident $index:tt)*] $($next:ident $next_index:tt $($rest:tt)*)?) => {
        // SAFETY: the offsets are the compiler's.
        unsafe impl<$($ty: DeepCopy),*> DeepCopy for ($($ty,)*) {
            type __Unwrap = Itself;
            const __REPR: &'static Repr = &Repr::new::<Self>(Kind::Tuple(&[$(
                Field::at(stringify!($index), $ty::__REPR, Policy::Copy, offset_of!(Self, $index))
            ),*]));
        }
        tuples!(@next [$($ty $index)*] $($next $next_index $($rest)*)?);
    };
    (@next $done:tt) => {};
    (@next [$($done:tt)*] $ty:ident $index:tt $($rest:tt)*) => {
        tuples!([$($done)* $ty $index] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// A variant with one unnamed field.
macro_rules! wrapper {
    ($variant:ident($ty:ident)) => {
        Variant::new::<Self>(
            stringify!($variant),
            None,
            // SAFETY: the field is a `$ty`.
            |slot| _ = slot.write($variant(unsafe { blank($ty::__REPR) })),
            &[Field::of_variant::<Self>("0", $ty::__REPR, Policy::Copy, |value| match value {
                $variant(field) => offset_in(value, field),
                _ => 0,
            })],
        )
    };
}

// SAFETY: the tags follow the order of the variants, and the offsets are read from live values.
unsafe impl<T: DeepCopy> DeepCopy for Option<T> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_enum::<Self>(
        "std::Option",
        |value| value.is_some().into(),
        &[Variant::new::<Self>("None", None, |slot| _ = slot.write(None), &[]), wrapper!(Some(T))],
    );
}

// SAFETY: as for `Option`.
unsafe impl<T: DeepCopy, E: DeepCopy> DeepCopy for Result<T, E> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_enum::<Self>(
        "std::Result",
        |value| value.is_err().into(),
        &[wrapper!(Ok(T)), wrapper!(Err(E))],
    );
}

// SAFETY: the tags follow the order of the variants, which have no fields.
unsafe impl DeepCopy for Ordering {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_enum::<Self>(
        "std::Ordering",
        |value| (*value as i8 + 1) as usize,
        &[
            Variant::new::<Self>("Less", Some(-1), |slot| _ = slot.write(Self::Less), &[]),
            Variant::new::<Self>("Equal", Some(0), |slot| _ = slot.write(Self::Equal), &[]),
            Variant::new::<Self>("Greater", Some(1), |slot| _ = slot.write(Self::Greater), &[]),
        ],
    );
}

macro_rules! pointers {
    ($([$($generics:tt)*] $ty:ty => $target:ty, $ownership:ident, $unwrap:ty, $detach:expr, |$this:ident| $follow:expr;)*) => {$(
        // SAFETY: `follow` gives the stored pointer, and only `Shared` targets have other users.
        unsafe impl<$($generics)*> DeepCopy for $ty {
            type __Unwrap = $unwrap;
            const __REPR: &'static Repr = &Repr::new::<Self>(Kind::Pointer(
                Pointer::new::<Self>(Ownership::$ownership, <$target>::__REPR),
            ));
        }

        impl<$($generics)*> Points for $ty {
            #[inline]
            unsafe fn follow(at: *const u8) -> (*mut u8, usize) {
                let $this = at.cast::<Self>().cast_mut();
                // SAFETY: it is called on live values. The target is not borrowed.
                let target: *const $target = unsafe { $follow };
                (target.cast::<u8>().cast_mut(), <$target>::__len(target))
            }

            unsafe fn detach(at: *mut u8, memory: &mut Duplicate) {
                // SAFETY: the caller's.
                unsafe { $detach(memory, at, Self::follow(at), <$target>::__REPR) }
            }
        }
    )*};
}

pointers! {
    [T: DeepCopy] Vec<T> => [T], Owned, Elements, Duplicate::repoint_vec::<T>, |this| <Elements as Unwrap<Self>>::target(this);
    [T: DeepCopy] Box<[T]> => [T], Owned, Elements, Duplicate::repoint, |this| &raw mut **this;
    [T: DeepCopy] Box<T> => T, Owned, Itself, Duplicate::repoint, |this| &raw mut **this;
    [T: DeepCopy + ?Sized] &T => T, Shared, Itself, Duplicate::repoint, |this| *this.cast::<*const T>();
    [T: DeepCopy + ?Sized] &mut T => T, Exclusive, Itself, Duplicate::repoint, |this| *this.cast::<*const T>();
}
