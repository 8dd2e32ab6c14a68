//! What the callers of a procedure give it: a range for each integer that it may read.

use super::interval::Interval;
use super::state::State;
use super::summary::Summary;
use crate::kernel::ir::{Kernel, Operand, Stmt, Var, visit_block};
use std::collections::BTreeSet;

/// Bounds the cost of a call.
const MOST_INPUTS: usize = 32;

/// For each procedure, the deciding integers whose values it, or one that it calls, may be given.
pub(super) fn inputs(kernel: &Kernel, deciding: &[bool], reassigned: &[bool]) -> Vec<Vec<Var>> {
    let mut inputs = Vec::<Vec<Var>>::new();
    for procedure in &kernel.procedures {
        let (mut reads, mut sets, mut passed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        visit_block(procedure, &mut |stmt| {
            stmt.each_read(|var| _ = reads.insert(var));
            match *stmt {
                Stmt::Set(var, _) | Stmt::For { var, .. } => _ = sets.insert(var),
                Stmt::Call(called) => passed.extend(&inputs[called]),
                _ => {}
            }
        });
        reads.retain(|var| reassigned[var.index()] || !sets.contains(var));
        reads.extend(passed.difference(&sets));
        reads.retain(|var| {
            let ty = kernel.vars[var.index()];
            deciding[var.index()] && ty.is_int() && ty.bits() <= 64
        });
        inputs.push(reads.into_iter().take(MOST_INPUTS).collect());
    }
    inputs
}

pub(super) struct Callers<'a> {
    kernel: &'a Kernel,
    inputs: &'a [Vec<Var>],
    /// For each procedure that is called, a range for each of its inputs.
    ranges: Vec<Option<Vec<Interval>>>,
}

impl<'a> Callers<'a> {
    pub(super) fn new(kernel: &'a Kernel, summary: &'a Summary) -> Self {
        Self { kernel, inputs: &summary.inputs, ranges: vec![None; kernel.procedures.len()] }
    }

    pub(super) fn call(&mut self, procedure: usize, state: &mut State<'_>) {
        let inputs = &self.inputs[procedure];
        let ranges = self.ranges[procedure].get_or_insert(vec![Interval::EMPTY; inputs.len()]);
        for (&var, range) in inputs.iter().zip(ranges) {
            let form = state.read(Operand::Var(var));
            *range = range.hull(state.values.range_of(&form, self.kernel.vars[var.index()]));
        }
    }

    /// Makes `state` stand for every call so far, and tells whether there has been one.
    pub(super) fn enter(&self, procedure: usize, state: &mut State<'_>) -> bool {
        let Some(ranges) = &self.ranges[procedure] else { return false };
        for (&var, &range) in self.inputs[procedure].iter().zip(ranges) {
            if !self.kernel.counters.contains(&var) {
                let form = state.values.unknown(range).into();
                state.assign(var, form, range);
            }
        }
        true
    }
}
