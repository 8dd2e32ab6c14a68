//! Turns small private arrays into variables, whose values the proof can follow.

use crate::kernel::ir::{ArrayId, Home, Kernel, Op, Operand, Stmt, Var, visit_block};
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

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
                let loads = hint.steps.iter().filter_map(|(_, op)| match *op {
                    Op::Load { array, .. } => Some(array),
                    _ => None,
                });
                loads.chain(hint.arrays.clone()).for_each(|a| _ = chosen.remove(&a));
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
    let (mut vars, types) =
        (take(&mut kernel.vars), Vec::from_iter(kernel.arrays.iter().map(|a| a.ty)));
    let mut elements = BTreeMap::new();
    let mut variable = |stmt: &Stmt| {
        let element = accessed(stmt).filter(|(array, _)| chosen.contains(array))?;
        Some(*elements.entry(element).or_insert_with(|| {
            vars.push(types[element.0.index()]);
            Var(vars.len() as u32 - 1)
        }))
    };
    kernel.visit_mut(|stmt| match (variable(stmt), &mut *stmt) {
        (Some(var), Stmt::Set(_, op)) => *op = Op::Copy(Operand::Var(var)),
        (Some(var), Stmt::Store { value, .. }) => *stmt = Stmt::Set(var, Op::Copy(*value)),
        _ => {}
    });
    kernel.vars = vars;
    !elements.is_empty()
}

/// An array, and the first index if that is a constant.
type Element = (ArrayId, Option<u128>);

fn accessed(stmt: &Stmt) -> Option<Element> {
    let (array, indices) = stmt.access()?;
    Some((array, indices.first().and_then(|index| index.constant()).map(|index| index.bits())))
}
