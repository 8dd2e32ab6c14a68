//! Runs a kernel once over abstract values, for all of its iterations together.

mod loops;

use super::MemberLen;
use super::accesses::{Accesses, Level};
use super::affine::Affine;
use super::callers::Callers;
use super::hope::Wrapping;
use super::interval::Interval;
use super::region::Extent;
use super::state::{Join, State};
use super::summary::Summary;
use super::survey::Survey;
use super::values::Function;
use crate::kernel::ir::{
    Arguments, ArrayId, Binary, CheckSet, Claim, Home, Kernel, Label, Manner, Op, Operand, Stmt,
    Var,
};
use crate::kernel::scalar::Scalar;
use smallvec::SmallVec;

/// Gives the checks that cannot fail, and what is done to the sequences.
pub(super) fn run<'a>(
    kernel: &'a Kernel,
    summary: &'a Summary,
    arguments: Arguments<'a>,
    member_lens: &'a [MemberLen],
    level: Level,
    wrapping: Wrapping,
) -> (CheckSet, Accesses<'a>) {
    let mut state = State::new(&kernel.vars);
    let mut survey = Survey::new(kernel, &summary.outline, arguments.trips);
    let mut sweeps = Vec::new();
    for (&counter, &trips) in kernel.counters.iter().zip(arguments.trips) {
        let range = Interval::new(0, i128::from(trips) - 1);
        let mut form = Affine::default();
        if trips > 1 {
            let symbol = state.values.unknown(range);
            sweeps.push((symbol, trips.into()));
            form = symbol.into();
        }
        survey.assigned(counter, Some(&form), &state.values.facts);
        state.assign(counter, form, range);
    }
    let workers = sweeps.iter().map(|sweep| sweep.0).collect();
    let mut accesses = Accesses::new(kernel, summary, arguments.lens, level, workers);
    sweeps.into_iter().for_each(|(symbol, trips)| accesses.coverage.sweep(symbol, trips));

    let start = state.mark();
    let mut walk = Walk {
        kernel,
        summary,
        arguments,
        member_lens,
        wrapping,
        state,
        accesses,
        survey,
        blocks: Vec::new(),
        callers: Callers::new(kernel, summary),
    };
    walk.block(&kernel.body);

    // Each procedure is walked once, after all of its callers, and knowing only ranges from them.
    walk.accesses.in_procedure = true;
    for (position, procedure) in kernel.procedures.iter().enumerate().rev() {
        walk.state.undo(start);
        if walk.callers.enter(position, &mut walk.state) {
            walk.block(procedure);
        }
    }
    (walk.survey.finish(arguments, member_lens), walk.accesses)
}

/// Visits each statement at most once. Its methods tell whether control can pass what they visit.
struct Walk<'a> {
    kernel: &'a Kernel,
    summary: &'a Summary,
    arguments: Arguments<'a>,
    member_lens: &'a [MemberLen],
    wrapping: Wrapping,
    state: State<'a>,
    accesses: Accesses<'a>,
    survey: Survey<'a>,
    /// The enclosing blocks, outermost first.
    blocks: Vec<(Label, Join)>,
    callers: Callers<'a>,
}

// The methods that recurse keep their work in methods that do not, so that their frames are small.
impl Walk<'_> {
    fn block(&mut self, block: &[Stmt]) -> bool {
        for stmt in block {
            let live = match stmt {
                Stmt::If { condition, then, otherwise } => self.branch(*condition, then, otherwise),
                Stmt::Block(label, body) => self.labelled(*label, body),
                Stmt::Loop(body) => self.repeat(body),
                Stmt::For { var, start, end, body, spread } => {
                    self.count(*var, *start, *end, body, spread.as_deref())
                }
                _ => self.simple(stmt),
            };
            if !live {
                return false;
            }
        }
        true
    }

    fn branch(&mut self, condition: Operand, then: &[Stmt], otherwise: &[Stmt]) -> bool {
        let condition = self.state.read(condition);
        if let Some(holds) = self.state.values.truth(&condition) {
            return self.block(if holds { then } else { otherwise });
        }
        let mut join = self.state.fork();
        let outer = self.accesses.coverage.enter();
        let live = self.state.values.assume_that(&condition, true).is_ok() && self.block(then);
        let first = (self.accesses.coverage.leave(outer), live);
        if live {
            self.state.arrive(&mut join);
        }
        self.state.undo(join.start);

        let outer = self.accesses.coverage.enter();
        let live =
            self.state.values.assume_that(&condition, false).is_ok() && self.block(otherwise);
        let second = (self.accesses.coverage.leave(outer), live);
        self.accesses.coverage.end_branches([first, second]);
        self.state.merge(join, live, Some(&condition))
    }

    fn labelled(&mut self, label: Label, body: &[Stmt]) -> bool {
        self.blocks.push((label, self.state.fork()));
        let live = self.block(body);
        let (_, join) = self.blocks.pop().expect("pushed above");
        self.accesses.coverage.end_block(self.blocks.len());
        self.state.merge(join, live, None)
    }

    fn simple(&mut self, stmt: &Stmt) -> bool {
        self.survey.statement(stmt);
        match stmt {
            Stmt::Set(var, op) => self.set(*var, op),
            Stmt::Store { array, indices, line, .. } => {
                let indices = self.indices(indices);
                self.accesses.element(&self.state.values, *array, &indices, true, *line);
            }
            Stmt::Atomic(step) => {
                self.accesses.manner = Manner::Atomic;
                self.block(step);
                self.accesses.manner = Manner::Plain;
            }
            Stmt::Claim(claim) => self.claim(claim),
            Stmt::Cache(_) | Stmt::Barrier => {}
            Stmt::Check { holds, message, .. } => {
                let holds = self.state.read(*holds);
                match self.state.values.truth(&holds) {
                    Some(true) => self.survey.proved.insert(*message),
                    Some(false) => return false,
                    None => return self.state.values.assume_that(&holds, true).is_ok(),
                }
            }
            Stmt::Exit(label) => {
                let depth = self.blocks.iter().rposition(|block| block.0 == *label);
                let depth = depth.expect("an exit is inside its block");
                self.state.arrive(&mut self.blocks[depth].1);
                self.accesses.coverage.exit(depth);
                return false;
            }
            Stmt::Call(procedure) => {
                self.callers.call(*procedure, &mut self.state);
                self.accesses.levels.call(&self.state.values, self.kernel, *procedure);
                self.summary.clobbered[*procedure].iter().for_each(|&var| self.state.forget(var));
            }
            Stmt::Print { .. } => {}
            Stmt::If { .. } | Stmt::Block(..) | Stmt::Loop(_) | Stmt::For { .. } => {
                unreachable!("`block` takes the statements that hold others")
            }
        }
        true
    }

    fn exact(&mut self, operand: Operand) -> Affine {
        let form = self.state.read(operand);
        self.state.values.exact(&form, self.kernel.type_of(operand))
    }

    fn indices(&mut self, indices: &[Operand]) -> Vec<Affine> {
        indices.iter().map(|&index| self.exact(index)).collect()
    }

    fn claim(&mut self, claim: &Claim) {
        let one = Operand::Const(1_u64.into());
        let spans = claim.indices.iter().map(|&index| (index, one)).chain(claim.span);
        let extents =
            spans.map(|(start, len)| Extent { start: self.exact(start), len: self.exact(len) });
        let extents: Vec<_> = extents.collect();
        self.accesses.claim(&mut self.state.values, claim, &extents);
    }

    fn set(&mut self, var: Var, op: &Op) {
        let mut indices = Vec::new();
        if let Op::Load { indices: operands, .. } | Op::Len { indices: operands, .. } = op {
            indices = self.indices(operands);
        }
        match (op, indices.first()) {
            (&Op::Load { array, line, .. }, _) => {
                self.accesses.element(&self.state.values, array, &indices, false, line)
            }
            (&Op::Len { sequence, .. }, Some(index)) => {
                self.accesses.measure(&self.state.values, sequence, index)
            }
            _ => {}
        }
        if !self.summary.deciding_vars[var.index()] {
            return self.survey.assigned(var, None, &self.state.values.facts);
        }
        let ty = self.kernel.vars[var.index()];
        let form = self.evaluate(op, indices, ty);
        let form = self.state.values.tidy(form, ty);
        self.survey.assigned(var, Some(&form), &self.state.values.facts);
        // Only a variable that is set twice is ever merged.
        let range = match self.summary.reassigned[var.index()] {
            true => self.state.values.range_of(&form, ty),
            false => Interval::of(ty),
        };
        self.state.assign(var, form, range);
    }

    /// Computes a value that is not a float.
    fn evaluate(&mut self, op: &Op, indices: Vec<Affine>, ty: Scalar) -> Affine {
        let (mut operands, mut from) = (SmallVec::<[Affine; 3]>::new(), None);
        match *op {
            Op::Param(param) => return self.arguments.params[param].as_i128().into(),
            Op::Load { array, .. } => return self.load(array, indices),
            Op::Len { sequence, axis, .. } => return self.len(sequence, axis, indices),
            _ => op.each_operand(|&operand| {
                if !from.get_or_insert(self.kernel.type_of(operand)).is_float() {
                    operands.push(self.state.read(operand));
                }
            }),
        }
        let (values, from) = (&mut self.state.values, from.unwrap_or(ty));
        match (op, &operands[..]) {
            (Op::Copy(_), [a]) => a.clone(),
            (Op::Cast(_), [a]) => values.cast(a, from, ty),
            (&Op::Unary(op, _), [a]) => values.unary(op, a, from),
            (&Op::Binary(op, ..), [a, b]) => {
                if matches!(op, Binary::Div | Binary::Rem) {
                    self.accesses.levels.division(values, a, b, from);
                }
                if self.wrapping == Wrapping::Ignored {
                    values.hope_it_fits(op, a, b, from);
                }
                values.binary(op, a, b, from)
            }
            (&Op::Compare(op, ..), [a, b]) => values.compare(op, a, b, from),
            (&Op::Fits(op, ..), [a, b]) => values.fits(op, a, b, from),
            (Op::Select(..), [c, a, b]) => values.choose(c, a, b, ty, Interval::ALL),
            _ => values.any(ty),
        }
    }

    fn load(&mut self, id: ArrayId, indices: Vec<Affine>) -> Affine {
        let (array, used) = (&self.kernel.arrays[id.index()], &self.summary.arrays[id.index()]);
        let values = &mut self.state.values;
        if used.stored || matches!(array.home, Home::Private { .. }) {
            return values.any(array.ty);
        }
        if let Home::Constant { extents, values: table } = &array.home
            && let Some(value) = position(&indices, extents).and_then(|at| table.get(at))
        {
            return value.as_i128().into();
        }
        let element = values.apply(Function::Load(id), array.ty, indices);
        values.note(&element, used.values);
        element
    }

    fn len(&mut self, sequence: usize, axis: usize, indices: Vec<Affine>) -> Affine {
        let shape = &self.kernel.sequences[sequence].shape;
        let known =
            if axis == 0 { Some(self.arguments.lens[sequence]) } else { shape.axes[axis].fixed };
        if let Some(len) = known.or(MemberLen::find(self.member_lens, sequence, axis)) {
            return i128::from(len).into();
        }
        let len = self.state.values.apply(Function::Len { sequence, axis }, Scalar::U64, indices);
        // Only elements that take no memory can number more than `isize::MAX`.
        if shape.columns.iter().any(|column| column.axis == axis)
            || shape.axes.iter().any(|inner| inner.parent == Some(axis) && inner.fixed.is_none())
        {
            self.state.values.note(&len, Interval::at_most(i64::MAX.into()));
        }
        len
    }
}

/// The row-major position of constant indices.
fn position(indices: &[Affine], extents: &[u64]) -> Option<usize> {
    indices.iter().zip(extents).try_fold(0_usize, |position, (index, &extent)| {
        position.checked_mul(extent as usize)?.checked_add(index.as_constant()?.try_into().ok()?)
    })
}
