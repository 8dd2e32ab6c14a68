//! What each variable holds at one point of a kernel, and how paths that meet are merged.

use super::affine::Affine;
use super::facts::ChangeId;
use super::interval::Interval;
use super::values::Values;
use crate::kernel::ir::{Operand, Var};
use crate::kernel::scalar::Scalar;
use std::collections::BTreeMap;

/// A position in [`State::held`], or `None` for a variable of which nothing is known.
type Slot = Option<u32>;

/// There is one state, which is never copied: a branch changes it and is then undone.
pub(super) struct State<'a> {
    pub(super) values: Values,
    types: &'a [Scalar],
    held: Vec<Held>,
    slots: Vec<Slot>,
    /// The assignments on the way to this point, each with what it replaced.
    trail: Vec<(Var, Slot)>,
    /// The same for every change so far, undoing included.
    history: Vec<(Var, Slot)>,
    /// For each variable, the last arrival at a join that looked at it.
    stamps: Vec<u32>,
    arrivals: u32,
}

struct Held {
    form: Affine,
    /// Of the value, by the facts where it was assigned. A merge comes too late to use those.
    range: Interval,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    facts: usize,
    vars: usize,
}

/// A place where paths meet: the end of an `If` or of a `Block`.
pub(super) struct Join {
    pub(super) start: Mark,
    arrived: Option<Arrived>,
}

/// The paths that have reached a join, as changes from its start.
struct Arrived {
    /// The facts that they all share.
    facts: Vec<ChangeId>,
    /// What the first assigned.
    vars: Vec<(Var, Slot)>,
    /// The variables on which they disagree.
    disputed: BTreeMap<Var, Disputed>,
    /// The length of the history at the last arrival.
    history: usize,
}

struct Disputed {
    first: Slot,
    last: Slot,
    range: Interval,
}

impl<'a> State<'a> {
    pub(super) fn new(types: &'a [Scalar]) -> Self {
        Self {
            values: Values::default(),
            types,
            held: Vec::new(),
            slots: vec![None; types.len()],
            trail: Vec::new(),
            history: Vec::new(),
            stamps: vec![0; types.len()],
            arrivals: 0,
        }
    }

    /// A form congruent to an operand that is not a float.
    pub(super) fn read(&mut self, operand: Operand) -> Affine {
        let var = match operand {
            Operand::Const(value) => return value.as_i128().into(),
            Operand::Var(var) => var,
        };
        let ty = self.types[var.index()];
        if let Some(slot) = self.slots[var.index()] {
            return self.values.preferred(&self.held[slot as usize].form, ty);
        }
        let form = self.values.any(ty);
        self.assign(var, form.clone(), Interval::of(ty));
        form
    }

    /// Whether it has been assigned or read since it was last forgotten.
    pub(super) fn is_known(&self, var: Var) -> bool {
        self.slots[var.index()].is_some()
    }

    pub(super) fn assign(&mut self, var: Var, form: Affine, range: Interval) {
        self.held.push(Held { form, range });
        self.set(var, Some(self.held.len() as u32 - 1));
    }

    pub(super) fn forget(&mut self, var: Var) {
        self.set(var, None);
    }

    fn set(&mut self, var: Var, slot: Slot) {
        let old = std::mem::replace(&mut self.slots[var.index()], slot);
        if old != slot {
            self.trail.push((var, old));
            self.history.push((var, old));
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { facts: self.values.facts.trail().len(), vars: self.trail.len() }
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        self.values.facts.undo(mark.facts);
        for (var, old) in self.trail.drain(mark.vars..).rev() {
            self.history.push((var, std::mem::replace(&mut self.slots[var.index()], old)));
        }
    }

    pub(super) fn fork(&self) -> Join {
        Join { start: self.mark(), arrived: None }
    }

    /// Adds the current path to those that reach `join`. It looks only at what has changed since
    /// the last one did, so many exits from one block cost no more than one.
    pub(super) fn arrive(&mut self, join: &mut Join) {
        let facts = &self.values.facts.trail()[join.start.facts..];
        let Some(arrived) = &mut join.arrived else {
            let assigned = self.trail[join.start.vars..].iter();
            join.arrived = Some(Arrived {
                facts: facts.to_vec(),
                vars: assigned.map(|&(var, _)| (var, self.slots[var.index()])).collect(),
                disputed: BTreeMap::new(),
                history: self.history.len(),
            });
            return;
        };
        arrived.facts.truncate(facts.len());
        while arrived.facts.last().is_some_and(|&last| last != facts[arrived.facts.len() - 1]) {
            arrived.facts.pop();
        }
        self.arrivals += 1;
        let held = |slot: Slot| slot.map(|slot| &self.held[slot as usize]);
        let range = |slot| held(slot).map_or(Interval::ALL, |held| held.range);
        for &(var, before) in &self.history[arrived.history..] {
            let is_first_change = self.stamps[var.index()] != self.arrivals;
            self.stamps[var.index()] = self.arrivals;
            let now = self.slots[var.index()];
            if is_first_change && now != before {
                let fresh = Disputed { first: before, last: now, range: range(before) };
                let disputed = arrived.disputed.entry(var).or_insert(fresh);
                disputed.range = disputed.range.hull(range(now));
                // `last` keeps a form that differs from the first, if any path had one.
                if held(now).map(|h| &h.form) != held(disputed.first).map(|h| &h.form) {
                    disputed.last = now;
                }
            }
        }
        arrived.history = self.history.len();
    }

    /// Goes on from where the paths meet, and tells whether any does. `live` says that the current
    /// path is one of them. A `condition` held on the first of at most two, and not on the other.
    pub(super) fn merge(&mut self, mut join: Join, live: bool, condition: Option<&Affine>) -> bool {
        if live && join.arrived.is_some() {
            self.arrive(&mut join);
        }
        let Some(arrived) = join.arrived else { return live };
        self.undo(join.start);
        for change in arrived.facts {
            self.values.facts.redo(change);
        }
        for (var, slot) in arrived.vars {
            if !arrived.disputed.contains_key(&var) {
                self.set(var, slot);
            }
        }
        for (var, Disputed { first, last, range }) in arrived.disputed {
            let (Some(first), Some(last)) = (first, last) else {
                self.forget(var);
                continue;
            };
            let (first, last) = (&self.held[first as usize].form, &self.held[last as usize].form);
            let ty = self.types[var.index()];
            let range = range.meet(Interval::of(ty));
            let form = match condition {
                Some(condition) => self.values.choose(condition, first, last, ty, range),
                None if first == last => first.clone(),
                None => self.values.unknown(range).into(),
            };
            let rough = self.values.facts.rough(&form);
            let narrower = rough.fits(ty) && rough.is_within(range);
            self.assign(var, form, if narrower { rough } else { range });
        }
        true
    }
}
