//! Loading values from places and storing them.

use super::node::{Case, Choice, Len, Origin};
use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{Array, ArrayId, Home, Op, Operand, Stmt};
use crate::kernel::scalar::Scalar;
use crate::kernel::types::TAG;

impl Lowering {
    /// The value at `place`, as it is now.
    pub(crate) fn load(&mut self, place: &Place) -> Lowered {
        self.each(place, &mut |cx, spot| {
            // Copying a captured struct copies its references, and reads nothing behind them.
            if spot.indices.is_empty()
                && !spot.node.is_row()
                && matches!(spot.reach, Reach::Raw | Reach::Outside)
            {
                cx.claim(spot, false, false);
                return cx.read(spot);
            }
            let spot = cx.claimed(spot, false);
            cx.read(&spot)
        })
    }

    /// `*place = value`.
    pub(crate) fn store(&mut self, place: &Place, value: Node) -> Lowered<()> {
        let source = Spot::new(value, Reach::Private);
        self.each(place, &mut |cx, spot| {
            let spot = cx.claimed(spot, true);
            cx.copy(&spot, &source).map(|()| Node::unit())
        })
        .map(drop)
    }

    /// The number that `value` is, or refers to.
    pub(crate) fn scalar(&mut self, value: &Node) -> Lowered<Operand> {
        if let Node::Fixed(operand) = value {
            return Ok(*operand);
        }
        let place = self.target(value)?;
        if !place.sample().formed()?.is_scalar() {
            return Err(self.unexpected("a number", place.sample()));
        }
        match self.load(&place)?.formed()? {
            Node::Fixed(operand) => Ok(*operand),
            merged => self.scalar(merged),
        }
    }

    /// Moves `value` into storage that can be assigned and borrowed mutably.
    pub(crate) fn own(&mut self, value: Node) -> Lowered {
        match value.formed()? {
            Node::Row(_) if self.is_private(&value) => Ok(value),
            Node::Record(record) => {
                let fields = record
                    .fields
                    .iter()
                    .map(|field| self.own(field.clone()))
                    .collect::<Lowered<_>>()?;
                Ok(Node::record(record.kind.clone(), fields))
            }
            _ => {
                let variable = self.variable();
                self.store(&Place::of(&variable), value)?;
                Ok(variable)
            }
        }
    }

    fn is_private(&self, node: &Node) -> bool {
        let mut private = true;
        node.walk(&mut |node| {
            private &= !matches!(node, Node::Stored(array) if !matches!(self.kernel.arrays[array.index()].home, Home::Private { .. }));
            private
        });
        private
    }

    pub(super) fn read(&mut self, spot: &Spot) -> Lowered {
        let parts = |cx: &mut Self, fields: &[Node]| -> Lowered<Vec<_>> {
            fields.iter().map(|field| cx.read(&spot.part(field))).collect()
        };
        Ok(match spot.node.formed()? {
            node @ (Node::Fixed(_) | Node::Absent(_)) => node.clone(),
            &Node::Captured(var, _) => match self.staged(var) {
                Some(element) => self.load(&Place::One(element))?,
                None => Node::Fixed(Operand::Var(var)),
            },
            &Node::Cell(var) => {
                self.compute(self.kernel.vars[var.index()], Op::Copy(Operand::Var(var))).into()
            }
            &Node::Stored(array) => {
                let load = Op::Load { array, indices: spot.indices.clone(), line: self.here() };
                self.compute(self.kernel.arrays[array.index()].ty, load).into()
            }
            Node::Record(record) => Node::record(record.kind.clone(), parts(self, &record.fields)?),
            Node::Choice(choice) => {
                let tag = self.read(&spot.part(&choice.tag))?;
                let mut cases = self.cases(choice);
                for case in &mut cases {
                    case.fields = parts(self, &case.fields)?;
                }
                Node::choice(choice.adt.clone(), tag, cases, None)
            }
            Node::Row(_) => {
                let copy = self.variable();
                self.copy(&Spot::new(copy.clone(), Reach::Private), spot)?;
                copy
            }
            Node::Boxed(inner) => self.read(&spot.part(inner))?,
            Node::Borrowed(inner) => self.refer(&Place::One(spot.part(inner)))?,
            Node::Lazy(_) => return Err(Stop::Diverged),
            Node::Part(..) => unreachable!("no place has it"),
        })
    }

    fn copy(&mut self, to: &Spot, from: &Spot) -> Lowered<()> {
        let source = from.node.formed()?;
        if matches!(source, Node::Boxed(_) | Node::Borrowed(_)) {
            let value = self.read(from)?;
            return self.copy(to, &Spot::new(value, Reach::Private));
        }
        if let Node::Lazy(lazy) = &to.node
            && lazy.node.get().is_none()
        {
            let storage = self.storage_like(from, &lazy.origin)?;
            lazy.node.get_or_init(|| storage);
        }
        let parts = |cx: &mut Self, to_fields: &[Node], from_fields: &[Node]| {
            std::iter::zip(to_fields, from_fields)
                .try_for_each(|(a, b)| cx.copy(&to.part(a), &from.part(b)))
        };
        match (to.node.formed()?, source) {
            (Node::Captured(var, name), _) => self.assign_captured(*var, name),
            (target, _) if target.is_scalar() && source.is_scalar() => self.copy_scalar(to, from),
            (Node::Record(a), Node::Record(b)) if a.kind.same(&b.kind) && a.fields.len() == b.fields.len() => {
                parts(self, &a.fields, &b.fields)
            }
            (Node::Choice(a), Node::Choice(b)) if a.adt.is_some() == b.adt.is_some() => {
                if a.home.is_none() && owns_heap(&to.node) {
                    return Err(self.moves_heap());
                }
                self.copy(&to.part(&a.tag), &from.part(&b.tag))?;
                if a.home.is_none() {
                    self.check_plain_enum(to)?;
                }
                for case in self.cases(b) {
                    let fields = self.case_storage(a, &case);
                    parts(self, &fields, &case.fields)?;
                }
                Ok(())
            }
            (Node::Row(_), Node::Row(_)) => {
                let len = self.array_len(from)?;
                self.count(0_u64.into(), len.into(), |cx, k| {
                    let (to, from) = (cx.nth(to, k)?, cx.nth(from, k)?);
                    cx.copy(&to, &from)
                })
            }
            // On the host it would leave the private copy, whose memory is not a `Box`'s own.
            (Node::Boxed(_), _) if to.reach == Reach::Private => Err(self.moves_heap()),
            (Node::Boxed(inner), _) => self.copy(&to.part(inner), from),
            (Node::Borrowed(_), _) => Err(self.moves_heap()),
            (Node::Absent(_), Node::Absent(_)) if to.reach == Reach::Private => Ok(()),
            (Node::Absent(why), _) | (_, Node::Absent(why)) => Err(self.refuse(why.0.clone(), why.1)),
            (target, _) => Err(self.refuse(
                format!("one place would hold {} and, at another time, {} of a different kind", target.describe(), source.describe()),
                "device code cannot choose between functions, strings or iterators at run time: branch around their use instead",
            )),
        }
    }

    fn copy_scalar(&mut self, to: &Spot, from: &Spot) -> Lowered<()> {
        let value = self.read(from).and_then(|value| self.scalar(&value))?;
        let stmt = match *to.node.formed()? {
            _ if self.leaf_type(&to.node) != Some(self.type_of(value)) => None,
            Node::Cell(var) => Some(Stmt::Set(var, Op::Copy(value))),
            Node::Stored(array) => {
                Some(Stmt::Store { array, indices: to.indices.clone(), value, line: self.here() })
            }
            _ => None,
        };
        let stmt = stmt.ok_or_else(|| {
            self.unexpected(
                &format!("a variable of type `{}`", self.type_of(value).name()),
                &to.node,
            )
        })?;
        self.push(stmt);
        Ok(())
    }

    /// The type of a scalar node.
    pub(crate) fn leaf_type(&self, node: &Node) -> Option<Scalar> {
        match *node.formed().ok()? {
            Node::Fixed(operand) => Some(self.type_of(operand)),
            Node::Cell(var) | Node::Captured(var, _) => Some(self.kernel.vars[var.index()]),
            Node::Stored(array) => Some(self.kernel.arrays[array.index()].ty),
            _ => None,
        }
    }

    /// The length of a row that is used by value, so that its Rust type is an array.
    pub(super) fn array_len(&mut self, spot: &Spot) -> Lowered<u64> {
        let (row, _, len) = self.extent(spot)?;
        match (len.constant(), row.len) {
            (Some(len), _) => Ok(len.bits() as u64),
            (None, Len::Fixed(len)) => Ok(len),
            (None, Len::Axis { .. }) => Err(self.moves_heap()),
        }
    }

    /// The top level of private storage for values like the one at `like`.
    fn storage_like(&mut self, like: &Spot, origin: &Origin) -> Lowered {
        let node = like.node.formed()?;
        if let Some(ty) = self.leaf_type(node) {
            return Ok(self.leaf(ty, origin));
        }
        Ok(match node {
            Node::Record(record) => Node::record(
                record.kind.clone(),
                record.fields.iter().map(|_| origin.lazy()).collect(),
            ),
            Node::Choice(choice) => Node::choice(
                choice.adt.clone(),
                self.leaf(TAG, origin),
                Vec::new(),
                Some(origin.clone()),
            ),
            Node::Row(_) => {
                let (len, mut inner) = (self.array_len(like)?, origin.clone());
                inner.extents.push(len);
                Node::row(Len::Fixed(len), inner.lazy())
            }
            absent => absent.clone(),
        })
    }

    fn leaf(&mut self, ty: Scalar, origin: &Origin) -> Node {
        let leaf = if origin.extents.is_empty() {
            Node::Cell(self.var(ty))
        } else {
            Node::Stored(self.add_array(ty, Home::Private { extents: origin.extents.clone() }))
        };
        self.levels.births.note(&leaf, origin.born);
        leaf
    }

    pub(super) fn add_array(&mut self, ty: Scalar, home: Home) -> ArrayId {
        self.kernel.arrays.push(Array { ty, home });
        ArrayId(self.kernel.arrays.len() as u32 - 1)
    }

    /// The fields in which `choice` keeps a case, added if it has not held that case before.
    fn case_storage(&mut self, choice: &Choice, like: &Case) -> Vec<Node> {
        let mut cases = choice.cases.borrow_mut();
        if let Some(case) = cases.iter().find(|case| case.tag == like.tag) {
            return case.fields.clone();
        }
        let origin =
            choice.home.as_ref().expect("only private storage lacks a case that is stored in it");
        self.growth.grew(origin.born, choice.seen.get());
        let fields: Vec<_> = like.fields.iter().map(|_| origin.lazy()).collect();
        cases.push(Case { tag: like.tag, fields: fields.clone() });
        fields
    }

    fn moves_heap(&self) -> Stop {
        self.refuse(
            "device code cannot move, replace or drop a `Vec`, a boxed slice or a reference that is part of the host's data",
            "copy the elements instead, with `copy_from_slice` or `swap_with_slice`",
        )
    }
}

fn owns_heap(node: &Node) -> bool {
    let mut found = false;
    node.walk(&mut |node| {
        found |= matches!(node, Node::Boxed(_) | Node::Borrowed(_));
        !found
    });
    found
}
