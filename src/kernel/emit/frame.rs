//! Which C function keeps each variable. Those that procedures share go in a struct, the frame.

use crate::kernel::ir::{Kernel, Stmt, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VarHome {
    Unused,
    Body,
    Procedure(usize),
    Frame,
}

/// One for each of the kernel's variables.
pub(super) fn homes(kernel: &Kernel) -> Vec<VarHome> {
    let mut walk = Walk {
        homes: vec![VarHome::Unused; kernel.vars.len()],
        function: VarHome::Body,
        is_set: vec![false; kernel.vars.len()],
    };
    let reduced = kernel.reductions.iter().map(|reduction| &reduction.var);
    kernel.counters.iter().chain(reduced).for_each(|&var| walk.mention(var));
    walk.block(&kernel.body);
    for (procedure, block) in kernel.procedures.iter().enumerate() {
        walk.function = VarHome::Procedure(procedure);
        walk.block(block);
    }
    walk.homes
}

struct Walk {
    homes: Vec<VarHome>,
    function: VarHome,
    /// Whether an earlier statement of an enclosing block sets it.
    is_set: Vec<bool>,
}

impl Walk {
    fn mention(&mut self, var: Var) {
        let home = &mut self.homes[var.index()];
        let ours = *home == VarHome::Unused || *home == self.function;
        *home = if ours { self.function } else { VarHome::Frame };
    }

    fn read(&mut self, var: Var) {
        self.mention(var);
        // It may hold what the previous call left in it.
        if self.function != VarHome::Body && !self.is_set[var.index()] {
            self.homes[var.index()] = VarHome::Frame;
        }
    }

    fn set(&mut self, var: Var, scope: &mut Vec<Var>) {
        self.mention(var);
        if !std::mem::replace(&mut self.is_set[var.index()], true) {
            scope.push(var);
        }
    }

    fn close(&mut self, scope: Vec<Var>) {
        scope.into_iter().for_each(|var| self.is_set[var.index()] = false);
    }

    fn block(&mut self, block: &[Stmt]) {
        let mut scope = Vec::new();
        for stmt in block {
            if !matches!(stmt, Stmt::Claim(_)) {
                stmt.each_read(|var| self.read(var));
            }
            match stmt {
                Stmt::Set(var, _) => self.set(*var, &mut scope),
                Stmt::If { then, otherwise, .. } => {
                    self.block(then);
                    self.block(otherwise);
                }
                Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::Atomic(body) => self.block(body),
                Stmt::For { var, body, .. } => {
                    let mut inner = Vec::new();
                    self.set(*var, &mut inner);
                    self.block(body);
                    self.close(inner);
                }
                _ => {}
            }
        }
        self.close(scope);
    }
}
