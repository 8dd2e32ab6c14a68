//! Affine forms over symbols, and constraints on them. Nothing here wraps.

use super::interval::Interval;
use smallvec::{SmallVec, smallvec};

/// An unknown integer. Symbols are numbered in the order in which they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Symbol(pub(super) u32);

impl Symbol {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Says that no integers satisfy the constraints, so the code under them cannot be reached.
#[derive(Debug)]
pub(super) struct Impossible;

/// A constant plus multiples of symbols.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Affine {
    /// In ascending order of symbol. No coefficient is 0 or `i128::MIN`.
    pub(super) terms: SmallVec<[(Symbol, i128); 2]>,
    pub(super) constant: i128,
}

impl From<i128> for Affine {
    fn from(constant: i128) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl From<Symbol> for Affine {
    fn from(symbol: Symbol) -> Self {
        Self { terms: smallvec![(symbol, 1)], constant: 0 }
    }
}

impl Affine {
    pub(super) fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub(super) fn symbols(&self) -> impl DoubleEndedIterator<Item = Symbol> {
        self.terms.iter().map(|term| term.0)
    }

    pub(super) fn coefficient(&self, symbol: Symbol) -> i128 {
        self.terms.iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// `a * self + b * other`, or `None` on overflow.
    pub(super) fn combine(&self, a: i128, other: &Self, b: i128) -> Option<Self> {
        let times = |x: i128, factor| if factor == 1 { Some(x) } else { x.checked_mul(factor) };
        let sum = |x, y| times(x, a)?.checked_add(times(y, b)?);
        let mut result = Self::from(sum(self.constant, other.constant)?);
        let (mut ours, mut theirs) = (&self.terms[..], &other.terms[..]);
        loop {
            let (symbol, coefficient) = match (ours, theirs) {
                ([], []) => break,
                ([x, rest @ ..], [y, others @ ..]) if x.0 == y.0 => {
                    (ours, theirs) = (rest, others);
                    (x.0, sum(x.1, y.1)?)
                }
                _ if theirs.first().is_none_or(|y| ours.first().is_some_and(|x| x.0 < y.0)) => {
                    let x = ours.split_off_first()?;
                    (x.0, times(x.1, a)?)
                }
                _ => {
                    let y = theirs.split_off_first()?;
                    (y.0, times(y.1, b)?)
                }
            };
            match coefficient {
                0 => {}
                i128::MIN => return None,
                _ => result.terms.push((symbol, coefficient)),
            }
        }
        Some(result)
    }

    pub(super) fn scale(&self, factor: i128) -> Option<Self> {
        self.combine(factor, &Self::default(), 0)
    }

    /// The range of the form when each symbol varies freely in its own.
    pub(super) fn range(&self, range_of: impl Fn(Symbol) -> Interval) -> Interval {
        let terms = self.terms.iter().map(|&(symbol, factor)| range_of(symbol).scale(factor));
        terms.fold(Interval::point(self.constant), |sum, term| sum + term)
    }

    /// `(high, low)` with `self == divisor * high + low`, where `high` takes the terms that the
    /// positive `divisor` divides.
    pub(super) fn split(&self, divisor: i128) -> (Self, Self) {
        let (mut high, mut low) = (Self::default(), Self::from(self.constant));
        for &(symbol, coefficient) in &self.terms {
            if coefficient % divisor == 0 {
                high.terms.push((symbol, coefficient / divisor));
            } else {
                low.terms.push((symbol, coefficient));
            }
        }
        (high, low)
    }

    /// Applies `change` to the constant and to each coefficient.
    pub(super) fn map(&self, change: impl Fn(i128) -> i128) -> Self {
        let terms = self.terms.iter().map(|&(symbol, coefficient)| (symbol, change(coefficient)));
        Self { terms: terms.filter(|term| term.1 != 0).collect(), constant: change(self.constant) }
    }

    /// `name` must give different symbols different names.
    pub(super) fn rename(&self, mut name: impl FnMut(Symbol) -> Symbol) -> Self {
        let mut renamed = self.clone();
        renamed.terms.iter_mut().for_each(|term| term.0 = name(term.0));
        renamed.terms.sort_unstable();
        renamed
    }
}

/// Says that a form lies in a range. The form has no constant, its coefficients have no common
/// factor, and its last is positive, so that parallel constraints have equal forms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Constraint {
    pub(super) form: Affine,
    pub(super) range: Interval,
}

impl Constraint {
    /// Dividing out the common factor rounds the range inwards, which is where the reasoning is
    /// about integers and not reals.
    pub(super) fn new(mut form: Affine, range: Interval) -> Self {
        let range = range - Interval::point(std::mem::take(&mut form.constant));
        let Some(&(_, last)) = form.terms.last() else { return Self { form, range } };
        let common = form.terms.iter().fold(0, |common, term| gcd(common, term.1.abs()));
        let factor = common * last.signum();
        if factor != 1 {
            form.terms.iter_mut().for_each(|term| term.1 /= factor);
        }
        Self { form, range: range.unscale(factor) }
    }
}

pub(super) fn gcd(mut a: i128, mut b: i128) -> i128 {
    while a > 1 && b != 1 {
        (a, b) = (b % a, a);
    }
    if a == 0 { b } else { 1 }
}
