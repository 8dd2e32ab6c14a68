//! Runs each iteration of a kernel on its own, and records all that it does.

use super::builder::Case;
use super::generator::Sighting;
use crate::error::Line;
use crate::kernel::analyse::Proof;
use crate::kernel::ir::eval;
use crate::kernel::ir::{
    ArrayId, CheckSet, Compare, Home, Label, MessageId, Op, Operand, Stmt, Var,
};
use crate::kernel::scalar::Value;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// How many trips of inner loops one iteration may make.
const FUEL: u32 = 400;

pub(super) type Element = (ArrayId, Vec<u64>);

#[derive(Debug, Default)]
pub(super) struct Run {
    /// What a user could see, which `simplify` must keep.
    pub(super) effects: Vec<Effect>,
    pub(super) stop: Option<Stop>,
    pub(super) sighting: Sighting,
    /// Each value that a variable was given.
    assigned: Vec<(Var, Value)>,
    pub(super) checked: Vec<MessageId>,
    pub(super) loads: Vec<Element>,
    /// The sequence and the index on axis 0 of each inner `Len`.
    measured: Vec<(usize, u64)>,
    /// Every load and store, private ones too, and whether it is a store.
    accesses: Vec<(Element, bool)>,
    /// Each run of a spread loop, with the part of `accesses` that each of its trips made.
    spread: Vec<(Line, Vec<Range<usize>>)>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    Store(Element, Value),
    /// A whole element or row, and whether it is exclusive.
    Claim(Element, bool),
    Output(Value),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    Exit(Label),
    Fault(MessageId),
    OutOfFuel,
}

/// What lanes have stored to their group's arrays: by group, and by the barriers that came before.
type Staged = HashMap<(Vec<u64>, u32, Element), Value>;

/// A lane cannot wait for the others here, so all run again until they stage nothing new.
pub(super) fn run(case: &Case) -> Vec<Run> {
    let staged = RefCell::new(Staged::new());
    loop {
        let before = staged.borrow().clone();
        let runs = run_once(case, &staged);
        if before == *staged.borrow() {
            return runs;
        }
    }
}

fn run_once(case: &Case, staged: &RefCell<Staged>) -> Vec<Run> {
    let kernel = &case.kernel;
    let iterations = (0..case.trips.iter().product()).map(|mut iteration: u64| {
        let vars = kernel.vars.iter().map(|&ty| Value::zero(ty)).collect();
        let mut machine = Machine {
            case,
            vars,
            memory: HashMap::new(),
            staged,
            barriers: 0,
            fuel: FUEL,
            run: Run::default(),
        };
        for (counter, trips) in kernel.counters.iter().zip(&case.trips) {
            machine.assign(*counter, (iteration % trips).into());
            machine.run.sighting.counters.push(iteration % trips);
            iteration /= trips;
        }
        machine.run.stop = machine.block(&kernel.body).err();
        if machine.run.stop.is_none() {
            let totals = kernel.reductions.iter().map(|r| machine.vars[r.var.index()]);
            machine.run.effects.extend(totals.map(Effect::Output));
        }
        machine.run
    });
    iterations.collect()
}

/// What an element holds until it is stored to.
pub(super) fn initial(indices: &[u64]) -> Value {
    let position = indices.iter().sum::<u64>();
    [3, 0, 7, 1, 1, 4, u64::MAX, 2, 256, 5, 1 << 63][(position % 11) as usize].into()
}

struct Machine<'a> {
    case: &'a Case,
    vars: Vec<Value>,
    /// What this iteration has stored.
    memory: HashMap<Element, Value>,
    staged: &'a RefCell<Staged>,
    barriers: u32,
    fuel: u32,
    run: Run,
}

impl Machine<'_> {
    fn get(&self, operand: Operand) -> Value {
        match operand {
            Operand::Var(var) => self.vars[var.index()],
            Operand::Const(value) => value,
        }
    }

    fn assign(&mut self, var: Var, value: Value) {
        self.vars[var.index()] = value;
        self.run.assigned.push((var, value));
    }

    fn group(&self) -> Vec<u64> {
        let mut group = self.run.sighting.counters.clone();
        let factors = self.case.kernel.options.jammed.iter().flat_map(|tiling| tiling.0);
        factors.for_each(|factor| group[factor.level] /= factor.lanes);
        group
    }

    fn indices(&self, indices: &[Operand]) -> Vec<u64> {
        indices.iter().map(|&index| self.get(index).bits() as u64).collect()
    }

    fn block(&mut self, block: &[Stmt]) -> Result<(), Stop> {
        block.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn trip(&mut self, body: &[Stmt]) -> Result<(), Stop> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
        self.block(body)
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), Stop> {
        let kernel = &self.case.kernel;
        match stmt {
            Stmt::Set(var, op) => {
                let value = self.compute(op, var.index());
                self.assign(*var, value);
            }
            Stmt::Store { array, indices, value, .. } => {
                let (element, value) = ((*array, self.indices(indices)), self.get(*value));
                self.run.accesses.push((element.clone(), true));
                self.memory.insert(element.clone(), value);
                if let Home::Group { .. } = kernel.arrays[array.index()].home {
                    let place = (self.group(), self.barriers + 1, element.clone());
                    self.staged.borrow_mut().insert(place, value);
                }
                if matches!(kernel.arrays[array.index()].home, Home::Column { .. }) {
                    self.run.effects.push(Effect::Store(element, value));
                }
            }
            Stmt::If { condition, then, otherwise } => {
                self.block(if self.get(*condition).bits() != 0 { then } else { otherwise })?
            }
            Stmt::Block(label, body) => match self.block(body) {
                Err(Stop::Exit(target)) if target == *label => {}
                result => result?,
            },
            Stmt::Atomic(step) => self.block(step)?,
            Stmt::Exit(label) => return Err(Stop::Exit(*label)),
            Stmt::Loop(body) => loop {
                self.trip(body)?;
            },
            Stmt::For { var, start, end, body, spread } => {
                let (mut item, end) = (self.get(*start), self.get(*end));
                let record = self.run.spread.len();
                self.run.spread.extend(spread.iter().map(|spread| (spread.line, Vec::new())));
                while eval::compare(Compare::Lt, item, end) {
                    self.assign(*var, item);
                    let (first, trip) = (self.run.accesses.len(), self.trip(body));
                    if spread.is_some() {
                        self.run.spread[record].1.push(first..self.run.accesses.len());
                    }
                    trip?;
                    item = Value::from_bits(item.ty(), item.bits().wrapping_add(1));
                }
            }
            Stmt::Check { holds, message, .. } => {
                self.run.checked.push(*message);
                if self.get(*holds).bits() == 0 {
                    return Err(Stop::Fault(*message));
                }
            }
            Stmt::Print { message, operands, .. } => {
                for &operand in operands {
                    self.run.effects.push(Effect::Output(self.get(operand)));
                    self.run.sighting.printed.push((*message, self.get(operand)));
                }
            }
            Stmt::Call(procedure) => self.block(&kernel.procedures[*procedure])?,
            Stmt::Cache(_) => {}
            Stmt::Barrier => self.barriers += 1,
            Stmt::Claim(claim) => {
                let leading = self.indices(&claim.indices);
                let mut places = vec![leading.clone()];
                if let Some((start, len)) = claim.span {
                    let span = self.indices(&[start, len]);
                    let place = |k| [&leading[..], &[span[0] + k]].concat();
                    places = (0..span[1]).map(place).collect();
                }
                for (&array, place) in
                    claim.arrays.iter().flat_map(|a| places.iter().map(move |p| (a, p)))
                {
                    self.run.effects.push(Effect::Claim((array, place.clone()), claim.exclusive));
                }
            }
        }
        Ok(())
    }

    fn compute(&mut self, op: &Op, var: usize) -> Value {
        let kernel = &self.case.kernel;
        match op {
            Op::Param(param) => self.case.params[*param],
            Op::Touches { sequence, index } => {
                (self.get(*index).bits() < self.case.lens[*sequence].into()).into()
            }
            Op::Len { sequence, axis: 0, .. } => self.case.lens[*sequence].into(),
            Op::Len { sequence, axis, indices } => {
                let row = self.indices(indices)[0];
                self.run.measured.push((*sequence, row));
                kernel.sequences[*sequence].shape.axes[*axis].fixed.unwrap_or(9 - row % 4).into()
            }
            Op::Load { array, indices, .. } => {
                let element = (*array, self.indices(indices));
                self.run.accesses.push((element.clone(), false));
                let position = element.1.iter().sum::<u64>();
                match &kernel.arrays[array.index()].home {
                    Home::Constant { values, .. } => return values[position as usize],
                    Home::Group { .. } => {
                        let place = (self.group(), self.barriers, element);
                        return self.staged.borrow().get(&place).copied().unwrap_or(0_u64.into());
                    }
                    Home::Column { .. } => self.run.loads.push(element.clone()),
                    _ => {}
                }
                self.memory.get(&element).copied().unwrap_or(initial(&element.1))
            }
            _ => eval::op(op, kernel.vars[var], |a| Some(self.get(a))).expect("checked before"),
        }
    }
}

/// Says what `proof` claims that `runs` disprove.
pub(super) fn audit(case: &Case, runs: &[Run], proof: &Proof) -> Result<(), String> {
    let sequence_of = |array: ArrayId| match case.kernel.arrays[array.index()].home {
        Home::Column { sequence, .. } => sequence,
        _ => unreachable!("only columns are recorded"),
    };
    let (mut elements, mut claims, mut touched) = (Vec::new(), Vec::new(), Vec::new());
    for (iteration, run) in runs.iter().enumerate() {
        if let Some(Stop::Fault(check)) = run.stop
            && proof.proved.contains(check)
        {
            return Err(format!("{check:?} is proved, and fails in iteration {iteration}"));
        }
        elements.extend(run.loads.iter().map(|element| (element, iteration, false)));
        touched.extend(&run.measured);
        for effect in &run.effects {
            match effect {
                Effect::Store(element, _) => elements.push((element, iteration, true)),
                Effect::Claim(element, exclusive) => claims.push((element, iteration, *exclusive)),
                Effect::Output(_) => {}
            }
        }
    }

    touched.extend(elements.iter().map(|((array, at), ..)| (sequence_of(*array), at[0])));
    if let Some(miss) = touched.iter().find(|(s, at)| !proof.footprints[*s].touched.contains(at)) {
        return Err(format!("{miss:?} is touched"));
    }
    for (sequence, footprint) in proof.footprints.iter().enumerate() {
        if footprint.touched.end > case.lens[sequence] {
            return Err(format!("sequence {sequence} is shorter than its footprint"));
        }
        if footprint.overwritten && runs.iter().all(|run| run.stop.is_none()) {
            let ours =
                || elements.iter().filter(|((array, _), ..)| sequence_of(*array) == sequence);
            let axes = &case.kernel.sequences[sequence].shape.axes[1..];
            let width: u64 = axes.iter().map(|axis| axis.fixed.unwrap_or(1 << 20)).product();
            let stored = ours().map(|used| used.0).collect::<HashSet<_>>().len() as u64;
            if ours().any(|used| !used.2)
                || stored != footprint.touched.clone().count() as u64 * width
            {
                return Err(format!("sequence {sequence} is not overwritten"));
            }
        }
    }
    audit_variants(runs, &proof.proved)?;
    audit_trips(runs, proof)?;
    keep_apart(&elements)?;
    if proof.borrows_disjoint { keep_apart(&claims) } else { Ok(()) }
}

/// Holds against `runs` each variant that `proved` allows: not only the one that it describes.
fn audit_variants(runs: &[Run], proved: &CheckSet) -> Result<(), String> {
    let allows = |omit: &dyn Fn(&mut CheckSet)| {
        let mut omitted = CheckSet::default();
        omit(&mut omitted);
        proved.allows(&omitted)
    };
    for run in runs {
        for &check in &run.checked {
            if allows(&|set| set.insert(check)) && !proved.contains(check) {
                return Err(format!("{check:?} is reached"));
            }
        }
        for &(var, value) in &run.assigned {
            let number = value.bits() as i64;
            let is_wide = value.ty().bits() != 64 || i32::try_from(number).is_err();
            if is_wide && allows(&|set| set.insert_narrow(var, false))
                || number < 0 && allows(&|set| set.insert_narrow(var, true))
            {
                return Err(format!("{var:?} is narrow, and holds {value:?}"));
            }
        }
    }
    Ok(())
}

/// Holds each spread loop that `proof` passed against its runs, and counts those in which several trips stored.
pub(super) fn audit_trips(runs: &[Run], proof: &Proof) -> Result<usize, String> {
    let mut writers = 0;
    for run in runs {
        for (line, trips) in run.spread.iter().filter(|(line, _)| !proof.in_sequence.contains(line))
        {
            let accesses = |trip: &Range<usize>| run.accesses[trip.clone()].iter();
            let uses = trips.iter().enumerate().flat_map(|(number, trip)| {
                accesses(trip).map(move |(element, stores)| (element, number, *stores))
            });
            keep_apart(&uses.collect::<Vec<_>>()).map_err(|lie| format!("{line}: {lie}"))?;
            let storing = trips.iter().filter(|trip| accesses(trip).any(|access| access.1));
            writers += usize::from(storing.count() > 1);
        }
    }
    Ok(writers)
}

/// Takes places with the iteration that uses each, and whether exclusively.
fn keep_apart(uses: &[(&Element, usize, bool)]) -> Result<(), String> {
    let mut users = HashMap::<_, HashSet<_>>::new();
    for &((array, at), iteration, exclusive) in uses {
        users.entry((array, &at[..])).or_default().insert((iteration, exclusive));
    }
    for (&(array, at), ours) in &users {
        let enclosing = (0..=at.len()).filter_map(|axes| users.get(&(array, &at[..axes])));
        for theirs in enclosing.flatten() {
            if ours.iter().any(|ours| ours.0 != theirs.0 && (ours.1 || theirs.1)) {
                return Err(format!("iterations meet at {at:?} of {array:?}"));
            }
        }
    }
    Ok(())
}
