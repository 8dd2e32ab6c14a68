//! Visits the live units of one level with their device positions, on all cores.

use super::geometry::Spread;
use super::plan::Plan;
use crate::workers;
use smallvec::SmallVec;
use std::sync::Arc;

/// The most segments in one visit. Under interleaving, they fill whole cache lines between them.
pub(super) const BATCH: usize = 32;
/// The most structs in one segment, so that they stay in cache from one column to the next.
pub(super) const BLOCK: usize = 128;
/// Work, in scalars, that is not split further between threads.
const GRAIN: usize = 1 << 15;

/// Units that lie one after another on the host, and `step` apart on the device.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) position: usize,
    pub(super) step: usize,
}

// SAFETY: workers touch only scalars, tags and pointers, while the thread with the borrow waits.
// Skipped fields, which may be tied to that thread, are never read, written or dropped.
unsafe impl Send for Segment {}
// SAFETY: as for `Send`.
unsafe impl Sync for Segment {}

impl Segment {
    /// Up to `len` units, from unit `from`.
    #[inline]
    fn part(self, from: usize, len: usize, stride: usize) -> Self {
        Self {
            start: self.start.wrapping_add(from * stride),
            len: len.min(self.len - from),
            position: self.position + from * self.step,
            step: self.step,
        }
    }
}

/// A live sequence, and the positions that it was given.
pub(super) struct Walker<'a> {
    pub(super) plan: &'a Plan,
    /// The spread of each of the plan's levels, from level 1.
    pub(super) below: &'a [Arc<Spread>],
    pub(super) root: Segment,
    /// The positions of the level that `root` is a part of.
    pub(super) siblings: usize,
}

struct Walk<'a> {
    walker: &'a Walker<'a>,
    lineage: &'a [usize],
    /// For each level of the lineage, the work under one unit.
    weights: &'a [usize],
    parallel: bool,
    visit: &'a (dyn Fn(&[Segment]) + Sync),
}

impl Walker<'_> {
    pub(super) fn spread(&self, level: usize) -> &Spread {
        &self.below[level - 1]
    }

    /// Gives `visit` every unit of `level` once, in segments that are not empty. Where a member is
    /// not as long as recorded, it stays within both lengths. `cost` is the work for one unit.
    ///
    /// # Safety
    ///
    /// The sequence is live, and `visit` changes nothing above `level`.
    pub(super) unsafe fn segments(
        &self,
        level: usize,
        cost: usize,
        visit: &(dyn Fn(&[Segment]) + Sync),
    ) {
        let positions =
            |level| if level == 0 { self.siblings } else { self.spread(level).positions };
        let lineage = &self.plan.lineage(level);
        let weights: &Vec<_> = &(lineage.iter())
            .map(|&above| (positions(level) / positions(above).max(1)).max(1).saturating_mul(cost))
            .collect();
        if self.root.len == 0 || positions(level) == 0 {
            return;
        }
        let work = self.root.len.saturating_mul(weights[0]);
        let walk = |parallel, segment| {
            // SAFETY: the caller's. The segment is a part of the root.
            unsafe { Walk { walker: self, lineage, weights, parallel, visit }.split(0, segment) }
        };
        if level > 0 {
            return workers::run(work, |parallel| walk(parallel, self.root));
        }
        let len = (GRAIN / 4).div_ceil(weights[0].max(1)).next_multiple_of(BLOCK);
        workers::share(work, self.root.len.div_ceil(len), |part| {
            walk(false, self.root.part(part * len, len, self.plan.levels[0].stride));
        });
    }

    /// As `segments`, with each unit and its position.
    pub(super) unsafe fn units(
        &self,
        level: usize,
        cost: usize,
        visit: impl Fn(*mut u8, usize) + Sync,
    ) {
        let stride = self.plan.levels[level].stride;
        let each = |segments: &[Segment]| {
            for segment in segments {
                for k in 0..segment.len {
                    visit(
                        segment.start.wrapping_add(k * stride),
                        segment.position + k * segment.step,
                    );
                }
            }
        };
        // SAFETY: the caller's.
        unsafe { self.segments(level, cost, &each) }
    }
}

impl Walk<'_> {
    unsafe fn split(&self, depth: usize, segment: Segment) {
        let level = &self.walker.plan.levels[self.lineage[depth]];
        let part = |from, len| segment.part(from, len, level.stride);
        if self.parallel
            && segment.len > 1
            && segment.len.saturating_mul(self.weights[depth]) > GRAIN
        {
            let half = segment.len / 2;
            let (low, high) = (part(0, half), part(half, usize::MAX));
            // SAFETY: both halves are live.
            unsafe { rayon::join(|| self.split(depth, low), || self.split(depth, high)) };
        } else if depth + 1 < self.lineage.len() {
            // SAFETY: the caller's.
            unsafe { self.descend(depth, segment) };
        } else if level.flat.is_some() {
            (self.visit)(&[segment]);
        } else {
            (0..segment.len).step_by(BLOCK).for_each(|from| (self.visit)(&[part(from, BLOCK)]));
        }
    }

    unsafe fn descend(&self, depth: usize, parents: Segment) {
        let levels = &self.walker.plan.levels;
        let (stride, below) = (levels[self.lineage[depth]].stride, self.lineage[depth + 1]);
        let (level, spread) = (&levels[below], self.walker.spread(below));
        let is_last = depth + 2 == self.lineage.len();
        let mut batch = SmallVec::<[Segment; BATCH]>::new();
        for k in 0..parents.len {
            let parent = parents.position + k * parents.step;
            // SAFETY: unit `k` of a live segment is live.
            let (start, len) = unsafe { level.live(parents.start.add(k * stride)) };
            let len = len.min(spread.len(parent));
            let segment =
                Segment { start, len, position: spread.start(parent), step: spread.step() };
            if len == 0 {
                continue;
            } else if is_last && (len <= BLOCK || spread.is_interleaved) {
                batch.push(segment);
            } else {
                // SAFETY: a member of a live unit is live.
                unsafe { self.split(depth + 1, segment) };
            }
            if batch.len() == BATCH {
                (self.visit)(&batch);
                batch.clear();
            }
        }
        if !batch.is_empty() {
            (self.visit)(&batch);
        }
    }
}
