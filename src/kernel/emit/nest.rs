//! What one work-item does under any schedule: its iterations, its fault and its reductions.

use super::Word;
use super::body::Writer;
use super::spread::Failure;
use crate::kernel::schedule::Schedule;
use std::mem::replace;

impl<'a> Writer<'a> {
    /// One that fails a check still takes its part in the reductions.
    pub(super) fn work_item(&mut self) {
        self.depth = 1;
        self.seed_reductions();
        self.start_scratch();
        if self.runs_tiles() {
            self.tiles();
        } else if self.context.staging.is_some() && self.context.teams.is_none() {
            self.tiles_in_step();
        } else {
            self.declare_windows("(uint)get_local_id(2)");
            self.until_fault();
        }
        self.leave_partials();
        self.depth = 0;
    }

    /// For the schedules in which a work-item records one fault, at its end.
    fn until_fault(&mut self) {
        let in_order = self.context.order.is_written();
        if !in_order {
            self.line("ulong faulted_at = ULONG_MAX;");
        }
        match self.context.target.schedule {
            _ if let Some(teams) = &self.context.teams => self.gangs(teams),
            Schedule::Lanes => self.lanes(),
            Schedule::Runs => self.runs(),
        }
        if in_order {
            self.line("goto finish;");
        } else {
            self.line("if (faulted_at == ULONG_MAX) goto finish;");
            self.line("f->iteration = faulted_at;");
        }
        self.line("fail:;");
        self.record_fault();
        self.line("finish:;");
    }

    pub(super) fn record_fault(&mut self) {
        if let Some(words) = self.fault_words {
            let operands = (0..words).map(|n| format!("f->operand{n}")).collect();
            if self.context.teams.is_some() {
                self.line("if (f->message == ACC_NO_MESSAGE) goto finish;");
            }
            self.record("acc_fault", "f->message", operands);
        }
    }

    /// The levels of the loops as they are nested here. A kernel with no loops has one of one trip.
    pub(super) fn levels(&self) -> &'a [usize] {
        match self.context.order.levels() {
            [] => &[0],
            levels => levels,
        }
    }

    /// The trip count of loop `level`.
    pub(super) fn trips(&mut self, level: usize) -> String {
        match self.context.kernel.counters.len() {
            0 => self.word(Word::OuterTrips(0)),
            _ => self.word(Word::Trips(level)),
        }
    }

    /// Declares the counters `c0..` of the outermost `count` loops, from their joint position.
    pub(super) fn split(&mut self, position: &str, count: usize) {
        let levels = &self.levels()[..count.max(1)];
        let rest = format!("c{}", levels[0]);
        self.line(format!("ulong {rest} = {position};"));
        for &level in levels[1..].iter().rev() {
            let (trips, reciprocal) = (self.trips(level), self.word(Word::Reciprocal(level)));
            self.line(format!("ulong c{level} = {rest};"));
            self.line(format!("{rest} = acc_quotient({rest}, {trips}, {reciprocal});"));
            self.line(format!("c{level} -= {rest} * {trips};"));
        }
    }

    pub(super) fn open_lane_loop(&mut self, counter: &str, first: &str, trips: &str, stride: &str) {
        // Unrolling would cost each lane a division, to find that its loop runs once.
        self.line("#pragma unroll 1");
        self.open(format!(
            "for (ulong {counter} = {first}; {counter} < {trips}; {counter} += {stride})"
        ));
    }

    /// The body of the innermost loop. A work-item that takes its iterations in order stops at a
    /// fault. Any other goes on with those that precede it, and a later fault replaces it in the frame.
    pub(super) fn iteration(&mut self) {
        self.start_iteration();
        let body = &self.context.kernel.body;
        if self.context.order.is_written() {
            return self.block(body);
        }
        let n = self.fresh();
        let outer_failure = replace(&mut self.failure, Failure::to(format!("stopped{n}")));
        self.line(format!("if (f->iteration > faulted_at) goto done{n};"));
        self.block(body);
        self.line(format!("goto done{n};"));
        self.line(format!("stopped{n}: faulted_at = f->iteration;"));
        self.line(format!("done{n}:;"));
        self.failure = outer_failure;
    }

    pub(super) fn start_iteration(&mut self) {
        let kernel = self.context.kernel;
        self.declare_locals();
        for (level, &counter) in kernel.counters.iter().enumerate() {
            self.line(format!("{} = c{level};", self.var(counter)));
        }
        // Only faults and prints read it, so the compiler moves it to them or drops it.
        self.line("f->iteration = c0;");
        for level in 1..kernel.counters.len() {
            let trips = self.trips(level);
            self.line(format!("f->iteration = f->iteration * {trips} + c{level};"));
        }
    }
}
