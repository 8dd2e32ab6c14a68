//! What statements do that the other members of a team could notice.

use crate::kernel::ir::{ArrayId, Home, Kernel, Op, Stmt, visit_block};

/// What a statement itself does, apart from the blocks in it and the procedure that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    /// A load of an element that no other team is changing, so that every member may make it.
    Load(ArrayId),
    /// An access that must be made once.
    Once(ArrayId),
    Print,
}

impl Effect {
    /// `guarded` is [`Kernel::guarded`].
    pub(super) fn of(stmt: &Stmt, guarded: &[ArrayId]) -> Option<Self> {
        match *stmt {
            Stmt::Atomic(ref step) => step.iter().find_map(|stmt| match Self::of(stmt, &[])? {
                Self::Load(array) | Self::Once(array) => Some(Self::Once(array)),
                Self::Print => None,
            }),
            Stmt::Set(_, Op::Load { array, .. }) if guarded.contains(&array) => {
                Some(Self::Once(array))
            }
            Stmt::Set(_, Op::Load { array, .. }) => Some(Self::Load(array)),
            Stmt::Store { array, .. } => Some(Self::Once(array)),
            Stmt::Print { .. } => Some(Self::Print),
            Stmt::Set(..)
            | Stmt::If { .. }
            | Stmt::Block(..)
            | Stmt::Exit(_)
            | Stmt::Loop(_)
            | Stmt::For { .. }
            | Stmt::Check { .. }
            | Stmt::Call(_)
            | Stmt::Barrier
            | Stmt::Cache(_)
            | Stmt::Claim(_) => None,
        }
    }
}

/// Calls `visit` on every statement in `block`, and in each procedure that it can reach.
pub(super) fn visit_reachable<'a>(
    kernel: &'a Kernel,
    block: &'a [Stmt],
    mut visit: impl FnMut(&'a Stmt),
) {
    let (mut pending, mut seen) = (vec![block], vec![false; kernel.procedures.len()]);
    while let Some(block) = pending.pop() {
        visit_block(block, &mut |stmt| {
            visit(stmt);
            if let Stmt::Call(callee) = *stmt
                && !std::mem::replace(&mut seen[callee], true)
            {
                pending.push(&kernel.procedures[callee]);
            }
        });
    }
}

/// The 64-bit words of local memory that an array would take, if it is private. An empty one still
/// has an element, and scratch stays in its buffer.
pub(super) fn private_words(kernel: &Kernel, array: ArrayId) -> Option<u64> {
    let array = &kernel.arrays[array.index()];
    let Home::Private { extents } = &array.home else {
        return matches!(array.home, Home::Scratch { .. }).then_some(0);
    };
    let len = extents.iter().fold(1_u64, |len, &extent| len.saturating_mul(extent));
    Some(len.max(1).saturating_mul(array.ty.bytes() as u64).div_ceil(8))
}
