//! The source and the build options of a `fast_math` kernel.
//!
//! The driver is never told that numbers are finite or valid (`-cl-finite-math-only`,
//! `-cl-unsafe-math-optimizations`, `-cl-fast-relaxed-math`). A NaN could then pass the tests that
//! make a cast saturate, and become an index that escapes its check.

use super::Target;
use super::body::Writer;
use super::scalar;
use crate::kernel::ir::{Binary, Math, Op};
use crate::kernel::scalar::Scalar;
use crate::kernel::schedule::Schedule;

/// Comes after the other hand-written C, which must stay exact.
pub(super) const LIBRARY: &str = include_str!("../../../kernels/fast_math.cl");

pub(super) fn options(target: &Target) -> &'static str {
    match target.schedule {
        Schedule::Lanes => " -cl-mad-enable -cl-denorms-are-zero",
        Schedule::Runs => " -cl-mad-enable",
    }
}

impl Writer<'_> {
    /// The expression for `op`, if `fast_math` makes it another.
    pub(super) fn fast(&self, op: &Op, ty: Scalar) -> Option<String> {
        let (kernel, target) = (self.context.kernel, self.context.target);
        if !kernel.options.fast_math {
            return None;
        }
        // On a CPU these would be calls, where the plain forms vectorise.
        let native = ty == Scalar::F32 && target.schedule == Schedule::Lanes;
        let text = |operand| self.operand(operand);
        Some(match *op {
            // The exact form compares with a denormal in place of zero, and that may be flushed.
            Op::Compare(op, a, b) => scalar::compare(op, kernel.type_of(a), &text(a), &text(b)),
            _ if !ty.is_float() => return None,
            Op::Binary(Binary::Div, a, b) if native => {
                format!("native_divide({}, {})", text(a), text(b))
            }
            Op::Binary(Binary::Div, a, b) => format!("{} / {}", text(a), text(b)),
            Op::Math(function, ref operands) => {
                let name = match function {
                    Math::Sqrt if !native => "sqrt",
                    _ if !native => return None,
                    Math::Sqrt => "native_sqrt",
                    Math::InverseSqrt => "acc_fast_rsqrt",
                    Math::Exp => "native_exp",
                    Math::Exp2 => "native_exp2",
                    Math::Ln => "native_log",
                    Math::Log2 => "native_log2",
                    Math::Log10 => "native_log10",
                    Math::Sin => "native_sin",
                    Math::Cos => "native_cos",
                    Math::Tan => "native_tan",
                    _ => return None,
                };
                format!("{name}({})", text(operands[0]))
            }
            _ => return None,
        })
    }
}
