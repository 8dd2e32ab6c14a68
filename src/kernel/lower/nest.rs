//! The parallel loop itself: its heads, captures and reductions around the body.

use super::assigned::{Assigned, Assignments};
use super::elements::{ReducedArray, Totals};
use super::flow::reached;
use super::node::Record;
use super::place::{Reach, Spot};
use super::{Frame, Lowered, Lowering, Node, Place, Stop};
use crate::error::{Line, Result};
use crate::kernel::arrangement::Arrangement;
use crate::kernel::ir::{Binary, Block, CheckSet, Kernel, Op, Operand, Reduction, Stmt, Var};
use crate::kernel::limits::{check_depth, on_large_stack};
use crate::kernel::passes::scalarise::scalarise;
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::Syntax;
use crate::kernel::types::Ty;
use crate::kernel::unit::{Declared, Unit};
use std::rc::Rc;

/// A parallel loop with its types. A launch supplies the parts of its heads, then the trip counts
/// of those that run in order, then the parts of its captures, then each reduction's seed, then the parts of each reduced array,
/// then the shapes of its `ndarray` arrays.
pub(crate) struct Nest {
    pub(crate) unit: Unit,
    pub(crate) line: Line,
    pub(crate) heads: Vec<Head>,
    pub(crate) sharing: Sharing,
    pub(crate) captures: Vec<Ty>,
    pub(crate) reductions: Vec<Reduced>,
    pub(crate) arrays: Vec<ReducedArray>,
    /// Those of its `ndarray` arrays, or none if each is the usual one.
    pub(crate) arrangements: Vec<Arrangement>,
}

/// Which of a nest's loops run in parallel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    /// This many of the outermost. Each of their iterations runs the others in order.
    Outer(usize),
    /// None, and each has one trip.
    Once,
}

impl Sharing {
    pub(crate) fn loops(self) -> usize {
        if let Self::Outer(loops) = self { loops } else { 0 }
    }
}

/// A nest, lowered.
pub(crate) struct Compiled {
    pub(crate) kernel: Kernel,
    /// Those whose parts a launch must supply last.
    pub(crate) declared: Vec<Declared>,
    /// In the order of their params.
    pub(crate) assigned: Vec<Assigned>,
    /// The checks that, in sequence, the value of a reduction variable might skip.
    pub(crate) undecided: CheckSet,
    pub(crate) called: Vec<super::Called>,
    pub(crate) ndarrays: Vec<super::NdInput>,
}

/// How a loop's item follows from its counter. A head's own parts come before its children's.
#[derive(Clone, Debug)]
pub enum Head {
    /// Integers from a start.
    Range(Scalar),
    /// References to the elements of a slice, and whether they are `&mut`.
    Elements(Ty, bool),
    /// Pieces of a slice: a distance between their starts, their size, and the slice.
    Pieces(Ty, bool),
    /// Item `first + step * k` of another head, in wrapping arithmetic.
    Strided(Box<Head>),
    /// Another head's items, counted from a last position down.
    Reversed(Box<Head>),
    /// Each item after its position.
    Enumerate(Box<Head>),
    /// What the items refer to.
    Copied(Box<Head>),
    /// Pairs of items.
    Zip(Box<Head>, Box<Head>),
}

/// One reduction variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduced {
    pub(crate) ty: Scalar,
    pub(crate) op: Binary,
    /// Whether an `F64` reduction, next in the kernel's list, repeats it approximately.
    /// Partial results wrap, and the shadow tells whether the whole one overflowed.
    pub(crate) shadowed: bool,
    /// Whether it is a sum of complex numbers. A variable's imaginary part is next in the kernel's
    /// list, with the same seed. An array has the parts as its last axis.
    pub(crate) is_complex: bool,
}

impl Reduced {
    /// `None` unless the operator works on such numbers. `checked` says whether an integer result
    /// that overflows panics.
    pub(crate) fn new(ty: Scalar, is_complex: bool, op: Binary, checked: bool) -> Option<Self> {
        let works = if is_complex { op == Binary::Add } else { op.reduces(ty) };
        let shadowed = checked && ty.is_int() && matches!(op, Binary::Add | Binary::Mul);
        works.then_some(Self { ty, op, shadowed, is_complex })
    }

    /// Whether a variable has a second total: a shadow, or an imaginary part.
    pub(crate) fn has_second(self) -> bool {
        self.shadowed || self.is_complex
    }
}

/// One of a nest's loops that is not parallel.
struct InOrder {
    counter: Var,
    trips: Operand,
    /// Computes its item from the counter.
    item: Block,
}

/// Where a reduction gathers.
#[derive(Clone)]
pub(super) enum Accumulator {
    Scalar { var: Var, shadow: Option<Var> },
    Complex([Var; 2]),
    Array(Rc<Totals>),
}

impl Nest {
    /// The nested loops on the lines `in_sequence` are not spread.
    pub(crate) fn lower(self, in_sequence: &[Line]) -> Result<Compiled> {
        on_large_stack(self.line, || self.lower_here(in_sequence.to_vec()))?
    }

    fn lower_here(self, in_sequence: Vec<Line>) -> Result<Compiled> {
        let mut assignments = Assignments::new(self.sharing.loops() == 0);
        loop {
            let mut cx = self.pass(assignments, in_sequence.clone())?;
            match cx.assignments.finish() {
                Err(more) => assignments = *more,
                Ok(assigned) => {
                    check_depth(&cx.kernel)?;
                    simplify(&mut cx.kernel);
                    if scalarise(&mut cx.kernel, &cx.ndarrays.small) {
                        simplify(&mut cx.kernel);
                    }
                    crate::kernel::passes::fast_math::relax(&mut cx.kernel);
                    crate::kernel::cache::hoist(&mut cx.kernel);
                    let declared = cx.declared.into_iter().map(|(handle, _)| handle).collect();
                    return Ok(Compiled {
                        kernel: cx.kernel,
                        declared,
                        assigned,
                        undecided: cx.undecided,
                        called: cx.called,
                        ndarrays: cx.ndarrays.into_inputs(),
                    });
                }
            }
        }
    }

    fn pass(&self, assignments: Assignments, in_sequence: Vec<Line>) -> Result<Lowering> {
        let syntax = Syntax::parse(self.unit.syntax);
        let mut cx = Lowering {
            kernel: Kernel {
                line: self.line,
                options: syntax.options.clone(),
                params: Vec::new(),
                sequences: Vec::new(),
                vars: Vec::new(),
                arrays: Vec::new(),
                counters: Vec::new(),
                reductions: Vec::new(),
                body: Vec::new(),
                procedures: Vec::new(),
                messages: Vec::new(),
            },
            block: Vec::new(),
            size: 0,
            frame: Frame::new(Rc::new(self.unit.clone()), syntax.locals),
            line: self.line.line,
            captures: Vec::new(),
            declared: Vec::new(),
            levels: super::levels::Levels::new(syntax.level, in_sequence),
            assignments,
            undecided: CheckSet::default(),
            atomic_vars: Default::default(),
            privates: Default::default(),
            ndarrays: Default::default(),
            index_reads: None,
            targets: Default::default(),
            growth: Default::default(),
            routines: Default::default(),
            calls: Default::default(),
            called: Vec::new(),
        };
        if self.sharing.loops() < self.heads.len() {
            cx.kernel.options.tiled = 0;
        }
        if let Err(Stop::Refused(error)) = cx.nest(syntax, self) {
            return Err(error);
        }
        cx.kernel.body.append(&mut cx.block);
        cx.line = self.line.line;
        if let Err(Stop::Refused(error)) = cx.check_fixed_fields(&syntax.captures) {
            return Err(error);
        }
        cx.move_atomic_vars();
        cx.spare_copies()?;
        Ok(cx)
    }
}

impl Lowering {
    fn nest(&mut self, syntax: &'static Syntax, nest: &Nest) -> Lowered<()> {
        let Nest { heads, sharing, captures, reductions, arrays, .. } = nest;
        self.stage_assigned();
        let mut sources = syntax.sources.iter().map(String::as_str);
        let mut items = Vec::new();
        for head in &heads[..sharing.loops()] {
            let counter = self.var(Scalar::U64);
            self.kernel.counters.push(counter);
            items.push(self.head_item(head, Operand::Var(counter), &mut sources)?);
        }
        let mut inner = Vec::new();
        for head in &heads[sharing.loops()..] {
            let (counter, mut item) = (self.var(Scalar::U64), Block::new());
            let compute = |cx: &mut Self| cx.head_item(head, Operand::Var(counter), &mut sources);
            items.extend(self.within(&mut item, compute)?);
            inner.push(InOrder { counter, trips: 1_u64.into(), item });
        }
        inner.iter_mut().for_each(|each| each.trips = Operand::Var(self.param(Scalar::U64)));
        for (capture, ty) in syntax.captures.iter().zip(captures) {
            self.assignments.firsts.push(self.kernel.params.len());
            let input = self.input(ty, &capture.name);
            let reduced = capture.reduced.iter().map(|path| (path, REDUCED));
            let node = (reduced.chain(capture.private.iter().map(|path| (path, PRIVATE))))
                .fold(input, |node, (path, why)| hide(&node, path, &capture.name, why));
            self.captures
                .push(Spot::new(node, if capture.raw { Reach::Raw } else { Reach::Outside }));
        }
        for reduced in reductions {
            self.kernel.params.push(reduced.ty);
            let param = self.kernel.params.len() - 1;
            let var = self.reduction(reduced.ty, reduced.op, Op::Param(param));
            if reduced.is_complex {
                let imaginary = self.reduction(reduced.ty, reduced.op, Op::Param(param));
                self.frame.accumulators.push(Accumulator::Complex([var, imaginary]));
                continue;
            }
            let seed = if reduced.op == Binary::Mul { 1.0 } else { 0.0 };
            let shadow = reduced.shadowed.then(|| {
                self.reduction(Scalar::F64, reduced.op, Op::Copy(Value::from(seed).into()))
            });
            self.frame.accumulators.push(Accumulator::Scalar { var, shadow });
        }
        arrays.iter().for_each(|array| self.reduced_array(array));
        let each = reductions.iter().chain(arrays.iter().map(|array| &array.each));
        self.frame.combined = each.map(|reduced| Some(reduced.op)).collect();
        self.supply_shapes(&nest.arrangements);
        let all = self.leavable(|cx, end| {
            cx.frame.loops.push((0, Some(end.clone()), None));
            match sharing {
                Sharing::Once => cx.expr(&syntax.body),
                Sharing::Outer(_) => cx.in_order(syntax, &inner, &items).map(|()| Node::unit()),
            }
        });
        reached(all)?.map_or(Ok(()), |_| self.hand_back_assigned())
    }

    /// These loops around one iteration of the body.
    fn in_order(
        &mut self,
        syntax: &'static Syntax,
        loops: &[InOrder],
        items: &[Node],
    ) -> Lowered<()> {
        let Some((InOrder { counter, trips, item }, inner)) = loops.split_first() else {
            let iteration = self.leavable(|cx, next| {
                cx.frame.loops.push((0, None, Some(next.clone())));
                for (pattern, item) in syntax.params.iter().zip(items) {
                    cx.bind(pattern, item.clone())?;
                }
                cx.expr(&syntax.body)
            });
            return iteration.map(drop);
        };
        self.count(0_u64.into(), *trips, |cx, k| {
            cx.push(Stmt::Set(*counter, Op::Copy(k)));
            cx.block.extend_from_slice(item);
            cx.in_order(syntax, inner, items)
        })
    }

    pub(super) fn reduction(&mut self, ty: Scalar, op: Binary, seed: Op) -> Var {
        let var = self.var(ty);
        self.kernel.reductions.push(Reduction { var, op, seed });
        var
    }

    fn head_item(
        &mut self,
        head: &Head,
        k: Operand,
        sources: &mut dyn Iterator<Item = &str>,
    ) -> Lowered {
        let count = |cx: &mut Self| Operand::Var(cx.param(Scalar::U64));
        let mut slice = |cx: &mut Self, ty| {
            Place::One(Spot::new(cx.input(ty, sources.next().unwrap_or("")), Reach::Raw))
        };
        match head {
            &Head::Range(ty) => {
                sources.next();
                let (start, k) = (Operand::Var(self.param(ty)), self.cast(k, ty));
                Ok(self.binary(Binary::Add, start, k).into())
            }
            Head::Elements(ty, exclusive) => {
                let slice = slice(self, ty);
                let element = self.element(&slice, k)?;
                self.borrow(&element, *exclusive)
            }
            Head::Pieces(ty, exclusive) => {
                let (distance, size) = (count(self), count(self));
                let slice = slice(self, ty);
                let (start, len) = (self.binary(Binary::Mul, k, distance), self.len(&slice)?);
                let rest = self.binary(Binary::Sub, len, start);
                let size = self.binary(Binary::Min, size, rest);
                let piece = self.subslice(&slice, start, size)?;
                self.borrow(&piece, *exclusive)
            }
            Head::Strided(inner) => {
                let (first, step) = (count(self), count(self));
                let offset = self.binary(Binary::Mul, k, step);
                let k = self.binary(Binary::Add, first, offset);
                self.head_item(inner, k, sources)
            }
            Head::Reversed(inner) => {
                let last = count(self);
                let k = self.binary(Binary::Sub, last, k);
                self.head_item(inner, k, sources)
            }
            Head::Enumerate(inner) => {
                Ok(Node::tuple(vec![k.into(), self.head_item(inner, k, sources)?]))
            }
            Head::Copied(inner) => {
                let reference = self.head_item(inner, k, sources)?;
                let place = self.follow(&reference)?;
                self.load(&place)
            }
            Head::Zip(a, b) => Ok(Node::tuple(vec![
                self.head_item(a, k, sources)?,
                self.head_item(b, k, sources)?,
            ])),
        }
    }
}

/// What is wrong with a use of a hidden field, and the way out.
type Why = (&'static str, &'static str);

const REDUCED: Why = (
    "is a reduction variable, and is used outside its own update",
    "its value is not known until the loop ends: use it after the loop",
);
const PRIVATE: Why = (
    "is private, and is used through the struct that holds it",
    "pass the field itself, or make the whole struct private",
);

/// `node` with the field at `path` put out of the body's reach.
fn hide(node: &Node, path: &[String], name: &str, why: Why) -> Node {
    let Some((field, rest)) = path.split_first() else {
        return Node::Absent(Rc::new((format!("`{name}` {}", why.0), why.1)));
    };
    match node {
        Node::Boxed(inner) => Node::Boxed(Rc::new(hide(inner, path, name, why))),
        Node::Borrowed(inner) => Node::Borrowed(Rc::new(hide(inner, path, name, why))),
        Node::Record(record) => {
            let Record { kind, fields } = &**record;
            let (named, name) = (record.position(field), format!("{name}.{field}"));
            let field = |(position, node): (_, &Node)| {
                if named == Some(position) { hide(node, rest, &name, why) } else { node.clone() }
            };
            Node::record(kind.clone(), fields.iter().enumerate().map(field).collect())
        }
        other => other.clone(),
    }
}
