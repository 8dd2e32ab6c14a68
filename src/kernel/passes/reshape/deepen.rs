//! Collapses a sequential loop that is all of a kernel's work into the kernel's own loops.

use super::{Guess, assume};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{
    Binary, Block, Compare, Kernel, Label, Op, Operand, Stmt, Var, any_in, block_size,
};
use crate::kernel::scalar::Scalar::U64;
use std::collections::{BTreeSet, HashMap};

/// Every new iteration repeats what comes before the loop, so that must be short.
const MOST_REPEATED: usize = 64;

pub(super) fn deepen(original: &Kernel) -> Option<(Kernel, Guess)> {
    let (&Stmt::For { var, start, end, ref body, .. }, before) = original.body.split_last()? else {
        return None;
    };
    if original.vars[var.index()] != U64 || !may_share(original, before, body) {
        return None;
    }
    let (mut kernel, mut out) = (original.clone(), before.to_vec());
    let own = kernel.compute(&mut out, U64, Op::Binary(Binary::Sub, end, start));
    let (guess, trips) = (Guess::of(&kernel, &out, own)?, kernel.add_param(&mut out));
    assume(&mut kernel, &mut out, Compare::Lt, start, end);
    assume(&mut kernel, &mut out, Compare::Eq, own, trips);
    let counter = kernel.add_var(U64);
    kernel.counters.push(counter);
    out.push(Stmt::Set(var, Op::Binary(Binary::Add, start, Operand::Var(counter))));
    kernel.body = [out, body.clone()].concat();
    Some((kernel, guess))
}

/// Whether the trips of a loop can meet only in columns, and may each repeat what is `before` it.
fn may_share(kernel: &Kernel, before: &[Stmt], body: &Block) -> bool {
    let is_dear =
        any_in(before, |stmt| stmt.is_loop() || matches!(stmt, Stmt::Set(_, Op::Math(..))));
    let is_ordered = kernel.any(|stmt| matches!(stmt, Stmt::Atomic(_) | Stmt::Print { .. }));
    if is_dear || is_ordered || kernel.has_scratch() || block_size(before) > MOST_REPEATED {
        return false;
    }
    let (outer, inner) = (Effects::of(before, kernel), Effects::of(body, kernel));
    let mut unset = inner.sets;
    for reduction in &kernel.reductions {
        if outer.reads.contains(&reduction.var) || outer.sets.contains(&reduction.var) {
            return false;
        }
        unset.remove(&reduction.var);
    }
    let mut flow = Flow { exits: HashMap::new(), carries: false };
    flow.block(body, &mut unset);

    !flow.carries
        && outer.stores.is_empty()
        && inner.stores.iter().all(|&array| kernel.is_column(array))
}

/// Follows the variables that a loop sets, but that this trip may not have set yet.
struct Flow {
    /// Those, at the exits so far from each block.
    exits: HashMap<Label, BTreeSet<Var>>,
    /// Whether one of them is read.
    carries: bool,
}

impl Flow {
    fn block(&mut self, block: &[Stmt], unset: &mut BTreeSet<Var>) {
        for stmt in block {
            stmt.each_read(|var| self.carries |= unset.contains(&var));
            match stmt {
                Stmt::Set(var, _) => _ = unset.remove(var),
                Stmt::If { then, otherwise, .. } => {
                    let mut other = unset.clone();
                    self.block(then, unset);
                    self.block(otherwise, &mut other);
                    unset.append(&mut other);
                }
                Stmt::Block(label, body) => {
                    self.block(body, unset);
                    unset.extend(self.exits.remove(label).unwrap_or_default());
                }
                Stmt::Exit(label) => self.exits.entry(*label).or_default().append(unset),
                Stmt::Loop(body) => self.block(body, unset),
                Stmt::For { var, body, .. } => {
                    let mut inside = unset.clone();
                    inside.remove(var);
                    self.block(body, &mut inside);
                }
                _ => {}
            }
        }
    }
}
