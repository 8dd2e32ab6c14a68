//! Small steps that passes over the IR have in common.

use crate::kernel::ir::{Binary, Block, Compare, Kernel, Op, Operand, Stmt, Var};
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

    /// A new variable of the same type.
    pub(super) fn add_like(&mut self, var: Var) -> Var {
        self.add_var(self.vars[var.index()])
    }

    /// Adds to `block` what runs `then` only if a loop over `start..end` has a trip.
    pub(super) fn if_any_trip(
        &mut self,
        block: &mut Block,
        [start, end]: [Operand; 2],
        then: Block,
    ) {
        let has_trips = self.compute(block, Scalar::Bool, Op::Compare(Compare::Lt, start, end));
        block.push(Stmt::when(has_trips, then));
    }

    /// Whether `op` has no precondition, and costs too little to matter where it is not needed.
    pub(super) fn is_free(&self, var: Var, op: &Op) -> bool {
        use Binary::{Div, Rem, Shl, Shr};
        match *op {
            Op::Load { .. } | Op::Math(..) | Op::Binary(Div | Rem, ..) => false,
            Op::Binary(Shl | Shr, _, Operand::Const(count)) => {
                count.bits() < self.vars[var.index()].bits().into()
            }
            Op::Binary(Shl | Shr, ..) => false,
            Op::Len { axis, .. } => axis == 0,
            Op::Cast(_) => self.vars[var.index()] != Scalar::Char,
            _ => true,
        }
    }

    /// Adds a `U64` parameter, and to `block` a statement that reads it.
    pub(super) fn add_param(&mut self, block: &mut Block) -> Operand {
        self.params.push(Scalar::U64);
        self.compute(block, Scalar::U64, Op::Param(self.params.len() - 1))
    }

    /// Adds to `block` a statement that sets a new variable.
    pub(super) fn compute(&mut self, block: &mut Block, ty: Scalar, op: Op) -> Operand {
        let var = self.add_var(ty);
        block.push(Stmt::Set(var, op));
        Operand::Var(var)
    }
}
