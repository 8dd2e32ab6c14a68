//! Integer operations that wrap, and say whether they did.

use super::integer::Rounding;
use crate::kernel::ir::{Binary, Compare, Op, Operand, Unary};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Scalar;

/// A result that may be wrong, and whether it is right.
#[derive(Clone, Copy)]
pub(super) struct Wrapped {
    pub(super) value: Operand,
    pub(super) fits: Operand,
}

impl Wrapped {
    pub(super) fn checked(self, cx: &mut Lowering) -> Node {
        cx.some_if(self.fits, self.value.into())
    }

    pub(super) fn expect(self, cx: &mut Lowering, message: &'static str) -> Lowered<Operand> {
        cx.check(self.fits, message).map(|()| self.value)
    }

    pub(super) fn flagged(self, cx: &mut Lowering) -> Node {
        Node::tuple(vec![self.value.into(), cx.unary(Unary::Not, self.fits).into()])
    }

    pub(super) fn saturated(self, cx: &mut Lowering, downwards: Operand) -> Operand {
        let ty = cx.type_of(self.value);
        let limit = cx.select(downwards, ty.min().into(), ty.max().into());
        cx.select(self.fits, self.value, limit)
    }
}

impl Lowering {
    /// An `Add`, `Sub` or `Mul`. For the first two, `b` may differ from `a` in signedness.
    pub(super) fn wrapped(&mut self, op: Binary, a: Operand, b: Operand) -> Wrapped {
        let alike = self.cast(b, self.type_of(a));
        let mut fits = self.compute(Scalar::Bool, Op::Fits(op, a, alike));
        if alike != b {
            // A cast that changes `b` moves it by one whole wrap.
            let changed = self.is_negative(if self.type_of(b).is_signed() { b } else { alike });
            fits = self.compare(Compare::Ne, fits, changed);
        }
        Wrapped { value: self.binary(op, a, alike), fits }
    }

    pub(super) fn saturating(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let downwards = match op {
            // This form keeps an index related to `a` in the bounds proof.
            Binary::Sub if !self.type_of(a).is_signed() && !self.type_of(b).is_signed() => {
                let larger = self.binary(Binary::Max, a, b);
                return self.binary(Binary::Sub, larger, b);
            }
            Binary::Sub => self.compare(Compare::Ge, b, self.int_like(b, 0)),
            Binary::Add => self.is_negative(b),
            _ => {
                let [a, b] = [a, b].map(|factor| self.is_negative(factor));
                self.compare(Compare::Ne, a, b)
            }
        };
        self.wrapped(op, a, b).saturated(self, downwards)
    }

    pub(super) fn carried(
        &mut self,
        op: Binary,
        a: Operand,
        b: Operand,
        carry: Operand,
    ) -> Wrapped {
        let (first, carry) = (self.wrapped(op, a, b), self.cast(carry, self.type_of(a)));
        let second = self.wrapped(op, first.value, carry);
        Wrapped { fits: self.binary(Binary::And, first.fits, second.fits), ..second }
    }

    /// A division that does not fit if the divisor is 0, or if it is `MIN / -1`.
    pub(super) fn division(
        &mut self,
        op: Binary,
        rounding: Rounding,
        a: Operand,
        b: Operand,
    ) -> Wrapped {
        let (nonzero, small) =
            (self.compare(Compare::Ne, b, self.int_like(b, 0)), self.quotient_fits(a, b));
        let fits = self.binary(Binary::And, nonzero, small);
        // Dividing `MIN` by 1 gives what dividing it by -1 wraps to.
        let divisor = self.select(fits, b, self.int_like(b, 1));
        let truncated = self.binary(op, a, divisor);
        Wrapped { value: self.rounded(op, rounding, truncated, a, divisor), fits }
    }

    pub(super) fn wrapped_division(
        &mut self,
        op: Binary,
        rounding: Rounding,
        a: Operand,
        b: Operand,
    ) -> Lowered<Wrapped> {
        self.check_divisor(op, b)?;
        Ok(self.division(op, rounding, a, b))
    }

    pub(super) fn wrapped_shift(&mut self, op: Binary, a: Operand, count: Operand) -> Wrapped {
        let fits = self.compare(Compare::Lt, count, self.type_of(a).bits().into());
        Wrapped { value: self.wrapping_shift(op, a, count), fits }
    }

    pub(super) fn wrapped_abs(&mut self, a: Operand) -> Wrapped {
        let (negative, negated) = (self.is_negative(a), self.unary(Unary::Neg, a));
        let fits = self.compare(Compare::Ne, a, self.type_of(a).min().into());
        Wrapped { value: self.select(negative, negated, a), fits }
    }

    pub(super) fn wrapped_power(&mut self, base: Operand, exponent: Operand) -> Lowered<Wrapped> {
        let all_fit = Place::of(&self.own(Node::constant(true))?);
        let value = self.power(base, exponent, self.int_like(base, 1), |cx, a, b| {
            let product = cx.wrapped(Binary::Mul, a, b);
            cx.update_scalar(&all_fit, Binary::And, product.fits)?;
            Ok(product.value)
        })?;
        Ok(Wrapped { value, fits: self.load_scalar(&all_fit)? })
    }
}
