//! Statements, of the loop's body and of its procedures.
//!
//! In every function `f` points to the frame. A failed check leaves its message and operands there
//! and goes to the label `fail`, so one kernel has one copy of the code that records a fault.

use super::frame::VarHome;
use super::scalar::{self, c_type, constant};
use super::signature::position;
use super::spread::Failure;
use super::team::Runner;
use super::unrolling::Exits;
use super::{Context, Pointer, Signature, Word};
use crate::kernel::ir::{
    ArrayId, Binary, CheckSet, Compare, Label, MessageId, Op, Operand, Stmt, Var,
};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::Schedule;
use std::collections::HashMap;

/// Clang allows 256 levels of brackets. Deeper than this, control flow is written with `goto`.
const MOST_BRACES: usize = 32;

/// Writes the functions of one variant.
pub(super) struct Writer<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) variant: usize,
    pub(super) omitted: &'a CheckSet,
    pub(super) exits: Exits<'a>,
    /// The arrays that this variant loads and stores as `volatile`.
    pub(super) guarded: Vec<ArrayId>,
    /// Whether this is inside a loop that must not be unrolled.
    pub(super) in_rolled_loop: bool,
    pub(super) runner: Runner,
    pub(super) failure: Failure,
    /// The labels that have another number here, in a second copy of some code or a way out of it.
    pub(super) renamed: HashMap<Label, usize>,
    /// The loads that need no test here, and whether each reads its window.
    pub(super) decided: HashMap<*const Op, bool>,
    /// The operations whose results come from an earlier trip or row, with the C for each.
    pub(super) carried: HashMap<*const Op, String>,
    pub(super) signature: Signature,
    /// For each sequence, whether anything is stored to it.
    pub(super) stored: Vec<bool>,
    /// The most operand words of any check so far, if there has been one.
    pub(super) fault_words: Option<usize>,
    /// The function being written.
    pub(super) function: VarHome,
    pub(super) text: String,
    pub(super) depth: usize,
    /// Numbers the labels and loop counters that the IR does not name.
    names: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(context: &'a Context<'a>, variant: usize, omitted: &'a CheckSet) -> Self {
        Self {
            context,
            variant,
            omitted,
            exits: Exits::of(context.kernel, omitted),
            guarded: context.kernel.guarded().filter(|&id| !omitted.contains_guard(id)).collect(),
            in_rolled_loop: false,
            runner: Runner::Lane,
            failure: Failure::to("fail"),
            renamed: HashMap::new(),
            decided: HashMap::new(),
            carried: HashMap::new(),
            signature: Signature::named(context.kernel.options.name.as_deref(), variant),
            stored: vec![false; context.kernel.sequences.len()],
            fault_words: None,
            function: VarHome::Body,
            text: String::new(),
            depth: 0,
            names: 0,
        }
    }

    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub(super) fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    /// What to put before the name of one of the kernel's arguments or private arrays.
    pub(super) fn outside(&self) -> &'static str {
        if self.function == VarHome::Body { "" } else { "f->" }
    }

    pub(super) fn word(&mut self, word: Word) -> String {
        format!("{}a.w[{}]", self.outside(), position(&mut self.signature.words, word))
    }

    pub(super) fn pointer(&mut self, pointer: Pointer) -> String {
        position(&mut self.signature.pointers, pointer);
        format!("{}{}", self.outside(), pointer.name())
    }

    /// The emitter may declare variables of its own, with numbers beyond the kernel's.
    pub(super) fn var(&self, var: Var) -> String {
        let frame =
            if self.context.homes.get(var.index()) == Some(&VarHome::Frame) { "f->" } else { "" };
        format!("{frame}v{}", var.0)
    }

    pub(super) fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Var(var) if self.is_narrow(var) => format!("((ulong){})", self.var(var)),
            Operand::Var(var) => self.var(var),
            Operand::Const(value) => constant(value),
        }
    }

    /// Gives the variable a value too, since C makes reading one that has none undefined.
    pub(super) fn declare(&mut self, var: Var) {
        let ty = self.context.kernel.vars[var.index()];
        let name = if self.is_narrow(var) { "int" } else { c_type(ty) };
        self.line(format!("{name} v{} = {};", var.0, constant(Value::zero(ty))));
    }

    /// Declares the variables that the current function keeps, apart from the reductions'.
    pub(super) fn declare_locals(&mut self) {
        let Context { kernel, homes, .. } = self.context;
        for (var, &home) in (0..).map(Var).zip(homes) {
            if home == self.function && !kernel.reductions.iter().any(|r| r.var == var) {
                self.declare(var);
            }
        }
    }

    pub(super) fn procedure_name(&self, procedure: usize) -> String {
        format!("{}_procedure{procedure}", self.signature.name)
    }

    // This recurses as deeply as the IR nests, so what takes stack is in other functions.
    pub(super) fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                _ if self.context.staging.is_some() && self.for_staging(stmt) => {}
                _ if self
                    .context
                    .teams
                    .as_ref()
                    .is_some_and(|teams| self.for_team(teams, stmt)) => {}
                Stmt::If { condition, then, otherwise } => self.branch(*condition, then, otherwise),
                Stmt::Block(label, body) => {
                    self.block(body);
                    self.line(format!("{}:;", self.after(*label)));
                }
                Stmt::Loop(body) => self.repeat(None, body),
                Stmt::For { var, start, end, body, .. } => {
                    self.repeat(Some((*var, *start, *end)), body)
                }
                _ => self.simple(stmt),
            }
        }
    }

    fn label(&mut self, name: &str, number: usize) {
        self.line(format!("{name}{number}:;"));
    }

    /// The C label that follows a block.
    pub(super) fn after(&self, label: Label) -> String {
        match self.renamed.get(&label) {
            Some(number) => format!("after{}_{number}", label.0),
            None => format!("after{}", label.0),
        }
    }

    pub(super) fn rename(&mut self, label: Label) {
        let number = self.fresh();
        self.renamed.insert(label, number);
    }

    pub(super) fn fresh(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn condition(&self, condition: Operand, hidden: bool) -> String {
        let condition = self.operand(condition);
        if hidden { format!("acc_hidden({condition})") } else { condition }
    }

    fn branch(&mut self, condition: Operand, then: &[Stmt], otherwise: &[Stmt]) {
        let decides_exit = self.in_rolled_loop
            && [then, otherwise].iter().any(|arm| self.exits.may_be_miscounted(arm));
        let condition = self.condition(condition, decides_exit);
        if self.depth < MOST_BRACES {
            self.open(format!("if ({condition})"));
            self.block(then);
            if !otherwise.is_empty() {
                self.depth -= 1;
                self.open("} else");
                self.block(otherwise);
            }
            self.close();
        } else {
            let n = self.fresh();
            self.line(format!("if (!{condition}) goto otherwise{n};"));
            self.block(then);
            self.line(format!("goto done{n};"));
            self.label("otherwise", n);
            self.block(otherwise);
            self.label("done", n);
        }
    }

    /// A loop over a range, or else one that only an exit ends.
    fn repeat(&mut self, range: Option<(Var, Operand, Operand)>, body: &[Stmt]) {
        let n = self.fresh();
        let [first, more, enter, next] = match range {
            Some(range) => {
                self.narrow_counting(n, range).unwrap_or_else(|| self.counting(n, range))
            }
            None => ["", "true", "", ""].map(String::from),
        };
        let digits = range.map(|(var, start, _)| self.start_digits((var, start), body, ["0", "1"]));
        let next = next + &digits.unwrap_or_default();
        let rolled =
            self.context.target.schedule == Schedule::Lanes && self.exits.may_be_miscounted(body);
        let was_in_rolled_loop = self.in_rolled_loop;
        self.in_rolled_loop |= rolled;
        // Only a `for` takes the pragma, so these may have more of the brackets.
        if self.depth < if rolled { 6 * MOST_BRACES } else { MOST_BRACES } {
            if rolled {
                self.line("#pragma unroll 1");
            } else if let Some(times) = self.unrolling(body) {
                self.line(format!("#pragma unroll {times}"));
            }
            self.open(format!("for ({first}; {more}; {next})"));
            self.line(enter);
            self.block(body);
            self.close();
        } else {
            self.line(format!("{first}; again{n}: if (!({more})) goto done{n}; {enter}"));
            self.block(body);
            self.line(format!("{next}; goto again{n}; done{n}:;"));
        }
        self.in_rolled_loop = was_in_rolled_loop;
    }

    /// The parts of a counting loop. Its counter is its own, as `var` may be in the frame.
    pub(super) fn counting(
        &self,
        n: usize,
        (var, start, end): (Var, Operand, Operand),
    ) -> [String; 4] {
        let ty = self.context.kernel.vars[var.index()];
        let (k, stop, one) = (format!("k{n}"), format!("end{n}"), constant(Value::int(ty, 1)));
        [
            format!("{} {k} = {}, {stop} = {}", c_type(ty), self.operand(start), self.operand(end)),
            scalar::compare(Compare::Lt, ty, &k, &stop),
            format!("{} = {k};", self.var(var)),
            format!("{k} = {}", scalar::binary(self.context.target, Binary::Add, ty, &k, &one)),
        ]
    }

    pub(super) fn simple(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Set(var, op) => self.set(*var, op),
            Stmt::Store { array, indices, value, .. } => {
                let place = self.place(*array, indices);
                self.line(format!("{place} = {};", self.operand(*value)));
            }
            Stmt::Atomic(step) => self.atomic(step),
            Stmt::Exit(label) => self.line(format!("goto {};", self.after(*label))),
            Stmt::Check { message, .. } if self.omitted.contains(*message) => {}
            Stmt::Check { holds, message, operands } => self.check(*holds, *message, operands),
            Stmt::Print { message, operands, .. } => {
                self.record("acc_print", &message.0.to_string(), self.words_of(operands));
            }
            Stmt::Call(procedure) => {
                let stop = self.failure.jump();
                self.line(format!("if (!{}(f)) {stop}", self.procedure_name(*procedure)));
            }
            Stmt::Barrier => self.line("barrier(CLK_LOCAL_MEM_FENCE);"),
            Stmt::Claim(_) | Stmt::Cache(_) => {}
            Stmt::If { .. } | Stmt::Block(..) | Stmt::Loop(_) | Stmt::For { .. } => {
                unreachable!("`block` writes these")
            }
        }
    }

    fn words_of(&self, operands: &[Operand]) -> Vec<String> {
        let kernel = self.context.kernel;
        let words = |&operand| scalar::to_words(kernel.type_of(operand), &self.operand(operand));
        operands.iter().flat_map(words).collect()
    }

    fn check(&mut self, holds: Operand, message: MessageId, operands: &[Operand]) {
        let words = self.words_of(operands);
        self.fault_words = self.fault_words.max(Some(words.len()));
        // Any loop may call a procedure.
        let in_loop = self.in_rolled_loop || self.function != VarHome::Body;
        let holds = self.condition(holds, in_loop && !self.exits.is_strict(holds));
        self.open(format!("if (!{holds})"));
        self.line(format!("f->message = {};", message.0));
        for (n, word) in words.iter().enumerate() {
            self.line(format!("f->operand{n} = {word};"));
        }
        let stop = self.failure.jump();
        self.line(stop);
        self.close();
    }

    /// Writes a record through one of the functions in `log.cl`.
    pub(super) fn record(&mut self, function: &str, message: &str, words: Vec<String>) {
        let (launch, ticket) = (self.word(Word::Launch), self.word(Word::Ticket));
        let (log, count) = (self.pointer(Pointer::Log), words.len());
        self.open("");
        self.line(format!(
            "acc_head head = {{{launch}, {ticket}, f->iteration, {message}, {count}}};"
        ));
        self.line(format!("global ulong *operands = {function}({log}, head);"));
        self.open("if (operands)");
        for (n, word) in words.iter().enumerate() {
            self.line(format!("operands[{n}] = {word};"));
        }
        self.close();
        self.close();
    }

    pub(super) fn set(&mut self, var: Var, op: &Op) {
        let Context { kernel, target, .. } = self.context;
        let ty = kernel.vars[var.index()];
        let staged = self.staged_load(op);
        let text = |operand| self.operand(operand);
        let value = match *op {
            _ if let Some(digit) = self.carried.get(&std::ptr::from_ref(op)) => digit.clone(),
            _ if let Some(staged) = staged => staged,
            _ if let Some(fast) = self.fast(op, ty) => fast,
            _ if let Some(narrow) = self.narrow_value(var, op) => narrow,
            Op::Copy(a) => text(a),
            Op::Param(param) => {
                scalar::from_words(ty, |part| self.word(Word::Param { param, part }))
            }
            Op::OnDevice => text(true.into()),
            Op::Unary(op, a) => scalar::unary(op, kernel.type_of(a), &text(a)),
            Op::Binary(op, a, b) => scalar::binary(target, op, ty, &text(a), &text(b)),
            Op::Compare(op, a, b) => {
                let (op, a, b) = scalar::without_zero(op, a, b);
                scalar::compare(op, kernel.type_of(a), &text(a), &text(b))
            }
            Op::Fits(op, a, b) => scalar::fits(op, kernel.type_of(a), &text(a), &text(b)),
            Op::Cast(a) => scalar::cast(kernel.type_of(a), ty, &text(a)),
            Op::Bits(a) => scalar::from_bits(ty, &text(a)),
            Op::Select(condition, a, b) => {
                format!("{} ? {} : {}", text(condition), text(a), text(b))
            }
            Op::MulAdd(a, b, c) => format!("fma({}, {}, {})", text(a), text(b), text(c)),
            Op::Math(function, ref operands) => {
                let operands: Vec<_> = operands.iter().copied().map(text).collect();
                scalar::math(target, function, ty, &operands)
            }
            Op::Load { array, ref indices, .. } => self.load(array, indices),
            Op::Touches { sequence, index } => self.touches(sequence, index),
            Op::Len { sequence, axis, ref indices } => self.len(sequence, axis, indices),
        };
        let value = if self.is_narrow(var) { format!("(int)({value})") } else { value };
        self.line(format!("{} = {value};", self.var(var)));
    }
}
