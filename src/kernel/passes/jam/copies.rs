//! Writes the body that runs a tile of iterations at once.
//!
//! Each statement is written once for each combination of the levels that it varies along. Where
//! the copies may part ways, each runs the whole branch or loop in turn.
//!
//! A copy that lies beyond the end of a loop is *idle*. It repeats the first copy along that level,
//! value for value, so all its loads are ones that the iteration makes anyway. It stores nothing.
//!
//! A lane that only fills up a staging group has no tile. It repeats the first tile for the sake of
//! the others, and keeps away from the columns that are stored to.

use super::variance::{Levels, STORED, Variance};
use super::{Factor, Tiling};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Array, ArrayId, Binary, Block, Compare, Home, Kernel, Label, Op, Operand};
use crate::kernel::ir::{Stmt, Var};
use crate::kernel::scalar::Scalar::{Bool, U64};
use std::collections::HashMap;
use std::{mem, slice};

/// A position in the tile, along each factor.
type Position = [u64; 2];

/// Where in the tile a block is being written.
#[derive(Clone, Copy, Default)]
struct Part {
    /// The levels along which it is written for one copy alone.
    fixed: Levels,
    /// 0 along the others.
    position: Position,
}

struct Writer<'a> {
    kernel: &'a mut Kernel,
    variance: Variance,
    factors: [Factor; 2],
    vars: HashMap<(Var, Position), Var>,
    arrays: HashMap<(ArrayId, Position), ArrayId>,
    /// The label that each block has in the copy being written.
    labels: HashMap<Label, Label>,
    label_count: u32,
    /// Whether each copy has an iteration, along each of the factors.
    is_busy: [Vec<Operand>; 2],
    /// All hold if the lane has a tile.
    has_tile: Vec<Operand>,
}

/// Adds the parameters that [`Tiling::divide`] gives. `lane` is that of a staged kernel.
pub(super) fn write(kernel: &mut Kernel, Tiling(factors): Tiling, lane: Option<[Var; 2]>) {
    let (variance, body) = (Variance::of(kernel), mem::take(&mut kernel.body));
    let mut writer = Writer {
        kernel,
        variance,
        factors,
        vars: HashMap::new(),
        arrays: HashMap::new(),
        labels: HashMap::new(),
        label_count: 0,
        is_busy: Default::default(),
        has_tile: Vec::new(),
    };
    let mut out = Block::new();
    writer.count(lane, &mut out);
    // Each copy reduces as a worker of its own would.
    let reductions: Vec<_> =
        writer.kernel.reductions.iter().map(|r| (r.var, r.op, r.seed.clone())).collect();
    let all = writer.positions(Part::default(), Levels::MAX);
    for (var, _, seed) in &reductions {
        out.extend(all.iter().map(|&at| Stmt::Set(writer.var(*var, at), seed.clone())));
    }
    out.extend(writer.block(&body, Part::default()));
    for (var, op, _) in reductions {
        for &at in &all {
            let combined = Op::Binary(op, Operand::Var(var), Operand::Var(writer.var(var, at)));
            out.push(writer.unless_idle(Stmt::Set(var, combined), at));
        }
    }
    kernel.body = out;
}

impl Writer<'_> {
    /// Sets the copies of the counters, and the variables that hold the work-item's place in its group.
    fn count(&mut self, lane: Option<[Var; 2]>, out: &mut Block) {
        for counter in self.kernel.counters.clone() {
            let first = self.var(counter, Position::default());
            let is_padded = |f: &Factor| f.lanes > 1 && self.kernel.counters[f.level] == counter;
            if !self.factors.iter().any(is_padded) {
                out.push(Stmt::Set(first, Op::Copy(Operand::Var(counter))));
            }
        }
        for (axis, Factor { level, copies, lanes }) in self.factors.into_iter().enumerate() {
            let (counter, mut position) = (self.kernel.counters[level], Position::default());
            let (tile, first) = (Operand::Var(counter), self.var(counter, position));
            let [trips, gap] = [(); 2].map(|()| self.kernel.add_param(out));
            if let Some(lane) = lane {
                let place = Op::Binary(Binary::And, tile, (lanes - 1).into());
                out.push(Stmt::Set(self.var(lane[axis], position), place));
            }
            if lanes > 1 {
                let has_tile = self.kernel.compute(out, Bool, Op::Compare(Compare::Lt, tile, gap));
                out.push(Stmt::Set(first, Op::Select(has_tile, tile, 0_u64.into())));
                self.has_tile.push(has_tile);
            }
            self.is_busy[axis].push(true.into());
            let mut count = Operand::Var(first);
            for nth in 1..copies {
                count = self.kernel.compute(out, U64, Op::Binary(Binary::Add, count, gap));
                let is_busy =
                    self.kernel.compute(out, Bool, Op::Compare(Compare::Lt, count, trips));
                position[axis] = nth;
                let own = Op::Select(is_busy, count, Operand::Var(first));
                out.push(Stmt::Set(self.var(counter, position), own));
                self.is_busy[axis].push(is_busy);
            }
        }
    }

    /// The copies in `part` that differ along `levels`.
    fn positions(&self, part: Part, levels: Levels) -> Vec<Position> {
        let [outer, inner] = [0, 1].map(|axis| match self.factors[axis] {
            factor if factor.is_in(levels & !part.fixed) => 0..factor.copies,
            _ => part.position[axis]..part.position[axis] + 1,
        });
        outer.flat_map(|a| inner.clone().map(move |b| [a, b])).collect()
    }

    /// The first of the copies that agree with the one `at` along `levels`.
    fn first_like(&self, at: Position, levels: Levels) -> Position {
        [0, 1].map(|axis| if self.factors[axis].is_in(levels) { at[axis] } else { 0 })
    }

    fn var(&mut self, var: Var, at: Position) -> Var {
        let at = self.first_like(at, self.variance.vars[var.index()]);
        *self.vars.entry((var, at)).or_insert_with(|| self.kernel.add_like(var))
    }

    fn array(&mut self, array: ArrayId, at: Position) -> ArrayId {
        let at = self.first_like(at, self.variance.arrays[array.index()]);
        let arrays = &mut self.kernel.arrays;
        match &arrays[array.index()] {
            first @ Array { home: Home::Private { .. } | Home::Group { .. }, .. }
                if at != Position::default() =>
            {
                let copy = first.clone();
                *self.arrays.entry((array, at)).or_insert_with(|| {
                    arrays.push(copy);
                    ArrayId(arrays.len() as u32 - 1)
                })
            }
            _ => array,
        }
    }

    fn operand(&mut self, operand: Operand, at: Position) -> Operand {
        match operand {
            Operand::Var(var) => Operand::Var(self.var(var, at)),
            Operand::Const(_) => operand,
        }
    }

    /// A `Set` or a `Store`, for one copy.
    fn renamed(&mut self, stmt: &Stmt, at: Position) -> Stmt {
        let mut stmt = stmt.clone();
        stmt.each_operand_mut(|operand| *operand = self.operand(*operand, at));
        if let Stmt::Set(var, _) = &mut stmt {
            *var = self.var(*var, at);
        }
        if let Stmt::Set(_, Op::Load { array, .. }) | Stmt::Store { array, .. } = &mut stmt {
            *array = self.array(*array, at);
        }
        stmt
    }

    fn unless_idle(&self, stmt: Stmt, at: Position) -> Stmt {
        let guard =
            |stmt, axis: usize| Stmt::when(self.is_busy[axis][at[axis] as usize], vec![stmt]);
        let stmt = (0..at.len()).filter(|&axis| at[axis] > 0).fold(stmt, guard);
        self.has_tile.iter().fold(stmt, |stmt, &has_tile| Stmt::when(has_tile, vec![stmt]))
    }

    fn block(&mut self, block: &[Stmt], part: Part) -> Block {
        let mut out = Block::new();
        block.iter().for_each(|stmt| self.statement(stmt, part, &mut out));
        out
    }

    fn statement(&mut self, stmt: &Stmt, part: Part, out: &mut Block) {
        let parting = self.variance.control(stmt) & !part.fixed;
        if let Some(axis) = self.factors.iter().position(|factor| factor.is_in(parting)) {
            return self.in_turn(stmt, axis, part, out);
        }
        match *stmt {
            Stmt::Set(var, Op::Load { array, .. })
                if self.kernel.is_column(array)
                    && self.variance.arrays[array.index()] == STORED =>
            {
                for at in self.positions(part, self.variance.vars[var.index()]) {
                    let load = self.renamed(stmt, at);
                    out.push(self.unless_idle(load, Position::default()));
                }
            }
            Stmt::Barrier => out.push(Stmt::Barrier),
            Stmt::Set(var, _) => {
                let copies = self.positions(part, self.variance.vars[var.index()]);
                out.extend(copies.into_iter().map(|at| self.renamed(stmt, at)));
            }
            Stmt::Store { array, .. } if self.kernel.is_column(array) => {
                for at in self.positions(part, self.variance.operands(stmt)) {
                    let store = self.renamed(stmt, at);
                    out.push(self.unless_idle(store, self.first_like(at, !part.fixed)));
                }
            }
            Stmt::Store { array, .. } => {
                let copies = self.positions(part, self.variance.arrays[array.index()]);
                out.extend(copies.into_iter().map(|at| self.renamed(stmt, at)));
            }
            Stmt::If { condition, ref then, ref otherwise } => out.push(Stmt::If {
                condition: self.operand(condition, part.position),
                then: self.block(then, part),
                otherwise: self.block(otherwise, part),
            }),
            Stmt::Block(label, ref body) => {
                let own = Label(self.label_count);
                self.label_count += 1;
                self.labels.insert(label, own);
                out.push(Stmt::Block(own, self.block(body, part)));
            }
            Stmt::Exit(label) => out.push(Stmt::Exit(self.labels[&label])),
            Stmt::Loop(ref body) => out.push(Stmt::Loop(self.block(body, part))),
            Stmt::For { var, start, end, ref body, .. } => {
                let own = self.kernel.add_like(var);
                let copies = self.positions(part, self.variance.vars[var.index()]).into_iter();
                let mut trip: Block = copies
                    .map(|at| Stmt::Set(self.var(var, at), Op::Copy(Operand::Var(own))))
                    .collect();
                trip.extend(self.block(body, part));
                let [start, end] = [start, end].map(|bound| self.operand(bound, part.position));
                out.push(Stmt::For { var: own, start, end, body: trip, spread: None });
            }
            _ => unreachable!("a kernel that has one of these is not jammed"),
        }
    }

    /// Writes `stmt` whole for each copy along one of the factors.
    fn in_turn(&mut self, stmt: &Stmt, axis: usize, whole: Part, out: &mut Block) {
        let Effects { sets, stores, .. } = Effects::of(slice::from_ref(stmt), self.kernel);
        let stores_column = stores.iter().any(|&array| self.kernel.is_column(array));
        let mut part = Part { fixed: whole.fixed | 1 << self.factors[axis].level, ..whole };
        for nth in 0..self.factors[axis].copies {
            part.position[axis] = nth;
            let then = self.block(slice::from_ref(stmt), part);
            if nth == 0 || !stores_column {
                out.extend(then);
                continue;
            }
            // An idle copy would find what the first has stored, so it takes that one's results.
            let mut otherwise = Block::new();
            for &var in &sets {
                if self.variance.temporaries.contains(var) {
                    continue;
                }
                for at in self.positions(part, self.variance.vars[var.index()]) {
                    let first = self.first_like(at, !(1 << self.factors[axis].level));
                    let first = Operand::Var(self.var(var, first));
                    otherwise.push(Stmt::Set(self.var(var, at), Op::Copy(first)));
                }
            }
            out.push(Stmt::If { condition: self.is_busy[axis][nth as usize], then, otherwise });
        }
    }
}
