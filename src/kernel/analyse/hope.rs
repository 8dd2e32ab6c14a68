//! Without overflow checks, `k * width + q` may wrap for all that is known of a `width` that the
//! device loads. A nested loop whose only races need that runs in sequence, and the nest's own error
//! says so. No proof rests on what is assumed here.

use super::affine::Affine;
use super::interval::Interval;
use super::values::Values;
use crate::kernel::ir::Binary;
use crate::kernel::scalar::Scalar;

/// What a walk makes of arithmetic on numbers of unknown size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapping {
    AllowedFor,
    Ignored,
}

impl Values {
    /// Takes an operation not to wrap, if it could only because little is known of an operand.
    pub(super) fn hope_it_fits(&mut self, op: Binary, a: &Affine, b: &Affine, ty: Scalar) {
        if !matches!(op, Binary::Add | Binary::Sub | Binary::Mul) || !matches!(ty.bits(), 32 | 64) {
            return;
        }
        let half = 1 << (ty.bits() / 2);
        let ranges = [a, b].map(|operand| self.range_of(operand, ty));
        let mut large =
            ranges.iter().filter(|range| !range.is_within(Interval::new(-half, half))).peekable();
        if large.peek().is_some() && large.all(|range| range.as_point().is_none()) {
            let fits = self.fits(op, a, b, ty);
            let _ = self.assume_that(&fits, true);
        }
    }
}
