//! 32-bit arithmetic on the 64-bit integers that a variant's launches prove to fit.
//!
//! Such a variable is an `int`, and C extends it by its sign wherever 64 bits are read. Its
//! arithmetic is signed because it cannot overflow, and the optimiser must know that to move a
//! constant out of an index and into the address.

use super::body::Writer;
use crate::kernel::ir::{Binary, Op, Operand, Var};

impl Writer<'_> {
    /// Lanes that stage in step go on after a fault, where the proof no longer holds.
    pub(super) fn is_narrow(&self, var: Var) -> bool {
        self.omitted.is_narrow(var) && self.context.staging.is_none()
    }

    /// A 64-bit operand as an `int`, if it is one.
    pub(super) fn narrow_operand(&self, operand: Operand) -> Option<String> {
        match operand {
            Operand::Var(var) => self.is_narrow(var).then(|| format!("(int){}", self.var(var))),
            Operand::Const(value) => {
                let number = i32::try_from(value.bits() as i64).ok().filter(|&n| n != i32::MIN)?;
                Some(format!("({number})"))
            }
        }
    }

    fn natural_operand(&self, operand: Operand) -> Option<String> {
        let is_natural = match operand {
            Operand::Var(var) => self.omitted.is_natural(var),
            Operand::Const(value) => value.bits() as i64 >= 0,
        };
        Some(format!("(uint){}", self.narrow_operand(operand).filter(|_| is_natural)?))
    }

    /// The value of `var`, if `op` can be done in 32 bits and the optimiser would not see it.
    pub(super) fn narrow_value(&self, var: Var, op: &Op) -> Option<String> {
        let ty = self.context.kernel.vars[var.index()];
        let &Op::Binary(op, a, b) = op else { return None };
        let (symbol, divides) = match op {
            _ if !ty.is_int() || ty.bits() != 64 => return None,
            Binary::Add => ("+", false),
            Binary::Sub => ("-", false),
            Binary::Mul => ("*", false),
            Binary::Div => ("/", true),
            Binary::Rem => ("%", true),
            _ => return None,
        };
        let operand = |operand| match divides {
            true => self.natural_operand(operand),
            false => self.narrow_operand(operand).filter(|_| self.is_narrow(var)),
        };
        Some(format!("{} {symbol} {}", operand(a)?, operand(b)?))
    }

    /// As [`Writer::counting`], in 32 bits.
    pub(super) fn narrow_counting(
        &self,
        n: usize,
        (var, start, end): (Var, Operand, Operand),
    ) -> Option<[String; 4]> {
        let (start, end) = self.narrow_operand(start).zip(self.narrow_operand(end))?;
        // Extending by the sign keeps the order of unsigned numbers too.
        let ty = if self.context.kernel.vars[var.index()].is_signed() { "int" } else { "uint" };
        self.is_narrow(var).then(|| {
            [
                format!("int k{n} = {start}, end{n} = {end}"),
                format!("({ty})k{n} < ({ty})end{n}"),
                format!("{} = k{n};", self.var(var)),
                format!("k{n}++"),
            ]
        })
    }
}
