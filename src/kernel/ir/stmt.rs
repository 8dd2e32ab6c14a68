//! The statements of the IR.

use super::{ArrayId, Binary, Indices, Label, MessageId, Op, Operand, Var};
use crate::error::Line;

pub(crate) type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stmt {
    Set(Var, Op),
    /// The indices are in bounds.
    Store {
        array: ArrayId,
        indices: Indices,
        value: Operand,
        line: Line,
    },
    If {
        condition: Operand,
        then: Block,
        otherwise: Block,
    },
    /// A block that [`Stmt::Exit`] can leave. `break`, `continue` and `return` are all made of it.
    Block(Label, Block),
    /// Continues after the enclosing block of that label, in the same procedure.
    Exit(Label),
    /// Repeats until it is left.
    Loop(Block),
    /// Runs `body` with `var` at each integer of `start..end`. All three have one type, the bounds
    /// are read once, and `var` is neither set in the body nor read after it.
    For {
        var: Var,
        start: Operand,
        end: Operand,
        body: Block,
        /// Set if the trips may run at once.
        spread: Option<Box<Spread>>,
    },
    /// One indivisible step on one element of a 32- or 64-bit number: a `Set` from a `Load` of it,
    /// then `Set`s that read no memory, then a `Store` to it. Any of the three may be absent. Of
    /// the variables that it sets, later code reads only the loaded one. It orders nothing else.
    Atomic(Block),
    /// Unless `holds`, the iteration stops here and the launch faults with the message.
    Check {
        holds: Operand,
        message: MessageId,
        operands: Vec<Operand>,
    },
    /// Writes the message to the host's standard output, or standard error.
    Print {
        message: MessageId,
        operands: Vec<Operand>,
        to_stderr: bool,
    },
    /// Runs one of [`Kernel::procedures`].
    Call(usize),
    /// Waits for all the lanes of a work-group, which then see each other's stores to a [`Home::Group`].
    Barrier,
    /// Does nothing; the race proof reads it.
    Claim(Claim),
    /// Does nothing. A GPU may copy these elements to local memory, for the rest of the block.
    Cache(Vec<Hint>),
}

impl Stmt {
    /// The array and the indices of a load or a store.
    pub(crate) fn access(&self) -> Option<(ArrayId, &Indices)> {
        match self {
            Self::Set(_, Op::Load { array, indices, .. }) | Self::Store { array, indices, .. } => {
                Some((*array, indices))
            }
            _ => None,
        }
    }

    pub(crate) fn is_loop(&self) -> bool {
        matches!(self, Self::For { .. } | Self::Loop(_))
    }

    /// Those of a `For` between constants of up to 64 bits.
    pub(crate) fn constant_trips(&self) -> Option<u64> {
        let Self::For { start: Operand::Const(start), end: Operand::Const(end), .. } = self else {
            return None;
        };
        (start.ty().bits() <= 64).then(|| (end.as_i128() - start.as_i128()).max(0) as u64)
    }
}

/// Elements that are about to be read. Any or all of them may be out of bounds.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Hint {
    /// As the user wrote it.
    pub(crate) name: String,
    /// Those of one sequence, if they are columns.
    pub(crate) arrays: Vec<ArrayId>,
    /// Computes the ranges, in variables that nothing else uses. A load or a length whose indices
    /// are out of bounds is 0 here, and no other step has a precondition.
    pub(crate) steps: Vec<(Var, Op)>,
    /// A `U64` start and end on each leading axis, which wrap below 0. None if no steps can say.
    pub(crate) ranges: Vec<[Operand; 2]>,
}

/// Lets the workers or lanes of a gang share the trips of a [`Stmt::For`]. Running them in sequence
/// is always right, and gives the same result but for the rounding of a float reduction.
///
/// No exit leaves the body. A variable that the body sets, other than a reduction's, carries no
/// value into another trip or out of the loop. No procedure holds a spread loop, and one that the
/// body calls is called from nowhere else.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spread {
    /// Whether the user names a level above `vector`. Spread loops may nest to any depth.
    pub(crate) workers: bool,
    /// Variables that the body reads only to combine something into them, with this operator.
    /// Their values from before the loop count once. [`Kernel::reductions`] are not listed.
    pub(crate) reductions: Vec<(Var, Binary)>,
    /// The private arrays that the body stores to and that outlive a trip, so that lanes share them.
    pub(crate) shared: Vec<ArrayId>,
    /// What the user calls each of `shared`, if the loop names it.
    pub(crate) names: Vec<Option<String>>,
    /// How many of the user's loops it joins. The body starts by dividing the count into their positions.
    pub(crate) collapsed: usize,
    /// Whether it is `auto`: trips that may meet then run in sequence, and are no error.
    pub(crate) optional: bool,
    /// Whether the user vouches that the trips keep apart.
    pub(crate) independent: bool,
    pub(crate) line: Line,
}

/// Says that the Rust code reads, writes or borrows these elements here. Every load from and store
/// to a column lies within a claim that the same iteration has already made.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    /// Columns of one sequence.
    pub(crate) arrays: Vec<ArrayId>,
    /// Single indices, in bounds, on the leading axes.
    pub(crate) indices: Indices,
    /// A start and a length, in bounds, on the next axis. Axes left unnamed are claimed whole.
    pub(crate) span: Option<(Operand, Operand)>,
    /// Whether it is a store or a `&mut` borrow.
    pub(crate) exclusive: bool,
    pub(crate) manner: Manner,
    pub(crate) line: Line,
}

/// How the host makes the access that a [`Claim`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Plain,
    /// Atomically in a launch that needs it to, and otherwise plainly.
    Relaxed,
    Atomic,
}
