//! Estimates a hint's ranges on the host, by running only what they depend on, and each loop once.

use crate::kernel::ir::eval;
use crate::kernel::ir::{Arguments, Hint, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::{HashMap, HashSet};

/// One assignment, and the branches that it is in.
#[derive(Clone, Debug)]
pub(super) struct Step {
    var: Var,
    ty: Scalar,
    op: Op,
    guards: Vec<(Operand, bool)>,
}

/// The assignments of a kernel's body up to some point.
#[derive(Default)]
pub(super) struct History {
    steps: Vec<Step>,
    pub(super) guards: Vec<(Operand, bool)>,
    /// How many of the steps set each variable.
    sets: HashMap<Var, usize>,
}

/// The part of a [`History`] that one hint depends on.
#[derive(Debug)]
pub(super) struct Probe {
    steps: Vec<Step>,
    counters: Vec<Var>,
    ranges: Vec<[Operand; 2]>,
    /// Whether the ranges may differ between iterations of the nest.
    pub(super) varies: bool,
    /// Whether they depend on an element that each iteration loads from a place of its own.
    pub(super) is_scattered: bool,
    /// Whether they depend on any element, which the host cannot see.
    pub(super) loads: bool,
}

impl History {
    pub(super) fn note(&mut self, kernel: &Kernel, stmt: &Stmt) {
        match stmt {
            Stmt::Set(var, op) => self.push(kernel, *var, op.clone()),
            Stmt::For { var, start, .. } => self.push(kernel, *var, Op::Copy(*start)),
            Stmt::Cache(hints) => {
                for (var, op) in hints.iter().flat_map(|hint| &hint.steps) {
                    self.push(kernel, *var, op.clone());
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, kernel: &Kernel, var: Var, op: Op) {
        *self.sets.entry(var).or_default() += 1;
        self.steps.push(Step {
            var,
            ty: kernel.vars[var.index()],
            op,
            guards: self.guards.clone(),
        });
    }

    pub(super) fn probe(&self, kernel: &Kernel, hint: &Hint) -> Probe {
        let mut needed: HashSet<_> = hint.ranges.iter().flatten().copied().collect();
        let mut steps = Vec::new();
        for step in self.steps.iter().rev() {
            if needed.contains(&Operand::Var(step.var)) {
                let mut step = step.clone();
                // Where there is one assignment, a branch cannot choose the value.
                step.guards.retain(|_| self.sets[&step.var] > 1);
                step.each_operand(|operand| _ = needed.insert(operand));
                steps.push(step);
            }
        }
        steps.reverse();

        let mut varying: HashSet<_> =
            kernel.counters.iter().map(|&var| Operand::Var(var)).collect();
        let (mut is_scattered, mut loads) = (false, false);
        for step in &steps {
            let (mut varies, is_load) = (false, matches!(step.op, Op::Load { .. }));
            step.each_operand(|operand| varies |= varying.contains(&operand));
            varying.extend(varies.then_some(Operand::Var(step.var)));
            is_scattered |= is_load && varies;
            loads |= is_load;
        }
        let varies = hint.ranges.iter().flatten().any(|end| varying.contains(end));
        let (counters, ranges) = (kernel.counters.clone(), hint.ranges.clone());
        Probe { steps, counters, ranges, varies, is_scattered, loads }
    }
}

impl Step {
    fn each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.op.each_operand(|&operand| visit(operand));
        self.guards.iter().for_each(|guard| visit(guard.0));
    }
}

impl Probe {
    /// The start and the end of each range at these `counters`. Whatever is not known counts as 0.
    /// `member_len` gives a length for each inner axis of a sequence.
    pub(super) fn ranges(
        &self,
        arguments: Arguments<'_>,
        counters: &[u64],
        member_len: impl Fn(usize, usize) -> u64,
    ) -> Vec<[i64; 2]> {
        let counters = self.counters.iter().zip(counters);
        let mut values: HashMap<_, Value> = counters.map(|(&var, &at)| (var, at.into())).collect();
        let read = |values: &HashMap<_, Value>, operand| match operand {
            Operand::Var(var) => values.get(&var).copied(),
            Operand::Const(value) => Some(value),
        };
        for Step { var, ty, op, guards } in &self.steps {
            let is_taken = |&(condition, arm)| {
                read(&values, condition).is_none_or(|value| (value.bits() != 0) == arm)
            };
            if guards.iter().all(is_taken) {
                let value = match *op {
                    Op::Param(param) => Some(arguments.params[param]),
                    Op::Len { sequence, axis: 0, .. } => Some(arguments.lens[sequence].into()),
                    Op::Len { sequence, axis, .. } => Some(member_len(sequence, axis).into()),
                    Op::Select(condition, _, otherwise) if read(&values, condition).is_none() => {
                        read(&values, otherwise)
                    }
                    _ => eval::op(op, *ty, |operand| read(&values, operand)),
                };
                values.insert(*var, value.unwrap_or(Value::zero(*ty)));
            }
        }
        let number = |end| read(&values, end).map_or(0, |value| value.bits() as i64);
        self.ranges.iter().map(|range| range.map(number)).collect()
    }
}
