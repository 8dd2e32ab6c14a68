//! Where in a cache line the rows of a nest start.
//!
//! A stencil's rows start one element in. If its lanes did too, every warp would store to a part of
//! two more lines. So the first few lanes of a row stay idle, and each warp stores whole lines.

use super::WARP;
use super::order::Order;
use crate::kernel::ir::recipe::Recipe;
use crate::kernel::ir::{Arguments, Home, Kernel, Stmt, Var};
use crate::kernel::scalar::Value;

const LINE_BYTES: usize = 128;

/// The index of a kernel's first store, as the host can work it out. No result depends on it.
#[derive(Debug)]
pub(crate) struct Alignment {
    pub(crate) sequence: usize,
    /// The elements in a line, which is a power of two.
    line: u64,
    index: Recipe,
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
        let line = WARP.min((LINE_BYTES / ty.bytes()) as u64);
        let counters = order.levels().iter().rev().map(|&level| kernel.counters[level]).collect();
        Some(Self {
            sequence,
            line,
            index: Recipe::of(kernel, &kernel.body[..at], index)?,
            counters,
        })
    }

    /// The lanes to leave idle, where the sequence's element 0 is at position `first` in its buffer.
    pub(crate) fn lead(&self, arguments: Arguments<'_>, first: u64) -> u64 {
        // In the first iteration, and one step along each of two dimensions. What is not known counts as 0.
        let [start, next, below] =
            [None, self.counters.first(), self.counters.get(1)].map(|moved| {
                let position = |counter| u64::from(moved == Some(&counter));
                self.index.follow(arguments, position, |_, ty| Some(Value::zero(ty))).unwrap_or(0)
            });
        if next != start.wrapping_add(1) {
            return 0;
        }
        // Rows agree only as far as their pitch allows.
        let period = 1 << (below.wrapping_sub(start) | self.line).trailing_zeros();
        first.wrapping_add(start) % period
    }
}
