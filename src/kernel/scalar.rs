//! Scalar types and their values.

use super::ir::Binary;
use std::fmt;

/// A type that a device holds in one variable. `usize` and `isize` are `U64` and `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is the Rust type of that name")]
pub enum Scalar {
    Bool,
    Char,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
}

impl Scalar {
    /// The size in memory, the same on the host and on a device.
    pub(crate) const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::Char | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    pub(crate) const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    pub(crate) const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub(crate) const fn is_int(self) -> bool {
        !matches!(self, Self::Bool | Self::Char | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer type.
    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// The unsigned integer type of the same size.
    pub(crate) const fn unsigned(self) -> Self {
        match self.bytes() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            8 => Self::U64,
            _ => Self::U128,
        }
    }

    /// The least value of an integer type.
    pub(crate) const fn min(self) -> Value {
        Value::from_bits(self, if self.is_signed() { 1 << (self.bits() - 1) } else { 0 })
    }

    /// The greatest value of an integer type.
    pub(crate) const fn max(self) -> Value {
        Value::from_bits(self, !self.min().bits)
    }

    /// The number type that a literal's suffix names.
    pub(crate) fn named(suffix: &str) -> Option<Self> {
        use Scalar::*;
        let name = suffix.replace("size", "64");
        [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128, F32, F64]
            .into_iter()
            .find(|ty| ty.name() == name)
    }

    /// The type as Rust spells it.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::I128 => "i128",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::U128 => "u128",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// A scalar of a known type. Equality compares bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    ty: Scalar,
    /// Zero-extended, whatever the type.
    bits: u128,
}

impl Value {
    /// Keeps as many low bits as `ty` has.
    #[inline]
    pub(crate) const fn from_bits(ty: Scalar, bits: u128) -> Self {
        let bits = bits & (u128::MAX >> (128 - ty.bits()));
        Self { ty, bits }
    }

    /// # Safety
    /// `at` points to a live scalar of type `ty`.
    #[inline(always)]
    pub(crate) unsafe fn read(ty: Scalar, at: *const u8) -> Self {
        // SAFETY: the unsigned type of a size is aligned no more strictly than the others.
        let bits = unsafe {
            match ty.bytes() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read().into(),
                4 => at.cast::<u32>().read().into(),
                8 => at.cast::<u64>().read().into(),
                _ => at.cast::<u128>().read(),
            }
        };
        Self { ty, bits }
    }

    /// # Safety
    /// `at` is valid for writing a scalar of this type.
    #[inline(always)]
    pub(crate) unsafe fn write(self, at: *mut u8) {
        // SAFETY: as for `read`. A `bool` or `char` is made valid first.
        unsafe {
            match (self.ty, self.ty.bytes()) {
                (Scalar::Bool, _) => at.cast::<bool>().write(bool::from_value(self)),
                (Scalar::Char, _) => at.cast::<char>().write(char::from_value(self)),
                (_, 1) => at.write(self.bits as u8),
                (_, 2) => at.cast::<u16>().write(self.bits as u16),
                (_, 4) => at.cast::<u32>().write(self.bits as u32),
                (_, 8) => at.cast::<u64>().write(self.bits as u64),
                _ => at.cast::<u128>().write(self.bits),
            }
        }
    }

    /// An integer, wrapped to `ty`.
    pub(crate) const fn int(ty: Scalar, value: i128) -> Self {
        Self::from_bits(ty, value as u128)
    }

    /// A float, rounded to `ty`.
    pub(crate) fn float(ty: Scalar, value: f64) -> Self {
        match ty {
            Scalar::F32 => (value as f32).into(),
            _ => value.into(),
        }
    }

    /// All bits clear: `0`, `0.0`, `false` or `'\0'`.
    pub(crate) const fn zero(ty: Scalar) -> Self {
        Self { ty, bits: 0 }
    }

    /// What `Add`, `Mul` or `Xor` combines with any number to give that number.
    #[inline]
    pub(crate) fn neutral(ty: Scalar, op: Binary) -> Self {
        match (op, ty.is_float()) {
            (Binary::Mul, true) => Self::float(ty, 1.0),
            (Binary::Mul, false) => Self::int(ty, 1),
            // `-0.0 + -0.0` is the only sum that is `-0.0`.
            (_, true) => Self::float(ty, -0.0),
            (_, false) => Self::zero(ty),
        }
    }

    #[inline]
    pub(crate) const fn ty(self) -> Scalar {
        self.ty
    }

    #[inline]
    pub(crate) const fn bits(self) -> u128 {
        self.bits
    }

    /// The number that an integer, `bool` or `char` stands for. A `u128` past `i128::MAX` wraps.
    pub(crate) const fn as_i128(self) -> i128 {
        let spare = if self.ty.is_signed() { 128 - self.ty.bits() } else { 0 };
        (self.bits << spare) as i128 >> spare
    }

    /// The number that a float stands for.
    pub(crate) fn as_f64(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits as u64),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Scalar::Bool => write!(f, "{}", self.bits != 0),
            Scalar::U128 => write!(f, "{}_u128", self.bits),
            ty if ty.is_float() => write!(f, "{:?}_{}", self.as_f64(), ty.name()),
            ty => write!(f, "{}_{}", self.as_i128(), ty.name()),
        }
    }
}

/// A Rust type that is one [`Scalar`].
pub trait Primitive: Copy + Into<Value> + 'static {
    /// Which one.
    const SCALAR: Scalar;

    /// Reads a value of this type. Every bit pattern gives a valid one.
    fn from_value(value: Value) -> Self;
}

macro_rules! primitives {
    ($($ty:ty: $scalar:ident, |$v:ident| $to:expr, |$b:ident| $from:expr;)*) => {$(
        impl From<$ty> for Value {
            #[inline]
            fn from($v: $ty) -> Self {
                Self::from_bits(Scalar::$scalar, $to as u128)
            }
        }

        impl Primitive for $ty {
            const SCALAR: Scalar = Scalar::$scalar;

            #[inline]
            fn from_value(value: Value) -> Self {
                let $b = value.bits;
                $from
            }
        }
    )*};
    ($($ty:ty: $scalar:ident),*) => {
        primitives! { $($ty: $scalar, |v| v, |bits| bits as $ty;)* }
    };
}

primitives! {
    i8: I8, i16: I16, i32: I32, i64: I64, i128: I128, isize: I64,
    u8: U8, u16: U16, u32: U32, u64: U64, u128: U128, usize: U64
}
primitives! {
    bool: Bool, |v| v, |bits| bits != 0;
    char: Char, |v| v, |bits| char::from_u32(bits as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
    f32: F32, |v| v.to_bits(), |bits| f32::from_bits(bits as u32);
    f64: F64, |v| v.to_bits(), |bits| f64::from_bits(bits as u64);
}
