//! One bound for code that is generic over `f32` and `f64`.

use crate::DeepCopy;
use crate::kernel::builtins::{Cast, Float};
use crate::kernel::witness::{Call, dead};
use std::cmp::Ordering;
use std::fmt::{Debug, Display, LowerExp};
use std::iter::{Product, Sum};
use std::num::FpCategory;
use std::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

/// Declares the items that `f32` and `f64` have already or, given one of those, forwards to them.
macro_rules! forwarded {
    ($($ty:ident)?) => {
        forwarded! { @limits [$($ty)?] EPSILON MIN MAX MIN_POSITIVE INFINITY NEG_INFINITY NAN }
        forwarded! { @consts [$($ty)?] PI TAU E SQRT_2 LN_2 LN_10 FRAC_PI_2 FRAC_PI_4 FRAC_1_PI FRAC_1_SQRT_2 }
        forwarded! { @methods [$($ty)?] () -> Self:
            abs signum recip sqrt cbrt floor ceil trunc fract round round_ties_even next_up next_down
            exp exp2 exp_m1 ln log2 log10 ln_1p to_degrees to_radians
            sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        }
        forwarded! { @methods [$($ty)?] (other: Self) -> Self:
            min max midpoint copysign powf log hypot atan2 div_euclid rem_euclid
        }
        forwarded! { @methods [$($ty)?] () -> bool:
            is_nan is_finite is_infinite is_normal is_subnormal is_sign_positive is_sign_negative
        }
        forwarded! { @methods [$($ty)?] (exponent: i32) -> Self: powi }
        forwarded! { @methods [$($ty)?] (factor: Self, term: Self) -> Self: mul_add }
        forwarded! { @methods [$($ty)?] (min: Self, max: Self) -> Self: clamp }
        forwarded! { @methods [$($ty)?] () -> (Self, Self): sin_cos }
        forwarded! { @methods [$($ty)?] () -> FpCategory: classify }
    };
    (@limits [] $($name:ident)*) => {$(
        #[doc = concat!("As [`f64::", stringify!($name), "`].")]
        const $name: Self;
    )*};
    (@limits [$ty:ident] $($name:ident)*) => { $(const $name: Self = $ty::$name;)* };
    (@consts [] $($name:ident)*) => {$(
        #[doc = concat!("As [`std::f64::consts::", stringify!($name), "`].")]
        const $name: Self;
    )*};
    (@consts [$ty:ident] $($name:ident)*) => { $(const $name: Self = std::$ty::consts::$name;)* };
    (@methods $ty:tt $params:tt -> $result:ty: $($name:ident)*) => {
        $(forwarded! { @method $ty $name $params -> $result })*
    };
    (@method [] $name:ident ($($param:ident: $of:ty),*) -> $result:ty) => {
        #[doc = concat!("As [`f64::", stringify!($name), "`].")]
        #[must_use]
        fn $name(self, $($param: $of),*) -> $result;
    };
    (@method [$ty:ident] $name:ident ($($param:ident: $of:ty),*) -> $result:ty) => {
        #[inline]
        #[track_caller]
        fn $name(self, $($param: $of),*) -> $result {
            $ty::$name(self, $($param),*)
        }
    };
}

/// `f32` or `f64`, with everything that a generic loop or routine needs of them.
///
/// ```
/// use acc::Real;
///
/// #[acc::routine]
/// fn gaussian<T: Real>(x: T) -> T {
///     (-T::from_f64(0.5) * x * x).exp() / T::TAU.sqrt()
/// }
///
/// fn sample<T: Real>(out: &mut [T], step: T) -> acc::Result<()> {
///     acc::parallel_loop!(for i in 0..out.len() {
///         out[i] = gaussian(T::from_usize(i) * step);
///     })
/// }
///
/// sample(&mut [0.0_f32; 8], 0.25)?;
/// sample(&mut [0.0_f64; 8], 0.25)?;
/// # Ok::<(), acc::Error>(())
/// ```
///
/// Write a constant as `T::from_f64(0.1)`, or a small whole number as `T::from(2)`. `T::from(0.1)`
/// compiles too, but its literal is an `f32`, with only that type's digits.
///
/// The trait is sealed.
pub trait Real:
    Float
    + DeepCopy
    + Copy
    + Send
    + Sync
    + 'static
    + Debug
    + Display
    + LowerExp
    + Default
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
    + From<f32>
    + From<i16>
    + Into<f64>
{
    /// `0.0`.
    const ZERO: Self;
    /// `1.0`.
    const ONE: Self;

    /// `value as Self`.
    fn from_f64(value: f64) -> Self;

    /// `value as Self`.
    fn from_usize(value: usize) -> Self;

    /// `self as f64`.
    fn to_f64(self) -> f64;

    /// `self as f32`.
    fn to_f32(self) -> f32;

    /// As [`f64::total_cmp`].
    fn total_cmp(&self, other: &Self) -> Ordering;

    forwarded!();

    // These twins are here so that they are in scope exactly where their methods are.

    #[doc(hidden)]
    fn from_f64_as_acc_routine(_: f64) -> Call<Self, Cast> {
        dead()
    }

    #[doc(hidden)]
    fn from_usize_as_acc_routine(_: usize) -> Call<Self, Cast> {
        dead()
    }

    #[doc(hidden)]
    fn to_f64_as_acc_routine(self) -> Call<f64, Cast> {
        dead()
    }

    #[doc(hidden)]
    fn to_f32_as_acc_routine(self) -> Call<f32, Cast> {
        dead()
    }
}

macro_rules! reals {
    ($($ty:ident)*) => {$(
        impl Real for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline]
            fn from_usize(value: usize) -> Self {
                value as Self
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline]
            fn total_cmp(&self, other: &Self) -> Ordering {
                $ty::total_cmp(self, other)
            }

            forwarded!($ty);
        }
    )*};
}

reals!(f32 f64);
