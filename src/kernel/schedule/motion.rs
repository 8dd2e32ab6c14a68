//! How each access to the user's data moves in memory when one of the nest's counters grows by 1.
//!
//! This is an estimate for choosing a schedule, and no result may depend on it. It takes a wrapped
//! or clamped index for the plain one, and ignores which branch a counter selects.

use crate::kernel::ir::{ArrayId, Binary, Home, Kernel, Op, Operand, Stmt, Unary, Var};
use crate::kernel::layout::Form;
use smallvec::{SmallVec, smallvec};

/// A distance in elements. The longer is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Step {
    /// This many, up or down.
    By(u64),
    /// The value of one of [`Kernel::params`], such as the length of a row.
    Param(usize),
    /// A product of such, or a distance that varies.
    Far,
}

impl Step {
    pub(crate) const STILL: Self = Self::By(0);
    pub(crate) const UNIT: Self = Self::By(1);

    fn times(self, factor: Self) -> Self {
        match (self, factor) {
            (Self::STILL, _) | (_, Self::STILL) => Self::STILL,
            (Self::UNIT, other) | (other, Self::UNIT) => other,
            (Self::By(a), Self::By(b)) => Self::By(a.saturating_mul(b)),
            _ => Self::Far,
        }
    }

    fn over(self, divisor: Self) -> Self {
        match (self, divisor) {
            (Self::By(a), Self::By(b @ 1..)) => Self::By(a.div_ceil(b)),
            _ => self,
        }
    }
}

/// One for each counter, outermost first.
pub(crate) type Steps = SmallVec<[Step; 3]>;

/// A load from, or a store to, a column.
#[derive(Debug)]
pub(crate) struct Access {
    pub(crate) stores: bool,
    /// How many of the body's loops are around it.
    pub(crate) depth: u32,
    pub(crate) steps: Steps,
}

/// The accesses of the body and then of the procedures. `forms` is by sequence and axis.
pub(crate) fn accesses(kernel: &Kernel, forms: &[Vec<Form>]) -> Vec<Access> {
    let still: Steps = smallvec![Step::STILL; kernel.counters.len()];
    let mut walk = Walk {
        kernel,
        forms,
        steps: vec![still.clone(); kernel.vars.len()],
        params: vec![None; kernel.vars.len()],
        depths: vec![0; kernel.procedures.len()],
        accesses: Vec::new(),
        still,
    };
    for (level, counter) in kernel.counters.iter().enumerate() {
        walk.steps[counter.index()][level] = Step::UNIT;
    }
    walk.block(&kernel.body, 0);
    // Callers come first, since they set the arguments.
    for (procedure, block) in kernel.procedures.iter().enumerate().rev() {
        walk.block(block, walk.depths[procedure]);
    }
    walk.accesses
}

struct Walk<'a> {
    kernel: &'a Kernel,
    forms: &'a [Vec<Form>],
    /// For each variable, the longest steps of any value that it has had.
    steps: Vec<Steps>,
    /// For each variable, the parameter that it is a copy of.
    params: Vec<Option<usize>>,
    /// For each procedure, the most loops around a call of it.
    depths: Vec<u32>,
    accesses: Vec<Access>,
    still: Steps,
}

fn longer(a: &Steps, b: &Steps) -> Steps {
    a.iter().zip(b).map(|(&a, &b)| a.max(b)).collect()
}

fn scaled(steps: &Steps, factor: Step) -> Steps {
    steps.iter().map(|step| step.times(factor)).collect()
}

impl Walk<'_> {
    fn block(&mut self, block: &[Stmt], depth: u32) {
        for stmt in block {
            match stmt {
                Stmt::If { then, otherwise, .. } => {
                    self.block(then, depth);
                    self.block(otherwise, depth);
                }
                Stmt::Block(_, body) | Stmt::Atomic(body) => self.block(body, depth),
                Stmt::Loop(body) => self.block(body, depth + 1),
                Stmt::For { var, start, body, .. } => {
                    self.set(*var, &Op::Copy(*start));
                    self.block(body, depth + 1);
                }
                _ => self.simple(stmt, depth),
            }
        }
    }

    fn simple(&mut self, stmt: &Stmt, depth: u32) {
        match stmt {
            Stmt::Set(var, op) => {
                if let Op::Load { array, indices, .. } = op {
                    self.access(*array, indices, false, depth);
                }
                self.set(*var, op);
            }
            Stmt::Store { array, indices, .. } => self.access(*array, indices, true, depth),
            &Stmt::Call(procedure) => self.depths[procedure] = self.depths[procedure].max(depth),
            _ => {}
        }
    }

    fn steps_of(&self, operand: Operand) -> &Steps {
        match operand {
            Operand::Var(var) => &self.steps[var.index()],
            Operand::Const(_) => &self.still,
        }
    }

    /// How far it is from 0.
    fn size_of(&self, operand: Operand) -> Step {
        match operand {
            Operand::Var(var) => self.params[var.index()].map_or(Step::Far, Step::Param),
            // A negative stride may have been cast to an unsigned type.
            Operand::Const(value) => Step::By((value.as_i128() as i64).unsigned_abs()),
        }
    }

    fn set(&mut self, var: Var, op: &Op) {
        self.params[var.index()] = match *op {
            Op::Param(param) => Some(param),
            Op::Copy(Operand::Var(a)) | Op::Cast(Operand::Var(a)) => self.params[a.index()],
            _ => None,
        };
        self.steps[var.index()] = longer(&self.steps[var.index()], &self.op(op));
    }

    fn op(&self, op: &Op) -> Steps {
        use Binary::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let power = |count: u128| Step::By(1 << count.min(63));
        let over = |a, divisor| self.steps_of(a).iter().map(|step| step.over(divisor)).collect();
        match *op {
            Op::Copy(a) | Op::Cast(a) | Op::Unary(Unary::Neg | Unary::Not, a) => {
                self.steps_of(a).clone()
            }
            Op::Binary(Add | Sub | Min | Max | And | Or | Xor | Rem, a, b)
            | Op::Select(_, a, b) => longer(self.steps_of(a), self.steps_of(b)),
            Op::Binary(Mul, a, b) => longer(
                &scaled(self.steps_of(a), self.size_of(b)),
                &scaled(self.steps_of(b), self.size_of(a)),
            ),
            Op::Binary(Shl, a, Operand::Const(n)) => scaled(self.steps_of(a), power(n.bits())),
            Op::Binary(Shr, a, Operand::Const(n)) => over(a, power(n.bits())),
            Op::Binary(Div, a, b) if *self.steps_of(b) == self.still => over(a, self.size_of(b)),
            _ => {
                let mut steps = self.still.clone();
                op.each_operand(|&operand| steps = longer(&steps, self.steps_of(operand)));
                scaled(&steps, Step::Far)
            }
        }
    }

    /// Follows the table in `kernel::layout`. An inner `Strided` axis is an interleaved one.
    fn access(&mut self, array: ArrayId, indices: &[Operand], stores: bool, depth: u32) {
        let Home::Column { sequence, column } = self.kernel.arrays[array.index()].home else {
            return;
        };
        let shape = &self.kernel.sequences[sequence].shape;
        let mut steps = self.still.clone();
        for (axis, &index) in shape.lineage(shape.columns[column].axis).into_iter().zip(indices) {
            let (pitch, step) = match self.forms[sequence][axis] {
                Form::Strided | Form::Fixed { .. } if axis > 0 => (Step::UNIT, Step::Far),
                _ => (shape.axes[axis].fixed.map_or(Step::Far, Step::By), Step::UNIT),
            };
            steps = longer(&scaled(&steps, pitch), &scaled(self.steps_of(index), step));
        }
        self.accesses.push(Access { stores, depth, steps });
    }
}
