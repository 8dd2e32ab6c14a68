//! Adaptors that give every item of one iterator.

use super::drive::{block, contents, drive, len, next, optional, unwrap};
use super::run::{Run, mirrored, offset};
use super::{Access, Adaptor, Body, End, Opened, Pass, SOME, State, Trust, none, open_inner, some};
use crate::kernel::ir::{Binary, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    Ok(Some(match name {
        "Rev" => Box::new(Rev(open_inner(cx, place)?)),
        "Enumerate" => {
            Box::new(Enumerate { inner: open_inner(cx, place)?, count: State::at(cx, place, 1)? })
        }
        "Peekable" => Box::new(Peekable::open(cx, place)?),
        _ => return Ok(None),
    }))
}

/// `&mut I`. Its owner can see how far it went, so no adaptor above may take a short cut.
pub(super) struct Borrowed(pub(super) Opened);

impl Adaptor for Borrowed {
    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        drive(cx, &self.0, Pass::resumable(pass.from), body)
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        len(cx, &self.0)
    }
}

struct Rev(Opened);

impl End {
    fn other(self) -> Self {
        if self == Self::Front { Self::Back } else { Self::Front }
    }
}

impl Adaptor for Rev {
    fn access(&self, end: End) -> Access {
        self.0.access(end.other())
    }

    fn trust(&self) -> Trust {
        self.0.trust().min(Trust::Len)
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        self.0.run(cx, Pass { from: pass.from.other(), ..pass })
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        drive(cx, &self.0, Pass { from: pass.from.other(), ..pass }, body)
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        len(cx, &self.0)
    }
}

pub(super) struct Enumerate {
    pub(super) inner: Opened,
    pub(super) count: State,
}

impl Adaptor for Enumerate {
    fn access(&self, end: End) -> Access {
        self.inner.access(end)
    }

    fn trust(&self) -> Trust {
        self.inner.trust()
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (run, first) = (self.inner.run(cx, pass)?, self.count.get(cx)?);
        let len = run.count;
        Ok(run.map(move |cx, k, item| {
            let k = if pass.from == End::Back { mirrored(cx, len, k) } else { k };
            let index = cx.binary(Binary::Add, first, k);
            if pass.from == End::Front {
                let after = offset(cx, index, 1);
                self.count.keep(cx, pass, after)?;
            }
            Ok(Node::tuple(vec![index.into(), item]))
        }))
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        if pass.from == End::Front {
            return drive(cx, &self.inner, pass, &mut |cx, item| {
                let index = self.count.get(cx)?;
                let after = offset(cx, index, 1);
                self.count.set(cx, after)?;
                body(cx, Node::tuple(vec![index.into(), item]))
            });
        }
        let (first, len) = (self.count.get(cx)?, len(cx, &self.inner)?);
        let end = cx.binary(Binary::Add, first, len);
        let end = State::new(cx, end)?;
        drive(cx, &self.inner, pass, &mut |cx, item| {
            let index = end.get(cx).map(|end| offset(cx, end, -1))?;
            end.set(cx, index)?;
            body(cx, Node::tuple(vec![index.into(), item]))
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        len(cx, &self.inner)
    }
}

pub(super) struct Peekable {
    inner: Opened,
    /// An `Option` of what `next` gave, if it has been asked ahead.
    peeked: Place,
}

impl Peekable {
    pub(super) fn open(cx: &mut Lowering, place: &Place) -> Lowered<Self> {
        Ok(Self { inner: open_inner(cx, place)?, peeked: cx.field(place, 1)? })
    }

    /// A reference to the next item, if there is one.
    pub(super) fn peek(&self, cx: &mut Lowering) -> Lowered {
        let unasked = cx.is_variant(&self.peeked, SOME).map(|asked| cx.unary(Unary::Not, asked))?;
        cx.when(unasked, |cx| {
            let item = optional(cx, |cx, empty| next(cx, &self.inner, End::Front, empty))?;
            cx.store(&self.peeked, some(item))
        })?;
        let answer = cx.payload(&self.peeked, SOME, 0)?;
        optional(cx, |cx, empty| contents(cx, &answer, empty).and_then(|item| cx.refer(&item)))
    }
}

impl Adaptor for Peekable {
    fn trust(&self) -> Trust {
        self.inner.trust().min(Trust::Len)
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let give_peeked = |cx: &mut Lowering, body: Body<'_>, done: &_| {
            block(cx, |cx, unasked| {
                let answer = contents(cx, &self.peeked, unasked).and_then(|item| cx.load(&item))?;
                cx.store(&self.peeked, none())?;
                unwrap(cx, &answer, done).and_then(|item| body(cx, item))
            })
        };
        block(cx, |cx, done| {
            if pass.from == End::Front {
                give_peeked(cx, body, done)?;
                return drive(cx, &self.inner, pass, body);
            }
            block(cx, |cx, unasked| {
                let answer = contents(cx, &self.peeked, unasked)?;
                contents(cx, &answer, done).map(drop)
            })?;
            drive(cx, &self.inner, pass, body)?;
            give_peeked(cx, body, done)
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let below = len(cx, &self.inner)?;
        let with_peeked = |cx: &mut Lowering, none_held: &_| {
            let answer = contents(cx, &self.peeked, none_held)?;
            contents(cx, &answer, none_held).map(|_| offset(cx, below, 1).into())
        };
        let len = cx.attempt(with_peeked, |_| Ok(below.into()))?;
        cx.scalar(&len)
    }
}
