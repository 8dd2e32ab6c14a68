//! The operations of the IR, each of which computes one scalar.

use super::{ArrayId, Var};
use crate::error::Line;
use crate::kernel::scalar::Value;
use smallvec::SmallVec;

/// One `U64` for each axis, outermost first.
pub(crate) type Indices = SmallVec<[Operand; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Var(Var),
    Const(Value),
}

impl<T: Into<Value>> From<T> for Operand {
    fn from(value: T) -> Self {
        Self::Const(value.into())
    }
}

impl Operand {
    pub(crate) fn constant(self) -> Option<Value> {
        match self {
            Self::Const(value) => Some(value),
            Self::Var(_) => None,
        }
    }

    pub(crate) fn var(self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(var),
            Self::Const(_) => None,
        }
    }

    /// Becomes what `with` gives for its variable, if anything.
    pub(crate) fn substitute(&mut self, with: impl FnOnce(Var) -> Option<Self>) {
        *self = self.var().and_then(with).unwrap_or(*self);
    }
}

/// Computes a value of the type of the variable that it is assigned to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Copy(Operand),
    /// One of [`Kernel::params`].
    Param(usize),
    /// `true`. The host relies on the same proofs and finds it false, so nothing may assume either.
    OnDevice,
    Unary(Unary, Operand),
    /// The operands and the result have one type, except that a shift's count is a `U32`.
    Binary(Binary, Operand, Operand),
    /// Compares two scalars of one type as Rust does.
    Compare(Compare, Operand, Operand),
    /// Whether the exact result of an integer `Add`, `Sub` or `Mul` fits the operands' type.
    Fits(Binary, Operand, Operand),
    /// Rust's `as`, between any two of the integers and floats, from `bool` and `char` to the
    /// integers, and from an integer that holds a valid code to `char`.
    Cast(Operand),
    /// The same bits, between a float and the unsigned integer of its size.
    Bits(Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// `a * b + c` of floats, rounded once.
    MulAdd(Operand, Operand, Operand),
    /// A function of one or two floats of the result's type.
    Math(Math, SmallVec<[Operand; 2]>),
    /// The indices are in bounds.
    Load {
        array: ArrayId,
        indices: Indices,
        line: Line,
    },
    /// The `U64` length of an axis, under in-bounds indices on the axes above it. No launch changes it.
    Len {
        sequence: usize,
        axis: usize,
        indices: Indices,
    },
    /// Whether a `U64` index on axis 0 lies in the launch's footprint, so that all of that element
    /// is on the device. Only a pass makes it.
    Touches {
        sequence: usize,
        index: Operand,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    /// Wraps for integers; flips the sign of a float.
    Neg,
    /// Bitwise for integers, logical for `bool`.
    Not,
    /// Of an integer, as a `U32`.
    CountOnes,
    /// Of an integer, as a `U32`.
    LeadingZeros,
}

/// Integer arithmetic wraps. Float arithmetic is IEEE 754 and not contracted, barring `fast_math`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// For integers the divisor is not 0, and it is not `MIN / -1`.
    Div,
    /// As `Div`. For floats it is C's `fmod`.
    Rem,
    /// For integers and `bool`, as are `Or` and `Xor`.
    And,
    Or,
    Xor,
    /// The count is below the type's width.
    Shl,
    /// As `Shl`; arithmetic for signed types.
    Shr,
    /// For any scalar. For floats it is `f64::min`: a NaN loses to a number.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// The `f64` methods of these names. Those up to `Copysign` are exact, the rest within OpenCL's ulps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Math {
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Copysign,
    /// `1.0 / x.sqrt()`. Only `fast_math` makes it.
    InverseSqrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Ln1p,
    Powf,
    Cbrt,
    Hypot,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
}
