//! Collects what a launch does to the columns of its sequences.

use super::Footprint;
use super::affine::{Affine, Symbol};
use super::cost::Trips;
use super::coverage::Coverage;
use super::interval::Interval;
use super::levels::Levels;
use super::race::{self, Conflict, Use};
use super::region::{Extent, Region};
use super::summary::Summary;
use super::values::Values;
use crate::error::Line;
use crate::kernel::ir::{ArrayId, Claim, Home, Kernel, Manner};

/// Which uses are kept for the race proof.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Claims,
    /// Loads and stores.
    Elements,
    /// Loads and stores in spread loops, for the proof between their trips.
    Trips,
}

pub(super) struct Accesses<'a> {
    kernel: &'a Kernel,
    summary: &'a Summary,
    lens: &'a [u64],
    pub(super) level: Level,
    /// The symbols in at least one of which two iterations differ.
    workers: Vec<Symbol>,
    uses: Vec<Use>,
    /// For each array, its positions in `uses`.
    by_array: Vec<Vec<usize>>,
    reaches: Vec<Reach>,
    pub(super) coverage: Coverage,
    pub(super) levels: Levels,
    pub(super) trips: Trips,
    pub(super) in_procedure: bool,
    /// That of the loads and stores being walked.
    pub(super) manner: Manner,
}

/// The indices on axis 0 of one sequence.
#[derive(Clone)]
struct Reach {
    touched: Interval,
    /// Loads and stores in procedures, whose indices say little. The claims bound them.
    indirect: Interval,
    claimed: Interval,
}

impl<'a> Accesses<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        summary: &'a Summary,
        lens: &'a [u64],
        level: Level,
        workers: Vec<Symbol>,
    ) -> Self {
        let none = Interval::EMPTY;
        Self {
            kernel,
            summary,
            lens,
            level,
            workers,
            uses: Vec::new(),
            by_array: vec![Vec::new(); kernel.arrays.len()],
            reaches: vec![Reach { touched: none, indirect: none, claimed: none }; lens.len()],
            coverage: Coverage::default(),
            levels: Levels::default(),
            trips: Trips::default(),
            in_procedure: false,
            manner: Manner::Plain,
        }
    }

    fn sequence_of(&self, array: ArrayId) -> Option<usize> {
        match self.kernel.arrays[array.index()].home {
            Home::Column { sequence, .. } => Some(sequence),
            _ => None,
        }
    }

    /// Records a `Len` of an inner axis.
    pub(super) fn measure(&mut self, values: &Values, sequence: usize, index: &Affine) {
        widen(&mut self.reaches[sequence].touched, values, index);
    }

    /// Records a load or a store.
    pub(super) fn element(
        &mut self,
        values: &Values,
        array: ArrayId,
        indices: &[Affine],
        stores: bool,
        line: Line,
    ) {
        let single = |index: &Affine| Extent { start: index.clone(), len: 1.into() };
        let extents = || indices.iter().map(single).collect::<Vec<_>>();
        if self.level == Level::Trips {
            return self.levels.element(values, array, &extents(), (stores, self.manner), line);
        }
        let Some(sequence) = self.sequence_of(array) else { return };
        let reach = &mut self.reaches[sequence];
        let hull = if self.in_procedure { &mut reach.indirect } else { &mut reach.touched };
        widen(hull, values, &indices[0]);
        if stores && !self.in_procedure && !self.summary.sequences[sequence].read {
            self.coverage.store(self.kernel, array, indices);
        }
        if self.level == Level::Elements {
            self.keep(values, &[array], &extents(), (stores, self.manner), line);
        }
    }

    pub(super) fn claim(&mut self, values: &mut Values, claim: &Claim, extents: &[Extent]) {
        if !self.kernel.procedures.is_empty()
            && let Some(sequence) = claim.arrays.first().and_then(|&array| self.sequence_of(array))
        {
            let claimed = &mut self.reaches[sequence].claimed;
            *claimed =
                claimed.hull(extents.first().map_or(Interval::ALL, |Extent { start, len }| {
                    let end = values.add(start, len);
                    let last = values.facts.bounds(&end) - Interval::point(1);
                    Interval::new(values.facts.bounds(start).lo, last.hi)
                }));
        }
        if self.level == Level::Claims {
            self.keep(values, &claim.arrays, extents, (claim.exclusive, claim.manner), claim.line);
        }
    }

    fn keep(
        &mut self,
        values: &Values,
        arrays: &[ArrayId],
        extents: &[Extent],
        (exclusive, manner): (bool, Manner),
        line: Line,
    ) {
        let is_contested = |array: &&ArrayId| self.summary.arrays[array.index()].is_contested();
        let mut contested = arrays.iter().filter(is_contested).peekable();
        if contested.peek().is_some() && !self.workers.is_empty() {
            contested.for_each(|array| self.by_array[array.index()].push(self.uses.len()));
            let region = Region::new(values, &self.workers, Symbol(0), extents);
            self.uses.push(Use { region, exclusive, manner, line });
        }
    }

    /// Equal for two arrays that are used alike.
    pub(super) fn uses_of(&self, array: ArrayId) -> &[usize] {
        &self.by_array[array.index()]
    }

    pub(super) fn conflict(&self, array: ArrayId) -> Option<Conflict<'_>> {
        self.conflict_if_atomic(array, &[Manner::Atomic])
    }

    /// A conflict that is left when the uses of these manners are atomic.
    pub(super) fn conflict_if_atomic(
        &self,
        array: ArrayId,
        atomic: &[Manner],
    ) -> Option<Conflict<'_>> {
        let uses = self.uses_of(array).iter().map(|&used| &self.uses[used]);
        race::find(uses, self.workers.len(), atomic)
    }

    pub(super) fn footprints(self) -> Vec<Footprint> {
        let touched = self.reaches.iter().zip(self.lens).map(|(reach, &len)| {
            let indirect = reach.indirect.meet(reach.claimed);
            let hull =
                if indirect.is_empty() { reach.touched } else { reach.touched.hull(indirect) };
            hull.meet(Interval::new(0, i128::from(len) - 1))
        });
        let touched: Vec<_> = touched.collect();
        let filled = self.coverage.fills(self.kernel, &touched);
        let footprints = touched.iter().zip(filled).map(|(hull, overwritten)| Footprint {
            touched: if hull.is_empty() { 0..0 } else { hull.lo as u64..hull.hi as u64 + 1 },
            overwritten,
        });
        let mut footprints: Vec<_> = footprints.collect();
        for (_, sequence) in self.kernel.totals() {
            footprints[sequence] =
                Footprint { touched: 0..self.lens[sequence], overwritten: false };
        }
        footprints
    }
}

fn widen(hull: &mut Interval, values: &Values, index: &Affine) {
    *hull = hull.hull(values.facts.bounds_until(index, *hull));
}
