//! The arithmetic methods of the integers.

use super::bits::Width;
use super::wrapped::Wrapped;
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Value;
use crate::kernel::syntax::BinOp;

const NO_LOGARITHM: &str = "argument of integer logarithm must be positive";

#[acc_offload_macros::builtins(
    impl i8, impl i16, impl i32, impl i64, impl i128, impl isize,
    impl u8, impl u16, impl u32, impl u64, impl u128, impl usize,
)]
#[numbers]
trait Integer: Width {
    fn pow(self, exponent: u32) -> Self {
        cx.power(this, exponent, cx.int_like(this, 1), |cx, a, b| cx.arithmetic(BinOp::Mul, a, b))?
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        let [high, low] = [Binary::Max, Binary::Min].map(|op| cx.binary(op, this, other));
        let distance = cx.binary(Binary::Sub, high, low);
        cx.bits_of(distance)
    }

    fn div_euclid(self, divisor: Self) -> Self {
        let truncated = cx.arithmetic(BinOp::Div, this, divisor)?;
        cx.rounded(Binary::Div, Rounding::Euclid, truncated, this, divisor)
    }

    fn rem_euclid(self, divisor: Self) -> Self {
        let truncated = cx.arithmetic(BinOp::Rem, this, divisor)?;
        cx.rounded(Binary::Rem, Rounding::Euclid, truncated, this, divisor)
    }

    fn midpoint(self, other: Self) -> Self {
        let [both, either] = [Binary::And, Binary::Xor].map(|op| cx.binary(op, this, other));
        let half = cx.binary(Binary::Shr, either, 1_u32.into());
        let floor = cx.binary(Binary::Add, both, half);
        let negative = cx.is_negative(floor);
        let negative = cx.cast(negative, cx.type_of(this));
        let towards_zero = cx.binary(Binary::And, negative, either);
        cx.binary(Binary::Add, floor, towards_zero)
    }

    fn isqrt(self) -> Self {
        cx.square_root(this)?.expect(cx, "argument of integer square root cannot be negative")?
    }

    fn ilog2(self) -> u32 {
        cx.binary_logarithm(this).expect(cx, NO_LOGARITHM)?
    }

    fn ilog10(self) -> u32 {
        cx.logarithm(this, cx.int_like(this, 10))?.expect(cx, NO_LOGARITHM)?
    }

    fn ilog(self, base: Self) -> u32 {
        let valid = cx.compare(Compare::Ge, base, cx.int_like(base, 2));
        cx.check(valid, "base of integer logarithm must be at least 2")?;
        cx.logarithm(this, base)?.expect(cx, NO_LOGARITHM)?
    }

    fn checked_ilog2(self) -> Option<u32> {
        cx.binary_logarithm(this).checked(cx)
    }

    fn checked_ilog10(self) -> Option<u32> {
        cx.logarithm(this, cx.int_like(this, 10))?.checked(cx)
    }

    fn checked_ilog(self, base: Self) -> Option<u32> {
        cx.logarithm(this, base)?.checked(cx)
    }
}

#[acc_offload_macros::builtins(impl i8, impl i16, impl i32, impl i64, impl i128, impl isize)]
#[numbers]
trait Signed: Width {
    fn abs(self) -> Self {
        let size = cx.wrapped_abs(this);
        if cx.overflow_panics() {
            size.expect(cx, "attempt to negate with overflow")?
        } else {
            size.value
        }
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        cx.magnitude(this)
    }

    fn signum(self) -> Self {
        cx.signum(this)
    }

    fn is_positive(self) -> bool {
        cx.compare(Compare::Gt, this, cx.int_like(this, 0))
    }

    fn is_negative(self) -> bool {
        cx.is_negative(this)
    }

    fn checked_isqrt(self) -> Option<Self> {
        cx.square_root(this)?.checked(cx)
    }

    fn cast_unsigned(self) -> Self::Unsigned {
        cx.cast(this, callee.number())
    }
}

#[acc_offload_macros::builtins(impl u8, impl u16, impl u32, impl u64, impl u128, impl usize)]
#[numbers]
trait Unsigned: Width {
    fn div_ceil(self, divisor: Self) -> Self {
        let floor = cx.arithmetic(BinOp::Div, this, divisor)?;
        let rest = cx.binary(Binary::Rem, this, divisor);
        let extra = cx.binary(Binary::Min, rest, cx.int_like(this, 1));
        cx.binary(Binary::Add, floor, extra)
    }

    fn next_multiple_of(self, divisor: Self) -> Self {
        let rest = cx.arithmetic(BinOp::Rem, this, divisor)?;
        let padding = cx.padding(rest, divisor);
        cx.arithmetic(BinOp::Add, this, padding)?
    }

    fn checked_next_multiple_of(self, divisor: Self) -> Option<Self> {
        let rest = cx.division(Binary::Rem, Rounding::Truncate, this, divisor);
        let padding = cx.padding(rest.value, divisor);
        let sum = cx.wrapped(Binary::Add, this, padding);
        Wrapped { fits: cx.binary(Binary::And, rest.fits, sum.fits), ..sum }.checked(cx)
    }

    fn is_multiple_of(self, divisor: Self) -> bool {
        let rest = cx.division(Binary::Rem, Rounding::Truncate, this, divisor);
        let rest = cx.select(rest.fits, rest.value, this);
        cx.compare(Compare::Eq, rest, cx.int_like(this, 0))
    }

    fn is_power_of_two(self) -> bool {
        let ones = cx.unary(Unary::CountOnes, this);
        cx.compare(Compare::Eq, ones, 1_u32.into())
    }

    fn next_power_of_two(self) -> Self {
        let below = cx.below_next_power_of_two(this);
        cx.arithmetic(BinOp::Add, below, cx.int_like(this, 1))?
    }

    fn checked_next_power_of_two(self) -> Option<Self> {
        let below = cx.below_next_power_of_two(this);
        cx.wrapped(Binary::Add, below, cx.int_like(this, 1)).checked(cx)
    }

    fn cast_signed(self) -> Self::Signed {
        cx.cast(this, callee.number())
    }
}

/// Which way a division rounds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rounding {
    Truncate,
    Euclid,
}

impl Lowering {
    /// `x < 0`, for any number.
    pub(super) fn is_negative(&mut self, x: Operand) -> Operand {
        match self.type_of(x) {
            ty if ty.is_signed() || ty.is_float() => {
                self.compare(Compare::Lt, x, Value::zero(ty).into())
            }
            _ => false.into(),
        }
    }

    /// `x.unsigned_abs()`.
    pub(super) fn magnitude(&mut self, x: Operand) -> Operand {
        let size = self.wrapped_abs(x).value;
        self.bits_of(size)
    }

    fn signum(&mut self, x: Operand) -> Operand {
        let capped = self.binary(Binary::Min, x, self.int_like(x, 1));
        self.binary(Binary::Max, capped, self.int_like(x, -1))
    }

    /// `*place = *place op operand`, with no check.
    pub(super) fn update_scalar(
        &mut self,
        place: &Place,
        op: Binary,
        operand: Operand,
    ) -> Lowered<()> {
        let value = self.load_scalar(place).map(|old| self.binary(op, old, operand))?;
        self.store(place, value.into())
    }

    /// Corrects `truncated`, which is `a / b` or `a % b`.
    pub(super) fn rounded(
        &mut self,
        op: Binary,
        rounding: Rounding,
        truncated: Operand,
        a: Operand,
        b: Operand,
    ) -> Operand {
        if rounding == Rounding::Truncate || !self.type_of(a).is_signed() {
            return truncated;
        }
        let (rest, corrected) = if op == Binary::Div {
            let step = self.signum(b);
            (self.binary(Binary::Rem, a, b), self.binary(Binary::Sub, truncated, step))
        } else {
            let step = self.wrapped_abs(b).value;
            (truncated, self.binary(Binary::Add, truncated, step))
        };
        let negative = self.is_negative(rest);
        self.select(negative, corrected, truncated)
    }

    /// How far a number that leaves `rest` is from the next multiple of `divisor`.
    fn padding(&mut self, rest: Operand, divisor: Operand) -> Operand {
        let exact = self.compare(Compare::Eq, rest, self.int_like(rest, 0));
        let missing = self.binary(Binary::Sub, divisor, rest);
        self.select(exact, rest, missing)
    }

    fn below_next_power_of_two(&mut self, x: Operand) -> Operand {
        let less = self.binary(Binary::Sub, x, self.int_like(x, 1));
        let zeros = self.unary(Unary::LeadingZeros, less);
        let ones = self.wrapping_shift(Binary::Shr, self.int_like(x, -1), zeros);
        let small = self.compare(Compare::Le, x, self.int_like(x, 1));
        self.select(small, self.int_like(x, 0), ones)
    }

    /// Repeated squaring. It makes the host's products and no others, so it rounds and overflows
    /// as the host does.
    pub(super) fn power(
        &mut self,
        base: Operand,
        exponent: Operand,
        one: Operand,
        multiply: impl Fn(&mut Self, Operand, Operand) -> Lowered<Operand>,
    ) -> Lowered<Operand> {
        if let Some(exponent) = exponent.constant().map(Value::bits) {
            let (mut square, mut product) = (base, None);
            for bit in 0..u128::BITS - exponent.leading_zeros() {
                if bit > 0 {
                    square = multiply(self, square, square)?;
                }
                if exponent >> bit & 1 == 1 {
                    product =
                        Some(product.map_or(Ok(square), |so_far| multiply(self, so_far, square))?);
                }
            }
            return Ok(product.unwrap_or(one));
        }
        let (square, product) = (self.own(base.into())?, self.own(one.into())?);
        let times_square = |cx: &mut Self, target: &Node| {
            let (a, b) = (cx.scalar(target)?, cx.scalar(&square)?);
            let value = multiply(cx, a, b)?;
            cx.store(&Place::of(target), value.into())
        };
        let zeros = self.unary(Unary::LeadingZeros, exponent);
        let length = self.binary(Binary::Sub, u32::BITS.into(), zeros);
        self.count(0_u32.into(), length, |cx, bit| {
            let later = cx.compare(Compare::Gt, bit, 0_u32.into());
            cx.when(later, |cx| times_square(cx, &square))?;
            let shifted = cx.binary(Binary::Shr, exponent, bit);
            let digit = cx.binary(Binary::And, shifted, 1_u32.into());
            let is_set = cx.compare(Compare::Eq, digit, 1_u32.into());
            cx.when(is_set, |cx| times_square(cx, &product))
        })?;
        self.scalar(&product)
    }

    /// Finds the root's bits from the top.
    fn square_root(&mut self, x: Operand) -> Lowered<Wrapped> {
        let (ty, square) = (self.type_of(x), self.bits_of(x));
        let (root, length) = (self.own(self.int_like(square, 0).into())?, ty.bits() / 2);
        self.count(0_u32.into(), length.into(), |cx, step| {
            let bit = cx.binary(Binary::Shr, cx.int_like(square, 1 << (length - 1)), step);
            let trial = cx.scalar(&root).map(|root| cx.binary(Binary::Or, root, bit))?;
            let trial_square = cx.binary(Binary::Mul, trial, trial);
            let within = cx.compare(Compare::Le, trial_square, square);
            cx.when(within, |cx| cx.store(&Place::of(&root), trial.into()))
        })?;
        let value = self.scalar(&root).map(|root| self.cast(root, ty))?;
        Ok(Wrapped { value, fits: self.compare(Compare::Ge, x, self.int_like(x, 0)) })
    }

    fn binary_logarithm(&mut self, x: Operand) -> Wrapped {
        let zeros = self.unary(Unary::LeadingZeros, x);
        let value = self.binary(Binary::Sub, (self.type_of(x).bits() - 1).into(), zeros);
        Wrapped { value, fits: self.compare(Compare::Gt, x, self.int_like(x, 0)) }
    }

    fn logarithm(&mut self, x: Operand, base: Operand) -> Lowered<Wrapped> {
        let positive = self.compare(Compare::Gt, x, self.int_like(x, 0));
        let valid = self.compare(Compare::Ge, base, self.int_like(x, 2));
        let base = self.binary(Binary::Max, base, self.int_like(x, 2));
        let (rest, log) = (self.own(x.into())?, self.own(Node::constant(0_u32))?);
        self.leavable(|cx, done| {
            Err(cx.repeat(|cx| {
                let divisible = cx.scalar(&rest).map(|rest| cx.compare(Compare::Ge, rest, base))?;
                cx.leave_unless(divisible, done)?;
                cx.update_scalar(&Place::of(&rest), Binary::Div, base)?;
                cx.update_scalar(&Place::of(&log), Binary::Add, 1_u32.into())
            }))
        })?;
        Ok(Wrapped { value: self.scalar(&log)?, fits: self.binary(Binary::And, positive, valid) })
    }
}
