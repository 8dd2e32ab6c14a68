//! Nodes for data that exists before the loop: captures and constants.

use super::node::{Case, Len};
use super::{Kind, Lowered, Lowering, Node};
use crate::kernel::ir::{ArrayId, Home, Op, Operand, Sequence, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shape::Shape;
use crate::kernel::types::{TAG, Ty, Variant};
use crate::kernel::unit::{Constant, Declared};
use std::rc::Rc;
use std::slice::Iter;

/// Where the next leaf comes from. Types are walked in the order of `DeepCopy`'s parts and of
/// [`Shape::of`], so each source hands its leaves out in turn.
enum Source<'a> {
    Launch,
    Columns { sequence: usize, axes: usize, columns: usize },
    Constant { scalars: Iter<'a, Value>, tables: Iter<'a, (u64, Vec<Vec<Value>>)> },
    Table { extents: Vec<u64>, columns: Iter<'a, Vec<Value>> },
}

impl Lowering {
    /// A value of type `ty` that each launch supplies.
    pub(super) fn input(&mut self, ty: &Ty, name: &str) -> Node {
        self.assemble(ty, name, &mut Source::Launch)
    }

    pub(crate) fn constant(&mut self, constant: &Constant) -> Node {
        let mut source =
            Source::Constant { scalars: constant.scalars.iter(), tables: constant.tables.iter() };
        self.assemble(&constant.ty, "a constant", &mut source)
    }

    /// A `Declare`, whose value each launch supplies after everything else.
    pub(super) fn declared(&mut self, ty: &Ty, handle: Declared) -> Node {
        if let Some((_, known)) =
            self.declared.iter().find(|known| std::ptr::addr_eq(known.0, handle))
        {
            return known.clone();
        }
        let node = Node::record(Kind::Std("Declare"), vec![self.input(ty, "Declare")]);
        self.declared.push((handle, node.clone()));
        node
    }

    /// `Declare::get`. No launch changes the value, so it serves as its own copy.
    pub(crate) fn declared_value(&mut self, variable: &Node) -> Lowered {
        match self.peel(variable).1.as_record() {
            Some(record) if matches!(record.kind, Kind::Std("Declare")) => {
                Ok(record.fields[0].clone())
            }
            _ => Err(self.refuse(
                "device code must name a `Declare` by its `static`",
                "declare it as a `static` of its own",
            )),
        }
    }

    /// The next scalar that each launch supplies. It is read at the top of the body.
    pub(super) fn param(&mut self, ty: Scalar) -> Var {
        let var = self.var(ty);
        self.kernel.body.push(Stmt::Set(var, Op::Param(self.kernel.params.len())));
        self.kernel.params.push(ty);
        var
    }

    fn assemble(&mut self, ty: &Ty, name: &str, source: &mut Source<'_>) -> Node {
        match ty {
            Ty::Scalar(ty) => self.next_leaf(*ty, name, source),
            Ty::Tuple(fields) => {
                let field =
                    |(position, ty)| self.assemble(ty, &format!("{name}.{position}"), source);
                Node::tuple(fields.iter().enumerate().map(field).collect())
            }
            Ty::Adt(adt) if adt.is_enum => {
                let tag = self.next_leaf(TAG, name, source);
                let case =
                    |(tag, variant)| Case { tag, fields: self.fields(variant, name, source) };
                let mut cases: Vec<_> = (0..).zip(&adt.variants).map(case).collect();
                if let Node::Fixed(Operand::Const(known)) = tag {
                    cases.retain(|case| known == case.tag.into());
                }
                Node::choice(Some(adt.clone()), tag, cases, None)
            }
            Ty::Adt(adt)
                if let (Some(ty), Source::Columns { axes, .. }) =
                    (adt.complex_part(), &mut *source) =>
            {
                *axes += 1;
                let Node::Stored(both) = self.next_leaf(ty, name, source) else {
                    unreachable!("a column is stored")
                };
                Node::complex_in(adt.clone(), both)
            }
            Ty::Adt(adt) => {
                Node::record(Kind::Struct(adt.clone()), self.fields(&adt.variants[0], name, source))
            }
            Ty::Array(element, len) => self.next_row(element, Some(*len as u64), name, source),
            Ty::Slice(element) => self.next_row(element, None, name, source),
            Ty::Box(inner) => Node::Boxed(Rc::new(self.assemble(inner, name, source))),
            Ty::Ref(inner) => Node::Borrowed(Rc::new(self.assemble(inner, name, source))),
            Ty::NdArray(rank, pointer) => {
                self.ndarray_input(name, *rank, |cx| cx.assemble(pointer, name, source))
            }
        }
    }

    fn fields(&mut self, variant: &Variant, name: &str, source: &mut Source<'_>) -> Vec<Node> {
        let fields = variant.fields.iter().map(|field| {
            let name = format!("{name}.{}", field.name);
            match &field.ty {
                Some(ty) => self.assemble(ty, &name, source),
                None => Node::Absent(Rc::new((
                    format!(
                        "`{name}` is marked `#[acc(skip)]`, so it does not exist in device code"
                    ),
                    "drop the attribute, or use the field outside the loop",
                ))),
            }
        });
        fields.collect()
    }

    fn next_leaf(&mut self, ty: Scalar, name: &str, source: &mut Source<'_>) -> Node {
        const AGREES: &str = "a constant has the parts of its type";
        match source {
            Source::Launch => self.captured(ty, name),
            Source::Columns { sequence, columns, .. } => {
                *columns += 1;
                Node::Stored(
                    self.add_array(ty, Home::Column { sequence: *sequence, column: *columns - 1 }),
                )
            }
            Source::Constant { scalars, .. } => Node::constant(*scalars.next().expect(AGREES)),
            Source::Table { extents, columns } => {
                Node::Stored(self.table(ty, extents, columns.next().expect(AGREES)))
            }
        }
    }

    /// One array serves every mention of a table.
    fn table(&mut self, ty: Scalar, extents: &[u64], values: &[Value]) -> ArrayId {
        let known = self.kernel.arrays.iter().position(|array| {
            array.ty == ty && matches!(&array.home, Home::Constant { extents: e, values: v } if e == extents && v == values)
        });
        match known {
            Some(position) => ArrayId(position as u32),
            None => self.add_array(
                ty,
                Home::Constant { extents: extents.to_vec(), values: values.to_vec() },
            ),
        }
    }

    fn next_row(
        &mut self,
        element: &Ty,
        fixed: Option<u64>,
        name: &str,
        source: &mut Source<'_>,
    ) -> Node {
        let each = format!("{name}[..]");
        let len = |sequence, axis| fixed.map_or(Len::Axis { sequence, axis }, Len::Fixed);
        match source {
            Source::Launch => {
                let sequence = self.kernel.sequences.len();
                self.kernel
                    .sequences
                    .push(Sequence { name: name.to_owned(), shape: Shape::of(element) });
                let mut columns = Source::Columns { sequence, axes: 1, columns: 0 };
                Node::row(len(sequence, 0), self.assemble(element, &each, &mut columns))
            }
            Source::Columns { sequence, axes, .. } => {
                let len = len(*sequence, *axes);
                *axes += 1;
                Node::row(len, self.assemble(element, &each, source))
            }
            Source::Constant { tables, .. } => {
                let (len, columns) = tables.next().expect("a constant has the parts of its type");
                let mut table = Source::Table { extents: vec![*len], columns: columns.iter() };
                Node::row(Len::Fixed(*len), self.assemble(element, &each, &mut table))
            }
            Source::Table { extents, columns } => {
                let len = fixed.expect("a table's elements have no heap members");
                let mut inner = Source::Table {
                    extents: [&extents[..], &[len]].concat(),
                    columns: columns.clone(),
                };
                let row = Node::row(Len::Fixed(len), self.assemble(element, &each, &mut inner));
                if let Source::Table { columns: rest, .. } = inner {
                    *columns = rest;
                }
                row
            }
        }
    }
}
