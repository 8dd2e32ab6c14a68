//! The shape of a work-item's tile and of its work-group, and the launches that it suits.

use super::variance::Levels;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::WARP;
use crate::kernel::schedule::tile::Tile;
use smallvec::SmallVec;

/// The tiles that keep a compute unit busy, if each waits for its own loads.
const TILES_PER_UNIT: u64 = 448;

/// The same, if groups stage.
const STAGED_TILES_PER_UNIT: u64 = 112;

/// Shorter loops do better in the plain kernel, which is specialised on their lengths.
const LEAST_REPEATS: u64 = 4;

/// The lanes of a group that does not stage. Tiles take many registers, and small groups pack better.
const LANES: u64 = 128;

/// How one loop is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Factor {
    pub(crate) level: usize,
    /// The iterations of a tile along it.
    pub(crate) copies: u64,
    /// The lanes along it of a group that stages, a power of two. Otherwise 1.
    pub(crate) lanes: u64,
}

impl Factor {
    /// Whether it has several copies along one of `levels`.
    pub(super) fn is_in(self, levels: Levels) -> bool {
        self.copies > 1 && levels >> self.level & 1 != 0
    }
}

/// An outer loop and an inner one. They differ, unless one factor has a single copy and a single lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tiling(pub(crate) [Factor; 2]);

impl Tiling {
    /// The iterations of a tile.
    pub(crate) fn copies(self) -> u64 {
        self.0[0].copies * self.0[1].copies
    }

    /// The lanes that its groups must have, if it is more than 1.
    pub(crate) fn lanes(self) -> u64 {
        self.0[0].lanes * self.0[1].lanes
    }

    pub(crate) fn stages(self) -> bool {
        self.lanes() > 1
    }

    /// Whether it leaves whole warps and groups, and enough of them for a device, and is worth its
    /// while where an iteration's statements each run `repeats` times on average.
    pub(super) fn suits(self, trips: &[u64], repeats: u64, compute_units: u64) -> bool {
        if repeats < if self.copies() == 1 { self.lanes() / 4 } else { LEAST_REPEATS } {
            return false;
        }
        let is_filled = |&Factor { level, copies, lanes }: &Factor| {
            let is_across = level + 1 == trips.len() && copies > 1 && !self.stages();
            trips[level] / copies >= if is_across { WARP } else { lanes }
        };
        let per_unit = match self.stages() {
            _ if self.copies() == 1 => 0,
            true => STAGED_TILES_PER_UNIT,
            false => TILES_PER_UNIT,
        };
        // Whole groups must not make more iterations than can be counted.
        let enough = compute_units * per_unit..u64::MAX / 4;
        self.0.iter().all(is_filled)
            && enough.contains(&(trips.iter().product::<u64>() / self.copies()))
    }

    /// Turns a launch's trip counts into those of its tiles, in whole groups. Gives each factor's old
    /// count and its gap: tile `t` has iterations `t`, `t + gap`, `t + 2 * gap`.., so that neighbouring
    /// lanes stay neighbours.
    pub(crate) fn divide(self, trips: &mut [u64]) -> SmallVec<[Value; 4]> {
        let mut params = SmallVec::new();
        for Factor { level, copies, lanes } in self.0 {
            let gap = trips[level].div_ceil(copies);
            params.extend([trips[level], gap].map(Value::from));
            trips[level] = gap.next_multiple_of(lanes);
        }
        params
    }

    /// The shape of a work-group, for the trips that `divide` leaves. `None` if any will do.
    pub(crate) fn group(self, trips: &[u64]) -> Option<Tile> {
        let sizes = match *trips {
            _ if self.stages() => [self.0[1].lanes, self.0[0].lanes, 1],
            // Its lanes then share lines of the cache along both loops.
            [.., rows, columns] if columns >= WARP && rows >= LANES / WARP => {
                [WARP, LANES / WARP, 1]
            }
            _ => return None,
        };
        Some(Tile { sizes, depth: trips.len().min(2) })
    }
}
