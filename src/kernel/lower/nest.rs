//! A whole construct: what a launch supplies, and the loops around its body.

use super::assigned::{Assigned, Assignments};
use super::flow::reached;
use super::hidden::hide_fields;
use super::place::{Reach, Spot};
use super::{Frame, Head, Lowered, Lowering, Node, Reduced, ReducedArray, Stop};
use crate::error::{Line, Result};
use crate::kernel::arrangement::Arrangement;
use crate::kernel::ir::{Block, CheckSet, Kernel, Op, Operand, Stmt, Var};
use crate::kernel::limits::{check_depth, on_large_stack};
use crate::kernel::passes::scalarise::scalarise;
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Scalar;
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

/// One of a nest's loops that is not parallel.
struct InOrder {
    counter: Var,
    trips: Operand,
    /// Computes its item from the counter.
    item: Block,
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
            let node = hide_fields(input, capture);
            self.captures
                .push(Spot::new(node, if capture.raw { Reach::Raw } else { Reach::Outside }));
        }
        self.start_accumulators(reductions, arrays);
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
}
