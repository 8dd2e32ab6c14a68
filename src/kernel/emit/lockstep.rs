//! The loops of a nest that stages, in which every lane of a group must reach the same barriers.
//!
//! All lanes go through each statement that has a hint inside, and a lane that is not really there
//! skips the code between. Its `waits` then says what for: the end of some branch, loop or block,
//! or its next iteration. Such a loop goes on until a vote finds that no lane is left in it.

use super::Word;
use super::body::Writer;
use super::spread::Failure;
use crate::kernel::cache::LONGEST_RUN;
use crate::kernel::ir::{Hint, Label, Stmt, visit_block};
use crate::kernel::schedule::Batch;
use std::collections::BTreeMap;
use std::mem::replace;
use std::slice;

/// The `waits` that stands for each open block that has a hint inside, by its label.
type Open = Vec<(Label, usize)>;

impl Writer<'_> {
    /// A group takes one tile after another, and a lane a run of each tile's iterations. A later
    /// tile may hold an earlier iteration, so a lane that has faulted goes on with those.
    pub(super) fn tiles_in_step(&mut self) {
        let (kernel, outside) = (self.context.kernel, self.depth);
        let levels = kernel.counters.len().max(1);
        let (outer, along) = (levels.saturating_sub(2), usize::from(levels > 1));
        self.declare_windows("0");
        for (w, window) in self.plan().windows.iter().enumerate() {
            self.line(format!("local ulong w{w}_next[{}];", window.axes + 1));
        }
        self.line("local uint votes[2];");
        self.line("uint ballot = 0;");
        if self.plan().votes() {
            self.line("acc_clear_votes(votes);");
        }
        self.line("ulong faulted_at = ULONG_MAX;");
        if outer > 0 {
            let trips = self.word(Word::OuterTrips(outer));
            self.open_lane_loop("outer", "get_group_id(2)", &trips, "get_num_groups(2)");
            self.split("outer", outer);
        }
        let run = format!("(uint){}", self.word(Word::Run));
        let loops: Vec<_> = (outer..levels).map(|l| (l, levels - 1 - l, self.trips(l))).collect();
        for (level, d, trips) in &loops {
            let size =
                format!("(ulong)(ACC_WIDTH({d}) * {})", if *d == along { &run } else { "1" });
            let (first, stride) = (
                format!("(uint)get_group_id({d}) * {size}"),
                format!("(uint)get_num_groups({d}) * {size}"),
            );
            self.open_lane_loop(&format!("corner{level}"), &first, trips, &stride);
        }
        let is_short = self.variant == 0 && Batch::of(kernel).is_some();
        let most = if self.plan().votes() { 1 } else { LONGEST_RUN };
        self.line(if is_short { "#pragma unroll" } else { "#pragma unroll 1" });
        self.open(format!("for (uint nth = 0; nth < {most}; nth++)"));
        self.line(format!("if (nth > 0 && nth >= {run}) break;"));
        let places = ["across", "down"];
        for (d, place) in places.iter().enumerate() {
            let further =
                if d == along { format!(" + nth * ACC_WIDTH({d})") } else { String::new() };
            self.line(format!("const uint {place} = (uint)get_local_id({d}){further};"));
        }
        let mut idle = "f->iteration > faulted_at".to_owned();
        for (level, d, trips) in &loops {
            self.line(format!("const ulong c{level} = corner{level} + {};", places[*d]));
            idle += &format!(" || c{level} >= {trips}");
        }
        self.start_iteration();
        self.line(format!("uint waits = {idle} ? ACC_IDLE : 0;"));
        self.in_step(&kernel.body, &mut Open::new());
        self.open("if (waits == ACC_FAULTED)");
        self.line("faulted_at = f->iteration;");
        self.record_fault();
        while self.depth > outside {
            self.close();
        }
    }

    fn stages(&self, stmt: &Stmt) -> bool {
        let mut found = false;
        visit_block(slice::from_ref(stmt), &mut |stmt| {
            found |= matches!(stmt, Stmt::Cache(hints) if !self.staged(hints).is_empty());
        });
        found
    }

    fn in_step(&mut self, mut block: &[Stmt], open: &mut Open) {
        while let Some(position) = block.iter().position(|stmt| self.stages(stmt)) {
            self.unless_waiting(&block[..position], open);
            let n = self.fresh();
            match &block[position] {
                Stmt::Cache(hints) => self.stage_for_group(hints),
                Stmt::Block(label, body) => {
                    open.push((*label, n));
                    self.in_step(body, open);
                    open.pop();
                }
                Stmt::If { condition, then, otherwise } => {
                    self.line(format!("if (!waits && !{}) waits = {n};", self.operand(*condition)));
                    self.in_step(then, open);
                    self.line(format!("waits = waits == {n} ? 0 : waits ? waits : {n};"));
                    self.in_step(otherwise, open);
                }
                Stmt::Loop(body) => self.loop_in_step(n, Default::default(), body, open),
                Stmt::For { var, start, end, body, .. } => {
                    self.loop_in_step(n, self.counting(n, (*var, *start, *end)), body, open);
                }
                _ => unreachable!("nothing else has a hint inside"),
            }
            self.line(format!("if (waits == {n}) waits = 0;"));
            block = &block[position + 1..];
        }
        self.unless_waiting(block, open);
    }

    fn loop_in_step(&mut self, n: usize, head: [String; 4], body: &[Stmt], open: &mut Open) {
        let [first, more, enter, next] = head;
        self.line("#pragma unroll 1");
        self.open(format!("for ({first};; {next})"));
        if !more.is_empty() {
            self.line(format!("if (!waits && !({more})) waits = {n};"));
        }
        self.line("if (!acc_any_vote(votes, ++ballot, !waits)) break;");
        self.line(enter);
        self.in_step(body, open);
        self.close();
    }

    /// Ordinary code. A lane that would jump out of it starts to wait instead.
    fn unless_waiting(&mut self, block: &[Stmt], open: &Open) {
        if block.is_empty() {
            return;
        }
        let (n, outer_labels) = (self.fresh(), self.renamed.clone());
        let mut ways_out = BTreeMap::from([(format!("stopped{n}"), "ACC_FAULTED".to_owned())]);
        for &(label, waits) in open {
            self.rename(label);
            ways_out.insert(self.after(label), waits.to_string());
        }
        let outer_failure = replace(&mut self.failure, Failure::to(format!("stopped{n}")));
        self.open("if (!waits)");
        self.block(block);
        for (label, waits) in ways_out {
            self.line(format!("goto done{n}; {label}: waits = {waits};"));
        }
        self.line(format!("done{n}:;"));
        self.close();
        (self.failure, self.renamed) = (outer_failure, outer_labels);
    }

    /// The first lane says where the windows go. If it is not here, they are left empty.
    fn stage_for_group(&mut self, hints: &[Hint]) {
        let staged = self.staged(hints);
        self.open("if (nth == 0)");
        self.open("if (ACC_LANE == 0 && waits)");
        for (w, hint) in &staged {
            self.line(format!(
                "for (uint n = 0; n <= {}; n++) w{w}_next[n] = 0;",
                hint.ranges.len()
            ));
        }
        self.depth -= 1;
        self.open("} else if (ACC_LANE == 0)");
        for &(w, hint) in &staged {
            self.locate(w, hint, &format!("w{w}_next"));
        }
        self.close();
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        for &(w, _) in &staged {
            self.fill(w, &format!("w{w}_next"), "ACC_LANE", "ACC_LANE_COUNT");
        }
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.close();
        staged.iter().for_each(|&(w, _)| self.look_in_own_row(w));
    }
}
