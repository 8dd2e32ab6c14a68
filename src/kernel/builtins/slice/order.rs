//! The methods that compare a slice's elements: searches and sorts.

use super::{ONE, Slice, ZERO};
use crate::kernel::builtins::iter::{holds, owned};
use crate::kernel::builtins::order::{EQUAL, GREATER, LESS};
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::BinOp;
use crate::kernel::unit::Operator;
use std::cmp::Ordering;

#[acc_offload_macros::builtins(impl<T> [T])]
trait Order<T> {
    fn contains(&self, x: &T) -> bool
    where
        T: PartialEq,
    {
        let (slice, x) = (Slice::of(cx, &this)?, Place::of(&x));
        cx.leavable(|cx, found| {
            slice.each(cx, |cx, _, element| {
                let equal = cx.compare_places(BinOp::Eq, element, &x, Operator::Open)?;
                cx.when(equal, |cx| Err(cx.leave(found, Node::constant(true))))
            })?;
            Ok(Node::constant(false))
        })
    }

    fn starts_with(&self, needle: &[T]) -> bool
    where
        T: PartialEq,
    {
        has_at(cx, &this, &needle, |_| ZERO)
    }

    fn ends_with(&self, needle: &[T]) -> bool
    where
        T: PartialEq,
    {
        has_at(cx, &this, &needle, |spare| spare)
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        let slice = Slice::of(cx, &this)?;
        cx.leavable(|cx, decided| {
            cx.count(ONE, slice.len, |cx, k| {
                let before = cx.binary(Binary::Sub, k, ONE);
                let (a, b) = (slice.at(cx, before)?, slice.at(cx, k)?);
                let ordered = cx.compare_places(BinOp::Le, &a, &b, Operator::Open)?;
                let unordered = |cx: &mut Lowering| Err(cx.leave(decided, Node::constant(false)));
                cx.branch(ordered, |_| Ok(Node::unit()), unordered).map(drop)
            })?;
            Ok(Node::constant(true))
        })
    }

    fn binary_search(&self, x: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        search(cx, &this, |cx, element| cx.rank_places("cmp", element, &Place::of(&x)))
    }

    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&'a self, f: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        let f = owned(cx, f)?;
        search(cx, &this, |cx, element| ask(cx, &f, &[element]).and_then(|order| cx.tag(&order)))
    }

    fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(
        &'a self,
        key: &B,
        f: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        let f = owned(cx, f)?;
        search(cx, &this, |cx, element| {
            let found = ask(cx, &f, &[element])?;
            cx.rank_places("cmp", &found, &Place::of(&key))
        })
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, predicate: P) -> usize {
        let (slice, predicate) = (Slice::of(cx, &this)?, owned(cx, predicate)?);
        let (index, _) = bisect(cx, &slice, |cx, element| {
            let before = cx.refer(element).and_then(|lent| holds(cx, &predicate, lent))?;
            Ok(cx.select(before, LESS.into(), GREATER.into()))
        })?;
        Ok(index.into())
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        sort(cx, &this, |cx, a, b| cx.compare_places(BinOp::Lt, a, b, Operator::Open))
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, f: F) {
        let f = owned(cx, f)?;
        sort(cx, &this, |cx, a, b| {
            ask(cx, &f, &[a, b]).and_then(|order| cx.is_variant(&order, LESS))
        })
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, f: F) {
        let f = owned(cx, f)?;
        sort(cx, &this, |cx, a, b| {
            let (a, b) = (ask(cx, &f, &[a])?, ask(cx, &f, &[b])?);
            cx.compare_places(BinOp::Lt, &a, &b, Operator::Open)
        })
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        sort(cx, &this, |cx, a, b| {
            if !a.sample().formed()?.is_scalar() {
                return Err(unstable(cx, "sort"));
            }
            cx.compare_places(BinOp::Lt, a, b, Operator::Open)
        })
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, f: F) {
        Err(unstable(cx, "sort_by"))
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, f: F) {
        Err(unstable(cx, "sort_by_key"))
    }
}

fn unstable(cx: &Lowering, stable: &str) -> Stop {
    cx.refuse(
        "an unstable sort could leave equal elements in one order on a device and another on the host",
        format!("use `{stable}`"),
    )
}

/// Calls a closure with references to `args`.
fn ask(cx: &mut Lowering, function: &Place, args: &[&Place]) -> Lowered<Place> {
    let args = args.iter().map(|arg| cx.refer(arg)).collect::<Lowered<_>>()?;
    Ok(Place::of(&cx.invoke(function, args)?))
}

/// Whether `needle` is in the slice, at the `start` that is chosen from the difference in length.
fn has_at(cx: &mut Lowering, this: &Node, needle: &Node, start: fn(Operand) -> Operand) -> Lowered {
    let (slice, needle) = (Slice::of(cx, this)?, Slice::of(cx, needle)?);
    let fits = cx.compare(Compare::Le, needle.len, slice.len);
    let compare = |cx: &mut Lowering| {
        let start = start(cx.binary(Binary::Sub, slice.len, needle.len));
        let part = cx.subslice(&slice.place, start, needle.len)?;
        cx.compare_places(BinOp::Eq, &needle.place, &part, Operator::Open).map(Node::from)
    };
    cx.branch(fits, compare, |_| Ok(Node::constant(false)))
}

fn search(
    cx: &mut Lowering,
    this: &Node,
    order: impl FnMut(&mut Lowering, &Place) -> Lowered<Operand>,
) -> Lowered {
    let slice = Slice::of(cx, this)?;
    let (index, found) = bisect(cx, &slice, order)?;
    let result =
        |tag| move |_: &mut Lowering| Ok(Node::variant::<Result<(), ()>>(tag, vec![index.into()]));
    cx.branch(found, result(0), result(1))
}

/// The index that `binary_search_by` gives, and whether it is `Ok`. It makes the standard library's
/// probes, since they decide which of several equal elements is found. `order` gives a variant's position.
fn bisect(
    cx: &mut Lowering,
    slice: &Slice,
    mut order: impl FnMut(&mut Lowering, &Place) -> Lowered<Operand>,
) -> Lowered<(Operand, Operand)> {
    let (base, size) = (owned(cx, ZERO.into())?, owned(cx, slice.len.into())?);
    let is_empty = cx.compare(Compare::Eq, slice.len, ZERO);
    let outcome = cx.leavable(|cx, done| {
        let outcome =
            |index: Operand, found: Operand| Node::tuple(vec![index.into(), found.into()]);
        cx.when(is_empty, |cx| Err(cx.leave(done, outcome(ZERO, false.into()))))?;
        Err(cx.repeat(|cx| {
            let (start, len) = (cx.load_scalar(&base)?, cx.load_scalar(&size)?);
            let half = cx.binary(Binary::Div, len, 2_u64.into());
            let mid = cx.binary(Binary::Add, start, half);
            // This changes nothing, and shows the proofs that the probe stays in the slice.
            let last = cx.binary(Binary::Sub, slice.len, ONE);
            let mid = cx.binary(Binary::Min, mid, last);
            let order = slice.at(cx, mid).and_then(|element| order(cx, &element))?;
            let [less, equal, greater] =
                [LESS, EQUAL, GREATER].map(|tag| cx.compare(Compare::Eq, order, tag.into()));
            let is_final = cx.compare(Compare::Eq, half, ZERO);
            cx.when(is_final, |cx| {
                let past = cx.cast(less, Scalar::U64);
                let index = cx.binary(Binary::Add, mid, past);
                Err(cx.leave(done, outcome(index, equal)))
            })?;
            let (start, len) = (cx.select(greater, start, mid), cx.binary(Binary::Sub, len, half));
            cx.store(&base, start.into())?;
            cx.store(&size, len.into())
        }))
    })?;
    let mut field = |position| {
        cx.field(&Place::of(&outcome), position).and_then(|field| cx.load_scalar(&field))
    };
    Ok((field(0)?, field(1)?))
}

/// An insertion sort: stable, in place, and what the standard library does for short slices.
fn sort(
    cx: &mut Lowering,
    this: &Node,
    mut is_less: impl FnMut(&mut Lowering, &Place, &Place) -> Lowered<Operand>,
) -> Lowered {
    let slice = Slice::of(cx, this)?;
    cx.count(ONE, slice.len, |cx, sorted| {
        cx.leavable(|cx, placed| {
            cx.count(ZERO, sorted, |cx, moves| {
                let at = cx.binary(Binary::Sub, sorted, moves);
                let before = cx.binary(Binary::Sub, at, ONE);
                let (a, b) = (slice.at(cx, at)?, slice.at(cx, before)?);
                is_less(cx, &a, &b).and_then(|sinks| cx.leave_unless(sinks, placed))?;
                slice.swap(cx, at, before)
            })?;
            Ok(Node::unit())
        })
        .map(drop)
    })?;
    Ok(Node::unit())
}
