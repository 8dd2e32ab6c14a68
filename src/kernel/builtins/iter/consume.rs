//! The loops behind the methods that use an iterator up.

use super::adaptors::Enumerate;
use super::drive::{self, advance, block, drive, optional};
use super::run::{is_positive, offset};
use super::{Access, End, Opened, Pass, State, holds, none, open, open_value, owned, some};
use crate::kernel::builtins::order::GREATER;
use crate::kernel::complex::part_of;
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::lower::{Exit, Lowered, Lowering, Node, Place};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::BinOp;
use crate::kernel::unit::{Operator, TypeInfo};

/// Readies the receiver of a method that takes it by reference.
pub(super) fn open_target(cx: &mut Lowering, this: &Node) -> Lowered<Opened> {
    let place = cx.target(this)?;
    open(cx, &place)
}

pub(super) fn fold(
    cx: &mut Lowering,
    this: Node,
    from: End,
    init: Node,
    mut combine: impl FnMut(&mut Lowering, Node, Node) -> Lowered,
) -> Lowered {
    let (iter, total) = (open_value(cx, this)?, Place::of(&cx.variable()));
    cx.store(&total, init)?;
    drive(cx, &iter, Pass { from, ..Pass::FOLD }, &mut |cx, item| {
        let before = cx.load(&total)?;
        combine(cx, before, item).and_then(|after| cx.store(&total, after))
    })?;
    cx.load(&total)
}

/// `sum` or `product`, into a `result`.
pub(super) fn total(cx: &mut Lowering, this: Node, op: BinOp, result: TypeInfo) -> Lowered {
    let refuse = |cx: &Lowering| {
        let std_trait = if op == BinOp::Add { "Sum" } else { "Product" };
        cx.refuse(
            format!("this `{std_trait}` for `{}` does not run on a device", result.name),
            "only numbers are summed and multiplied up there: use `fold` for anything else",
        )
    };
    if let Some(part) = part_of(result.id) {
        let neutral = Value::float(part, if op == BinOp::Add { 0.0 } else { 1.0 });
        let neutral = Node::complex_from(result, neutral.into());
        return fold(cx, this, End::Front, neutral, |cx, total, item| {
            match cx.peel(&item).1.formed()?.complex_part() {
                Some(_) => cx.apply(op, total, item, Operator::Open),
                None => Err(refuse(cx)),
            }
        });
    }
    let ty = result.scalar().ok_or_else(|| refuse(cx))?;
    let neutral = match (op == BinOp::Add, ty.is_float()) {
        (true, true) => Value::float(ty, -0.0),
        (false, true) => Value::float(ty, 1.0),
        (adds, false) => Value::int(ty, (!adds).into()),
    };
    fold(cx, this, End::Front, Node::constant(neutral), |cx, total, item| {
        let item = cx.target(&item)?;
        if !item.sample().formed()?.is_scalar() {
            return Err(refuse(cx));
        }
        let (total, item) = (cx.scalar(&total)?, cx.load_scalar(&item)?);
        cx.arithmetic(op, total, item).map(Node::from)
    })
}

/// Stores the first item in a place, and has `update` deal with each later one.
fn reduce_in_place(
    cx: &mut Lowering,
    iter: &Opened,
    mut prepare: impl FnMut(&mut Lowering, Node) -> Lowered,
    mut update: impl FnMut(&mut Lowering, &Place, Node) -> Lowered<()>,
    result: impl FnOnce(&mut Lowering, &Place) -> Lowered,
) -> Lowered {
    let (best, is_empty) = (Place::of(&cx.variable()), State::new(cx, true.into())?);
    drive(cx, iter, Pass::FOLD, &mut |cx, item| {
        let (item, is_first) = (prepare(cx, item)?, is_empty.get(cx)?);
        is_empty.set(cx, false.into())?;
        // The store is lowered first, which gives the place its form.
        cx.branch(
            is_first,
            |cx| cx.store(&best, item.clone()).map(|()| Node::unit()),
            |cx| update(cx, &best, item.clone()).map(|()| Node::unit()),
        )
        .map(drop)
    })?;
    let is_empty = is_empty.get(cx)?;
    cx.branch(is_empty, |_| Ok(none()), |cx| result(cx, &best).map(some))
}

pub(super) fn reduce(cx: &mut Lowering, this: Node, function: Node) -> Lowered {
    let (iter, function) = (open_value(cx, this)?, owned(cx, function)?);
    let update = |cx: &mut Lowering, total: &Place, item| {
        let before = cx.load(total)?;
        cx.invoke(&function, vec![before, item]).and_then(|after| cx.store(total, after))
    };
    reduce_in_place(cx, &iter, |_, item| Ok(item), update, Lowering::load)
}

/// The first of the least items, or the last of the `greatest`.
pub(super) fn extreme(cx: &mut Lowering, this: Node, greatest: bool, order: Order) -> Lowered {
    let iter = open_value(cx, this)?;
    // Each key is computed once, and kept beside its item.
    let keyed = |cx: &mut Lowering, item: Node| {
        let key = match &order {
            Order::Key(function) => {
                let lent = cx.refer(&Place::of(&item))?;
                vec![cx.invoke(function, vec![lent])?]
            }
            _ => Vec::new(),
        };
        Ok(Node::tuple([vec![item], key].concat()))
    };
    let update = |cx: &mut Lowering, best: &Place, entry: Node| {
        let position = usize::from(matches!(order, Order::Key(_)));
        let (old, new) = (cx.field(best, position)?, cx.field(&Place::of(&entry), position)?);
        let rank = match &order {
            Order::By(function) => {
                let args = vec![cx.refer(&old)?, cx.refer(&new)?];
                cx.invoke(function, args).and_then(|order| cx.tag(&Place::of(&order)))?
            }
            _ => cx.rank_places("cmp", &old, &new)?,
        };
        let op = if greatest { Compare::Ne } else { Compare::Eq };
        let replaces = cx.compare(op, rank, GREATER.into());
        cx.when(replaces, |cx| cx.store(best, entry))
    };
    reduce_in_place(cx, &iter, keyed, update, |cx, best| {
        cx.field(best, 0).and_then(|item| cx.load(&item))
    })
}

/// How items are compared.
pub(super) enum Order {
    Natural,
    By(Place),
    Key(Place),
}

pub(super) fn count(cx: &mut Lowering, this: Node) -> Lowered {
    let iter = open_value(cx, this)?;
    if iter.access(End::Front) == Access::Random {
        let (count, one_more, _) = jump_to_end(cx, &iter)?;
        let fits = cx.unary(Unary::Not, one_more);
        return cx.check(fits, "count overflowed usize").map(|()| count.into());
    }
    let count = State::new(cx, 0_u64.into())?;
    drive(cx, &iter, Pass::FOLD, &mut |cx, _| {
        let more = count.get(cx).map(|count| offset(cx, count, 1))?;
        count.set(cx, more)
    })?;
    count.get(cx).map(Node::from)
}

pub(super) fn last(cx: &mut Lowering, this: Node) -> Lowered {
    let iter = open_value(cx, this)?;
    if iter.access(End::Front) == Access::Random {
        return Ok(jump_to_end(cx, &iter)?.2);
    }
    reduce_in_place(cx, &iter, |_, item| Ok(item), Lowering::store, Lowering::load)
}

/// A run's count, whether it has one more, and its last item.
fn jump_to_end(cx: &mut Lowering, iter: &Opened) -> Lowered<(Operand, Operand, Node)> {
    let run = iter.run(cx, Pass::FOLD)?;
    let (any, last) = (is_positive(cx, run.count), offset(cx, run.count, -1));
    let extra = cx.cast(run.one_more, Scalar::U64);
    let last = cx.binary(Binary::Add, last, extra);
    let item = cx.branch(any, |cx| (run.item)(cx, last).map(some), |_| Ok(none()))?;
    (run.finish)(cx).map(|()| (run.count, run.one_more, item))
}

/// `next`, after passing over `skipped` items.
pub(super) fn next(cx: &mut Lowering, this: &Node, from: End, skipped: Option<&Node>) -> Lowered {
    let iter = open_target(cx, this)?;
    optional(cx, |cx, empty| {
        if let Some(skipped) = skipped {
            cx.scalar(skipped).and_then(|n| advance(cx, &iter, from, n, empty))?;
        }
        drive::next(cx, &iter, from, empty)
    })
}

/// The first result of `test`, which takes its exit to go on to the next item, or else `otherwise`.
pub(super) fn search(
    cx: &mut Lowering,
    iter: &Opened,
    from: End,
    otherwise: Node,
    mut test: impl FnMut(&mut Lowering, Node, &Exit) -> Lowered,
) -> Lowered {
    cx.leavable(|cx, found| {
        drive(cx, iter, Pass::resumable(from), &mut |cx, item| {
            block(cx, |cx, go_on| {
                test(cx, item, go_on).and_then(|value| Err(cx.leave(found, value)))
            })
        })?;
        Ok(otherwise)
    })
}

/// `any` if `wanted`, and else `all`.
pub(super) fn meets(cx: &mut Lowering, this: &Node, predicate: Node, wanted: bool) -> Lowered {
    let (iter, predicate) = (open_target(cx, this)?, owned(cx, predicate)?);
    search(cx, &iter, End::Front, Node::constant(!wanted), |cx, item, go_on| {
        let answer = holds(cx, &predicate, item)?;
        let decides = if wanted { answer } else { cx.unary(Unary::Not, answer) };
        cx.leave_unless(decides, go_on).map(|()| Node::constant(wanted))
    })
}

pub(super) fn find(cx: &mut Lowering, this: &Node, from: End, predicate: Node) -> Lowered {
    let (iter, predicate) = (open_target(cx, this)?, owned(cx, predicate)?);
    search(cx, &iter, from, none(), |cx, item, go_on| {
        let lent = cx.refer(&Place::of(&item))?;
        let found = holds(cx, &predicate, lent)?;
        cx.leave_unless(found, go_on).map(|()| some(item))
    })
}

pub(super) fn position(cx: &mut Lowering, this: &Node, from: End, predicate: Node) -> Lowered {
    let (inner, count) = (open_target(cx, this)?, State::new(cx, 0_u64.into())?);
    let iter: Opened = Box::new(Enumerate { inner, count });
    let predicate = owned(cx, predicate)?;
    search(cx, &iter, from, none(), |cx, pair, go_on| {
        let pair = &pair.as_record().expect("`Enumerate` gives pairs").fields;
        let found = holds(cx, &predicate, pair[1].clone())?;
        cx.leave_unless(found, go_on).map(|()| some(pair[0].clone()))
    })
}
