//! The methods of `f32` and `f64`, each computed by the steps that the standard library takes.

use crate::kernel::ir::{Binary, Compare, Math, Op, Operand, Unary};
use crate::kernel::lower::{Lowering, Node};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shown::Shown;
use crate::kernel::witness::Outline;
use std::cmp::Ordering;
use std::num::FpCategory;

// `Real` has every one of these, since this trait gives it their twins.
#[acc_offload_macros::builtins(impl f32, impl f64)]
#[numbers]
#[comes_first]
trait Float: Sized {
    fn abs(self) -> Self {
        cx.math(Math::Abs, &[this])
    }

    fn sqrt(self) -> Self {
        cx.math(Math::Sqrt, &[this])
    }

    fn floor(self) -> Self {
        cx.math(Math::Floor, &[this])
    }

    fn ceil(self) -> Self {
        cx.math(Math::Ceil, &[this])
    }

    fn trunc(self) -> Self {
        cx.math(Math::Trunc, &[this])
    }

    fn round(self) -> Self {
        cx.math(Math::Round, &[this])
    }

    fn round_ties_even(self) -> Self {
        cx.math(Math::RoundTiesEven, &[this])
    }

    fn exp(self) -> Self {
        cx.math(Math::Exp, &[this])
    }

    fn exp2(self) -> Self {
        cx.math(Math::Exp2, &[this])
    }

    fn exp_m1(self) -> Self {
        cx.math(Math::ExpM1, &[this])
    }

    fn ln(self) -> Self {
        cx.math(Math::Ln, &[this])
    }

    fn log2(self) -> Self {
        cx.math(Math::Log2, &[this])
    }

    fn log10(self) -> Self {
        cx.math(Math::Log10, &[this])
    }

    fn ln_1p(self) -> Self {
        cx.math(Math::Ln1p, &[this])
    }

    fn cbrt(self) -> Self {
        cx.math(Math::Cbrt, &[this])
    }

    fn sin(self) -> Self {
        cx.math(Math::Sin, &[this])
    }

    fn cos(self) -> Self {
        cx.math(Math::Cos, &[this])
    }

    fn tan(self) -> Self {
        cx.math(Math::Tan, &[this])
    }

    fn asin(self) -> Self {
        cx.math(Math::Asin, &[this])
    }

    fn acos(self) -> Self {
        cx.math(Math::Acos, &[this])
    }

    fn atan(self) -> Self {
        cx.math(Math::Atan, &[this])
    }

    fn sinh(self) -> Self {
        cx.math(Math::Sinh, &[this])
    }

    fn cosh(self) -> Self {
        cx.math(Math::Cosh, &[this])
    }

    fn tanh(self) -> Self {
        cx.math(Math::Tanh, &[this])
    }

    fn asinh(self) -> Self {
        cx.math(Math::Asinh, &[this])
    }

    fn acosh(self) -> Self {
        cx.math(Math::Acosh, &[this])
    }

    fn atanh(self) -> Self {
        cx.math(Math::Atanh, &[this])
    }

    fn copysign(self, other: Self) -> Self {
        cx.math(Math::Copysign, &[this, other])
    }

    fn powf(self, other: Self) -> Self {
        cx.math(Math::Powf, &[this, other])
    }

    fn hypot(self, other: Self) -> Self {
        cx.math(Math::Hypot, &[this, other])
    }

    fn atan2(self, other: Self) -> Self {
        cx.math(Math::Atan2, &[this, other])
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        cx.compute(cx.type_of(this), Op::MulAdd(this, factor, term))
    }

    fn powi(self, exponent: i32) -> Self {
        let (one, count) = (cx.float_like(this, 1.0), cx.magnitude(exponent));
        let power = cx.power(this, count, one, |cx, a, b| Ok(cx.binary(Binary::Mul, a, b)))?;
        let negative = cx.is_negative(exponent);
        cx.branch(
            negative,
            |cx| Ok(cx.binary(Binary::Div, one, power).into()),
            |_| Ok(power.into()),
        )?
    }

    fn log(self, base: Self) -> Self {
        let [a, b] = [this, base].map(|x| cx.math(Math::Ln, &[x]));
        cx.binary(Binary::Div, a, b)
    }

    fn sin_cos(self) -> (Self, Self) {
        Node::tuple([Math::Sin, Math::Cos].map(|function| cx.math(function, &[this]).into()).into())
    }

    fn fract(self) -> Self {
        let whole = cx.math(Math::Trunc, &[this]);
        cx.binary(Binary::Sub, this, whole)
    }

    fn signum(self) -> Self {
        let unit = cx.math(Math::Copysign, &[cx.float_like(this, 1.0), this]);
        let is_nan = cx.compare(Compare::Ne, this, this);
        cx.select(is_nan, cx.by_width(this, f32::NAN, f64::NAN), unit)
    }

    fn recip(self) -> Self {
        cx.binary(Binary::Div, cx.float_like(this, 1.0), this)
    }

    fn to_degrees(self) -> Self {
        cx.binary(Binary::Mul, this, cx.by_width(this, 1_f32.to_degrees(), 1_f64.to_degrees()))
    }

    fn to_radians(self) -> Self {
        cx.binary(Binary::Mul, this, cx.by_width(this, 1_f32.to_radians(), 1_f64.to_radians()))
    }

    fn min(self, other: Self) -> Self {
        cx.binary(Binary::Min, this, other)
    }

    fn max(self, other: Self) -> Self {
        cx.binary(Binary::Max, this, other)
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        let ordered = cx.compare(Compare::Le, min, max);
        cx.check_with(ordered, vec![min, max], |ends| {
            let [min, max] = [ends[0], ends[1]].map(Shown::Scalar);
            format!("min > max, or either was NaN. min = {min:?}, max = {max:?}")
        })?;
        let raised = cx.limited(this, Compare::Lt, min);
        cx.limited(raised, Compare::Gt, max)
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let (rest, size) = (cx.binary(Binary::Rem, this, divisor), cx.math(Math::Abs, &[divisor]));
        let (negative, raised) = (cx.is_negative(rest), cx.binary(Binary::Add, rest, size));
        cx.select(negative, raised, rest)
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let [quotient, rest] = [Binary::Div, Binary::Rem].map(|op| cx.binary(op, this, divisor));
        let whole = cx.math(Math::Trunc, &[quotient]);
        let step = cx.math(Math::Copysign, &[cx.float_like(this, 1.0), divisor]);
        let (negative, stepped) = (cx.is_negative(rest), cx.binary(Binary::Sub, whole, step));
        cx.select(negative, stepped, whole)
    }

    fn midpoint(self, other: Self) -> Self {
        let (half, limit) =
            (cx.float_like(this, 0.5), cx.by_width(this, f32::MAX / 2.0, f64::MAX / 2.0));
        let [a, b] = [this, other].map(|x| cx.size_is(x, Compare::Le, limit));
        let (small, sum) = (cx.binary(Binary::And, a, b), cx.binary(Binary::Add, this, other));
        let [a, b, mean] = [this, other, sum].map(|x| cx.binary(Binary::Mul, x, half));
        let halves = cx.binary(Binary::Add, a, b);
        cx.select(small, mean, halves)
    }

    fn is_nan(self) -> bool {
        cx.compare(Compare::Ne, this, this)
    }

    fn is_finite(self) -> bool {
        cx.size_is(this, Compare::Lt, cx.float_like(this, f64::INFINITY))
    }

    fn is_infinite(self) -> bool {
        cx.size_is(this, Compare::Eq, cx.float_like(this, f64::INFINITY))
    }

    fn is_normal(self) -> bool {
        let category = cx.category(this);
        cx.compare(Compare::Eq, category, (FpCategory::Normal as u32).into())
    }

    fn is_subnormal(self) -> bool {
        let category = cx.category(this);
        cx.compare(Compare::Eq, category, (FpCategory::Subnormal as u32).into())
    }

    fn classify(self) -> FpCategory {
        Node::one_of(FpCategory::outline(), cx.category(this), vec![Vec::new(); 5])
    }

    fn is_sign_negative(self) -> bool {
        cx.sign_bit(this)
    }

    fn is_sign_positive(self) -> bool {
        let negative = cx.sign_bit(this);
        cx.unary(Unary::Not, negative)
    }

    fn total_cmp(&self, other: &Self) -> Ordering {
        let [a, b] = [this, other].map(|x| cx.total_key(x));
        Node::ordering(cx.rank(a, b))
    }

    fn next_up(self) -> Self {
        cx.next_float(this)
    }

    fn next_down(self) -> Self {
        let mirrored = cx.unary(Unary::Neg, this);
        let next = cx.next_float(mirrored);
        cx.unary(Unary::Neg, next)
    }
}

impl Lowering {
    fn float_like(&self, like: Operand, value: f64) -> Operand {
        Value::float(self.type_of(like), value).into()
    }

    /// Whichever of the two constants has the type of `like`.
    fn by_width(&self, like: Operand, narrow: f32, wide: f64) -> Operand {
        if self.type_of(like) == Scalar::F32 { narrow.into() } else { wide.into() }
    }

    /// `x.abs() op limit`.
    fn size_is(&mut self, x: Operand, op: Compare, limit: Operand) -> Operand {
        let size = self.math(Math::Abs, &[x]);
        self.compare(op, size, limit)
    }

    /// `limit` if `x op limit`, else `x`.
    fn limited(&mut self, x: Operand, op: Compare, limit: Operand) -> Operand {
        let beyond = self.compare(op, x, limit);
        self.select(beyond, limit, x)
    }

    fn sign_bit(&mut self, x: Operand) -> Operand {
        let bits = self.bits_of(x);
        let negative_zero = self.bits_of(self.float_like(x, -0.0));
        self.compare(Compare::Ge, bits, negative_zero)
    }

    /// The position of `x.classify()`.
    fn category(&mut self, x: Operand) -> Operand {
        let size = self.math(Math::Abs, &[x]);
        let least_normal = self.by_width(x, f32::MIN_POSITIVE, f64::MIN_POSITIVE);
        let infinity = self.float_like(x, f64::INFINITY);
        let [size, least_normal, infinity] =
            [size, least_normal, infinity].map(|x| self.bits_of(x));
        let starts = [
            (self.int_like(size, 0), Compare::Gt, FpCategory::Subnormal),
            (least_normal, Compare::Ge, FpCategory::Normal),
            (infinity, Compare::Eq, FpCategory::Infinite),
            (infinity, Compare::Gt, FpCategory::Nan),
        ];
        starts.into_iter().fold((FpCategory::Zero as u32).into(), |below, (start, op, category)| {
            let reached = self.compare(op, size, start);
            self.select(reached, (category as u32).into(), below)
        })
    }

    /// An unsigned integer that sorts as `total_cmp` does.
    fn total_key(&mut self, x: Operand) -> Operand {
        let (bits, negative) = (self.bits_of(x), self.sign_bit(x));
        let sign = self.bits_of(self.float_like(x, -0.0));
        let flipped = self.select(negative, self.int_like(bits, -1), sign);
        self.binary(Binary::Xor, bits, flipped)
    }

    fn next_float(&mut self, x: Operand) -> Operand {
        let (bits, negative) = (self.bits_of(x), self.sign_bit(x));
        let (one, negative_zero) = (self.int_like(bits, 1), self.bits_of(self.float_like(x, -0.0)));
        let step = self.select(negative, self.int_like(bits, -1), one);
        let stepped = self.binary(Binary::Add, bits, step);
        let crosses_zero = self.compare(Compare::Eq, bits, negative_zero);
        let next = self.select(crosses_zero, one, stepped);
        let next = self.with_bits(next, self.type_of(x));
        let has_next = self.compare(Compare::Lt, x, self.float_like(x, f64::INFINITY));
        self.select(has_next, next, x)
    }
}
