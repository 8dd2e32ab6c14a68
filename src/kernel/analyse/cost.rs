//! Roughly how many operations one iteration makes.

use super::interval::Interval;
use crate::kernel::ir::{Binary, Kernel, Math, Op, Operand, Stmt, Var};
use std::collections::HashMap;

/// How many trips a loop of unknown length is taken to make.
const UNKNOWN_TRIPS: u64 = 256;

/// The operations of one iteration, at one launch's arguments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    pub(crate) likely: u64,
    /// Whatever the data. It saturates.
    pub(crate) most: u64,
}

/// How many trips each `For` that a launch reaches can make, by its variable.
#[derive(Default)]
pub(super) struct Trips(HashMap<Var, Interval>);

impl Trips {
    pub(super) fn note(&mut self, var: Var, trips: Interval) {
        self.0.entry(var).and_modify(|known| *known = known.hull(trips)).or_insert(trips);
    }

    pub(super) fn cost(&self, kernel: &Kernel) -> Cost {
        let of = |var| self.0.get(&var).map_or([0; 2], |trips| [trips.lo, trips.hi].map(count));
        let likely = |var, _, _| UNKNOWN_TRIPS.min(of(var)[1]).max(of(var)[0]);
        Cost {
            likely: Counter::new(&likely, UNKNOWN_TRIPS).kernel(kernel),
            most: Counter::new(&|var, _, _| of(var)[1], u64::MAX).kernel(kernel),
        }
    }
}

/// The likely cost, whatever the arguments.
pub(super) fn of(kernel: &Kernel) -> u64 {
    let trips = |_, start, end| match (start, end) {
        (Operand::Const(start), Operand::Const(end)) => {
            count(end.as_i128().saturating_sub(start.as_i128()))
        }
        _ => UNKNOWN_TRIPS,
    };
    Counter::new(&trips, UNKNOWN_TRIPS).kernel(kernel)
}

fn count(trips: i128) -> u64 {
    trips.clamp(0, u64::MAX.into()) as u64
}

struct Counter<'a> {
    /// Of a `For`, from its variable and its bounds.
    trips: &'a dyn Fn(Var, Operand, Operand) -> u64,
    /// Of a `Loop`.
    repeats: u64,
    procedures: Vec<u64>,
}

impl<'a> Counter<'a> {
    fn new(trips: &'a dyn Fn(Var, Operand, Operand) -> u64, repeats: u64) -> Self {
        Self { trips, repeats, procedures: Vec::new() }
    }

    fn kernel(mut self, kernel: &Kernel) -> u64 {
        for procedure in &kernel.procedures {
            self.procedures.push(self.block(procedure));
        }
        self.block(&kernel.body).max(1)
    }

    fn block(&self, block: &[Stmt]) -> u64 {
        let each = block.iter().map(|stmt| match stmt {
            Stmt::Set(_, Op::Copy(_) | Op::Param(_))
            | Stmt::Claim(_)
            | Stmt::Barrier
            | Stmt::Cache(_)
            | Stmt::Exit(_) => 0,
            Stmt::Set(_, Op::Math(Math::Abs | Math::Copysign, _)) => 1,
            Stmt::Set(_, Op::Math(..)) => 20,
            Stmt::Set(_, Op::Binary(Binary::Div | Binary::Rem, ..)) => 8,
            Stmt::Set(..) | Stmt::Store { .. } | Stmt::Check { .. } | Stmt::Print { .. } => 1,
            Stmt::If { then, otherwise, .. } => {
                self.block(then).max(self.block(otherwise)).saturating_add(1)
            }
            Stmt::Block(_, body) => self.block(body),
            Stmt::Atomic(_) => 20,
            Stmt::Loop(body) => self.block(body).saturating_mul(self.repeats),
            Stmt::For { var, start, end, body, .. } => {
                self.block(body).saturating_add(1).saturating_mul((self.trips)(*var, *start, *end))
            }
            Stmt::Call(procedure) => self.procedures[*procedure].saturating_add(1),
        });
        each.fold(0, u64::saturating_add)
    }
}
