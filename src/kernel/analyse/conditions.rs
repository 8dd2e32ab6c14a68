//! Conditions: deciding them, and learning from them.
//!
//! A condition is a symbol that is 0 or 1 and remembers what it compares. It is looked into only
//! when it is used, since by then an earlier guard may have shown that its operands do not wrap.

use super::affine::{Affine, Impossible, Symbol};
use super::interval::Interval;
use super::values::{Definition, Function, Values};
use crate::kernel::ir::eval;
use crate::kernel::ir::{Binary, Compare};
use crate::kernel::scalar::{Scalar, Value};

/// How many definitions one question may look into. It bounds the depth of recursion too.
const EFFORT: u32 = 64;

impl Values {
    pub(super) fn not(&mut self, condition: &Affine) -> Affine {
        self.sub(&1.into(), condition)
    }

    pub(super) fn compare(&mut self, op: Compare, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return i128::from(eval::compare(op, Value::int(ty, a), Value::int(ty, b))).into();
        }
        let (function, a, b) = match op {
            Compare::Eq | Compare::Ne => (Function::Equal, a, b),
            Compare::Lt | Compare::Ge => (Function::Less, a, b),
            Compare::Gt | Compare::Le => (Function::Less, b, a),
        };
        let condition = self.condition(function, a, b, ty);
        match op {
            Compare::Eq | Compare::Lt | Compare::Gt => condition,
            Compare::Ne | Compare::Ge | Compare::Le => self.not(&condition),
        }
    }

    pub(super) fn fits(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            return i128::from(eval::fits(op, Value::int(ty, a), Value::int(ty, b))).into();
        }
        self.condition(Function::Fits(op), a, b, ty)
    }

    /// Most conditions are bounds checks that the ranges alone decide. Those get no symbol.
    fn condition(&mut self, function: Function, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let (x, y) = (self.facts.rough(a), self.facts.rough(b));
        let holds = match function {
            Function::Less => x.hi < y.lo,
            Function::Fits(Binary::Add) => (x + y).fits(ty),
            Function::Fits(Binary::Sub) => (x - y).fits(ty),
            Function::Fits(_) => x.times(y).fits(ty),
            _ => false,
        };
        if holds && x.fits(ty) && y.fits(ty) {
            return 1.into();
        }
        self.apply(function, ty, vec![a.clone(), b.clone()])
    }

    /// The condition that is `then` if `condition` holds, and else `otherwise`.
    pub(super) fn logical(
        &mut self,
        condition: &Affine,
        then: &Affine,
        otherwise: &Affine,
    ) -> Affine {
        match self.facts.rough(condition).as_point() {
            Some(0) => otherwise.clone(),
            Some(_) => then.clone(),
            None => {
                let operands = vec![condition.clone(), then.clone(), otherwise.clone()];
                self.apply(Function::Choice, Scalar::Bool, operands)
            }
        }
    }

    /// The value that is `then` if `condition` holds, and else `otherwise`. It is known to lie in `range`.
    pub(super) fn choose(
        &mut self,
        condition: &Affine,
        then: &Affine,
        otherwise: &Affine,
        ty: Scalar,
        range: Interval,
    ) -> Affine {
        if then == otherwise {
            return then.clone();
        }
        if ty == Scalar::Bool {
            return self.logical(condition, then, otherwise);
        }
        if let Some(holds) = self.truth(condition) {
            return if holds { then } else { otherwise }.clone();
        }
        // Its distance from each arm is what keeps a clamp related to its limit.
        let zero = Affine::default();
        let mut distances = [&zero, then, otherwise].map(|origin| (origin, Interval::EMPTY));
        let is_useful =
            |position: usize, origin: &Affine| position == 0 || !origin.terms.is_empty();
        for (holds, arm, other) in [(true, then, otherwise), (false, otherwise, then)] {
            let mark = self.facts.trail().len();
            if self.assume_that(condition, holds).is_err() {
                self.facts.undo(mark);
                return other.clone();
            }
            let value = self.exact(arm, ty);
            for (position, (origin, distance)) in distances.iter_mut().enumerate() {
                if is_useful(position, origin) {
                    let difference = self.sub(&value, origin);
                    *distance = distance.hull(self.facts.bounds_until(&difference, *distance));
                }
            }
            self.facts.undo(mark);
        }
        let operands = vec![condition.clone(), then.clone(), otherwise.clone()];
        let choice = self.apply(Function::Choice, ty, operands);
        self.note(&choice, range);
        for (position, (origin, distance)) in distances.into_iter().enumerate() {
            if is_useful(position, origin) {
                self.note_difference(&choice, origin, distance);
            }
        }
        choice
    }

    /// The value of `condition`, if the facts decide it.
    pub(super) fn truth(&mut self, condition: &Affine) -> Option<bool> {
        self.decide(condition, &mut { EFFORT })
    }

    fn decide(&mut self, condition: &Affine, effort: &mut u32) -> Option<bool> {
        if let Some(value) = self.facts.rough(condition).as_point() {
            return Some(value != 0);
        }
        *effort = effort.checked_sub(1)?;
        let (symbol, negated) = match (&condition.terms[..], condition.constant) {
            (&[(symbol, 1)], 0) => (symbol, false),
            (&[(symbol, -1)], 1) => (symbol, true),
            _ => return None,
        };
        let definition = self.definition(symbol)?;
        let holds = if let (Function::Choice, [condition, then, otherwise]) =
            (definition.function, &definition.operands[..])
        {
            match self.decide(condition, effort) {
                Some(holds) => self.decide(if holds { then } else { otherwise }, effort)?,
                None => {
                    let holds = self.decide(then, effort)?;
                    (self.decide(otherwise, effort)? == holds).then_some(holds)?
                }
            }
        } else {
            let (form, range) = self.test(&definition)?;
            let bounds = self.facts.bounds(&form);
            match definition.function {
                _ if bounds.meet(range).is_empty() => false,
                Function::Fits(_) => bounds.fits(definition.ty).then_some(true)?,
                _ => bounds.is_within(range).then_some(true)?,
            }
        };
        Some(holds != negated)
    }

    /// For a comparison, a form and the range that it lies in exactly when the comparison holds.
    fn test(&mut self, definition: &Definition) -> Option<(Affine, Interval)> {
        let ty = definition.ty;
        let [a, b] = &definition.operands[..] else { return None };
        let range = match definition.function {
            Function::Less => Interval::at_most(-1),
            Function::Equal => Interval::ZERO,
            Function::Fits(op) => return Some((self.unbounded(op, a, b, ty), Interval::of(ty))),
            _ => return None,
        };
        Some((self.unbounded(Binary::Sub, a, b, ty), range))
    }

    pub(super) fn assume_that(
        &mut self,
        condition: &Affine,
        holds: bool,
    ) -> Result<(), Impossible> {
        self.assume(condition, Interval::point(holds.into()))
    }

    /// Takes `form` to lie in `range` from here on, with what follows for the symbols in it.
    pub(super) fn assume(&mut self, form: &Affine, range: Interval) -> Result<(), Impossible> {
        self.learn(form, range, &mut { EFFORT })
    }

    fn learn(
        &mut self,
        form: &Affine,
        range: Interval,
        effort: &mut u32,
    ) -> Result<(), Impossible> {
        let form = self.facts.without_pinned(form);
        if self.facts.add(&form, range)? { self.revisit(&form, effort) } else { Ok(()) }
    }

    /// Looks again at the definitions of symbols of which more is now known.
    fn revisit(&mut self, form: &Affine, effort: &mut u32) -> Result<(), Impossible> {
        for symbol in form.symbols() {
            let Some(definition) = self.definition(symbol) else { continue };
            let Some(left) = effort.checked_sub(1) else { break };
            *effort = left;
            match (definition.function, &definition.operands[..]) {
                (Function::Wrapped, [form]) => self.unwrap(symbol, form, definition.ty, effort)?,
                (Function::Choice, [condition, then, otherwise]) => {
                    self.settle(symbol, condition, [otherwise, then], definition.ty, effort)?
                }
                (Function::Binary(Binary::Div), [dividend, _]) => self.revisit(dividend, effort)?,
                (Function::Less | Function::Equal | Function::Fits(_), _) => {
                    if let Some(value) = self.facts.range(symbol).as_point() {
                        self.learn_comparison(&definition, value != 0, effort)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn learn_comparison(
        &mut self,
        definition: &Definition,
        holds: bool,
        effort: &mut u32,
    ) -> Result<(), Impossible> {
        // The first round can show that an operand did not wrap, and the second then bounds it.
        let mut previous = None;
        for _ in 0..2 {
            let Some((form, range)) = self.test(definition) else { break };
            if previous.as_ref() == Some(&form) {
                break;
            }
            if holds {
                self.learn(&form, range, effort)?;
            } else if definition.ty.bits() < 128
                || !matches!(definition.function, Function::Fits(_))
            {
                // Outside a range is a range only where one of the two sides is ruled out.
                let bounds = self.facts.bounds_until(&form, range);
                if bounds.lo >= range.lo {
                    self.learn(&form, Interval::at_least(range.hi + 1), effort)?;
                } else if bounds.hi <= range.hi {
                    self.learn(&form, Interval::at_most(range.lo - 1), effort)?;
                }
            }
            previous = Some(form);
        }
        Ok(())
    }

    /// `wrapped` and `form` differ by a multiple of the modulus. If their bounds leave only one,
    /// they are related exactly. This is how `c[i - 1]` is `i - 1` once it has passed its check.
    fn unwrap(
        &mut self,
        wrapped: Symbol,
        form: &Affine,
        ty: Scalar,
        effort: &mut u32,
    ) -> Result<(), Impossible> {
        let wrapped = Affine::from(wrapped);
        let range = self.facts.bounds(&wrapped);
        let gap = range - self.facts.bounds(form);
        let shift = if ty.bits() < 128 {
            gap.unscale(1 << ty.bits())
                .as_point()
                .and_then(|turns| turns.checked_mul(1 << ty.bits()))
        } else {
            gap.fits(Scalar::I128).then_some(0)
        };
        let Some(shift) = shift else { return Ok(()) };
        let form = self.add(form, &shift.into());
        self.learn(&form, range, effort)?;
        let difference = self.sub(&wrapped, &form);
        self.facts.add(&difference, Interval::ZERO).map(drop)
    }

    /// If `choice` cannot be one of its arms, it is the other, and its condition is known.
    fn settle(
        &mut self,
        choice: Symbol,
        condition: &Affine,
        arms: [&Affine; 2],
        ty: Scalar,
        effort: &mut u32,
    ) -> Result<(), Impossible> {
        let choice = Affine::from(choice);
        for taken in [true, false] {
            let other = self.exact(arms[usize::from(!taken)], ty);
            let gap = self.sub(&choice, &other);
            if self.facts.rough(condition).as_point() == Some(taken.into())
                || !self.facts.bounds(&gap).contains(0)
            {
                self.learn(condition, Interval::point(taken.into()), effort)?;
                let arm = self.exact(arms[usize::from(taken)], ty);
                let gap = self.sub(&choice, &arm);
                let range = self.facts.bounds(&choice);
                if self.facts.add(&gap, Interval::ZERO)? {
                    self.facts.add(&arm, range)?;
                    self.revisit(&arm, effort)?;
                }
                break;
            }
        }
        Ok(())
    }
}
