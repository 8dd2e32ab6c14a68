//! One variant of a kernel: its types, its procedures, and the loops of its schedule.

use super::aliasing::Aliasing;
use super::body::Writer;
use super::frame::VarHome;
use super::scalar::{c_type, constant};
use super::team::{self, Runner};
use super::{Context, Pointer, Signature, Word, inlining, line_to};
use crate::error::Result;
use crate::kernel::ir::{ArrayId, CheckSet, Home, Kernel};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::schedule::{Batch, Schedule};
use std::mem::take;

/// Adds a variant to `text`.
pub(super) fn write(
    context: &Context<'_>,
    variant: usize,
    omitted: &CheckSet,
    text: &mut String,
) -> Result<Signature> {
    // The code comes first, since it decides what the declarations above it must hold.
    let mut writer = Writer::new(context, variant, omitted);
    writer.procedures();
    let procedures = take(&mut writer.text);
    writer.work_item();
    let work_item = take(&mut writer.text);
    writer.signature.fit(context.target)?;

    writer.types();
    writer.text += &procedures;
    writer.prologue();
    line_to!(text, "{}{work_item}}}", writer.text);
    Ok(writer.signature)
}

/// Each private array's number, type and length. C has no empty arrays.
fn private_arrays(kernel: &Kernel) -> impl Iterator<Item = (ArrayId, Scalar, u64)> {
    (0..).map(ArrayId).zip(&kernel.arrays).filter_map(|(id, array)| {
        let Home::Private { extents } = &array.home else { return None };
        let len = extents.iter().fold(1_u64, |len, &extent| len.saturating_mul(extent));
        Some((id, array.ty, len.max(1)))
    })
}

impl Writer<'_> {
    /// Each returns whether all its checks held.
    fn procedures(&mut self) {
        let kept_apart = inlining::kept_apart(self.context.kernel);
        for (procedure, block) in self.context.kernel.procedures.iter().enumerate() {
            (self.function, self.runner) = (VarHome::Procedure(procedure), Runner::Caller);
            let name = self.procedure_name(procedure);
            let attribute = if kept_apart[procedure] { "__attribute__((noinline)) " } else { "" };
            self.open(format!("\n{attribute}static bool {name}(Frame{} *f)", self.variant));
            self.declare_locals();
            self.block(block);
            self.line("return true;");
            self.line("fail: return false;");
            self.close();
        }
        (self.function, self.runner) = (VarHome::Body, Runner::Lane);
    }

    fn pointer_type(&self, pointer: Pointer) -> &'static str {
        match pointer {
            Pointer::Sequence(sequence) | Pointer::Column { sequence, .. } => {
                if self.stored[sequence] { "global uchar *" } else { "global const uchar *" }
            }
            Pointer::Scratch => "global uchar *",
            Pointer::Tables => "global const uchar *",
            Pointer::Log | Pointer::Partials => "global ulong *",
            Pointer::Local | Pointer::Windows => "local ulong *",
        }
    }

    /// The fields through which procedures reach the kernel's arguments and arrays, as types and
    /// names. An array inside the frame would keep all of the frame out of registers.
    fn lent(&self) -> Vec<(String, String)> {
        let kernel = self.context.kernel;
        if kernel.procedures.is_empty() {
            return Vec::new();
        }
        let words = (format!("Words{} ", self.variant), "a".to_owned());
        let pointers = self.signature.pointers.iter();
        let pointers = pointers.map(|&pointer| (self.pointer_type(pointer).into(), pointer.name()));
        let arrays =
            private_arrays(kernel).map(|(id, ..)| (self.array_pointer(id), format!("p{}", id.0)));
        [words].into_iter().chain(pointers).chain(arrays).collect()
    }

    fn types(&mut self) {
        let (Context { kernel, homes, .. }, variant) = (self.context, self.variant);
        let words = self.signature.words.len();
        self.line(format!("\ntypedef struct {{ ulong w[{words}]; }} Words{variant};"));
        self.open("typedef struct");
        self.line("ulong iteration;");
        self.line("uint message;");
        if self.context.teams.is_some() {
            self.line("acc_team team;");
        }
        for n in 0..self.fault_words.unwrap_or(0) {
            self.line(format!("ulong operand{n};"));
        }
        for (ty, name) in self.lent() {
            self.line(format!("{ty}{name};"));
        }
        for var in (0..homes.len()).filter(|&var| homes[var] == VarHome::Frame) {
            self.line(format!("{} v{var};", c_type(kernel.vars[var])));
        }
        self.depth -= 1;
        self.line(format!("}} Frame{variant};"));
    }

    fn prologue(&mut self) {
        let (variant, in_buffer) = (self.variant, self.signature.words_in_buffer);
        let aliasing = Aliasing::of(
            self.context.kernel,
            self.context.target.schedule,
            &self.signature.pointers,
        );
        let mut parameters = match in_buffer {
            true => format!("global const Words{variant} *{}words", aliasing.qualifier(None)),
            false => format!("const Words{variant} a"),
        };
        for &pointer in &self.signature.pointers {
            parameters += &format!(
                ", {}{}{}",
                self.pointer_type(pointer),
                aliasing.qualifier(Some(pointer)),
                pointer.name()
            );
        }
        self.open(format!("\nkernel void {}({parameters})", self.signature.name));
        if in_buffer {
            self.line(format!("const Words{variant} a = *words;"));
        }
        // To the optimiser, memory that was never stored to is not merely unspecified.
        for (id, ty, len) in private_arrays(self.context.kernel) {
            let teams = self.context.teams.as_ref();
            if let Some(shared) = teams.and_then(|t| team::declare_shared(t, id, c_type(ty))) {
                self.line(shared);
                continue;
            }
            let (name, zero) = (format!("p{}", id.0), constant(Value::zero(ty)));
            self.line(format!("{} {name}[{len}];", c_type(ty)));
            self.line(format!("for (uint k = 0; k < {len}; k++) {name}[k] = {zero};"));
        }
        self.line(format!("Frame{variant} frame = {{0}}, *const f = &frame;"));
        for (_, name) in self.lent() {
            self.line(format!("f->{name} = {name};"));
        }
    }

    /// All that one work-item does. One that fails a check still takes its part in the reductions.
    fn work_item(&mut self) {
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

    /// For the schedules in which a work-item takes its iterations in order.
    fn until_fault(&mut self) {
        match self.context.target.schedule {
            _ if let Some(teams) = &self.context.teams => self.gangs(teams),
            Schedule::Lanes => self.lanes(),
            Schedule::Runs => self.runs(),
        }
        self.line("goto finish;");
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

    /// The trip count of loop `level`. A kernel with no loops has one of one trip.
    pub(super) fn trips(&mut self, level: usize) -> String {
        match self.context.kernel.counters.len() {
            0 => self.word(Word::OuterTrips(0)),
            _ => self.word(Word::Trips(level)),
        }
    }

    /// Declares the counters `c0..` of the outermost `levels` loops, from their joint position.
    pub(super) fn split(&mut self, position: &str, levels: usize) {
        self.line(format!("ulong c0 = {position};"));
        for level in (1..levels).rev() {
            let trips = self.trips(level);
            self.line(format!("ulong c{level} = c0 % {trips};"));
            self.line(format!("c0 /= {trips};"));
        }
    }

    fn lanes(&mut self) {
        let kernel = self.context.kernel;
        let (levels, depth, batch) =
            (kernel.counters.len().max(1), self.depth, Batch::of(self.context.original));
        let outer = levels.saturating_sub(2);
        if outer > 0 {
            let trips = self.word(Word::OuterTrips(outer));
            self.stride("outer", 2, &trips);
            self.split("outer", outer);
        }
        for level in outer..levels {
            let (dimension, trips) = (levels - 1 - level, self.trips(level));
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
            self.line(format!(
                "const ulong c{} = batch + nth * gap;",
                levels - 1 - batch.dimension()
            ));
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

    pub(super) fn open_lane_loop(&mut self, counter: &str, first: &str, trips: &str, stride: &str) {
        // Unrolling would cost each lane a division, to find that its loop runs once.
        self.line("#pragma unroll 1");
        self.open(format!(
            "for (ulong {counter} = {first}; {counter} < {trips}; {counter} += {stride})"
        ));
    }

    /// The innermost loop is a plain counting one, which the compiler can vectorise.
    fn runs(&mut self) {
        let counters = self.context.kernel.counters.len();
        let last = counters.saturating_sub(1);
        let (run, total) = (self.word(Word::Run), self.word(Word::OuterTrips(counters)));
        let row = self.trips(last);
        self.line(format!("const ulong start = get_group_id(0) * {run};"));
        self.line(format!("ulong left = min({run}, {total} - start);"));
        self.split("start", last + 1);
        self.open("while (left > 0)");
        self.line(format!("const ulong stop = c{last} + min(left, {row} - c{last});"));
        self.line(format!("left -= stop - c{last};"));
        self.open(format!("for (; c{last} < stop; c{last}++)"));
        self.iteration();
        self.close();
        for level in (1..=last).rev() {
            let trips = self.trips(level);
            self.line(format!("if (c{level} == {trips}) c{level} = 0, c{}++;", level - 1));
        }
        self.close();
    }

    pub(super) fn iteration(&mut self) {
        self.start_iteration();
        self.block(&self.context.kernel.body);
    }

    pub(super) fn start_iteration(&mut self) {
        let kernel = self.context.kernel;
        self.declare_locals();
        for (level, &counter) in kernel.counters.iter().enumerate() {
            self.line(format!("{} = c{level};", self.var(counter)));
        }
        // Only records read it, so the compiler moves it to them or drops it.
        self.line("f->iteration = c0;");
        for level in 1..kernel.counters.len() {
            let trips = self.trips(level);
            self.line(format!("f->iteration = f->iteration * {trips} + c{level};"));
        }
    }
}
