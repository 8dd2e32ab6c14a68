//! Small steps that passes over the IR have in common.

use crate::kernel::ir::{Block, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Scalar;

impl Stmt {
    /// An `If` with nothing to do otherwise.
    pub(super) fn when(condition: Operand, then: Block) -> Self {
        Self::If { condition, then, otherwise: Block::new() }
    }
}

impl Kernel {
    pub(super) fn add_var(&mut self, ty: Scalar) -> Var {
        self.vars.push(ty);
        Var(self.vars.len() as u32 - 1)
    }

    /// Adds to `block` a statement that sets a new variable.
    pub(super) fn compute(&mut self, block: &mut Block, ty: Scalar, op: Op) -> Operand {
        let var = self.add_var(ty);
        block.push(Stmt::Set(var, op));
        Operand::Var(var)
    }
}
