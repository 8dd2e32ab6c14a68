//! Finds the stores that certainly happen, and whether they fill a range.

use super::affine::{Affine, Symbol};
use super::interval::Interval;
use crate::kernel::ir::{ArrayId, Home, Kernel};
use crate::kernel::shape::Shape;
use std::collections::BTreeSet;
use std::mem;

/// Follows the walk of a kernel. A fault voids the question, so checks play no part.
#[derive(Default)]
pub(super) struct Coverage {
    certain: Vec<Store>,
    /// The enclosing loops that run their symbol over all of `0..trips`.
    sweeps: Vec<(Symbol, i128)>,
    /// The depth of the outermost block that some path has left, and that is still open.
    escape: Option<usize>,
}

/// A store that happens for every value of the symbols in its index.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Store {
    array: ArrayId,
    /// Each loop's symbol, stride and trips, by ascending size of stride.
    strides: Vec<(Symbol, i128, i128)>,
    /// The row-major position at the first trip of each loop.
    origin: i128,
}

/// The state around a branch or a loop.
pub(super) struct Outer {
    certain: usize,
    sweeps: usize,
    escape: Option<usize>,
}

/// What a branch or a loop body does, given that it is entered.
pub(super) struct Inner {
    certain: Vec<Store>,
    escapes: bool,
}

impl Coverage {
    pub(super) fn sweep(&mut self, symbol: Symbol, trips: i128) {
        self.sweeps.push((symbol, trips));
    }

    pub(super) fn store(&mut self, kernel: &Kernel, array: ArrayId, indices: &[Affine]) {
        if self.escape.is_none() {
            self.certain.extend(self.describe(kernel, array, indices));
        }
    }

    fn describe(&self, kernel: &Kernel, array: ArrayId, indices: &[Affine]) -> Option<Store> {
        let Home::Column { sequence, column } = kernel.arrays[array.index()].home else {
            return None;
        };
        let extents = inner_extents(&kernel.sequences[sequence].shape, column)?;
        let mut position = indices.first()?.clone();
        for (index, extent) in indices[1..].iter().zip(extents) {
            position = position.combine(extent, index, 1)?;
        }
        let strides = position.terms.iter().map(|&(symbol, stride)| {
            let &(_, trips) = self.sweeps.iter().find(|sweep| sweep.0 == symbol)?;
            Some((symbol, stride, trips))
        });
        let mut strides: Vec<_> = strides.collect::<Option<_>>()?;
        strides.sort_by_key(|&(_, stride, _)| stride.abs());
        Some(Store { array, strides, origin: position.constant })
    }

    pub(super) fn exit(&mut self, depth: usize) {
        self.escape = Some(self.escape.map_or(depth, |escape| escape.min(depth)));
    }

    pub(super) fn end_block(&mut self, depth: usize) {
        self.escape.take_if(|escape| *escape >= depth);
    }

    pub(super) fn enter(&mut self) -> Outer {
        Outer { certain: self.certain.len(), sweeps: self.sweeps.len(), escape: self.escape.take() }
    }

    pub(super) fn leave(&mut self, outer: Outer) -> Inner {
        self.sweeps.truncate(outer.sweeps);
        let mut certain = self.certain.split_off(outer.certain);
        if outer.escape.is_some() {
            certain.clear();
        }
        let escape = mem::replace(&mut self.escape, outer.escape);
        Inner { certain, escapes: escape.inspect(|&depth| self.exit(depth)).is_some() }
    }

    /// Ends a loop whose trips are known. Its stores count unless it can stop early.
    pub(super) fn end_sweep(&mut self, body: Inner) {
        if !body.escapes {
            self.certain.extend(body.certain);
        }
    }

    /// Ends an `If`, given each arm and whether its end can be reached.
    pub(super) fn end_branches(&mut self, arms: [(Inner, bool); 2]) {
        let mut arms = arms.into_iter().filter(|(arm, live)| *live || arm.escapes);
        let Some((Inner { mut certain, .. }, _)) = arms.next() else { return };
        if let Some((other, _)) = arms.next() {
            let other = BTreeSet::from_iter(other.certain);
            certain.retain(|store| other.contains(store));
        }
        self.certain.extend(certain);
    }

    /// For each sequence, whether every scalar of the elements in `touched` is stored to.
    pub(super) fn fills(mut self, kernel: &Kernel, touched: &[Interval]) -> Vec<bool> {
        self.certain.sort_unstable();
        self.certain.dedup();
        let mut filled = vec![0; touched.len()];
        for stores in self.certain.chunk_by(|a, b| a.array == b.array) {
            if let Home::Column { sequence, column } = kernel.arrays[stores[0].array.index()].home
                && !touched[sequence].is_empty()
                && let Some(extents) = inner_extents(&kernel.sequences[sequence].shape, column)
            {
                let ends = touched[sequence] + Interval::new(0, 1);
                let ends = extents.into_iter().fold(ends, Interval::scale);
                if ends.upper().is_some_and(|end| reach(stores, ends.lo) >= end) {
                    filled[sequence] += 1;
                }
            }
        }
        let sequences = kernel.sequences.iter().zip(filled);
        sequences
            .map(|(sequence, filled)| filled > 0 && filled == sequence.shape.columns.len())
            .collect()
    }
}

/// The lengths of the axes between axis 0 and a column, if they are all fixed.
fn inner_extents(shape: &Shape, column: usize) -> Option<Vec<i128>> {
    let axes = shape.lineage(shape.columns[column].axis);
    axes[1..].iter().map(|&axis| shape.axes[axis].fixed.map(i128::from)).collect()
}

/// The first position from `start` on that the sorted `stores` are not known to fill.
fn reach(stores: &[Store], start: i128) -> i128 {
    let runs =
        stores.chunk_by(|a, b| a.strides == b.strides && a.origin.checked_add(1) == Some(b.origin));
    let mut solid: Vec<_> = runs.filter_map(solid_range).collect();
    solid.sort_unstable();
    solid.iter().fold(start, |end, &(from, to)| if from <= end { end.max(to) } else { end })
}

/// The start and end of what stores at consecutive origins fill, if they leave no gap.
fn solid_range(run: &[Store]) -> Option<(i128, i128)> {
    let (mut start, mut len) = (run[0].origin, run.len() as i128);
    for &(_, stride, trips) in &run[0].strides {
        if stride.abs() > len {
            return None;
        }
        let travel = stride.checked_mul(trips - 1)?;
        start = start.checked_add(travel.min(0))?;
        len = len.checked_add(travel.checked_abs()?)?;
    }
    Some((start, start.checked_add(len)?))
}
