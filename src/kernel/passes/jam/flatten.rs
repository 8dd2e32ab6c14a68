//! Computes what is under `if i != j` on every trip, and then selects.
//!
//! Such a branch is nearly always taken, and would keep a GPU from overlapping unrolled trips.

use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Block, Compare, Home, Kernel, Label, Op, Operand, Stmt};
use crate::kernel::passes::temporaries::Temporaries;
use std::mem::take;

/// `block` is a loop's body, which no exit leaves.
pub(super) fn flatten(block: &mut Block, kernel: &mut Kernel, temporaries: &Temporaries) {
    let mut pending = take(block);
    pending.reverse();
    while let Some(mut stmt) = pending.pop() {
        match &mut stmt {
            Stmt::Block(label, body) if let Some(plain) = without_exit(*label, body, kernel) => {
                pending.extend(plain.into_iter().rev());
                continue;
            }
            Stmt::If { condition, then, otherwise } => {
                let (usual, is_then) =
                    match (test(*condition, block, kernel), &then[..], &otherwise[..]) {
                        (Some(Compare::Ne), usual, []) => (usual, true),
                        (Some(Compare::Eq), [], usual) => (usual, false),
                        _ => (&[][..], true),
                    };
                if !usual.is_empty()
                    && usual.iter().all(|stmt| is_harmless(stmt, kernel))
                    && temporaries.is_stable(*condition)
                {
                    usual.iter().for_each(|set| {
                        select(set, (*condition, is_then), block, kernel, temporaries)
                    });
                    continue;
                }
            }
            _ => {}
        }
        block.push(stmt);
    }
}

/// A block whose only exit is `if .. { continue }`, with the rest of it as that one's `else`.
fn without_exit(label: Label, body: &[Stmt], kernel: &Kernel) -> Option<Block> {
    let (at, condition) = body.iter().enumerate().find_map(|(at, stmt)| match stmt {
        Stmt::If { condition, then, otherwise }
            if *then == [Stmt::Exit(label)] && otherwise.is_empty() =>
        {
            Some((at, *condition))
        }
        _ => None,
    })?;
    let rest = Stmt::If { condition, then: Block::new(), otherwise: body[at + 1..].to_vec() };
    let plain = [&body[..at], &[rest]].concat();
    Effects::of(&plain, kernel).exits.is_empty().then_some(plain)
}

/// The comparison of two integer variables that `condition` is.
fn test(condition: Operand, before: &[Stmt], kernel: &Kernel) -> Option<Compare> {
    before.iter().find_map(|stmt| match *stmt {
        Stmt::Set(var, Op::Compare(op, Operand::Var(a), Operand::Var(_)))
            if condition == Operand::Var(var) && kernel.vars[a.index()].is_int() =>
        {
            Some(op)
        }
        _ => None,
    })
}

/// Whether it is a `Set` that has no precondition.
fn is_harmless(stmt: &Stmt, kernel: &Kernel) -> bool {
    match stmt {
        Stmt::Set(_, Op::Load { array, .. }) => {
            matches!(kernel.arrays[array.index()].home, Home::Group { .. })
        }
        Stmt::Set(var, op) => kernel.vars[var.index()].is_float() || kernel.is_free(*var, op),
        _ => false,
    }
}

/// Adds a `Set` that takes effect only if `condition` is `wanted`. A temporary is not read otherwise.
fn select(
    set: &Stmt,
    (condition, wanted): (Operand, bool),
    out: &mut Block,
    kernel: &mut Kernel,
    temporaries: &Temporaries,
) {
    match *set {
        Stmt::Set(var, ref op) if !temporaries.contains(var) => {
            let (new, old) =
                (kernel.compute(out, kernel.vars[var.index()], op.clone()), Operand::Var(var));
            let (then, otherwise) = if wanted { (new, old) } else { (old, new) };
            out.push(Stmt::Set(var, Op::Select(condition, then, otherwise)));
        }
        _ => out.push(set.clone()),
    }
}
