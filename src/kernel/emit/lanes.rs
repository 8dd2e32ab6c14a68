//! The loop of [`Schedule::Lanes`](crate::kernel::schedule::Schedule::Lanes).
//!
//! A lane strides along each dimension of the grid, but seldom takes a second step. Given nested loops,
//! NVIDIA's compiler prepares every address for every loop, which in three dimensions takes longer
//! than a short body. So there is one loop, whose counters carry into each other.

use super::Word;
use super::body::Writer;
use super::scalar::c_type;
use crate::kernel::ir::{Op, Operand, Stmt, visit_block};
use crate::kernel::schedule::Batch;
use crate::kernel::schedule::reuse::{self, Reuse};
use std::collections::BTreeSet;
use std::ptr;

/// One dimension of the grid, in C.
struct Dimension {
    counter: String,
    first: String,
    stride: String,
    trips: String,
}

impl Writer<'_> {
    pub(super) fn lanes(&mut self) {
        let batch = Batch::of(self.context.original);
        let dimensions = self.dimensions(batch);
        for Dimension { counter, first, .. } in &dimensions {
            self.line(format!("ulong {counter} = {first};"));
        }
        let inside = dimensions.iter().map(|d| format!("{} < {}", d.counter, d.trips));
        self.line(format!("bool more = {};", inside.collect::<Vec<_>>().join(" && ")));
        // The other variants seldom run, and are not worth the time that this takes to compile.
        if let Some(batch) = batch.filter(|_| self.variant == 0) {
            self.only_batch(batch, &dimensions[batch.dimension()].trips);
        }
        self.line("#pragma unroll 1");
        self.open("while (more)");
        self.split_outer();
        if let Some(batch) = batch {
            let (run, trips) = (self.word(Word::Run), &dimensions[batch.dimension()].trips);
            self.line(format!("const uint reach = min({trips} - batch, {} * {run});", gap(batch)));
            self.line("#pragma unroll 1");
            self.open_batch(batch, &format!("nth * {} < reach", gap(batch)));
            self.iteration();
            self.close();
        } else {
            self.iteration();
        }
        self.line("more = false;");
        for (d, Dimension { counter, first, stride, trips }) in dimensions.iter().enumerate() {
            self.line(format!("{counter} += more ? 0 : {stride};"));
            self.line(format!("more = {counter} < {trips};"));
            if d + 1 < dimensions.len() {
                self.line(format!("{counter} = more ? {counter} : {first};"));
            }
        }
        self.close();
    }

    /// From dimension 0 outwards.
    fn dimensions(&mut self, batch: Option<Batch>) -> Vec<Dimension> {
        let levels = self.levels();
        let (outer, inner) = levels.split_at(levels.len().saturating_sub(2));
        let spans = inner.rchunks(1).chain([outer]).filter(|span| !span.is_empty());
        let mut dimensions = Vec::new();
        for (d, span) in spans.enumerate() {
            let trips: Vec<_> = span.iter().map(|&level| self.trips(level)).collect();
            dimensions.push(Dimension {
                counter: if d == 2 { "outer".to_owned() } else { format!("c{}", span[0]) },
                first: format!("ACC_FIRST({d})"),
                stride: format!("ACC_STRIDE({d})"),
                trips: trips.join(" * "),
            });
        }
        if let Some(batch) = batch {
            let (along, run) = (&mut dimensions[batch.dimension()], self.word(Word::Run));
            along.counter = "batch".to_owned();
            along.stride += &format!(" * {run}");
            along.first = match batch {
                Batch::Single | Batch::Strided => format!("ACC_FIRST_OF({run}, 0)"),
                Batch::Rows => format!("ACC_FIRST(1) * {run}"),
            };
        }
        if batch == Some(Batch::Rows) {
            // An idle lane's counter wraps, and so is past the end.
            dimensions[0].first += &format!(" - {}", self.word(Word::Lead));
        }
        dimensions
    }

    fn split_outer(&mut self) {
        if self.levels().len() > 2 {
            self.split("outer", self.levels().len() - 2);
        }
    }

    /// The usual case: all that a lane has to do is one whole batch. With no test between its
    /// iterations and no loop around them, all their loads are in flight at once.
    fn only_batch(&mut self, batch: Batch, trips: &str) {
        let (kernel, most) = (self.context.kernel, batch.most());
        let (spans, last) =
            (self.word(Word::Spans), format!("batch + {} * {}", most - 1, gap(batch)));
        self.open(format!("if ({spans} == {most} && more && {last} < {trips})"));
        self.split_outer();
        let reuses = match batch {
            Batch::Rows => reuse::find(kernel, kernel.counters[self.level_of(batch)], most),
            Batch::Single | Batch::Strided => Vec::new(),
        };
        let kept: BTreeSet<_> = reuses.iter().map(|reuse| reuse.earlier).collect();
        for var in &kept {
            self.line(format!("{} kept{}[{most}];", c_type(kernel.vars[var.index()]), var.0));
        }
        for &Reuse { load, earlier, distance } in &reuses {
            let Op::Load { array, indices, .. } = load else { unreachable!("it is a load") };
            let (earlier, anew) = (earlier.0, self.load(*array, indices));
            let value = format!("nth >= {distance} ? kept{earlier}[nth - {distance}] : {anew}");
            self.carried.insert(ptr::from_ref(load), value);
        }
        self.line("#pragma unroll");
        self.open_batch(batch, &format!("nth < {most}"));
        self.iteration();
        for &var in &kept {
            self.line(format!("kept{}[nth] = {};", var.0, self.operand(Operand::Var(var))));
        }
        self.close();
        self.line("more = false;");
        self.close();

        // The body is about to be written again.
        self.carried.clear();
        visit_block(&kernel.body, &mut |stmt| {
            if let Stmt::Block(label, _) = stmt {
                self.rename(*label);
            }
        });
    }

    fn level_of(&self, batch: Batch) -> usize {
        self.levels()[self.levels().len() - 1 - batch.dimension()]
    }

    fn open_batch(&mut self, batch: Batch, goes_on: &str) {
        self.open(format!("for (uint nth = 0; {goes_on}; nth++)"));
        self.line(format!("const ulong c{} = batch + nth * {};", self.level_of(batch), gap(batch)));
    }
}

/// Between the counters of a batch.
fn gap(batch: Batch) -> &'static str {
    match batch {
        Batch::Single | Batch::Strided => "ACC_WIDTH(0)",
        Batch::Rows => "1",
    }
}
