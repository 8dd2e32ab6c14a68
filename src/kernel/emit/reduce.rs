//! Reductions. Each work-group combines its lanes' values and leaves one partial result. The last
//! group to arrive combines those, or else another kernel does. No result depends on which group that
//! is, or on the order in which work-items run.

use super::body::Writer;
use super::frame::VarHome;
use super::scalar::{binary, c_type, from_words, to_words};
use super::signature::position;
use super::{Context, Pointer, Target, line_to, record};
use crate::kernel::ir::Binary;
use crate::kernel::scalar::Scalar;
use crate::kernel::schedule::{Grid, PARTIALS_PER_LANE, Schedule};

/// The kernel that combines partial results, in a program that has reductions. It takes
/// [`Pointer::Partials`], [`Pointer::Log`] and their number as a `u32`, and leaves one for each of its groups.
pub(crate) const FINISH: &str = "acc_finish";

/// The word of [`Pointer::Partials`] that counts the groups that have arrived. It is 0 between launches.
pub(crate) const ARRIVALS: usize = 0;

/// The word in which whatever combines partial results leaves 0 if the log is empty.
pub(crate) const LOG_REPORT: usize = 1;

/// Where the partial results start. In the end, the first is the totals.
pub(crate) const PARTIALS: usize = 2;

impl Target {
    fn orders_groups(&self) -> bool {
        self.schedule == Schedule::Lanes && self.teams.warp > 1
    }

    /// Whether the last group of a kernel on this grid combines all the partial results. More groups
    /// would lose more time by waiting to learn their place than another kernel takes.
    pub(crate) fn last_group_finishes(&self, grid: &Grid) -> bool {
        self.orders_groups() && grid.group_count() <= PARTIALS_PER_LANE * grid.lane_count()
    }
}

/// One reduction's part of a partial result.
struct Slot {
    op: Binary,
    ty: Scalar,
    first_word: usize,
    /// The C variable that holds it.
    value: String,
}

impl Slot {
    fn tree(&self) -> String {
        format!("acc_tree_{:?}_{}", self.op, self.ty.name())
    }
}

/// Writes the code that ends a kernel.
struct Ending<'a> {
    target: &'a Target,
    slots: Vec<Slot>,
    /// Those of one partial result.
    words: usize,
    lines: Vec<String>,
}

impl<'a> Ending<'a> {
    fn new(context: &Context<'a>, name: impl Fn(usize) -> String) -> Self {
        let (mut slots, mut words) = (Vec::new(), 0);
        for (n, reduction) in context.kernel.reductions.iter().enumerate() {
            let ty = context.kernel.vars[reduction.var.index()];
            slots.push(Slot { op: reduction.op, ty, first_word: words, value: name(n) });
            words += record::width(ty);
        }
        Self { target: context.target, slots, words, lines: Vec::new() }
    }

    fn word(&self, partial: &str, word: usize) -> String {
        let words = self.words;
        format!(
            "((volatile global ulong *)partials)[({partial}) * {words}UL + {}]",
            PARTIALS + word
        )
    }

    fn load(&self, slot: &Slot, partial: &str) -> String {
        from_words(slot.ty, |word| self.word(partial, slot.first_word + word))
    }

    /// One array for each type bounds the local memory, however many reductions there are.
    fn declare_trees(&mut self) {
        if self.target.schedule == Schedule::Lanes {
            for ty in self.slots.iter().map(|slot| c_type(slot.ty)) {
                position(&mut self.lines, format!("local {ty} tree_{ty}[ACC_TREE_LANES];"));
            }
        }
    }

    /// Combines the values of the group's first `lanes`, and stores them as a partial result.
    fn leave(&mut self, lanes: &str, partial: &str) {
        if self.target.schedule == Schedule::Lanes {
            for slot @ Slot { value, ty, .. } in &self.slots {
                let (tree, ty) = (slot.tree(), c_type(*ty));
                self.lines.push(format!("{value} = {tree}(tree_{ty}, {value}, {lanes});"));
            }
        }
        self.lines.push("if (ACC_LANE == 0) {".to_owned());
        let stored = self.slots.iter().flat_map(|slot| to_words(slot.ty, &slot.value));
        let stores =
            stored.enumerate().map(|(n, word)| format!("    {} = {word};", self.word(partial, n)));
        self.lines.extend(stores.collect::<Vec<_>>());
        self.lines.push("}".to_owned());
    }

    /// Combines every `step`th of `count` partial results from `first` on, in place of that one.
    fn gather(&mut self, [first, step, count]: [&str; 3]) {
        let mut lines = vec![
            format!("const uint share = ({count} - {first} - 1) / {step} + 1;"),
            format!("uint partial = {first} + min(ACC_LANE, share - 1) * {step};"),
        ];
        for slot in &self.slots {
            lines.push(format!("{} = {};", slot.value, self.load(slot, "partial")));
        }
        lines.push(format!("while ((partial += ACC_LANE_COUNT * {step}) < {count}) {{"));
        for slot @ Slot { value, op, ty, .. } in &self.slots {
            let (next, combined) =
                (self.load(slot, "partial"), binary(self.target, *op, *ty, value, "y"));
            lines.push(format!("    {{ {} y = {next}; {value} = {combined}; }}", c_type(*ty)));
        }
        lines.push("}".to_owned());
        lines
            .push(format!("if (ACC_LANE == 0 && {first} == 0) acc_report_log(partials, records);"));
        self.lines.extend(lines);
        self.leave("min(share, ACC_LANE_COUNT)", first);
    }

    /// See [`Target::last_group_finishes`].
    fn finish_if_last(&mut self) {
        if self.target.orders_groups() {
            let is_few = format!("ACC_GROUP_COUNT <= {PARTIALS_PER_LANE} * ACC_LANE_COUNT");
            self.lines.push("local uint is_last;".to_owned());
            self.lines.push(format!("if ({is_few} && acc_arrives_last(partials, &is_last)) {{"));
            let inside = self.lines.len();
            self.gather(["0", "1", "ACC_GROUP_COUNT"]);
            self.lines[inside..].iter_mut().for_each(|line| line.insert_str(0, "    "));
            self.lines.push("}".to_owned());
        }
    }
}

/// What `kernels/reduce.cl` must know.
pub(super) fn constants(target: &Target) -> String {
    let mut text = format!("#define ACC_LOG_REPORT {LOG_REPORT}\n");
    if target.orders_groups() {
        line_to!(text, "#define ACC_ARRIVALS {ARRIVALS}");
    }
    text
}

/// The functions that the variants call, and the finishing kernel.
pub(super) fn definitions(context: &Context<'_>) -> String {
    let mut ending = Ending::new(context, |n| format!("total{n}"));
    if ending.slots.is_empty() {
        return String::new();
    }
    let mut trees = Vec::new();
    for slot @ Slot { op, ty, value, .. } in &ending.slots {
        let (name, combined) = (slot.tree(), binary(context.target, *op, *ty, "x", "y"));
        if context.target.schedule == Schedule::Lanes {
            position(
                &mut trees,
                format!("ACC_DEFINE_TREE({name}, {}, ({combined}))\n", c_type(*ty)),
            );
        }
        ending.lines.push(format!("{} {value};", c_type(*ty)));
    }
    ending.declare_trees();
    ending.gather(["ACC_GROUP", "ACC_GROUP_COUNT", "count"]);
    ending.finish_if_last();

    let mut text = trees.concat();
    let parameters = "global ulong *partials, global ulong *records, const uint count";
    line_to!(text, "\nkernel void {FINISH}({parameters}) {{");
    for line in ending.lines {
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
        if reductions.is_empty() {
            return;
        }
        self.pointer(Pointer::Partials);
        if self.context.target.orders_groups() {
            self.pointer(Pointer::Log);
        }
        let mut ending = Ending::new(self.context, |n| self.var(reductions[n].var));
        ending.declare_trees();
        ending.leave("ACC_LANE_COUNT", "ACC_GROUP");
        ending.finish_if_last();
        ending.lines.into_iter().for_each(|line| self.line(line));
    }
}
