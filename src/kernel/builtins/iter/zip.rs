//! Two iterators in step.

use super::drive::{advance, block, drive, drive_some, len, next};
use super::positional::passing_over;
use super::run::{Run, distance, is_positive};
use super::{
    Access, Adaptor, Body, End, Opened, Pass, State, Trust, into_iter, open_inner, record,
};
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};

/// `std::iter::zip`.
pub(crate) fn zip(cx: &mut Lowering, a: Node, b: Node) -> Lowered {
    record("Zip", [into_iter(cx, a)?, into_iter(cx, b)?])
}

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    if name != "Zip" {
        return Ok(None);
    }
    let second = cx.field(place, 1)?;
    Ok(Some(Box::new(Zip { a: open_inner(cx, place)?, b: super::open(cx, &second)? })))
}

struct Zip {
    a: Opened,
    b: Opened,
}

impl Zip {
    /// Whether the standard library counts the pairs first. If not, it finds the end by asking.
    fn counts_first(&self, pass: Pass) -> bool {
        let folds = pass.folds && pass.from == End::Front;
        self.trust() >= if folds { Trust::Len } else { Trust::Random }
    }
}

impl Adaptor for Zip {
    fn access(&self, end: End) -> Access {
        match end {
            End::Front => self.a.access(end).min(self.b.access(end)),
            End::Back => passing_over(&self.a, end).min(passing_over(&self.b, end)),
        }
    }

    fn trust(&self) -> Trust {
        self.a.trust().min(self.b.trust())
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (mut a, mut b) = (self.a.run(cx, pass.stepwise())?, self.b.run(cx, pass.stepwise())?);
        let count = cx.binary(Binary::Min, a.count, b.count);
        if pass.from == End::Back {
            let excess = [a.count, b.count].map(|len| cx.binary(Binary::Sub, len, count));
            (a, b) = (a.skip(cx, excess[0]), b.skip(cx, excess[1]));
        }
        let one_more = cx.select(a.one_more, b.one_more, false.into());
        let sides = std::rc::Rc::new((a, b));
        let (asks, paired) = (pass.from == End::Front && !self.counts_first(pass), sides.clone());
        let finish = move |cx: &mut Lowering| {
            let (a, b) = &*sides;
            if !asks {
                return Ok(());
            }
            let first_is_longer = cx.compare(Compare::Gt, a.count, b.count);
            let unit = |()| Node::unit();
            cx.branch(
                first_is_longer,
                |cx| (a.item)(cx, count).and_then(|_| (b.finish)(cx)).map(unit),
                |cx| (a.finish)(cx).map(unit),
            )
            .map(drop)
        };
        let run = Run::new(count, move |cx, k| {
            Ok(Node::tuple(vec![(paired.0.item)(cx, k)?, (paired.1.item)(cx, k)?]))
        });
        Ok(Run { one_more, finish: Box::new(finish), ..run })
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        block(cx, |cx, done| {
            let counted = self.counts_first(pass);
            if pass.from == End::Back {
                let (a, b) = (len(cx, &self.a)?, len(cx, &self.b)?);
                if counted {
                    let any = self.len(cx).map(|pairs| is_positive(cx, pairs))?;
                    cx.leave_unless(any, done)?;
                }
                for (side, len, other) in [(&self.a, a, b), (&self.b, b, a)] {
                    let excess = distance(cx, other, len);
                    advance(cx, side, End::Back, excess, done)?;
                }
            }
            let mut pair = |cx: &mut Lowering, first| {
                let second = next(cx, &self.b, pass.from, done)?;
                body(cx, Node::tuple(vec![first, second]))
            };
            if !counted {
                return drive(cx, &self.a, pass.stepwise(), &mut pair);
            }
            let left = self.len(cx).and_then(|pairs| State::new(cx, pairs))?;
            drive_some(cx, &self.a, pass, &left, &mut pair)
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let (a, b) = (len(cx, &self.a)?, len(cx, &self.b)?);
        Ok(cx.binary(Binary::Min, a, b))
    }
}
