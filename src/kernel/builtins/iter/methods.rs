//! The methods of iterators.

use super::adaptors::Peekable;
use super::consume::{self, Order, extreme, open_target, search};
use super::drive::{self, contents, optional, unwrap};
use super::zip::zip;
use super::{End, holds, into_iter, none, owned, record, some};
use crate::kernel::ir::Compare;
use crate::kernel::lower::{Lowered, Node, Place};
use crate::kernel::syntax::BinOp;
use std::cmp::Ordering;
use std::iter::{
    self, Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse,
    Inspect, Map, MapWhile, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile, Zip,
};

#[acc_offload_macros::builtins(impl<I: IntoIterator> I)]
trait IntoIter: IntoIterator + Sized {
    #[as_written]
    #[types(Self)]
    fn into_iter(self) -> Self::IntoIter {
        into_iter(cx, this)
    }
}

#[acc_offload_macros::builtins(impl<I: Iterator> I)]
trait Iter: Iterator + Sized {
    #[as_written]
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        record("Map", [this, f])
    }

    #[as_written]
    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
        record("Inspect", [this, f])
    }

    #[as_written]
    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        record("Copied", [this])
    }

    #[as_written]
    fn cloned<'a, T: Clone + 'a>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        record("Cloned", [this])
    }

    #[as_written]
    fn filter<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> Filter<Self, P> {
        record("Filter", [this, predicate])
    }

    #[as_written]
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        record("FilterMap", [this, f])
    }

    #[as_written]
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> TakeWhile<Self, P> {
        record("TakeWhile", [this, predicate, Node::constant(true)])
    }

    #[as_written]
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, predicate: P) -> SkipWhile<Self, P> {
        record("SkipWhile", [this, predicate, Node::constant(true)])
    }

    #[as_written]
    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, f: P) -> MapWhile<Self, P> {
        record("MapWhile", [this, f])
    }

    #[as_written]
    fn scan<St, B, F: FnMut(&mut St, Self::Item) -> Option<B>>(
        self,
        state: St,
        f: F,
    ) -> Scan<Self, St, F> {
        record("Scan", [this, f, state])
    }

    #[as_written]
    fn enumerate(self) -> Enumerate<Self> {
        record("Enumerate", [this, Node::constant(0_u64)])
    }

    #[as_written]
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        record("Rev", [this])
    }

    #[as_written]
    fn skip(self, n: usize) -> Skip<Self> {
        record("Skip", [this, n])
    }

    #[as_written]
    fn take(self, n: usize) -> Take<Self> {
        record("Take", [this, n])
    }

    #[as_written]
    fn step_by(self, step: usize) -> StepBy<Self> {
        let moves = cx.scalar(&step).map(|step| cx.compare(Compare::Ne, step, 0_u64.into()))?;
        cx.check(moves, "assertion failed: step != 0")?;
        record("StepBy", [this, step, Node::constant(0_u64)])
    }

    #[as_written]
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        zip(cx, this, other)
    }

    #[as_written]
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        record("Chain", [fuse(this)?, fuse(into_iter(cx, other)?)?])
    }

    #[as_written]
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        flatten(record("Map", [this, f])?)
    }

    #[as_written]
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        flatten(this)
    }

    #[as_written]
    fn fuse(self) -> Fuse<Self> {
        fuse(this)
    }

    #[as_written]
    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        let original = cx.clone_of(&Place::of(&this))?;
        record("Cycle", [this, original])
    }

    #[as_written]
    fn peekable(self) -> iter::Peekable<Self> {
        record("Peekable", [this, none()])
    }

    fn by_ref(&mut self) -> &mut Self {
        Ok(this)
    }

    fn next(&mut self) -> Option<Self::Item> {
        consume::next(cx, &this, End::Front, None)
    }

    fn next_back(&mut self) -> Option<Self::Item>
    where
        Self: DoubleEndedIterator,
    {
        consume::next(cx, &this, End::Back, None)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        consume::next(cx, &this, End::Front, Some(&n))
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item>
    where
        Self: DoubleEndedIterator,
    {
        consume::next(cx, &this, End::Back, Some(&n))
    }

    fn len(&self) -> usize
    where
        Self: ExactSizeIterator,
    {
        let iter = open_target(cx, &this)?;
        drive::len(cx, &iter).map(Node::from)
    }

    #[as_written]
    fn count(self) -> usize {
        consume::count(cx, this)
    }

    #[as_written]
    fn last(self) -> Option<Self::Item> {
        consume::last(cx, this)
    }

    #[as_written]
    fn for_each<F: FnMut(Self::Item)>(self, f: F) {
        let f = owned(cx, f)?;
        consume::fold(cx, this, End::Front, Node::unit(), |cx, _, item| cx.invoke(&f, vec![item]))
    }

    #[as_written]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, init: B, f: F) -> B {
        let f = owned(cx, f)?;
        consume::fold(cx, this, End::Front, init, |cx, total, item| {
            cx.invoke(&f, vec![total, item])
        })
    }

    #[as_written]
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, init: B, f: F) -> B
    where
        Self: DoubleEndedIterator,
    {
        let f = owned(cx, f)?;
        consume::fold(cx, this, End::Back, init, |cx, total, item| cx.invoke(&f, vec![total, item]))
    }

    #[as_written]
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, f: F) -> Option<Self::Item> {
        consume::reduce(cx, this, f)
    }

    #[as_written]
    fn sum<S: Sum<Self::Item>>(self) -> S {
        consume::total(cx, this, BinOp::Add, callee.returns)
    }

    #[as_written]
    fn product<P: Product<Self::Item>>(self) -> P {
        consume::total(cx, this, BinOp::Mul, callee.returns)
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool {
        consume::meets(cx, &this, f, true)
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, f: F) -> bool {
        consume::meets(cx, &this, f, false)
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item> {
        consume::find(cx, &this, End::Front, predicate)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, predicate: P) -> Option<Self::Item>
    where
        Self: DoubleEndedIterator,
    {
        consume::find(cx, &this, End::Back, predicate)
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
        let (iter, f) = (open_target(cx, &this)?, owned(cx, f)?);
        search(cx, &iter, End::Front, none(), |cx, item, go_on| {
            cx.invoke(&f, vec![item]).and_then(|option| unwrap(cx, &option, go_on)).map(some)
        })
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, predicate: P) -> Option<usize> {
        consume::position(cx, &this, End::Front, predicate)
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, predicate: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        consume::position(cx, &this, End::Back, predicate)
    }

    #[as_written]
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        extreme(cx, this, false, Order::Natural)
    }

    #[as_written]
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        extreme(cx, this, true, Order::Natural)
    }

    #[as_written]
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item> {
        owned(cx, f).and_then(|f| extreme(cx, this, false, Order::By(f)))
    }

    #[as_written]
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, f: F) -> Option<Self::Item> {
        owned(cx, f).and_then(|f| extreme(cx, this, true, Order::By(f)))
    }

    #[as_written]
    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, f: F) -> Option<Self::Item> {
        owned(cx, f).and_then(|f| extreme(cx, this, false, Order::Key(f)))
    }

    #[as_written]
    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, f: F) -> Option<Self::Item> {
        owned(cx, f).and_then(|f| extreme(cx, this, true, Order::Key(f)))
    }
}

#[acc_offload_macros::builtins(impl<I: Iterator> iter::Peekable<I>)]
trait Peek<I: Iterator> {
    fn peek(&mut self) -> Option<&I::Item> {
        cx.target(&this).and_then(|place| Peekable::open(cx, &place))?.peek(cx)
    }

    fn next_if(&mut self, f: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        let (place, f) = (cx.target(&this)?, owned(cx, f)?);
        let peeked = Peekable::open(cx, &place)?.peek(cx)?;
        optional(cx, |cx, empty| {
            let lent = contents(cx, &Place::of(&peeked), empty).and_then(|lent| cx.load(&lent))?;
            holds(cx, &f, lent).and_then(|wanted| cx.leave_unless(wanted, empty))?;
            open_target(cx, &this).and_then(|iter| drive::next(cx, &iter, End::Front, empty))
        })
    }
}

#[acc_offload_macros::builtins(impl<T> Option<T>)]
trait OptionIter<T> {
    fn iter(&self) -> std::option::Iter<'_, T> {
        into_iter(cx, this)
    }

    fn iter_mut(&mut self) -> std::option::IterMut<'_, T> {
        into_iter(cx, this)
    }
}

fn fuse(iterator: Node) -> Lowered {
    record("Fuse", [iterator, Node::constant(true)])
}

fn flatten(iterator: Node) -> Lowered {
    record("Flatten", [fuse(iterator)?, none(), none()])
}
