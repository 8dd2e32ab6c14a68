//! Where in a cache line the rows of a nest start.
//!
//! A stencil's rows start one element in. If its lanes did too, every warp would store to a part of
//! two more lines. So the first few lanes of a row stay idle, and each warp stores whole lines.

use super::WARP;
use super::order::Order;
use crate::kernel::ir::eval;
use crate::kernel::ir::{Arguments, Home, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::scalar::{Scalar, Value};
use smallvec::SmallVec;

const LINE_BYTES: usize = 128;

/// An index that takes more steps than this is unlikely to be a plain one.
const MOST_STEPS: usize = 24;

/// The index of a kernel's first store, as the host can work it out. No result depends on it.
#[derive(Debug)]
pub(crate) struct Alignment {
    pub(crate) sequence: usize,
    /// The elements in a line, which is a power of two.
    line: u64,
    steps: Vec<(Var, Scalar, Op)>,
    index: Operand,
    /// Those of the nest, from the grid's dimension 0 outwards.
    counters: Vec<Var>,
}

impl Alignment {
    pub(crate) fn of(kernel: &Kernel, order: &Order) -> Option<Self> {
        let (at, sequence, ty, index) =
            kernel.body.iter().enumerate().find_map(|(at, stmt)| match stmt {
                Stmt::Store { array, indices, .. }
                    if let array = &kernel.arrays[array.index()]
                        && let Home::Column { sequence, .. } = array.home =>
                {
                    Some((at, sequence, array.ty, *indices.last()?))
                }
                _ => None,
            })?;
        let (mut needed, mut steps) = (vec![index], Vec::new());
        for stmt in kernel.body[..at].iter().rev() {
            if let Stmt::Set(var, op) = stmt
                && needed.contains(&Operand::Var(*var))
            {
                op.each_operand(|&operand| needed.push(operand));
                steps.insert(0, (*var, kernel.vars[var.index()], op.clone()));
            }
        }
        let line = WARP.min((LINE_BYTES / ty.bytes()) as u64);
        let counters = order.levels().iter().rev().map(|&level| kernel.counters[level]).collect();
        (steps.len() <= MOST_STEPS).then_some(Self { sequence, line, steps, index, counters })
    }

    /// The lanes to leave idle, where the sequence's element 0 is at position `first` in its buffer.
    pub(crate) fn lead(&self, arguments: Arguments<'_>, first: u64) -> u64 {
        let [start, next, below] = [[0, 0], [1, 0], [0, 1]].map(|at| self.index_at(arguments, at));
        if next != start.wrapping_add(1) {
            return 0;
        }
        // Rows agree only as far as their pitch allows.
        let period = 1 << (below.wrapping_sub(start) | self.line).trailing_zeros();
        first.wrapping_add(start) % period
    }

    /// At these positions along the first two dimensions. Whatever is not known counts as 0.
    fn index_at(&self, arguments: Arguments<'_>, at: [u64; 2]) -> u64 {
        let mut values = SmallVec::<[(Var, Value); MOST_STEPS + 8]>::new();
        let at = at.into_iter().chain(std::iter::repeat(0)).map(Value::from);
        values.extend(self.counters.iter().copied().zip(at));
        let read = |values: &[(Var, Value)], operand| match operand {
            Operand::Var(var) => values.iter().rfind(|known| known.0 == var).map(|known| known.1),
            Operand::Const(value) => Some(value),
        };
        for (var, ty, op) in &self.steps {
            let value = match *op {
                Op::Param(param) => Some(arguments.params[param]),
                Op::Len { sequence, axis: 0, .. } => Some(arguments.lens[sequence].into()),
                _ => eval::op(op, *ty, |operand| read(&values, operand)),
            };
            values.push((*var, value.unwrap_or(Value::zero(*ty))));
        }
        read(&values, self.index).map_or(0, |value| value.bits() as u64)
    }
}
