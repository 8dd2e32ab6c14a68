//! What a device runs for each of `Complex`'s methods. The host calls the method itself, so these
//! must round where `num-complex` does, and agree with it on zeros, infinities and NaN.

use crate::{Real, routine};
use num_complex::Complex;

/// `f32` or `f64`, with the bound that `Complex`'s operators ask for.
pub(super) trait Part: Real + num_traits::Num {}

impl Part for f32 {}
impl Part for f64 {}

#[routine]
fn complex<T>(re: T, im: T) -> Complex<T> {
    Complex { re, im }
}

#[routine]
pub(super) fn zero<T: Part>() -> Complex<T> {
    complex(T::ZERO, T::ZERO)
}

#[routine]
pub(super) fn one<T: Part>() -> Complex<T> {
    complex(T::ONE, T::ZERO)
}

#[routine]
pub(super) fn i<T: Part>() -> Complex<T> {
    complex(T::ZERO, T::ONE)
}

#[routine]
pub(super) fn cis<T: Part>(phase: T) -> Complex<T> {
    complex(phase.cos(), phase.sin())
}

#[routine]
pub(super) fn from_polar<T: Part>(radius: T, angle: T) -> Complex<T> {
    cis(angle) * radius
}

#[routine]
pub(super) fn conj<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(z.re, -z.im)
}

#[routine]
pub(super) fn inv<T: Part>(z: Complex<T>) -> Complex<T> {
    conj(z) / norm_sqr(z)
}

#[routine]
pub(super) fn finv<T: Part>(z: Complex<T>) -> Complex<T> {
    let size = norm(z);
    conj(z) / size / size
}

#[routine]
pub(super) fn fdiv<T: Part>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    z * finv(w)
}

#[routine]
pub(super) fn scale<T: Part>(z: Complex<T>, factor: T) -> Complex<T> {
    z * factor
}

#[routine]
pub(super) fn unscale<T: Part>(z: Complex<T>, divisor: T) -> Complex<T> {
    z / divisor
}

#[routine]
pub(super) fn norm_sqr<T: Part>(z: Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

#[routine]
pub(super) fn l1_norm<T: Part>(z: Complex<T>) -> T {
    z.re.abs() + z.im.abs()
}

#[routine]
pub(super) fn norm<T: Part>(z: Complex<T>) -> T {
    z.re.hypot(z.im)
}

#[routine]
pub(super) fn arg<T: Part>(z: Complex<T>) -> T {
    z.im.atan2(z.re)
}

#[routine]
pub(super) fn to_polar<T: Part>(z: Complex<T>) -> (T, T) {
    (norm(z), arg(z))
}

#[routine]
pub(super) fn powu<T: Part>(z: Complex<T>, exponent: u32) -> Complex<T> {
    // Multiplying by one would change infinities and the signs of zeros, so the first factor replaces it.
    let (mut product, mut is_first, mut square, mut bits) = (one(), true, z, exponent);
    while bits != 0 {
        if bits & 1 == 1 {
            product = if is_first { square } else { product * square };
            is_first = false;
        }
        square = square * square;
        bits >>= 1;
    }
    product
}

#[routine]
pub(super) fn powi<T: Part>(z: Complex<T>, exponent: i32) -> Complex<T> {
    powu(if exponent < 0 { inv(z) } else { z }, exponent.unsigned_abs())
}

#[routine]
pub(super) fn powf<T: Part>(z: Complex<T>, exponent: T) -> Complex<T> {
    if exponent == T::ZERO { one() } else { from_polar(norm(z).powf(exponent), arg(z) * exponent) }
}

#[routine]
pub(super) fn powc<T: Part>(z: Complex<T>, exponent: Complex<T>) -> Complex<T> {
    if is_zero(exponent) { one() } else { exp(exponent * ln(z)) }
}

#[routine]
pub(super) fn sqrt<T: Part>(z: Complex<T>) -> Complex<T> {
    let two = T::from_f64(2.0);
    // On the axes it is exact.
    if z.im == T::ZERO {
        let root = z.re.abs().sqrt();
        if z.re.is_sign_positive() {
            complex(root, z.im)
        } else {
            complex(T::ZERO, root.copysign(z.im))
        }
    } else if z.re == T::ZERO {
        let root = (z.im.abs() / two).sqrt();
        complex(root, root.copysign(z.im))
    } else {
        from_polar(norm(z).sqrt(), arg(z) / two)
    }
}

#[routine]
pub(super) fn cbrt<T: Part>(z: Complex<T>) -> Complex<T> {
    let (two, three) = (T::from_f64(2.0), T::from_f64(3.0));
    if z.im == T::ZERO && z.re.is_sign_positive() {
        complex(z.re.cbrt(), z.im)
    } else if z.im == T::ZERO || z.re == T::ZERO {
        // The sides of half an equilateral triangle.
        let is_real = z.im == T::ZERO;
        let short = (if is_real { z.re } else { z.im }).abs().cbrt() / two;
        let long = three.sqrt() * short;
        if is_real {
            complex(short, long.copysign(z.im))
        } else {
            complex(long, short.copysign(z.im))
        }
    } else {
        from_polar(norm(z).cbrt(), arg(z) / three)
    }
}

#[routine]
pub(super) fn exp<T: Part>(z: Complex<T>) -> Complex<T> {
    if z.re.is_infinite() && !z.im.is_finite() {
        if z.re < T::ZERO { zero() } else { complex(z.re, T::NAN) }
    } else if z.im == T::ZERO && (z.re == T::INFINITY || z.re.is_nan()) {
        z
    } else {
        from_polar(z.re.exp(), z.im)
    }
}

#[routine]
pub(super) fn exp2<T: Part>(z: Complex<T>) -> Complex<T> {
    from_polar(z.re.exp2(), z.im * T::LN_2)
}

#[routine]
pub(super) fn expf<T: Part>(z: Complex<T>, base: T) -> Complex<T> {
    from_polar(base.powf(z.re), z.im * base.ln())
}

#[routine]
pub(super) fn ln<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(norm(z).ln(), arg(z))
}

#[routine]
pub(super) fn log<T: Part>(z: Complex<T>, base: T) -> Complex<T> {
    ln(z) / base.ln()
}

#[routine]
pub(super) fn log2<T: Part>(z: Complex<T>) -> Complex<T> {
    ln(z) / T::LN_2
}

#[routine]
pub(super) fn log10<T: Part>(z: Complex<T>) -> Complex<T> {
    ln(z) / T::LN_10
}

#[routine]
pub(super) fn sin<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(z.re.sin() * z.im.cosh(), z.re.cos() * z.im.sinh())
}

#[routine]
pub(super) fn cos<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(z.re.cos() * z.im.cosh(), -z.re.sin() * z.im.sinh())
}

#[routine]
pub(super) fn tan<T: Part>(z: Complex<T>) -> Complex<T> {
    let twice = z + z;
    complex(twice.re.sin(), twice.im.sinh()) / (twice.re.cos() + twice.im.cosh())
}

#[routine]
pub(super) fn sinh<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(z.re.sinh() * z.im.cos(), z.re.cosh() * z.im.sin())
}

#[routine]
pub(super) fn cosh<T: Part>(z: Complex<T>) -> Complex<T> {
    complex(z.re.cosh() * z.im.cos(), z.re.sinh() * z.im.sin())
}

#[routine]
pub(super) fn tanh<T: Part>(z: Complex<T>) -> Complex<T> {
    let twice = z + z;
    complex(twice.re.sinh(), twice.im.sin()) / (twice.re.cosh() + twice.im.cos())
}

#[routine]
pub(super) fn asin<T: Part>(z: Complex<T>) -> Complex<T> {
    -i::<T>() * ln(sqrt(one::<T>() - z * z) + i::<T>() * z)
}

#[routine]
pub(super) fn acos<T: Part>(z: Complex<T>) -> Complex<T> {
    -i::<T>() * ln(i::<T>() * sqrt(one::<T>() - z * z) + z)
}

#[routine]
pub(super) fn atan<T: Part>(z: Complex<T>) -> Complex<T> {
    if z.re == T::ZERO && z.im.abs() == T::ONE {
        return complex(T::ZERO, T::INFINITY.copysign(z.im));
    }
    let (unit, turned) = (one::<T>(), i::<T>() * z);
    (ln(unit + turned) - ln(unit - turned)) / complex(T::ZERO, T::from_f64(2.0))
}

#[routine]
pub(super) fn asinh<T: Part>(z: Complex<T>) -> Complex<T> {
    ln(z + sqrt(one::<T>() + z * z))
}

#[routine]
pub(super) fn acosh<T: Part>(z: Complex<T>) -> Complex<T> {
    let (unit, two) = (one::<T>(), complex(T::from_f64(2.0), T::ZERO));
    two * ln(sqrt((z + unit) / two) + sqrt((z - unit) / two))
}

#[routine]
pub(super) fn atanh<T: Part>(z: Complex<T>) -> Complex<T> {
    if z.im == T::ZERO && z.re.abs() == T::ONE {
        return complex(T::INFINITY.copysign(z.re), T::ZERO);
    }
    let unit = one::<T>();
    (ln(unit + z) - ln(unit - z)) / (unit + unit)
}

#[routine]
pub(super) fn is_zero<T: Part>(z: Complex<T>) -> bool {
    z == zero()
}

#[routine]
pub(super) fn is_nan<T: Part>(z: Complex<T>) -> bool {
    z.re.is_nan() || z.im.is_nan()
}

#[routine]
pub(super) fn is_finite<T: Part>(z: Complex<T>) -> bool {
    z.re.is_finite() && z.im.is_finite()
}

#[routine]
pub(super) fn is_infinite<T: Part>(z: Complex<T>) -> bool {
    !is_nan(z) && !is_finite(z)
}

#[routine]
pub(super) fn is_normal<T: Part>(z: Complex<T>) -> bool {
    z.re.is_normal() && z.im.is_normal()
}
