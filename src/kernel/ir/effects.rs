//! What running a block may read and change, with the procedures that it calls.

use super::{ArrayId, Kernel, Label, Op, Stmt, Var, visit_block};
use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) reads: BTreeSet<Var>,
    pub(crate) sets: BTreeSet<Var>,
    pub(crate) loads: BTreeSet<ArrayId>,
    pub(crate) stores: BTreeSet<ArrayId>,
    /// The blocks around it that it may leave.
    pub(crate) exits: BTreeSet<Label>,
    pub(crate) prints: bool,
}

impl Effects {
    pub(crate) fn of(block: &[Stmt], kernel: &Kernel) -> Self {
        let (mut effects, mut labels) = (Self::default(), BTreeSet::new());
        let (mut pending, mut called) = (vec![block], BTreeSet::new());
        while let Some(block) = pending.pop() {
            visit_block(block, &mut |stmt| match *stmt {
                Stmt::Block(label, _) => _ = labels.insert(label),
                Stmt::Exit(label) if !labels.contains(&label) => _ = effects.exits.insert(label),
                Stmt::Call(procedure) if called.insert(procedure) => {
                    pending.push(&kernel.procedures[procedure])
                }
                _ => effects.add(stmt),
            });
        }
        effects
    }

    fn add(&mut self, stmt: &Stmt) {
        stmt.each_read(|var| _ = self.reads.insert(var));
        match *stmt {
            Stmt::Set(var, ref op) => {
                self.sets.insert(var);
                if let Op::Load { array, .. } = *op {
                    self.loads.insert(array);
                }
            }
            Stmt::For { var, .. } => _ = self.sets.insert(var),
            Stmt::Store { array, .. } => _ = self.stores.insert(array),
            Stmt::Print { .. } => self.prints = true,
            _ => {}
        }
    }
}
