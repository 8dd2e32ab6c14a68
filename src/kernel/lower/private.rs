//! `private` and `firstprivate`: copies of captures that an iteration has to itself.

use super::node::{Case, Len};
use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node};
use crate::error::{Error, ErrorKind, Line};
use crate::kernel::ir::{Array, ArrayId, Block, Home, Indices, Op, Operand, Stmt};
use crate::kernel::scalar::Scalar;
use crate::kernel::shape::Column;
use std::collections::HashMap;
use std::rc::Rc;

/// The most bytes in an array that is kept with an iteration's variables, and that `private` copies.
const SMALL_BYTES: u64 = 1024;

#[derive(Default)]
pub(super) struct Privates {
    /// What each private capture is outside the loop.
    originals: HashMap<usize, Node>,
    copies: Vec<Copied>,
}

/// The private stand-in for one column.
struct Copied {
    array: ArrayId,
    original: ArrayId,
    /// Whether one store fills it from the original.
    is_filled: bool,
    /// Whether a heap member leads to it, so that it has no one size.
    is_ragged: bool,
    sequence: usize,
    line: Line,
}

impl Lowering {
    /// Points a capture at new storage. Small parts start as the original; the rest does if `first`.
    pub(super) fn restart(&mut self, capture: usize, first: bool) -> Lowered<()> {
        let current = &self.captures[capture].node;
        let original =
            self.privates.originals.entry(capture).or_insert_with(|| current.clone()).clone();
        self.claim(&Spot::new(original.clone(), Reach::Outside), false, true);
        self.captures[capture] = Spot::new(self.copy_of(&original, None, first)?, Reach::Private);
        Ok(())
    }

    /// `outer` is the length of the outermost row above `node`.
    fn copy_of(&mut self, node: &Node, outer: Option<Len>, first: bool) -> Lowered {
        let one = |cx: &mut Self, node: &Node| cx.copy_of(node, outer, first);
        let all = |cx: &mut Self, fields: &[Node]| -> Lowered<Vec<_>> {
            fields.iter().map(|field| one(cx, field)).collect()
        };
        Ok(match node {
            &Node::Captured(original, _) => {
                let var = self.var(self.kernel.vars[original.index()]);
                // Under `atomic` its value is in memory.
                let value = self.scalar(node)?;
                self.push(Stmt::Set(var, Op::Copy(value)));
                Node::Cell(var)
            }
            &Node::Stored(original) => Node::Stored(self.copy_of_column(original, outer, first)?),
            Node::Record(record)
                if let (Some(adt), [Node::Part(both, _), _]) = (node.adt(), &record.fields[..]) =>
            {
                Node::complex_in(adt.clone(), self.copy_of_column(*both, outer, first)?)
            }
            Node::Part(..) => unreachable!("its record is copied as a whole"),
            Node::Record(record) => Node::record(record.kind.clone(), all(self, &record.fields)?),
            Node::Choice(choice) => {
                let (tag, mut cases) = (one(self, &choice.tag)?, self.cases(choice));
                for Case { fields, .. } in &mut cases {
                    *fields = all(self, fields)?;
                }
                Node::choice(choice.adt.clone(), tag, cases, None)
            }
            Node::Row(row) => {
                Node::row(row.len, self.copy_of(&row.element, outer.or(Some(row.len)), first)?)
            }
            Node::Boxed(inner) => Node::Boxed(Rc::new(one(self, inner)?)),
            Node::Borrowed(inner) => Node::Borrowed(Rc::new(one(self, inner)?)),
            Node::Fixed(_) | Node::Cell(_) | Node::Lazy(_) | Node::Absent(_) => node.clone(),
        })
    }

    fn copy_of_column(
        &mut self,
        original: ArrayId,
        outer: Option<Len>,
        first: bool,
    ) -> Lowered<ArrayId> {
        let Array { ty, home: Home::Column { sequence, column } } =
            self.kernel.arrays[original.index()]
        else {
            unreachable!("a capture's arrays are columns")
        };
        let shape = &self.kernel.sequences[sequence].shape;
        let inner = |column: &Column| -> Option<Vec<u64>> {
            shape.lineage(column.axis)[1..].iter().map(|&axis| shape.axes[axis].fixed).collect()
        };
        let bytes = |column: &Column| {
            let size = column.ty.bytes() as u64;
            inner(column)
                .map_or(u64::MAX, |inner| inner.into_iter().fold(size, u64::saturating_mul))
        };
        let element_bytes = shape.columns.iter().map(bytes).fold(0, u64::saturating_add);
        let inner = inner(&shape.columns[column]);
        let (is_ragged, inner) = (inner.is_none(), inner.unwrap_or_default());
        let (len, home, is_filled) = match outer {
            Some(Len::Fixed(len)) if len.saturating_mul(element_bytes) <= SMALL_BYTES => {
                (len.into(), Home::Private { extents: [&[len], &inner[..]].concat() }, true)
            }
            _ => {
                let len = Op::Len { sequence, axis: 0, indices: Indices::new() };
                let home = Home::Scratch { sequence, extents: inner.clone() };
                (self.compute(Scalar::U64, len), home, first)
            }
        };
        let (array, line) = (self.add_array(ty, home), self.here());
        let is_filled = is_filled && !is_ragged;
        if is_filled {
            let extents: Vec<_> =
                [len].into_iter().chain(inner.into_iter().map(Into::into)).collect();
            self.fill(array, original, &extents, &Indices::new())?;
        }
        self.privates.copies.push(Copied { array, original, is_filled, is_ragged, sequence, line });
        Ok(array)
    }

    /// Copies the part of `from` that is under `indices`.
    fn fill(
        &mut self,
        to: ArrayId,
        from: ArrayId,
        extents: &[Operand],
        indices: &Indices,
    ) -> Lowered<()> {
        if let Some(&len) = extents.get(indices.len()) {
            return self.count(0_u64.into(), len, |cx, k| {
                cx.fill(to, from, extents, &indices.iter().copied().chain([k]).collect())
            });
        }
        let line = self.here();
        let load = Op::Load { array: from, indices: indices.clone(), line };
        let value = self.compute(self.kernel.arrays[from.index()].ty, load);
        self.push(Stmt::Store { array: to, indices: indices.clone(), value, line });
        Ok(())
    }

    /// What the user calls `array`, if it is a copy of a capture.
    pub(super) fn private_name(&self, array: ArrayId) -> Option<String> {
        let copy = self.privates.copies.iter().find(|copy| copy.array == array)?;
        Some(self.kernel.sequences[copy.sequence].name.clone())
    }

    /// Once the body is lowered, reads the original in place of each copy that it never writes.
    pub(super) fn spare_copies(&mut self) -> crate::Result<()> {
        if self.privates.copies.is_empty() {
            return Ok(());
        }
        let mut stores = vec![0; self.kernel.arrays.len()];
        self.kernel.visit(|stmt| {
            if let Stmt::Store { array, .. } = stmt {
                stores[array.index()] += 1;
            }
        });
        let mut originals = HashMap::new();
        for copy in &self.privates.copies {
            if stores[copy.array.index()] <= usize::from(copy.is_filled) {
                originals.insert(copy.array, copy.original);
            } else if copy.is_ragged {
                let name = &self.kernel.sequences[copy.sequence].name;
                let what =
                    format!("`{name}` is private and written, and its elements own heap memory");
                let help = "use one flat `Vec`, a `Vec` of arrays, or a struct of `Vec`s";
                return Err(Error::new(ErrorKind::Unsupported, what).at(copy.line).help(help));
            }
        }
        for block in self.kernel.procedures.iter_mut().chain([&mut self.kernel.body]) {
            redirect(block, &originals);
        }
        Ok(())
    }
}

fn redirect(block: &mut Block, originals: &HashMap<ArrayId, ArrayId>) {
    for stmt in block {
        match stmt {
            Stmt::Set(_, Op::Load { array, .. }) => *array = *originals.get(array).unwrap_or(array),
            Stmt::If { then, otherwise, .. } => {
                redirect(then, originals);
                redirect(otherwise, originals);
            }
            Stmt::Block(_, body)
            | Stmt::Loop(body)
            | Stmt::For { body, .. }
            | Stmt::Atomic(body) => redirect(body, originals),
            _ => {}
        }
    }
}
