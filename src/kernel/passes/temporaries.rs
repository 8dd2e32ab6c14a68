//! Which variables only name a value, so that a pass may move or copy the code that computes it.

use crate::kernel::ir::{Kernel, Operand, Stmt, Var};

/// A temporary is set by one statement, and is read only in what is left of that statement's block.
/// So it carries nothing out of a branch, or from one trip of a loop into the next.
#[derive(Debug)]
pub(super) struct Temporaries(Vec<Kind>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// A counter, say.
    NeverSet,
    /// A temporary whose block the walk is still in.
    InScope,
    Temporary,
    Mutable,
}

impl Temporaries {
    /// The kernel has no procedures.
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut kinds = Self(vec![Kind::NeverSet; kernel.vars.len()]);
        kernel.reductions.iter().for_each(|r| kinds.0[r.var.index()] = Kind::Mutable);
        kinds.block(&kernel.body, None, &mut vec![false; kernel.vars.len()]);
        kinds
    }

    /// False for a variable that has been added since.
    pub(super) fn contains(&self, var: Var) -> bool {
        self.0.get(var.index()) == Some(&Kind::Temporary)
    }

    /// Whether `operand` has one value, from any statement that reads it to the end of that one's block.
    pub(super) fn is_stable(&self, operand: Operand) -> bool {
        let Operand::Var(var) = operand else { return true };
        matches!(self.0.get(var.index()), Some(Kind::NeverSet | Kind::Temporary))
    }

    fn block(&mut self, block: &[Stmt], counter: Option<Var>, was_read: &mut [bool]) {
        let mut scope = Vec::from_iter(counter.inspect(|&var| self.set(var, was_read)));
        for stmt in block {
            stmt.each_read(|var| {
                was_read[var.index()] = true;
                if self.contains(var) {
                    self.0[var.index()] = Kind::Mutable;
                }
            });
            match stmt {
                Stmt::Set(var, _) => {
                    self.set(*var, was_read);
                    scope.push(*var);
                }
                Stmt::For { var, body, .. } => self.block(body, Some(*var), was_read),
                _ => stmt.blocks().for_each(|inner| self.block(inner, None, was_read)),
            }
        }
        for var in scope {
            if self.0[var.index()] == Kind::InScope {
                self.0[var.index()] = Kind::Temporary;
            }
        }
    }

    fn set(&mut self, var: Var, was_read: &[bool]) {
        let is_new = self.0[var.index()] == Kind::NeverSet && !was_read[var.index()];
        self.0[var.index()] = if is_new { Kind::InScope } else { Kind::Mutable };
    }
}
