//! A loop that steps through a window tests once that it stays inside, and not at each load.

use super::body::Writer;
use super::frame::VarHome;
use crate::kernel::cache::has_hints;
use crate::kernel::ir::{Binary, Op, Operand, Stmt, Var, visit_block};
use crate::kernel::scalar::Scalar;
use std::collections::HashMap;
use std::{ptr, slice};

/// A longer expression is not followed, since each step could double it.
const LONGEST: usize = 400;

/// A `U64` at a loop's first trip, as C that is valid ahead of the loop.
#[derive(Clone)]
struct AtFirst {
    text: String,
    /// Whether it grows by 1 with each trip. If not, it stays the same.
    moves: bool,
}

/// What is known of one loop's variables.
struct Sweep<'w, 'a> {
    writer: &'w Writer<'a>,
    /// How many of the loop's statements set each.
    sets: HashMap<Var, usize>,
    /// Those that the current trip has certainly set.
    known: HashMap<Var, AtFirst>,
    /// Each load that has one window, with that and the indices into it.
    loads: Vec<(*const Op, usize, Vec<AtFirst>)>,
}

impl Writer<'_> {
    /// Writes `stmt` twice if it is such a loop: to read the windows, and else global memory.
    pub(super) fn split_on_windows(&mut self, stmt: &Stmt) -> bool {
        let Stmt::For { var, start, end, body, .. } = stmt else { return false };
        if self.context.kernel.vars[var.index()] != Scalar::U64 || has_hints(body) {
            return false;
        }
        let (start, end, mut sets) = (self.operand(*start), self.operand(*end), HashMap::new());
        let (mut labels, mut all_loads) = (Vec::new(), Vec::new());
        visit_block(body, &mut |stmt| match stmt {
            Stmt::Set(var, op) => {
                *sets.entry(*var).or_default() += 1;
                all_loads.extend(matches!(op, Op::Load { .. }).then_some(ptr::from_ref(op)));
            }
            Stmt::For { var, .. } => *sets.entry(*var).or_default() += 2,
            Stmt::Block(label, _) => labels.push(*label),
            _ => {}
        });
        let known = HashMap::from([(*var, AtFirst { text: start.clone(), moves: true })]);
        let mut sweep = Sweep { writer: self, sets, known, loads: Vec::new() };
        sweep.block(body);

        let (mut tests, mut decided) = (Vec::new(), self.decided.clone());
        for (load, w, indices) in sweep.loads {
            // A load that does not move is best read once, from global memory.
            let moves = indices.iter().any(|index| index.moves);
            decided.insert(load, moves);
            for (axis, AtFirst { text, moves }) in indices.iter().enumerate().filter(|_| moves) {
                let (first, count) = self.span_of(w, axis);
                let offset = format!("({text} - {first})");
                let rest = if *moves {
                    format!(" && {end} - {start} <= {count} - {offset}")
                } else {
                    String::new()
                };
                super::signature::position(&mut tests, format!("{offset} < {count}{rest}"));
            }
        }
        if tests.is_empty() {
            return false;
        }

        let (outer, outer_labels) =
            (std::mem::replace(&mut self.decided, decided), self.renamed.clone());
        self.open(format!("if ({})", tests.join(" && ")));
        self.block(slice::from_ref(stmt));
        self.depth -= 1;
        self.open("} else");
        self.decided.extend(all_loads.into_iter().map(|load| (load, false)));
        for label in labels {
            self.rename(label);
        }
        self.block(slice::from_ref(stmt));
        self.close();
        (self.decided, self.renamed) = (outer, outer_labels);
        true
    }
}

impl Sweep<'_, '_> {
    fn block(&mut self, block: &[Stmt]) {
        let mut scope = Vec::new();
        for stmt in block {
            match stmt {
                Stmt::Set(_, op @ Op::Load { indices, .. }) => self.load(op, indices),
                Stmt::Set(var, op) if self.sets[var] == 1 && self.is_own(*var) => {
                    self.known.extend(self.op(op).map(|value| (*var, value)));
                    scope.push(var);
                }
                Stmt::If { then, otherwise, .. } => {
                    self.block(then);
                    self.block(otherwise);
                }
                Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For { body, .. } => {
                    self.block(body)
                }
                _ => {}
            }
        }
        scope.into_iter().for_each(|var| _ = self.known.remove(var));
    }

    fn load(&mut self, op: &Op, indices: &[Operand]) {
        let plan = self.writer.plan();
        if let &[w] = plan.windows_for(op)
            && !self.writer.decided.contains_key(&ptr::from_ref(op))
            && let Some(indices) =
                indices[..plan.windows[w].axes].iter().map(|&index| self.operand(index)).collect()
        {
            self.loads.push((op, w, indices));
        }
    }

    /// Whether it is a `U64` that no procedure can set.
    fn is_own(&self, var: Var) -> bool {
        let context = self.writer.context;
        context.kernel.vars[var.index()] == Scalar::U64
            && context.homes[var.index()] != VarHome::Frame
    }

    fn operand(&self, operand: Operand) -> Option<AtFirst> {
        match operand {
            Operand::Var(var) if let Some(known) = self.known.get(&var) => Some(known.clone()),
            Operand::Var(var) if self.sets.contains_key(&var) || !self.is_own(var) => None,
            _ => Some(AtFirst { text: self.writer.operand(operand), moves: false }),
        }
    }

    fn op(&self, op: &Op) -> Option<AtFirst> {
        let (op, a, b) = match *op {
            Op::Copy(a) => return self.operand(a),
            Op::Binary(op, a, b) => (op, self.operand(a)?, self.operand(b)?),
            _ => return None,
        };
        let symbol = match (op, a.moves, b.moves) {
            (Binary::Add, false, _) | (Binary::Add, _, false) => '+',
            (Binary::Sub, _, false) => '-',
            (Binary::Mul, false, false) => '*',
            _ => return None,
        };
        let text = format!("({} {symbol} {})", a.text, b.text);
        (text.len() <= LONGEST).then_some(AtFirst { text, moves: a.moves || b.moves })
    }
}
