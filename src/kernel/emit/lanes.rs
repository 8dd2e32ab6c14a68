//! The loops of [`Schedule::Lanes`](crate::kernel::schedule::Schedule::Lanes).

use super::Word;
use super::body::Writer;
use crate::kernel::schedule::Batch;

impl Writer<'_> {
    pub(super) fn lanes(&mut self) {
        let (levels, depth, batch) = (self.levels(), self.depth, Batch::of(self.context.original));
        let (outer, inner) = levels.split_at(levels.len().saturating_sub(2));
        if !outer.is_empty() {
            let trips: Vec<_> = outer.iter().map(|&level| self.trips(level)).collect();
            self.stride("outer", 2, &trips.join(" * "));
            self.split("outer", outer.len());
        }
        for (&level, dimension) in inner.iter().zip((0..inner.len()).rev()) {
            let trips = self.trips(level);
            match batch.filter(|batch| batch.dimension() == dimension) {
                Some(batch) => self.stride_by_batches(batch, &trips),
                None => self.stride(&format!("c{level}"), dimension, &trips),
            }
        }
        if let Some(batch) = batch {
            // The other variants seldom run, and are not worth the time that this takes to compile.
            self.line(if self.variant == 0 { "#pragma unroll" } else { "#pragma unroll 1" });
            self.open(format!("for (uint nth = 0; nth < {}; nth++)", batch.most()));
            self.line("if (nth * gap >= reach) break;");
            let level = levels[levels.len() - 1 - batch.dimension()];
            self.line(format!("const ulong c{level} = batch + nth * gap;"));
        }
        self.iteration();
        while self.depth > depth {
            self.close();
        }
    }

    fn stride(&mut self, counter: &str, dimension: usize, trips: &str) {
        let (first, stride) =
            (format!("ACC_FIRST({dimension})"), format!("ACC_STRIDE({dimension})"));
        self.open_lane_loop(counter, &first, trips, &stride);
    }

    /// Declares `batch`, `gap` and `reach`: a batch's counters are `batch..batch + reach`, by `gap`.
    fn stride_by_batches(&mut self, batch: Batch, trips: &str) {
        let run = self.word(Word::Run);
        let (first, gap) = match batch {
            Batch::Strided => (format!("ACC_FIRST_OF({run}, 0)"), "ACC_WIDTH(0)"),
            Batch::Rows => (format!("ACC_FIRST(1) * {run}"), "1"),
        };
        let stride = format!("ACC_STRIDE({}) * {run}", batch.dimension());
        self.open_lane_loop("batch", &first, trips, &stride);
        self.line(format!("const uint gap = {gap}, reach = min({trips} - batch, gap * {run});"));
    }
}
