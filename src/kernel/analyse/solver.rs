//! Shows that a small system of linear constraints has no solution in integers.
//!
//! Equations are solved exactly, and inequalities by Fourier–Motzkin elimination with rounding.
//! Every step keeps all solutions, so giving up or dropping a constraint is always safe.

use super::affine::{Affine, Constraint, Impossible, Symbol};
use super::interval::Interval;
use std::cmp::Reverse;

const MAX_STEPS: usize = 256;
const MAX_CONSTRAINTS: usize = 160;

/// Sets of constraints, of which at least one holds.
pub(super) type Dilemma = Vec<Vec<(Affine, Interval)>>;

#[derive(Clone, Default)]
pub(super) struct System {
    /// No two have the same form.
    constraints: Vec<Constraint>,
}

impl System {
    pub(super) fn add(&mut self, form: Affine, range: Interval) -> Result<(), Impossible> {
        let Constraint { form, mut range } = Constraint::new(form, range);
        if form.terms.is_empty() {
            range = range.meet(Interval::ZERO);
        } else if let Some(parallel) = self.constraints.iter_mut().find(|c| c.form == form) {
            range = range.meet(parallel.range);
            parallel.range = range;
        } else if range != Interval::ALL && self.constraints.len() < MAX_CONSTRAINTS {
            self.constraints.push(Constraint { form, range });
        }
        if range.is_empty() { Err(Impossible) } else { Ok(()) }
    }

    /// The range that one constraint gives a normalised `form`.
    pub(super) fn range(&self, form: &Affine) -> Interval {
        self.constraints.iter().find(|c| c.form == *form).map_or(Interval::ALL, |c| c.range)
    }

    /// Fails if there is certainly no solution.
    pub(super) fn solve(mut self) -> Result<(), Impossible> {
        for _ in 0..MAX_STEPS {
            self.split_equations()?;
            if let Some((equation, symbol)) = self.pivot() {
                self.reduce(equation, symbol)?;
            } else if let Some(symbol) = self.cheapest() {
                self.eliminate(symbol)?;
            } else {
                break;
            }
        }
        Ok(())
    }

    /// As `solve`, whichever way each of `dilemmas` goes.
    pub(super) fn solve_each(self, dilemmas: &[Dilemma]) -> Result<(), Impossible> {
        let Some((cases, rest)) = dilemmas.split_first() else { return self.solve() };
        self.clone().solve()?;
        let is_possible = cases.iter().any(|case| {
            let mut system = self.clone();
            let added = case.iter().try_for_each(|(form, range)| system.add(form.clone(), *range));
            added.and_then(|()| system.solve_each(rest)).is_ok()
        });
        if is_possible { Ok(()) } else { Err(Impossible) }
    }

    /// Takes equations apart digit by digit: `n * a + b == 0` with `|b| < n` is `a == 0` and `b == 0`.
    pub(super) fn split_equations(&mut self) -> Result<(), Impossible> {
        let mut position = 0;
        while let Some(equation) = self.constraints.get(position) {
            match self.digits(equation)? {
                Some(parts) => {
                    self.constraints.swap_remove(position);
                    for (form, value) in parts {
                        self.add(form, value)?;
                    }
                }
                None => position += 1,
            }
        }
        Ok(())
    }

    fn digits(&self, equation: &Constraint) -> Result<Option<[(Affine, Interval); 2]>, Impossible> {
        if equation.range.as_point().is_none() {
            return Ok(None);
        }
        for radix in equation.form.terms.iter().map(|term| term.1.abs()).filter(|&c| c > 1) {
            let (high, low) = equation.form.split(radix);
            let low_range = low.range(|symbol| self.range(&symbol.into()));
            let digit = (equation.range - low_range).unscale(radix);
            if digit.is_empty() {
                return Err(Impossible);
            }
            if digit.as_point().is_some() {
                return Ok(Some([(high, digit), (low, equation.range - digit.scale(radix))]));
            }
        }
        Ok(None)
    }

    /// The smallest coefficient in any equation, in the shortest, as that disturbs the others least.
    fn pivot(&self) -> Option<(usize, Symbol)> {
        let equations = self.constraints.iter().enumerate();
        let equations = equations.filter(|(_, equation)| equation.range.as_point().is_some());
        let candidates = equations.flat_map(|(position, Constraint { form, .. })| {
            let rank = move |&(symbol, coefficient): &(Symbol, i128)| {
                (coefficient.abs(), form.terms.len(), Reverse(symbol), position)
            };
            form.terms.iter().map(rank)
        });
        candidates.min().map(|(_, _, Reverse(symbol), position)| (position, symbol))
    }

    /// Solves an equation for `symbol`, or takes one step of Euclid's algorithm towards that.
    fn reduce(&mut self, equation: usize, symbol: Symbol) -> Result<(), Impossible> {
        let Constraint { form, range } = &self.constraints[equation];
        let pivot = form.coefficient(symbol);
        // What to add to `symbol` wherever it stands.
        let mut change = form.map(|coefficient| -(coefficient / pivot));
        let mut offset = Interval::ZERO;
        if pivot.abs() == 1 {
            offset = range.scale(pivot);
        } else {
            // A change of variable that maps integers one to one, and leaves the remainders.
            change.terms.retain(|term| term.0 != symbol);
        }
        for Constraint { form, range } in self.take(symbol) {
            let coefficient = form.coefficient(symbol);
            if let Some(form) = form.combine(1, &change, coefficient) {
                self.add(form, range - offset.scale(coefficient))?;
            }
        }
        Ok(())
    }

    /// The symbol to eliminate next. With coefficients of 1 nothing is lost, and otherwise the
    /// smallest stride goes first, so that rounding can settle the larger ones.
    fn cheapest(&self) -> Option<Symbol> {
        let mut terms: Vec<_> = self.constraints.iter().flat_map(|c| &c.form.terms).collect();
        terms.sort_unstable_by_key(|term| term.0);
        let ranks = terms.chunk_by(|a, b| a.0 == b.0).map(|uses| {
            let largest = uses.iter().map(|term| term.1.abs()).max();
            (largest, uses.len(), uses[0].0)
        });
        ranks.min().map(|rank| rank.2)
    }

    /// Replaces the constraints on `symbol` by what each two of them imply without it.
    pub(super) fn eliminate(&mut self, symbol: Symbol) -> Result<(), Impossible> {
        let taken = self.take(symbol);
        for (position, a) in taken.iter().enumerate() {
            for b in &taken[..position] {
                let (x, y) = (b.form.coefficient(symbol), -a.form.coefficient(symbol));
                let range = a.range.scale(x) + b.range.scale(y);
                if range != Interval::ALL
                    && let Some(form) = a.form.combine(x, &b.form, y)
                {
                    self.add(form, range)?;
                }
            }
        }
        Ok(())
    }

    fn take(&mut self, symbol: Symbol) -> Vec<Constraint> {
        self.constraints.extract_if(.., |c| c.form.coefficient(symbol) != 0).collect()
    }
}
