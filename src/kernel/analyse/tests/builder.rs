//! Writes kernels as the lowering does, from code that looks like the user's.

use super::interpreter;
use crate::error::{Line, Result};
use crate::kernel::analyse::{Proof, Summary, prove};
use crate::kernel::ir::message::Message;
use crate::kernel::ir::*;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shape::Shape;
use crate::kernel::types::Ty;
use std::cell::RefCell;
use std::{array, mem, ops};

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

/// The value of an expression.
#[derive(Clone, Copy)]
pub(super) struct E(pub(super) Operand);

/// An expression, or a literal that takes the type it is given.
pub(super) trait Typed: Copy {
    fn typed(self, ty: Scalar) -> E;
}

impl Typed for E {
    fn typed(self, _: Scalar) -> E {
        self
    }
}

impl Typed for i128 {
    fn typed(self, ty: Scalar) -> E {
        E(Operand::Const(Value::int(ty, self)))
    }
}

fn index(value: impl Typed) -> E {
    value.typed(Scalar::U64)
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

impl E {
    pub(super) fn ty(self) -> Scalar {
        with(|case| case.kernel.type_of(self.0))
    }

    pub(super) fn var(self) -> Var {
        let Operand::Var(var) = self.0 else { panic!("not a variable") };
        var
    }

    pub(super) fn assign(self, value: impl Typed) {
        emit(Stmt::Set(self.var(), Op::Copy(value.typed(self.ty()).0)));
    }

    pub(super) fn cast(self, ty: Scalar) -> E {
        compute(ty, Op::Cast(self.0))
    }

    pub(super) fn usize(self) -> E {
        self.cast(Scalar::U64)
    }

    /// The operation alone, without the checks that Rust makes first.
    pub(super) fn wrapping(self, op: Binary, other: impl Typed) -> E {
        compute(self.ty(), Op::Binary(op, self.0, other.typed(self.ty()).0))
    }

    pub(super) fn fits(self, op: Binary, other: E) -> E {
        compute(Scalar::Bool, Op::Fits(op, self.0, other.0))
    }

    pub(super) fn checked(self, op: Binary, other: impl Typed) -> E {
        let ty = self.ty();
        let is_shift = matches!(op, Binary::Shl | Binary::Shr);
        let other = other.typed(if is_shift { Scalar::U32 } else { ty });
        match op {
            Binary::Add | Binary::Sub | Binary::Mul if with(|case| case.overflow_checks) => {
                check(self.fits(op, other))
            }
            Binary::Div | Binary::Rem => {
                check(other.ne(0));
                if ty.is_signed() {
                    check(self.ne(ty.min().as_i128()) | other.ne(-1));
                }
            }
            _ if is_shift => check(other.lt(i128::from(ty.bits()))),
            _ => {}
        }
        self.wrapping(op, other)
    }

    pub(super) fn compare(self, op: Compare, other: impl Typed) -> E {
        compute(Scalar::Bool, Op::Compare(op, self.0, other.typed(self.ty()).0))
    }

    pub(super) fn select(self, then: E, otherwise: impl Typed) -> E {
        compute(then.ty(), Op::Select(self.0, then.0, otherwise.typed(then.ty()).0))
    }
}

macro_rules! methods {
    ($via:ident, $kind:ident: $($name:ident $op:ident),*) => {
        impl E {$(
            pub(super) fn $name(self, other: impl Typed) -> E {
                self.$via($kind::$op, other)
            }
        )*}
    };
}

methods!(compare, Compare: eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);
methods!(wrapping, Binary: min Min, max Max);

macro_rules! operators {
    ($($trait:ident $name:ident $op:ident),*) => {$(
        impl<T: Typed> ops::$trait<T> for E {
            type Output = E;

            fn $name(self, other: T) -> E {
                self.checked(Binary::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, Rem rem Rem);
operators!(BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr);

impl ops::Not for E {
    type Output = E;

    fn not(self) -> E {
        compute(self.ty(), Op::Unary(Unary::Not, self.0))
    }
}

/// A slice of `usize`, or of rows of them.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) array: ArrayId,
    sequence: usize,
    row: Option<E>,
    /// The start and length of a sub-slice.
    part: Option<(E, E)>,
    /// Whether a claim made earlier covers every access.
    claimed: bool,
}

const ELEMENT: Ty = Ty::Scalar(Scalar::U64);

pub(super) fn slice(len: u64) -> Slice {
    sequence(len, &ELEMENT)
}

/// Rows of a fixed width, or `Vec`s.
pub(super) fn rows(len: u64, width: Option<usize>) -> Slice {
    let row = |width| Ty::Array(ELEMENT.into(), width);
    sequence(len, &width.map_or_else(|| Ty::Box(Ty::Slice(ELEMENT.into()).into()), row))
}

/// Gives its first column.
pub(super) fn sequence(len: u64, element: &Ty) -> Slice {
    with(|Case { kernel, lens, .. }| {
        let (array, sequence) = (ArrayId(kernel.arrays.len() as u32), lens.len());
        let name = ["c", "a", "b"][sequence % 3].to_owned();
        kernel.sequences.push(Sequence { name, shape: Shape::of(element) });
        kernel.arrays.push(Array { ty: Scalar::U64, home: Home::Column { sequence, column: 0 } });
        lens.push(len);
        Slice { array, sequence, row: None, part: None, claimed: false }
    })
}

impl Slice {
    pub(super) fn len(self) -> E {
        if let Some((_, len)) = self.part {
            return len;
        }
        let indices: Indices = self.row.iter().map(|row| row.0).collect();
        let fixed =
            with(|case| case.kernel.sequences[self.sequence].shape.axes[indices.len()].fixed);
        if let Some(len) = fixed {
            return index(i128::from(len));
        }
        compute(Scalar::U64, Op::Len { sequence: self.sequence, axis: indices.len(), indices })
    }

    pub(super) fn row(self, at: impl Typed) -> Self {
        Self { row: Some(self.locate(index(at))), part: None, ..self }
    }

    /// `&mut self[start..end]`, or `&self[start..end]`.
    pub(super) fn borrow(self, start: impl Typed, end: E, exclusive: bool) -> Self {
        let start = index(start);
        check(start.le(end));
        check(end.le(self.len()));
        let part = (self.shift(start), end.wrapping(Binary::Sub, start));
        self.claim(self.row.iter().map(|row| row.0).collect(), Some(part), exclusive);
        Self { part: Some(part), ..self }
    }

    /// The same borrow as a procedure sees it, with its bounds passed in variables.
    pub(super) fn passed(self) -> Self {
        Self { claimed: true, ..self }
    }

    pub(super) fn get(self, at: impl Typed) -> E {
        let (indices, line) = self.element(index(at), false);
        compute(Scalar::U64, Op::Load { array: self.array, indices, line })
    }

    pub(super) fn set(self, at: impl Typed, value: impl Typed) {
        let (indices, line) = self.element(index(at), true);
        emit(Stmt::Store { array: self.array, indices, value: index(value).0, line });
    }

    fn shift(self, at: E) -> E {
        self.part.map_or(at, |(start, _)| start.wrapping(Binary::Add, at))
    }

    fn locate(self, at: E) -> E {
        check(at.lt(self.len()));
        self.shift(at)
    }

    fn element(self, at: E, exclusive: bool) -> (Indices, Line) {
        let indices: Indices = self.row.into_iter().chain([self.locate(at)]).map(|e| e.0).collect();
        self.claim(indices.clone(), None, exclusive);
        (indices, with(|case| case.line))
    }

    fn claim(self, indices: Indices, span: Option<(E, E)>, exclusive: bool) {
        if !self.claimed {
            let (span, line) = (span.map(|(start, len)| (start.0, len.0)), with(|case| case.line));
            emit(Stmt::Claim(Claim {
                arrays: vec![self.array],
                indices,
                span,
                exclusive,
                manner: crate::kernel::ir::Manner::Plain,
                line,
            }));
        }
    }
}
