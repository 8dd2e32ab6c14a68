//! The ways of going through any iterator.

use super::run::{is_positive, offset};
use super::{Access, Body, End, Opened, Pass, SOME, State, none, some};
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Exit, Lowered, Lowering, Node, Place};

/// Gives `body` each item.
pub(super) fn drive(cx: &mut Lowering, iter: &Opened, pass: Pass, body: Body<'_>) -> Lowered<()> {
    if iter.access(pass.from) == Access::Serial {
        return iter.drive(cx, pass, body);
    }
    let run = iter.run(cx, pass)?;
    cx.count(0_u64.into(), run.count, |cx, k| (run.item)(cx, k).and_then(|item| body(cx, item)))?;
    (run.finish)(cx)
}

/// Gives `body` items, counting `left` down, and asks for none once that is 0.
pub(super) fn drive_some(
    cx: &mut Lowering,
    iter: &Opened,
    pass: Pass,
    left: &State,
    body: Body<'_>,
) -> Lowered<()> {
    block(cx, |cx, done| {
        let go_on = |cx: &mut Lowering, left| {
            let any = is_positive(cx, left);
            cx.leave_unless(any, done)
        };
        left.get(cx).and_then(|left| go_on(cx, left))?;
        drive(cx, iter, pass.stepwise(), &mut |cx, item| {
            let fewer = left.get(cx).map(|left| offset(cx, left, -1))?;
            left.set(cx, fewer)?;
            body(cx, item)?;
            go_on(cx, fewer)
        })
    })
}

/// The next item from one end. If there is none, control leaves by `empty`.
pub(super) fn next(cx: &mut Lowering, iter: &Opened, from: End, empty: &Exit) -> Lowered {
    let pass = Pass::resumable(from);
    if iter.access(from) == Access::Serial {
        return cx.leavable(|cx, found| {
            iter.drive(cx, pass, &mut |cx, item| Err(cx.leave(found, item)))?;
            Err(cx.leave(empty, Node::unit()))
        });
    }
    let run = iter.run(cx, pass)?;
    let is_empty = cx.compare(Compare::Eq, run.count, 0_u64.into());
    cx.when(is_empty, |cx| (run.finish)(cx).and_then(|()| Err(cx.leave(empty, Node::unit()))))?;
    (run.item)(cx, 0_u64.into())
}

/// Passes over `n` items. If there are fewer, control leaves by `empty`.
pub(super) fn advance(
    cx: &mut Lowering,
    iter: &Opened,
    from: End,
    n: Operand,
    empty: &Exit,
) -> Lowered<()> {
    let pass = Pass::resumable(from);
    if iter.access(from) < Access::Unbounded {
        let left = State::new(cx, n)?;
        drive_some(cx, iter, pass, &left, &mut |_, _| Ok(()))?;
        let enough = left.get(cx).map(|left| cx.compare(Compare::Eq, left, 0_u64.into()))?;
        return cx.leave_unless(enough, empty);
    }
    let run = iter.run(cx, pass)?;
    let passed = cx.binary(Binary::Min, n, run.count);
    let (any, last) = (is_positive(cx, passed), offset(cx, passed, -1));
    cx.when(any, |cx| (run.item)(cx, last).map(drop))?;
    let runs_out = cx.compare(Compare::Lt, run.count, n);
    cx.when(runs_out, |cx| (run.finish)(cx).and_then(|()| Err(cx.leave(empty, Node::unit()))))
}

/// How many items are left. It saturates.
pub(super) fn len(cx: &mut Lowering, iter: &Opened) -> Lowered<Operand> {
    match iter.access(End::Front) {
        Access::Serial => iter.len(cx),
        _ => Ok(iter.run(cx, Pass::FOR)?.count),
    }
}

/// A block with no value, which `build` may leave early.
pub(super) fn block(
    cx: &mut Lowering,
    build: impl FnOnce(&mut Lowering, &Exit) -> Lowered<()>,
) -> Lowered<()> {
    cx.leavable(|cx, exit| build(cx, exit).map(|()| Node::unit())).map(drop)
}

/// `Some` of what `build` gives, or `None` if it takes its exit.
pub(super) fn optional(
    cx: &mut Lowering,
    build: impl FnOnce(&mut Lowering, &Exit) -> Lowered,
) -> Lowered {
    cx.attempt(|cx, empty| build(cx, empty).map(some), |_| Ok(none()))
}

/// What an `Option` holds. If that is nothing, control leaves by `empty`.
pub(super) fn contents(cx: &mut Lowering, option: &Place, empty: &Exit) -> Lowered<Place> {
    let is_some = cx.is_variant(option, SOME)?;
    cx.leave_unless(is_some, empty)?;
    cx.payload(option, SOME, 0)
}

/// As [`contents`], by value.
pub(super) fn unwrap(cx: &mut Lowering, option: &Node, empty: &Exit) -> Lowered {
    contents(cx, &Place::of(option), empty).and_then(|payload| cx.load(&payload))
}
