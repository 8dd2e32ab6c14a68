//! The integer methods that say what happens on overflow.

use super::bits::Width;
use super::integer::Rounding;
use crate::kernel::ir::{Binary, Compare, Op, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Scalar;

#[acc_offload_macros::builtins(
    impl i8, impl i16, impl i32, impl i64, impl i128, impl isize,
    impl u8, impl u16, impl u32, impl u64, impl u128, impl usize,
)]
#[numbers]
trait Overflow: Sized {
    fn wrapping_add(self, other: Self) -> Self {
        cx.binary(Binary::Add, this, other)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        cx.wrapped(Binary::Add, this, other).checked(cx)
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        cx.wrapped(Binary::Add, this, other).flagged(cx)
    }

    fn saturating_add(self, other: Self) -> Self {
        cx.saturating(Binary::Add, this, other)
    }

    fn wrapping_sub(self, other: Self) -> Self {
        cx.binary(Binary::Sub, this, other)
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        cx.wrapped(Binary::Sub, this, other).checked(cx)
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        cx.wrapped(Binary::Sub, this, other).flagged(cx)
    }

    fn saturating_sub(self, other: Self) -> Self {
        cx.saturating(Binary::Sub, this, other)
    }

    fn wrapping_mul(self, other: Self) -> Self {
        cx.binary(Binary::Mul, this, other)
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        cx.wrapped(Binary::Mul, this, other).checked(cx)
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        cx.wrapped(Binary::Mul, this, other).flagged(cx)
    }

    fn saturating_mul(self, other: Self) -> Self {
        cx.saturating(Binary::Mul, this, other)
    }

    fn wrapping_div(self, divisor: Self) -> Self {
        cx.wrapped_division(Binary::Div, Rounding::Truncate, this, divisor)?.value
    }

    fn checked_div(self, divisor: Self) -> Option<Self> {
        cx.division(Binary::Div, Rounding::Truncate, this, divisor).checked(cx)
    }

    fn overflowing_div(self, divisor: Self) -> (Self, bool) {
        cx.wrapped_division(Binary::Div, Rounding::Truncate, this, divisor)?.flagged(cx)
    }

    fn wrapping_rem(self, divisor: Self) -> Self {
        cx.wrapped_division(Binary::Rem, Rounding::Truncate, this, divisor)?.value
    }

    fn checked_rem(self, divisor: Self) -> Option<Self> {
        cx.division(Binary::Rem, Rounding::Truncate, this, divisor).checked(cx)
    }

    fn overflowing_rem(self, divisor: Self) -> (Self, bool) {
        cx.wrapped_division(Binary::Rem, Rounding::Truncate, this, divisor)?.flagged(cx)
    }

    fn wrapping_div_euclid(self, divisor: Self) -> Self {
        cx.wrapped_division(Binary::Div, Rounding::Euclid, this, divisor)?.value
    }

    fn checked_div_euclid(self, divisor: Self) -> Option<Self> {
        cx.division(Binary::Div, Rounding::Euclid, this, divisor).checked(cx)
    }

    fn overflowing_div_euclid(self, divisor: Self) -> (Self, bool) {
        cx.wrapped_division(Binary::Div, Rounding::Euclid, this, divisor)?.flagged(cx)
    }

    fn wrapping_rem_euclid(self, divisor: Self) -> Self {
        cx.wrapped_division(Binary::Rem, Rounding::Euclid, this, divisor)?.value
    }

    fn checked_rem_euclid(self, divisor: Self) -> Option<Self> {
        cx.division(Binary::Rem, Rounding::Euclid, this, divisor).checked(cx)
    }

    fn overflowing_rem_euclid(self, divisor: Self) -> (Self, bool) {
        cx.wrapped_division(Binary::Rem, Rounding::Euclid, this, divisor)?.flagged(cx)
    }

    fn saturating_div(self, divisor: Self) -> Self {
        cx.wrapped_division(Binary::Div, Rounding::Truncate, this, divisor)?
            .saturated(cx, false.into())
    }

    fn wrapping_neg(self) -> Self {
        cx.wrapped(Binary::Sub, cx.int_like(this, 0), this).value
    }

    fn checked_neg(self) -> Option<Self> {
        cx.wrapped(Binary::Sub, cx.int_like(this, 0), this).checked(cx)
    }

    fn overflowing_neg(self) -> (Self, bool) {
        cx.wrapped(Binary::Sub, cx.int_like(this, 0), this).flagged(cx)
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        cx.wrapped_power(this, exponent)?.value
    }

    fn checked_pow(self, exponent: u32) -> Option<Self> {
        cx.wrapped_power(this, exponent)?.checked(cx)
    }

    fn overflowing_pow(self, exponent: u32) -> (Self, bool) {
        cx.wrapped_power(this, exponent)?.flagged(cx)
    }

    fn saturating_pow(self, exponent: u32) -> Self {
        let (negative, parity) =
            (cx.is_negative(this), cx.binary(Binary::And, exponent, 1_u32.into()));
        let odd = cx.compare(Compare::Eq, parity, 1_u32.into());
        let downwards = cx.binary(Binary::And, negative, odd);
        cx.wrapped_power(this, exponent)?.saturated(cx, downwards)
    }

    fn wrapping_shl(self, count: u32) -> Self {
        cx.wrapped_shift(Binary::Shl, this, count).value
    }

    fn checked_shl(self, count: u32) -> Option<Self> {
        cx.wrapped_shift(Binary::Shl, this, count).checked(cx)
    }

    fn overflowing_shl(self, count: u32) -> (Self, bool) {
        cx.wrapped_shift(Binary::Shl, this, count).flagged(cx)
    }

    fn wrapping_shr(self, count: u32) -> Self {
        cx.wrapped_shift(Binary::Shr, this, count).value
    }

    fn checked_shr(self, count: u32) -> Option<Self> {
        cx.wrapped_shift(Binary::Shr, this, count).checked(cx)
    }

    fn overflowing_shr(self, count: u32) -> (Self, bool) {
        cx.wrapped_shift(Binary::Shr, this, count).flagged(cx)
    }

    fn unbounded_shl(self, count: u32) -> Self {
        let shifted = cx.wrapped_shift(Binary::Shl, this, count);
        cx.select(shifted.fits, shifted.value, cx.int_like(this, 0))
    }

    fn unbounded_shr(self, count: u32) -> Self {
        let (shifted, negative) =
            (cx.wrapped_shift(Binary::Shr, this, count), cx.is_negative(this));
        let fill = cx.select(negative, cx.int_like(this, -1), cx.int_like(this, 0));
        cx.select(shifted.fits, shifted.value, fill)
    }

    fn strict_add(self, other: Self) -> Self {
        cx.wrapped(Binary::Add, this, other).expect(cx, "attempt to add with overflow")?
    }

    fn strict_sub(self, other: Self) -> Self {
        cx.wrapped(Binary::Sub, this, other).expect(cx, "attempt to subtract with overflow")?
    }

    fn strict_mul(self, other: Self) -> Self {
        cx.wrapped(Binary::Mul, this, other).expect(cx, "attempt to multiply with overflow")?
    }
}

#[acc_offload_macros::builtins(impl i8, impl i16, impl i32, impl i64, impl i128, impl isize)]
#[numbers]
trait SignedOverflow: Width {
    fn wrapping_add_unsigned(self, other: Self::Unsigned) -> Self {
        cx.wrapped(Binary::Add, this, other).value
    }

    fn checked_add_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        cx.wrapped(Binary::Add, this, other).checked(cx)
    }

    fn overflowing_add_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        cx.wrapped(Binary::Add, this, other).flagged(cx)
    }

    fn saturating_add_unsigned(self, other: Self::Unsigned) -> Self {
        cx.saturating(Binary::Add, this, other)
    }

    fn wrapping_sub_unsigned(self, other: Self::Unsigned) -> Self {
        cx.wrapped(Binary::Sub, this, other).value
    }

    fn checked_sub_unsigned(self, other: Self::Unsigned) -> Option<Self> {
        cx.wrapped(Binary::Sub, this, other).checked(cx)
    }

    fn overflowing_sub_unsigned(self, other: Self::Unsigned) -> (Self, bool) {
        cx.wrapped(Binary::Sub, this, other).flagged(cx)
    }

    fn saturating_sub_unsigned(self, other: Self::Unsigned) -> Self {
        cx.saturating(Binary::Sub, this, other)
    }

    fn wrapping_abs(self) -> Self {
        cx.wrapped_abs(this).value
    }

    fn checked_abs(self) -> Option<Self> {
        cx.wrapped_abs(this).checked(cx)
    }

    fn overflowing_abs(self) -> (Self, bool) {
        cx.wrapped_abs(this).flagged(cx)
    }

    fn saturating_abs(self) -> Self {
        cx.wrapped_abs(this).saturated(cx, false.into())
    }

    fn saturating_neg(self) -> Self {
        cx.saturating(Binary::Sub, cx.int_like(this, 0), this)
    }
}

#[acc_offload_macros::builtins(impl u8, impl u16, impl u32, impl u64, impl u128, impl usize)]
#[numbers]
trait UnsignedOverflow: Width {
    fn wrapping_add_signed(self, other: Self::Signed) -> Self {
        cx.wrapped(Binary::Add, this, other).value
    }

    fn checked_add_signed(self, other: Self::Signed) -> Option<Self> {
        cx.wrapped(Binary::Add, this, other).checked(cx)
    }

    fn overflowing_add_signed(self, other: Self::Signed) -> (Self, bool) {
        cx.wrapped(Binary::Add, this, other).flagged(cx)
    }

    fn saturating_add_signed(self, other: Self::Signed) -> Self {
        cx.saturating(Binary::Add, this, other)
    }

    fn wrapping_sub_signed(self, other: Self::Signed) -> Self {
        cx.wrapped(Binary::Sub, this, other).value
    }

    fn checked_sub_signed(self, other: Self::Signed) -> Option<Self> {
        cx.wrapped(Binary::Sub, this, other).checked(cx)
    }

    fn overflowing_sub_signed(self, other: Self::Signed) -> (Self, bool) {
        cx.wrapped(Binary::Sub, this, other).flagged(cx)
    }

    fn saturating_sub_signed(self, other: Self::Signed) -> Self {
        cx.saturating(Binary::Sub, this, other)
    }

    fn carrying_add(self, other: Self, carry: bool) -> (Self, bool) {
        cx.carried(Binary::Add, this, other, carry).flagged(cx)
    }

    fn borrowing_sub(self, other: Self, borrow: bool) -> (Self, bool) {
        cx.carried(Binary::Sub, this, other, borrow).flagged(cx)
    }
}

/// A result that may be wrong, and whether it is right.
#[derive(Clone, Copy)]
pub(super) struct Wrapped {
    pub(super) value: Operand,
    pub(super) fits: Operand,
}

impl Wrapped {
    pub(super) fn checked(self, cx: &mut Lowering) -> Node {
        cx.some_if(self.fits, self.value.into())
    }

    pub(super) fn expect(self, cx: &mut Lowering, message: &'static str) -> Lowered<Operand> {
        cx.check(self.fits, message).map(|()| self.value)
    }

    fn flagged(self, cx: &mut Lowering) -> Node {
        Node::tuple(vec![self.value.into(), cx.unary(Unary::Not, self.fits).into()])
    }

    fn saturated(self, cx: &mut Lowering, downwards: Operand) -> Operand {
        let ty = cx.type_of(self.value);
        let limit = cx.select(downwards, ty.min().into(), ty.max().into());
        cx.select(self.fits, self.value, limit)
    }
}

impl Lowering {
    /// An `Add`, `Sub` or `Mul`. For the first two, `b` may differ from `a` in signedness.
    pub(super) fn wrapped(&mut self, op: Binary, a: Operand, b: Operand) -> Wrapped {
        let alike = self.cast(b, self.type_of(a));
        let mut fits = self.compute(Scalar::Bool, Op::Fits(op, a, alike));
        if alike != b {
            // A cast that changes `b` moves it by one whole wrap.
            let changed = self.is_negative(if self.type_of(b).is_signed() { b } else { alike });
            fits = self.compare(Compare::Ne, fits, changed);
        }
        Wrapped { value: self.binary(op, a, alike), fits }
    }

    fn saturating(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let downwards = match op {
            // This form keeps an index related to `a` in the bounds proof.
            Binary::Sub if !self.type_of(a).is_signed() && !self.type_of(b).is_signed() => {
                let larger = self.binary(Binary::Max, a, b);
                return self.binary(Binary::Sub, larger, b);
            }
            Binary::Sub => self.compare(Compare::Ge, b, self.int_like(b, 0)),
            Binary::Add => self.is_negative(b),
            _ => {
                let [a, b] = [a, b].map(|factor| self.is_negative(factor));
                self.compare(Compare::Ne, a, b)
            }
        };
        self.wrapped(op, a, b).saturated(self, downwards)
    }

    fn carried(&mut self, op: Binary, a: Operand, b: Operand, carry: Operand) -> Wrapped {
        let (first, carry) = (self.wrapped(op, a, b), self.cast(carry, self.type_of(a)));
        let second = self.wrapped(op, first.value, carry);
        Wrapped { fits: self.binary(Binary::And, first.fits, second.fits), ..second }
    }

    /// A division that does not fit if the divisor is 0, or if it is `MIN / -1`.
    pub(super) fn division(
        &mut self,
        op: Binary,
        rounding: Rounding,
        a: Operand,
        b: Operand,
    ) -> Wrapped {
        let (nonzero, small) =
            (self.compare(Compare::Ne, b, self.int_like(b, 0)), self.quotient_fits(a, b));
        let fits = self.binary(Binary::And, nonzero, small);
        // Dividing `MIN` by 1 gives what dividing it by -1 wraps to.
        let divisor = self.select(fits, b, self.int_like(b, 1));
        let truncated = self.binary(op, a, divisor);
        Wrapped { value: self.rounded(op, rounding, truncated, a, divisor), fits }
    }

    fn wrapped_division(
        &mut self,
        op: Binary,
        rounding: Rounding,
        a: Operand,
        b: Operand,
    ) -> Lowered<Wrapped> {
        let nonzero = self.compare(Compare::Ne, b, self.int_like(b, 0));
        let by_zero = match op {
            Binary::Div => "attempt to divide by zero",
            _ => "attempt to calculate the remainder with a divisor of zero",
        };
        self.check(nonzero, by_zero)?;
        Ok(self.division(op, rounding, a, b))
    }

    fn wrapped_shift(&mut self, op: Binary, a: Operand, count: Operand) -> Wrapped {
        let fits = self.compare(Compare::Lt, count, self.type_of(a).bits().into());
        Wrapped { value: self.wrapping_shift(op, a, count), fits }
    }

    pub(super) fn wrapped_abs(&mut self, a: Operand) -> Wrapped {
        let (negative, negated) = (self.is_negative(a), self.unary(Unary::Neg, a));
        let fits = self.compare(Compare::Ne, a, self.type_of(a).min().into());
        Wrapped { value: self.select(negative, negated, a), fits }
    }

    fn wrapped_power(&mut self, base: Operand, exponent: Operand) -> Lowered<Wrapped> {
        let all_fit = Place::of(&self.own(Node::constant(true))?);
        let value = self.power(base, exponent, self.int_like(base, 1), |cx, a, b| {
            let product = cx.wrapped(Binary::Mul, a, b);
            cx.update_scalar(&all_fit, Binary::And, product.fits)?;
            Ok(product.value)
        })?;
        Ok(Wrapped { value, fits: self.load_scalar(&all_fit)? })
    }
}
