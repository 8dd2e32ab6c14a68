//! Products of a position and a stride that is not known, but is the same for all workers.
//!
//! No affine form says what `k * width` is. But two such products are equal if their `k` are, and
//! otherwise at least `width` apart, and each of those cases is linear.

use super::affine::{Affine, Symbol, gcd};
use super::interval::Interval;
use super::solver::Dilemma;
use super::values::{Function, Values};

/// Each pair of products can triple the work of a test.
const MAX_PAIRS: usize = 4;

/// Says that `product` is `position * width`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stride {
    product: Symbol,
    position: Affine,
    /// It is the same for every worker, and not negative.
    width: Affine,
}

impl Stride {
    /// The ways in which `symbol` is such a product. Workers agree on the symbols older than `since`.
    pub(super) fn of(values: &Values, symbol: Symbol, since: Symbol) -> Vec<Self> {
        let definition = values.definition(symbol).filter(|d| d.function == Function::Product);
        let Some([a, b]) = definition.as_ref().map(|d| &d.operands[..]) else { return Vec::new() };
        let orders = [(a, b), (b, a)].into_iter().filter(|(_, width)| {
            width.symbols().all(|symbol| values.is_fixed_before(symbol, since))
                && values.facts.bounds(width).lo >= 0
        });
        orders
            .map(|(position, width)| Self {
                product: symbol,
                position: position.clone(),
                width: width.clone(),
            })
            .collect()
    }

    pub(super) fn factor_symbols(&self) -> impl Iterator<Item = Symbol> {
        self.width.symbols().chain(self.position.symbols())
    }

    pub(super) fn rename(&self, name: impl Fn(Symbol) -> Symbol) -> Self {
        Self {
            product: name(self.product),
            position: self.position.rename(&name),
            width: self.width.rename(&name),
        }
    }

    /// For two products of one width: `self`'s position is the greater, the less, or the same.
    fn cases(&self, other: &Self) -> Option<Dilemma> {
        if self.width != other.width || self.product == other.product {
            return None;
        }
        let steps = self.position.combine(1, &other.position, -1)?;
        let gap = Affine::from(self.product).combine(1, &other.product.into(), -1)?;
        let beyond = |sign| {
            let steps = steps.scale(sign)?;
            let least = least_positive(&steps)?;
            let excess = gap.combine(sign, &self.width, -least)?;
            Some(vec![(steps, Interval::at_least(1)), (excess, Interval::at_least(0))])
        };
        Some(vec![beyond(1)?, beyond(-1)?, vec![(steps, Interval::ZERO), (gap, Interval::ZERO)]])
    }
}

/// A lower bound on the positive values of `form`, from its residue.
fn least_positive(form: &Affine) -> Option<i128> {
    Some(match form.terms.iter().fold(0, |period, term| gcd(period, term.1.abs())) {
        0 => form.constant.max(1),
        period => form.constant.checked_sub(1)?.rem_euclid(period) + 1,
    })
}

/// What is known of the products of two workers.
pub(super) fn dilemmas(ours: &[Stride], theirs: &[Stride]) -> Vec<Dilemma> {
    let pairs = ours.iter().flat_map(|a| theirs.iter().filter_map(|b| a.cases(b)));
    pairs.take(MAX_PAIRS).collect()
}
