//! What is true of a kernel whatever its arguments.

use super::interval::Interval;
use super::survey::Outline;
use crate::kernel::ir::{Array, Claim, Home, Kernel, Op, Operand, Stmt, Var, visit_block};
use crate::kernel::scalar::Scalar;

/// What is true of a kernel whatever its arguments. Computed once.
#[derive(Debug)]
pub(crate) struct Summary {
    /// One for each of [`Kernel::sequences`].
    pub(crate) sequences: Vec<Access>,
    /// The params on which a proof can depend, in ascending order. It looks at no other.
    pub(crate) deciding_params: Vec<usize>,
    /// The sequence and the axis of each heap member whose length is read, in ascending order.
    pub(crate) measured_axes: Vec<(usize, usize)>,
    /// Roughly how many operations one iteration makes.
    pub(crate) cost: u64,
    pub(super) has_spread_loops: bool,
    /// For each variable, whether an index or a condition can depend on it. The proof skips the rest.
    pub(super) deciding_vars: Vec<bool>,
    /// For each variable, whether more than one statement sets it.
    pub(super) reassigned: Vec<bool>,
    /// For each procedure, the deciding variables that a call of it can set.
    pub(super) clobbered: Vec<Vec<Var>>,
    /// For each procedure, those whose values it may take from its callers.
    pub(super) inputs: Vec<Vec<Var>>,
    pub(super) arrays: Vec<ArrayUse>,
    pub(super) outline: Outline,
}

/// What a kernel may do with an array.
#[derive(Clone, Debug)]
pub(super) struct ArrayUse {
    pub(super) stored: bool,
    pub(super) claimed_exclusively: bool,
    /// Covers the elements of a table of integers.
    pub(super) values: Interval,
}

impl ArrayUse {
    fn new(array: &Array) -> Self {
        let values = match &array.home {
            Home::Constant { values, .. } if array.ty.is_int() && array.ty != Scalar::U128 => {
                values.iter().map(|value| Interval::point(value.as_i128())).reduce(Interval::hull)
            }
            _ => None,
        };
        Self { stored: false, claimed_exclusively: false, values: values.unwrap_or(Interval::ALL) }
    }

    /// Whether two iterations that use the same element can conflict.
    pub(super) fn is_contested(&self) -> bool {
        self.stored || self.claimed_exclusively
    }
}

/// What a kernel may do with a sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    /// It has a `Load`, or a `Len` of an inner axis.
    pub(crate) read: bool,
    /// It has a `Store`.
    pub(crate) written: bool,
}

impl Summary {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut sequences = vec![Access::default(); kernel.sequences.len()];
        let mut arrays: Vec<_> = kernel.arrays.iter().map(ArrayUse::new).collect();
        let deciding_vars = deciding_vars(kernel);
        let (mut deciding_params, mut measured_axes) = (Vec::new(), Vec::new());
        let mut has_spread_loops = false;
        kernel.visit(|stmt| match *stmt {
            Stmt::For { spread: Some(_), .. } => has_spread_loops = true,
            Stmt::Set(var, Op::Param(param)) if deciding_vars[var.index()] => {
                deciding_params.push(param)
            }
            Stmt::Set(_, Op::Len { sequence, axis: axis @ 1.., .. }) => {
                sequences[sequence].read = true;
                if kernel.sequences[sequence].shape.axes[axis].fixed.is_none() {
                    measured_axes.push((sequence, axis));
                }
            }
            Stmt::Set(_, Op::Load { array, .. }) => {
                if let Home::Column { sequence, .. } = kernel.arrays[array.index()].home {
                    sequences[sequence].read = true;
                }
            }
            Stmt::Store { array, .. } => {
                arrays[array.index()].stored = true;
                if let Home::Column { sequence, .. } = kernel.arrays[array.index()].home {
                    sequences[sequence].written = true;
                }
            }
            Stmt::Claim(Claim { arrays: ref claimed, exclusive: true, .. }) => {
                claimed.iter().for_each(|array| arrays[array.index()].claimed_exclusively = true)
            }
            _ => {}
        });
        for (_, sequence) in kernel.totals() {
            sequences[sequence] = Access { read: true, written: true };
        }
        deciding_params.sort_unstable();
        deciding_params.dedup();
        measured_axes.sort_unstable();
        measured_axes.dedup();

        let (reassigned, clobbered) = (reassigned(kernel), clobbered(kernel, &deciding_vars));
        Self {
            inputs: super::callers::inputs(kernel, &deciding_vars, &reassigned),
            outline: Outline::of(kernel),
            sequences,
            deciding_params,
            measured_axes,
            cost: super::cost::of(kernel),
            has_spread_loops,
            deciding_vars,
            reassigned,
            clobbered,
            arrays,
        }
    }
}

/// Calls `visit` on each variable that running `block` can set, given those of each procedure.
pub(super) fn each_set(block: &[Stmt], clobbered: &[Vec<Var>], mut visit: impl FnMut(Var)) {
    let mut called = Vec::new();
    visit_block(block, &mut |stmt| match *stmt {
        Stmt::Set(var, _) | Stmt::For { var, .. } => visit(var),
        Stmt::Call(procedure) => called.push(procedure),
        _ => {}
    });
    called.sort_unstable();
    called.dedup();
    called.iter().flat_map(|&procedure| &clobbered[procedure]).copied().for_each(visit);
}

fn clobbered(kernel: &Kernel, deciding: &[bool]) -> Vec<Vec<Var>> {
    let mut clobbered = Vec::new();
    for procedure in &kernel.procedures {
        let mut vars = Vec::new();
        each_set(procedure, &clobbered, |var| vars.extend(deciding[var.index()].then_some(var)));
        vars.sort_unstable();
        vars.dedup();
        clobbered.push(vars);
    }
    clobbered
}

fn reassigned(kernel: &Kernel) -> Vec<bool> {
    let mut is_set = vec![false; kernel.vars.len()];
    let mut again = is_set.clone();
    kernel.visit(|stmt| {
        if let Stmt::Set(var, _) = stmt {
            again[var.index()] = std::mem::replace(&mut is_set[var.index()], true);
        }
    });
    again
}

/// Marks the variables that flow into an index, a bound or a condition. Floats carry nothing, since
/// the proof knows nothing of them.
fn deciding_vars(kernel: &Kernel) -> Vec<bool> {
    let mut sources = vec![Vec::new(); kernel.vars.len()];
    let mut pending = Vec::new();
    let add = |to: &mut Vec<Var>, operand: &Operand| to.extend(operand.var());
    kernel.visit(|stmt| match stmt {
        Stmt::Set(_, Op::Load { indices, .. } | Op::Len { indices, .. })
        | Stmt::Store { indices, .. } => indices.iter().for_each(|index| add(&mut pending, index)),
        Stmt::Set(var, op) => op.each_operand(|operand| add(&mut sources[var.index()], operand)),
        Stmt::Check { holds, .. } => add(&mut pending, holds),
        Stmt::Print { .. } => {}
        _ => stmt.each_operand(|operand| add(&mut pending, operand)),
    });
    let mut deciding = vec![false; kernel.vars.len()];
    while let Some(var) = pending.pop() {
        if !kernel.vars[var.index()].is_float() {
            deciding[var.index()] = true;
            pending.append(&mut sources[var.index()]);
        }
    }
    deciding
}
