//! Adaptors that go through several iterators, one after another.

use super::drive::{block, contents, drive, len};
use super::{Adaptor, Body, End, Opened, Pass, SOME, State, Trust};
use super::{into_iter, none, open_inner, open_value, some};
use crate::kernel::ir::{Binary, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Place};

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    Ok(Some(match name {
        "Fuse" => Box::new(Fuse::open(cx, place)?),
        "Chain" => {
            let (a, b) = (cx.field(place, 0)?, cx.field(place, 1)?);
            Box::new(Chain([Fuse::open(cx, &a)?, Fuse::open(cx, &b)?]))
        }
        "Flatten" => Box::new(Flatten {
            outer: open_inner(cx, place)?,
            begun: [cx.field(place, 1)?, cx.field(place, 2)?],
        }),
        "Cycle" => Box::new(Cycle {
            inner: open_inner(cx, place)?,
            current: cx.field(place, 0)?,
            original: cx.field(place, 1)?,
        }),
        _ => return Ok(None),
    }))
}

/// Two things, the one nearer to `end` first.
fn from_end<T>([front, back]: &[T; 2], end: End) -> (&T, &T) {
    if end == End::Front { (front, back) } else { (back, front) }
}

/// Never asks again an iterator that has run out.
struct Fuse {
    inner: Opened,
    is_live: State,
}

impl Fuse {
    fn open(cx: &mut Lowering, place: &Place) -> Lowered<Self> {
        Ok(Self { inner: open_inner(cx, place)?, is_live: State::at(cx, place, 1)? })
    }

    fn drive_unfused(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let is_live = self.is_live.get(cx)?;
        cx.when(is_live, |cx| drive(cx, &self.inner, pass, body))
    }
}

impl Adaptor for Fuse {
    fn trust(&self) -> Trust {
        self.inner.trust()
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        self.drive_unfused(cx, pass, body)?;
        self.is_live.keep(cx, pass, false.into())
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        len(cx, &self.inner)
    }
}

struct Chain([Fuse; 2]);

impl Adaptor for Chain {
    fn trust(&self) -> Trust {
        self.0[0].trust().min(self.0[1].trust()).min(Trust::Len)
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let (near, far) = from_end(&self.0, pass.from);
        near.drive(cx, pass, body)?;
        far.drive_unfused(cx, pass, body)
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let (a, b) = (self.0[0].len(cx)?, self.0[1].len(cx)?);
        let room = cx.unary(Unary::Not, a);
        let b = cx.binary(Binary::Min, b, room);
        Ok(cx.binary(Binary::Add, a, b))
    }
}

struct Flatten {
    outer: Opened,
    /// At each end, an `Option` of the iterator that has been begun there.
    begun: [Place; 2],
}

impl Adaptor for Flatten {
    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let resume = |cx: &mut Lowering, begun: &Place, body: Body<'_>| {
            block(cx, |cx, absent| {
                let inner =
                    contents(cx, begun, absent).and_then(|inner| super::open(cx, &inner))?;
                drive(cx, &inner, pass, body)?;
                cx.store(begun, none())
            })
        };
        let (near, far) = from_end(&self.begun, pass.from);
        resume(cx, near, body)?;
        drive(cx, &self.outer, pass, &mut |cx, items| {
            let inner = into_iter(cx, items)?;
            if !pass.keeps {
                return open_value(cx, inner).and_then(|inner| drive(cx, &inner, pass, body));
            }
            cx.store(near, some(inner))?;
            let inner = cx.payload(near, SOME, 0).and_then(|inner| super::open(cx, &inner))?;
            drive(cx, &inner, pass, body)?;
            cx.store(near, none())
        })?;
        resume(cx, far, body)
    }
}

struct Cycle {
    inner: Opened,
    /// Where `inner` is.
    current: Place,
    original: Place,
}

impl Adaptor for Cycle {
    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        // It ends only if a fresh copy gives nothing.
        let may_go_on = State::new(cx, true.into())?;
        block(cx, |cx, done| {
            Err(cx.repeat(|cx| {
                drive(cx, &self.inner, pass.stepwise(), &mut |cx, item| {
                    may_go_on.set(cx, true.into())?;
                    body(cx, item)
                })?;
                may_go_on.get(cx).and_then(|go_on| cx.leave_unless(go_on, done))?;
                may_go_on.set(cx, false.into())?;
                cx.clone_of(&self.original).and_then(|fresh| cx.store(&self.current, fresh))
            }))
        })
    }
}
