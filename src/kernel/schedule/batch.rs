//! The kernels in which a lane takes several iterations at once.

use super::WARP;
use crate::kernel::ir::{Kernel, Op, Stmt};
use std::ops::RangeInclusive;

/// A body with more statements than this gains too little from batches to be compiled for them.
const MOST_BATCHED_STATEMENTS: usize = 128;

/// The bytes that an iteration loads, if they fill the memory's queues and leave room for a large group.
const LOADED_BY_A_SINGLE: RangeInclusive<usize> = 16..=32;

/// Iterations that a lane takes at once. Their loads overlap, and they share the cost of starting
/// the lane, which in a short body is as much as the body's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Batch {
    /// In a single loop that loads enough by itself: one iteration, in a group of twice the usual size.
    Single,
    /// In any other single loop: a group's width apart, so that neighbouring lanes stay neighbours.
    Strided,
    /// In a nest: down consecutive rows, so that a stencil uses again what it has loaded.
    Rows,
}

impl Batch {
    /// `None` unless the body is short and straight.
    pub(crate) fn of(kernel: &Kernel) -> Option<Self> {
        let is_straight = !kernel
            .any(|stmt| stmt.is_loop() || matches!(stmt, Stmt::Call(_) | Stmt::Print { .. }));
        let mut loaded = 0;
        kernel.visit(|stmt| match *stmt {
            Stmt::Set(var, Op::Load { array, .. }) if kernel.is_column(array) => {
                loaded += kernel.vars[var.index()].bytes()
            }
            _ => {}
        });
        match kernel.counters.len() {
            _ if !is_straight || kernel.size() > MOST_BATCHED_STATEMENTS => None,
            0 => None,
            1 if LOADED_BY_A_SINGLE.contains(&loaded) && kernel.reductions.is_empty() => {
                Some(Self::Single)
            }
            1 => Some(Self::Strided),
            _ => Some(Self::Rows),
        }
    }

    /// The dimension of the grid that it lies along.
    pub(crate) fn dimension(self) -> usize {
        usize::from(self == Self::Rows)
    }

    /// A warp that spans rows would lose its neighbours. And a lane stops at a fault, so it must take
    /// its iterations in order, which it would not if it also strode along the rows of a batch.
    pub(super) fn suits(self, lanes: [u64; 3], needed_groups: [u64; 3], most_groups: u64) -> bool {
        self != Self::Rows || (lanes[1] == 1 || lanes[0] >= WARP) && needed_groups[0] <= most_groups
    }

    /// The most iterations in one. Each is the fastest of those tried on an H100.
    pub(crate) fn most(self) -> u64 {
        match self {
            Self::Single => 1,
            Self::Strided => 2,
            Self::Rows => 4,
        }
    }
}
