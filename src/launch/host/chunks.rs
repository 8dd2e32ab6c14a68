//! How many chunks a launch makes, and what becomes of their totals and their panics.

use super::{Outcome, Work, crew};
use crate::launch::reduction::combine;
use parking_lot::Mutex;
use std::any::Any;
use std::panic::resume_unwind;

/// Fewer operations than this are done sooner than other threads wake.
const WORTH_SHARING: u64 = 1 << 18;
/// The operations that make a chunk worth handing to another thread.
const CHUNK_COST: u64 = 1 << 16;
/// Enough for a large machine to balance uneven iterations.
const MOST_CHUNKS: u64 = 1024;
/// How many a loop makes at least, if its data may give it that much work.
const CHUNKS_IF_UNKNOWN: u64 = 64;

/// The operations that a chunk must make for each number of its own part of an array reduction.
const COST_PER_NUMBER: u64 = 8;
/// The most that the chunks' parts of array reductions take, unless there is one chunk.
const MOST_PART_BYTES: u64 = 256 << 20;

/// A panic, after a number that orders it among others as the sequential loop would.
pub(super) type Panic = (u64, Box<dyn Any + Send>);

impl Work<'_> {
    /// How many chunks `total` iterations make.
    pub(super) fn chunks(&self, total: u64) -> u64 {
        let parts = || self.arrays.iter().flat_map(|array| &array.totals);
        let numbers: u64 = parts().map(|part| part.len() as u64).sum();
        let bytes: u64 = parts().map(|part| part.bytes() as u64).sum();
        let most = MOST_CHUNKS.min(total).min(MOST_PART_BYTES / bytes.max(1)).max(1);
        let least_cost = CHUNK_COST.max(numbers * COST_PER_NUMBER);
        let [likely, possible] =
            [self.cost.likely, self.cost.most].map(|cost| total.saturating_mul(cost));
        match likely.max(possible.min(CHUNKS_IF_UNKNOWN * CHUNK_COST)) {
            ..WORTH_SHARING => 1,
            work => (work / least_cost).clamp(1, most),
        }
    }

    /// Runs the chunks on the pool and this thread. It resumes the earliest panic, if there is one.
    pub(super) fn share(
        &self,
        chunks: u64,
        run: impl Fn(u64) -> Result<Outcome, Panic> + Sync,
    ) -> Outcome {
        let reduces = !(self.reductions.is_empty() && self.arrays.is_empty());
        let kept = if reduces { chunks } else { 0 };
        let parts: Vec<_> = (0..kept).map(|_| Mutex::<Outcome>::default()).collect();
        let earliest = Mutex::new(None::<Panic>);
        let run = |number: usize| match run(number as u64) {
            Ok(outcome) if reduces => *parts[number].lock() = outcome,
            Ok(_) => {}
            Err(panic) => {
                let mut earliest = earliest.lock();
                if earliest.as_ref().is_none_or(|earliest| panic.0 < earliest.0) {
                    *earliest = Some(panic);
                }
            }
        };
        let lead = || crew::share(chunks as usize, &run);
        match self.has_large_locals && chunks > 1 {
            // This leads from one of the pool's threads, whose stacks are large enough.
            true => rayon::scope(|_| lead()),
            false => lead(),
        }
        if let Some((_, panic)) = earliest.into_inner() {
            resume_unwind(panic);
        }
        self.sum(parts.into_iter().map(Mutex::into_inner))
    }

    /// Combines the chunks' totals, in order.
    pub(super) fn sum(&self, mut parts: impl Iterator<Item = Outcome>) -> Outcome {
        let (mut totals, mut arrays) = parts.next().unwrap_or_default();
        for (other_totals, other_arrays) in parts {
            let ops = self.reductions.iter().flat_map(|reduced| {
                std::iter::repeat_n(reduced.op, 1 + usize::from(reduced.has_second()))
            });
            for ((op, ours), &theirs) in ops.zip(&mut totals).zip(&other_totals) {
                *ours = combine(op, *ours, theirs);
            }
            for ((array, ours), theirs) in self.arrays.iter().zip(&mut arrays).zip(&other_arrays) {
                ours.iter_mut()
                    .zip(theirs)
                    .for_each(|(ours, theirs)| ours.combine(array.op(), theirs));
            }
        }
        (totals, arrays)
    }
}
