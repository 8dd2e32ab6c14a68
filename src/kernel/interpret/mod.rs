//! Runs the IR on the host, one iteration after another, over memory that is laid out as a device's.
//!
//! It is the check device's processor, and the reference for `ACC_COMPARE`. It has no `unsafe`, so
//! a wrong proof or layout panics here where a device would make a stray access.

mod code;
mod likeness;
mod machine;
mod memory;
mod races;

pub(crate) use code::Code;
pub(crate) use likeness::{Likeness, Sides};
pub(crate) use memory::{Image, Mark};
pub(crate) use races::Touch;

use super::ir::{ArrayId, Home, Kernel, MessageId};
use super::layout::Layout;
use super::scalar::Value;
use crate::error::Line;

/// A sequence's image, by position, and its layout there. `None` if the launch does not touch it.
pub(crate) type Placed<'a> = Option<(usize, &'a Layout)>;

/// How the kernel's float sums are made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sums {
    /// As the sequential loop makes them.
    InOrder,
    /// Each iteration's share is added in `f64`, since a long `f32` sum is no reference.
    Accurate,
}

/// What one launch did, apart from its stores.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// One for each of the kernel's reductions.
    pub(crate) totals: Vec<Value>,
    /// For each, the sum of its terms' sizes under [`Sums::Accurate`], and otherwise 0.
    pub(crate) magnitudes: Vec<f64>,
    pub(crate) prints: Vec<Said>,
    /// Why it ended early, if it did.
    pub(crate) stop: Option<Stop>,
}

/// A message with its operands.
#[derive(Debug)]
pub(crate) struct Said {
    pub(crate) iteration: u64,
    pub(crate) message: MessageId,
    pub(crate) operands: Vec<Value>,
}

#[derive(Debug)]
pub(crate) enum Stop {
    Fault(Said),
    /// A load found an element with this mark, at this byte offset.
    Marked {
        element: Element,
        mark: Mark,
        offset: usize,
        line: Line,
    },
    /// Two accesses met under `independent`. The first is the earlier.
    Race {
        element: Element,
        touches: [Touch; 2],
        nested: Option<Line>,
    },
}

#[derive(Debug)]
pub(crate) struct Element {
    pub(crate) array: ArrayId,
    pub(crate) indices: Vec<u64>,
}

impl Element {
    /// As the user would write it, such as `` `cells[3].y[1]` ``.
    pub(crate) fn name(&self, kernel: &Kernel) -> String {
        let (mut name, path) = match kernel.arrays[self.array.index()].home {
            Home::Column { sequence, column } => {
                let sequence = &kernel.sequences[sequence];
                (sequence.name.clone(), sequence.shape.columns[column].path.clone())
            }
            Home::Scratch { sequence, .. } | Home::Total { sequence, .. } => {
                (kernel.sequences[sequence].name.clone(), "[]".repeat(self.indices.len()))
            }
            Home::Private { .. } | Home::Group { .. } | Home::Constant { .. } => {
                unreachable!("these have no marks")
            }
        };
        let mut indices = self.indices.iter();
        for piece in path.split("[]") {
            name += piece;
            name.extend(indices.next().map(|index| format!("[{index}]")));
        }
        format!("`{name}`")
    }
}

/// The sequence and the column whose memory an array is. The one worker's total is its sequence.
fn column_of(home: &Home) -> Option<(usize, usize)> {
    match *home {
        Home::Column { sequence, column } => Some((sequence, column)),
        Home::Total { sequence, .. } => Some((sequence, 0)),
        _ => None,
    }
}
