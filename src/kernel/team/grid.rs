//! The sizes of the teams, chosen at each launch.
//!
//! A work-group's three dimensions are the lanes of a worker, the workers of a gang, and its gangs.

use crate::kernel::schedule::{Grid, LANES, Limits, MOST_WORK_ITEMS, WARP, Work};

/// Local memory that shared arrays may not take. It covers a word for each of 1,024 lanes, or a word
/// for each of [`LANES`] and the trees of the construct's reductions.
const RESERVED_WORDS: u64 = 2048;

/// The most work-items in a group, on any device.
const MOST_LANES: u64 = 1024;

/// The work-items of a group that holds several gangs. A group's place on the device is not freed
/// until its last gang ends, which favours small ones.
const GROUP_OF_GANGS: u64 = 128;

/// A gang gets a lane for this many words of its arrays, so that what fits in local memory at once
/// has enough lanes to keep the device busy.
const WORDS_PER_LANE: u64 = 8;

/// What a device offers to teams.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Support {
    /// The largest team that can have a barrier without being a whole work-group.
    pub(crate) warp: u64,
    pub(crate) local_bytes: u64,
}

impl Support {
    pub(super) fn words_for_arrays(self) -> u64 {
        (self.local_bytes / 8).saturating_sub(RESERVED_WORDS)
    }
}

/// What decides the sizes of one kernel's teams, apart from the launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub(crate) support: Support,
    /// Whether a gang's workers share any loop. If not, a worker is a gang of its own.
    pub(super) has_workers: bool,
    /// Whether a worker is a team, with barriers of its own.
    pub(super) is_nested: bool,
    /// No loop that lanes share has more.
    pub(super) most_trips: u64,
    /// The shared arrays of one gang, in 64-bit words.
    pub(crate) gang_words: u64,
    /// Those of one worker.
    pub(crate) worker_words: u64,
}

fn power_at_most(n: u64) -> u64 {
    1 << n.max(1).ilog2()
}

/// The power of two that stands for a size: the next one up, unless that is more than `most`.
fn rounded(size: u64, most: u64) -> u64 {
    size.clamp(1, power_at_most(most)).next_power_of_two()
}

impl Shape {
    pub(super) fn new(support: Support) -> Self {
        Self {
            support,
            has_workers: false,
            is_nested: false,
            most_trips: 1,
            gang_words: 0,
            worker_words: 0,
        }
    }

    pub(crate) fn grid(&self, limits: &Limits, work: Work<'_>, workers: Option<u64>) -> Grid {
        let iterations: u64 = work.trips.iter().product();
        let most = limits.lanes.min(if work.reduces { LANES } else { MOST_LANES });
        let (own_workers, outer_workers) =
            if self.has_workers { (workers, None) } else { (None, workers) };
        let (lanes, workers) = self.wishes(limits, iterations, work.vector_length, own_workers);

        let room = self.support.words_for_arrays();
        let fitting = |room: u64, each: u64| room.checked_div(each).unwrap_or(u64::MAX);
        let lanes = rounded(lanes, most.min(limits.extents[0]));
        let most_workers = match self.is_nested && lanes > self.support.warp {
            true => 1,
            false => fitting(room - self.gang_words, self.worker_words),
        };
        let workers = rounded(workers, most_workers.min(most / lanes).min(limits.extents[1]));

        let size = lanes * workers;
        let wanted = work.gangs.map(|gangs| gangs.saturating_mul(outer_workers.unwrap_or(1)));
        let all_gangs = wanted.unwrap_or(iterations).clamp(1, iterations);
        let gangs = match size <= self.support.warp {
            true => (outer_workers.unwrap_or(GROUP_OF_GANGS / size))
                .min(fitting(room, self.gang_words + workers * self.worker_words))
                .min((most / size).min(limits.extents[2]))
                .clamp(1, all_gangs),
            false => 1,
        };

        let groups =
            if all_gangs == iterations { all_gangs.div_ceil(gangs) } else { all_gangs / gangs };
        let most_groups = match work.reduces {
            true => limits.most_partials(),
            false => MOST_WORK_ITEMS / (size * gangs),
        };
        Grid::new([groups.min(most_groups), 1, 1], [lanes, workers, gangs], 1)
    }

    /// The lanes of a worker and the workers of a gang, before the device's limits.
    fn wishes(
        &self,
        limits: &Limits,
        iterations: u64,
        lanes: Option<u64>,
        workers: Option<u64>,
    ) -> (u64, u64) {
        // A warp for each gang, or more where the gangs are too few to fill the device.
        let filling = WARP * limits.most_partials() / iterations;
        let by_memory = (self.gang_words + self.worker_words) / WORDS_PER_LANE;
        let gang = power_at_most(filling.max(by_memory).clamp(WARP, LANES));
        if !self.is_nested {
            let workers = workers.unwrap_or(1);
            return (lanes.unwrap_or((gang / workers).min(self.most_trips)), workers);
        }
        // Without warps there can be several workers, or several lanes, but not both.
        let has_both = self.support.warp > 1 || workers.is_some();
        let usual = if has_both { self.support.warp } else { gang };
        let lanes = lanes.unwrap_or(usual.min(self.most_trips));
        (lanes, workers.unwrap_or(gang / rounded(lanes, gang)))
    }

    /// What a group of `grid` needs: its gangs' arrays, its workers', and then a team's `room`.
    pub(crate) fn local_bytes(&self, grid: &Grid) -> u64 {
        let [lanes, workers, gangs] = grid.lanes;
        let exchanged = if lanes * workers > self.support.warp { lanes * workers } else { 0 };
        8 * (gangs * (self.gang_words + workers * self.worker_words) + 1 + exchanged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const H100: Limits = Limits { compute_units: 132, lanes: 1024, extents: [1024, 1024, 64] };
    const WARPS: Support = Support { warp: 32, local_bytes: 48 << 10 };
    const PORTABLE: Support = Support { warp: 1, local_bytes: 32 << 10 };

    fn work(trips: &[u64]) -> Work<'_> {
        Work { trips, reduces: false, batch: None, gangs: None, vector_length: None }
    }

    #[test]
    fn a_gang_is_a_warp_unless_gangs_are_few_or_its_loops_are_short() {
        let shape = Shape { most_trips: u64::MAX, ..Shape::new(WARPS) };
        assert_eq!(shape.grid(&H100, work(&[75_000]), None).lanes, [32, 1, 4]);
        assert_eq!(shape.grid(&H100, work(&[100]), None).lanes, [256, 1, 1]);
        let short = Shape { most_trips: 3, ..shape };
        assert_eq!(short.grid(&H100, work(&[75_000]), None).lanes, [4, 1, 32]);
        let long = Work { vector_length: Some(128), ..work(&[75_000]) };
        assert_eq!(shape.grid(&H100, long, None).lanes, [128, 1, 1]);
    }

    #[test]
    fn every_request_gives_teams_that_can_have_their_barriers() {
        let requests = [None, Some(1), Some(3), Some(32), Some(100), Some(u64::MAX)];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let support = [WARPS, PORTABLE][random.usize(..2)];
            let (room, is_nested) = (support.words_for_arrays(), random.bool());
            let gang_words = random.u64(..=room) >> random.u32(..16);
            let shape = Shape {
                support,
                has_workers: is_nested || random.bool(),
                is_nested,
                most_trips: (u64::MAX >> random.u32(..64)).max(1),
                gang_words,
                worker_words: random.u64(..=room - gang_words) >> random.u32(..16),
            };
            let [gangs, workers, vector_length] = [(); 3].map(|()| requests[random.usize(..6)]);
            let trips = [u64::MAX >> random.u32(..64)];
            let work = Work { reduces: random.bool(), gangs, vector_length, ..work(&trips) };
            let limits = Limits { lanes: [1024, 896, 20][random.usize(..3)], ..H100 };

            let grid = shape.grid(&limits, work, workers);
            let [lanes, workers, gangs] = grid.lanes;
            let group = lanes * workers * gangs;
            let sound = lanes.is_power_of_two()
                && workers.is_power_of_two()
                && (lanes * workers <= support.warp || gangs == 1)
                && (lanes <= support.warp || workers == 1 || !is_nested)
                && (group <= limits.lanes && gangs <= 64)
                && (1..=MOST_WORK_ITEMS).contains(&(group * grid.group_count()))
                && (!work.reduces || group <= LANES && grid.group_count() <= H100.most_partials())
                && shape.local_bytes(&grid) <= support.local_bytes;
            assert!(sound, "{grid:?} for {shape:?}, {work:?}");
        }
    }
}
