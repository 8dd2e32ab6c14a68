//! Runs a loop on rayon's threads, in chunks that depend on the loop and not on the threads.

pub mod atomic;
mod chunks;
mod crew;
pub(crate) mod depth;
pub(crate) mod elements;
pub(crate) mod hoist;
pub(crate) mod lanes;
#[cfg(feature = "ndarray")]
mod ndarray;
pub(crate) mod partial;
pub(crate) mod private;
pub(crate) mod proved;
pub(crate) mod relaxed;
mod rows;
mod tiles;
pub(crate) mod total;
pub(crate) mod versions;

use super::array_reduction::ArrayReduction;
use super::code::Code;
use super::numbers::Numbers;
use super::reduction::{from_parts, to_parts};
use crate::data::{Declared, DeepCopy};
use crate::kernel::analyse::Cost;
use crate::kernel::ir::Binary;
use crate::kernel::lower::Reduced;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::tile::Tile;
use elements::Container;
use partial::{Partial, Reducing};
use private::{Copied, Own, Privates, Room};
use rows::Rows;
use smallvec::SmallVec;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use total::Total;

/// In the order of the kernel's reductions: each variable, then any shadow or imaginary part.
pub(super) type Totals = SmallVec<[Value; 4]>;

/// The totals of the variables, and for each array [`ArrayReduction::totals`].
pub(super) type Outcome = (Totals, Vec<Vec<Numbers>>);

/// The host's copy of a loop's body.
pub(super) type Body<'a> = &'a dyn Code;

/// A run of consecutive iterations, handed out as rows of the innermost loop.
#[derive(Debug)]
pub struct Chunk<'a> {
    work: &'a Work<'a>,
    rows: Rows<'a>,
    totals: Totals,
    arrays: Vec<Vec<Numbers>>,
    copies: Vec<Copied>,
}

impl Chunk<'_> {
    /// The innermost counter's values in the next row.
    #[inline]
    pub fn row(&mut self) -> Option<Range<u64>> {
        self.rows.next()
    }

    /// An outer loop's counter in the current row.
    #[inline]
    pub fn counter(&self, depth: usize) -> u64 {
        self.rows.counter(depth)
    }

    /// Whether other threads may load and store the same numbers.
    #[inline]
    pub fn is_relaxed(&self) -> bool {
        self.work.relaxed
    }

    /// Starts this chunk's part of a reduction whose variable is like `like`.
    #[inline]
    pub fn start<T: DeepCopy + Copy>(&self, number: usize, like: T) -> Total<T> {
        Total { number, ..Total::new(from_parts([self.work.seeds[number]; 2], like)) }
    }

    /// Starts this chunk's part of a reduction into an array.
    ///
    /// # Safety
    /// `types` are that array's, and the chunk and the room outlive the result.
    #[inline]
    pub unsafe fn start_array<C: Container + DeepCopy + ?Sized, S, const WHOLE: bool>(
        &mut self,
        number: usize,
        types: Reducing<C, S, WHOLE>,
        room: &mut Room,
    ) -> Partial<C::Element, S> {
        // SAFETY: the caller's.
        unsafe { types.start(&self.work.arrays[number], &mut self.arrays[number], room) }
    }

    /// This thread's copy of a private capture.
    ///
    /// # Safety
    /// `original` is that capture, and the chunk and the rooms outlive the result.
    #[inline]
    pub unsafe fn own<T: DeepCopy>(
        &self,
        capture: usize,
        original: &T,
        rooms: [&mut Room; 2],
    ) -> Own<T> {
        // SAFETY: the caller's.
        unsafe { Own::new(&self.copies, capture, original, rooms) }
    }

    /// Hands the parts in, in order.
    #[inline(never)]
    pub fn finish<T: DeepCopy>(&mut self, total: Total<T>) {
        self.totals.extend(to_parts(&total.value).into_iter().flatten());
        let reduced = self.work.reductions[total.number];
        if reduced.shadowed {
            self.totals.push(
                if reduced.op == Binary::Add { total.shadows.0 } else { total.shadows.1 }.into(),
            );
        }
    }
}

/// One launch on the host.
#[derive(Debug)]
pub(super) struct Work<'a> {
    pub(super) trips: &'a [u64],
    /// How many of the outermost loops are parallel. Chunks are cut only between their iterations.
    pub(super) parallel: usize,
    /// Only if all are.
    pub(super) tile: Option<Tile>,
    pub(super) reductions: &'a [Reduced],
    pub(super) seeds: &'a [Value],
    pub(super) arrays: &'a [ArrayReduction],
    pub(super) privates: &'a Privates,
    pub(super) declared: &'a Declared,
    pub(super) cost: Cost,
    /// Whether the body's local arrays need a large stack.
    pub(super) has_large_locals: bool,
    /// Whether the proof lets iterations run at once.
    pub(super) in_parallel: bool,
    /// Whether that is only with relaxed accesses.
    pub(super) relaxed: bool,
    /// Whether it shows that no check can fail.
    pub(super) cannot_fault: bool,
}

struct Shared<'a>(Body<'a>);

// SAFETY: a body holds only pointers to its captures. Lowering has shown that it uses them as plain
// data, and the proof that no two iterations borrow the same data unless both only read it.
unsafe impl Sync for Shared<'_> {}

impl Shared<'_> {
    fn body(&self) -> Body<'_> {
        self.0
    }
}

impl Work<'_> {
    pub(super) fn run(&self, body: Body<'_>) -> Outcome {
        let total: u64 = self.trips[..self.parallel].iter().product();
        let chunks = self.chunks(total);
        if let Some(tile) = self.tile.filter(|_| self.in_parallel && self.trips.len() > 1) {
            return self.run_tiled(body, tile, chunks);
        }
        if chunks == 1 || !self.in_parallel {
            return self
                .sum((0..chunks).map(|number| self.run_chunk(body, number, chunks, total, None)));
        }
        // As in sequence, the earliest panic is the one that counts, and later chunks need not start.
        let (body, first_panic) = (Shared(body), AtomicU64::new(u64::MAX));
        self.share(chunks, |number| {
            if number > first_panic.load(Ordering::Relaxed) {
                return Ok(Outcome::default());
            }
            let run = || self.run_chunk(body.body(), number, chunks, total, None);
            catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
                first_panic.fetch_min(number, Ordering::Relaxed);
                (number, panic)
            })
        })
    }

    fn run_chunk(
        &self,
        body: Body<'_>,
        number: u64,
        chunks: u64,
        total: u64,
        tiled: Option<&mut tiles::Tiles>,
    ) -> Outcome {
        let whole: u64 = self.trips[self.parallel..].iter().product();
        let (each, over) = (total / chunks, total % chunks);
        let boundary = |number: u64| (each * number + over.min(number)) * whole;
        let mut chunk = Chunk {
            work: self,
            rows: Rows::new(self.trips, boundary(number)..boundary(number + 1), tiled),
            totals: Totals::new(),
            arrays: self.arrays.iter().map(|array| array.totals.clone()).collect(),
            copies: self.privates.take(),
        };
        let _in_loop = depth::InLoop::enter();
        self.declared.pinned(|| body.run(&mut chunk));
        self.privates.give_back(chunk.copies);
        (chunk.totals, chunk.arrays)
    }
}
