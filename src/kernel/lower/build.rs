//! Appending statements, with constants folded on the way.

use super::{Lowered, Lowering, Stop};
use crate::kernel::ir::eval;
use crate::kernel::ir::message::{Message, Wording};
use crate::kernel::ir::{Binary, Compare, Math, MessageId, Op, Operand, Stmt, Unary, Var};
use crate::kernel::limits::MOST_STATEMENTS;
use crate::kernel::scalar::{Scalar, Value};

impl Lowering {
    pub(super) fn push(&mut self, stmt: Stmt) {
        self.size += 1;
        self.block.push(stmt);
    }

    /// Whatever may repeat code without bound asks this as it goes.
    pub(super) fn check_size(&self) -> Lowered<()> {
        if self.size <= MOST_STATEMENTS {
            return Ok(());
        }
        let what =
            format!("this loop grows past {MOST_STATEMENTS} statements when its calls are inlined");
        let help = "call large routines and closures from a loop, not from many places in a row";
        Err(self.refuse(what, help))
    }

    pub(super) fn var(&mut self, ty: Scalar) -> Var {
        self.kernel.vars.push(ty);
        Var(self.kernel.vars.len() as u32 - 1)
    }

    pub(crate) fn type_of(&self, operand: Operand) -> Scalar {
        self.kernel.type_of(operand)
    }

    /// The result of `op`, which has type `ty`.
    pub(crate) fn compute(&mut self, ty: Scalar, op: Op) -> Operand {
        if let Some(value) = eval::op(&op, ty, Operand::constant) {
            return Operand::Const(value);
        }
        let var = self.var(ty);
        self.push(Stmt::Set(var, op));
        Operand::Var(var)
    }

    pub(crate) fn unary(&mut self, op: Unary, a: Operand) -> Operand {
        let ty = match op {
            Unary::Neg | Unary::Not => self.type_of(a),
            Unary::CountOnes | Unary::LeadingZeros => Scalar::U32,
        };
        self.compute(ty, Op::Unary(op, a))
    }

    /// The IR's operation, with no check: see [`Self::arithmetic`] for Rust's.
    pub(crate) fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let ty = self.type_of(a);
        let neutral = match op {
            Binary::Add | Binary::Sub if ty.is_int() => Some(Value::zero(ty).into()),
            Binary::And | Binary::Or if ty == Scalar::Bool => Some((op == Binary::And).into()),
            _ => None,
        };
        if neutral == Some(b) {
            a
        } else if neutral == Some(a) && op != Binary::Sub {
            b
        } else {
            self.compute(ty, Op::Binary(op, a, b))
        }
    }

    pub(crate) fn compare(&mut self, op: Compare, a: Operand, b: Operand) -> Operand {
        // `x[k..]` compares a length with itself, about which a driver's compiler would warn.
        if a == b && !self.type_of(a).is_float() {
            return matches!(op, Compare::Eq | Compare::Le | Compare::Ge).into();
        }
        self.compute(Scalar::Bool, Op::Compare(op, a, b))
    }

    pub(crate) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        match condition.constant() {
            Some(known) if known.bits() != 0 => a,
            Some(_) => b,
            None => self.compute(self.type_of(a), Op::Select(condition, a, b)),
        }
    }

    pub(crate) fn cast(&mut self, a: Operand, to: Scalar) -> Operand {
        if self.type_of(a) == to { a } else { self.compute(to, Op::Cast(a)) }
    }

    pub(crate) fn math(&mut self, function: Math, operands: &[Operand]) -> Operand {
        self.compute(self.type_of(operands[0]), Op::Math(function, operands.into()))
    }

    /// An integer of the type of `like`.
    pub(crate) fn int_like(&self, like: Operand, value: i128) -> Operand {
        Value::int(self.type_of(like), value).into()
    }

    pub(super) fn message(&mut self, wording: Wording) -> MessageId {
        let message = Message { line: self.here(), wording, raise: self.frame.unit.raise };
        self.kernel.messages.push(message);
        MessageId(self.kernel.messages.len() as u32 - 1)
    }

    /// Panics with `text` unless `holds`.
    pub(crate) fn check(&mut self, holds: Operand, text: &'static str) -> Lowered<()> {
        self.check_with(holds, Vec::new(), |_| text.to_owned())
    }

    /// Panics unless `holds`, with a message that the host words from the operands' values.
    pub(crate) fn check_with(
        &mut self,
        holds: Operand,
        operands: Vec<Operand>,
        wording: impl Fn(&[Value]) -> String + Send + Sync + 'static,
    ) -> Lowered<()> {
        if holds == true.into() {
            return Ok(());
        }
        let message = self.message(std::sync::Arc::new(wording));
        self.push(Stmt::Check { holds, message, operands });
        if holds == false.into() { Err(Stop::Diverged) } else { Ok(()) }
    }

    /// Panics with `text`.
    pub(crate) fn panic(&mut self, text: impl Into<String>) -> Stop {
        let text = text.into();
        self.check_with(false.into(), Vec::new(), move |_| text.clone())
            .err()
            .unwrap_or(Stop::Diverged)
    }
}
