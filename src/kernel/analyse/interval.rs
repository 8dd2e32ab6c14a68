//! Ranges of mathematical integers.

use crate::kernel::scalar::Scalar;
use std::ops::{Add, Sub};

/// The integers from `lo` to `hi`, both included. A `lo` of `i128::MIN` or a `hi` of `i128::MAX`
/// means no bound on that side, and an end that overflows becomes that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Interval {
    pub(super) lo: i128,
    pub(super) hi: i128,
}

impl Interval {
    pub(super) const ALL: Self = Self::new(i128::MIN, i128::MAX);
    /// Only for `hull` to start from: arithmetic takes intervals that have members.
    pub(super) const EMPTY: Self = Self::new(i128::MAX, i128::MIN);
    pub(super) const ZERO: Self = Self::point(0);

    pub(super) const fn new(lo: i128, hi: i128) -> Self {
        Self { lo, hi }
    }

    pub(super) const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub(super) const fn at_least(lo: i128) -> Self {
        Self::new(lo, i128::MAX)
    }

    pub(super) const fn at_most(hi: i128) -> Self {
        Self::new(i128::MIN, hi)
    }

    /// Covers every value of an integer type, `bool` or `char`.
    pub(super) fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::Bool => Self::new(0, 1),
            Scalar::U128 => Self::at_least(0),
            _ => Self::new(ty.min().as_i128(), ty.max().as_i128()),
        }
    }

    fn between(lo: Option<i128>, hi: Option<i128>) -> Self {
        Self::new(lo.unwrap_or(i128::MIN), hi.unwrap_or(i128::MAX))
    }

    pub(super) fn lower(self) -> Option<i128> {
        (self.lo != i128::MIN).then_some(self.lo)
    }

    pub(super) fn upper(self) -> Option<i128> {
        (self.hi != i128::MAX).then_some(self.hi)
    }

    pub(super) fn as_point(self) -> Option<i128> {
        self.lower().filter(|_| self.lower() == self.upper())
    }

    pub(super) fn is_empty(self) -> bool {
        self.lo > self.hi
    }

    pub(super) fn contains(self, value: i128) -> bool {
        self.lo <= value && value <= self.hi
    }

    pub(super) fn is_within(self, other: Self) -> bool {
        other.lo <= self.lo && self.hi <= other.hi
    }

    /// Whether every member is a value of `ty`.
    pub(super) fn fits(self, ty: Scalar) -> bool {
        self.lower().is_some() && self.upper().is_some() && self.is_within(Self::of(ty))
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    pub(super) fn meet(self, other: Self) -> Self {
        Self::new(self.lo.max(other.lo), self.hi.min(other.hi))
    }

    pub(super) fn scale(self, factor: i128) -> Self {
        let times = |end: Option<i128>| end?.checked_mul(factor);
        match factor {
            0 => Self::ZERO,
            1 => self,
            2.. => Self::between(times(self.lower()), times(self.upper())),
            _ => Self::between(times(self.upper()), times(self.lower())),
        }
    }

    /// The integers that land in `self` when multiplied by `factor`, which is not 0.
    pub(super) fn unscale(self, factor: i128) -> Self {
        match factor {
            1 => self,
            2.. => {
                let ceil = |end: i128| end.div_euclid(factor) + i128::from(end % factor != 0);
                Self::between(self.lower().map(ceil), self.upper().map(|hi| hi.div_euclid(factor)))
            }
            _ => factor.checked_neg().map_or(Self::ALL, |factor| self.scale(-1).unscale(factor)),
        }
    }

    /// Covers the product of any member of each.
    pub(super) fn times(self, other: Self) -> Self {
        match (other.lower(), other.upper()) {
            (Some(lo), Some(hi)) => self.scale(lo).hull(self.scale(hi)),
            _ => Self::ALL,
        }
    }

    /// Applies a function that never decreases to both ends.
    pub(super) fn map(self, function: impl Fn(i128) -> i128) -> Self {
        Self::between(self.lower().map(&function), self.upper().map(&function))
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |a: Option<i128>, b: Option<i128>| a?.checked_add(b?);
        Self::between(sum(self.lower(), other.lower()), sum(self.upper(), other.upper()))
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let difference = |a: Option<i128>, b: Option<i128>| a?.checked_sub(b?);
        let lo = difference(self.lower(), other.upper());
        Self::between(lo, difference(self.upper(), other.lower()))
    }
}
