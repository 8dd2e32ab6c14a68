//! The loops of a tiled nest on a CPU. On a GPU, a tile needs only a grid of its shape.

use super::Word;
use super::body::Writer;
use crate::kernel::schedule::Schedule;
use crate::kernel::schedule::tile;

impl Writer<'_> {
    /// Whether tiles change the order of a work-item's iterations.
    pub(super) fn runs_tiles(&self) -> bool {
        self.context.target.schedule == Schedule::Runs && tile::depth(self.context.kernel) > 1
    }

    /// A work-item takes consecutive tiles, and each row by row. A later tile may hold an earlier
    /// iteration than one that has faulted, so it goes on with the rows that precede that one.
    pub(super) fn tiles(&mut self) {
        let (kernel, outside) = (self.context.kernel, self.depth);
        let levels = kernel.counters.len();
        let (untiled, last) = (levels - tile::depth(kernel), levels - 1);
        let trips: Vec<_> = (0..levels).map(|level| self.word(Word::Trips(level))).collect();
        let sizes: Vec<_> =
            (0..levels)
                .map(|level| {
                    if level < untiled { "1UL".into() } else { self.word(Word::Tile(last - level)) }
                })
                .collect();

        self.line("ulong faulted_at = ULONG_MAX, tiles = 1;");
        for (level, (trips, size)) in trips.iter().zip(&sizes).enumerate() {
            self.line(format!("const ulong count{level} = ({trips} - 1) / {size} + 1;"));
            self.line(format!("tiles *= count{level};"));
        }
        let run = self.word(Word::Run);
        self.line(format!("const ulong start = get_group_id(0) * {run};"));
        self.open(format!("for (ulong nth = 0; nth < min({run}, tiles - start); nth++)"));
        self.line("ulong rest = start + nth;");
        for (level, (trips, size)) in trips.iter().zip(&sizes).enumerate().rev() {
            let first = format!("first{level}");
            self.line(format!("const ulong {first} = rest % count{level} * {size};"));
            self.line(format!(
                "const ulong stop{level} = {first} + min({size}, {trips} - {first});"
            ));
            self.line(format!("rest /= count{level};"));
        }
        let along = |l: usize| format!("for (ulong c{l} = first{l}; c{l} < stop{l}; c{l}++)");
        let mut row = "0".to_owned();
        for level in 0..last {
            self.open(along(level));
            row = format!("({row} + c{level}) * {}", trips[level + 1]);
        }
        self.line(format!("if ({row} + first{last} > faulted_at) break;"));
        self.open(along(last));
        self.iteration();
        self.close();
        self.line("continue;");
        self.line("fail: faulted_at = f->iteration;");
        self.record_fault();
        while self.depth > outside {
            self.close();
        }
    }
}
