//! How many units a level has under each parent, where they go, and where the host keeps them.

use super::plan::{Level, Plan, Reach};
use super::progressions::Progressions;
use super::walk::{Segment, Walker};
use crate::data::Seq;
use crate::workers::{self, Scatter};
use rayon::slice::ParallelSliceMut;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// The address recorded for a member in a variant that is not in use.
pub(super) const ABSENT: usize = 0;
/// The address recorded for a member that takes no memory.
pub(super) const VOID: usize = 1;

/// The positions of one level.
#[derive(Debug, Default)]
pub(super) struct Spread {
    /// The positions of the parent level.
    pub(super) parents: usize,
    pub(super) positions: usize,
    /// Whether unit `k` of all parents lie side by side, and not the units of one parent.
    pub(super) is_interleaved: bool,
    pub(super) longest: usize,
    /// Running sums of the lengths, from 0. Empty if every length is `longest`.
    sums: Vec<usize>,
    /// For a heap level, each member's host address. It is compared, and never followed.
    pub(super) addresses: Vec<usize>,
    progressions: Progressions,
    /// Covers every member's host memory.
    pub(super) bounds: Range<usize>,
    /// The parents that have a member, by its address. Most programs never need it.
    by_address: OnceLock<Vec<usize>>,
}

impl Spread {
    /// `lens` has one for each parent if the level is a slice, and is ignored otherwise.
    pub(super) fn new(
        level: &Level,
        parents: usize,
        mut lens: Vec<usize>,
        addresses: Vec<usize>,
        may_interleave: bool,
    ) -> Self {
        let (longest, mut sums) = match level.reach {
            Reach::Array(units) => (units, Vec::new()),
            Reach::Boxed(_) => (1, Vec::new()),
            _ if lens.iter().all(|&len| len == lens[0]) => (lens.pop().unwrap_or(0), Vec::new()),
            _ => (lens.iter().copied().max().unwrap_or(0), lens),
        };
        let padded = parents.saturating_mul(longest);
        let mut total = padded;
        if !sums.is_empty() {
            total = 0;
            for len in &mut sums {
                (*len, total) = (total, total.saturating_add(*len));
            }
            sums.reserve_exact(1);
            sums.push(total);
        }
        let is_interleaved = may_interleave && is_worth_interleaving(parents, longest, total);
        let positions = if is_interleaved { padded } else { total };
        let mut spread = Self {
            parents,
            positions,
            is_interleaved,
            longest,
            sums,
            progressions: Progressions::of(&addresses),
            addresses,
            ..Self::default()
        };
        spread.bounds = (0..spread.addresses.len())
            .filter_map(|parent| spread.extent(level, parent))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or_default();
        spread
    }

    pub(super) fn is_ragged(&self) -> bool {
        !self.sums.is_empty()
    }

    #[inline]
    pub(super) fn len(&self, parent: usize) -> usize {
        if self.is_ragged() { self.sums[parent + 1] - self.sums[parent] } else { self.longest }
    }

    /// The position of a parent's first unit. One past the last parent is allowed.
    #[inline]
    pub(super) fn start(&self, parent: usize) -> usize {
        match (self.is_interleaved, self.is_ragged()) {
            (true, _) => parent,
            (false, true) => self.sums[parent],
            (false, false) => parent.wrapping_mul(self.longest),
        }
    }

    #[inline]
    pub(super) fn step(&self) -> usize {
        if self.is_interleaved { self.parents } else { 1 }
    }

    /// The parent of the unit at `position`, and the unit's index under it.
    pub(super) fn owner(&self, position: usize) -> (usize, usize) {
        let parent = match (self.is_interleaved, self.is_ragged()) {
            (true, _) => position % self.parents,
            (false, true) => self.sums.partition_point(|&sum| sum <= position) - 1,
            (false, false) => position / self.longest,
        };
        (parent, (position - self.start(parent)) / self.step())
    }

    /// The host memory of a parent's member, if it has any.
    #[inline]
    pub(super) fn extent(&self, level: &Level, parent: usize) -> Option<Range<usize>> {
        let address = self.addresses[parent];
        (address > VOID).then(|| address..address + self.len(parent) * level.stride)
    }

    /// Whether this is the member that was recorded for `parent`.
    #[inline]
    pub(super) fn records(&self, level: &Level, parent: usize, live: (*mut u8, usize)) -> bool {
        self.addresses[parent] == address_of(level, live)
            && (live.0.is_null() || self.len(parent) == live.1)
    }

    /// Whether each of `parents`, which are `stride` bytes apart, has the member that was recorded.
    ///
    /// # Safety
    ///
    /// They are live units of the level above.
    pub(super) unsafe fn records_all(
        &self,
        level: &Level,
        parents: Segment,
        stride: usize,
    ) -> bool {
        let unit = |k: usize| parents.start.wrapping_add(k * stride);
        // This runs before every launch, so the usual case has a loop with nothing to decide.
        if let (Some((offset, pointer)), 1, false) =
            (level.pointer(), parents.step, self.is_ragged())
            && self.longest * level.stride > 0
        {
            let len = self.longest / level.width;
            let block = self.progressions.block(parents.position);
            let addresses = (block.as_ref().and_then(|block| block.get(..parents.len)))
                .unwrap_or(&self.addresses[parents.position..][..parents.len]);
            // SAFETY: the caller's. Every unit has the pointer at this offset.
            return unsafe {
                (pointer.all_point_to)(unit(0).wrapping_add(offset), stride, addresses, len)
            };
        }
        (0..parents.len).all(|k| {
            // SAFETY: the caller's.
            self.records(level, parents.position + k * parents.step, unsafe { level.live(unit(k)) })
        })
    }

    pub(super) fn has_same_members(&self, other: &Self) -> bool {
        (self.parents, self.longest) == (other.parents, other.longest)
            && self.addresses == other.addresses
            && self.sums == other.sums
    }

    /// A parent whose member overlaps `range`. Members that are not shared never overlap each other.
    pub(super) fn find(&self, level: &Level, range: &Range<usize>) -> Option<usize> {
        if range.end <= self.bounds.start || self.bounds.end <= range.start {
            return None;
        }
        let order = self.by_address.get_or_init(|| {
            let mut order: Vec<_> = (0..self.parents).collect();
            order.retain(|&parent| self.addresses[parent] > VOID);
            workers::run(order.len(), |parallel| match parallel {
                true => order.par_sort_unstable_by_key(|&parent| self.addresses[parent]),
                false => order.sort_unstable_by_key(|&parent| self.addresses[parent]),
            });
            order
        });
        let after = order.partition_point(|&parent| self.addresses[parent] < range.end);
        let parent = *order[..after].last()?;
        (self.extent(level, parent)?.end > range.start).then_some(parent)
    }
}

/// Interleaving pays where neighbouring lanes take neighbouring parents: there are many of those,
/// and each is too short to be shared out itself. Ragged members are padded, so they must be alike.
fn is_worth_interleaving(parents: usize, longest: usize, total: usize) -> bool {
    (2..=512).contains(&longest)
        && parents >= 256.max(16 * longest)
        && parents.saturating_mul(longest) <= total.saturating_add(total / 2)
}

#[inline]
pub(super) fn address_of(level: &Level, (start, len): (*mut u8, usize)) -> usize {
    match (start.is_null(), len == 0 || level.stride == 0) {
        (true, _) => ABSENT,
        (false, true) => VOID,
        (false, false) => start.addr(),
    }
}

/// The spread of each level of a sequence.
///
/// # Safety
///
/// `seq` is live, and `plan` is that of its element.
pub(super) unsafe fn measure(plan: &Plan, seq: Seq, may_interleave: bool) -> Vec<Arc<Spread>> {
    let root =
        Segment { start: seq.start, len: seq.len * plan.levels[0].width, position: 0, step: 1 };
    let first = Arc::new(Spread::new(&plan.levels[0], 1, vec![root.len], Vec::new(), false));
    // Each is replaced before a walk needs it, since a parent comes before its children.
    let mut spreads = vec![first; plan.levels.len()];
    for (parent, level) in plan.levels.iter().enumerate() {
        let parents = spreads[parent].positions;
        let table = |is_needed| if is_needed { vec![0; parents] } else { Vec::new() };
        let mut tables: Vec<_> = (level.children.iter().map(|&child| &plan.levels[child]))
            .map(|child| (table(matches!(child.reach, Reach::Slice(_))), table(child.is_heap())))
            .collect();
        let members: Vec<_> = (level.children.iter().zip(&mut tables))
            .map(|(&child, (lens, addresses))| (&plan.levels[child], lens, addresses))
            .filter(|(child, ..)| child.is_heap())
            .map(|(child, lens, addresses)| (child, Scatter::new(lens), Scatter::new(addresses)))
            .collect();
        if !members.is_empty() {
            let walker = Walker { plan, below: &spreads[1..], root, siblings: root.len };
            // SAFETY: the units are live. Each has its own position, which is below `parents`.
            unsafe {
                walker.units(parent, members.len(), |unit, position| {
                    for (child, lens, addresses) in &members {
                        let live = child.live(unit);
                        addresses.at(position).write(address_of(child, live));
                        if let Reach::Slice(_) = child.reach {
                            lens.at(position).write(live.1);
                        }
                    }
                });
            }
        }
        for (&child, (lens, addresses)) in level.children.iter().zip(tables) {
            let spread = Spread::new(&plan.levels[child], parents, lens, addresses, may_interleave);
            spreads[child] = Arc::new(spread);
        }
    }
    spreads
}
