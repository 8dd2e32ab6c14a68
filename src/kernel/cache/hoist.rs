//! Moves a hint out of a loop whose single trips are not worth staging for. It then names all that
//! lies between what the first trip and the last would have named.

use super::{Formula, has_hints};
use crate::kernel::ir::{
    Binary, Block, Compare, Hint, Kernel, Op, Operand, Stmt, Var, visit_block,
};
use crate::kernel::scalar::{Scalar, Value};

/// A loop of this many trips, over the coordinates of a point say, is as little work as none.
const FEW_TRIPS: u128 = 4;

pub(crate) fn hoist(kernel: &mut Kernel) {
    if has_hints(&kernel.body) {
        out_of_loops(&mut kernel.body, &mut kernel.vars);
    }
}

fn out_of_loops(block: &mut Block, vars: &mut Vec<Scalar>) {
    for mut stmt in std::mem::take(block) {
        match &mut stmt {
            Stmt::If { then, otherwise, .. } => {
                out_of_loops(then, vars);
                out_of_loops(otherwise, vars);
            }
            Stmt::Block(_, body) | Stmt::Loop(body) => out_of_loops(body, vars),
            Stmt::For { var, start, end, body, spread } => {
                out_of_loops(body, vars);
                let mut taken = Vec::new();
                take_hints(body, spread.is_some(), &mut Vec::new(), &mut taken);
                let sweep = Sweep { var: *var, start: *start, end: *end };
                let hints = taken.iter().map(|(before, hint)| sweep.widen(before, hint, vars));
                let hints: Vec<_> = hints.collect();
                block.extend((!hints.is_empty()).then_some(Stmt::Cache(hints)));
            }
            _ => {}
        }
        block.push(stmt);
    }
}

/// Takes the hints that a trip comes to without branching, each with the statements before it.
fn take_hints(
    body: &mut Block,
    is_spread: bool,
    before: &mut Block,
    taken: &mut Vec<(Block, Hint)>,
) {
    for position in 0..body.len() {
        let (stmt, rest) = body[position..].split_first_mut().expect("it is in bounds");
        match stmt {
            Stmt::Cache(hints) if is_spread || !has_long_loop(rest) => {
                taken.extend(hints.drain(..).map(|hint| (before.clone(), hint)));
            }
            Stmt::Block(_, inner) if rest.is_empty() => take_hints(inner, is_spread, before, taken),
            _ if has_hints(rest) => before.push(stmt.clone()),
            _ => break,
        }
    }
    body.retain(|stmt| !matches!(stmt, Stmt::Cache(hints) if hints.is_empty()));
}

fn has_long_loop(block: &[Stmt]) -> bool {
    let mut found = false;
    visit_block(block, &mut |stmt| match stmt {
        Stmt::For { end: Operand::Const(end), .. } if end.bits() <= FEW_TRIPS => {}
        Stmt::For { .. } | Stmt::Loop(_) | Stmt::Call(_) => found = true,
        _ => {}
    });
    found
}

/// The head of a loop.
struct Sweep {
    var: Var,
    start: Operand,
    end: Operand,
}

impl Sweep {
    fn widen(&self, before: &[Stmt], hint: &Hint, vars: &mut Vec<Scalar>) -> Hint {
        let (ty, mut formula) = (vars[self.var.index()], Formula::new(vars));
        let last = formula.step(ty, Op::Binary(Binary::Sub, self.end, Value::int(ty, 1).into()));
        let trips = formula.step(ty, Op::Binary(Binary::Sub, self.end, self.start));
        let trips = formula.step(Scalar::I64, Op::Cast(trips));
        let ends = [self.start, last].map(|trip| {
            formula.assume(self.var, trip);
            formula.add(before);
            hint.steps.iter().for_each(|(var, op)| formula.set(*var, op));
            let ends = hint.ranges.iter().flatten().map(|&end| formula.value(end));
            ends.collect::<Option<Vec<_>>>()
        });
        let mut widened = Hint { ranges: Vec::new(), ..hint.clone() };
        if let [Some(first), Some(last)] = ends {
            for (first, last) in first.chunks(2).zip(last.chunks(2)) {
                widened.ranges.push(union(
                    &mut formula,
                    [first[0], first[1], last[0], last[1]],
                    trips,
                ));
            }
        }
        formula.finish(&mut widened);
        widened
    }
}

/// What spans two ranges, or nothing if so many `trips` would read little of that.
fn union(formula: &mut Formula<'_>, ends: [Operand; 4], trips: Operand) -> [Operand; 2] {
    // A range may start below zero.
    let [start_a, end_a, start_b, end_b] = ends.map(|end| formula.step(Scalar::I64, Op::Cast(end)));
    let mut binary = |op, a, b| formula.step(Scalar::I64, Op::Binary(op, a, b));
    let (start, end) = (binary(Binary::Min, start_a, start_b), binary(Binary::Max, end_a, end_b));
    let (len_a, len_b) = (binary(Binary::Sub, end_a, start_a), binary(Binary::Sub, end_b, start_b));
    let longer = binary(Binary::Max, len_a, len_b);
    let named = binary(Binary::Mul, longer, trips);
    let (most, len) = (binary(Binary::Mul, named, 4_i64.into()), binary(Binary::Sub, end, start));
    let is_dense = formula.step(Scalar::Bool, Op::Compare(Compare::Le, len, most));
    let end = formula.step(Scalar::I64, Op::Select(is_dense, end, start));
    [start, end].map(|end| formula.step(Scalar::U64, Op::Cast(end)))
}
