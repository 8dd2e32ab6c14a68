//! Unroll-and-jam: a work-item runs a tile of iterations through their inner loops together, and
//! loads once what they share. Each iteration keeps its own order of operations.
//!
//! The result is an ordinary kernel, whose iterations are the tiles. `design/jam.md` has more.

mod copies;
mod cost;
mod variance;

use super::{Setting, given, registers};
use crate::kernel::ir::{CheckSet, Home, Kernel, Stmt};
use crate::kernel::layout::Form;
use crate::kernel::order::Order;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::Schedule;
use crate::kernel::schedule::{LANES, WARP};
use crate::kernel::simplify::simplify;
use crate::kernel::tile::Tile;
use cost::Cost;
use smallvec::SmallVec;
use variance::{Levels, Variance};

/// The copies along an outer loop and an inner one, the most first. Each that is used costs a build.
const SIZES: [[u64; 2]; 7] = [[8, 4], [4, 4], [2, 2], [4, 1], [1, 4], [2, 1], [1, 2]];

/// A tile lies along the innermost few loops of the device's order.
const MOST_LEVELS: usize = 3;

/// The tiles that keep a compute unit busy.
const TILES_PER_UNIT: u64 = 240;

/// How many iterations of one loop a tile has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Factor {
    pub(crate) level: usize,
    pub(crate) copies: u64,
}

/// A tile. Its levels differ, unless one has a single copy.
pub(crate) type Factors = [Factor; 2];

impl Factor {
    /// Whether it has several copies along one of `levels`.
    fn is_in(self, levels: Levels) -> bool {
        self.copies > 1 && levels >> self.level & 1 != 0
    }
}

/// The ways in which a kernel is worth jamming.
#[derive(Debug)]
pub(crate) struct Plan {
    /// Without its checks and guards.
    kernel: Kernel,
    /// Those. A launch must have proved them all, since a tile could not tell its earliest fault.
    pub(crate) omitted: CheckSet,
    /// The best first.
    pub(crate) tiles: Vec<Factors>,
    /// The level that lies on neighbouring lanes.
    lanes: usize,
    /// The levels along which copies would not be right.
    barred: Levels,
}

impl Plan {
    /// `None` if there is none.
    pub(crate) fn of(kernel: &Kernel, forms: &[Vec<Form>]) -> Option<Self> {
        // Which programs have fixed forms depends on their order, and a reduction's order must not.
        let loose = |&form| if let Form::Fixed { .. } = form { Form::Strided } else { form };
        let forms: &Vec<_> = &forms.iter().map(|axes| axes.iter().map(loose).collect()).collect();
        let mut plan = Self::without_tiles(kernel, forms)?;
        let order = Order::of(&plan.kernel, forms);
        let levels = &order.levels()[order.levels().len().saturating_sub(MOST_LEVELS)..];
        plan.lanes = *levels.last()?;
        let cost = Cost::of(&plan.kernel, &Variance::of(&plan.kernel));
        let mut all = Vec::new();
        let pairs = || (0..levels.len()).rev().flat_map(|b| (0..=b).rev().map(move |a| [a, b]));
        for copies in SIZES {
            let tiles = pairs()
                .filter(|[a, b]| (a == b) == copies.contains(&1))
                .map(|pair| [0, 1].map(|n| Factor { level: levels[pair[n]], copies: copies[n] }))
                .filter(|&tile| plan.allows(tile) && cost.pays(tile));
            all.extend(tiles);
        }
        plan.tiles = all;
        plan.tiles.sort_by(|&a, &b| cost.share(a).total_cmp(&cost.share(b)));
        (!plan.tiles.is_empty()).then_some(plan)
    }

    /// `None` if the kernel has no inner loop, or has anything that copies could not share.
    pub(crate) fn without_tiles(kernel: &Kernel, forms: &[Vec<Form>]) -> Option<Self> {
        let (mut omitted, mut loops, mut refused) = (CheckSet::default(), false, false);
        kernel.visit(|stmt| match *stmt {
            Stmt::Check { message, .. } => omitted.insert(message),
            Stmt::For { .. } | Stmt::Loop(_) => loops = true,
            Stmt::Print { .. } | Stmt::Atomic(_) => refused = true,
            _ => {}
        });
        let has_scratch = |home: &Home| matches!(home, Home::Scratch { .. } | Home::Total { .. });
        refused |= kernel.arrays.iter().any(|array| has_scratch(&array.home))
            || kernel.options.tiled > 0
            || kernel.counters.len() > Levels::BITS as usize;
        if refused || !loops || !registers::is_plain(kernel) {
            return None;
        }
        kernel.guarded().for_each(|array| omitted.insert_guard(array));
        let mut kernel = kernel.clone();
        given::apply(&mut kernel, Setting { omitted: &omitted, forms, schedule: Schedule::Lanes });
        simplify(&mut kernel);
        registers::apply(&mut kernel, &omitted);
        kernel.options.independent = false;
        let barred = Variance::of(&kernel).unjammable(&kernel);
        Some(Self { kernel, omitted, tiles: Vec::new(), lanes: 0, barred })
    }

    /// Whether the tile would be right, whatever it saves.
    pub(crate) fn allows(&self, tile: Factors) -> bool {
        !tile.iter().any(|factor| factor.is_in(self.barred))
    }

    /// The position of the best tile that leaves enough work-items for a device, and whole warps.
    pub(crate) fn choose(&self, trips: &[u64], compute_units: u64) -> Option<usize> {
        let total: u64 = trips.iter().product();
        let fits = |&Factor { level, copies }: &Factor| {
            copies == 1 || trips[level] / copies >= if level == self.lanes { WARP } else { 1 }
        };
        self.tiles.iter().position(|tile| {
            tile.iter().all(fits)
                && total / (tile[0].copies * tile[1].copies) >= compute_units * TILES_PER_UNIT
        })
    }

    /// The kernel whose iterations are these tiles. It has no checks.
    pub(crate) fn kernel(&self, tile: Factors) -> Kernel {
        let mut kernel = self.kernel.clone();
        copies::write(&mut kernel, tile);
        simplify(&mut kernel);
        kernel
    }
}

/// The shape of a work-group of tiles, whose lanes share loads along both loops too. `trips` are
/// those of the tiles, in the device's order.
pub(crate) fn group(trips: &[u64]) -> Option<Tile> {
    let [.., rows, columns] = *trips else { return None };
    Some(Tile { sizes: [columns.min(WARP), rows.min(LANES / columns.min(WARP)), 1], depth: 2 })
        .filter(|tile| tile.sizes[0] * tile.sizes[1] > LANES / 2)
}

/// Turns the trip counts of a launch into those of its tiles, and gives the parameters that these add.
///
/// Tile `t` has iterations `t`, `t + gap`, `t + 2 * gap`.., so neighbouring lanes stay neighbours.
pub(crate) fn divide(tile: Factors, trips: &mut [u64]) -> SmallVec<[Value; 4]> {
    let mut params = SmallVec::new();
    for Factor { level, copies } in tile {
        params.push(trips[level].into());
        trips[level] = trips[level].div_ceil(copies);
        params.push(trips[level].into());
    }
    params
}
