//! Items that are reached by position, and the arithmetic of counting them.

use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node};

type Item<'a> = Box<dyn Fn(&mut Lowering, Operand) -> Lowered + 'a>;
type Finish<'a> = Box<dyn Fn(&mut Lowering) -> Lowered<()> + 'a>;

/// The items that an iterator has left, from one of its ends.
pub(crate) struct Run<'a> {
    /// A `U64`, which saturates.
    pub(crate) count: Operand,
    /// Whether there are 2^64 items, one more than `count` can say.
    pub(super) one_more: Operand,
    /// Makes the item at a position, and moves the iterator past it if the pass keeps that.
    pub(crate) item: Item<'a>,
    /// What happens on asking for the item after the last.
    pub(crate) finish: Finish<'a>,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        count: Operand,
        item: impl Fn(&mut Lowering, Operand) -> Lowered + 'a,
    ) -> Self {
        Self { count, one_more: false.into(), item: Box::new(item), finish: Box::new(|_| Ok(())) }
    }

    /// A run with no last item. Only steps of astronomical size get to the end of its count.
    pub(super) fn endless(item: impl Fn(&mut Lowering, Operand) -> Lowered + 'a) -> Self {
        let finish = |cx: &mut Lowering| {
            Err(cx.panic("device code cannot go past position 2^64 of an endless iterator"))
        };
        Self { finish: Box::new(finish), ..Self::new(u64::MAX.into(), item) }
    }

    /// The same items, after which nothing happens.
    pub(super) fn without_finish(self) -> Self {
        Self { finish: Box::new(|_| Ok(())), ..self }
    }

    /// Passes each position and its item through `then`.
    pub(super) fn map(self, then: impl Fn(&mut Lowering, Operand, Node) -> Lowered + 'a) -> Self {
        let item = self.item;
        let item = move |cx: &mut Lowering, k| item(cx, k).and_then(|item| then(cx, k, item));
        Self { item: Box::new(item), ..self }
    }

    pub(super) fn take(self, cx: &mut Lowering, n: Operand) -> Self {
        let (count, finish) = (self.count, self.finish);
        let finish = move |cx: &mut Lowering| {
            let runs_out = cx.compare(Compare::Lt, count, n);
            cx.when(runs_out, &finish)
        };
        Self {
            count: cx.binary(Binary::Min, count, n),
            one_more: false.into(),
            item: self.item,
            finish: Box::new(finish),
        }
    }

    /// The items passed over are never made.
    pub(super) fn skip(self, cx: &mut Lowering, n: Operand) -> Self {
        let left = distance(cx, n, self.count);
        let skips = cx.compare(Compare::Ne, n, 0_u64.into());
        let negated = cx.binary(Binary::Sub, 0_u64.into(), n);
        self.thinned(cx, left, (skips, negated), move |cx, k| cx.binary(Binary::Add, n, k))
    }

    /// As for `skip`. The step is not 0.
    pub(super) fn step_by(self, cx: &mut Lowering, step: Operand) -> Self {
        let left = div_ceil(cx, self.count, step);
        let skips = cx.compare(Compare::Ne, step, 1_u64.into());
        let last = cx.binary(Binary::Div, u64::MAX.into(), step);
        let of_all = cx.binary(Binary::Add, last, 1_u64.into());
        let count = self.count;
        self.thinned(cx, left, (skips, of_all), move |cx, k| cx.stride(k, step, count))
    }

    /// `left` of the items, or `of_all` if there are 2^64 and it `skips` any.
    fn thinned(
        self,
        cx: &mut Lowering,
        left: Operand,
        (skips, of_all): (Operand, Operand),
        position: impl Fn(&mut Lowering, Operand) -> Operand + 'a,
    ) -> Self {
        let fits = cx.select(self.one_more, skips, false.into());
        let item = self.item;
        Self {
            count: cx.select(fits, of_all, left),
            one_more: cx.select(fits, false.into(), self.one_more),
            item: Box::new(move |cx, k| {
                let position = position(cx, k);
                item(cx, position)
            }),
            finish: self.finish,
        }
    }
}

/// `to.saturating_sub(from)`.
pub(crate) fn distance(cx: &mut Lowering, from: Operand, to: Operand) -> Operand {
    let zero = cx.int_like(from, 0);
    if from == zero {
        return to;
    }
    let (ahead, gap) = (cx.compare(Compare::Lt, from, to), cx.binary(Binary::Sub, to, from));
    cx.select(ahead, gap, zero)
}

/// `n.div_ceil(by)`, of unsigned integers. The divisor is not 0.
pub(crate) fn div_ceil(cx: &mut Lowering, n: Operand, by: Operand) -> Operand {
    let (any, last) = (is_positive(cx, n), offset(cx, n, -1));
    let whole = cx.binary(Binary::Div, last, by);
    let count = offset(cx, whole, 1);
    cx.select(any, count, cx.int_like(n, 0))
}

pub(super) fn is_positive(cx: &mut Lowering, n: Operand) -> Operand {
    cx.compare(Compare::Gt, n, cx.int_like(n, 0))
}

/// `n + by`, wrapping.
pub(super) fn offset(cx: &mut Lowering, n: Operand, by: i128) -> Operand {
    cx.binary(if by < 0 { Binary::Sub } else { Binary::Add }, n, cx.int_like(n, by.abs()))
}

/// `n - 1 - k`: the position `k` from the back of `n`, and how many follow position `k`.
pub(super) fn mirrored(cx: &mut Lowering, n: Operand, k: Operand) -> Operand {
    let last = offset(cx, n, -1);
    cx.binary(Binary::Sub, last, k)
}
