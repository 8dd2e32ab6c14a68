//! What the integer operations do to affine forms.

use super::affine::Affine;
use super::interval::Interval;
use super::values::{Function, Values};
use crate::kernel::ir::eval;
use crate::kernel::ir::{Binary, Compare, Unary};
use crate::kernel::scalar::{Scalar, Value};

impl Values {
    /// `ty` is the operand's type, here and below.
    pub(super) fn unary(&mut self, op: Unary, a: &Affine, ty: Scalar) -> Affine {
        if let Some(a) = a.as_constant() {
            return eval::unary(op, Value::int(ty, a)).as_i128().into();
        }
        match op {
            Unary::Neg => self.sub(&0.into(), a),
            Unary::Not if ty == Scalar::Bool => self.not(a),
            Unary::Not => self.sub(&(-1).into(), a),
            Unary::CountOnes | Unary::LeadingZeros => {
                self.unknown(Interval::new(0, ty.bits().into())).into()
            }
        }
    }

    pub(super) fn cast(&mut self, a: &Affine, from: Scalar, to: Scalar) -> Affine {
        if to.bits() > from.bits() { self.exact(a, from) } else { a.clone() }
    }

    pub(super) fn binary(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let b_ty = if matches!(op, Binary::Shl | Binary::Shr) { Scalar::U32 } else { ty };
        if let (Some(a), Some(b)) = (a.as_constant(), b.as_constant()) {
            let value = eval::binary(op, Value::int(ty, a), Value::int(b_ty, b));
            return value.map_or_else(|| self.any(ty), |value| value.as_i128().into());
        }
        match op {
            Binary::And | Binary::Min if ty == Scalar::Bool => self.logical(a, b, &0.into()),
            Binary::Or | Binary::Max if ty == Scalar::Bool => self.logical(a, &1.into(), b),
            Binary::Xor if ty == Scalar::Bool => self.compare(Compare::Ne, a, b, ty),
            Binary::Add => self.add(a, b),
            Binary::Sub => self.sub(a, b),
            Binary::Mul => self.multiply(a, b, ty),
            Binary::Shl => self.shift_left(a, self.range_of(b, b_ty), ty),
            _ => {
                let (a, b) = (self.exact(a, ty), self.exact(b, b_ty));
                match op {
                    Binary::Min | Binary::Max => self.extremum(op, &a, &b, ty),
                    Binary::Div | Binary::Rem => self.divide(op, &a, &b, ty),
                    Binary::Shr => self.shift_right(&a, &b, ty),
                    _ => self.bitwise(op, &a, &b, ty),
                }
            }
        }
    }

    /// The result of an `Add`, `Sub` or `Mul` before it wraps.
    pub(super) fn unbounded(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let (a, b) = (self.exact(a, ty), self.exact(b, ty));
        match op {
            Binary::Add => self.add(&a, &b),
            Binary::Sub => self.sub(&a, &b),
            _ => self.multiply(&a, &b, ty),
        }
    }

    /// Exact if both operands are.
    fn multiply(&mut self, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        for (factor, other) in [(b, a), (a, b)] {
            if let Some(factor) = self.facts.rough(factor).as_point() {
                return self.add_scaled(&0.into(), factor, other);
            }
        }
        let mut operands = vec![self.exact(a, ty), self.exact(b, ty)];
        operands.sort_unstable();
        let range = self.facts.bounds(&operands[0]).times(self.facts.bounds(&operands[1]));
        let product = self.apply(Function::Product, ty, operands);
        self.note(&product, range);
        product
    }

    fn extremum(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let (x, y) = (self.facts.bounds(a), self.facts.bounds(b));
        let (order, range) = match op {
            Binary::Min => (Compare::Le, Interval::new(x.lo.min(y.lo), x.hi.min(y.hi))),
            _ => (Compare::Ge, Interval::new(x.lo.max(y.lo), x.hi.max(y.hi))),
        };
        let takes_a = self.compare(order, a, b, ty);
        self.choose(&takes_a, a, b, ty, range)
    }

    fn opaque(
        &mut self,
        op: Binary,
        a: &Affine,
        b: &Affine,
        ty: Scalar,
        range: Interval,
    ) -> Affine {
        let result = self.apply(Function::Binary(op), ty, vec![a.clone(), b.clone()]);
        self.note(&result, range);
        result
    }

    fn divide(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let (x, y) = (self.facts.bounds(a), self.facts.bounds(b));
        if let Some(divisor @ 1..) = y.as_point() {
            return self.divide_by(op, a, divisor, ty);
        }
        // Neither result is further from zero than the dividend, nor on its other side.
        let range = if y.lo >= 0 { x.hull(Interval::ZERO) } else { Interval::ALL };
        let result = self.opaque(op, a, b, ty, range);
        if y.lo >= 0 && op == Binary::Rem {
            self.note_difference(b, &result, Interval::at_least(1));
        } else if y.lo >= 0 && x.lo >= 0 {
            self.note_difference(a, &result, Interval::at_least(0));
        }
        result
    }

    /// `Div` or `Rem` by a positive constant, which need not be a value of `ty`.
    fn divide_by(&mut self, op: Binary, a: &Affine, divisor: i128, ty: Scalar) -> Affine {
        let bounds = self.facts.bounds(a);
        let quotients = bounds.map(|end| end / divisor);
        let (high, low) = a.split(divisor);
        let carry = self.facts.bounds(&low).map(|end| end.div_euclid(divisor));
        let (quotient, is_affine) = match (quotients.as_point(), carry.as_point()) {
            (Some(quotient), _) => (quotient.into(), true),
            (_, Some(carry)) if bounds.lo >= 0 => (self.add(&high, &carry.into()), true),
            _ => (self.opaque(Binary::Div, a, &divisor.into(), ty, quotients), false),
        };
        let mut remainder = self.add_scaled(a, -divisor, &quotient);
        if !is_affine {
            let range = Interval::new(1 - divisor, divisor - 1).meet(bounds.hull(Interval::ZERO));
            self.note(&remainder, range);
            if op == Binary::Rem {
                // A symbol of its own carries the range without a search.
                let symbol = self.opaque(op, a, &divisor.into(), ty, range);
                self.note_difference(&symbol, &remainder, Interval::ZERO);
                remainder = symbol;
            }
        }
        if op == Binary::Div { quotient } else { remainder }
    }

    fn shift_left(&mut self, a: &Affine, counts: Interval, ty: Scalar) -> Affine {
        if let Some(count @ 0..127) = counts.as_point() {
            return self.add_scaled(&0.into(), 1 << count, a);
        }
        let is_small = !counts.is_empty() && counts.is_within(Interval::new(0, 63));
        let range = is_small.then(|| self.range_of(a, ty).times(counts.map(|count| 1 << count)));
        self.unknown(range.filter(|range| range.fits(ty)).unwrap_or(Interval::of(ty))).into()
    }

    fn shift_right(&mut self, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let x = self.facts.bounds(a);
        let range = match self.facts.bounds(b).as_point() {
            Some(count @ 0..127) if x.lo >= 0 => {
                return self.divide_by(Binary::Div, a, 1 << count, ty);
            }
            Some(count @ 0..127) => x.map(|end| end >> count),
            _ => x.hull(Interval::ZERO),
        };
        self.opaque(Binary::Shr, a, b, ty, range)
    }

    fn bitwise(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) -> Affine {
        let (x, y) = (self.facts.bounds(a), self.facts.bounds(b));
        let mut range = Interval::ALL;
        for (other, other_range, mask_range) in [(a, x, y), (b, y, x)] {
            // One operand lies in `0..power`.
            let Some(power) = power_above(mask_range) else { continue };
            if op == Binary::And {
                if mask_range.as_point() == Some(power - 1) && other_range.lo >= 0 {
                    return self.divide_by(Binary::Rem, other, power, ty);
                }
                range = range.meet(mask_range.hull(Interval::ZERO));
            } else if other.map(|number| number % power) == Affine::default() {
                return self.add(a, b);
            } else if other_range.is_within(Interval::new(0, power - 1)) {
                range = range.meet(Interval::new(0, power - 1));
            }
        }
        self.opaque(op, a, b, ty, range)
    }
}

/// The least power of two above every member of a range that has no negative one.
fn power_above(range: Interval) -> Option<i128> {
    (range.lo >= 0 && range.hi < 1 << 126).then(|| 1 << (128 - range.hi.leading_zeros()))
}
