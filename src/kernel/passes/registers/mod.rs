//! Keeps the elements that an iteration uses again and again in variables.
//!
//! In the IR, a store to one array changes no other. A GPU's compiler is mostly not told so
//! (`emit/aliasing.rs`), and has to load everything again after each store. `design/jam.md` has more.

mod hoist;
mod merge;
mod promote;

use super::temporaries::Temporaries;
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, CheckSet, Kernel, Stmt, Var, visit_block_mut};
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Value;
use std::collections::{BTreeSet, HashMap};
use std::mem::take;

/// A larger body has no registers to spare.
const MOST_STATEMENTS: usize = 2000;

/// `omitted` says which arrays need no guard. The kernel loses its claims.
pub(super) fn apply(kernel: &mut Kernel, omitted: &CheckSet) {
    if !is_plain(kernel) {
        return;
    }
    let is_kept = |stmt: &Stmt| !matches!(stmt, Stmt::Claim(_));
    kernel.body.retain(is_kept);
    visit_block_mut(&mut kernel.body, &mut |stmt| {
        stmt.blocks_mut().for_each(|b| b.retain(is_kept))
    });
    let mut pass = Pass::of(kernel, omitted);
    let mut body = take(&mut pass.kernel.body);
    pass.merge(&mut body);
    pass.find_sums(&body);
    pass.loops(&mut body);
    pass.rename_ventured(&mut body);
    kernel.body = body;
    simplify(kernel);
}

/// Whether the kernel is flat, and of moderate size.
pub(super) fn is_plain(kernel: &Kernel) -> bool {
    kernel.is_flat() && kernel.size() <= MOST_STATEMENTS
}

struct Pass<'a> {
    kernel: &'a mut Kernel,
    temporaries: Temporaries,
    /// The columns in which no other iteration can change an element that this one uses.
    steady: BTreeSet<ArrayId>,
    /// The temporaries that are another variable plus a constant.
    sums: HashMap<Var, (Var, Value)>,
    /// The variables that have left a branch, or moved ahead of a check.
    ventured: BTreeSet<Var>,
}

impl<'a> Pass<'a> {
    fn of(kernel: &'a mut Kernel, omitted: &CheckSet) -> Self {
        let mut steady: BTreeSet<_> = (0..kernel.arrays.len() as u32)
            .map(ArrayId)
            .filter(|&id| kernel.is_column(id))
            .collect();
        for array in kernel.guarded().filter(|&array| !omitted.contains_guard(array)) {
            steady.remove(&array);
        }
        kernel.visit(|stmt| {
            if let Stmt::Atomic(step) = stmt {
                let Effects { loads, stores, .. } = Effects::of(step, kernel);
                steady.retain(|array| !loads.contains(array) && !stores.contains(array));
            }
        });
        Self {
            temporaries: Temporaries::of(kernel),
            steady,
            sums: HashMap::new(),
            ventured: BTreeSet::new(),
            kernel,
        }
    }
}
