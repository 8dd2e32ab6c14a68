//! Adaptors that look at one item at a time.

use super::drive::{block, drive, len, unwrap};
use super::run::Run;
use super::{Access, Adaptor, Body, End, Opened, Pass, State, Trust, holds, open_inner};
use crate::kernel::ir::{Operand, Unary};
use crate::kernel::lower::{Exit, Lowered, Lowering, Node, Place};

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    let mapping = |cx: &mut Lowering, access, trust, apply: Apply| -> Lowered<Opened> {
        Ok(Box::new(Mapping {
            inner: open_inner(cx, place)?,
            this: place.clone(),
            access,
            trust,
            apply,
        }))
    };
    let sieve = |cx: &mut Lowering, stops, sift: Sift| -> Lowered<Opened> {
        Ok(Box::new(Sieve { inner: open_inner(cx, place)?, this: place.clone(), stops, sift }))
    };
    match name {
        "Map" => mapping(cx, Access::Ordered, Trust::Random, call),
        "Inspect" => mapping(cx, Access::Ordered, Trust::None, |cx, this, item| {
            let lent = cx.refer(&Place::of(&item))?;
            call(cx, this, lent).map(|_| item)
        }),
        "Copied" => mapping(cx, Access::Random, Trust::Random, |cx, _, item| {
            cx.deref(&Place::of(&item)).and_then(|place| cx.load(&place))
        }),
        "Cloned" => mapping(cx, Access::Random, Trust::Random, |cx, _, item| {
            cx.deref(&Place::of(&item)).and_then(|place| cx.clone_of(&place))
        }),
        "Filter" => sieve(cx, false, |cx, this, item, ways| {
            let passes = accepts(cx, this, &item)?;
            cx.leave_unless(passes, ways.skip).map(|()| item)
        }),
        "FilterMap" => sieve(cx, false, |cx, this, item, ways| {
            call(cx, this, item).and_then(|option| unwrap(cx, &option, ways.skip))
        }),
        "MapWhile" => sieve(cx, true, |cx, this, item, ways| {
            call(cx, this, item).and_then(|option| unwrap(cx, &option, ways.stop))
        }),
        "Scan" => sieve(cx, true, |cx, this, item, ways| {
            let (function, state) = (cx.field(this, 1)?, cx.field(this, 2)?);
            let state = cx.refer(&state)?;
            let option = cx.invoke(&function, vec![state, item])?;
            unwrap(cx, &option, ways.stop)
        }),
        "SkipWhile" => sieve(cx, false, |cx, this, item, ways| {
            let skipping = State::at(cx, this, 2)?;
            let still = skipping.get(cx)?;
            cx.when(still, |cx| {
                let begins = accepts(cx, this, &item).map(|skips| cx.unary(Unary::Not, skips))?;
                cx.leave_unless(begins, ways.skip)?;
                skipping.set(cx, false.into())
            })?;
            Ok(item)
        }),
        "TakeWhile" => {
            let inner = sieve(cx, true, |cx, this, item, ways| {
                let passes = accepts(cx, this, &item)?;
                State::at(cx, this, 2)?.set(cx, passes)?;
                cx.leave_unless(passes, ways.stop).map(|()| item)
            })?;
            Ok(Box::new(Gate { inner, is_open: State::at(cx, place, 2)? }) as Opened)
        }
        _ => return Ok(None),
    }
    .map(Some)
}

/// Calls the closure in an adaptor's second field.
fn call(cx: &mut Lowering, this: &Place, arg: Node) -> Lowered {
    cx.field(this, 1).and_then(|function| cx.invoke(&function, vec![arg]))
}

/// Asks that closure about an item, by reference.
fn accepts(cx: &mut Lowering, this: &Place, item: &Node) -> Lowered<Operand> {
    let (predicate, lent) = (cx.field(this, 1)?, cx.refer(&Place::of(item))?);
    holds(cx, &predicate, lent)
}

/// Makes an item from the adaptor's record and the item below.
type Apply = fn(&mut Lowering, &Place, Node) -> Lowered;

/// Gives one item for each below.
struct Mapping {
    inner: Opened,
    this: Place,
    /// The most that it keeps of each.
    access: Access,
    trust: Trust,
    apply: Apply,
}

impl Adaptor for Mapping {
    fn access(&self, end: End) -> Access {
        self.inner.access(end).min(self.access)
    }

    fn trust(&self) -> Trust {
        self.inner.trust().min(self.trust)
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        Ok(self.inner.run(cx, pass)?.map(|cx, _, item| (self.apply)(cx, &self.this, item)))
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        drive(cx, &self.inner, pass, &mut |cx, item| {
            (self.apply)(cx, &self.this, item).and_then(|item| body(cx, item))
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        len(cx, &self.inner)
    }
}

/// The ways of giving no item.
struct Ways<'a> {
    skip: &'a Exit,
    stop: &'a Exit,
}

/// As [`Apply`], but it may give no item.
type Sift = fn(&mut Lowering, &Place, Node, Ways<'_>) -> Lowered;

/// Gives at most one item for each below.
struct Sieve {
    inner: Opened,
    this: Place,
    stops: bool,
    sift: Sift,
}

impl Adaptor for Sieve {
    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let pass = if self.stops { pass.stepwise() } else { pass };
        block(cx, |cx, stop| {
            drive(cx, &self.inner, pass, &mut |cx, item| {
                block(cx, |cx, skip| {
                    let item = (self.sift)(cx, &self.this, item, Ways { skip, stop })?;
                    body(cx, item)
                })
            })
        })
    }
}

/// Gives no more items once it is closed.
struct Gate {
    inner: Opened,
    is_open: State,
}

impl Adaptor for Gate {
    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let is_open = self.is_open.get(cx)?;
        cx.when(is_open, |cx| drive(cx, &self.inner, pass, body))
    }
}
