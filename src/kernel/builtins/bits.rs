//! Numbers as patterns of bits and bytes.

use crate::kernel::ir::{Binary, Op, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::unit::Callee;

/// The types of a number's size, for the signatures of twins.
pub trait Width: Sized {
    /// The signed integer.
    type Signed;
    /// The unsigned integer.
    type Unsigned;
    /// The array of bytes.
    type Bytes;
}

macro_rules! widths {
    ($($signed:ty, $unsigned:ty: $($ty:ty)*;)*) => {$($(
        impl Width for $ty {
            type Signed = $signed;
            type Unsigned = $unsigned;
            type Bytes = [u8; size_of::<$ty>()];
        }
    )*)*};
}

widths! {
    i8, u8: i8 u8;
    i16, u16: i16 u16;
    i32, u32: i32 u32 f32;
    i64, u64: i64 u64 f64;
    i128, u128: i128 u128;
    isize, usize: isize usize;
}

const BIG_ENDIAN: bool = cfg!(target_endian = "big");

#[acc_offload_macros::builtins(
    impl i8, impl i16, impl i32, impl i64, impl i128, impl isize,
    impl u8, impl u16, impl u32, impl u64, impl u128, impl usize,
)]
#[numbers]
trait Bits: Sized {
    fn count_ones(self) -> u32 {
        cx.unary(Unary::CountOnes, this)
    }

    fn count_zeros(self) -> u32 {
        let inverse = cx.unary(Unary::Not, this);
        cx.unary(Unary::CountOnes, inverse)
    }

    fn leading_zeros(self) -> u32 {
        cx.unary(Unary::LeadingZeros, this)
    }

    fn leading_ones(self) -> u32 {
        let inverse = cx.unary(Unary::Not, this);
        cx.unary(Unary::LeadingZeros, inverse)
    }

    fn trailing_zeros(self) -> u32 {
        cx.trailing_zeros(this)
    }

    fn trailing_ones(self) -> u32 {
        let inverse = cx.unary(Unary::Not, this);
        cx.trailing_zeros(inverse)
    }

    fn rotate_left(self, count: u32) -> Self {
        cx.rotate_left(this, count)
    }

    fn rotate_right(self, count: u32) -> Self {
        let count = cx.unary(Unary::Neg, count);
        cx.rotate_left(this, count)
    }

    fn swap_bytes(self) -> Self {
        cx.reverse_groups(this, 8)
    }

    fn reverse_bits(self) -> Self {
        cx.reverse_groups(this, 1)
    }

    fn to_be(self) -> Self {
        cx.in_byte_order(this, true)
    }

    fn to_le(self) -> Self {
        cx.in_byte_order(this, false)
    }

    fn from_be(value: Self) -> Self {
        cx.in_byte_order(value, true)
    }

    fn from_le(value: Self) -> Self {
        cx.in_byte_order(value, false)
    }
}

#[acc_offload_macros::builtins(impl f32, impl f64)]
#[numbers]
trait FloatBits: Width {
    fn to_bits(self) -> Self::Unsigned {
        cx.bits_of(this)
    }

    fn from_bits(bits: Self::Unsigned) -> Self {
        cx.with_bits(bits, callee.number())
    }
}

#[acc_offload_macros::builtins(
    impl i8, impl i16, impl i32, impl i64, impl i128, impl isize,
    impl u8, impl u16, impl u32, impl u64, impl u128, impl usize,
    impl f32, impl f64,
)]
trait Bytes: Width {
    fn to_le_bytes(self) -> Self::Bytes {
        cx.split_bytes(&this, false)
    }

    fn to_be_bytes(self) -> Self::Bytes {
        cx.split_bytes(&this, true)
    }

    fn to_ne_bytes(self) -> Self::Bytes {
        cx.split_bytes(&this, BIG_ENDIAN)
    }

    fn from_le_bytes(bytes: Self::Bytes) -> Self {
        cx.join_bytes(&bytes, callee.number(), false)
    }

    fn from_be_bytes(bytes: Self::Bytes) -> Self {
        cx.join_bytes(&bytes, callee.number(), true)
    }

    fn from_ne_bytes(bytes: Self::Bytes) -> Self {
        cx.join_bytes(&bytes, callee.number(), BIG_ENDIAN)
    }
}

impl Callee {
    /// The result's type, for a built-in that returns a number.
    pub(super) fn number(&self) -> Scalar {
        self.returns.scalar().expect("the twin returns a number")
    }
}

/// How far each byte of a `ty` is shifted, in the order of memory.
fn byte_shifts(ty: Scalar, big_endian: bool) -> impl Iterator<Item = u32> {
    (0..ty.bits())
        .step_by(8)
        .map(move |shift| if big_endian { ty.bits() - 8 - shift } else { shift })
}

impl Lowering {
    /// A number's bits, as the unsigned integer of its size.
    pub(super) fn bits_of(&mut self, x: Operand) -> Operand {
        let ty = self.type_of(x);
        if ty.is_float() {
            self.compute(ty.unsigned(), Op::Bits(x))
        } else {
            self.cast(x, ty.unsigned())
        }
    }

    /// Undoes [`Self::bits_of`].
    pub(super) fn with_bits(&mut self, bits: Operand, ty: Scalar) -> Operand {
        if ty.is_float() { self.compute(ty, Op::Bits(bits)) } else { self.cast(bits, ty) }
    }

    /// Shifts by `count` modulo the width.
    pub(super) fn wrapping_shift(&mut self, op: Binary, x: Operand, count: Operand) -> Operand {
        let count = self.binary(Binary::And, count, (self.type_of(x).bits() - 1).into());
        self.binary(op, x, count)
    }

    fn trailing_zeros(&mut self, x: Operand) -> Operand {
        let (inverse, less) =
            (self.unary(Unary::Not, x), self.binary(Binary::Sub, x, self.int_like(x, 1)));
        let trailing = self.binary(Binary::And, inverse, less);
        self.unary(Unary::CountOnes, trailing)
    }

    fn rotate_left(&mut self, x: Operand, count: Operand) -> Operand {
        let (bits, rest) = (self.bits_of(x), self.unary(Unary::Neg, count));
        let high = self.wrapping_shift(Binary::Shl, bits, count);
        let low = self.wrapping_shift(Binary::Shr, bits, rest);
        let rotated = self.binary(Binary::Or, high, low);
        self.cast(rotated, self.type_of(x))
    }

    /// Reverses the order of the groups of `size` bits, by swapping neighbours of every larger size.
    fn reverse_groups(&mut self, x: Operand, size: u32) -> Operand {
        let (ty, mut bits) = (self.type_of(x), self.bits_of(x));
        for width in (size.ilog2()..ty.bits().ilog2()).map(|log| 1_u32 << log) {
            let even_groups =
                Value::from_bits(ty.unsigned(), u128::MAX / ((1 << width) + 1)).into();
            let lowered = self.binary(Binary::Shr, bits, width.into());
            let [even, odd] =
                [bits, lowered].map(|bits| self.binary(Binary::And, bits, even_groups));
            let raised = self.binary(Binary::Shl, even, width.into());
            bits = self.binary(Binary::Or, raised, odd);
        }
        self.cast(bits, ty)
    }

    fn in_byte_order(&mut self, x: Operand, big_endian: bool) -> Operand {
        if big_endian == BIG_ENDIAN { x } else { self.reverse_groups(x, 8) }
    }

    fn split_bytes(&mut self, number: &Node, big_endian: bool) -> Lowered {
        let bits = self.scalar(number).map(|number| self.bits_of(number))?;
        let bytes = byte_shifts(self.type_of(bits), big_endian).map(|shift| {
            let shifted = self.binary(Binary::Shr, bits, shift.into());
            self.cast(shifted, Scalar::U8).into()
        });
        let bytes = bytes.collect();
        self.array_of(bytes)
    }

    fn join_bytes(&mut self, bytes: &Node, ty: Scalar, big_endian: bool) -> Lowered {
        let mut bits = Value::zero(ty.unsigned()).into();
        for (position, shift) in (0_u64..).zip(byte_shifts(ty, big_endian)) {
            let byte = self.element(&Place::of(bytes), position.into())?;
            let byte = self.load_scalar(&byte).map(|byte| self.cast(byte, ty.unsigned()))?;
            let shifted = self.binary(Binary::Shl, byte, shift.into());
            bits = self.binary(Binary::Or, bits, shifted);
        }
        Ok(self.with_bits(bits, ty).into())
    }
}
