//! Products of a worker's position and a stride that is not known, but is the same for all workers.
//!
//! No affine form says what `k * width` is. But two workers whose `k` differ have products that are
//! at least `width` apart, and that is linear.

use super::affine::{Affine, Symbol};
use super::interval::Interval;
use super::values::{Function, Values};

/// Says that `product` is `(scale * worker + offset) * width`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stride {
    product: Symbol,
    pub(super) worker: Symbol,
    scale: i128,
    /// The same for every worker, as is `width`.
    offset: Affine,
    /// It is not negative.
    width: Affine,
}

impl Stride {
    /// What `symbol` is, if it is such a product. Workers agree on the symbols older than `since`.
    pub(super) fn of(
        values: &Values,
        symbol: Symbol,
        workers: &[Symbol],
        since: Symbol,
    ) -> Option<Self> {
        let definition = values.definition(symbol).filter(|d| d.function == Function::Product)?;
        let is_shared = |form: &Affine| form.symbols().all(|s| values.is_fixed_before(s, since));
        let [a, b] = &definition.operands[..] else { return None };
        let (position, width) = if is_shared(b) { (a, b) } else { (b, a) };
        let &(worker, scale) = position.terms.iter().find(|term| workers.contains(&term.0))?;
        let offset = position.combine(1, &worker.into(), -scale)?;
        (is_shared(&offset) && is_shared(width) && values.facts.bounds(width).lo >= 0)
            .then(|| Self { product: symbol, worker, scale, offset, width: width.clone() })
    }

    pub(super) fn width_symbols(&self) -> impl Iterator<Item = Symbol> {
        self.width.symbols()
    }

    pub(super) fn rename(&self, name: impl Fn(Symbol) -> Symbol) -> Self {
        Self {
            product: name(self.product),
            worker: name(self.worker),
            scale: self.scale,
            offset: self.offset.rename(&name),
            width: self.width.rename(&name),
        }
    }

    /// A constraint between this product and `later`'s, whose worker's symbol is the greater.
    pub(super) fn gap(&self, later: &Self) -> Option<(Affine, Interval)> {
        let shift = later.offset.combine(1, &self.offset, -1)?.as_constant()?;
        if (self.scale, &self.width) != (later.scale, &later.width) {
            return None;
        }
        let gap = Affine::from(later.product).combine(1, &self.product.into(), -1)?;
        let excess = gap.combine(1, &self.width, self.scale.checked_add(shift)?.checked_neg()?)?;
        Some((excess, if self.scale > 0 { Interval::at_least(0) } else { Interval::at_most(0) }))
    }
}
