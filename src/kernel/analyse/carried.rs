//! The integers that a counting loop carries from trip to trip, such as a running index or the
//! position of the best element so far.

use super::affine::Affine;
use super::interval::Interval;
use super::state::State;
use super::summary::{Summary, each_set};
use super::values::{Function, Values};
use crate::kernel::ir::{Binary, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Scalar;
use std::collections::BTreeMap;

/// How many variables of one loop are followed, and how many choices in one's value.
const MOST_CARRIED: usize = 16;
const MOST_CHOICES: u32 = 4;

pub(super) struct Carried {
    var: Var,
    ty: Scalar,
    /// Its value before the loop.
    first: Affine,
    /// What each trip adds to it, if that is all that the loop does to it.
    step: Option<Affine>,
    /// Its value at the head of a trip.
    head: Affine,
    /// Covers its value before the loop, and then that after each trip.
    range: Interval,
}

impl Carried {
    /// Those of a loop over `item` that is about to start.
    pub(super) fn of(
        item: Var,
        body: &[Stmt],
        (kernel, summary): (&Kernel, &Summary),
        state: &mut State<'_>,
    ) -> Vec<Self> {
        let mut sets = BTreeMap::from([(item, 2)]);
        each_set(body, &summary.clobbered, |var| *sets.entry(var).or_default() += 1);
        let mut all = Vec::new();
        for (&var, &count) in &sets {
            let ty = kernel.vars[var.index()];
            let is_wanted = summary.deciding_vars[var.index()] && ty.is_int() && ty.bits() <= 64;
            if !is_wanted || var == item || !state.is_known(var) || all.len() == MOST_CARRIED {
                continue;
            }
            let first = state.read(Operand::Var(var));
            let is_invariant =
                |by: Operand| !matches!(by, Operand::Var(by) if sets.contains_key(&by));
            let step = step(var, body, &sets).filter(|&(_, by)| count == 1 && is_invariant(by));
            let step = step.map(|(op, by)| {
                let by = state.read(by);
                state.values.binary(op, &0.into(), &by, ty)
            });
            let range = state.values.range_of(&first, ty);
            all.push(Self { var, ty, first, step, head: Affine::default(), range });
        }
        all
    }

    /// Comes after the loop has forgotten what it sets, with the number of trips made so far.
    pub(super) fn begin_trip(&mut self, made: &Affine, state: &mut State<'_>) {
        match self.step {
            Some(_) => self.advance(made, state),
            None => self.head = state.read(Operand::Var(self.var)),
        }
    }

    pub(super) fn end_trip(&mut self, state: &mut State<'_>) {
        let form = state.read(Operand::Var(self.var));
        self.range = self.range.hull(self.news(&form, &state.values, MOST_CHOICES));
    }

    /// Comes after the loop, with its trips unless they may be below 0.
    pub(super) fn end_loop(&self, trips: Option<&Affine>, state: &mut State<'_>) {
        match (trips, &self.step) {
            (Some(trips), Some(_)) => self.advance(trips, state),
            _ => {
                let form = state.values.unknown(self.range).into();
                state.assign(self.var, form, self.range);
            }
        }
    }

    fn advance(&self, trips: &Affine, state: &mut State<'_>) {
        let (values, step) = (&mut state.values, self.step.as_ref().expect("it has a step"));
        let distance = values.binary(Binary::Mul, step, trips, self.ty);
        let form = values.add(&self.first, &distance);
        let form = values.tidy(form, self.ty);
        let range = values.range_of(&form, self.ty);
        state.assign(self.var, form, range);
    }

    /// Covers the values of `form`, but for the one that the trip began with.
    fn news(&self, form: &Affine, values: &Values, choices: u32) -> Interval {
        if self.step.is_none() && *form == self.head {
            return Interval::EMPTY;
        }
        let whole = values.range_of(form, self.ty);
        if let (&[(symbol, 1)], 0, 1..) = (&form.terms[..], form.constant, choices)
            && let Some(definition) = values.definition(symbol)
            && (definition.function, definition.ty) == (Function::Choice, self.ty)
        {
            let arms =
                definition.operands[1..].iter().map(|arm| self.news(arm, values, choices - 1));
            return arms.fold(Interval::EMPTY, Interval::hull).meet(whole);
        }
        whole
    }
}

/// The `Add` or `Sub` of a `var += by` that every complete trip makes.
fn step(var: Var, body: &[Stmt], sets: &BTreeMap<Var, u32>) -> Option<(Binary, Operand)> {
    fn last_set(var: Var, stmts: &[Stmt]) -> Option<(&[Stmt], &Op)> {
        stmts.iter().enumerate().rev().find_map(|(position, stmt)| match stmt {
            Stmt::Set(set, op) if *set == var => Some((&stmts[..position], op)),
            _ => None,
        })
    }
    // A copy, made once in a trip and before `var` is set, stands for its source.
    let through_copy = |before, operand| match operand {
        Operand::Var(copy) if copy != var && sets.get(&copy) == Some(&1) => last_set(copy, before),
        _ => None,
    };
    let (mut before, mut op) = last_set(var, body)?;
    if let Op::Copy(sum) = *op {
        (before, op) = through_copy(before, sum)?;
    }
    let source = |operand| match through_copy(before, operand) {
        Some((_, &Op::Copy(source))) => source,
        _ => operand,
    };
    match *op {
        Op::Binary(op @ (Binary::Add | Binary::Sub), a, by) if source(a) == Operand::Var(var) => {
            Some((op, source(by)))
        }
        _ => None,
    }
}
