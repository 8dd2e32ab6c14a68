//! Adaptors that choose items by their positions.

use super::drive::{advance, block, drive, drive_some, len, next};
use super::run::{Run, distance, div_ceil, is_positive, mirrored, offset};
use super::{Access, Adaptor, Body, End, Opened, Pass, State, Trust, open_inner};
use crate::kernel::ir::{Binary, Operand};
use crate::kernel::lower::{Lowered, Lowering, Place};

pub(super) fn open(cx: &mut Lowering, name: &str, place: &Place) -> Lowered<Option<Opened>> {
    Ok(Some(match name {
        "Take" => Box::new(Take { inner: open_inner(cx, place)?, n: State::at(cx, place, 1)? }),
        "Skip" => Box::new(Skip { inner: open_inner(cx, place)?, n: State::at(cx, place, 1)? }),
        "StepBy" => Box::new(StepBy {
            inner: open_inner(cx, place)?,
            step: State::at(cx, place, 1)?,
            gap: State::at(cx, place, 2)?,
        }),
        _ => return Ok(None),
    }))
}

/// The access of an adaptor that passes over items of `inner`, whose closures must still run.
pub(super) fn passing_over(inner: &Opened, end: End) -> Access {
    if inner.access(end) == Access::Random { Access::Random } else { Access::Serial }
}

struct Take {
    inner: Opened,
    n: State,
}

impl Adaptor for Take {
    fn access(&self, end: End) -> Access {
        if end == End::Front { self.inner.access(end) } else { passing_over(&self.inner, end) }
    }

    fn trust(&self) -> Trust {
        self.inner.trust().min(Trust::Len)
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (run, n) = (self.inner.run(cx, pass.stepwise())?, self.n.get(cx)?);
        let run = if pass.from == End::Front {
            run.take(cx, n)
        } else {
            let excess = distance(cx, n, run.count);
            // The `n` items end it, even if they are the last of an endless run's count.
            run.skip(cx, excess).without_finish()
        };
        Ok(run.map(move |cx, k, item| {
            let left = mirrored(cx, n, k);
            self.n.keep(cx, pass, left).map(|()| item)
        }))
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        block(cx, |cx, done| {
            if pass.from == End::Back {
                let (n, len) = (self.n.get(cx)?, len(cx, &self.inner)?);
                let (any, excess) = (is_positive(cx, n), distance(cx, n, len));
                cx.leave_unless(any, done)?;
                advance(cx, &self.inner, End::Back, excess, done)?;
            }
            drive_some(cx, &self.inner, pass, &self.n, body)
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let (n, len) = (self.n.get(cx)?, len(cx, &self.inner)?);
        Ok(cx.binary(Binary::Min, n, len))
    }
}

struct Skip {
    inner: Opened,
    n: State,
}

impl Adaptor for Skip {
    fn access(&self, end: End) -> Access {
        passing_over(&self.inner, end)
    }

    fn trust(&self) -> Trust {
        if self.inner.trust() == Trust::Random { Trust::Random } else { Trust::None }
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (run, n) = (self.inner.run(cx, pass)?, self.n.get(cx)?);
        if pass.from == End::Back {
            let left = distance(cx, n, run.count);
            return Ok(run.take(cx, left));
        }
        Ok(run
            .skip(cx, n)
            .map(move |cx, _, item| self.n.keep(cx, pass, 0_u64.into()).map(|()| item)))
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        if pass.from == End::Back {
            let left = self.len(cx).and_then(|left| State::new(cx, left))?;
            return drive_some(cx, &self.inner, pass, &left, body);
        }
        block(cx, |cx, done| {
            let n = self.n.get(cx)?;
            self.n.set(cx, 0_u64.into())?;
            advance(cx, &self.inner, End::Front, n, done)?;
            drive(cx, &self.inner, pass, body)
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let (n, len) = (self.n.get(cx)?, len(cx, &self.inner)?);
        Ok(distance(cx, n, len))
    }
}

struct StepBy {
    inner: Opened,
    step: State,
    /// How many items come before the next one: none at first, and then `step - 1`.
    gap: State,
}

impl StepBy {
    /// How many of `len` items come after the last one.
    fn gap_at_back(&self, cx: &mut Lowering, len: Operand) -> Lowered<Operand> {
        let (step, gap) = (self.step.get(cx)?, self.gap.get(cx)?);
        let (begun, any) = (is_positive(cx, gap), is_positive(cx, len));
        let last = offset(cx, len, -1);
        let last = cx.select(any, last, len);
        let span = cx.select(begun, len, last);
        Ok(cx.binary(Binary::Rem, span, step))
    }
}

impl Adaptor for StepBy {
    fn access(&self, end: End) -> Access {
        passing_over(&self.inner, end)
    }

    fn trust(&self) -> Trust {
        if self.inner.trust() == Trust::Random { Trust::Len } else { Trust::None }
    }

    fn run(&self, cx: &mut Lowering, pass: Pass) -> Lowered<Run<'_>> {
        let (run, step) = (self.inner.run(cx, pass.stepwise())?, self.step.get(cx)?);
        if pass.from == End::Back {
            let gap = self.gap_at_back(cx, run.count)?;
            return Ok(run.skip(cx, gap).step_by(cx, step));
        }
        let (gap, later_gap) = (self.gap.get(cx)?, offset(cx, step, -1));
        let run = run.skip(cx, gap).step_by(cx, step);
        Ok(run.map(move |cx, _, item| self.gap.keep(cx, pass, later_gap).map(|()| item)))
    }

    fn drive(&self, cx: &mut Lowering, pass: Pass, body: Body<'_>) -> Lowered<()> {
        let later_gap = self.step.get(cx).map(|step| offset(cx, step, -1))?;
        block(cx, |cx, done| {
            Err(cx.repeat(|cx| {
                let gap = if pass.from == End::Back {
                    len(cx, &self.inner).and_then(|len| self.gap_at_back(cx, len))?
                } else {
                    let gap = self.gap.get(cx)?;
                    self.gap.set(cx, later_gap).map(|()| gap)?
                };
                advance(cx, &self.inner, pass.from, gap, done)?;
                next(cx, &self.inner, pass.from, done).and_then(|item| body(cx, item))
            }))
        })
    }

    fn len(&self, cx: &mut Lowering) -> Lowered<Operand> {
        let (step, gap, len) = (self.step.get(cx)?, self.gap.get(cx)?, len(cx, &self.inner)?);
        let left = distance(cx, gap, len);
        Ok(div_ceil(cx, left, step))
    }
}
