//! What has changed in a mapping, so that a region that ends early spares the rest.

use smallvec::SmallVec;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How a region came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its body ran to the end.
    Normal,
    /// It was left early, which may be a return with an error.
    Dropped,
    /// With an error or a fault.
    Failed,
}

/// Ranges of host addresses.
#[derive(Debug, Default)]
pub(super) struct Writes {
    /// Covers everything that may have changed on the device.
    pub(super) touched: RangeSet,
    /// Is certain to have been stored to.
    pub(super) overwritten: RangeSet,
}

/// Covers some columns of a sequence. Those that are 128 apart stand for each other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ColumnSet(u128);

impl ColumnSet {
    pub(crate) fn insert(&mut self, column: usize) {
        self.0 |= 1 << (column % 128);
    }

    pub(in crate::data) fn has(self, column: usize) -> bool {
        self.0 >> (column % 128) & 1 == 1
    }
}

/// A [`ColumnSet`] that only grows, so adding what it has already is only a read.
#[derive(Debug, Default)]
pub(super) struct SharedColumns([AtomicU64; 2]);

impl SharedColumns {
    /// Adds the columns of a part whose own start at `first`.
    #[inline]
    pub(super) fn add(&self, part: ColumnSet, first: usize) {
        let bits = part.0.rotate_left((first % 128) as u32);
        for (half, bits) in self.0.iter().zip([bits as u64, (bits >> 64) as u64]) {
            if bits & !half.load(Relaxed) != 0 {
                half.fetch_or(bits, Relaxed);
            }
        }
    }

    pub(super) fn get(&self) -> ColumnSet {
        let [low, high] = self.0.each_ref().map(|half| u128::from(half.load(Relaxed)));
        ColumnSet(high << 64 | low)
    }
}

/// Ranges in order, with gaps between them.
#[derive(Debug, Default)]
pub(super) struct RangeSet(SmallVec<[Range<usize>; 2]>);

impl RangeSet {
    #[inline]
    pub(super) fn insert(&mut self, range: Range<usize>) {
        let first = self.0.partition_point(|other| other.end < range.start);
        if self.0.get(first).is_some_and(|old| old.start <= range.start && range.end <= old.end) {
            return;
        }
        let end = self.0.partition_point(|other| other.start <= range.end);
        if first == end {
            return self.0.insert(first, range);
        }
        self.0[first] = range.start.min(self.0[first].start)..range.end.max(self.0[end - 1].end);
        self.0.drain(first + 1..end);
    }

    /// The parts inside `window`, measured from its start.
    pub(super) fn within(&self, window: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let clip = move |at: usize| at.clamp(window.start, window.end) - window.start;
        self.0.iter().map(move |range| clip(range.start)..clip(range.end)).filter(|r| !r.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_merge_when_they_meet() {
        let mut set = RangeSet::default();
        [20..30, 0..5, 40..50, 5..8, 25..45].into_iter().for_each(|range| set.insert(range));
        assert_eq!(set.within(0..100).collect::<Vec<_>>(), [0..8, 20..50]);
        assert_eq!(set.within(6..22).collect::<Vec<_>>(), [0..2, 14..16]);
    }
}
