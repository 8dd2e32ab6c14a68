//! The steps that lead to one operand, which the host can take ahead of a launch.

use super::{Arguments, Kernel, Op, Operand, Stmt, Var, eval};
use crate::kernel::scalar::{Scalar, Value};
use smallvec::SmallVec;

/// It ignores branches and checks, so no result may depend on it.
#[derive(Debug)]
pub(crate) struct Recipe {
    steps: Vec<(Var, Scalar, Op)>,
    result: Operand,
    /// The counters that it reads.
    pub(crate) counters: Vec<Var>,
}

impl Recipe {
    /// A launch takes up to this many steps on the stack.
    const MOST_STEPS: usize = 48;

    /// For the `result` of the statements `before` it, whose loads and lengths are not looked into.
    /// `None` if it would be long.
    pub(crate) fn of(kernel: &Kernel, before: &[Stmt], result: Operand) -> Option<Self> {
        let (mut needed, mut steps) = (vec![result], Vec::new());
        for stmt in before.iter().rev() {
            if let Stmt::Set(var, op) = stmt
                && needed.contains(&Operand::Var(*var))
            {
                if !matches!(op, Op::Load { .. } | Op::Len { .. }) {
                    op.each_operand(|&operand| needed.push(operand));
                }
                steps.push((*var, kernel.vars[var.index()], op.clone()));
            }
        }
        steps.reverse();
        let mut counters = kernel.counters.clone();
        counters.retain(|&counter| needed.contains(&Operand::Var(counter)));
        (steps.len() + counters.len() <= Self::MOST_STEPS).then_some(Self {
            steps,
            result,
            counters,
        })
    }

    pub(crate) fn ops(&self) -> impl Iterator<Item = &Op> {
        self.steps.iter().map(|(_, _, op)| op)
    }

    /// The result's low bits, in the iteration where each counter is at its `position`. `otherwise`
    /// answers for the steps that the arguments do not decide.
    pub(crate) fn follow(
        &self,
        arguments: Arguments<'_>,
        position: impl Fn(Var) -> u64,
        otherwise: impl Fn(&Op, Scalar) -> Option<Value>,
    ) -> Option<u64> {
        let counters = self.counters.iter().map(|&counter| (counter, position(counter).into()));
        let mut values: SmallVec<[(Var, Value); Self::MOST_STEPS]> = counters.collect();
        let read = |values: &[(Var, Value)], operand| match operand {
            Operand::Var(var) => values.iter().rfind(|known| known.0 == var).map(|known| known.1),
            Operand::Const(value) => Some(value),
        };
        for &(var, ty, ref op) in &self.steps {
            let value = match *op {
                Op::Param(param) => Some(arguments.params[param]),
                Op::Len { sequence, axis: 0, .. } => Some(arguments.lens[sequence].into()),
                _ => eval::op(op, ty, |operand| read(&values, operand)),
            };
            values.push((var, value.or_else(|| otherwise(op, ty))?));
        }
        Some(read(&values, self.result)?.bits() as u64)
    }
}
