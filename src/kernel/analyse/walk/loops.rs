//! One pass over a loop's body, which stands for every trip.

use super::Walk;
use crate::kernel::analyse::accesses::Level;
use crate::kernel::analyse::affine::{Affine, Symbol};
use crate::kernel::analyse::carried::Carried;
use crate::kernel::analyse::interval::Interval;
use crate::kernel::analyse::shrinking::shrinking;
use crate::kernel::analyse::summary::each_set;
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Operand, Spread, Stmt, Var};

impl Walk<'_> {
    /// Makes the state stand for the head of any trip of a loop.
    fn forget_set_in(&mut self, body: &[Stmt]) {
        let limits = shrinking(body, self.kernel, self.summary).into_iter().map(|var| {
            let form = self.state.read(Operand::Var(var));
            (var, self.state.values.range_of(&form, self.kernel.vars[var.index()]).hi)
        });
        let limits: Vec<_> = limits.collect();
        each_set(body, &self.summary.clobbered, |var| self.state.forget(var));
        for (var, limit) in limits {
            let range = Interval::new(0, limit.max(0));
            let form = self.state.values.unknown(range).into();
            self.state.assign(var, form, range);
        }
    }

    pub(super) fn repeat(&mut self, body: &[Stmt]) -> bool {
        self.forget_set_in(body);
        let outer = self.accesses.coverage.enter();
        let entered = self.survey.enter(Interval::at_least(1));
        self.block(body);
        self.survey.leave(entered, None);
        self.accesses.coverage.leave(outer);
        false
    }

    pub(super) fn count(
        &mut self,
        var: Var,
        start: Operand,
        end: Operand,
        body: &[Stmt],
        spread: Option<&Spread>,
    ) -> bool {
        let (start, end) = (self.exact(start), self.exact(end));
        let trips = self.state.values.sub(&end, &start);
        let range = self.state.values.facts.bounds(&trips);
        self.accesses.trips.note(var, range);
        if range.hi < 1 {
            return true;
        }
        let mut carried = Vec::new();
        match spread {
            // A symbol that is older than the loop's would be taken for the same in all its trips.
            Some(_) => each_set(body, &self.summary.clobbered, |var| self.state.forget(var)),
            None => {
                carried = Carried::of(var, body, (self.kernel, self.summary), &mut self.state);
                self.forget_set_in(body);
            }
        }
        let head = self.state.mark();
        let outer = self.accesses.coverage.enter();
        if self.state.values.assume(&trips, Interval::at_least(1)).is_ok() {
            let spread = spread.filter(|_| self.accesses.level == Level::Trips);
            let effects = spread.map(|_| self.read_invariants(var, body));
            let trip = self.begin_trip(var, &start, &end, range.as_point(), &mut carried);
            if let Some((spread, effects)) = spread.zip(effects) {
                self.accesses.levels.open(self.kernel, spread, &effects, trip);
            }
            let entered = self.survey.enter(range);
            if self.block(body) {
                carried.iter_mut().for_each(|carried| carried.end_trip(&mut self.state));
            }
            self.survey.leave(entered, Some((var, range)));
            if let Some(spread) = spread {
                self.accesses.levels.close(self.kernel, spread);
            }
        }
        let inner = self.accesses.coverage.leave(outer);
        if range.as_point().is_some() {
            self.accesses.coverage.end_sweep(inner);
        }
        self.state.undo(head);
        let trips = Some(&trips).filter(|_| range.lo >= 0);
        carried.iter().for_each(|carried| carried.end_loop(trips, &mut self.state));
        true
    }

    /// Gives the variables that a loop only reads their symbols before it starts, so that all its
    /// trips are seen to agree on them.
    fn read_invariants(&mut self, item: Var, body: &[Stmt]) -> Box<Effects> {
        let effects = Box::new(Effects::of(body, self.kernel));
        for &var in effects.reads.difference(&effects.sets) {
            if var != item && self.summary.deciding_vars[var.index()] {
                self.state.read(Operand::Var(var));
            }
        }
        effects
    }

    /// Gives the symbol that tells the trips apart, if there can be several.
    fn begin_trip(
        &mut self,
        var: Var,
        start: &Affine,
        end: &Affine,
        trips: Option<i128>,
        carried: &mut [Carried],
    ) -> Option<Symbol> {
        let values = &mut self.state.values;
        let whole = Interval::of(self.kernel.vars[var.index()]);
        let (form, trip) = match trips {
            Some(1) => (start.clone(), None),
            Some(trips) => {
                let trip = values.unknown(Interval::new(0, trips - 1));
                self.accesses.coverage.sweep(trip, trips);
                (values.add(start, &trip.into()), Some(trip))
            }
            None => {
                let trip = values.unknown(whole);
                let item = Affine::from(trip);
                values.note(&item, values.facts.bounds(start).hull(values.facts.bounds(end)));
                values.note_difference(&item, start, Interval::at_least(0));
                values.note_difference(&item, end, Interval::at_most(-1));
                (item, Some(trip))
            }
        };
        let made = values.sub(&form, start);
        carried.iter_mut().for_each(|carried| carried.begin_trip(&made, &mut self.state));
        self.survey.assigned(var, Some(&form), &self.state.values.facts);
        self.state.assign(var, form, whole);
        trip
    }
}
