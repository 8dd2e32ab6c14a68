//! A tiled loop on the host. A chunk is a run of tiles, each of which it takes row by row.

use super::chunks::Panic;
use super::{Body, Outcome, Shared, Work};
use crate::kernel::schedule::tile::Tile;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One chunk's tiles, row by row.
#[derive(Debug)]
pub(super) struct Tiles {
    trips: SmallVec<[u64; 4]>,
    tile: Tile,
    /// Those not yet started, by their row-major numbers.
    tiles: Range<u64>,
    /// What the current tile covers of each loop.
    spans: SmallVec<[Range<u64>; 4]>,
    /// Each loop's counter at the start of the current row.
    counters: SmallVec<[u64; 4]>,
    /// The place in sequential order at which the current row starts.
    position: u64,
    /// That of the earliest row of any chunk to have panicked. Later rows need not run.
    earliest_panic: Arc<AtomicU64>,
}

impl Tiles {
    /// Sets `counters` to the start of the next row, and gives the innermost one's values in it.
    pub(super) fn next(&mut self, counters: &mut [u64]) -> Option<Range<u64>> {
        let inner = counters.len() - 1;
        loop {
            let (at, spans) = (&mut self.counters[..], &self.spans[..]);
            match (0..inner).rfind(|&level| at[level] + 1 < spans[level].end) {
                Some(level) => {
                    at[level] += 1;
                    (level + 1..inner).for_each(|level| at[level] = spans[level].start);
                }
                None => self.next_tile()?,
            }
            self.position = 0;
            for ((counter, &at), trips) in counters.iter_mut().zip(&self.counters).zip(&self.trips)
            {
                (*counter, self.position) = (at, self.position * trips + at);
            }
            if self.position < self.earliest_panic.load(Relaxed) {
                return Some(self.spans[inner].clone());
            }
        }
    }

    fn next_tile(&mut self) -> Option<()> {
        let mut rest = self.tiles.next()?;
        for (level, &trips) in self.trips.iter().enumerate().rev() {
            let size = self.tile.size(level, self.trips.len());
            let count = trips.div_ceil(size);
            let start = rest % count * size;
            (self.counters[level], rest) = (start, rest / count);
            self.spans[level] = start..start + size.min(trips - start);
        }
        Some(())
    }
}

impl Work<'_> {
    /// Runs the loop in at most `chunks` chunks.
    pub(super) fn run_tiled(&self, body: Body<'_>, tile: Tile, chunks: u64) -> Outcome {
        let tiles: u64 = tile.counts(self.trips).iter().product();
        let (chunks, body, earliest_panic) =
            (chunks.min(tiles), Shared(body), Arc::new(AtomicU64::new(u64::MAX)));
        let boundary =
            |number: u64| (u128::from(tiles) * u128::from(number) / u128::from(chunks)) as u64;
        let run = |number: u64| {
            let rows = Tiles {
                trips: self.trips.into(),
                tile,
                tiles: boundary(number)..boundary(number + 1),
                spans: smallvec![0..0; self.trips.len()],
                counters: smallvec![0; self.trips.len()],
                position: 0,
                earliest_panic: earliest_panic.clone(),
            };
            self.run_rows(body.body(), rows)
        };
        self.share(chunks, run)
    }

    /// A later tile may hold an earlier iteration than one that has panicked, so this goes on.
    fn run_rows(&self, body: Body<'_>, mut rows: Tiles) -> Result<Outcome, Panic> {
        let mut earliest: Option<Panic> = None;
        loop {
            match catch_unwind(AssertUnwindSafe(|| self.run_chunk(body, 0, 1, 0, Some(&mut rows))))
            {
                Ok(totals) => return earliest.map_or(Ok(totals), Err),
                // It is outside any row, and would come again for ever.
                Err(_) if let Some(panic) = earliest.take_if(|panic| panic.0 == rows.position) => {
                    return Err(panic);
                }
                Err(panic) => earliest = Some((rows.position, panic)),
            }
            rows.earliest_panic.fetch_min(rows.position, Relaxed);
        }
    }
}
