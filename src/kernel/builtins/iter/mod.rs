//! Iterators, as plain loops.
//!
//! An iterator is a [`Kind::Std`] record whose fields are its state, so it can be moved, stored and
//! borrowed like any value. To use one, [`open`] it as a tree of [`Adaptor`]s. Where the number of
//! items is known beforehand the tree gives a [`Run`], which becomes one `For` whose items are
//! affine in its variable, as the proofs need. Any other adaptor wraps the loop of the one below.

mod adaptors;
mod compound;
mod consume;
mod drive;
mod functions;
mod items;
mod methods;
mod positional;
mod run;
mod sources;
mod stages;
mod zip;

pub(super) use functions::functions;
pub(crate) use items::Items;
pub use methods::{IntoIter, Iter, OptionIter, Peek};
pub(super) use run::{distance, div_ceil};
pub(super) use sources::over;

use super::option::{SOME, none, some};
use crate::kernel::ir::Operand;
use crate::kernel::lower::{Kind, Lowered, Lowering, Node, Place};
use drive::drive;
pub(crate) use run::Run;
use sources::over_option;

/// Takes each item. It may be lowered several times.
type Body<'a> = &'a mut dyn FnMut(&mut Lowering, Node) -> Lowered<()>;

/// An iterator that is ready for use.
type Opened = Box<dyn Adaptor>;

/// One kind of iterator, over the places that hold its state.
trait Adaptor {
    fn access(&self, _end: End) -> Access {
        Access::Serial
    }

    fn trust(&self) -> Trust {
        Trust::None
    }

    /// The remaining items, unless the access is `Serial`. Making a run has no effect.
    fn run(&self, _cx: &mut Lowering, _pass: Pass) -> Lowered<Run<'_>> {
        unreachable!("a serial iterator has no run")
    }

    /// Gives `body` each item, where the access is `Serial`. The state is up to date whenever
    /// `body` runs, since that may leave the loop.
    fn drive(&self, _cx: &mut Lowering, _pass: Pass, _body: Body<'_>) -> Lowered<()> {
        unreachable!("an iterator with a run is driven by that")
    }

    /// How many items are left, where the access is `Serial` and Rust's types say that it is known.
    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        Err(cx.refuse("this iterator's length is not known", "count its items instead"))
    }
}

/// How an iterator's items can be reached.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    /// Only by asking until there are no more.
    Serial,
    /// By position, but each in its turn, because making one runs a closure.
    Ordered,
    /// By any position that fits a `u64`, though there may be more items than that.
    Unbounded,
    /// By any position.
    Random,
}

/// Which of its private marker traits the standard library gives an iterator. That decides
/// whether `zip` takes one more item from its first side when the second runs out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    None,
    /// `TrustedLen`.
    Len,
    /// `TrustedRandomAccess`.
    Random,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Front,
    Back,
}

/// How an iterator is gone through.
#[derive(Clone, Copy)]
struct Pass {
    from: End,
    /// Whether anything looks at the iterator afterwards.
    keeps: bool,
    /// Whether the standard library would go through `fold`, and not `next` or `try_fold`.
    folds: bool,
}

impl Pass {
    const FOR: Self = Self { from: End::Front, keeps: false, folds: false };
    const FOLD: Self = Self { folds: true, ..Self::FOR };

    /// For a method that takes `&mut self`.
    fn resumable(from: End) -> Self {
        Self { from, keeps: true, folds: false }
    }

    fn stepwise(self) -> Self {
        Self { folds: false, ..self }
    }
}

/// One scalar of an iterator's state.
struct State(Place);

impl State {
    fn new(cx: &mut Lowering, value: Operand) -> Lowered<Self> {
        owned(cx, value.into()).map(Self)
    }

    fn at(cx: &mut Lowering, record: &Place, position: usize) -> Lowered<Self> {
        cx.field(record, position).map(Self)
    }

    fn get(&self, cx: &mut Lowering) -> Lowered<Operand> {
        cx.load_scalar(&self.0)
    }

    fn set(&self, cx: &mut Lowering, value: Operand) -> Lowered<()> {
        cx.store(&self.0, value.into())
    }

    /// Sets it, if anything will look.
    fn keep(&self, cx: &mut Lowering, pass: Pass, value: Operand) -> Lowered<()> {
        if pass.keeps { self.set(cx, value) } else { Ok(()) }
    }
}

/// A value of one of the standard library's types.
pub(super) fn record<const N: usize>(name: &'static str, fields: [Node; N]) -> Lowered {
    Ok(Node::record(Kind::Std(name), fields.into()))
}

/// The name of the standard library's type that `node` has.
pub(super) fn name_of(node: &Node) -> Option<&'static str> {
    match node.as_record()?.kind {
        Kind::Std(name) => Some(name),
        _ => None,
    }
}

/// Moves `value`, such as a closure, to where it can change.
pub(super) fn owned(cx: &mut Lowering, value: Node) -> Lowered<Place> {
    Ok(Place::of(&cx.own(value)?))
}

/// Calls a closure that gives a `bool`.
pub(super) fn holds(cx: &mut Lowering, predicate: &Place, arg: Node) -> Lowered<Operand> {
    let result = cx.invoke(predicate, vec![arg])?;
    cx.scalar(&result)
}

/// Readies the iterator at `place`.
fn open(cx: &mut Lowering, place: &Place) -> Lowered<Opened> {
    if place.sample().formed()?.is_reference() {
        let target = cx.deref(place)?;
        return Ok(Box::new(adaptors::Borrowed(open(cx, &target)?)));
    }
    let name = name_of(place.sample()).unwrap_or_default();
    let families =
        [sources::open, stages::open, positional::open, adaptors::open, zip::open, compound::open];
    for family in families {
        if let Some(opened) = family(cx, name, place)? {
            return Ok(opened);
        }
    }
    Err(cx.refuse(
        format!("device code cannot iterate over {}", place.sample().describe()),
        place.sample().whole_array_help().unwrap_or("an `Iterator` or `IntoIterator` of your own does not run on a device: iterate over a range, a slice or an array, or write a `while` loop"),
    ))
}

/// Readies the iterator that an adaptor wraps, which is its first field.
fn open_inner(cx: &mut Lowering, adaptor: &Place) -> Lowered<Opened> {
    let inner = cx.field(adaptor, 0)?;
    open(cx, &inner)
}

/// Readies an iterator that is passed by value.
fn open_value(cx: &mut Lowering, iterator: Node) -> Lowered<Opened> {
    let place = owned(cx, iterator)?;
    open(cx, &place)
}

/// `IntoIterator::into_iter`. What it does not know it leaves for [`open`] to refuse.
fn into_iter(cx: &mut Lowering, items: Node) -> Lowered {
    let (place, by_reference) = (cx.target(&items)?, items.is_reference());
    if place.sample().formed()?.is_row() {
        let len = cx.len(&place)?;
        let name = if by_reference { "slice::Iter" } else { "array::IntoIter" };
        return over(name, items, len, 1_u64.into());
    }
    let full = match place.sample().adt().map(|adt| adt.name) {
        Some("std::Option") => SOME,
        Some("std::Result") => 0,
        _ => return Ok(items),
    };
    let is_full = cx.is_variant(&place, full)?;
    let item = |cx: &mut Lowering| {
        let payload = cx.payload(&place, full, 0)?;
        if by_reference { cx.refer(&payload) } else { cx.load(&payload) }.map(some)
    };
    let option = cx.branch(is_full, item, |_| Ok(none()))?;
    over_option(cx, option)
}

impl Lowering {
    /// The ends of `items`, if it is `start..end` of integers.
    pub(crate) fn integer_range(&mut self, items: &Node) -> Lowered<Option<(Operand, Operand)>> {
        let (Some("Range"), Some(range)) = (name_of(items), items.as_record()) else {
            return Ok(None);
        };
        let (start, end) = (self.scalar(&range.fields[0])?, self.scalar(&range.fields[1])?);
        Ok(self.type_of(start).is_int().then_some((start, end)))
    }

    /// `for item in items { body }`. `body` may be lowered several times.
    pub(crate) fn iterate(&mut self, items: Node, body: Body<'_>) -> Lowered<()> {
        if let Some((start, end)) = self.integer_range(&items)? {
            return self.count(start, end, |cx, k| body(cx, k.into()));
        }
        let iterator = into_iter(self, items)?;
        let iterator = open_value(self, iterator)?;
        drive(self, &iterator, Pass::FOR, body)
    }
}
