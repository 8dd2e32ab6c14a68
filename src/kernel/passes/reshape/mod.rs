//! Other loop nests for the same work, which suit a GPU better and hold for some launches.
//!
//! Each takes one number as a further parameter, which a launch guesses by running a few of the
//! kernel's steps. Added checks say all that the new nest assumes of it. So the new kernel does what
//! the old one does, provided that the launch proves all of its checks and finds no race.

mod deepen;
mod guess;
mod split;
mod steady;

pub(crate) use guess::Guess;

use super::jam::Plan;
use super::registers::is_plain;
use crate::kernel::ir::message::Message;
use crate::kernel::ir::{Block, Compare, Kernel, MessageId, Op, Operand, Stmt};
use crate::kernel::layout::dense_forms;
use crate::kernel::scalar::Scalar;
use crate::kernel::schedule::{Batch, WARP};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reshaping {
    /// Inner loops of this many trips are collapsed into the kernel's own.
    Deepen,
    /// The innermost of the kernel's own loops becomes two, the inner with this many trips.
    Split,
    /// An inner loop has this many trips in every iteration.
    Steady,
}

impl Reshaping {
    /// In the order in which to try them.
    pub(crate) const ALL: [Self; 3] = [Self::Deepen, Self::Split, Self::Steady];

    /// `None` if the kernel is not of that shape, or would gain nothing.
    pub(crate) fn of(self, kernel: &Kernel) -> Option<(Kernel, Guess)> {
        if !kernel.may_regroup() {
            return None;
        }
        let (mut kernel, guess) = match self {
            Self::Deepen => deepen::deepen(kernel),
            Self::Split => split::split(kernel),
            Self::Steady => steady::steady(kernel),
        }?;
        // Deepening takes a nested parallel loop as it does any other.
        if !is_plain(&kernel) {
            return None;
        }
        // The user's word was not for these loops.
        kernel.options.independent = false;
        // In a body that is short enough for batches, a division for each iteration counts.
        let gains = self == Self::Deepen
            || Plan::of(&kernel, &dense_forms(&kernel)).is_some()
            || self == Self::Split
                && (Batch::of(&kernel).is_some() || Self::Steady.of(&kernel).is_some());
        gains.then_some((kernel, guess))
    }

    /// Whether a launch with these trip counts has any use for the number.
    pub(crate) fn suits(self, number: u64, trips: &[u64]) -> bool {
        // A shorter loop would not fill a warp, and is better unrolled.
        match self {
            Self::Deepen => {
                number >= WARP
                    && trips.iter().try_fold(number, |n, &by| n.checked_mul(by)).is_some()
            }
            Self::Split => number >= WARP && trips[trips.len() - 1].is_multiple_of(number),
            Self::Steady => number > 1,
        }
    }

    /// Turns trip counts that it suits into the new kernel's.
    pub(crate) fn recount(self, number: u64, trips: &mut SmallVec<[u64; 4]>) {
        if let (Self::Split, [.., last]) = (self, &mut trips[..]) {
            *last /= number;
        }
        trips.extend((self != Self::Steady).then_some(number));
    }
}

/// Adds a check of something that the new kernel relies on.
fn assume(kernel: &mut Kernel, block: &mut Block, op: Compare, a: Operand, b: Operand) {
    let holds = kernel.compute(block, Scalar::Bool, Op::Compare(op, a, b));
    let message = MessageId(kernel.messages.len() as u32);
    kernel.messages.push(Message {
        line: kernel.line,
        wording: Arc::new(|_| String::new()),
        raise: |_, _| unreachable!("only a launch that has proved this check runs it"),
    });
    block.push(Stmt::Check { holds, message, operands: Vec::new() });
}
