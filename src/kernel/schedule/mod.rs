//! How the iterations of a loop nest are shared among work-items.
//!
//! A [`Schedule`] is fixed when a kernel is written, and a [`Grid`] is chosen at each launch. The
//! generated loops cover every iteration on any grid, so the choice only affects speed and the
//! order of a reduction.

pub(crate) mod alignment;
mod batch;
pub(crate) mod crowding;
pub(crate) mod motion;
pub(crate) mod order;
pub(crate) mod reuse;
pub(crate) mod strides;
pub(crate) mod tile;

pub(crate) use batch::Batch;

/// The lanes of a work-group unless the user asks otherwise, and the most in one that reduces.
pub(crate) const LANES: u64 = 256;

/// Keeps work-item numbers well within 32 bits, in which some drivers compute them.
pub(super) const MOST_WORK_ITEMS: u64 = 1 << 30;

/// NVIDIA's limit on the second and third dimensions, which OpenCL has no way to ask for.
const MOST_GROUPS_ACROSS: u64 = 65_535;

/// Enough to even out the load, where more would cost time: in a reduction, and on a CPU.
const GROUPS_PER_UNIT: u64 = 32;

/// Fewer groups for each unit than this leave it idle, so they are not merged into batches.
const LEAST_GROUPS_PER_UNIT: u64 = 4;

/// The iterations for which a lane that strides earns its part in a group's reduction.
const ITERATIONS_PER_TREE: u64 = 16;

/// The partial results that one lane combines, in a group that goes on from those.
pub(crate) const PARTIALS_PER_LANE: u64 = 4;

/// The lanes that a GPU runs in step, whose accesses should be neighbours.
pub(crate) const WARP: u64 = 32;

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
    /// Whether it is known that no lane strides.
    pub(crate) spans: bool,
    /// The lanes that stay idle ahead of each row. Only a grid of [`Batch::Rows`] that spans them has any.
    pub(crate) lead: u64,
}

impl Grid {
    pub(crate) fn new(groups: [u64; 3], lanes: [u64; 3], run: u64) -> Self {
        Self { groups, lanes, run, spans: false, lead: 0 }
    }

    /// With as many of the `needed` groups as there may be, from the innermost dimension outwards.
    pub(super) fn towards(needed: [u64; 3], most: u64, lanes: [u64; 3], run: u64) -> Self {
        let mut groups_left = most;
        let groups = [0, 1, 2].map(|d| {
            let most = if d == 0 { groups_left } else { groups_left.min(MOST_GROUPS_ACROSS) };
            let groups = needed[d].min(most);
            groups_left /= groups;
            groups
        });
        Self { spans: groups == needed, ..Self::new(groups, lanes, run) }
    }

    /// The same with a `lead`, unless that would change a reduction or leave much of a row idle.
    pub(crate) fn with_lead(mut self, work: Work<'_>, lead: impl FnOnce() -> u64) -> Self {
        let is_free = !work.reduces && work.gangs.is_none();
        if is_free
            && work.batch == Some(Batch::Rows)
            && self.run > 1
            && self.lanes[0].is_multiple_of(WARP)
        {
            let lead = lead();
            let groups = (extents(work.trips)[0] + lead).div_ceil(self.lanes[0]);
            if groups - self.groups[0] <= self.groups[0] / 16 {
                (self.groups[0], self.lead) = (groups, lead);
            }
        }
        self
    }

    pub(crate) fn group_count(&self) -> u64 {
        self.groups.iter().product()
    }

    pub(crate) fn lane_count(&self) -> u64 {
        self.lanes.iter().product()
    }

    pub(crate) fn item_count(&self) -> u64 {
        self.group_count() * self.lane_count()
    }
}

impl Limits {
    /// The work-groups that keep the device busy. A launch that reduces has no more, unless it is large.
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

    /// The work-groups that combine this many partial results into fewer. None has more lanes than that.
    pub(crate) fn finishing_grid(self, limits: &Limits, partials: u64) -> Grid {
        let lanes = partials.min(LANES).min(limits.lanes).min(limits.extents[0]);
        let (groups, lanes) = match self {
            Self::Lanes => (partials.div_ceil(lanes * PARTIALS_PER_LANE), lanes),
            Self::Runs => (1, 1),
        };
        Grid::new([groups, 1, 1], [lanes, 1, 1], 0)
    }
}

/// The iterations along each dimension of a [`Schedule::Lanes`] grid.
pub(crate) fn extents(trips: &[u64]) -> [u64; 3] {
    let mut inner_first = trips.iter().rev().copied();
    [inner_first.next().unwrap_or(1), inner_first.next().unwrap_or(1), inner_first.product()]
}

fn lanes(limits: &Limits, work: Work<'_>) -> Grid {
    let extents = extents(work.trips);
    let lanes = match (work.batch, work.vector_length) {
        (Some(Batch::Rows), None) => group_for_rows(limits, work, extents),
        (Some(Batch::Single), None) if extents[0] >= 2 * LANES * limits.most_partials() => {
            group(limits, Work { vector_length: Some(2 * LANES), ..work }, extents)
        }
        _ => group(limits, work, extents),
    };
    let mut needed = [0, 1, 2].map(|d| extents[d].div_ceil(lanes[d]));
    let (all, mut run) = (needed.iter().product::<u64>(), 1);
    let (mut most_groups, grows) =
        (most_groups(limits, work, lanes), work.reduces && work.gangs.is_none());
    if grows {
        // Groups that start in order keep close together in memory. Those that stride drift apart.
        most_groups = (all / ITERATIONS_PER_TREE).clamp(most_groups, 16 * most_groups);
    }
    if let Some(batch) = work.batch
        && batch.suits(lanes, needed, most_groups)
        && all / batch.most() >= limits.compute_units * LEAST_GROUPS_PER_UNIT
    {
        run = batch.most();
        needed[batch.dimension()] = needed[batch.dimension()].div_ceil(run);
        let batched = needed.iter().product();
        // Rows that share their loads lose the most by that.
        if grows && batch == Batch::Rows && batched <= 64 * limits.most_partials() {
            most_groups = batched;
        }
    }
    Grid::towards(needed, most_groups, lanes, run)
}

/// A row that nearly fills its warps gets whole ones. In three dimensions a group takes two planes,
/// each of which finds in the cache what the other has loaded.
fn group_for_rows(limits: &Limits, work: Work<'_>, [across, down, planes]: [u64; 3]) -> [u64; 3] {
    let warps = across.min(LANES).next_multiple_of(WARP);
    let across = if warps - warps / 8 <= across { warps.max(across) } else { across };
    let whole = group(limits, work, [across, down, planes]);
    let [across, down, one] = whole;
    if one > 1 || planes == 1 || limits.extents[2] == 1 || across * down <= LANES / 2 {
        return whole;
    }
    let half = Work { vector_length: Some(limits.lanes.min(LANES) / 2), ..work };
    let [across, down, _] = group(limits, half, [across, down, 1]);
    // Smaller groups are a little faster, but would leave more partial results.
    [if across == LANES / 2 && !work.reduces { across / 2 } else { across }, down, 2]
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

fn runs(limits: &Limits, work: Work<'_>) -> Grid {
    let total: u64 = work.trips.iter().product();
    let most = if work.reduces { limits.most_partials() } else { MOST_RUNS };
    let run = total.div_ceil(work.gangs.unwrap_or(limits.most_partials()).clamp(1, most));
    Grid::new([total.div_ceil(run), 1, 1], [1; 3], run)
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
        assert_eq!(batched(Batch::Strided, &[1 << 18], None), ([1 << 10, 1, 1], 1));
        assert_eq!(batched(Batch::Single, &[1 << 28], None), ([1 << 19, 1, 1], 1));
        assert_eq!(batched(Batch::Single, &[1 << 18], None), ([1 << 10, 1, 1], 1));
        assert_eq!(batched(Batch::Rows, &[16382, 16382], None), ([64, 4096, 1], 4));
        assert_eq!(batched(Batch::Rows, &[16382, 16382], Some(63)), ([63, 1, 1], 1));
        assert_eq!(batched(Batch::Rows, &[1 << 21, 4], None), ([1, 1 << 15, 1], 1));
    }

    #[test]
    fn rows_get_whole_warps_and_two_planes_and_may_start_late() {
        let shape = |trips, lead| {
            let work = Work { batch: Some(Batch::Rows), ..plain(trips) };
            let grid = Schedule::Lanes.grid(&H100, work).with_lead(work, || lead);
            (grid.lanes, grid.groups[0], grid.lead)
        };
        assert_eq!(shape(&[510, 510, 510], 1), ([64, 1, 2], 8, 1));
        assert_eq!(shape(&[512, 512, 512], 1), ([64, 1, 2], 8, 0));
        assert_eq!(shape(&[999, 999, 62], 1), ([64, 2, 2], 1, 1));
        assert_eq!(shape(&[8192, 8192], 3), ([256, 1, 1], 33, 3));
        assert_eq!(shape(&[1 << 20, 33], 3), ([33, 7, 1], 1, 0));
    }

    #[test]
    fn a_large_reduction_has_more_groups_than_fill_the_device() {
        let groups = |batch, trips| {
            let work = Work { batch: Some(batch), reduces: true, ..plain(trips) };
            let grid = Schedule::Lanes.grid(&H100, work);
            (grid.group_count(), grid.spans)
        };
        assert_eq!(groups(Batch::Strided, &[1 << 23]), (4224, false));
        assert_eq!(groups(Batch::Strided, &[1 << 28]), (1 << 16, false));
        assert_eq!(groups(Batch::Rows, &[16382, 16382]), (1 << 18, true));
        assert_eq!(groups(Batch::Rows, &[1 << 20, 1 << 20]), (1 << 16, false));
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
                assert!(!reduces || grid.group_count() <= 64 * H100.most_partials());

                let grid = Schedule::Runs.grid(&H100, work);
                let total: u64 = trips.iter().product();
                assert!((1..=grid.run).contains(&(total - (grid.group_count() - 1) * grid.run)));
                assert!(!reduces || grid.group_count() <= H100.most_partials());
            }
        }
    }
}
