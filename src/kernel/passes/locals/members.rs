//! A member that only one iteration uses, such as `cells[i].a`, is loaded once and stored once.
//!
//! A fault skips that store, but what a faulting launch wrote is unspecified.

use super::Local;
use crate::kernel::ir::{ArrayId, Binary, Block, Home, Indices, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::layout::{Form, member_extents};
use crate::kernel::scalar::Scalar;

/// How far back an index is followed.
const MOST_STEPS: usize = 8;

/// All that one element of a sequence has in one column.
pub(super) struct Member {
    sequence: usize,
    /// How the element's index follows from the kernel's only counter. No two iterations get the same.
    steps: Vec<Step>,
}

/// Each holds a `Param` or a constant `Copy`.
#[derive(PartialEq)]
enum Step {
    Add(Op),
    Sub(Op),
    SubFrom(Op),
}

impl Member {
    /// With its extents, if `array` is one that the kernel both loads and stores.
    pub(super) fn of(
        array: ArrayId,
        kernel: &Kernel,
        forms: &[Vec<Form>],
        sources: &[Option<&Op>],
    ) -> Option<(Vec<u64>, Self)> {
        let Home::Column { sequence, .. } = kernel.arrays[array.index()].home else { return None };
        let extents = member_extents(kernel, array, forms)?;
        let (mut all, mut loads_and_stores) = (Vec::new(), [false; 2]);
        kernel.visit(|stmt| {
            if let Some((_, indices)) = stmt.access().filter(|access| access.0 == array) {
                loads_and_stores[usize::from(matches!(stmt, Stmt::Store { .. }))] = true;
                all.push(steps(indices[0], kernel, sources));
            }
        });
        let is_one = loads_and_stores == [true; 2] && all.iter().all(|steps| *steps == all[0]);
        Some((extents, Self { sequence, steps: all.pop().filter(|_| is_one)?? }))
    }

    /// The statements that load `vars`, that store the `stored` ones, and that come before both.
    pub(super) fn moves(
        &self,
        local: &Local,
        vars: &[Var],
        stored: &[bool],
        kernel: &mut Kernel,
    ) -> Moves {
        let mut start = Block::new();
        let (index, is_loaded) = (self.index(kernel, &mut start), kernel.add_var(Scalar::Bool));
        start.push(Stmt::Set(is_loaded, Op::Copy(false.into())));
        let (array, line) = (local.array, kernel.line);
        let indices = |mut position: u64| {
            let mut indices = Indices::from_elem(index, 1);
            for extent in local.extents.iter().rev() {
                indices.insert(1, (position % extent).into());
                position /= extent;
            }
            indices
        };
        let (mut loads, mut stores) = (Block::new(), Block::new());
        for ((position, &var), &is_stored) in (0..).zip(vars).zip(stored) {
            let (indices, value) = (indices(position), Operand::Var(var));
            loads.push(Stmt::Set(var, Op::Load { array, indices: indices.clone(), line }));
            stores.extend(is_stored.then_some(Stmt::Store { array, indices, value, line }));
        }
        // The iteration may never get to an access, and then its element need not be on the device.
        let touches = Stmt::Set(is_loaded, Op::Touches { sequence: self.sequence, index });
        let load = vec![touches, Stmt::when(Operand::Var(is_loaded), loads)];
        Moves { start, load, store: Stmt::when(Operand::Var(is_loaded), stores) }
    }

    /// Computes the iteration's index on axis 0.
    fn index(&self, kernel: &mut Kernel, block: &mut Block) -> Operand {
        let mut index = Operand::Var(kernel.counters[0]);
        for step in &self.steps {
            let (Step::Add(op) | Step::Sub(op) | Step::SubFrom(op)) = step;
            let ty = if let Op::Param(param) = *op { kernel.params[param] } else { Scalar::U64 };
            let other = kernel.compute(block, ty, op.clone());
            let other = kernel.compute(block, Scalar::U64, Op::Cast(other));
            let op = match step {
                Step::Add(_) => Op::Binary(Binary::Add, index, other),
                Step::Sub(_) => Op::Binary(Binary::Sub, index, other),
                Step::SubFrom(_) => Op::Binary(Binary::Sub, other, index),
            };
            index = kernel.compute(block, Scalar::U64, op);
        }
        index
    }
}

pub(super) struct Moves {
    start: Block,
    load: Block,
    store: Stmt,
}

impl Moves {
    /// `is_use` tells whether statements use the member's variables.
    pub(super) fn insert(self, kernel: &mut Kernel, is_use: &impl Fn(&[Stmt]) -> bool) {
        let Self { mut start, load, store } = self;
        let mut body = std::mem::take(&mut kernel.body);
        load_ahead(&mut body, load, is_use, kernel);
        start.extend(body.into_iter().chain([store]));
        kernel.body = start;
    }
}

/// Puts `load` as late as it can go: on every way to a use, and outside all loops.
fn load_ahead(
    block: &mut Block,
    mut load: Block,
    is_use: &impl Fn(&[Stmt]) -> bool,
    kernel: &mut Kernel,
) {
    let Some(first) = block.chunks(1).position(is_use) else { return };
    if !is_use(&block[first + 1..]) {
        match &mut block[first] {
            Stmt::Block(_, inner) => return load_ahead(inner, load, is_use, kernel),
            Stmt::If { then, otherwise, .. } if is_use(then) != is_use(otherwise) => {
                let arm = if is_use(then) { then } else { otherwise };
                return load_ahead(arm, load, is_use, kernel);
            }
            // The driver then sees that what the first trip overwrites need not be loaded.
            &mut Stmt::For { start, end, .. } => {
                load.push(block.remove(first));
                let then = std::mem::take(&mut load);
                kernel.if_any_trip(&mut load, [start, end], then);
            }
            _ => {}
        }
    }
    block.splice(first..first, load);
}

fn steps(mut index: Operand, kernel: &Kernel, sources: &[Option<&Op>]) -> Option<Vec<Step>> {
    let fixed = |operand| match operand {
        Operand::Const(value) => Some(Op::Copy((value.bits() as u64).into())),
        Operand::Var(var) => sources[var.index()].filter(|op| matches!(op, Op::Param(_))).cloned(),
    };
    let mut steps = Vec::new();
    for _ in 0..MOST_STEPS {
        let Operand::Var(var) = index else { break };
        if kernel.counters == [var] {
            steps.reverse();
            return Some(steps);
        }
        let ty = kernel.vars[var.index()];
        let (step, rest) = match *sources[var.index()].filter(|_| ty.is_int() && ty.bits() == 64)? {
            Op::Copy(a) | Op::Cast(a) => (None, a),
            Op::Binary(Binary::Add, a, b) if let Some(by) = fixed(b) => (Some(Step::Add(by)), a),
            Op::Binary(Binary::Add, a, b) => (Some(Step::Add(fixed(a)?)), b),
            Op::Binary(Binary::Sub, a, b) if let Some(by) = fixed(b) => (Some(Step::Sub(by)), a),
            Op::Binary(Binary::Sub, a, b) => (Some(Step::SubFrom(fixed(a)?)), b),
            _ => break,
        };
        steps.extend(step);
        index = rest;
    }
    None
}
