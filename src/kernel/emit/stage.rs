//! Fills the windows of `cache` in local memory, and loads from them.
//!
//! Of window `w`, a group has the box from `w_first0, w_first1, ..`, with `w_count` along its first
//! axis. A lane looks in its own row of that: `w_reach` indices from `w_own`, kept from `w_slot` on.

use super::body::Writer;
use super::scalar::{c_type, constant};
use super::{Pointer, Word};
use crate::kernel::cache::{Field, Plan, Window};
use crate::kernel::ir::{ArrayId, Hint, Home, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Value;

/// The loads that a lane has in flight while it fills a window.
const IN_FLIGHT: usize = 4;

impl<'a> Writer<'a> {
    pub(super) fn plan(&self) -> &'a Plan {
        self.context.staging.as_ref().expect("the kernel stages")
    }

    fn wide(&mut self, window: usize, field: Field) -> String {
        self.word(Word::Window(window, field))
    }

    fn narrow(&mut self, window: usize, field: Field) -> String {
        format!("(uint){}", self.wide(window, field))
    }

    /// Every window starts empty. `team` numbers the teams of a group, each of which has its own.
    pub(super) fn declare_windows(&mut self, team: &str) {
        let Some(plan) = &self.context.staging else { return };
        for (w, window) in plan.windows.iter().enumerate() {
            let firsts: String =
                (0..window.axes).map(|axis| format!(", w{w}_first{axis} = 0")).collect();
            self.line(format!("ulong w{w}_own = 0{firsts};"));
            self.line(format!("uint w{w}_count = 0, w{w}_reach = 0, w{w}_slot = 0;"));
            let (all, slots) = (self.pointer(Pointer::Windows), self.narrow(w, Field::Slots));
            let (offset, room) = (self.narrow(w, Field::Offset), self.narrow(0, Field::Room));
            let (start, mut before) =
                (format!("(local uchar *)({all} + {team} * {room} + {offset})"), 0);
            for column in &window.columns {
                let (id, ty) = (column.array.0, self.type_of_array(column.array));
                self.line(format!(
                    "local {ty} *const w{w}_{id} = (local {ty} *)({start} + {slots} * {before});"
                ));
                before += column.bytes;
            }
        }
    }

    fn type_of_array(&self, array: ArrayId) -> &'static str {
        c_type(self.context.kernel.arrays[array.index()].ty)
    }

    /// The hints of a `Cache` that are staged, each after its window.
    pub(super) fn staged<'h>(&self, hints: &'h [Hint]) -> Vec<(usize, &'h Hint)> {
        let plan = self.context.staging.as_ref();
        hints.iter().filter_map(|hint| Some((plan?.window_of(hint)?, hint))).collect()
    }

    /// Where a gang's code has a hint. Its leader says where the windows go.
    pub(super) fn stage_for_gang(&mut self, hints: &[Hint]) {
        let staged = self.staged(hints);
        if staged.is_empty() {
            return;
        }
        self.line("acc_sync(gang);");
        for &(w, hint) in &staged {
            self.open("");
            self.line(format!("ulong next[{}];", hint.ranges.len() + 1));
            self.locate(w, hint, "next");
            for n in 0..=hint.ranges.len() {
                self.line(format!("next[{n}] = acc_broadcast(gang, next[{n}]);"));
            }
            self.fill(w, "next", "gang.rank", "gang.size");
            self.close();
            self.look_in_own_row(w);
        }
        self.line("acc_sync(gang);");
    }

    /// Leaves in the array `next` the count of a window, and then its start on each axis.
    pub(super) fn locate(&mut self, w: usize, hint: &Hint, next: &str) {
        let (kernel, window) = (self.context.kernel, &self.plan().windows[w]);
        for (var, op) in &hint.steps {
            let bounds = match *op {
                Op::Load { array, ref indices, .. } => self.is_element(array, indices),
                Op::Len { sequence, axis, ref indices } if axis > 0 => {
                    self.is_mapped(sequence, axis, indices)
                }
                _ => {
                    self.set(*var, op);
                    continue;
                }
            };
            let zero = constant(Value::zero(kernel.vars[var.index()]));
            self.line(format!("{} = {zero};", self.var(*var)));
            self.open(format!("if ({bounds})"));
            self.set(*var, op);
            self.close();
        }
        for (axis, &[start, _]) in hint.ranges.iter().enumerate() {
            let shift = self.wide(w, Field::Shift(axis));
            self.line(format!("{next}[{}] = {} + {shift};", axis + 1, self.operand(start)));
        }
        let [start, end] = hint.ranges[0].map(|end| self.operand(end));
        let (spread, most) = (self.wide(w, Field::Spread), self.wide(w, Field::Count(0)));
        let (rows, low) =
            (self.wide(w, Field::Rows), self.word(Word::FirstTouched(window.sequence)));
        self.open("");
        self.line(format!(
            "ulong len = (long)({end} - {start}) > 0 ? {end} - {start} + {spread} : 0;"
        ));
        self.line(format!("const ulong below = {low} - {next}[1];"));
        self.line(format!(
            "if ({rows} == 1 && (long)below > 0) len = sub_sat(len, below), {next}[1] = {low};"
        ));
        self.line(format!("{next}[0] = min(len, {most});"));
        self.close();
    }

    /// Whether the device has the element of a column at these indices.
    fn is_element(&mut self, array: ArrayId, indices: &[Operand]) -> String {
        let kernel = self.context.kernel;
        let Home::Column { sequence, column } = kernel.arrays[array.index()].home else {
            unreachable!("only columns are staged, or read by a hint that is")
        };
        self.is_mapped(sequence, kernel.sequences[sequence].shape.columns[column].axis, indices)
    }

    /// The same, for as many of the axes down to `axis` as there are indices.
    fn is_mapped(&mut self, sequence: usize, axis: usize, indices: &[Operand]) -> String {
        let (low, len) =
            (self.word(Word::FirstTouched(sequence)), self.word(Word::Touched(sequence)));
        let mut test = format!("{} - {low} < {len}", self.operand(indices[0]));
        let axes = self.context.kernel.sequences[sequence].shape.lineage(axis);
        for depth in 1..indices.len() {
            let len = self.len(sequence, axes[depth], &indices[..depth]);
            test += &format!(" && {} < {len}", self.operand(indices[depth]));
        }
        test
    }

    /// Moves a window to where `next` says, if it is not there. It comes between two barriers.
    pub(super) fn fill(&mut self, w: usize, next: &str, lane: &str, lanes: &str) {
        let window = &self.plan().windows[w];
        let firsts = (0..window.axes).map(|axis| format!("w{w}_first{axis}"));
        let state: Vec<_> = [format!("w{w}_count")].into_iter().chain(firsts).collect();
        let differs = state.iter().enumerate().map(|(n, part)| format!("{part} != {next}[{n}]"));
        self.open(format!("if ({})", differs.collect::<Vec<_>>().join(" || ")));
        for (n, part) in state.iter().enumerate() {
            self.line(format!("{part} = {next}[{n}];"));
        }
        let (rows, width) = (self.narrow(w, Field::Rows), self.narrow(w, Field::Count(0)));
        let mut elements = format!("(({rows} - 1) * {width} + w{w}_count)");
        for axis in 1..window.axes {
            elements += &format!(" * {}", self.narrow(w, Field::Count(axis)));
        }
        self.line(format!("const uint elements = w{w}_count ? {elements} : 0;"));

        for column in &window.columns {
            let each: u64 = column.inner.iter().product();
            let ty = self.context.kernel.arrays[column.array.index()].ty;
            self.line("#pragma unroll 1");
            self.open(format!("for (uint first = {lane}; first < elements * {each}; first += {IN_FLIGHT} * {lanes})"));
            self.line(format!("{} held[{IN_FLIGHT}];", c_type(ty)));
            self.line(format!("uint slots[{IN_FLIGHT}];"));
            let unrolled = |this: &mut Self| {
                this.line("#pragma unroll");
                this.open(format!("for (uint n = 0; n < {IN_FLIGHT}; n++)"));
                this.line(format!("const uint k = first + n * {lanes};"));
            };
            unrolled(self);
            let indices = self.indices_of_scalar(w, window, &column.inner);
            let (is_there, load) =
                (self.is_element(column.array, &indices), self.load(column.array, &indices));
            self.line(format!("held[n] = {};", constant(Value::zero(ty))));
            self.line(format!("if (k < elements * {each} && {is_there}) held[n] = {load};"));
            self.close();
            unrolled(self);
            self.line(format!(
                "if (k < elements * {each}) w{w}_{}[slots[n]] = held[n];",
                column.array.0
            ));
            self.close();
            self.close();
        }
        self.close();
    }

    /// Declares the indices of the `k`th scalar of a window's column, and sets its `slots[n]`.
    fn indices_of_scalar(&mut self, w: usize, window: &Window, inner: &[u64]) -> Vec<Operand> {
        let beyond = self.context.kernel.vars.len();
        let vars: Vec<_> =
            (0..window.axes + inner.len()).map(|n| Var((beyond + n) as u32)).collect();
        self.line("uint rest = k, above = 0;");
        for (var, len) in vars[window.axes..].iter().zip(inner).rev() {
            self.line(format!("const ulong v{} = rest % {len}; rest /= {len};", var.0));
        }
        self.line("slots[n] = k;");
        for axis in (0..window.axes).rev() {
            let (index, first) = (vars[axis].0, format!("w{w}_first{axis}"));
            if axis == 0 && !window.has_rows {
                self.line(format!("const ulong v{index} = {first} + rest;"));
                break;
            }
            let (count, reciprocal) =
                (self.narrow(w, Field::Count(axis)), self.narrow(w, Field::Reciprocal(axis)));
            self.line(format!("above = mul_hi(2 * rest, {reciprocal});"));
            let row = if axis == 0 {
                format!(" + above * {}", self.wide(w, Field::Pitch))
            } else {
                String::new()
            };
            self.line(format!("const ulong v{index} = {first} + (rest - above * {count}){row};"));
            if axis == window.axes - 1 {
                let (padding, each) =
                    (self.narrow(w, Field::Padding), inner.iter().product::<u64>());
                self.line(format!("slots[n] += above * {padding} * {each};"));
            }
            self.line("rest = above;");
        }
        vars.into_iter().map(Operand::Var).collect()
    }

    /// Where a window has rows, `across` and `down` must say where this iteration is in its tile.
    pub(super) fn look_in_own_row(&mut self, w: usize) {
        if !self.plan().windows[w].has_rows {
            return self.line(format!("w{w}_own = w{w}_first0, w{w}_reach = w{w}_count;"));
        }
        let [across, down, rows, width, padding] =
            [Field::RowStep(0), Field::RowStep(1), Field::Rows, Field::Count(0), Field::Padding]
                .map(|field| self.narrow(w, field));
        let pitch = self.wide(w, Field::Pitch);
        self.open("");
        self.line(format!("const uint row = across * {across} + down * {down};"));
        self.line(format!("w{w}_own = w{w}_first0 + row * {pitch};"));
        self.line(format!("w{w}_reach = row < {rows} ? w{w}_count : 0;"));
        self.line(format!("w{w}_slot = row * ({width} + {padding});"));
        self.close();
    }

    /// The first index that this lane can find on an axis of a window, and how many it can.
    pub(super) fn span_of(&mut self, w: usize, axis: usize) -> (String, String) {
        match axis {
            0 => (format!("w{w}_own"), format!("w{w}_reach")),
            _ => (format!("w{w}_first{axis}"), self.narrow(w, Field::Count(axis))),
        }
    }

    /// The expression for a load that a window may serve.
    pub(super) fn staged_load(&mut self, op: &Op) -> Option<String> {
        let windows = self.context.staging.as_ref()?.windows_for(op);
        let (Op::Load { array, indices, .. }, [only, ..]) = (op, windows) else { return None };
        match self.decided.get(&std::ptr::from_ref(op)) {
            Some(true) => return Some(self.in_window(*only, *array, indices, "ulong").1),
            Some(false) => return None,
            None => {}
        }
        let mut text = String::new();
        for &w in windows {
            let (is_there, element) = self.in_window(w, *array, indices, "uint");
            text += &format!("{is_there} ? {element} : ");
        }
        Some(format!("{text}({})", self.load(*array, indices)))
    }

    /// Whether this lane finds an element in a window, and the element if it does. Offsets are
    /// computed as a `ty`: a `uint` is cheaper, but a loop can step a pointer along a `ulong`.
    fn in_window(
        &mut self,
        w: usize,
        array: ArrayId,
        indices: &[Operand],
        ty: &str,
    ) -> (String, String) {
        let window = &self.plan().windows[w];
        let (mut tests, mut slot) = (Vec::new(), format!("w{w}_slot"));
        for (axis, &index) in indices[..window.axes].iter().enumerate() {
            let (first, count) = self.span_of(w, axis);
            let offset = format!("{} - {first}", self.operand(index));
            tests.push(format!("{offset} < {count}"));
            if axis > 0 {
                let padding = if axis == window.axes - 1 {
                    self.narrow(w, Field::Padding)
                } else {
                    "0".into()
                };
                slot = format!("({slot}) * ({count} + {padding})");
            }
            slot += &format!(" + ({ty})({offset})");
        }
        let column = window.columns.iter().find(|column| column.array == array);
        for (&index, len) in
            indices[window.axes..].iter().zip(&column.expect("it serves the load").inner)
        {
            slot = format!("({slot}) * {len} + ({ty}){}", self.operand(index));
        }
        (tests.join(" && "), format!("w{w}_{}[{slot}]", array.0))
    }

    /// Writes what staging does about `stmt`. Returns whether that is all of it.
    pub(super) fn for_staging(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Cache(hints) => self.stage_for_gang(hints),
            _ => return self.split_on_windows(stmt),
        }
        true
    }
}
