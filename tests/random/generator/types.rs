//! The types that programs use, and their literals.

use fastrand::Rng;
use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    Bool,
    Char,
    Int(&'static str),
    Float(&'static str),
    Tuple(Vec<Ty>),
    Array(Box<Ty>, usize),
    /// Only ever the type of a place.
    Slice(Box<Ty>),
    Option(Box<Ty>),
    Result(Box<Ty>, Box<Ty>),
    /// The runner's derived struct.
    Pair(Box<Ty>, Box<Ty>),
    /// The runner's derived enum.
    Either(Box<Ty>, Box<Ty>),
    /// A closure's parameter and result.
    Closure(Box<Ty>, Box<Ty>),
}

pub(super) const U8: Ty = Ty::Int("u8");
pub(super) const U32: Ty = Ty::Int("u32");
pub(super) const USIZE: Ty = Ty::Int("usize");

const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];

pub(super) fn scalars() -> Vec<Ty> {
    let others = [Ty::Float("f32"), Ty::Float("f64"), Ty::Bool, Ty::Char];
    INTEGERS.map(Ty::Int).into_iter().chain(others).collect()
}

impl Ty {
    pub(super) fn option(&self) -> Self {
        Self::Option(self.clone().into())
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    pub(super) fn is_scalar(&self) -> bool {
        self.is_number() || matches!(self, Self::Bool | Self::Char)
    }

    pub(super) fn is_signed(&self) -> bool {
        matches!(self, Self::Int(name) | Self::Float(name) if !name.starts_with('u'))
    }

    /// Whether it has `==` and `<`.
    pub(super) fn is_comparable(&self) -> bool {
        match self {
            Self::Tuple(parts) => parts.iter().all(Self::is_comparable),
            Self::Array(inner, _) | Self::Option(inner) => inner.is_comparable(),
            Self::Result(a, b) => a.is_comparable() && b.is_comparable(),
            _ => self.is_scalar(),
        }
    }

    pub(super) fn element(&self) -> Option<&Self> {
        match self {
            Self::Array(element, _) | Self::Slice(element) => Some(element),
            _ => None,
        }
    }

    /// The fields of a tuple or a struct.
    pub(super) fn fields(&self) -> Vec<(String, &Self)> {
        match self {
            Self::Tuple(parts) => (0..).map(|k: u8| k.to_string()).zip(parts).collect(),
            Self::Pair(a, b) => vec![("a".into(), a), ("b".into(), b)],
            _ => Vec::new(),
        }
    }

    /// A number's width.
    pub(super) fn bits(&self) -> u32 {
        self.to_string()[1..].parse().unwrap_or(64)
    }

    /// A value of an integer type, which is often one at an edge.
    pub(super) fn integer(&self, rng: &mut Rng) -> i128 {
        let bits = (self.bits() - u32::from(self.is_signed())).min(127);
        let most = i128::MAX >> (127 - bits);
        let value = match rng.u8(..12) {
            0 => most - rng.i128(0..2),
            1 => (1 << rng.u32(..bits)) - rng.i128(0..2),
            2 => rng.i128(0..=most),
            _ => rng.i128(0..10),
        };
        if self.is_signed() && rng.u8(..4) == 0 { -value - 1 } else { value }
    }

    /// A scalar's literal, with no suffix.
    pub(super) fn literal(&self, rng: &mut Rng) -> String {
        // Rounding to `f64` first would give another `f32` for the last.
        const FLOATS: &str = "0.0 -0.0 1.0 -1.0 0.5 2.0 0.1 -2.5 3.0 255.5 1e-40 1e10 3e38 \
                              2147483648.0 -9.3e18 16777217.0000000001";
        match self {
            Self::Bool => rng.bool().to_string(),
            Self::Char => {
                format!("{:?}", ['\0', '7', 'a', 'Z', 'é', '温', char::MAX][rng.usize(..7)])
            }
            Self::Float(_) => {
                let all: Vec<_> = FLOATS.split_whitespace().collect();
                all[rng.usize(..all.len())].to_owned()
            }
            _ => self.integer(rng).to_string(),
        }
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Char => write!(f, "char"),
            Self::Int(name) | Self::Float(name) => write!(f, "{name}"),
            Self::Tuple(parts) => {
                write!(f, "({})", parts.iter().map(Ty::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Slice(element) => write!(f, "[{element}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Result(a, b) => write!(f, "Result<{a}, {b}>"),
            Self::Pair(a, b) => write!(f, "Pair<{a}, {b}>"),
            Self::Either(a, b) => write!(f, "Either<{a}, {b}>"),
            Self::Closure(param, result) => write!(f, "impl FnMut({param}) -> {result}"),
        }
    }
}
