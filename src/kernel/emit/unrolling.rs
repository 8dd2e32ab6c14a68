//! Which loops must not be unrolled.
//!
//! NVIDIA's unroller (NVVM 7) miscounts a loop that goes on while `j >= i`, if `j` starts a constant
//! away from `i` and moves away from it: it keeps an iteration or two and drops the rest. The
//! overflow checks of `i + k` and `j - i` are such tests. It counts strict comparisons correctly.
//!
//! `#pragma unroll 1` does not stop it in every `while` loop, so the tests that may end such a loop
//! are hidden from it too.

use crate::kernel::ir::{CheckSet, Compare, Kernel, Op, Operand, Stmt, visit_block};
use std::collections::HashSet;

/// What is known of the ways out of one variant's loops.
pub(super) struct Exits<'a> {
    omitted: &'a CheckSet,
    /// For each variable, whether it is only ever set by `<` or `!=`.
    strict: Vec<bool>,
    /// For each procedure, whether it can fail in a way that may be miscounted.
    procedures: Vec<bool>,
}

impl<'a> Exits<'a> {
    pub(super) fn of(kernel: &Kernel, omitted: &'a CheckSet) -> Self {
        let mut strict = vec![true; kernel.vars.len()];
        kernel.visit(|stmt| {
            if let Stmt::Set(var, op) = stmt {
                strict[var.index()] &= matches!(op, Op::Compare(Compare::Lt | Compare::Ne, ..));
            }
        });
        let mut exits = Self { omitted, strict, procedures: Vec::new() };
        for procedure in &kernel.procedures {
            exits.procedures.push(exits.may_be_miscounted(procedure));
        }
        exits
    }

    pub(super) fn is_strict(&self, condition: Operand) -> bool {
        matches!(condition, Operand::Var(var) if self.strict[var.index()])
    }

    /// Whether anything but a strict check can leave `body` early.
    pub(super) fn may_be_miscounted(&self, body: &[Stmt]) -> bool {
        let (mut inner_labels, mut found) = (HashSet::new(), false);
        visit_block(body, &mut |stmt| match stmt {
            Stmt::Block(label, _) => _ = inner_labels.insert(label.index()),
            Stmt::Exit(label) => found |= !inner_labels.contains(&label.index()),
            Stmt::Check { holds, message, .. } if !self.omitted.contains(*message) => {
                found |= !self.is_strict(*holds);
            }
            Stmt::Call(procedure) => found |= self.procedures[*procedure],
            _ => {}
        });
        found
    }
}
