//! Walks over a kernel's statements, and over the operands and the blocks of each.

use super::{Block, Hint, Kernel, Op, Operand, Stmt, Var};

impl Kernel {
    /// Calls `visit` on every statement of the body and the procedures.
    pub(crate) fn visit<'a>(&'a self, mut visit: impl FnMut(&'a Stmt)) {
        for block in self.procedures.iter().chain([&self.body]) {
            visit_block(block, &mut visit);
        }
    }

    pub(crate) fn visit_mut(&mut self, mut visit: impl FnMut(&mut Stmt)) {
        for block in self.procedures.iter_mut().chain([&mut self.body]) {
            visit_block_mut(block, &mut visit);
        }
    }

    pub(crate) fn any(&self, mut test: impl FnMut(&Stmt) -> bool) -> bool {
        self.procedures.iter().chain([&self.body]).any(|block| any_in(block, &mut test))
    }

    /// How many statements it has.
    pub(crate) fn size(&self) -> usize {
        self.procedures.iter().chain([&self.body]).map(|block| block_size(block)).sum()
    }

    /// For each variable, how many statements set it. A reduction's has two more, as it outlives its iteration.
    pub(crate) fn set_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.vars.len()];
        self.visit(|stmt| {
            if let Stmt::Set(var, _) | Stmt::For { var, .. } = stmt {
                counts[var.index()] += 1;
            }
        });
        self.reductions.iter().for_each(|reduction| counts[reduction.var.index()] += 2);
        counts
    }
}

/// Calls `visit` on every statement in `block`, outer before inner. It does not follow calls.
pub(crate) fn visit_block<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks() {
            visit_block(inner, visit);
        }
    }
}

/// As [`visit_block`]. It goes into the blocks that `visit` leaves in a statement.
pub(crate) fn visit_block_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks_mut() {
            visit_block_mut(inner, visit);
        }
    }
}

/// Whether `test` holds of any statement that [`visit_block`] visits.
pub(crate) fn any_in(block: &[Stmt], mut test: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    visit_block(block, &mut |stmt| found = found || test(stmt));
    found
}

/// How many statements [`visit_block`] visits.
pub(crate) fn block_size(block: &[Stmt]) -> usize {
    let mut size = 0;
    visit_block(block, &mut |_| size += 1);
    size
}

impl Stmt {
    /// Visits the variables among the statement's own operands.
    pub(crate) fn each_read(&self, mut visit: impl FnMut(Var)) {
        self.each_operand(|operand| operand.var().into_iter().for_each(&mut visit));
    }

    /// As [`Operand::substitute`], for each of the statement's own operands.
    pub(crate) fn substitute(&mut self, with: impl Fn(Var) -> Option<Operand>) {
        self.each_operand_mut(|operand| operand.substitute(&with));
    }
}

/// Defines a visitor twice, by shared and by mutable reference, so that the two cannot drift apart.
macro_rules! visitors {
    ($name:ident $(, $mut:tt)?) => {
        impl Op {
            pub(crate) fn $name(&$($mut)? self, visit: impl FnMut(&$($mut)? Operand)) {
                match self {
                    Op::Param(_) | Op::OnDevice => {}
                    Op::Copy(a) | Op::Unary(_, a) | Op::Cast(a) | Op::Bits(a) | Op::Touches { index: a, .. } => {
                        [a].into_iter().for_each(visit)
                    }
                    Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Fits(_, a, b) => {
                        [a, b].into_iter().for_each(visit)
                    }
                    Op::Select(a, b, c) | Op::MulAdd(a, b, c) => {
                        [a, b, c].into_iter().for_each(visit)
                    }
                    Op::Math(_, all) | Op::Load { indices: all, .. } | Op::Len { indices: all, .. } => {
                        all.into_iter().for_each(visit)
                    }
                }
            }
        }

        impl Stmt {
            /// Visits what the statement itself reads, not what the blocks inside it do.
            pub(crate) fn $name(&$($mut)? self, mut visit: impl FnMut(&$($mut)? Operand)) {
                match self {
                    Stmt::Set(_, op) => op.$name(visit),
                    Stmt::Store { indices, value, .. } => {
                        indices.into_iter().chain([value]).for_each(visit)
                    }
                    Stmt::If { condition, .. } => visit(condition),
                    Stmt::For { start, end, .. } => [start, end].into_iter().for_each(visit),
                    Stmt::Check { holds, operands, .. } => {
                        [holds].into_iter().chain(operands).for_each(visit)
                    }
                    Stmt::Print { operands, .. } => operands.into_iter().for_each(visit),
                    Stmt::Claim(claim) => {
                        (&$($mut)? claim.indices).into_iter().for_each(&mut visit);
                        if let Some((start, len)) = &$($mut)? claim.span {
                            [start, len].into_iter().for_each(visit)
                        }
                    }
                    Stmt::Cache(hints) => {
                        for Hint { steps, ranges, .. } in hints {
                            steps.into_iter().for_each(|(_, op)| op.$name(&mut visit));
                            ranges.into_iter().flatten().for_each(&mut visit);
                        }
                    }
                    Stmt::Block(..) | Stmt::Exit(_) | Stmt::Loop(_) | Stmt::Call(_) | Stmt::Atomic(_) => {}
                    Stmt::Barrier => {}
                }
            }
        }
    };
}

visitors!(each_operand);
visitors!(each_operand_mut, mut);

macro_rules! blocks {
    ($name:ident $(, $mut:tt)?) => {
        impl Stmt {
            /// The blocks directly inside it.
            pub(crate) fn $name(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Block> {
                let blocks = match self {
                    Stmt::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
                    Stmt::Block(_, body)
                    | Stmt::Loop(body)
                    | Stmt::For { body, .. }
                    | Stmt::Atomic(body) => [Some(body), None],
                    _ => [None, None],
                };
                blocks.into_iter().flatten()
            }
        }
    };
}

blocks!(blocks);
blocks!(blocks_mut, mut);
