//! Sequences, whose accesses come with their checks and claims.

use super::{Case, E, Typed, check, compute, emit, with};
use crate::error::Line;
use crate::kernel::ir::*;
use crate::kernel::scalar::Scalar;
use crate::kernel::shape::Shape;
use crate::kernel::types::Ty;

fn index(value: impl Typed) -> E {
    value.typed(Scalar::U64)
}

/// A slice of `usize`, or of rows of them.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub(crate) array: ArrayId,
    sequence: usize,
    row: Option<E>,
    /// The start and length of a sub-slice.
    part: Option<(E, E)>,
    /// Whether a claim made earlier covers every access.
    claimed: bool,
}

const ELEMENT: Ty = Ty::Scalar(Scalar::U64);

pub(crate) fn slice(len: u64) -> Slice {
    sequence(len, &ELEMENT)
}

/// Rows of a fixed width, or `Vec`s.
pub(crate) fn rows(len: u64, width: Option<usize>) -> Slice {
    let row = |width| Ty::Array(ELEMENT.into(), width);
    sequence(len, &width.map_or_else(|| Ty::Box(Ty::Slice(ELEMENT.into()).into()), row))
}

/// Gives its first column.
pub(crate) fn sequence(len: u64, element: &Ty) -> Slice {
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
    pub(crate) fn len(self) -> E {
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

    pub(crate) fn row(self, at: impl Typed) -> Self {
        Self { row: Some(self.locate(index(at))), part: None, ..self }
    }

    /// `&mut self[start..end]`, or `&self[start..end]`.
    pub(crate) fn borrow(self, start: impl Typed, end: E, exclusive: bool) -> Self {
        let start = index(start);
        check(start.le(end));
        check(end.le(self.len()));
        let part = (self.shift(start), end.wrapping(Binary::Sub, start));
        self.claim(self.row.iter().map(|row| row.0).collect(), Some(part), exclusive);
        Self { part: Some(part), ..self }
    }

    /// The same borrow as a procedure sees it, with its bounds passed in variables.
    pub(crate) fn passed(self) -> Self {
        Self { claimed: true, ..self }
    }

    pub(crate) fn get(self, at: impl Typed) -> E {
        let (indices, line) = self.element(index(at), false);
        compute(Scalar::U64, Op::Load { array: self.array, indices, line })
    }

    pub(crate) fn set(self, at: impl Typed, value: impl Typed) {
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
