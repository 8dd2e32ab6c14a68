//! Values that device code sent home to be formatted.

use super::scalar::{Primitive, Scalar, Value};
use std::fmt::{self, Formatter};

/// An argument of a `panic!` or `print!`. It hands each number to that type's own formatting
/// code, flags and all, and shows compound values as `#[derive(Debug)]` does.
pub enum Shown {
    /// A number, `bool` or `char`.
    Scalar(Value),
    /// A string literal.
    Text(&'static str),
    /// A tuple if the name is empty, else a tuple struct or variant.
    Tuple(&'static str, Vec<Shown>),
    /// A struct or variant with named fields.
    Struct(&'static str, Vec<(&'static str, Shown)>),
    /// An array or a slice, and whether it is all here.
    List(Vec<Shown>, bool),
}

impl Shown {
    /// The value as a width or a precision.
    pub fn count(&self) -> usize {
        match self {
            Self::Scalar(value) => usize::from_value(*value),
            _ => 0,
        }
    }

    fn compound(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(_) | Self::Text(_) => Err(fmt::Error),
            Self::Tuple("", fields) if fields.is_empty() => f.pad("()"),
            Self::Tuple(name, fields) => {
                fields.iter().fold(&mut f.debug_tuple(name), |out, field| out.field(field)).finish()
            }
            Self::Struct(name, fields) => fields
                .iter()
                .fold(&mut f.debug_struct(name), |out, (name, field)| out.field(name, field))
                .finish(),
            Self::List(items, true) => f.debug_list().entries(items).finish(),
            Self::List(items, false) => f.debug_list().entries(items).finish_non_exhaustive(),
        }
    }
}

macro_rules! forward {
    ($($trait:ident: $($text:ident)?, [$($scalar:ident $ty:ty),*];)*) => {$(
        impl fmt::$trait for Shown {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                match self {
                    Self::Scalar(value) => forward!(@ $trait, *value, f, $($scalar $ty,)*
                        I8 i8, I16 i16, I32 i32, I64 i64, I128 i128, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128),
                    $(Self::Text($text) => fmt::$trait::fmt($text, f),)?
                    _ => self.compound(f),
                }
            }
        }
    )*};
    (@ $trait:ident, $value:expr, $f:expr, $($scalar:ident $ty:ty),*) => {{
        $(if $value.ty() == Scalar::$scalar {
            return fmt::$trait::fmt(&<$ty>::from_value($value), $f);
        })*
        Err(fmt::Error)
    }};
}

forward! {
    Display: text, [F32 f32, F64 f64, Bool bool, Char char];
    Debug: text, [F32 f32, F64 f64, Bool bool, Char char];
    LowerExp: , [F32 f32, F64 f64];
    UpperExp: , [F32 f32, F64 f64];
    LowerHex: , [];
    UpperHex: , [];
    Octal: , [];
    Binary: , [];
}
