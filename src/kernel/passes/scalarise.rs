//! Turns small private arrays into variables, whose values the proof can follow.

use crate::kernel::ir::{ArrayId, Home, Kernel, Op, Operand, Stmt, Var, visit_block};
use std::collections::{BTreeMap, BTreeSet};

/// Replaces those of `arrays` that only constants index, and tells whether there were any.
pub(crate) fn scalarise(kernel: &mut Kernel, arrays: &[ArrayId]) -> bool {
    let is_list = |array: &ArrayId| matches!(&kernel.arrays[array.index()].home, Home::Private { extents } if extents.len() == 1);
    let mut chosen: BTreeSet<_> = arrays.iter().copied().filter(is_list).collect();
    if chosen.is_empty() {
        return false;
    }
    kernel.visit(|stmt| match stmt {
        Stmt::For { spread: Some(spread), .. } => chosen.retain(|a| !spread.shared.contains(a)),
        Stmt::Cache(hints) => {
            for hint in hints {
                let loads = hint.steps.iter().filter_map(|(_, op)| loaded(op));
                loads
                    .map(|load| load.0)
                    .chain(hint.arrays.clone())
                    .for_each(|a| _ = chosen.remove(&a));
            }
        }
        Stmt::Atomic(body) => visit_block(body, &mut |stmt| {
            accessed(stmt).into_iter().for_each(|(array, _)| _ = chosen.remove(&array))
        }),
        _ => {
            if let Some((array, None)) = accessed(stmt) {
                chosen.remove(&array);
            }
        }
    });
    let Kernel { body, procedures, vars, arrays, .. } = kernel;
    let mut elements = BTreeMap::new();
    let mut variable = |stmt: &Stmt| {
        let element = accessed(stmt).filter(|(array, _)| chosen.contains(array))?;
        Some(*elements.entry(element).or_insert_with(|| {
            vars.push(arrays[element.0.index()].ty);
            Var(vars.len() as u32 - 1)
        }))
    };
    procedures.iter_mut().chain([body]).for_each(|block| replace(block, &mut variable));
    !elements.is_empty()
}

/// An array, and the first index if that is a constant.
type Element = (ArrayId, Option<u128>);

fn element(array: ArrayId, indices: &[Operand]) -> Element {
    (array, indices.first().and_then(|index| index.constant()).map(|index| index.bits()))
}

fn loaded(op: &Op) -> Option<Element> {
    if let Op::Load { array, indices, .. } = op { Some(element(*array, indices)) } else { None }
}

fn accessed(stmt: &Stmt) -> Option<Element> {
    match stmt {
        Stmt::Set(_, op) => loaded(op),
        Stmt::Store { array, indices, .. } => Some(element(*array, indices)),
        _ => None,
    }
}

fn replace(block: &mut [Stmt], variable: &mut impl FnMut(&Stmt) -> Option<Var>) {
    for stmt in block {
        match (variable(stmt), &mut *stmt) {
            (Some(var), Stmt::Set(_, op)) => *op = Op::Copy(Operand::Var(var)),
            (Some(var), Stmt::Store { value, .. }) => *stmt = Stmt::Set(var, Op::Copy(*value)),
            (_, Stmt::If { then, otherwise, .. }) => {
                replace(then, variable);
                replace(otherwise, variable);
            }
            (_, Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For { body, .. }) => {
                replace(body, variable)
            }
            _ => {}
        }
    }
}
