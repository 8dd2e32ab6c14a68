//! The variables that a loop only divides, such as the width of a tree reduction.

use super::summary::Summary;
use crate::kernel::ir::{Binary, Kernel, Op, Operand, Stmt, Var, visit_block};
use std::collections::BTreeMap;

/// The unsigned variables that `body` sets, and never to more than they have held in it before.
pub(super) fn shrinking(body: &[Stmt], kernel: &Kernel, summary: &Summary) -> Vec<Var> {
    let mut shrinks = BTreeMap::new();
    let mut scan = |block: &[Stmt]| {
        for (position, stmt) in block.iter().enumerate() {
            match *stmt {
                Stmt::Set(var, ref op) if summary.reassigned[var.index()] => {
                    let stmts = &block[position.saturating_sub(NEARBY)..position];
                    *shrinks.entry(var).or_insert(true) &=
                        Before { var, stmts, summary }.bounds(op);
                }
                Stmt::For { var, .. } => _ = shrinks.insert(var, false),
                Stmt::Call(called) => {
                    shrinks.extend(summary.clobbered[called].iter().map(|&var| (var, false)))
                }
                _ => {}
            }
        }
    };
    scan(body);
    visit_block(body, &mut |stmt| match stmt {
        Stmt::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(|arm| scan(arm)),
        Stmt::Block(_, inner)
        | Stmt::Loop(inner)
        | Stmt::For { body: inner, .. }
        | Stmt::Atomic(inner) => scan(inner),
        _ => {}
    });
    let is_wanted = |var: Var| {
        let ty = kernel.vars[var.index()];
        summary.deciding_vars[var.index()] && ty.is_int() && !ty.is_signed() && ty.bits() <= 64
    };
    shrinks
        .into_iter()
        .filter(|&(var, shrinks)| shrinks && is_wanted(var))
        .map(|(var, _)| var)
        .collect()
}

/// How far back a temporary is looked for.
const NEARBY: usize = 16;

/// The statements that come just before one that sets `var`.
#[derive(Clone, Copy)]
struct Before<'a> {
    var: Var,
    stmts: &'a [Stmt],
    summary: &'a Summary,
}

impl<'a> Before<'a> {
    /// Whether `op` gives at most the greatest value that `var` had during them.
    fn bounds(self, op: &Op) -> bool {
        use Binary::{Add, Div, Min, Rem, Shr};
        let number = |operand: Operand| operand.constant().map_or(0, |value| value.as_i128());
        let halves = |op, by| op == Div && number(by) > 1 || op == Shr && number(by) > 0;
        let is_with_one = |wanted, operand| {
            matches!(self.source(operand), Some((before, &Op::Binary(op, a, b)))
                if op == wanted && number(b) == 1 && before.bounds_operand(a))
        };
        match *op {
            // `(x + 1) / 2`
            Op::Binary(op, sum, by) if halves(op, by) && is_with_one(Add, sum) => true,
            // `x.div_ceil(2)`
            Op::Binary(Add, floor, extra) if is_with_one(Min, extra) => {
                matches!(self.source(floor), Some((before, &Op::Binary(op, a, by)))
                    if halves(op, by) && before.bounds_operand(a))
            }
            Op::Copy(a) | Op::Binary(Div | Rem | Shr, a, _) => self.bounds_operand(a),
            _ => false,
        }
    }

    fn bounds_operand(self, operand: Operand) -> bool {
        operand == Operand::Var(self.var)
            || self.source(operand).is_some_and(|(before, op)| before.bounds(op))
    }

    /// What a temporary was set to, with what came before that.
    fn source(self, operand: Operand) -> Option<(Self, &'a Op)> {
        self.stmts.iter().enumerate().find_map(|(position, stmt)| match stmt {
            Stmt::Set(set, op)
                if Operand::Var(*set) == operand && !self.summary.reassigned[set.index()] =>
            {
                Some((Self { stmts: &self.stmts[..position], ..self }, op))
            }
            _ => None,
        })
    }
}
