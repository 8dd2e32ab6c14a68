//! Where the arrays that have their sizes at launch lie, in a buffer that lasts for that launch.
//!
//! Under [`Schedule::Lanes`] the work-items' copies of one element are side by side, so that
//! neighbouring lanes read neighbouring words. A copy is in one piece under [`Schedule::Runs`],
//! and if a team shares it.

use super::ir::{ArrayId, Home, Kernel, Op, Stmt};
use super::schedule::{Grid, LANES, Limits, Schedule, WARP, Work};
use super::team::{Level, Teams};

/// Each array starts on such a boundary, where a GPU's widest loads do.
const ALIGNMENT: u64 = 256;

/// Keeps the copies of two CPU threads off each other's cache lines.
const LINE_BYTES: u64 = 128;

/// The lanes that a GPU's compute unit holds at once. More would only take memory.
const LANES_PER_UNIT: u64 = 2048;

/// Each copy of a total must be started and combined, so a CPU's unit gets few.
const TOTALS_PER_UNIT: u64 = 4;

/// One of a kernel's [`Home::Scratch`] and [`Home::Total`] arrays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scratch {
    pub(crate) array: ArrayId,
    /// The sequence whose length it has.
    pub(crate) sequence: usize,
    /// The scalars for each element of that.
    pub(crate) width: u64,
    pub(crate) is_total: bool,
    /// The kind of team that has one copy between its members.
    pub(crate) shared_by: Option<Level>,
    scalar_bytes: u64,
}

/// Where one array's copies are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub(crate) array: ArrayId,
    /// In bytes.
    pub(crate) offset: u64,
    /// The scalars from one copy to the next, where each is in one piece.
    pub(crate) pitch: u64,
}

impl Scratch {
    /// Those that the kernel uses.
    pub(crate) fn all(kernel: &Kernel, teams: Option<&Teams>) -> Vec<Self> {
        let mut is_used = vec![false; kernel.arrays.len()];
        kernel.visit(|stmt| {
            if let Stmt::Store { array, .. } | Stmt::Set(_, Op::Load { array, .. }) = stmt {
                is_used[array.index()] = true;
            }
        });
        let used = (0..).map(ArrayId).zip(&kernel.arrays).filter(|(id, _)| is_used[id.index()]);
        let each = used.filter_map(|(id, array)| {
            let (sequence, width, is_total) = match &array.home {
                Home::Scratch { sequence, extents } => (*sequence, extents.iter().product(), false),
                Home::Total { sequence, .. } => (*sequence, 1, true),
                _ => return None,
            };
            let shared_by = teams.and_then(|teams| Some(teams.arrays.get(&id)?.level));
            Some(Self {
                array: id,
                sequence,
                width,
                is_total,
                shared_by,
                scalar_bytes: array.ty.bytes() as u64,
            })
        });
        each.collect()
    }

    fn copies(&self, grid: &Grid) -> u64 {
        let dimensions = match self.shared_by {
            None => 0,
            Some(Level::Worker) => 1,
            Some(Level::Gang) => 2,
        };
        grid.group_count() * grid.lanes[dimensions..].iter().product::<u64>()
    }

    /// The size of one copy.
    fn bytes(&self, schedule: Schedule, lens: &[u64]) -> u64 {
        let bytes = lens[self.sequence] * self.width * self.scalar_bytes;
        if schedule == Schedule::Runs { bytes.next_multiple_of(LINE_BYTES) } else { bytes }
    }
}

/// For each sequence that has [`Home::Scratch`] copies, whether the kernel has a use for any.
pub(crate) fn written(kernel: &Kernel) -> Vec<Option<bool>> {
    let mut sequences = vec![None; kernel.sequences.len()];
    for array in &kernel.arrays {
        if let Home::Scratch { sequence, .. } = array.home {
            sequences[sequence] = Some(false);
        }
    }
    Scratch::all(kernel, None).iter().for_each(|used| sequences[used.sequence] = Some(true));
    sequences
}

/// The arrays of one launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand<'a> {
    pub(crate) arrays: &'a [Scratch],
    pub(crate) schedule: Schedule,
    pub(crate) lens: &'a [u64],
}

impl Demand<'_> {
    /// `work`, with few enough work-items that their copies fit in `budget` bytes, or with one.
    pub(crate) fn limit<'w>(&self, work: Work<'w>, limits: &Limits, budget: u64) -> Work<'w> {
        if self.arrays.is_empty() {
            return work;
        }
        let each: u64 = self.arrays.iter().map(|array| array.bytes(self.schedule, self.lens)).sum();
        let useful = match self.schedule {
            Schedule::Lanes => limits.compute_units * LANES_PER_UNIT,
            _ if self.arrays.iter().any(|array| array.is_total) => {
                limits.compute_units * TOTALS_PER_UNIT
            }
            Schedule::Runs => limits.most_partials(),
        };
        let most = (budget / each.max(1)).min(useful).max(1);
        let lanes = match self.schedule {
            // Narrow groups spread a few lanes over more of the units.
            Schedule::Lanes => {
                let spread = (most / limits.compute_units / WARP * WARP).clamp(WARP, LANES);
                work.vector_length.unwrap_or(spread).min(most)
            }
            Schedule::Runs => 1,
        };
        let gangs = work.gangs.unwrap_or(u64::MAX).min(most / lanes);
        Work { gangs: Some(gangs), vector_length: Some(lanes), ..work }
    }

    /// As `limit`, for a grid of teams, which stays one when any of its sizes is halved.
    pub(crate) fn limit_teams(&self, mut grid: Grid, limits: &Limits, budget: u64) -> Grid {
        if self.arrays.is_empty() {
            return grid;
        }
        let group = |grid: &Grid| Grid { groups: [1; 3], ..*grid };
        let bytes = |grid: &Grid| self.place(&group(grid)).1;
        for dimension in [2, 1, 0] {
            while bytes(&grid) > budget {
                let mut smaller = grid;
                smaller.lanes[dimension] = grid.lanes[dimension].div_ceil(2);
                if bytes(&smaller) == bytes(&grid) {
                    break;
                }
                grid = smaller;
            }
        }
        let useful = limits.compute_units * LANES_PER_UNIT / group(&grid).item_count();
        grid.groups[0] = grid.groups[0].min(useful).min(budget / bytes(&grid).max(1)).max(1);
        grid
    }

    /// Lays out the copies that a grid has, and gives the bytes that they take.
    pub(crate) fn place(&self, grid: &Grid) -> (Vec<Placed>, u64) {
        let mut end = 0_u64;
        let placed = self.arrays.iter().map(|scratch| {
            let (offset, bytes) =
                (end.next_multiple_of(ALIGNMENT), scratch.bytes(self.schedule, self.lens));
            end = offset + bytes * scratch.copies(grid);
            Placed { array: scratch.array, offset, pitch: bytes / scratch.scalar_bytes }
        });
        (placed.collect(), end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copies_fit_the_budget_unless_one_is_past_it() {
        let limits = Limits { compute_units: 132, lanes: 1024, extents: [1024, 1024, 64] };
        let arrays = [Scratch {
            array: ArrayId(0),
            sequence: 0,
            width: 3,
            is_total: false,
            shared_by: None,
            scalar_bytes: 8,
        }];
        let requests = [None, Some(1), Some(100), Some(u64::MAX)];
        let budget = 1 << 30;
        for (schedule, len) in [Schedule::Lanes, Schedule::Runs]
            .into_iter()
            .flat_map(|schedule| [0, 1, 1000, 1 << 22, 1 << 30].map(|len| (schedule, len)))
        {
            for (gangs, vector_length) in
                requests.into_iter().flat_map(|g| requests.map(|v| (g, v)))
            {
                let demand = Demand { arrays: &arrays, schedule, lens: &[len] };
                let trips = &[1 << 12, 1 << 12];
                let work = Work { trips, reduces: false, batch: None, gangs, vector_length };
                let teams = Grid::new([1 << 20, 1, 1], [32, 2, 3], 1);
                for grid in [
                    schedule.grid(&limits, demand.limit(work, &limits, budget)),
                    demand.limit_teams(teams, &limits, budget),
                ] {
                    assert!(grid.item_count() == 1 || demand.place(&grid).1 <= budget, "{grid:?}");
                }
            }
        }
    }
}
