//! The `tile` clause: blocks of neighbouring iterations that run together.

use super::{Batch, Grid, LANES, Limits, Schedule, Work};
use crate::kernel::ir::Kernel;
use smallvec::SmallVec;

/// How many loops a tile can span. Along any further out it has a size of 1.
pub(crate) const MOST_TILED: usize = 3;

/// What `*` stands for, by the number of sizes. Rows of 32 fill a warp's accesses, and these many
/// elements of a few arrays fit in a first-level cache.
const USUAL: [[u64; MOST_TILED]; MOST_TILED] = [[LANES, 1, 1], [32, 32, 1], [32, 8, 4]];

/// The sizes that a construct asks for, the innermost loop's first. `None` is `*`.
pub(crate) type Request = [Option<u64>; MOST_TILED];

/// The tiles of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    /// The innermost loop's first. Each is from 1 to its loop's trip count.
    pub(crate) sizes: [u64; MOST_TILED],
    /// How many of them the construct gave.
    pub(crate) depth: usize,
}

/// How many of a kernel's loops its tiles span.
pub(crate) fn depth(kernel: &Kernel) -> usize {
    kernel.options.tiled.min(kernel.counters.len()).min(MOST_TILED)
}

impl Tile {
    /// `None` if the kernel is not tiled.
    pub(crate) fn of(kernel: &Kernel, request: &Request, trips: &[u64]) -> Option<Self> {
        let depth = depth(kernel);
        let mut sizes = USUAL[depth.checked_sub(1)?];
        for (d, &trips) in trips.iter().rev().take(depth).enumerate() {
            sizes[d] = request[d].unwrap_or(sizes[d]).min(trips);
        }
        Some(Self { sizes, depth })
    }

    /// The size along the loop at `level` from the outside, of `levels`.
    pub(crate) fn size(self, level: usize, levels: usize) -> u64 {
        self.sizes.get(levels - 1 - level).copied().unwrap_or(1)
    }

    /// How many tiles lie along each loop, outermost first.
    pub(crate) fn counts(self, trips: &[u64]) -> SmallVec<[u64; 4]> {
        (0..trips.len()).map(|level| trips[level].div_ceil(self.size(level, trips.len()))).collect()
    }

    /// On a CPU, the grid's run counts tiles.
    pub(crate) fn grid(self, schedule: Schedule, limits: &Limits, work: Work<'_>) -> Grid {
        match schedule {
            Schedule::Lanes => self.lanes(limits, work),
            Schedule::Runs if self.depth < 2 => schedule.grid(limits, work),
            Schedule::Runs => {
                schedule.grid(limits, Work { trips: &self.counts(work.trips), ..work })
            }
        }
    }

    /// A group covers one tile, or as much of one as it can.
    fn lanes(self, limits: &Limits, work: Work<'_>) -> Grid {
        let extents = super::extents(work.trips);
        let shaped = |batch: Option<Batch>| {
            let lanes = self.group(limits, work, batch.map_or(1, Batch::most));
            let mut needed = [0, 1, 2].map(|d| extents[d].div_ceil(lanes[d]));
            let (most_groups, mut run) = (super::most_groups(limits, work, lanes), 1);
            if let Some(batch) = batch {
                if !batch.suits(lanes, needed, most_groups) {
                    return None;
                }
                let d = batch.dimension();
                run = self.sizes[d].div_ceil(lanes[d]).min(batch.most());
                needed[d] = needed[d].div_ceil(run);
            }
            Some(Grid::towards(needed, most_groups, lanes, run))
        };
        shaped(work.batch).or_else(|| shaped(None)).expect("any group suits single iterations")
    }

    /// The lanes of a group, each of which can take up to `run` iterations of a tile.
    pub(in crate::kernel) fn group(self, limits: &Limits, work: Work<'_>, run: u64) -> [u64; 3] {
        let usual = (self.sizes.iter().product::<u64>() / run).max(LANES);
        let work = Work { vector_length: work.vector_length.or(Some(usual)), ..work };
        super::group(limits, work, self.sizes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const H100: Limits = Limits { compute_units: 132, lanes: 1024, extents: [1024, 1024, 64] };

    #[test]
    fn a_group_covers_a_tile_as_far_as_the_device_allows() {
        let shape = |sizes, batch, reduces| {
            let trips = &[9, 4096, 4096];
            let work = Work { trips, reduces, batch, gangs: None, vector_length: None };
            let grid = Tile { sizes, depth: 3 }.grid(Schedule::Lanes, &H100, work);
            (grid.lanes, grid.run)
        };
        assert_eq!(shape([32, 8, 1], None, false), ([32, 8, 1], 1));
        assert_eq!(shape([7, 5, 3], None, false), ([7, 5, 3], 1));
        assert_eq!(shape([32, 32, 1], None, false), ([32, 32, 1], 1));
        assert_eq!(shape([32, 32, 1], None, true), ([32, 8, 1], 1));
        assert_eq!(shape([32, 32, 1], Some(Batch::Rows), false), ([32, 8, 1], 4));
        assert_eq!(shape([16, 64, 1], Some(Batch::Rows), false), ([16, 64, 1], 1));
        assert_eq!(shape([4096, 4096, 9], None, false), ([1024, 1, 1], 1));
    }
}
