//! Collapses a sequential loop that is all of a kernel's work into the kernel's own loops.
//!
//! The new kernel does what the old one does, provided that a launch proves all of its checks and
//! finds no race. Two of those checks say that the loop always has the trips that [`Count`] gives.

use super::registers::is_plain;
use crate::kernel::effects::Effects;
use crate::kernel::eval;
use crate::kernel::ir::{Arguments, Binary, Block, Compare, Home, Kernel, Label, MessageId};
use crate::kernel::ir::{Op, Operand, Stmt, Var, visit_block};
use crate::kernel::message::Message;
use crate::kernel::scalar::Scalar::{self, Bool, U64};
use crate::kernel::scalar::Value;
use smallvec::SmallVec;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Every new iteration repeats what comes before the loop, so that must be short.
const MOST_REPEATED: usize = 64;

/// Each launch takes these steps, on the stack.
const MOST_STEPS: usize = 24;

/// Computes the loop's trips in the kernel's first iteration.
#[derive(Debug)]
pub(crate) struct Count {
    steps: Vec<(Var, Scalar, Op)>,
    bounds: [Operand; 2],
}

/// The kernel with one more counter, and that one's trip count as one more parameter.
pub(crate) fn deepen(original: &Kernel) -> Option<(Kernel, Count)> {
    let (Stmt::For { var, start, end, body, .. }, before) = original.body.split_last()? else {
        return None;
    };
    if original.vars[var.index()] != U64 || !may_share(original, before, body) {
        return None;
    }
    let count = Count::of(original, before, [*start, *end])?;
    let mut kernel = original.clone();
    let mut out = before.to_vec();
    kernel.params.push(U64);
    let trips = kernel.compute(&mut out, U64, Op::Param(kernel.params.len() - 1));
    let own = kernel.compute(&mut out, U64, Op::Binary(Binary::Sub, *end, *start));
    for (op, a, b) in [(Compare::Lt, *start, *end), (Compare::Eq, own, trips)] {
        let holds = kernel.compute(&mut out, Bool, Op::Compare(op, a, b));
        let message = MessageId(kernel.messages.len() as u32);
        kernel.messages.push(Message {
            line: kernel.line,
            wording: Arc::new(|_| String::new()),
            raise: |_, _| unreachable!("only a launch that has proved this check runs it"),
        });
        out.push(Stmt::Check { holds, message, operands: Vec::new() });
    }
    let counter = kernel.add_var(U64);
    kernel.counters.push(counter);
    out.push(Stmt::Set(*var, Op::Binary(Binary::Add, *start, Operand::Var(counter))));
    kernel.body = [out, body.clone()].concat();
    // The user's word was not for the inner loop.
    kernel.options.independent = false;
    Some((kernel, count))
}

/// Whether the trips of a loop can meet only in columns, and may each repeat what is `before` it.
fn may_share(kernel: &Kernel, before: &[Stmt], body: &Block) -> bool {
    let (mut repeated, mut is_cheap, mut is_ordered) = (0, true, false);
    visit_block(before, &mut |stmt| {
        repeated += 1;
        is_cheap &= !matches!(stmt, Stmt::For { .. } | Stmt::Loop(_) | Stmt::Set(_, Op::Math(..)));
    });
    kernel.visit(|stmt| is_ordered |= matches!(stmt, Stmt::Atomic(_) | Stmt::Print { .. }));
    let is_free = !kernel.counters.is_empty() && kernel.options.tiled == 0 && is_plain(kernel);
    if !is_free || !is_cheap || is_ordered || repeated > MOST_REPEATED {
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
    let is_column = |home: &Home| matches!(home, Home::Column { .. });
    !flow.carries
        && outer.stores.is_empty()
        && inner.stores.iter().all(|array| is_column(&kernel.arrays[array.index()].home))
        && kernel
            .arrays
            .iter()
            .all(|a| !matches!(a.home, Home::Scratch { .. } | Home::Total { .. }))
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
            stmt.each_operand(|operand| {
                self.carries |= matches!(operand, Operand::Var(var) if unset.contains(var))
            });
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

impl Count {
    fn of(kernel: &Kernel, before: &[Stmt], bounds: [Operand; 2]) -> Option<Self> {
        let (mut needed, mut steps) = (bounds.to_vec(), Vec::new());
        for stmt in before.iter().rev() {
            if let Stmt::Set(var, op) = stmt
                && needed.contains(&Operand::Var(*var))
            {
                match op {
                    Op::Load { .. } => return None,
                    Op::Len { .. } => {}
                    _ => op.each_operand(|&operand| needed.push(operand)),
                }
                steps.push((*var, kernel.vars[var.index()], op.clone()));
            }
        }
        steps.extend(kernel.counters.iter().map(|&var| (var, U64, Op::Copy(0_u64.into()))));
        steps.reverse();
        (steps.len() <= MOST_STEPS).then_some(Self { steps, bounds })
    }

    /// `member_len` gives the length that all the members on an axis of a sequence have.
    pub(crate) fn at(
        &self,
        arguments: Arguments<'_>,
        member_len: impl Fn(usize, usize) -> Option<u64>,
    ) -> Option<u64> {
        let mut values = SmallVec::<[(Var, Value); MOST_STEPS]>::new();
        let find = |values: &[(Var, Value)], operand| match operand {
            Operand::Var(var) => values.iter().rfind(|known| known.0 == var).map(|known| known.1),
            Operand::Const(value) => Some(value),
        };
        for &(var, ty, ref op) in &self.steps {
            let value = match *op {
                Op::Param(param) => arguments.params[param],
                Op::Len { sequence, axis: 0, .. } => arguments.lens[sequence].into(),
                Op::Len { sequence, axis, .. } => member_len(sequence, axis)?.into(),
                _ => eval::op(op, ty, |operand| find(&values, operand))?,
            };
            values.push((var, value));
        }
        let [start, end] = self.bounds.map(|bound| find(&values, bound));
        (end?.bits() as u64).checked_sub(start?.bits() as u64)
    }
}
