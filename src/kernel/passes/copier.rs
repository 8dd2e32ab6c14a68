//! Further copies of a kernel's statements, with labels and temporaries of their own.

use super::temporaries::Temporaries;
use crate::kernel::ir::{Kernel, Label, Operand, Stmt, visit_block_mut};
use std::collections::HashMap;
use std::slice::from_mut;

pub(super) struct Copier {
    temporaries: Temporaries,
    labels: u32,
}

impl Copier {
    /// The kernel has no procedures.
    pub(super) fn new(kernel: &Kernel) -> Self {
        let mut labels = 0;
        kernel.visit(|stmt| {
            if let Stmt::Block(label, _) = stmt {
                labels = labels.max(label.0 + 1);
            }
        });
        Self { temporaries: Temporaries::of(kernel), labels }
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// `stmt` holds others, so that none of its temporaries is read after it.
    pub(super) fn copy(&mut self, stmt: &Stmt, kernel: &mut Kernel) -> Stmt {
        let (mut copy, mut vars, mut labels) = (stmt.clone(), HashMap::new(), HashMap::new());
        visit_block_mut(from_mut(&mut copy), &mut |stmt| {
            stmt.substitute(|var| vars.get(&var).copied().map(Operand::Var));
            match stmt {
                Stmt::Set(var, _) | Stmt::For { var, .. } if self.temporaries.contains(*var) => {
                    *var = *vars.entry(*var).or_insert(kernel.add_like(*var));
                }
                Stmt::Block(label, _) => *label = *labels.entry(*label).or_insert(self.label()),
                Stmt::Exit(label) => *label = labels.get(label).copied().unwrap_or(*label),
                _ => {}
            }
        });
        copy
    }
}
