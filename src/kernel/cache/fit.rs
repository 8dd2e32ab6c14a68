//! The grid of one launch of a kernel that stages, and the shape of each window in local memory.

use super::{Plan, Window};
use crate::kernel::analyse::Footprint;
use crate::kernel::ir::Arguments;
use crate::kernel::schedule::tile::Tile;
use crate::kernel::schedule::{self, Grid, LANES, Limits, WARP, Work};

/// The most iterations that a lane takes after one staging.
pub(crate) const LONGEST_RUN: u64 = 4;

/// Keeps [`Field::Reciprocal`] exact.
const MOST_SLOTS: u64 = 1 << 15;

/// Ranges that have no more elements than this between them are staged as one.
const SMALL_GAP: u64 = 3;

/// The room for a range whose length the host cannot tell, in elements for each lane.
const UNKNOWN_PER_LANE: u64 = 8;

/// One number of a window. Element `k` of its row `r` is the sequence's at `first + r * pitch + k`,
/// where `first` is the start of the first lane's range, plus the shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// Where it starts in a team's room, in 64-bit words.
    Offset,
    /// The words of one team's room.
    Room,
    /// The elements that each column has room for.
    Slots,
    Rows,
    Pitch,
    /// 1 if iterations along this dimension of a tile are in consecutive rows, and else 0.
    RowStep(usize),
    /// The extent on an axis.
    Count(usize),
    /// `mul_hi(2 * k, this)` is `k` over that extent.
    Reciprocal(usize),
    /// On an axis, from the start of the first lane's range to the least of any lane's.
    Shift(usize),
    /// How much longer than the first lane's range the union is, on the first axis.
    Spread,
    /// Unused slots after each run along the last axis, which spread a column over the banks.
    Padding,
}

/// What a launch knows.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub(crate) arguments: Arguments<'a>,
    pub(crate) footprints: &'a [Footprint],
    /// The length of an inner axis of a sequence, if all members have the same.
    pub(crate) member_len: &'a dyn Fn(usize, usize) -> Option<u64>,
    /// The iterations that stage together, along the two innermost loops.
    pub(crate) tile: [u64; 2],
    /// The work-items that do.
    pub(crate) lanes: u64,
    /// The bytes that they have.
    pub(crate) room: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Fit {
    boxes: Vec<Shape>,
    /// What all the windows of one team take.
    pub(crate) bytes: u64,
}

#[derive(Clone, Debug, Default)]
struct Shape {
    offset: u64,
    rows: u64,
    pitch: i64,
    row_dimension: Option<usize>,
    counts: Vec<u64>,
    shifts: Vec<i64>,
    spread: u64,
}

impl Plan {
    /// The grid of a kernel without teams. A lane's run lies along the second dimension, if there
    /// is one, and a group's width apart. Gives the iterations that a group covers too.
    pub(crate) fn grid(
        &self,
        limits: &Limits,
        work: Work<'_>,
        tile: Option<Tile>,
    ) -> (Grid, [u64; 2]) {
        let (extents, along) = (schedule::extents(work.trips), usize::from(work.trips.len() > 1));
        let may_run = !self.votes();
        let (lanes, run) = match tile {
            Some(tile) => {
                let tile = Tile { sizes: [tile.sizes[0], tile.sizes[1], 1], ..tile };
                let lanes = tile.group(limits, work, if may_run { LONGEST_RUN } else { 1 });
                (lanes, tile.sizes[along].div_ceil(lanes[along]).min(LONGEST_RUN))
            }
            None => {
                let width = (work.vector_length.unwrap_or(LANES) / extents[1]).max(WARP);
                let lanes = schedule::group(limits, work, [width.min(extents[0]), extents[1], 1]);
                let groups = extents.iter().product::<u64>() / lanes.iter().product::<u64>();
                let most = extents[along].div_ceil(lanes[along]).min(LONGEST_RUN);
                (lanes, (groups / limits.most_partials()).clamp(1, most))
            }
        };
        let (run, mut covered) = (if may_run { run } else { 1 }, lanes);
        covered[along] *= run;
        let needed = [0, 1, 2].map(|d| extents[d].div_ceil(covered[d]));
        let most = schedule::most_groups(limits, work, lanes).min(self.most_groups(limits));
        (Grid::towards(needed, most, lanes, run), [covered[0], covered[1]])
    }

    /// A window that never moves is filled once by each group, which favours few groups.
    pub(crate) fn most_groups(&self, limits: &Limits) -> u64 {
        let stays = self.windows.iter().any(|window| !window.probe.varies && !window.in_loop);
        if stays { limits.most_partials() } else { u64::MAX }
    }

    /// Shares the room among the windows, the smallest first.
    pub(crate) fn fit(&self, given: Given<'_>) -> Fit {
        let wanted: Vec<_> = self.windows.iter().map(|window| window.union(given)).collect();
        let bytes = |number: usize, shape: &Shape| {
            shape.slots().saturating_mul(self.windows[number].element_bytes())
        };
        let mut order: Vec<_> = (0..wanted.len()).collect();
        order
            .sort_by_key(|&number| wanted[number].as_ref().map_or(0, |shape| bytes(number, shape)));

        let mut fit = Fit { boxes: vec![Shape::default(); wanted.len()], bytes: 0 };
        for (position, &number) in order.iter().enumerate() {
            let (window, share) =
                (&self.windows[number], (given.room - fit.bytes) / (order.len() - position) as u64);
            let slots = ((share & !15) / window.element_bytes()).min(MOST_SLOTS);
            match wanted[number]
                .as_ref()
                .map_err(|&why| why)
                .and_then(|whole| Ok((whole, whole.cut(slots)?)))
            {
                Ok((whole, shape)) => {
                    let (name, staged, all) = (&window.name, shape.elements(), whole.elements());
                    let (offset, bytes) = (fit.bytes / 8, bytes(number, &shape));
                    tracing::debug!(target: "acc", line = %self.line, bytes, "`cache({name})` is staged: {staged} of {all} elements");
                    fit.bytes += bytes.next_multiple_of(16);
                    fit.boxes[number] = Shape { offset, ..shape };
                }
                Err(why) => self.decline(&window.name, why),
            }
        }
        fit
    }
}

impl Window {
    fn element_bytes(&self) -> u64 {
        self.columns.iter().map(|column| column.bytes).sum()
    }

    /// The box that holds the ranges of all of a tile's iterations. It is measured in the middle of
    /// the nest, where no range is cut short by an edge.
    fn union(&self, given: Given<'_>) -> Result<Shape, &'static str> {
        let (trips, unknown) = (given.arguments.trips, given.lanes * UNKNOWN_PER_LANE);
        let middle: Vec<_> = trips.iter().map(|trips| (trips - 1) / 2).collect();
        let member_len = |sequence, axis| (given.member_len)(sequence, axis).unwrap_or(unknown);
        let at = |counters: &[u64]| self.probe.ranges(given.arguments, counters, member_len);
        let first = at(&middle);
        let neighbours: Vec<_> = (0..2)
            .filter(|&d| given.tile[d] > 1 && self.probe.varies && trips[trips.len() - 1 - d] > 1)
            .map(|d| {
                let mut counters = middle.clone();
                counters[trips.len() - 1 - d] += 1;
                (d, at(&counters))
            })
            .collect();

        let mut shape = Shape { rows: 1, ..Shape::default() };
        for (axis, &[start, end]) in first.iter().enumerate() {
            let step = |(d, ranges): &(usize, Vec<[i64; 2]>)| {
                (*d, ranges[axis][0].saturating_sub(start), ranges[axis][1].saturating_sub(end))
            };
            let mut steps: Vec<_> = neighbours.iter().map(step).collect();
            steps.sort_by_key(|step| step.1.unsigned_abs());
            let (own, mut shift, mut spread) =
                (end.saturating_sub(start).max(0) as u64, 0_i64, 0_u64);
            for (d, of_start, of_end) in steps {
                let (others, gap) = (given.tile[d] as i64 - 1, of_start.unsigned_abs());
                if !self.has_rows || gap <= own.saturating_add(spread).saturating_add(SMALL_GAP) {
                    let back = of_start.min(0).saturating_mul(others);
                    let on = of_start.max(of_end).max(0).saturating_mul(others);
                    shift = shift.saturating_add(back);
                    spread = spread.saturating_add(on.abs_diff(back));
                } else if shape.row_dimension.replace(d).is_none() {
                    (shape.rows, shape.pitch) = (given.tile[d], of_start);
                } else {
                    return Err("the lanes' ranges are far apart along both loops");
                }
            }
            let own = if self.probe.loads { own.max(unknown) } else { own };
            if own == 0 {
                return Err("its range is empty, or the loop would read little of it");
            }
            shape.spread = if axis == 0 { spread } else { shape.spread };
            shape.counts.push(own.saturating_add(spread));
            shape.shifts.push(shift);
        }
        let touched = &given.footprints[self.sequence].touched;
        shape.counts[0] = shape.counts[0].min(touched.end.saturating_sub(touched.start));
        if shape.counts[0] == 0 { Err("this launch reads none of it") } else { Ok(shape) }
    }
}

impl Shape {
    fn elements(&self) -> u64 {
        self.counts.iter().fold(self.rows, |all, &count| all.saturating_mul(count))
    }

    fn padding(&self) -> u64 {
        self.counts.last().map_or(0, |&last| u64::from(last % 2 == 0 && self.elements() > last))
    }

    fn slots(&self) -> u64 {
        let runs = self.counts.last().map_or(0, |last| self.elements() / last);
        self.elements().saturating_add(runs * self.padding())
    }

    /// As much as fits, less the end of its outermost extent, unless that is not worth copying.
    fn cut(&self, slots: u64) -> Result<Self, &'static str> {
        let mut shape = self.clone();
        if self.slots() > slots {
            let outermost = if self.rows > 1 { &mut shape.rows } else { &mut shape.counts[0] };
            let fitting = slots / (self.slots() / *outermost);
            if fitting == 0 || fitting < *outermost / 2 {
                return Err("less than half of it fits in local memory");
            }
            *outermost = fitting;
        }
        Ok(shape)
    }
}

impl Fit {
    /// A window that is not staged has extents of 0.
    pub(crate) fn word(&self, window: usize, field: Field) -> u64 {
        let shape = &self.boxes[window];
        let count = |axis: usize| shape.counts.get(axis).copied().unwrap_or(0);
        match field {
            Field::Offset => shape.offset,
            Field::Room => self.bytes / 8,
            Field::Slots => shape.slots(),
            Field::Rows => shape.rows,
            Field::Pitch => shape.pitch as u64,
            Field::RowStep(dimension) => u64::from(shape.row_dimension == Some(dimension)),
            Field::Count(axis) => count(axis),
            Field::Reciprocal(axis) => (1 << 31) / count(axis).max(1) + 1,
            Field::Shift(axis) => shape.shifts.get(axis).map_or(0, |&shift| shift as u64),
            Field::Spread => shape.spread.min(MOST_SLOTS),
            Field::Padding => shape.padding(),
        }
    }
}
