//! Values and storage, as trees whose leaves are the IR's scalars and arrays.

use super::call::Closure;
use super::{Lowered, Lowering, Stop};
use crate::kernel::ir::{ArrayId, Operand, Var};
use crate::kernel::scalar::Value;
use crate::kernel::types::{Adt, TAG};
use crate::kernel::unit::Callee;
use crate::kernel::witness::Outline;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// A value, or the storage of one. Under a [`Row`], each leaf is an array with one more axis.
///
/// A value belongs to whoever was given it, and may be moved into a variable without a copy. To
/// use one that may hold an array twice, put it in a place and load it twice.
#[derive(Clone)]
pub(crate) enum Node {
    /// A scalar that does not change while it is in scope.
    Fixed(Operand),
    /// A scalar that can be assigned.
    Cell(Var),
    /// A scalar from outside the loop, with its name.
    Captured(Var, Rc<str>),
    Stored(ArrayId),
    /// A field of a complex number in a sequence: an array, at this index of one more axis. No
    /// place has it, since [`Spot::part`](super::place::Spot::part) adds the index.
    Part(ArrayId, u64),
    Record(Rc<Record>),
    Choice(Rc<Choice>),
    Row(Rc<Row>),
    /// A `Box` or `Vec` from outside the loop.
    Boxed(Rc<Node>),
    /// A reference from outside the loop.
    Borrowed(Rc<Node>),
    /// Storage that takes its form from the first value put in it.
    Lazy(Rc<Lazy>),
    /// A field that device code may not use, with what is wrong and the way out.
    Absent(Rc<(String, &'static str)>),
}

pub(crate) struct Record {
    pub(crate) kind: Kind,
    pub(crate) fields: Vec<Node>,
}

impl Record {
    /// That of the field with this name or number.
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        (0..self.fields.len()).find(|&position| match &self.kind {
            Kind::Struct(adt) => adt.variants[0].fields[position].name == name,
            _ => position.to_string() == name,
        })
    }
}

#[derive(Clone)]
pub(crate) enum Kind {
    Tuple,
    Struct(Arc<Adt>),
    /// The fields are the variables that it moved.
    Closure(Rc<Closure>),
    Function(Callee),
    Text(&'static str),
    /// A type of the standard library, such as a range or an iterator, by name.
    Std(&'static str),
}

impl Kind {
    pub(super) fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Tuple, Self::Tuple) => true,
            (Self::Struct(a), Self::Struct(b)) => a.id == b.id,
            (Self::Closure(a), Self::Closure(b)) => a.is_like(b),
            (Self::Function(a), Self::Function(b)) => {
                a.item.zip(b.item).is_some_and(|(a, b)| a.id == b.id)
            }
            (Self::Text(a), Self::Text(b)) | (Self::Std(a), Self::Std(b)) => a == b,
            _ => false,
        }
    }
}

/// An enum, or a reference: a choice among the places that it may point to, with their indices as
/// fields. It lists only the cases that can occur, and storage gains one when it is first stored.
pub(crate) struct Choice {
    /// `None` for a reference.
    pub(crate) adt: Option<Arc<Adt>>,
    pub(super) tag: Node,
    pub(super) cases: RefCell<Vec<Case>>,
    /// `None` if the cases are final.
    pub(super) home: Option<Origin>,
    /// When the cases were last relied on.
    pub(super) seen: Cell<u32>,
}

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) tag: u32,
    pub(crate) fields: Vec<Node>,
}

/// An array or a slice.
pub(crate) struct Row {
    pub(super) len: Len,
    pub(super) element: Node,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Len {
    Fixed(u64),
    Axis { sequence: usize, axis: usize },
}

pub(crate) struct Lazy {
    pub(super) origin: Origin,
    pub(super) node: OnceCell<Node>,
}

/// Where and when a piece of private storage came to be.
#[derive(Clone)]
pub(super) struct Origin {
    /// The lengths of the rows above it.
    pub(super) extents: Vec<u64>,
    pub(super) born: u32,
}

impl From<Operand> for Node {
    fn from(operand: Operand) -> Self {
        Self::Fixed(operand)
    }
}

impl Node {
    pub(crate) fn constant(value: impl Into<Value>) -> Self {
        Self::Fixed(Operand::Const(value.into()))
    }

    pub(crate) fn record(kind: Kind, fields: Vec<Self>) -> Self {
        Self::Record(Rc::new(Record { kind, fields }))
    }

    pub(crate) fn tuple(fields: Vec<Self>) -> Self {
        Self::record(Kind::Tuple, fields)
    }

    pub(crate) fn unit() -> Self {
        Self::tuple(Vec::new())
    }

    pub(super) fn choice(
        adt: Option<Arc<Adt>>,
        tag: Self,
        cases: Vec<Case>,
        home: Option<Origin>,
    ) -> Self {
        Self::Choice(Rc::new(Choice {
            adt,
            tag,
            cases: RefCell::new(cases),
            home,
            seen: Cell::new(0),
        }))
    }

    /// An enum value, or a reference, that is known to be one case.
    pub(super) fn case(adt: Option<Arc<Adt>>, tag: u32, fields: Vec<Self>) -> Self {
        Self::choice(
            adt,
            Self::constant(Value::int(TAG, tag.into())),
            vec![Case { tag, fields }],
            None,
        )
    }

    /// A variant of one of the standard library's enums, by position.
    pub(crate) fn variant<E: Outline>(tag: u32, fields: Vec<Self>) -> Self {
        Self::case(Some(Arc::new(E::outline())), tag, fields)
    }

    /// An enum that is one of these variants, each with its fields. `tag` gives the position.
    pub(crate) fn one_of(adt: Adt, tag: Operand, variants: Vec<Vec<Self>>) -> Self {
        let cases = (0..).zip(variants).map(|(tag, fields)| Case { tag, fields });
        let possible = |case: &Case| tag.constant().is_none_or(|known| known == case.tag.into());
        Self::choice(Some(Arc::new(adt)), tag.into(), cases.filter(possible).collect(), None)
    }

    pub(super) fn row(len: Len, element: Self) -> Self {
        Self::Row(Rc::new(Row { len, element }))
    }

    /// The node itself, or what a [`Lazy`] became. Nothing has been stored in one that became
    /// nothing, so code that reads it cannot run.
    pub(crate) fn formed(&self) -> Lowered<&Self> {
        match self {
            Self::Lazy(lazy) => lazy.node.get().ok_or(Stop::Diverged),
            node => Ok(node),
        }
    }

    pub(crate) fn as_record(&self) -> Option<&Record> {
        match self.formed() {
            Ok(Self::Record(record)) => Some(record),
            _ => None,
        }
    }

    /// The type of a struct or an enum.
    pub(crate) fn adt(&self) -> Option<&Arc<Adt>> {
        match self.formed().ok()? {
            Self::Record(record) => match &record.kind {
                Kind::Struct(adt) => Some(adt),
                _ => None,
            },
            Self::Choice(choice) => choice.adt.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(
            self.formed(),
            Ok(Self::Fixed(_) | Self::Cell(_) | Self::Captured(..) | Self::Stored(_))
        )
    }

    pub(crate) fn is_reference(&self) -> bool {
        match self.formed() {
            Ok(Self::Choice(choice)) => choice.adt.is_none(),
            node => matches!(node, Ok(Self::Borrowed(_))),
        }
    }

    pub(crate) fn is_row(&self) -> bool {
        matches!(self.formed(), Ok(Self::Row(_)))
    }

    /// Calls `visit` on this node, and on the nodes below each for which it returns true.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Self) -> bool) {
        let Ok(node) = self.formed() else { return };
        if let Self::Part(array, index) = *node {
            return if index == 0 {
                Self::Stored(array).walk(visit)
            };
        }
        if !visit(node) {
            return;
        }
        match node {
            Self::Record(record) => record.fields.iter().for_each(|field| field.walk(visit)),
            Self::Choice(choice) => {
                choice.tag.walk(visit);
                choice
                    .cases
                    .borrow()
                    .iter()
                    .flat_map(|case| &case.fields)
                    .for_each(|field| field.walk(visit));
            }
            Self::Row(row) => row.element.walk(visit),
            Self::Boxed(inner) | Self::Borrowed(inner) => inner.walk(visit),
            _ => {}
        }
    }

    /// What it is, for a message.
    pub(crate) fn describe(&self) -> String {
        if let Some(adt) = self.adt() {
            return format!("a `{}`", adt.name);
        }
        match self.formed() {
            Ok(Self::Record(record)) => match record.kind {
                Kind::Std(name) => format!("a `{name}`"),
                Kind::Closure(_) | Kind::Function(_) => "a function".into(),
                Kind::Text(_) => "a string".into(),
                _ => "a tuple".into(),
            },
            Ok(Self::Row(_)) => "an array".into(),
            Ok(Self::Boxed(_)) => "a `Vec` or `Box`".into(),
            _ if self.is_reference() => "a reference".into(),
            _ if self.is_scalar() => "a number".into(),
            _ => "no value".into(),
        }
    }
}

impl Lowering {
    /// Storage for one value of a form not yet known.
    pub(crate) fn variable(&mut self) -> Node {
        let born = self.growth.tick();
        Origin { extents: Vec::new(), born }.lazy()
    }

    /// An array of `len` elements, none of them stored yet.
    pub(crate) fn array(&mut self, len: u64) -> Node {
        let born = self.growth.tick();
        Node::row(Len::Fixed(len), Origin { extents: vec![len], born }.lazy())
    }
}

impl Origin {
    pub(super) fn lazy(&self) -> Node {
        Node::Lazy(Rc::new(Lazy { origin: self.clone(), node: OnceCell::new() }))
    }
}
