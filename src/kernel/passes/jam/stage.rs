//! Makes the lanes of a work-group fetch what they all read in an inner loop together, into local memory.
//!
//! The loop goes by chunks. Lanes that would make the same load each make it for a different trip of
//! the chunk, and then all read it from the group's array. The trips after the last chunk run as before.

use super::flatten::flatten;
use super::variance::{Levels, STORED, Variance};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Array, ArrayId, Binary, Block, Compare, Home, Kernel, Op, Operand};
use crate::kernel::ir::{Stmt, Var, any_in, visit_block, visit_block_mut};
use crate::kernel::passes::copier::Copier;
use crate::kernel::scalar::Scalar::{Bool, U64};
use smallvec::smallvec;
use std::collections::{BTreeSet, HashMap};
use std::mem::take;
use std::slice;

/// Keeps the rows of an array in different banks, and each at a multiple of this.
const PADDING_BYTES: u64 = 16;

/// A kernel whose loops are staged. It is right only as [`copies`](super::copies) completes it.
#[derive(Clone, Debug)]
pub(super) struct Staged {
    pub(super) kernel: Kernel,
    /// A lane's row and column in its group, which nothing sets yet.
    pub(super) lane: [Var; 2],
    /// The sequences whose footprints it takes as parameters: for each a start and a length.
    pub(super) fenced: Vec<usize>,
}

/// A load that lanes share.
struct Shared {
    /// The variable that it sets.
    var: Var,
    /// The `Set`s that give it from the loop's variable, its own last.
    steps: Vec<(Var, Op)>,
    /// Whether every trip makes it.
    is_certain: bool,
    sharers: Sharers,
}

#[derive(Clone, Copy, PartialEq)]
enum Sharers {
    /// The lanes of a row.
    Row,
    Column,
    /// A lane's own trips: it is the same on each, but lies behind a branch.
    Trips,
}

struct Stager {
    out: Staged,
    variance: Variance,
    copier: Copier,
    /// The level and the lanes of the group's rows, and then of its columns. A chunk is a row long,
    /// which is a multiple of a column.
    group: [(Levels, u64); 2],
}

/// `None` if no loop is worth it. The kernel has no checks.
pub(super) fn stage(kernel: &Kernel, group: [(Levels, u64); 2]) -> Option<Staged> {
    let variance = Variance::of(kernel);
    // A lane with no iteration reads 0 from any array that is stored to, and must still finish.
    let may_hang = kernel.any(|stmt| {
        matches!(stmt, Stmt::Loop(_))
            || matches!(stmt, Stmt::For { .. }) && variance.control(stmt) & STORED != 0
    });
    let (copier, mut kernel) = (Copier::new(kernel), kernel.clone());
    let (arrays, mut body) = (kernel.arrays.len(), take(&mut kernel.body));
    let lane = [(); 2].map(|()| kernel.add_var(U64));
    let out = Staged { kernel, lane, fenced: Vec::new() };
    let mut stager = Stager { out, variance, copier, group };
    stager.block(&mut body);
    stager.out.kernel.body = body;
    (!may_hang && stager.out.kernel.arrays.len() > arrays).then_some(stager.out)
}

impl Stager {
    /// Every lane of a group goes through `block`, or none does.
    fn block(&mut self, block: &mut Block) {
        for mut stmt in take(block) {
            let [rows, columns] = self.group.map(|(level, _)| level);
            if self.variance.control(&stmt) & (rows | columns | STORED) == 0 {
                if let Some(loads) = self.shared_loads(&stmt) {
                    self.by_chunks(&mut stmt, &loads, block);
                } else {
                    stmt.blocks_mut().for_each(|inner| self.block(inner));
                }
            }
            block.push(stmt);
        }
    }

    /// `None` unless `stmt` is an innermost loop, and those are most of what it reads anew on each trip.
    fn shared_loads(&self, stmt: &Stmt) -> Option<Vec<Shared>> {
        let Stmt::For { var: counter, ref body, .. } = *stmt else { return None };
        let (kernel, temporaries) = (&self.out.kernel, &self.variance.temporaries);
        let (effects, has_loop) = (Effects::of(body, kernel), any_in(body, Stmt::is_loop));
        let is_short = stmt.constant_trips().is_some_and(|trips| trips < self.group[1].1);
        let is_plain = kernel.vars[counter.index()] == U64 && temporaries.contains(counter);
        if has_loop || is_short || !is_plain || !effects.exits.is_empty() {
            return None;
        }
        let (mut shared, mut others, mut earlier) = (Vec::new(), 0, Vec::new());
        for outer in body {
            visit_block(slice::from_ref(outer), &mut |stmt| {
                let (&Stmt::Set(var, ref op), is_certain) = (stmt, std::ptr::eq(stmt, outer))
                else {
                    return;
                };
                earlier.push((var, op.clone()));
                if !matches!(op, Op::Load { array, .. } if kernel.is_column(*array)) {
                    return;
                }
                let (steps, inputs) = self.steps(&earlier);
                let is_changed = |op: &Op| matches!(op, Op::Load { array, .. } if effects.stores.contains(array));
                let is_computed = inputs.is_disjoint(&effects.sets)
                    && !steps[..steps.len() - 1].iter().any(|(_, op)| is_changed(op));
                let levels = self.variance.operands(stmt);
                let sharers = match self.group {
                    _ if !is_computed => None,
                    _ if !inputs.contains(&counter) => Some(Sharers::Trips),
                    [_, (level, _)] if levels & level == 0 => Some(Sharers::Row),
                    [(level, 2..), _] if levels & level == 0 => Some(Sharers::Column),
                    _ => None,
                };
                // A load for all the trips is made ahead of the loop, which may have none.
                let is_certain = is_certain && sharers != Some(Sharers::Trips);
                let may_fetch = levels & STORED == 0
                    && temporaries.contains(var)
                    && (is_certain || self.may_venture(&steps));
                match sharers {
                    Some(sharers) if may_fetch => {
                        shared.push(Shared { var, steps, is_certain, sharers })
                    }
                    Some(Sharers::Trips) => {}
                    _ => others += 1,
                }
            });
        }
        let staged = shared.iter().filter(|load| load.sharers != Sharers::Trips).count();
        (staged > 3 * others).then_some(shared)
    }

    /// The last of `sets` and the temporaries among them that it needs, and the variables that those read.
    fn steps(&self, sets: &[(Var, Op)]) -> (Vec<(Var, Op)>, BTreeSet<Var>) {
        let (mut steps, mut inputs) = (Vec::new(), BTreeSet::new());
        for (var, op) in sets.iter().rev() {
            if steps.is_empty() || self.variance.temporaries.contains(*var) && inputs.remove(var) {
                op.each_operand(|operand| inputs.extend(operand.var()));
                steps.insert(0, (*var, op.clone()));
            }
        }
        (steps, inputs)
    }

    /// Whether a trip that would skip the load can take its steps, given a test of its first index.
    fn may_venture(&self, steps: &[(Var, Op)]) -> bool {
        let kernel = &self.out.kernel;
        let [before @ .., (_, Op::Load { array, indices, .. })] = steps else { return false };
        let Home::Column { sequence, column } = kernel.arrays[array.index()].home else {
            return false;
        };
        let shape = &kernel.sequences[sequence].shape;
        let mut inner = shape.lineage(shape.columns[column].axis).into_iter().zip(indices).skip(1);
        let is_in_bounds = |(axis, index): (usize, &Operand)| matches!((index, shape.axes[axis].fixed), (Operand::Const(at), Some(len)) if at.bits() < len.into());
        inner.all(is_in_bounds) && before.iter().all(|(var, op)| kernel.is_free(*var, op))
    }

    fn binary(&mut self, out: &mut Block, op: Binary, a: Operand, b: Operand) -> Operand {
        self.out.kernel.compute(out, U64, Op::Binary(op, a, b))
    }

    /// Adds the loop over whole chunks to `out`, and leaves the other trips to `stmt`.
    fn by_chunks(&mut self, stmt: &mut Stmt, loads: &[Shared], out: &mut Block) {
        let rest = self.copier.copy(stmt, &mut self.out.kernel);
        let Stmt::For { var: counter, start, end, mut body, .. } = std::mem::replace(stmt, rest)
        else {
            unreachable!("only a counting loop has shared loads")
        };
        let length = Operand::from(self.group[1].1);
        // A loop reads its bounds once.
        let [start, end] =
            [start, end].map(|bound| self.out.kernel.compute(out, U64, Op::Copy(bound)));
        let stop = self.binary(out, Binary::Max, start, end);
        let trips = self.binary(out, Binary::Sub, stop, start);
        let chunks = self.binary(out, Binary::Div, trips, length);
        let [chunk, nth] = [(); 2].map(|()| self.out.kernel.add_var(U64));
        let first_of = |this: &mut Self, out: &mut Block, chunk| {
            let done = this.binary(out, Binary::Mul, chunk, length);
            this.binary(out, Binary::Add, start, done)
        };
        if let Stmt::For { start: from, end: to, .. } = stmt {
            (*from, *to) = (first_of(self, out, chunks), end);
        }

        let (mut fetch, mut store) = (Block::new(), Block::new());
        let first = first_of(self, &mut fetch, Operand::Var(chunk));
        let read = |load: &Shared| match load.sharers {
            Sharers::Trips => Op::Copy(self.fetch(load, HashMap::new(), out)),
            _ => self.share(load, (counter, first), nth, &mut fetch, &mut store),
        };
        let reads: HashMap<_, _> =
            loads.iter().map(|load| load.var).zip(loads.iter().map(read)).collect();
        visit_block_mut(&mut body, &mut |stmt| {
            if let Stmt::Set(var, op) = stmt
                && let Some(read) = reads.get(var)
            {
                op.clone_from(read);
            }
        });
        flatten(&mut body, &mut self.out.kernel, &self.variance.temporaries);
        body.insert(0, Stmt::Set(counter, Op::Binary(Binary::Add, first, Operand::Var(nth))));
        let each = |var, end, body| Stmt::For { var, start: 0_u64.into(), end, body, spread: None };
        let parts =
            [fetch, vec![Stmt::Barrier], store, vec![Stmt::Barrier, each(nth, length, body)]];
        out.push(each(chunk, chunks, parts.concat()));
    }

    /// Adds one lane's part of filling an array for `load`. Gives what reads it on trip `nth` of a chunk.
    fn share(
        &mut self,
        load: &Shared,
        (counter, first): (Var, Operand),
        nth: Var,
        fetch: &mut Block,
        store: &mut Block,
    ) -> Op {
        let ([row, column], length) = (self.out.lane.map(Operand::Var), self.group[1].1);
        let (ty, line) = (self.out.kernel.vars[load.var.index()], self.out.kernel.line);
        let by_row = load.sharers == Sharers::Row;
        let padding = if by_row { PADDING_BYTES / ty.bytes() as u64 } else { 0 };
        let rows = if by_row { self.group[0].1 } else { length };
        let home = Home::Group { extents: [rows, length + padding] };
        self.out.kernel.arrays.push(Array { ty, home });
        let array = ArrayId(self.out.kernel.arrays.len() as u32 - 1);
        for above in (0..rows).step_by(self.group[0].1 as usize) {
            let row = self.binary(fetch, Binary::Add, row, above.into());
            let trip = self.binary(fetch, Binary::Add, first, if by_row { column } else { row });
            let value = self.fetch(load, HashMap::from([(counter, trip)]), fetch);
            store.push(Stmt::Store { array, indices: smallvec![row, column], value, line });
        }
        let nth = Operand::Var(nth);
        let indices = if by_row { smallvec![row, nth] } else { smallvec![nth, column] };
        Op::Load { array, indices, line }
    }

    /// Takes the load's steps in new variables, with these in place of the old.
    fn fetch(
        &mut self,
        load: &Shared,
        mut names: HashMap<Var, Operand>,
        out: &mut Block,
    ) -> Operand {
        for (var, mut op) in load.steps.iter().cloned() {
            op.each_operand_mut(|operand| operand.substitute(|var| names.get(&var).copied()));
            let own = self.out.kernel.add_like(var);
            let is_inside = match op {
                Op::Load { array, ref indices, .. } if !load.is_certain => {
                    Some(self.is_in_footprint(array, indices[0], out))
                }
                _ => None,
            };
            let set = Stmt::Set(own, op);
            out.push(match is_inside {
                Some(is_inside) => Stmt::when(is_inside, vec![set]),
                None => set,
            });
            names.insert(var, Operand::Var(own));
        }
        names[&load.var]
    }

    /// Any element in the footprint is mapped, and any that a trip does load is in it.
    fn is_in_footprint(&mut self, array: ArrayId, index: Operand, out: &mut Block) -> Operand {
        let Home::Column { sequence, .. } = self.out.kernel.arrays[array.index()].home else {
            unreachable!("only columns are shared")
        };
        self.out.fenced.push(sequence);
        let [start, len] = [(); 2].map(|()| self.out.kernel.add_param(out));
        let offset = self.binary(out, Binary::Sub, index, start);
        self.out.kernel.compute(out, Bool, Op::Compare(Compare::Lt, offset, len))
    }
}
