//! The elements that one access can reach, as a function of the worker that makes it.

use super::affine::{Affine, Constraint, Impossible, Symbol};
use super::interval::Interval;
use super::solver::System;
use super::strides::{self, Stride};
use super::values::{Function, Values};

const MAX_STRIDES: usize = 8;
const MAX_NONZERO: usize = 2;

/// Of zero.
const SIDES: [Interval; 2] = [Interval::at_least(1), Interval::at_most(-1)];

/// The unknowns of a region. They are numbered by role and order of appearance, so that accesses
/// that are written alike have equal regions.
#[derive(Clone, Copy)]
enum Role {
    /// The same for every worker.
    Shared,
    /// Tells workers apart: two different ones differ in at least one of these.
    Worker,
    /// Whatever the constraints allow.
    Local,
    /// The element's index on one axis.
    Element,
}

impl Role {
    const SHIFT: u32 = 30;

    /// Even numbers are for the first of two workers.
    fn symbol(self, number: usize) -> Symbol {
        Symbol((self as u32) << Self::SHIFT | (number as u32) << 1)
    }

    fn is_role_of(self, symbol: Symbol) -> bool {
        symbol.0 >> Self::SHIFT == self as u32
    }
}

/// The second worker's copy of an unknown.
fn twin(symbol: Symbol) -> Symbol {
    let is_own = Role::Worker.is_role_of(symbol) || Role::Local.is_role_of(symbol);
    Symbol(symbol.0 | u32::from(is_own))
}

fn include(symbols: &mut Vec<Symbol>, more: impl Iterator<Item = Symbol>) {
    for symbol in more {
        if !symbols.contains(&symbol) {
            symbols.push(symbol);
        }
    }
}

/// Adds the products among `symbols[next..]` to `strides`, and their factors to `symbols`.
fn find_strides(
    values: &Values,
    since: Symbol,
    symbols: &mut Vec<Symbol>,
    mut next: usize,
    strides: &mut Vec<Stride>,
) {
    while next < symbols.len() && strides.len() < MAX_STRIDES {
        for stride in Stride::of(values, symbols[next], since) {
            include(symbols, stride.factor_symbols());
            strides.push(stride);
        }
        next += 1;
    }
}

fn common<T: Clone + PartialEq>(ours: &[T], theirs: &[T]) -> Vec<T> {
    ours.iter().filter(|item| theirs.contains(item)).cloned().collect()
}

/// The indices `start..start + len` on one axis, in exact forms.
pub(super) struct Extent {
    pub(super) start: Affine,
    pub(super) len: Affine,
}

/// A superset of the pairs of a worker and an element that an access reaches.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Region {
    /// Those on the element come first, so that sorting brings neighbours together.
    constraints: Vec<Constraint>,
    /// Each says that a wrapped index is congruent to its form. They are a last resort.
    wraps: Vec<Constraint>,
    /// Forms that are not zero, such as a worker's distance from the pivot that it skips.
    nonzero: Vec<Affine>,
    strides: Vec<Stride>,
    axes: usize,
    /// Of the index on axis 0.
    hull: Interval,
}

impl Region {
    /// The region of an access under the current facts. `workers` are the symbols that tell apart
    /// two workers that may run at the same time, who agree on those older than `since`. Axes past
    /// `extents` are taken whole.
    pub(super) fn new(
        values: &Values,
        workers: &[Symbol],
        since: Symbol,
        extents: &[Extent],
    ) -> Self {
        let facts = &values.facts;
        let mut symbols = workers.to_vec();
        include(
            &mut symbols,
            extents.iter().flat_map(|e| e.start.symbols().chain(e.len.symbols())),
        );
        let (in_indices, mut strides) = (symbols.len(), Vec::new());
        find_strides(values, since, &mut symbols, 0, &mut strides);
        let searched = symbols.len();
        let relations = facts.around(&mut symbols);
        find_strides(values, since, &mut symbols, searched, &mut strides);
        let wrapped = symbols[..in_indices].iter().filter_map(|&symbol| {
            let definition = values.definition(symbol)?;
            let is_wanted = definition.function == Function::Wrapped
                && definition.ty.bits() <= 64
                && !values.is_fixed_before(symbol, since);
            is_wanted.then_some((symbol, definition))
        });
        let wrapped: Vec<_> = wrapped.collect();
        include(&mut symbols, wrapped.iter().flat_map(|(_, d)| d.operands[0].symbols()));
        let skips_workers = |form: &Affine| form.symbols().any(|symbol| workers.contains(&symbol));
        let nonzero: Vec<_> = values.nonzero().filter(skips_workers).take(MAX_NONZERO).collect();
        include(&mut symbols, nonzero.iter().flat_map(Affine::symbols));
        let name = |symbol| match symbols.iter().position(|&known| known == symbol) {
            Some(position) if position < workers.len() => Role::Worker.symbol(position),
            Some(position) if !values.is_fixed_before(symbol, since) => {
                Role::Local.symbol(position)
            }
            _ => Role::Shared.symbol(symbol.index()),
        };

        let mut constraints = Vec::with_capacity(extents.len() + symbols.len() + relations.len());
        let mut add = |form: Option<Affine>, range| {
            constraints.extend(form.map(|form| Constraint::new(form, range)))
        };
        for (axis, Extent { start, len }) in extents.iter().enumerate() {
            let offset =
                Affine::from(Role::Element.symbol(axis)).combine(1, &start.rename(name), -1);
            let last = facts.rough(len) - Interval::point(1);
            add(offset.clone(), Interval::new(0, last.hi.max(0)));
            if len.as_constant().is_none_or(|len| len < 1) {
                let beyond = offset.and_then(|offset| offset.combine(1, &len.rename(name), -1));
                add(beyond, Interval::at_most(-1));
            }
        }
        for &symbol in &symbols {
            add(Some(name(symbol).into()), facts.range(symbol));
        }
        for relation in relations {
            add(Some(relation.form.rename(name)), relation.range);
        }
        let hull = extents.first().map_or(Interval::ALL, |Extent { start, len }| {
            let first = facts.rough(start);
            first.hull(first + facts.rough(len) - Interval::point(1))
        });
        let wraps = wrapped.iter().enumerate().filter_map(|(position, (symbol, definition))| {
            let turns = Role::Local.symbol(symbols.len() + position).into();
            let excess = definition.operands[0].combine(1, &(*symbol).into(), -1)?.rename(name);
            let form = excess.combine(1, &turns, 1 << definition.ty.bits())?;
            Some(Constraint::new(form, Interval::ZERO))
        });
        let strides = strides.iter().map(|stride| stride.rename(name)).collect();
        let nonzero = nonzero.iter().map(|form| form.rename(name)).collect();
        Self { constraints, wraps: wraps.collect(), nonzero, strides, axes: extents.len(), hull }
    }

    /// A region that covers both.
    pub(super) fn union(&self, other: &Self) -> Self {
        let shared = self.constraints.iter().filter_map(|ours| {
            let theirs = other.constraints.iter().find(|theirs| theirs.form == ours.form)?;
            Some(Constraint { form: ours.form.clone(), range: ours.range.hull(theirs.range) })
        });
        let (axes, hull) = (self.axes.min(other.axes), self.hull.hull(other.hull));
        let (wraps, strides) =
            (common(&self.wraps, &other.wraps), common(&self.strides, &other.strides));
        let nonzero = common(&self.nonzero, &other.nonzero);
        Self { constraints: shared.collect(), wraps, nonzero, strides, axes, hull }
    }

    /// Whether one worker in `self` and a different one in `other` may reach the same element.
    /// `workers` is how many symbols tell them apart.
    pub(super) fn may_meet(&self, other: &Self, workers: usize) -> bool {
        !self.hull.meet(other.hull).is_empty() && self.look_for_meeting(other, workers).is_ok()
    }

    /// Fails if `system`, which is about a worker in `self` and one in `other`, has no solution.
    fn solve(&self, other: &Self, mut system: System) -> Result<(), Impossible> {
        let theirs: Vec<_> = other.strides.iter().map(|stride| stride.rename(twin)).collect();
        let mut dilemmas = strides::dilemmas(&self.strides, &theirs);
        for form in self.nonzero.iter().cloned().chain(other.nonzero.iter().map(|f| f.rename(twin)))
        {
            dilemmas.push(SIDES.map(|side| vec![(form.clone(), side)]).into());
        }
        if !self.wraps.is_empty() || !other.wraps.is_empty() {
            system.clone().solve_each(&dilemmas)?;
            self.wraps.iter().try_for_each(|wrap| system.add(wrap.form.clone(), wrap.range))?;
            other
                .wraps
                .iter()
                .try_for_each(|wrap| system.add(wrap.form.rename(twin), wrap.range))?;
        }
        system.solve_each(&dilemmas)
    }

    fn look_for_meeting(&self, other: &Self, workers: usize) -> Result<(), Impossible> {
        let mut system = System::default();
        for constraint in &self.constraints {
            system.add(constraint.form.clone(), constraint.range)?;
        }
        for constraint in &other.constraints {
            system.add(constraint.form.rename(twin), constraint.range)?;
        }
        for axis in 0..self.axes.max(other.axes) {
            system.eliminate(Role::Element.symbol(axis))?;
        }
        system.split_equations()?;

        // Two workers differ first in some one symbol, one way or the other.
        let sides = if std::ptr::eq(self, other) { &SIDES[..1] } else { &SIDES };
        for worker in (0..workers).map(|position| Role::Worker.symbol(position)) {
            let gap = Affine { terms: [(worker, -1), (twin(worker), 1)].into(), constant: 0 };
            for &side in sides {
                if !system.range(&gap).meet(side).is_empty() {
                    let mut case = system.clone();
                    if case.add(gap.clone(), side).and_then(|()| self.solve(other, case)).is_ok() {
                        return Ok(());
                    }
                }
            }
            system.add(gap, Interval::ZERO)?;
        }
        Err(Impossible)
    }
}
