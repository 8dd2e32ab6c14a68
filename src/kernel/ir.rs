//! The IR: typed three-address code over scalars and arrays of scalars, with structured control flow.
//!
//! Structs, enums, references, closures, iterators and calls are gone by this point. Nothing is
//! implicit: every condition that would panic in Rust is a [`Stmt::Check`] ahead of the operation
//! that needs it, and every operation is defined exactly, for every back end alike.

pub(crate) use super::checks::{CheckSet, Size};
use super::message::Message;
use super::options::Options;
use super::scalar::{Scalar, Value};
use super::shape::Shape;
use crate::error::Line;
use smallvec::SmallVec;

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

    /// The arrays that iterations may meet on, if the word of an `independent` is wrong. Unless a
    /// launch proves that they do not, a load of one may give any value that was stored there.
    pub(crate) fn guarded(&self) -> impl Iterator<Item = ArrayId> + use<> {
        let mut stored = std::collections::BTreeSet::new();
        self.visit(|stmt| match stmt {
            Stmt::Store { array, .. } if self.options.independent => _ = stored.insert(*array),
            Stmt::For { body, spread: Some(spread), .. } if spread.independent => {
                stored.extend(super::effects::Effects::of(body, self).stores)
            }
            _ => {}
        });
        stored.retain(|array| matches!(self.arrays[array.index()].home, Home::Column { .. }));
        stored.into_iter()
    }

    /// Each [`Home::Total`], with its sequence.
    pub(crate) fn totals(&self) -> impl Iterator<Item = (ArrayId, usize)> {
        (0..).map(ArrayId).zip(&self.arrays).filter_map(|(id, array)| match array.home {
            Home::Total { sequence, .. } => Some((id, sequence)),
            _ => None,
        })
    }

    /// Calls `visit` on every statement of the body and the procedures.
    pub(crate) fn visit<'a>(&'a self, mut visit: impl FnMut(&'a Stmt)) {
        for block in self.procedures.iter().chain([&self.body]) {
            visit_block(block, &mut visit);
        }
    }
}

/// Calls `visit` on every statement in `block`, outer before inner. It does not follow calls.
pub(crate) fn visit_block<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks() {
            visit_block(inner, visit);
        }
    }
}

/// As [`visit_block`]. It goes into the blocks that `visit` leaves in a statement.
pub(crate) fn visit_block_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks_mut() {
            visit_block_mut(inner, visit);
        }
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

pub(crate) type Block = Vec<Stmt>;

/// One `U64` for each axis, outermost first.
pub(crate) type Indices = SmallVec<[Operand; 2]>;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Var(Var),
    Const(Value),
}

/// Computes a value of the type of the variable that it is assigned to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Copy(Operand),
    /// One of [`Kernel::params`].
    Param(usize),
    /// `true`. The host relies on the same proofs and finds it false, so nothing may assume either.
    OnDevice,
    Unary(Unary, Operand),
    /// The operands and the result have one type, except that a shift's count is a `U32`.
    Binary(Binary, Operand, Operand),
    /// Compares two scalars of one type as Rust does.
    Compare(Compare, Operand, Operand),
    /// Whether the exact result of an integer `Add`, `Sub` or `Mul` fits the operands' type.
    Fits(Binary, Operand, Operand),
    /// Rust's `as`, between any two of the integers and floats, from `bool` and `char` to the
    /// integers, and from an integer that holds a valid code to `char`.
    Cast(Operand),
    /// The same bits, between a float and the unsigned integer of its size.
    Bits(Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// `a * b + c` of floats, rounded once.
    MulAdd(Operand, Operand, Operand),
    /// A function of one or two floats of the result's type.
    Math(Math, SmallVec<[Operand; 2]>),
    /// The indices are in bounds.
    Load {
        array: ArrayId,
        indices: Indices,
        line: Line,
    },
    /// The `U64` length of an axis, under in-bounds indices on the axes above it. No launch changes it.
    Len {
        sequence: usize,
        axis: usize,
        indices: Indices,
    },
    /// Whether a `U64` index on axis 0 lies in the launch's footprint, so that all of that element
    /// is on the device. Only a pass makes it.
    Touches {
        sequence: usize,
        index: Operand,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    /// Wraps for integers; flips the sign of a float.
    Neg,
    /// Bitwise for integers, logical for `bool`.
    Not,
    /// Of an integer, as a `U32`.
    CountOnes,
    /// Of an integer, as a `U32`.
    LeadingZeros,
}

/// Integer arithmetic wraps. Float arithmetic is IEEE 754 and not contracted, barring `fast_math`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// For integers the divisor is not 0, and it is not `MIN / -1`.
    Div,
    /// As `Div`. For floats it is C's `fmod`.
    Rem,
    /// For integers and `bool`, as are `Or` and `Xor`.
    And,
    Or,
    Xor,
    /// The count is below the type's width.
    Shl,
    /// As `Shl`; arithmetic for signed types.
    Shr,
    /// For any scalar. For floats it is `f64::min`: a NaN loses to a number.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// The `f64` methods of these names. Those up to `Copysign` are exact, the rest within OpenCL's ulps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Math {
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Copysign,
    /// `1.0 / x.sqrt()`. Only `fast_math` makes it.
    InverseSqrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Log2,
    Log10,
    Ln1p,
    Powf,
    Cbrt,
    Hypot,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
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
