//! The IR: typed three-address code over scalars and arrays of scalars, with structured control flow.
//!
//! Structs, enums, references, closures, iterators and calls are gone by this point. Nothing is
//! implicit: every condition that would panic in Rust is a [`Stmt::Check`] ahead of the operation
//! that needs it, and every operation is defined exactly, for every back end alike.

mod bounded;
mod checks;
pub(crate) mod effects;
pub(crate) mod eval;
pub(crate) mod message;
mod op;
pub(crate) mod options;
pub(crate) mod recipe;
mod stmt;
mod visit;

pub(crate) use checks::{CheckSet, Size};
pub(crate) use op::{Binary, Compare, Indices, Math, Op, Operand, Unary};
pub(crate) use stmt::{Block, Claim, Hint, Manner, Spread, Stmt};
pub(crate) use visit::{any_in, block_size, visit_block, visit_block_mut};

use super::scalar::{Scalar, Value};
use super::shape::Shape;
use crate::error::Line;
use message::Message;
use options::Options;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub(crate) u32);

        impl $name {
            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// A position in [`Kernel::vars`].
    Var;
    /// A position in [`Kernel::arrays`].
    ArrayId;
    /// A position in [`Kernel::messages`]. In a kernel as it was lowered, no two statements share one,
    /// so it names a check too. A pass's copies of a check keep their message.
    MessageId;
    /// The name of one [`Stmt::Block`], unique in its kernel.
    Label;
}

/// One parallel loop nest.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    /// Where the user wrote it.
    pub(crate) line: Line,
    pub(crate) options: Options,
    /// The types of the scalars that each launch supplies.
    pub(crate) params: Vec<Scalar>,
    /// The sequences that each launch supplies. The body need not touch them all.
    pub(crate) sequences: Vec<Sequence>,
    /// Each iteration has its own variables. One that is read before it is set holds an
    /// unspecified value, on which no result depends (the unused payload of an enum, say).
    pub(crate) vars: Vec<Scalar>,
    pub(crate) arrays: Vec<Array>,
    /// One `U64` for each collapsed loop, outermost first. It counts from 0 up to that loop's trip
    /// count, which the launch supplies. The body never sets it.
    pub(crate) counters: Vec<Var>,
    pub(crate) reductions: Vec<Reduction>,
    pub(crate) body: Block,
    /// Blocks that [`Stmt::Call`] runs. They share the body's variables and arrays, take their
    /// arguments in those, and call only procedures that come earlier in this list.
    pub(crate) procedures: Vec<Block>,
    pub(crate) messages: Vec<Message>,
}

impl Kernel {
    pub(crate) fn type_of(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Var(var) => self.vars[var.index()],
            Operand::Const(value) => value.ty(),
        }
    }

    pub(crate) fn is_column(&self, array: ArrayId) -> bool {
        matches!(self.arrays[array.index()].home, Home::Column { .. })
    }

    /// Whether a pass may put its iterations into another nest. A `tile`, a print, an atomic, or an
    /// array whose size a launch decides ties it to the user's.
    pub(crate) fn may_regroup(&self) -> bool {
        let is_scratch =
            |array: &Array| matches!(array.home, Home::Scratch { .. } | Home::Total { .. });
        !self.counters.is_empty()
            && self.options.tiled == 0
            && !self.arrays.iter().any(is_scratch)
            && !self.any(|stmt| matches!(stmt, Stmt::Print { .. } | Stmt::Atomic(_)))
    }

    /// Whether one work-item runs all of an iteration by itself, in one function.
    pub(crate) fn is_flat(&self) -> bool {
        self.procedures.is_empty()
            && !self.any(|stmt| matches!(stmt, Stmt::Cache(_) | Stmt::For { spread: Some(_), .. }))
    }

    /// The arrays that iterations may meet on, if the word of an `independent` is wrong. Unless a
    /// launch proves that they do not, a load of one may give any value that was stored there.
    pub(crate) fn guarded(&self) -> impl Iterator<Item = ArrayId> + use<> {
        let mut stored = std::collections::BTreeSet::new();
        self.visit(|stmt| match stmt {
            Stmt::Store { array, .. } if self.options.independent => _ = stored.insert(*array),
            Stmt::For { body, spread: Some(spread), .. } if spread.independent => {
                stored.extend(effects::Effects::of(body, self).stores)
            }
            _ => {}
        });
        stored.retain(|&array| self.is_column(array));
        stored.into_iter()
    }

    /// Each [`Home::Total`], with its sequence.
    pub(crate) fn totals(&self) -> impl Iterator<Item = (ArrayId, usize)> {
        (0..).map(ArrayId).zip(&self.arrays).filter_map(|(id, array)| match array.home {
            Home::Total { sequence, .. } => Some((id, sequence)),
            _ => None,
        })
    }
}

/// A slice, `Vec` or array of the user's. One that is stored to shares no element with another.
#[derive(Clone, Debug)]
pub(crate) struct Sequence {
    /// As the user wrote it, such as `self.u`.
    pub(crate) name: String,
    pub(crate) shape: Shape,
}

/// Scalars of one type, reached by one `U64` index for each axis.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub(crate) ty: Scalar,
    pub(crate) home: Home,
}

/// Where an [`Array`] lives.
#[derive(Clone, Debug)]
pub(crate) enum Home {
    /// Each iteration has its own, unspecified until stored to. An extent may be 0.
    Private { extents: Vec<u64> },
    /// In a work-group's local memory. Only a kernel that is [jammed](Options::jammed) has one.
    Group { extents: [u64; 2] },
    /// As `Private`, with a first axis that is as long as a sequence. `extents` are the others.
    Scratch { sequence: usize, extents: Vec<u64> },
    /// A [`Reduction`] of each element of a sequence of scalars, which has no other array. Each
    /// worker starts from a copy of the sequence, and the launch leaves the results there.
    Total { sequence: usize, op: Binary },
    /// A read-only table, in row-major order.
    Constant { extents: Vec<u64>, values: Vec<Value> },
    /// A column of a sequence, shared by all iterations. Each column is at most one array.
    Column { sequence: usize, column: usize },
}

/// A variable that keeps its value between the iterations that one worker runs. The result is the
/// workers' last values combined with `op`, in an order fixed by the device and the trip counts.
#[derive(Clone, Debug)]
pub(crate) struct Reduction {
    pub(crate) var: Var,
    /// `Add`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`.
    pub(crate) op: Binary,
    /// What each worker starts from, a `Param` or a constant `Copy`. Combining it any number of
    /// times changes nothing.
    pub(crate) seed: Op,
}

/// What one launch supplies to a [`Kernel`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arguments<'a> {
    /// One for each of [`Kernel::params`].
    pub(crate) params: &'a [Value],
    /// The length of each of [`Kernel::sequences`].
    pub(crate) lens: &'a [u64],
    /// One for each of [`Kernel::counters`]. None is 0, and their product fits a `u64`.
    pub(crate) trips: &'a [u64],
}
