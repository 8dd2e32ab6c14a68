//! The operators that a `reduction` clause can name.

use super::ir::Binary;
use super::scalar::Scalar;

/// The way out of a reduction into a variable of another type.
pub(crate) const REDUCIBLE: &str = "reduce into numbers or `bool`s, or into arrays of them; complex numbers take only `+`; \
     update a struct of your own field by field, as in `sum.x += v.x`";

impl Binary {
    /// `op` is spelt as in the clause.
    pub(crate) fn of_reduction(op: &str) -> Self {
        match op {
            "+" => Self::Add,
            "*" => Self::Mul,
            "max" => Self::Max,
            "min" => Self::Min,
            "&" | "&&" => Self::And,
            "|" | "||" => Self::Or,
            _ => Self::Xor,
        }
    }

    /// Whether a reduction with it works on the type.
    pub(crate) fn reduces(self, ty: Scalar) -> bool {
        match self {
            Self::Add | Self::Mul => ty.is_int() || ty.is_float(),
            Self::Min | Self::Max => true,
            _ => ty.is_int() || ty == Scalar::Bool,
        }
    }

    /// Whether the value from before the loop would change the result if it counted twice.
    pub(crate) fn counts_repeats(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Xor)
    }

    /// The panic of a sum, a difference or a product that overflows.
    pub(crate) fn overflow_message(self) -> &'static str {
        match self {
            Self::Add => "attempt to add with overflow",
            Self::Sub => "attempt to subtract with overflow",
            _ => "attempt to multiply with overflow",
        }
    }
}
