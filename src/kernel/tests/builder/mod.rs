//! Writes kernels as the lowering does, from code that looks like the user's.

mod slices;
mod values;

pub(super) use slices::{Slice, rows, sequence, slice};
pub(super) use values::{E, Typed};

use super::interpreter;
use crate::error::{Line, Result};
use crate::kernel::analyse::{Proof, Summary, prove};
use crate::kernel::ir::message::Message;
use crate::kernel::ir::*;
use crate::kernel::scalar::{Scalar, Value};
use std::cell::RefCell;
use std::{array, mem};

/// A kernel with the arguments of one launch.
#[derive(Debug)]
pub(super) struct Case {
    pub(super) kernel: Kernel,
    pub(super) params: Vec<Value>,
    pub(super) lens: Vec<u64>,
    pub(super) trips: Vec<u64>,
    overflow_checks: bool,
    labels: u32,
    line: Line,
}

thread_local! {
    /// The case being built. Its body is the innermost open block.
    static CASE: RefCell<Option<Case>> = const { RefCell::new(None) };
}

pub(super) fn with<R>(change: impl FnOnce(&mut Case) -> R) -> R {
    CASE.with_borrow_mut(|case| change(case.as_mut().expect("inside `Case::new`")))
}

impl Case {
    pub(super) fn new<const N: usize>(
        trips: [u64; N],
        overflow_checks: bool,
        body: impl FnOnce([E; N]),
    ) -> Self {
        let line = Line { file: "loop.rs", line: 1 };
        let kernel = Kernel {
            line,
            params: vec![],
            sequences: vec![],
            vars: vec![Scalar::U64; N],
            arrays: vec![],
            counters: (0..N as u32).map(Var).collect(),
            reductions: vec![],
            body: vec![],
            options: Default::default(),
            procedures: vec![],
            messages: vec![],
        };
        let (params, lens, trips) = (vec![], vec![], trips.to_vec());
        CASE.set(Some(Self { kernel, params, lens, trips, overflow_checks, labels: 0, line }));
        body(array::from_fn(|counter| E(Operand::Var(Var(counter as u32)))));
        CASE.take().expect("set above")
    }

    pub(super) fn arguments(&self) -> Arguments<'_> {
        Arguments { params: &self.params, lens: &self.lens, trips: &self.trips }
    }

    /// Proves the case and, if it is small, holds the proof against a run of every iteration.
    pub(super) fn prove(&self) -> Result<Proof> {
        let proof = prove(&self.kernel, &Summary::of(&self.kernel), self.arguments())?;
        if self.trips.iter().product::<u64>() <= 1000 {
            let runs = interpreter::run(self);
            if let Err(lie) = interpreter::audit(self, &runs, &proof) {
                panic!("{lie}\n{proof:?}\n{self:?}");
            }
        }
        Ok(proof)
    }
}

pub(super) fn emit(stmt: Stmt) {
    with(|case| case.kernel.body.push(stmt));
}

/// Sets the line of the accesses that follow.
pub(super) fn line(line: u32) {
    with(|case| case.line.line = line);
}

/// A variable that has no value yet.
pub(super) fn declare(ty: Scalar) -> E {
    with(|case| {
        case.kernel.vars.push(ty);
        E(Operand::Var(Var(case.kernel.vars.len() as u32 - 1)))
    })
}

pub(super) fn compute(ty: Scalar, op: Op) -> E {
    let result = declare(ty);
    emit(Stmt::Set(result.var(), op));
    result
}

pub(super) fn param(value: impl Into<Value>) -> E {
    let value = value.into();
    let position = with(|case| {
        case.kernel.params.push(value.ty());
        case.params.push(value);
        case.params.len() - 1
    });
    compute(value.ty(), Op::Param(position))
}

/// A `usize` param.
pub(super) fn size(value: u64) -> E {
    param(value)
}

pub(super) fn check(holds: E) {
    let message = with(|case| {
        let wording = std::sync::Arc::new(|_: &[Value]| String::new());
        case.kernel.messages.push(Message {
            line: case.line,
            wording,
            raise: |_, _| unreachable!(),
        });
        MessageId(case.kernel.messages.len() as u32 - 1)
    });
    emit(Stmt::Check { holds: holds.0, message, operands: vec![] });
}

pub(super) fn collect(body: impl FnOnce()) -> Block {
    let outer = with(|case| mem::take(&mut case.kernel.body));
    body();
    with(|case| mem::replace(&mut case.kernel.body, outer))
}

pub(super) fn branch(condition: E, then: impl FnOnce(), otherwise: impl FnOnce()) {
    emit(Stmt::If { condition: condition.0, then: collect(then), otherwise: collect(otherwise) });
}

pub(super) fn when(condition: E, then: impl FnOnce()) {
    branch(condition, then, || ());
}

/// An `if` with a value.
pub(super) fn pick(ty: Scalar, condition: E, a: impl FnOnce() -> E, b: impl FnOnce() -> E) -> E {
    let result = declare(ty);
    branch(condition, || result.assign(a()), || result.assign(b()));
    result
}

pub(super) fn block(body: impl FnOnce(Label)) {
    let label = with(|case| {
        case.labels += 1;
        Label(case.labels)
    });
    emit(Stmt::Block(label, collect(|| body(label))));
}

pub(super) fn exit_if(condition: E, label: Label) {
    when(condition, || emit(Stmt::Exit(label)));
}

pub(super) fn each(start: impl Typed, end: E, body: impl FnOnce(E)) {
    let (item, start) = (declare(end.ty()), start.typed(end.ty()));
    emit(Stmt::For {
        var: item.var(),
        start: start.0,
        end: end.0,
        body: collect(|| body(item)),
        spread: None,
    });
}

pub(super) fn repeat_while(condition: impl FnOnce() -> E, body: impl FnOnce()) {
    block(|done| {
        emit(Stmt::Loop(collect(|| {
            exit_if(!condition(), done);
            body();
        })))
    });
}

pub(super) fn procedure(body: impl FnOnce()) -> usize {
    let body = collect(body);
    with(|case| {
        case.kernel.procedures.push(body);
        case.kernel.procedures.len() - 1
    })
}
