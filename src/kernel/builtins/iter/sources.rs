//! The iterators that a chain starts from.

use super::drive::{block, contents, unwrap};
use super::run::{Run, distance, mirrored, offset};
use super::{Access, Adaptor, Body, End, Opened, Pass, SOME, State, Trust, none, record};
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Scalar;

/// An iterator over `count` parts of `whole`, each of which has `size` elements.
pub(crate) fn over(name: &'static str, whole: Node, count: Operand, size: Operand) -> Lowered {
    record(name, [whole, Node::constant(0_u64), count.into(), size.into()])
}

/// An iterator over what an `Option` holds.
pub(crate) fn over_option(cx: &mut Lowering, option: Node) -> Lowered {
    let is_some = cx.is_variant(&Place::of(&option), SOME)?;
    over("option::IntoIter", option, cx.cast(is_some, Scalar::U64), 1_u64.into())
}

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    let (trust, part): (_, Part) = match name {
        "Range" | "RangeInclusive" | "RangeFrom" => return Range::open(cx, name, place).map(Some),
        "FromFn" | "RepeatWith" | "Successors" => {
            return Generator::open(cx, name, place).map(Some);
        }
        "Repeat" => return Ok(Some(Box::new(Repeat(place.clone())))),
        "slice::Iter" => (Trust::Random, |cx, slice, k, _| {
            cx.element(slice, k).and_then(|element| cx.refer(&element))
        }),
        "array::IntoIter" => (Trust::Len, |cx, array, k, _| {
            cx.element(array, k).and_then(|element| cx.load(&element))
        }),
        "option::IntoIter" => (Trust::Len, |cx, option, _, _| {
            cx.payload(option, SOME, 0).and_then(|payload| cx.load(&payload))
        }),
        "RepeatN" => (Trust::Len, |cx, repeat, _, _| repeated(cx, repeat)),
        "Windows" => (Trust::Random, span),
        "ChunksExact" => (Trust::Random, |cx, slice, k, size| {
            let len = cx.len(slice)?;
            cx.note_at_most(size, len);
            let start = cx.stride(k, size, len);
            span(cx, slice, start, size)
        }),
        "Chunks" => (Trust::Random, |cx, slice, k, size| {
            let (before, _, len) = chunk(cx, slice, k, size)?;
            span(cx, slice, before, len)
        }),
        "RChunks" => (Trust::Random, |cx, slice, k, size| {
            let (_, left, len) = chunk(cx, slice, k, size)?;
            let start = cx.binary(Binary::Sub, left, len);
            span(cx, slice, start, len)
        }),
        _ => return Ok(None),
    };
    Ok(Some(Box::new(Parts {
        whole: cx.field(place, 0)?,
        front: State::at(cx, place, 1)?,
        back: State::at(cx, place, 2)?,
        size: State::at(cx, place, 3)?,
        trust,
        part,
    })))
}

fn span(cx: &mut Lowering, slice: &Place, start: Operand, len: Operand) -> Lowered {
    cx.subslice(slice, start, len).and_then(|part| cx.refer(&part))
}

/// How many elements come before chunk `k`, how many are left there, and how many it has.
fn chunk(
    cx: &mut Lowering,
    slice: &Place,
    k: Operand,
    size: Operand,
) -> Lowered<(Operand, Operand, Operand)> {
    let len = cx.len(slice)?;
    let before = cx.stride(k, size, len);
    let left = cx.binary(Binary::Sub, len, before);
    Ok((before, left, cx.binary(Binary::Min, left, size)))
}

/// Makes an item from the whole, its position and the size of a part.
type Part = fn(&mut Lowering, &Place, Operand, Operand) -> Lowered;

/// The parts of a whole at the positions `front..back`.
struct Parts {
    whole: Place,
    front: State,
    back: State,
    size: State,
    trust: Trust,
    part: Part,
}

impl Adaptor for Parts {
    fn access(&self, _: End) -> Access {
        Access::Random
    }

    fn trust(&self) -> Trust {
        self.trust
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (front, back, size) = (self.front.get(cx)?, self.back.get(cx)?, self.size.get(cx)?);
        let whole = cx.base(&self.whole)?;
        Ok(Run::new(distance(cx, front, back), move |cx, k| {
            let position = step(cx, pass, (&self.front, front), (&self.back, back), k)?;
            (self.part)(cx, &whole, position, size)
        }))
    }
}

/// The integer `k` from one end of `start..end`, which is moved past it.
fn step(
    cx: &mut Lowering,
    pass: Pass,
    start: (&State, Operand),
    end: (&State, Operand),
    k: Operand,
) -> Lowered<Operand> {
    let k = cx.cast(k, cx.type_of(start.1));
    if pass.from == End::Back {
        let item = mirrored(cx, end.1, k);
        return end.0.keep(cx, pass, item).map(|()| item);
    }
    let item = cx.binary(Binary::Add, start.1, k);
    let after = offset(cx, item, 1);
    start.0.keep(cx, pass, after).map(|()| item)
}

struct Range {
    ty: Scalar,
    start: State,
    end: Bound,
}

enum Bound {
    Excluded(State),
    /// With whether the last item has been given.
    Included(State, Box<State>),
    Unbounded,
}

impl Range {
    fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Opened> {
        let start = State::at(cx, place, 0)?;
        let Some(ty) = cx.leaf_type(start.0.sample()).filter(|ty| ty.is_int()) else {
            return Err(cx.refuse(
                "device code iterates only over ranges of integers",
                "iterate over the integers, and convert each",
            ));
        };
        let end = match name {
            "Range" => Bound::Excluded(State::at(cx, place, 1)?),
            "RangeFrom" => Bound::Unbounded,
            _ => Bound::Included(State::at(cx, place, 1)?, Box::new(State::at(cx, place, 2)?)),
        };
        Ok(Box::new(Self { ty, start, end }))
    }

    /// `end - start`, which is not negative, as a `U64` that saturates.
    fn gap(&self, cx: &mut Lowering, start: Operand, end: Operand) -> Operand {
        let gap = cx.binary(Binary::Sub, end, start);
        let mut gap = cx.cast(gap, self.ty.unsigned());
        if self.ty.bits() > 64 {
            gap = cx.binary(Binary::Min, gap, u128::from(u64::MAX).into());
        }
        cx.cast(gap, Scalar::U64)
    }

    fn inclusive<'a>(
        &'a self,
        cx: &mut Lowering,
        pass: Pass,
        last: &'a State,
        exhausted: &'a State,
    ) -> Lowered<Run<'a>> {
        let (start, end) = (self.start.get(cx)?, last.get(cx)?);
        let fresh = exhausted.get(cx).map(|exhausted| cx.unary(Unary::Not, exhausted))?;
        let ordered = cx.compare(Compare::Le, start, end);
        let any = cx.binary(Binary::And, fresh, ordered);
        let (mut gap, mut one_more) = (self.gap(cx, start, end), false.into());
        if self.ty.bits() >= 64 {
            let is_full = cx.compare(Compare::Eq, gap, u64::MAX.into());
            one_more = cx.binary(Binary::And, any, is_full);
            gap = cx.binary(Binary::Min, gap, (u64::MAX - 1).into());
        }
        let count = offset(cx, gap, 1);
        let (near, far, moved, direction) = match pass.from {
            End::Front => (start, end, &self.start, Binary::Add),
            End::Back => (end, start, last, Binary::Sub),
        };
        let run = Run::new(cx.select(any, count, 0_u64.into()), move |cx, k| {
            let k = cx.cast(k, self.ty);
            let item = cx.binary(direction, near, k);
            let is_last = cx.compare(Compare::Eq, item, far);
            let after = cx.binary(direction, item, cx.int_like(item, 1));
            let after = cx.select(is_last, item, after);
            moved.keep(cx, pass, after)?;
            exhausted.keep(cx, pass, is_last).map(|()| item.into())
        });
        Ok(Run { one_more, ..run })
    }
}

impl Adaptor for Range {
    fn access(&self, _: End) -> Access {
        if self.ty.bits() > 64 { Access::Unbounded } else { Access::Random }
    }

    fn trust(&self) -> Trust {
        match self.end {
            Bound::Excluded(_) if self.ty.bits() <= 64 => Trust::Random,
            _ => Trust::Len,
        }
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let start = self.start.get(cx)?;
        match &self.end {
            Bound::Included(last, exhausted) => self.inclusive(cx, pass, last, exhausted),
            Bound::Excluded(state) => {
                let end = state.get(cx)?;
                let (any, gap) = (cx.compare(Compare::Lt, start, end), self.gap(cx, start, end));
                Ok(Run::new(cx.select(any, gap, 0_u64.into()), move |cx, k| {
                    step(cx, pass, (&self.start, start), (state, end), k).map(Node::from)
                }))
            }
            Bound::Unbounded => {
                // The successor is computed first, so the type's greatest value is never an item.
                let room = self.gap(cx, start, self.ty.max().into());
                Ok(Run::endless(move |cx, k| {
                    if cx.overflow_panics() {
                        let fits = cx.compare(Compare::Lt, k, room);
                        cx.check(fits, "attempt to add with overflow")?;
                    }
                    let start = (&self.start, start);
                    step(cx, pass, start, start, k).map(Node::from)
                }))
            }
        }
    }
}

fn repeated(cx: &mut Lowering, repeat: &Place) -> Lowered {
    cx.field(repeat, 0).and_then(|value| cx.clone_of(&value))
}

struct Repeat(Place);

impl Adaptor for Repeat {
    fn access(&self, _: End) -> Access {
        Access::Random
    }

    fn trust(&self) -> Trust {
        Trust::Len
    }

    fn run(&self, _: &mut Lowering, _: Pass) -> Lowered<Run<'_>> {
        Ok(Run::endless(|cx, _| repeated(cx, &self.0)))
    }
}

/// Items that a closure makes.
enum Generator {
    FromFn(Place),
    RepeatWith(Place),
    /// With the next item.
    Successors(Place, Box<Place>),
}

impl Generator {
    fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Opened> {
        let function = cx.field(place, 0)?;
        Ok(Box::new(match name {
            "FromFn" => Self::FromFn(function),
            "RepeatWith" => Self::RepeatWith(function),
            _ => Self::Successors(function, Box::new(cx.field(place, 1)?)),
        }))
    }
}

impl Adaptor for Generator {
    fn trust(&self) -> Trust {
        if matches!(self, Self::RepeatWith(_)) { Trust::Len } else { Trust::None }
    }

    fn len(&self, _: &mut Lowering) -> Lowered<Operand> {
        Ok(u64::MAX.into())
    }

    fn drive(&self, cx: &mut Lowering, _: Pass, body: Body<'_>) -> Lowered<()> {
        block(cx, |cx, done| {
            Err(cx.repeat(|cx| {
                let item = match self {
                    Self::RepeatWith(function) => cx.invoke(function, Vec::new())?,
                    Self::FromFn(function) => {
                        cx.invoke(function, Vec::new()).and_then(|item| unwrap(cx, &item, done))?
                    }
                    Self::Successors(function, next) => {
                        let item = contents(cx, next, done).and_then(|item| cx.load(&item))?;
                        cx.store(next, none())?;
                        let lent = cx.refer(&Place::of(&item))?;
                        cx.invoke(function, vec![lent]).and_then(|after| cx.store(next, after))?;
                        item
                    }
                };
                body(cx, item)
            }))
        })
    }
}
