//! Moves what is the same on every trip out of a counting loop.

use super::Pass;
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Block, Op, Operand, Stmt, Var, any_in, visit_block_mut};
use std::collections::HashMap;
use std::mem::take;
use std::slice;

/// What leaves one loop.
pub(super) struct Moved {
    /// Those of the statements that are still in the loop.
    pub(super) effects: Effects,
    /// The variables that are now set where they might not have been.
    ventured: Vec<Var>,
    /// Runs ahead of the loop, if that has a trip.
    pub(super) first: Block,
    /// Runs after it, if it had one.
    pub(super) last: Block,
}

impl Moved {
    pub(super) fn is_invariant(&self, operand: Operand) -> bool {
        !matches!(operand, Operand::Var(var) if self.effects.sets.contains(&var))
    }
}

impl Pass<'_> {
    /// Inner loops come first, so that what leaves one may leave the next.
    pub(super) fn loops(&mut self, block: &mut Block) {
        for mut stmt in take(block) {
            stmt.blocks_mut().for_each(|inner| self.loops(inner));
            let Stmt::For { var, start, end, ref mut body, .. } = stmt else {
                block.push(stmt);
                continue;
            };
            let mut effects = Effects::of(body, self.kernel);
            effects.sets.insert(var);
            let mut moved = Moved { effects, ventured: vec![], first: vec![], last: vec![] };
            let mut rest = body.clone();
            self.hoist(&mut rest, true, &mut moved);
            self.promote(block, &mut rest, &mut moved);
            let Moved { ventured, mut first, last, .. } = moved;
            // The driver can move arithmetic by itself.
            if last.is_empty() && Effects::of(&first, self.kernel).loads.is_empty() {
                block.push(stmt);
                continue;
            }
            *body = rest;
            self.ventured.extend(ventured);

            first.extend([stmt].into_iter().chain(last));
            self.kernel.if_any_trip(block, [start, end], first);
        }
    }

    /// `is_reached` says that the first trip always starts this block.
    fn hoist(&self, block: &mut Block, mut is_reached: bool, moved: &mut Moved) {
        for mut stmt in take(block) {
            let mut is_invariant = true;
            stmt.each_operand(|&operand| is_invariant &= moved.is_invariant(operand));
            match stmt {
                Stmt::Set(var, ref op) if is_invariant && self.temporaries.contains(var) => {
                    let may_move = match op {
                        Op::Load { array, .. } => {
                            self.steady.contains(array) && !moved.effects.stores.contains(array)
                        }
                        _ => true,
                    };
                    if may_move && (is_reached || self.kernel.is_free(var, op)) {
                        moved.ventured.extend((!is_reached).then_some(var));
                        moved.effects.sets.remove(&var);
                        moved.first.push(stmt);
                        continue;
                    }
                }
                Stmt::If { .. } | Stmt::Block(..) => {
                    let is_entered = is_reached && matches!(stmt, Stmt::Block(..));
                    stmt.blocks_mut().for_each(|inner| self.hoist(inner, is_entered, moved));
                }
                _ => {}
            }
            is_reached = is_reached && self.always_ends(&stmt);
            block.push(stmt);
        }
    }

    /// What the proof says of a variable holds only where the source sets it, so these get new ones.
    pub(super) fn rename_ventured(&mut self, body: &mut Block) {
        let renamed = |var: Var| (var, self.kernel.add_like(var));
        let names: HashMap<_, _> = take(&mut self.ventured).into_iter().map(renamed).collect();

        visit_block_mut(body, &mut |stmt| {
            stmt.substitute(|var| names.get(&var).copied().map(Operand::Var));
            if let Stmt::Set(var, _) = stmt {
                *var = *names.get(var).unwrap_or(var);
            }
        });
    }

    /// Whether control always goes on to the next statement.
    pub(super) fn always_ends(&self, stmt: &Stmt) -> bool {
        let block = slice::from_ref(stmt);
        !any_in(block, |stmt| matches!(stmt, Stmt::Check { .. } | Stmt::Loop(_)))
            && Effects::of(block, self.kernel).exits.is_empty()
    }
}
