//! What is known about the symbols at one point of a kernel, and the bounds that follow from it.

use super::affine::{Affine, Constraint, Impossible, Symbol};
use super::interval::Interval;
use smallvec::SmallVec;

/// How many relations one search for a bound may try, and how many it may chain.
const SEARCH_STEPS: u32 = 40;
const SEARCH_DEPTH: u32 = 6;
/// How many relations [`Facts::around`] gathers.
const GATHERED: usize = 24;

/// A range for each symbol, and relations between symbols. Every change goes on a trail, so that
/// leaving a branch costs only what the branch learnt.
#[derive(Default)]
pub(super) struct Facts {
    symbols: Vec<Known>,
    relations: Vec<Constraint>,
    changes: Vec<Change>,
    trail: Vec<ChangeId>,
}

struct Known {
    range: Interval,
    /// The relations in which this is the newest symbol. They bound it by older ones.
    leads: SmallVec<[u32; 4]>,
    /// The other relations that mention it.
    follows: SmallVec<[u32; 4]>,
}

#[derive(Clone, Copy)]
enum Change {
    Range { symbol: Symbol, old: Interval, new: Interval },
    Relation(u32),
}

/// Names one change. Two trails that have it in the same place are the same up to there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ChangeId(u32);

impl Facts {
    /// Makes a symbol that lies in `range` everywhere.
    pub(super) fn symbol(&mut self, range: Interval) -> Symbol {
        self.symbols.push(Known { range, leads: SmallVec::new(), follows: SmallVec::new() });
        Symbol(self.symbols.len() as u32 - 1)
    }

    pub(super) fn range(&self, symbol: Symbol) -> Interval {
        self.symbols[symbol.index()].range
    }

    pub(super) fn trail(&self) -> &[ChangeId] {
        &self.trail
    }

    /// Forgets all but the first `len` changes of the trail.
    pub(super) fn undo(&mut self, len: usize) {
        for id in self.trail.drain(len..).rev() {
            match self.changes[id.0 as usize] {
                Change::Range { symbol, old, .. } => self.symbols[symbol.index()].range = old,
                Change::Relation(relation) => {
                    let form = &self.relations[relation as usize].form;
                    for (age, symbol) in form.symbols().rev().enumerate() {
                        self.symbols[symbol.index()].list(age).pop();
                    }
                }
            }
        }
    }

    /// Makes a change again, on the trail on which it was first made.
    pub(super) fn redo(&mut self, id: ChangeId) {
        self.trail.push(id);
        match self.changes[id.0 as usize] {
            Change::Range { symbol, new, .. } => self.symbols[symbol.index()].range = new,
            Change::Relation(relation) => {
                let form = &self.relations[relation as usize].form;
                for (age, symbol) in form.symbols().rev().enumerate() {
                    self.symbols[symbol.index()].list(age).push(relation);
                }
            }
        }
    }

    fn change(&mut self, change: Change) {
        self.changes.push(change);
        self.redo(ChangeId(self.changes.len() as u32 - 1));
    }

    /// Records that `form` lies in `range`, and tells whether that was news.
    pub(super) fn add(&mut self, form: &Affine, range: Interval) -> Result<bool, Impossible> {
        let Constraint { form, mut range } = Constraint::new(self.without_pinned(form), range);
        let mut known = self.rough(&form);
        if let Some(newest) = form.symbols().next_back()
            && let Some(parallel) = self.led_by(newest).find(|relation| relation.form == form)
        {
            known = known.meet(parallel.range);
        }
        if known.meet(range).is_empty() {
            return Err(Impossible);
        }
        if known.is_within(range) {
            return Ok(false);
        }
        range = range.meet(known);
        for &(symbol, coefficient) in &form.terms {
            let others = form.range(|s| if s == symbol { Interval::ZERO } else { self.range(s) });
            let old = self.range(symbol);
            let new = old.meet((range - others).unscale(coefficient));
            if new.is_empty() {
                return Err(Impossible);
            }
            if new != old {
                self.change(Change::Range { symbol, old, new });
            }
        }
        if form.terms.len() > 1 {
            // A side that the ranges imply would only waste the steps of a search.
            let rough = self.rough(&form);
            if range.as_point().is_none() {
                range.lo = if range.lo <= rough.lo { i128::MIN } else { range.lo };
                range.hi = if range.hi >= rough.hi { i128::MAX } else { range.hi };
            }
            self.relations.push(Constraint { form, range });
            self.change(Change::Relation(self.relations.len() as u32 - 1));
        }
        Ok(true)
    }

    /// Puts in the value of each symbol that has only one.
    pub(super) fn without_pinned(&self, form: &Affine) -> Affine {
        let mut rest = Affine::from(form.constant);
        for &(symbol, coefficient) in &form.terms {
            let term = self.range(symbol).as_point().and_then(|v| v.checked_mul(coefficient));
            match term.and_then(|term| term.checked_add(rest.constant)) {
                Some(constant) => rest.constant = constant,
                None => rest.terms.push((symbol, coefficient)),
            }
        }
        rest
    }

    /// Bounds `form` by the ranges of its symbols alone.
    pub(super) fn rough(&self, form: &Affine) -> Interval {
        form.range(|symbol| self.range(symbol))
    }

    /// Bounds `form` as tightly as a short search can.
    pub(super) fn bounds(&self, form: &Affine) -> Interval {
        self.bounds_until(form, Interval::EMPTY)
    }

    /// As `bounds`, but stops tightening an end once it is within `enough`.
    pub(super) fn bounds_until(&self, form: &Affine, enough: Interval) -> Interval {
        let rough = self.rough(form);
        if form.symbols().all(|symbol| self.symbols[symbol.index()].leads.is_empty()) {
            return rough;
        }
        let upper = |form, enough| {
            Interval::at_most(self.search(form, enough, SEARCH_DEPTH, &mut { SEARCH_STEPS }))
        };
        let mut bounds = rough;
        if rough.hi > enough.hi {
            bounds = bounds.meet(upper(form.clone(), enough.hi));
        }
        if rough.lo < enough.lo
            && let Some(negated) = form.scale(-1)
        {
            bounds = bounds.meet(upper(negated, enough.lo.saturating_neg()).scale(-1));
        }
        // The ends cross only where the facts contradict each other, and there anything is true.
        if bounds.is_empty() { rough } else { bounds }
    }

    /// An upper bound of `form`. It replaces the newest symbol by each of its bounds in turn, which
    /// mention only older symbols.
    fn search(&self, mut form: Affine, enough: i128, depth: u32, steps: &mut u32) -> i128 {
        let mut best = self.rough(&form).hi;
        while let Some(&(symbol, coefficient)) = form.terms.last() {
            for relation in self.led_by(symbol) {
                if best <= enough || depth == 0 || *steps == 0 {
                    return best;
                }
                let scale = relation.form.coefficient(symbol);
                if let Some(limit) = relation.range.scale(coefficient).upper()
                    && let Some(mut rest) = form.combine(scale, &relation.form, -coefficient)
                    && let Some(constant) = rest.constant.checked_add(limit)
                {
                    rest.constant = constant;
                    *steps -= 1;
                    let bound = self.search(rest, enough.saturating_mul(scale), depth - 1, steps);
                    best = best.min(Interval::at_most(bound).unscale(scale).hi);
                }
            }
            let term = self.range(symbol).scale(coefficient) + Interval::point(form.constant);
            let Some(constant) = term.upper() else { break };
            form.terms.pop();
            form.constant = constant;
        }
        best
    }

    fn led_by(&self, symbol: Symbol) -> impl Iterator<Item = &Constraint> {
        let leads = &self.symbols[symbol.index()].leads;
        likely(leads).map(|relation| &self.relations[relation as usize])
    }

    /// The relations that bear most directly on `symbols`, to which it adds those that they mention.
    pub(super) fn around(&self, symbols: &mut Vec<Symbol>) -> Vec<&Constraint> {
        let mut found = SmallVec::<[u32; GATHERED]>::new();
        let (mut leading, mut following) = (0, 0);
        while following < symbols.len() && found.len() < GATHERED {
            let relations = if leading < symbols.len() {
                leading += 1;
                &self.symbols[symbols[leading - 1].index()].leads
            } else {
                following += 1;
                &self.symbols[symbols[following - 1].index()].follows
            };
            for relation in likely(relations) {
                if !found.contains(&relation) {
                    found.push(relation);
                    for symbol in self.relations[relation as usize].form.symbols() {
                        if !symbols.contains(&symbol) {
                            symbols.push(symbol);
                        }
                    }
                }
            }
        }
        found.iter().map(|&relation| &self.relations[relation as usize]).collect()
    }
}

impl Known {
    /// The list for a relation in which `age` symbols are newer than this one.
    fn list(&mut self, age: usize) -> &mut SmallVec<[u32; 4]> {
        if age == 0 { &mut self.leads } else { &mut self.follows }
    }
}

/// The few of a symbol's relations that are worth trying: the latest, which come from the nearest
/// guards, and the earliest, which define it.
fn likely(relations: &[u32]) -> impl Iterator<Item = u32> {
    let (earliest, rest) = relations.split_at(relations.len().min(2));
    rest.iter().rev().take(4).chain(earliest.iter().rev()).copied()
}
