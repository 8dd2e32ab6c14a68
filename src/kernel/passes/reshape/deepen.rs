//! Collapses the inner loops that do all of a kernel's work into the kernel's own loops.
//!
//! A new iteration runs one trip of each of them, and repeats the code around them. That code may
//! branch and loop, as the `k` of an `i`, `k`, `j` product does. The first trip makes its stores.

use super::{Guess, assume};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Block, Compare, Kernel, Label, Op, Operand, Stmt};
use crate::kernel::ir::{Var, visit_block};
use crate::kernel::scalar::Scalar::{Bool, U64};
use std::collections::{BTreeSet, HashMap};

/// Every new iteration repeats what is around the loops, so that must be short.
const MOST_REPEATED: usize = 128;

struct Pass<'a> {
    kernel: Kernel,
    counter: Operand,
    trips: Operand,
    guess: Option<Guess>,
    /// The statements around the loops, without their blocks.
    around: Block,
    /// The bodies of the loops.
    bodies: Vec<&'a Block>,
}

pub(super) fn deepen(original: &Kernel) -> Option<(Kernel, Guess)> {
    // The race proof covers only columns.
    if original.any(|stmt| matches!(*stmt, Stmt::Store { array, .. } if !original.is_column(array)))
    {
        return None;
    }
    let (mut kernel, mut body) = (original.clone(), Block::new());
    let (trips, counter) = (kernel.add_param(&mut body), kernel.add_var(U64));
    kernel.counters.push(counter);
    let (counter, around, bodies) = (Operand::Var(counter), Block::new(), Vec::new());
    let mut pass = Pass { kernel, counter, trips, guess: None, around, bodies };
    body.extend(pass.block(&original.body)?);
    pass.keeps_variables_apart().then_some((Kernel { body, ..pass.kernel }, pass.guess?))
}

impl<'a> Pass<'a> {
    fn block(&mut self, block: &'a [Stmt]) -> Option<Block> {
        let mut out = Block::new();
        for stmt in block {
            let (mut copy, taken) = (stmt.clone(), self.bodies.len());
            copy.blocks_mut().for_each(Vec::clear);
            self.around.push(copy.clone());
            match *stmt {
                _ if self.around.len() > MOST_REPEATED => return None,
                Stmt::Set(_, Op::Math(..)) => return None,
                Stmt::For { var, start, end, ref body, .. } if self.spreads(var, body) => {
                    self.one_trip(var, [start, end], body, &mut out)?
                }
                Stmt::Store { .. } => {
                    let is_first = Op::Compare(Compare::Eq, self.counter, 0_u64.into());
                    let condition = self.kernel.compute(&mut out, Bool, is_first);
                    out.push(Stmt::If { condition, then: vec![copy], otherwise: Block::new() });
                }
                _ => {
                    for (new, old) in copy.blocks_mut().zip(stmt.blocks()) {
                        *new = self.block(old)?;
                    }
                    if stmt.is_loop() && self.bodies.len() == taken {
                        return None;
                    }
                    out.push(copy);
                }
            }
        }
        Some(out)
    }

    /// Whether the trips of a loop seem to store to different elements, or only to reduce.
    fn spreads(&self, var: Var, body: &[Stmt]) -> bool {
        let (mut moving, mut stores) = (vec![Operand::Var(var)], Vec::new());
        visit_block(body, &mut |stmt| match stmt {
            Stmt::Set(var, op) => {
                let mut moves = false;
                op.each_operand(|operand| moves |= moving.contains(operand));
                moving.extend(moves.then_some(Operand::Var(*var)));
            }
            Stmt::Store { indices, .. } => stores.push(indices.iter().any(|i| moving.contains(i))),
            _ => {}
        });
        let sets = Effects::of(body, &self.kernel).sets;
        let reduces = self.kernel.reductions.iter().any(|reduction| sets.contains(&reduction.var));
        self.kernel.vars[var.index()] == U64
            && (stores.contains(&true) || stores.is_empty() && reduces)
    }

    fn one_trip(
        &mut self,
        var: Var,
        [start, end]: [Operand; 2],
        body: &'a Block,
        out: &mut Block,
    ) -> Option<()> {
        let own = self.kernel.compute(out, U64, Op::Binary(Binary::Sub, end, start));
        if self.guess.is_none() {
            let before = [&self.around, &out[out.len() - 1..]].concat();
            self.guess = Some(Guess::of(&self.kernel, &before, own)?);
        }
        assume(&mut self.kernel, out, Compare::Lt, start, end);
        assume(&mut self.kernel, out, Compare::Eq, own, self.trips);
        out.push(Stmt::Set(var, Op::Binary(Binary::Add, start, self.counter)));
        out.extend(body.iter().cloned());
        self.bodies.push(body);
        Some(())
    }

    /// Whether no trip leaves its loop, or hands a value to other code. Only trips may reduce.
    fn keeps_variables_apart(&self) -> bool {
        let outer = Effects::of(&self.around, &self.kernel);
        let mut inner = BTreeSet::new();
        for body in &self.bodies {
            let Effects { sets, exits, .. } = Effects::of(body, &self.kernel);
            if !exits.is_empty() {
                return false;
            }
            inner.extend(sets);
        }
        for reduction in &self.kernel.reductions {
            if outer.reads.contains(&reduction.var) || outer.sets.contains(&reduction.var) {
                return false;
            }
            inner.remove(&reduction.var);
        }
        let mut flow = Flow { exits: HashMap::new(), carries: false };
        self.bodies.iter().for_each(|body| flow.block(body, &mut inner.clone()));
        !flow.carries && outer.reads.is_disjoint(&inner)
    }
}

/// Follows the variables that a loop sets, but that this trip may not have set yet.
struct Flow {
    /// Those, at the exits so far from each block.
    exits: HashMap<Label, BTreeSet<Var>>,
    /// Whether one of them is read.
    carries: bool,
}

impl Flow {
    fn block(&mut self, block: &[Stmt], unset: &mut BTreeSet<Var>) {
        for stmt in block {
            stmt.each_read(|var| self.carries |= unset.contains(&var));
            match stmt {
                Stmt::Set(var, _) => _ = unset.remove(var),
                Stmt::If { then, otherwise, .. } => {
                    let mut other = unset.clone();
                    self.block(then, unset);
                    self.block(otherwise, &mut other);
                    unset.append(&mut other);
                }
                Stmt::Block(label, body) => {
                    self.block(body, unset);
                    unset.extend(self.exits.remove(label).unwrap_or_default());
                }
                Stmt::Exit(label) => self.exits.entry(*label).or_default().append(unset),
                Stmt::Loop(body) => self.block(body, unset),
                Stmt::For { var, body, .. } => {
                    let mut inside = unset.clone();
                    inside.remove(var);
                    self.block(body, &mut inside);
                }
                _ => {}
            }
        }
    }
}
