//! From syntax and rustc's facts to the IR, by running the program on symbolic values.
//!
//! A struct is a tree of variables, a reference is a place known at compile time plus indices, a
//! closure is its code, and a call is inlined. What remains to be done at run time is the IR.

mod accumulators;
mod arithmetic;
mod assigned;
mod atomic;
mod build;
mod cache;
mod call;
mod called;
mod compare;
mod complex;
mod construct;
mod control;
mod elements;
mod expr;
mod fixed;
mod flow;
mod folds;
mod format;
mod heads;
mod hidden;
mod independent;
mod inputs;
mod levels;
mod ndarray;
mod nest;
mod node;
mod numbers;
mod operator;
mod pattern;
mod place;
mod pointer;
mod private;
mod recursion;
mod transfer;

pub(crate) use accumulators::Reduced;
pub(crate) use assigned::Assigned;
pub(crate) use atomic::may_be_atomic;
pub(crate) use called::Called;
pub(crate) use elements::ReducedArray;
pub(crate) use flow::Exit;
pub(crate) use heads::Head;
pub(crate) use ndarray::NdInput;
pub(crate) use nest::{Compiled, Nest, Sharing};
pub(crate) use node::{Kind, Node};
pub(crate) use operator::range_message;
pub(crate) use place::Place;
pub(crate) use recursion::too_deep;

use super::ir::{Binary, Block, Kernel};
use super::syntax::{Slot, Target};
use super::unit::{Fact, Unit};
use crate::error::{Error, ErrorKind, Line};
use std::collections::HashMap;
use std::rc::Rc;

/// The outcome of lowering something whose value is a `T`.
pub(crate) type Lowered<T = Node> = Result<T, Stop>;

/// Why there is no value.
#[derive(Debug)]
pub(crate) enum Stop {
    /// Control does not get here, so the rest of the enclosing block is not lowered.
    Diverged,
    Refused(Error),
}

/// The state of one loop's lowering.
pub(crate) struct Lowering {
    kernel: Kernel,
    /// The statements of the innermost open block.
    block: Block,
    /// How many statements and labels have been made.
    size: u32,
    frame: Frame,
    line: u32,
    captures: Vec<place::Spot>,
    declared: Vec<(super::unit::Declared, Node)>,
    levels: levels::Levels,
    privates: private::Privates,
    ndarrays: ndarray::NdArrays,
    /// Inside an update that names its element more than once, what the indices have read.
    index_reads: Option<super::ir::effects::Effects>,
    assignments: assigned::Assignments,
    /// The checks in operands of `&&` and `||` that a reduction variable can skip.
    undecided: super::ir::CheckSet,
    /// The variables that `atomic` names, and the arrays that they become.
    atomic_vars: HashMap<super::ir::Var, super::ir::ArrayId>,
    targets: pointer::Targets,
    growth: flow::Growth,
    routines: HashMap<usize, Rc<call::Described>>,
    calls: recursion::Calls,
    called: Vec<Called>,
}

/// One activation of a loop body, routine or closure.
#[derive(Clone)]
struct Frame {
    unit: Rc<Unit>,
    locals: Vec<Option<Node>>,
    /// Where `break` and `continue` go.
    loops: Vec<(Target, Option<Exit>, Option<Exit>)>,
    returns: Option<Exit>,
    /// Those of the reductions that its code can name.
    accumulators: Vec<accumulators::Accumulator>,
    /// For each of those, the operator that combines its partial results, if it has any.
    combined: Vec<Option<Binary>>,
}

impl Frame {
    fn new(unit: Rc<Unit>, locals: usize) -> Self {
        Self {
            unit,
            locals: vec![None; locals],
            loops: Vec::new(),
            returns: None,
            accumulators: Vec::new(),
            combined: Vec::new(),
        }
    }
}

impl Lowering {
    fn here(&self) -> Line {
        Line { file: self.frame.unit.file, line: self.line }
    }

    /// Whether arithmetic overflow panics in the code being lowered.
    pub(crate) fn overflow_panics(&self) -> bool {
        self.frame.unit.checked
    }

    /// Refuses the code at the current line.
    pub(crate) fn refuse(&self, what: impl Into<String>, help: impl Into<String>) -> Stop {
        Stop::Refused(Error::new(ErrorKind::Unsupported, what).at(self.here()).help(help))
    }

    /// Refuses a value that is not what rustc's types promised. That is how a conversion that
    /// lowering cannot see, such as a user's `Deref`, comes to light.
    pub(crate) fn unexpected(&self, wanted: &str, found: &Node) -> Stop {
        self.refuse(
            format!("device code needs {wanted} here, and has {}", found.describe()),
            found.whole_array_help().unwrap_or("a `Deref` or `IntoIterator` of your own does not run on a device: name the field that it leads to"),
        )
    }

    /// Reads the fact in a slot, which the macros made of the kind that `pick` takes.
    fn fact<T>(&self, slot: Slot, pick: impl FnOnce(&Fact) -> Option<T>) -> T {
        pick(&self.frame.unit.facts[slot])
            .expect("a slot holds the kind of fact that its syntax needs")
    }
}
