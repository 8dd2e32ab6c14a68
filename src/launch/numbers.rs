//! An array of scalars whose type is known at run time.

use crate::data::Seq;
use crate::kernel::ir::Binary;
use crate::kernel::scalar::{Scalar, Value};

#[derive(Clone, Debug)]
pub(super) struct Numbers {
    ty: Scalar,
    len: usize,
    /// Aligned for any scalar.
    words: Vec<u128>,
}

impl Numbers {
    pub(super) fn repeat(value: Value, len: usize) -> Self {
        let ty = value.ty();
        let word = (0..16 / ty.bytes())
            .fold(0, |word, n| word | value.bits() << (n as u32 * 8 * ty.bytes() as u32));
        Self { ty, len, words: vec![word; (len * ty.bytes()).div_ceil(16)] }
    }

    /// # Safety
    /// `from` points to `len` live scalars of type `ty`.
    pub(super) unsafe fn read(ty: Scalar, from: *const u8, len: usize) -> Self {
        let mut numbers = Self::repeat(Value::zero(ty), len);
        // SAFETY: the caller's, and the words have room.
        unsafe { from.copy_to_nonoverlapping(numbers.start(), numbers.bytes()) };
        numbers
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * self.ty.bytes()
    }

    pub(super) fn start(&mut self) -> *mut u8 {
        self.words.as_mut_ptr().cast()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        let start = self.words.as_ptr().cast::<u8>();
        // SAFETY: each is within the words.
        (0..self.len).map(move |k| unsafe { Value::read(self.ty, start.add(k * self.ty.bytes())) })
    }

    /// Takes as many of `values` as it has elements.
    pub(super) fn set(&mut self, values: &mut impl Iterator<Item = Value>) {
        for (k, value) in (0..self.len).zip(values) {
            assert_eq!(value.ty(), self.ty);
            // SAFETY: it is within the words.
            unsafe { value.write(self.start().add(k * self.ty.bytes())) };
        }
    }

    /// The numbers as a sequence that a launch may write.
    pub(super) fn as_seq(&mut self) -> Seq {
        Seq::of_scalars(self.ty, self.start(), self.len)
    }

    /// Replaces each element with `op` of it and the other's.
    pub(super) fn combine(&mut self, op: Binary, other: &Self) {
        assert_eq!((self.ty, self.len), (other.ty, other.len));
        macro_rules! integer {
            ($ty:ty) => {
                match op {
                    Binary::Add => self.zip(other, <$ty>::wrapping_add),
                    Binary::Mul => self.zip(other, <$ty>::wrapping_mul),
                    Binary::Max => self.zip(other, <$ty>::max),
                    Binary::Min => self.zip(other, <$ty>::min),
                    Binary::And => self.zip(other, |a: $ty, b| a & b),
                    Binary::Or => self.zip(other, |a: $ty, b| a | b),
                    _ => self.zip(other, |a: $ty, b| a ^ b),
                }
            };
        }
        macro_rules! float {
            ($ty:ty) => {
                match op {
                    Binary::Add => self.zip(other, |a: $ty, b| a + b),
                    Binary::Mul => self.zip(other, |a: $ty, b| a * b),
                    Binary::Max => self.zip(other, <$ty>::max),
                    _ => self.zip(other, <$ty>::min),
                }
            };
        }
        // SAFETY: each type has its scalar's size, and any bits are one. The operators that a `bool`
        // or a `char` may have give one again.
        unsafe {
            match self.ty {
                Scalar::U8 | Scalar::Bool => integer!(u8),
                Scalar::U16 => integer!(u16),
                Scalar::U32 | Scalar::Char => integer!(u32),
                Scalar::U64 => integer!(u64),
                Scalar::U128 => integer!(u128),
                Scalar::I8 => integer!(i8),
                Scalar::I16 => integer!(i16),
                Scalar::I32 => integer!(i32),
                Scalar::I64 => integer!(i64),
                Scalar::I128 => integer!(i128),
                Scalar::F32 => float!(f32),
                Scalar::F64 => float!(f64),
            }
        }
    }

    /// # Safety
    /// Both hold `self.len` values of the type `T`.
    unsafe fn zip<T: Copy>(&mut self, other: &Self, op: impl Fn(T, T) -> T) {
        // SAFETY: the caller's.
        let (ours, theirs) = unsafe {
            (
                std::slice::from_raw_parts_mut(self.start().cast::<T>(), self.len),
                std::slice::from_raw_parts(other.words.as_ptr().cast::<T>(), self.len),
            )
        };
        ours.iter_mut().zip(theirs).for_each(|(a, &b)| *a = op(*a, b));
    }
}
