//! Unrolls the loops of constant length whose items lead to the indices of some arrays.

use super::{Local, MOST_ELEMENTS, MOST_UNROLLED};
use crate::kernel::ir::{Block, Kernel, Op, Operand, Stmt, block_size};
use crate::kernel::passes::copier::Copier;
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Value;
use std::mem::take;

/// How deeply such loops may nest.
const MOST_ROUNDS: usize = 6;

/// Each round takes the outermost loops, and folding then gives the next ones their bounds.
pub(super) fn unrolled(kernel: &Kernel, locals: &[Local]) -> Kernel {
    let mut kernel = kernel.clone();
    let most = kernel.size() + MOST_UNROLLED;
    for _ in 0..MOST_ROUNDS {
        let mut round = Round {
            is_wanted: leading_to_indices(&kernel, locals),
            copier: Copier::new(&kernel),
            room: most.saturating_sub(kernel.size()),
            has_changed: false,
        };
        let mut body = take(&mut kernel.body);
        round.block(&mut body, &mut kernel);
        kernel.body = body;
        if !round.has_changed {
            break;
        }
        simplify(&mut kernel);
    }
    kernel
}

/// Marks the variables from which an index of `locals` is computed, other than through memory.
fn leading_to_indices(kernel: &Kernel, locals: &[Local]) -> Vec<bool> {
    let (mut sources, mut pending) = (vec![Vec::new(); kernel.vars.len()], Vec::new());
    kernel.visit(|stmt| {
        pending.extend(locals.iter().filter_map(|local| local.indices(stmt)).flatten());
        match stmt {
            Stmt::Set(_, Op::Load { .. }) => {}
            Stmt::Set(var, _) | Stmt::For { var, .. } => {
                stmt.each_operand(|&operand| sources[var.index()].push(operand))
            }
            _ => {}
        }
    });
    let mut marked = vec![false; kernel.vars.len()];
    while let Some(operand) = pending.pop() {
        if let Operand::Var(var) = operand {
            marked[var.index()] = true;
            pending.append(&mut sources[var.index()]);
        }
    }
    marked
}

struct Round {
    is_wanted: Vec<bool>,
    copier: Copier,
    /// The statements that may yet be added.
    room: usize,
    has_changed: bool,
}

impl Round {
    fn block(&mut self, block: &mut Block, kernel: &mut Kernel) {
        for mut stmt in take(block) {
            match self.admit(&stmt) {
                Some(trips) => (0..trips).for_each(|trip| self.trip(&stmt, trip, block, kernel)),
                None => {
                    for inner in stmt.blocks_mut() {
                        self.block(inner, kernel);
                    }
                    block.push(stmt);
                }
            }
        }
    }

    fn admit(&mut self, stmt: &Stmt) -> Option<usize> {
        let Stmt::For { var, body, .. } = stmt else { return None };
        let trips = stmt.constant_trips().filter(|&trips| trips <= MOST_ELEMENTS)? as usize;
        let is_wanted = self.is_wanted[var.index()];
        self.room = self
            .room
            .checked_sub(trips.saturating_sub(1) * block_size(body))
            .filter(|_| is_wanted)?;
        self.has_changed = true;
        Some(trips)
    }

    fn trip(&mut self, stmt: &Stmt, trip: usize, out: &mut Block, kernel: &mut Kernel) {
        let Stmt::For { var, start: Operand::Const(start), body, .. } =
            self.copier.copy(stmt, kernel)
        else {
            unreachable!("it has constant bounds")
        };
        let item = Value::int(start.ty(), start.as_i128() + trip as i128);
        out.push(Stmt::Set(var, Op::Copy(item.into())));
        out.extend(body);
    }
}
