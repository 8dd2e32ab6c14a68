//! A routine that updates a reduction, as in `m = max(m, x)`.
//!
//! The macros go by its name, and partial results are combined by the clause's own operator. So its
//! code is run here on sample values, and refused if that gives another result than the sequence.

use super::{Lowered, Lowering, Node, Place};
use crate::kernel::ir::eval;
use crate::kernel::ir::{ArrayId, Binary, Home, Indices, Kernel, Label, Op, Operand, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::shown::Shown;
use crate::kernel::syntax::{Expr, ExprKind};
use crate::kernel::unit::{Callee, Code};
use std::collections::HashMap;

/// A routine need only be right for its program's data. It may count on positive items, or saturate,
/// so these are positive, and two squares and a third of them fit in an `i8`.
const SAMPLES: [f64; 5] = [1.0, 2.0, 3.0, 5.0, 7.0];

/// The blocks that one sample may enter.
const FUEL: u32 = 1000;

impl Lowering {
    /// A call that is written with the arguments `args`, which have these values.
    pub(super) fn call_with(
        &mut self,
        callee: Callee,
        args: impl IntoIterator<Item = &'static Expr>,
        mut values: Vec<Node>,
    ) -> Lowered {
        let mut args = args.into_iter().enumerate();
        let total = args.find_map(|(at, arg)| Some((at, self.frame.combined[reduction_in(arg)?]?)));
        let (Code::Routine(routine), Some((position, op))) = (callee.code, total) else {
            return self.call(callee, values);
        };
        // A complex total is no scalar.
        let Ok(before @ Operand::Var(total)) = self.scalar(&values[position]) else {
            return self.call(callee, values);
        };
        values[position] = match values[position].is_reference() {
            true => self.refer(&Place::of(&before.into()))?,
            false => before.into(),
        };
        let first = self.block.len();
        let result = self.call(callee, values).and_then(|result| self.scalar(&result))?;
        let fold = Fold { kernel: &self.kernel, code: &self.block[first..], total, result };
        let Some(values) = fold.counterexample(op) else { return Ok(result.into()) };
        let [seed, a, b, in_sequence, in_parallel] = values.map(Shown::Scalar);
        let name = self.describe(routine)?.name();
        Err(self.refuse(
            format!(
                "`{name}` is a routine that does not agree with the reduction's operator: from {seed:?}, \
                 the items {a:?} and {b:?} give {in_sequence:?} in sequence and {in_parallel:?} in parallel"
            ),
            "reduce with the standard operator, as in `m = m.max(x.abs())`, or run the loop as `seq`",
        ))
    }
}

/// The reduction whose variable `expr` is, or passes to a function.
fn reduction_in(expr: &Expr) -> Option<usize> {
    match &*expr.1 {
        ExprKind::Accumulator(total) => Some(total.0),
        ExprKind::Call(_, args) => args.iter().find_map(reduction_in),
        ExprKind::Method(_, this, args) => [this].into_iter().chain(args).find_map(reduction_in),
        _ => None,
    }
}

/// Code that makes `result` from `total` and other inputs, which stand for one item.
struct Fold<'a> {
    kernel: &'a Kernel,
    code: &'a [Stmt],
    total: Var,
    result: Operand,
}

impl Fold<'_> {
    /// A seed, two items, and what they give in sequence and on two workers, if those differ.
    fn counterexample(&self, op: Binary) -> Option<[Value; 5]> {
        let ty = self.kernel.vars[self.total.index()];
        if self.kernel.type_of(self.result) != ty {
            return None;
        }
        let compare = |seed: f64, a: f64, b: f64| {
            let seed = sample(ty, seed)?;
            let start = if op.counts_repeats() { Value::neutral(ty, op) } else { seed };
            let (first, second) = (self.apply(seed, a)?, self.apply(start, b)?);
            let (in_sequence, in_parallel) =
                (self.apply(first, b)?, eval::binary(op, first, second)?);
            let (a, b) = (sample(ty, a)?, sample(ty, b)?);
            differ(in_sequence, in_parallel).then_some([seed, a, b, in_sequence, in_parallel])
        };
        let mut pairs = SAMPLES.into_iter().flat_map(|a| SAMPLES.map(|b| (a, b)));
        pairs.find_map(|(seed, a)| SAMPLES.into_iter().find_map(|b| compare(seed, a, b)))
    }

    /// `None` if it panics, takes too long, or needs more than numbers.
    fn apply(&self, total: Value, item: f64) -> Option<Value> {
        let (vars, stored) = (HashMap::from([(self.total, total)]), HashMap::new());
        let mut run = Run { kernel: self.kernel, item, vars, stored, fuel: FUEL };
        run.block(self.code)?.is_none().then(|| run.value(self.result))?
    }
}

fn sample(ty: Scalar, value: f64) -> Option<Value> {
    match ty {
        _ if ty.is_float() => Some(Value::float(ty, value)),
        _ => ty.is_int().then(|| Value::int(ty, value as i128)),
    }
}

/// Rounding is no difference, since a reduction may change that.
fn differ(a: Value, b: Value) -> bool {
    if !a.ty().is_float() {
        return a != b;
    }
    (a.as_f64() - b.as_f64()).abs() > 1e-3 * a.as_f64().abs().max(1.0)
}

/// One run of a [`Fold`]. Whatever it reads and has not set is the item.
struct Run<'a> {
    kernel: &'a Kernel,
    item: f64,
    vars: HashMap<Var, Value>,
    stored: HashMap<(ArrayId, Vec<Value>), Value>,
    fuel: u32,
}

impl Run<'_> {
    fn value(&self, operand: Operand) -> Option<Value> {
        match operand {
            Operand::Const(value) => Some(value),
            Operand::Var(var) => (self.vars.get(&var).copied())
                .or_else(|| sample(self.kernel.type_of(operand), self.item)),
        }
    }

    fn element(&self, array: ArrayId, indices: &Indices) -> Option<(ArrayId, Vec<Value>)> {
        Some((array, indices.iter().map(|&index| self.value(index)).collect::<Option<_>>()?))
    }

    fn compute(&self, op: &Op, ty: Scalar) -> Option<Value> {
        let Op::Load { array, indices, .. } = op else {
            return eval::op(op, ty, |operand| self.value(operand));
        };
        let is_table = matches!(self.kernel.arrays[array.index()].home, Home::Constant { .. });
        let stored = self.stored.get(&self.element(*array, indices)?).copied();
        stored.or(sample(ty, self.item).filter(|_| !is_table))
    }

    /// It gives the label that the code leaves by, if any.
    fn block(&mut self, block: &[Stmt]) -> Option<Option<Label>> {
        self.fuel = self.fuel.checked_sub(1)?;
        for stmt in block {
            if let Some(exit) = self.stmt(stmt)? {
                return Some(Some(exit));
            }
        }
        Some(None)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Option<Option<Label>> {
        match stmt {
            Stmt::Set(var, op) => {
                self.vars.insert(*var, self.compute(op, self.kernel.vars[var.index()])?);
            }
            Stmt::Store { array, indices, value, .. } => {
                self.stored.insert(self.element(*array, indices)?, self.value(*value)?);
            }
            Stmt::If { condition, then, otherwise } => {
                let holds = self.value(*condition)? == true.into();
                return self.block(if holds { then } else { otherwise });
            }
            Stmt::Block(label, body) => {
                return Some(self.block(body)?.filter(|exit| exit != label));
            }
            Stmt::Exit(label) => return Some(Some(*label)),
            Stmt::Loop(body) => loop {
                if let Some(exit) = self.block(body)? {
                    return Some(Some(exit));
                }
            },
            Stmt::For { var, start, end, body, .. } => {
                let (start, end) = (self.value(*start)?, self.value(*end)?);
                for k in start.as_i128()..end.as_i128() {
                    self.vars.insert(*var, Value::int(start.ty(), k));
                    if let Some(exit) = self.block(body)? {
                        return Some(Some(exit));
                    }
                }
            }
            Stmt::Call(procedure) => return self.block(&self.kernel.procedures[*procedure]),
            Stmt::Check { holds, .. } if self.value(*holds)? != true.into() => return None,
            Stmt::Atomic(_) | Stmt::Barrier => return None,
            Stmt::Check { .. } | Stmt::Print { .. } | Stmt::Claim(_) | Stmt::Cache(_) => {}
        }
        Some(None)
    }
}
