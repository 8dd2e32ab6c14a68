//! Rust's operators on numbers, with the checks that Rust makes.

use super::{Lowered, Lowering};
use crate::kernel::ir::{Binary, Compare, Op, Operand, Unary};
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::BinOp;

impl BinOp {
    /// The trait method behind the operator, and behind its assigning form.
    pub(super) fn methods(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("add", "add_assign"),
            Self::Sub => ("sub", "sub_assign"),
            Self::Mul => ("mul", "mul_assign"),
            Self::Div => ("div", "div_assign"),
            Self::Rem => ("rem", "rem_assign"),
            Self::BitAnd => ("bitand", "bitand_assign"),
            Self::BitOr => ("bitor", "bitor_assign"),
            Self::BitXor => ("bitxor", "bitxor_assign"),
            Self::Shl => ("shl", "shl_assign"),
            Self::Shr => ("shr", "shr_assign"),
            Self::Eq => ("eq", ""),
            Self::Ne => ("ne", ""),
            Self::Lt => ("lt", ""),
            Self::Le => ("le", ""),
            Self::Gt => ("gt", ""),
            Self::Ge => ("ge", ""),
        }
    }

    pub(super) fn comparison(self) -> Option<Compare> {
        Some(match self {
            Self::Eq => Compare::Eq,
            Self::Ne => Compare::Ne,
            Self::Lt => Compare::Lt,
            Self::Le => Compare::Le,
            Self::Gt => Compare::Gt,
            Self::Ge => Compare::Ge,
            _ => return None,
        })
    }
}

impl Lowering {
    /// `a op b` on scalars.
    pub(crate) fn arithmetic(&mut self, op: BinOp, a: Operand, b: Operand) -> Lowered<Operand> {
        let ty = self.type_of(a);
        if ty != self.type_of(b) && !matches!(op, BinOp::Shl | BinOp::Shr) {
            return Err(self.unexpected(&format!("a `{}`", ty.name()), &b.into()));
        }
        if let Some(comparison) = op.comparison() {
            return Ok(self.compare(comparison, a, b));
        }
        let (op, overflow) = match op {
            BinOp::Add => (Binary::Add, "attempt to add with overflow"),
            BinOp::Sub => (Binary::Sub, "attempt to subtract with overflow"),
            BinOp::Mul => (Binary::Mul, "attempt to multiply with overflow"),
            BinOp::Div => (Binary::Div, "attempt to divide with overflow"),
            BinOp::Rem => (Binary::Rem, "attempt to calculate the remainder with overflow"),
            BinOp::Shl => {
                return self.shift(Binary::Shl, a, b, "attempt to shift left with overflow");
            }
            BinOp::Shr => {
                return self.shift(Binary::Shr, a, b, "attempt to shift right with overflow");
            }
            BinOp::BitAnd => return Ok(self.binary(Binary::And, a, b)),
            BinOp::BitOr => return Ok(self.binary(Binary::Or, a, b)),
            _ => return Ok(self.binary(Binary::Xor, a, b)),
        };
        if ty.is_int() && matches!(op, Binary::Div | Binary::Rem) {
            self.check_divisor(op, b)?;
            let fits = self.quotient_fits(a, b);
            self.check(fits, overflow)?;
        } else if ty.is_int() && self.overflow_panics() {
            let fits = self.compute(Scalar::Bool, Op::Fits(op, a, b));
            self.check(fits, overflow)?;
        }
        Ok(self.binary(op, a, b))
    }

    /// Panics if the divisor of an integer `Div` or `Rem` is 0.
    pub(crate) fn check_divisor(&mut self, op: Binary, divisor: Operand) -> Lowered<()> {
        let nonzero = self.compare(Compare::Ne, divisor, self.int_like(divisor, 0));
        let by_zero = match op {
            Binary::Div => "attempt to divide by zero",
            _ => "attempt to calculate the remainder with a divisor of zero",
        };
        self.check(nonzero, by_zero)
    }

    /// Whether `a / b` is not `MIN / -1`.
    pub(crate) fn quotient_fits(&mut self, a: Operand, b: Operand) -> Operand {
        let ty = self.type_of(a);
        let other_divisor = if ty.is_signed() {
            self.compare(Compare::Ne, b, self.int_like(b, -1))
        } else {
            true.into()
        };
        if other_divisor == true.into() {
            return other_divisor;
        }
        let other_dividend = self.compare(Compare::Ne, a, ty.min().into());
        self.binary(Binary::Or, other_divisor, other_dividend)
    }

    fn shift(
        &mut self,
        op: Binary,
        a: Operand,
        count: Operand,
        overflow: &'static str,
    ) -> Lowered<Operand> {
        let bits = self.type_of(a).bits();
        if self.overflow_panics() {
            let unsigned = self.cast(count, self.type_of(count).unsigned());
            let small = self.compare(Compare::Lt, unsigned, self.int_like(unsigned, bits.into()));
            self.check(small, overflow)?;
        }
        let count = self.cast(count, Scalar::U32);
        let count = self.binary(Binary::And, count, (bits - 1).into());
        Ok(self.binary(op, a, count))
    }

    /// `-a`.
    pub(crate) fn negate(&mut self, a: Operand) -> Lowered<Operand> {
        let ty = self.type_of(a);
        if ty.is_int() && self.overflow_panics() {
            let fits = self.compare(Compare::Ne, a, ty.min().into());
            self.check(fits, "attempt to negate with overflow")?;
        }
        Ok(self.unary(Unary::Neg, a))
    }
}
