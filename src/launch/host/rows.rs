//! Hands a chunk's iterations out as rows of the innermost loop.

use super::tiles::Tiles;
use smallvec::SmallVec;
use std::ops::Range;

/// The iterations of a chunk that have not begun.
#[derive(Debug)]
pub(super) struct Rows<'a> {
    trips: &'a [u64],
    /// Each loop's counter at the start of the current row.
    counters: SmallVec<[u64; 4]>,
    started: bool,
    /// What is left of the current row, and the most of it that is handed out at once.
    rest: Range<u64>,
    longest: u64,
    /// How many whole rows follow in the same trip of all but the two innermost loops, and their length.
    neighbours: u64,
    whole: u64,
    /// The iterations after those.
    left: u64,
    /// In a tiled loop, where the rows come from instead.
    tiles: Option<&'a mut Tiles>,
}

impl<'a> Rows<'a> {
    /// The iterations at these places in sequential order, and then the tiles.
    pub(super) fn new(trips: &'a [u64], places: Range<u64>, tiles: Option<&'a mut Tiles>) -> Self {
        let (mut counters, mut outer) = (SmallVec::from_slice(trips), places.start);
        for counter in counters.iter_mut().rev() {
            (*counter, outer) = (outer % *counter, outer / *counter);
        }
        Self {
            trips,
            counters,
            started: false,
            rest: 0..0,
            longest: u64::MAX,
            neighbours: 0,
            whole: trips[trips.len() - 1],
            left: places.end - places.start,
            tiles,
        }
    }

    /// Hands out no more than `most` iterations at once. It gives the most that there will then be.
    pub(super) fn cut(&mut self, most: usize) -> usize {
        self.longest = self.whole.min(most as u64);
        self.longest as usize
    }

    #[inline]
    pub(super) fn counter(&self, depth: usize) -> u64 {
        self.counters[depth]
    }

    /// The innermost counter's next values. Each version of each loop inlines this, so it has only
    /// what short rows need.
    #[inline]
    pub(super) fn next(&mut self) -> Option<Range<u64>> {
        if self.rest.start == self.rest.end {
            self.rest = match &mut self.counters[..] {
                [.., counter, _] if self.neighbours > 0 => {
                    (*counter, self.neighbours) = (*counter + 1, self.neighbours - 1);
                    0..self.whole
                }
                _ => self.any_row()?,
            };
        }
        let start = self.rest.start;
        self.rest.start += self.longest.min(self.rest.end - start);
        Some(start..self.rest.start)
    }

    fn any_row(&mut self) -> Option<Range<u64>> {
        if self.left == 0 {
            return self.tiles.as_mut()?.next(&mut self.counters);
        }
        let (trips, counters) = (self.trips, &mut self.counters[..]);
        let inner = trips.len() - 1;
        if std::mem::replace(&mut self.started, true) {
            counters[inner] = 0;
            for (counter, &trips) in counters[..inner].iter_mut().zip(trips).rev() {
                *counter = if *counter + 1 == trips { 0 } else { *counter + 1 };
                if *counter != 0 {
                    break;
                }
            }
        }
        let len = self.left.min(self.whole - counters[inner]);
        self.left -= len;
        if let Some(outer) = inner.checked_sub(1) {
            self.neighbours = (self.left / self.whole).min(trips[outer] - 1 - counters[outer]);
            self.left -= self.neighbours * self.whole;
        }
        Some(counters[inner]..counters[inner] + len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_run_of_iterations_comes_once_and_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let trips: Vec<_> = (0..random.usize(1..6)).map(|_| random.u64(1..5)).collect();
            let total: u64 = trips.iter().product();
            let start = random.u64(..total);
            let places = start..random.u64(start..=total);
            let (mut rows, mut seen) = (Rows::new(&trips, places.clone(), None), Vec::new());
            let (longest, inner) = (rows.cut(random.usize(1..6)) as u64, trips.len() - 1);
            while let Some(row) = rows.next() {
                assert!((1..=longest).contains(&(row.end - row.start)) && row.end <= trips[inner]);
                let outer = (0..inner).fold(0, |at, depth| at * trips[depth] + rows.counter(depth));
                seen.extend(row.map(|position| outer * trips[inner] + position));
            }
            assert_eq!(seen, Vec::from_iter(places), "{trips:?}");
        }
    }
}
