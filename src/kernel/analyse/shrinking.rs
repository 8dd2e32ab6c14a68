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
                    let before = &block[position.saturating_sub(NEARBY)..position];
                    *shrinks.entry(var).or_insert(true) &= is_at_most(op, var, before, summary);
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
const NEARBY: usize = 8;

/// Whether `op` gives a part of a value that `var` had during the statements `before`.
fn is_at_most(op: &Op, var: Var, before: &[Stmt], summary: &Summary) -> bool {
    let (Op::Copy(Operand::Var(source))
    | Op::Binary(Binary::Div | Binary::Shr, Operand::Var(source), _)) = *op
    else {
        return false;
    };
    source == var
        || !summary.reassigned[source.index()]
            && before.iter().enumerate().any(|(position, stmt)| {
                matches!(stmt, Stmt::Set(set, op) if *set == source && is_at_most(op, var, &before[..position], summary))
            })
}
