//! Finds the value that an operand has in a launch's first iteration.

use crate::kernel::ir::eval;
use crate::kernel::ir::{Arguments, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use smallvec::SmallVec;

/// A launch takes these steps on the stack.
const MOST_STEPS: usize = 48;

/// It ignores branches, so nothing may rely on it.
#[derive(Debug)]
pub(crate) struct Guess {
    steps: Vec<(Var, Scalar, Op)>,
    result: Operand,
    /// Whether it is computed from a counter, or is the length of a member.
    pub(super) may_vary: bool,
}

impl Guess {
    /// `None` if the `U64` `result` of the statements `before` it depends on data.
    pub(super) fn of(kernel: &Kernel, before: &[Stmt], result: Operand) -> Option<Self> {
        let (mut needed, mut steps, mut may_vary) = (vec![result], Vec::new(), false);
        for stmt in before.iter().rev() {
            if let Stmt::Set(var, op) = stmt
                && needed.contains(&Operand::Var(*var))
            {
                match op {
                    Op::Load { .. } => return None,
                    Op::Len { axis, .. } => may_vary |= *axis > 0,
                    _ => op.each_operand(|&operand| needed.push(operand)),
                }
                steps.push((*var, kernel.vars[var.index()], op.clone()));
            }
        }
        for &counter in kernel.counters.iter().filter(|&&var| needed.contains(&Operand::Var(var))) {
            steps.push((counter, Scalar::U64, Op::Copy(0_u64.into())));
            may_vary = true;
        }
        steps.reverse();
        let fits = steps.len() <= MOST_STEPS && kernel.type_of(result) == Scalar::U64;
        fits.then_some(Self { steps, result, may_vary })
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
        Some(find(&values, self.result)?.bits() as u64)
    }
}
