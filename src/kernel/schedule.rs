//! How the iterations of a loop nest are shared among work-items.
//!
//! A [`Schedule`] is fixed when a kernel is written, and a [`Grid`] is chosen at each launch. The
//! generated loops cover every iteration on any grid, so the choice only affects speed and the
//! order of a reduction.

use super::ir::{Kernel, Stmt};

/// The lanes of a work-group unless the user asks otherwise, and the most in one that reduces.
pub(crate) const LANES: u64 = 256;

/// Keeps work-item numbers well within 32 bits, in which some drivers compute them.
pub(super) const MOST_WORK_ITEMS: u64 = 1 << 30;

/// NVIDIA's limit on the second and third dimensions, which OpenCL has no way to ask for.
const MOST_GROUPS_ACROSS: u64 = 65_535;

/// Enough to even out the load, where more would cost time: in a reduction, and on a CPU.
const GROUPS_PER_UNIT: u64 = 32;

/// The lanes that a GPU runs in step, whose accesses should be neighbours.
pub(crate) const WARP: u64 = 32;

/// A body with more statements than this gains too little from batches to be compiled for them.
const MOST_BATCHED_STATEMENTS: usize = 128;

/// PoCL compiles a kernel again for a grid of 65,535 or more.
const MOST_RUNS: u64 = 1 << 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// For GPUs. Neighbouring lanes take neighbouring iterations of the innermost loop. The next
    /// loop is the grid's second dimension, and all the others together are its third. Each lane
    /// strides by the size of the grid, and may take a [`Batch`] at each stride.
    Lanes,
    /// For CPUs. A work-group is one work-item, which takes consecutive iterations.
    Runs,
}

/// What a device allows one kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) compute_units: u64,
    /// The most work-items in a group.
    pub(crate) lanes: u64,
    /// The most along each dimension of a group.
    pub(crate) extents: [u64; 3],
}

/// What one launch has to run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work<'a> {
    /// In the kernel's `Order`, outermost first. None is 0, and their product fits.
    pub(crate) trips: &'a [u64],
    pub(crate) reduces: bool,
    pub(crate) batch: Option<Batch>,
    pub(crate) gangs: Option<u64>,
    pub(crate) vector_length: Option<u64>,
}

/// An NDRange. Dimension 0 is the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub(crate) groups: [u64; 3],
    pub(crate) lanes: [u64; 3],
    /// Under [`Schedule::Runs`], the iterations of each work-item but the last. Under
    /// [`Schedule::Lanes`], those of a batch.
    pub(crate) run: u64,
}

impl Grid {
    pub(crate) fn group_count(&self) -> u64 {
        self.groups.iter().product()
    }

    pub(crate) fn item_count(&self) -> u64 {
        self.group_count() * self.lanes.iter().product::<u64>()
    }
}

impl Limits {
    /// The most work-groups in a launch that reduces. Each leaves one partial result.
    pub(crate) fn most_partials(&self) -> u64 {
        (self.compute_units * GROUPS_PER_UNIT).clamp(1, MOST_RUNS)
    }
}

impl Schedule {
    pub(crate) fn grid(self, limits: &Limits, work: Work<'_>) -> Grid {
        match self {
            Self::Lanes => lanes(limits, work),
            Self::Runs => runs(limits, work),
        }
    }

    /// The one work-group that combines this many partial results. It has no more lanes than that.
    pub(crate) fn finishing_grid(self, limits: &Limits, partials: u64) -> Grid {
        let lanes = match self {
            Self::Lanes => partials.min(LANES).min(limits.lanes).min(limits.extents[0]),
            Self::Runs => 1,
        };
        Grid { groups: [1; 3], lanes: [lanes, 1, 1], run: 0 }
    }
}

/// The iterations along each dimension of a [`Schedule::Lanes`] grid.
pub(crate) fn extents(trips: &[u64]) -> [u64; 3] {
    let mut inner_first = trips.iter().rev().copied();
    [inner_first.next().unwrap_or(1), inner_first.next().unwrap_or(1), inner_first.product()]
}

/// Iterations that a lane takes at once. Their loads overlap, and they share the cost of starting
/// the lane, which in a short body is as much as the body's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Batch {
    /// In a single loop: a group's width apart, so that neighbouring lanes stay neighbours.
    Strided,
    /// In a nest: down consecutive rows, so that a stencil uses again what it has loaded.
    Rows,
}

impl Batch {
    /// `None` unless the body is short and straight.
    pub(crate) fn of(kernel: &Kernel) -> Option<Self> {
        let (mut statements, mut straight) = (0, true);
        kernel.visit(|stmt| {
            statements += 1;
            straight &= !matches!(
                stmt,
                Stmt::Loop(_) | Stmt::For { .. } | Stmt::Call(_) | Stmt::Print { .. }
            );
        });
        match kernel.counters.len() {
            _ if !straight || statements > MOST_BATCHED_STATEMENTS => None,
            0 => None,
            1 => Some(Self::Strided),
            _ => Some(Self::Rows),
        }
    }

    /// The dimension of the grid that it lies along.
    pub(crate) fn dimension(self) -> usize {
        usize::from(self == Self::Rows)
    }

    /// A warp that spans rows would lose its neighbours. And a lane stops at a fault, so it must take
    /// its iterations in order, which it would not if it also strode along the rows of a batch.
    pub(super) fn suits(self, lanes: [u64; 3], needed_groups: [u64; 3], most_groups: u64) -> bool {
        self == Self::Strided
            || (lanes[1] == 1 || lanes[0] >= WARP) && needed_groups[0] <= most_groups
    }

    /// The most iterations in one. Both are the fastest of 2, 4 and 8 on an H100.
    pub(crate) fn most(self) -> u64 {
        match self {
            Self::Strided => 2,
            Self::Rows => 4,
        }
    }
}

fn lanes(limits: &Limits, work: Work<'_>) -> Grid {
    let extents = extents(work.trips);
    let lanes = group(limits, work, extents);
    let most_groups = most_groups(limits, work, lanes);
    let mut needed = [0, 1, 2].map(|d| extents[d].div_ceil(lanes[d]));
    let mut run = 1;
    if let Some(batch) = work.batch.filter(|batch| batch.suits(lanes, needed, most_groups)) {
        let spare = needed.iter().product::<u64>() / limits.most_partials();
        run = spare.clamp(1, batch.most());
        needed[batch.dimension()] = needed[batch.dimension()].div_ceil(run);
    }
    Grid { groups: groups(needed, most_groups), lanes, run }
}

/// The lanes of a group, which fills `shape` from the innermost dimension outwards.
pub(super) fn group(limits: &Limits, work: Work<'_>, shape: [u64; 3]) -> [u64; 3] {
    let most_lanes = if work.reduces { limits.lanes.min(LANES) } else { limits.lanes };
    let mut lanes_left = work.vector_length.unwrap_or(LANES).clamp(1, most_lanes);
    [0, 1, 2].map(|d| {
        let lanes = lanes_left.min(shape[d]).min(limits.extents[d]);
        lanes_left /= lanes;
        lanes
    })
}

pub(super) fn most_groups(limits: &Limits, work: Work<'_>, lanes: [u64; 3]) -> u64 {
    let most = match work.reduces {
        true => limits.most_partials(),
        false => MOST_WORK_ITEMS / lanes.iter().product::<u64>(),
    };
    work.gangs.unwrap_or(most).clamp(1, most)
}

/// As many of the `needed` groups as there may be, from the innermost dimension outwards.
pub(super) fn groups(needed: [u64; 3], most: u64) -> [u64; 3] {
    let mut groups_left = most;
    [0, 1, 2].map(|d| {
        let most = if d == 0 { groups_left } else { groups_left.min(MOST_GROUPS_ACROSS) };
        let groups = needed[d].min(most);
        groups_left /= groups;
        groups
    })
}

fn runs(limits: &Limits, work: Work<'_>) -> Grid {
    let total: u64 = work.trips.iter().product();
    let most = if work.reduces { limits.most_partials() } else { MOST_RUNS };
    let run = total.div_ceil(work.gangs.unwrap_or(limits.most_partials()).clamp(1, most));
    Grid { groups: [total.div_ceil(run), 1, 1], lanes: [1; 3], run }
}

#[cfg(test)]
mod tests {
    use super::*;

    const H100: Limits = Limits { compute_units: 132, lanes: 1024, extents: [1024, 1024, 64] };

    fn plain(trips: &[u64]) -> Work<'_> {
        Work { trips, reduces: false, batch: None, gangs: None, vector_length: None }
    }

    #[test]
    fn a_plain_loop_gets_one_lane_for_each_iteration() {
        let grid = Schedule::Lanes.grid(&H100, plain(&[1 << 28]));
        assert_eq!((grid.groups, grid.lanes), ([1 << 20, 1, 1], [256, 1, 1]));
        let grid = Schedule::Lanes.grid(&H100, plain(&[1000, 4]));
        assert_eq!((grid.groups, grid.lanes), ([1, 16, 1], [4, 64, 1]));
    }

    #[test]
    fn batches_leave_enough_groups_to_fill_the_device() {
        let batched = |batch, trips, gangs| {
            let grid =
                Schedule::Lanes.grid(&H100, Work { batch: Some(batch), gangs, ..plain(trips) });
            (grid.groups, grid.run)
        };
        assert_eq!(batched(Batch::Strided, &[1 << 28], None), ([1 << 19, 1, 1], 2));
        assert_eq!(batched(Batch::Strided, &[1 << 20], None), ([1 << 12, 1, 1], 1));
        assert_eq!(batched(Batch::Rows, &[16382, 16382], None), ([64, 4096, 1], 4));
        assert_eq!(batched(Batch::Rows, &[16382, 16382], Some(63)), ([63, 1, 1], 1));
        assert_eq!(batched(Batch::Rows, &[1 << 21, 4], None), ([1, 1 << 15, 1], 1));
    }

    #[test]
    fn every_request_gives_a_grid_that_the_device_allows() {
        let nests: [&[u64]; 7] = [
            &[],
            &[1],
            &[u64::MAX],
            &[1 << 40, 1],
            &[1 << 33, 1, 1],
            &[7, 1 << 20, 3, 300],
            &[5, 5],
        ];
        let requests = [None, Some(1), Some(7), Some(5000), Some(u64::MAX)];
        for (trips, reduces) in nests.into_iter().flat_map(|nest| [(nest, false), (nest, true)]) {
            for (gangs, vector_length) in
                requests.into_iter().flat_map(|g| requests.map(|v| (g, v)))
            {
                let batch = Some(if trips.len() > 1 { Batch::Rows } else { Batch::Strided });
                let work = Work { trips, reduces, batch, gangs, vector_length };
                let grid = Schedule::Lanes.grid(&H100, work);
                let lanes: u64 = grid.lanes.iter().product();
                assert!((1..=if reduces { LANES } else { 1024 }).contains(&lanes), "{work:?}");
                assert!(grid.lanes[2] <= 64 && grid.groups[1].max(grid.groups[2]) <= 65_535);
                assert!((1..=MOST_WORK_ITEMS).contains(&(lanes * grid.group_count())), "{work:?}");
                assert!(!reduces || grid.group_count() <= H100.most_partials());

                let grid = Schedule::Runs.grid(&H100, work);
                let total: u64 = trips.iter().product();
                assert!((1..=grid.run).contains(&(total - (grid.group_count() - 1) * grid.run)));
                assert!(!reduces || grid.group_count() <= H100.most_partials());
            }
        }
    }
}
