//! Finds the value that an operand has in a launch's first iteration.

use crate::kernel::ir::recipe::Recipe;
use crate::kernel::ir::{Arguments, Kernel, Op, Operand, Stmt};
use crate::kernel::scalar::Scalar;

/// It ignores branches, so nothing may rely on it.
#[derive(Debug)]
pub(crate) struct Guess(Recipe);

impl Guess {
    /// `None` if the `U64` `result` of the statements `before` it depends on data.
    pub(super) fn of(kernel: &Kernel, before: &[Stmt], result: Operand) -> Option<Self> {
        let recipe = Recipe::of(kernel, before, result)?;
        let loads = recipe.ops().any(|op| matches!(op, Op::Load { .. }));
        (!loads && kernel.type_of(result) == Scalar::U64).then_some(Self(recipe))
    }

    /// Whether it is computed from a counter, or from the length of a member.
    pub(super) fn may_vary(&self) -> bool {
        !self.0.counters.is_empty()
            || self.0.ops().any(|op| matches!(op, Op::Len { axis: 1.., .. }))
    }

    /// `member_len` gives the length that all the members on an axis of a sequence have.
    pub(crate) fn at(
        &self,
        arguments: Arguments<'_>,
        member_len: impl Fn(usize, usize) -> Option<u64>,
    ) -> Option<u64> {
        let measure = |op: &Op, _| match *op {
            Op::Len { sequence, axis, .. } => Some(member_len(sequence, axis)?.into()),
            _ => None,
        };
        self.0.follow(arguments, |_| 0, measure)
    }
}
