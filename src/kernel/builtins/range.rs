//! Ranges as values. As iterators they are in [`super::iter`].

use super::iter::name_of;
use crate::kernel::ir::{Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::syntax::BinOp;
use crate::kernel::unit::Operator;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

#[acc_offload_macros::builtins(
    impl<T> Range<T>,
    impl<T> RangeInclusive<T>,
    impl<T> RangeFrom<T>,
    impl<T> RangeTo<T>,
    impl<T> RangeToInclusive<T>
)]
trait AnyRange<T> {
    fn contains<U: ?Sized + PartialOrd<T>>(&self, item: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        let (ends, item) = (Ends::of(cx, &this)?, cx.target(&item)?);
        let from_start = match &ends.start {
            Some(start) => cx.compare_places(BinOp::Le, start, &item, Operator::Open)?,
            None => true.into(),
        };
        cx.branch(
            from_start,
            |cx| ends.reach(cx, &item).map(Node::from),
            |_| Ok(Node::constant(false)),
        )
    }
}

#[acc_offload_macros::builtins(impl<T> Range<T>, impl<T> RangeInclusive<T>)]
trait Bounded<T> {
    fn is_empty(&self) -> bool
    where
        T: PartialOrd,
    {
        let (range, ends) = (cx.target(&this)?, Ends::of(cx, &this)?);
        let any = cx.field(&range, 0).and_then(|start| ends.reach(cx, &start))?;
        Ok(cx.unary(Unary::Not, any).into())
    }
}

#[acc_offload_macros::builtins(impl<T> RangeInclusive<T>)]
trait Inclusive<T> {
    fn start(&self) -> &T {
        lend_field(cx, &this, 0)
    }

    fn end(&self) -> &T {
        lend_field(cx, &this, 1)
    }
}

fn lend_field(cx: &mut Lowering, range: &Node, position: usize) -> Lowered {
    Ends::of(cx, range)?;
    let range = cx.target(range)?;
    cx.field(&range, position).and_then(|field| cx.refer(&field))
}

struct Ends {
    start: Option<Place>,
    /// With whether it belongs to the range.
    end: Option<(Place, Operand)>,
}

impl Ends {
    fn of(cx: &mut Lowering, range: &Node) -> Lowered<Self> {
        let range = cx.target(range)?;
        let (start, end) = match name_of(range.sample().formed()?) {
            Some("Range") => (true, Some((1, false.into()))),
            Some("RangeInclusive") => {
                let exhausted = cx.field(&range, 2).and_then(|flag| cx.load_scalar(&flag))?;
                (true, Some((1, cx.unary(Unary::Not, exhausted))))
            }
            Some("RangeFrom") => (true, None),
            Some("RangeTo") => (false, Some((0, false.into()))),
            Some("RangeToInclusive") => (false, Some((0, true.into()))),
            _ => return Err(cx.unexpected("a range", range.sample())),
        };
        let end = end.map(|(position, included)| Ok((cx.field(&range, position)?, included)));
        Ok(Self { end: end.transpose()?, start: start.then(|| cx.field(&range, 0)).transpose()? })
    }

    /// Whether the range goes on as far as `item`.
    fn reach(&self, cx: &mut Lowering, item: &Place) -> Lowered<Operand> {
        let Some((end, included)) = &self.end else { return Ok(true.into()) };
        let test = |op| {
            move |cx: &mut Lowering| {
                cx.compare_places(op, item, end, Operator::Open).map(Node::from)
            }
        };
        let reaches = cx.branch(*included, test(BinOp::Le), test(BinOp::Lt))?;
        cx.scalar(&reaches)
    }
}
