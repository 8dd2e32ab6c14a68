//! Reductions. Each work-group combines its lanes' values and leaves one partial result, and a
//! second kernel combines those. Nothing depends on the order in which work-items run.

use super::body::Writer;
use super::frame::VarHome;
use super::scalar::{binary, c_type, from_words, to_words};
use super::signature::position;
use super::{Context, FINISH, Pointer, line_to, record};
use crate::kernel::ir::Binary;
use crate::kernel::scalar::Scalar;
use crate::kernel::schedule::Schedule;

/// One reduction's part of a partial result.
struct Slot {
    op: Binary,
    ty: Scalar,
    first_word: usize,
}

impl Slot {
    fn tree(&self) -> String {
        format!("acc_tree_{:?}_{}", self.op, self.ty.name())
    }

    fn load(&self, partial: &str) -> String {
        from_words(self.ty, |word| format!("{partial}[{}]", self.first_word + word))
    }
}

/// The slots, and the words that they take in all.
fn slots(context: &Context<'_>) -> (Vec<Slot>, usize) {
    let (mut slots, mut words) = (Vec::new(), 0);
    for reduction in &context.kernel.reductions {
        let ty = context.kernel.vars[reduction.var.index()];
        slots.push(Slot { op: reduction.op, ty, first_word: words });
        words += record::width(ty);
    }
    (slots, words)
}

/// The lines that combine each of `values` across a work-group, and store its partial result.
fn combine_group(context: &Context<'_>, values: &[String]) -> Vec<String> {
    let (slots, words) = slots(context);
    let mut lines = Vec::new();
    if context.target.schedule == Schedule::Lanes {
        for (slot, value) in slots.iter().zip(values) {
            // One array for each type bounds the local memory, however many reductions there are.
            let ty = c_type(slot.ty);
            position(&mut lines, format!("local {ty} tree_{ty}[ACC_TREE_LANES];"));
            lines.push(format!("{value} = {}(tree_{ty}, {value});", slot.tree()));
        }
    }
    lines.push("if (ACC_LANE == 0) {".to_owned());
    let stored = slots.iter().zip(values).flat_map(|(slot, value)| to_words(slot.ty, value));
    for (n, word) in stored.enumerate() {
        lines.push(format!("    partials[ACC_GROUP * {words}UL + {n}] = {word};"));
    }
    lines.push("}".to_owned());
    lines
}

/// The functions that the variants call, and the finishing kernel.
pub(super) fn definitions(context: &Context<'_>) -> String {
    let (slots, words) = slots(context);
    if slots.is_empty() {
        return String::new();
    }
    let combined = |slot: &Slot, x: &str, y: &str| binary(context.target, slot.op, slot.ty, x, y);
    let mut trees = Vec::new();
    if context.target.schedule == Schedule::Lanes {
        for slot in &slots {
            let (name, ty, combined) = (slot.tree(), c_type(slot.ty), combined(slot, "x", "y"));
            position(&mut trees, format!("ACC_DEFINE_TREE({name}, {ty}, ({combined}))\n"));
        }
    }
    let mut text = trees.concat();

    let totals: Vec<_> = (0..slots.len()).map(|n| format!("total{n}")).collect();
    line_to!(text, "\nkernel void {FINISH}(global ulong *partials, const uint count) {{");
    line_to!(text, "    global const ulong *partial = partials + ACC_LANE * {words}UL;");
    for (slot, total) in slots.iter().zip(&totals) {
        line_to!(text, "    {} {total} = {};", c_type(slot.ty), slot.load("partial"));
    }
    line_to!(
        text,
        "    for (uint k = ACC_LANE + ACC_LANE_COUNT; k < count; k += ACC_LANE_COUNT) {{"
    );
    line_to!(text, "        partial = partials + k * {words}UL;");
    for (slot, total) in slots.iter().zip(&totals) {
        let (ty, next) = (c_type(slot.ty), slot.load("partial"));
        line_to!(text, "        {{ {ty} y = {next}; {total} = {}; }}", combined(slot, total, "y"));
    }
    line_to!(text, "    }}");
    for line in combine_group(context, &totals) {
        line_to!(text, "    {line}");
    }
    text + "}\n"
}

impl Writer<'_> {
    pub(super) fn seed_reductions(&mut self) {
        for reduction in &self.context.kernel.reductions {
            if self.context.homes[reduction.var.index()] != VarHome::Frame {
                self.declare(reduction.var);
            }
            self.set(reduction.var, &reduction.seed);
        }
    }

    pub(super) fn leave_partials(&mut self) {
        let reductions = &self.context.kernel.reductions;
        if !reductions.is_empty() {
            self.pointer(Pointer::Partials);
            let values: Vec<_> = reductions.iter().map(|r| self.var(r.var)).collect();
            combine_group(self.context, &values).into_iter().for_each(|line| self.line(line));
        }
    }
}
