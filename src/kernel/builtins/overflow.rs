//! The integer methods that say what happens on overflow.

use super::bits::Width;
use super::integer::Rounding;
use crate::kernel::ir::{Binary, Compare};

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
