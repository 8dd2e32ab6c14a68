//! Cleans up after the lowering, which writes the simplest code that is right.

use crate::kernel::ir::eval;
use crate::kernel::ir::{Block, Home, Kernel, Label, Op, Operand, Stmt, Var};
use std::collections::HashMap;
use std::mem;

/// Propagates copies and constants, folds, and removes what has no effect. Claims that can be
/// reached are all kept, and so are the numbers of variables, arrays, messages and procedures.
pub(crate) fn simplify(kernel: &mut Kernel) {
    // Removing a branch can leave a variable with one `Set`, which the next round propagates.
    for _ in 0..4 {
        let before = kernel.size();
        propagate(kernel);
        remove_unused(kernel);
        if kernel.size() == before {
            break;
        }
    }
}

fn propagate(kernel: &mut Kernel) {
    let sets = kernel.set_counts();
    let mut procedures = mem::take(&mut kernel.procedures);
    let mut body = mem::take(&mut kernel.body);
    let mut pass = Propagation {
        kernel,
        sets,
        copies: vec![None; kernel.vars.len()],
        settled: vec![false; kernel.vars.len()],
        scope: Vec::new(),
        exits: HashMap::new(),
    };
    for block in procedures.iter_mut().chain([&mut body]) {
        pass.nested(block);
    }
    (kernel.procedures, kernel.body) = (procedures, body);
}

/// One forward walk. A variable is *settled* from its only `Set` to the end of the block that holds
/// it: control cannot come back to that `Set` without leaving the block, and no procedure calls
/// itself, so the value stays. A copy of a settled variable therefore stays equal to it.
struct Propagation<'a> {
    kernel: &'a Kernel,
    /// How many statements set each variable.
    sets: Vec<u32>,
    /// What to read in place of each settled variable.
    copies: Vec<Option<Operand>>,
    settled: Vec<bool>,
    /// The settled variables, innermost block last.
    scope: Vec<Var>,
    /// How many `Exit`s of each label have been kept.
    exits: HashMap<Label, usize>,
}

impl Propagation<'_> {
    fn nested(&mut self, block: &mut Block) {
        let depth = self.scope.len();
        let stmts = mem::take(block);
        self.append(stmts, block);
        self.leave(depth);
    }

    fn settle(&mut self, var: Var, copy: Option<Operand>) {
        if self.sets[var.index()] == 1 {
            self.settled[var.index()] = true;
            self.copies[var.index()] = copy;
            self.scope.push(var);
        }
    }

    fn leave(&mut self, depth: usize) {
        for var in self.scope.drain(depth..) {
            self.settled[var.index()] = false;
            self.copies[var.index()] = None;
        }
    }

    fn append(&mut self, stmts: Block, out: &mut Block) {
        for mut stmt in stmts {
            if out.last().is_some_and(never_ends) {
                break;
            }
            stmt.substitute(|var| self.copies[var.index()]);
            self.statement(stmt, out);
        }
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Block) {
        match &mut stmt {
            Stmt::Set(var, op) => {
                self.fold(*var, op);
                let copy = match *op {
                    Op::Copy(source) if self.is_stable(source) => Some(source),
                    _ => None,
                };
                self.settle(*var, copy);
            }
            Stmt::Check { holds: Operand::Const(holds), .. } if holds.bits() != 0 => return,
            Stmt::If { condition: Operand::Const(condition), then, otherwise } => {
                let taken = if condition.bits() != 0 { then } else { otherwise };
                return self.append(mem::take(taken), out);
            }
            Stmt::If { then, otherwise, .. } => {
                self.nested(then);
                self.nested(otherwise);
            }
            Stmt::Block(label, body) => {
                let depth = self.scope.len();
                self.append(mem::take(body), body);
                let exits = self.exits.remove(label).unwrap_or(0);
                if exits == drop_final_exits(body, *label) {
                    // Only a block with no early way out has run all of its `Set`s by its end.
                    return out.append(body);
                }
                self.leave(depth);
            }
            Stmt::Exit(label) => *self.exits.entry(*label).or_default() += 1,
            Stmt::Loop(body) => self.nested(body),
            Stmt::Atomic(step) => self.append(mem::take(step), step),
            Stmt::For { var, body, .. } => {
                let depth = self.scope.len();
                self.settle(*var, None);
                self.nested(body);
                self.leave(depth);
            }
            _ => {}
        }
        out.push(stmt);
    }

    /// Whether `operand` keeps its value to the end of the current block.
    fn is_stable(&self, operand: Operand) -> bool {
        match operand {
            Operand::Var(var) => self.settled[var.index()] || self.sets[var.index()] == 0,
            Operand::Const(_) => true,
        }
    }

    fn fold(&self, var: Var, op: &mut Op) {
        let ty = self.kernel.vars[var.index()];
        match *op {
            Op::Math(function, _) if !eval::is_exact(function) => {}
            Op::Cast(a) if self.kernel.type_of(a) == ty => *op = Op::Copy(a),
            Op::Select(Operand::Const(condition), a, b) => {
                *op = Op::Copy(if condition.bits() != 0 { a } else { b })
            }
            _ => {
                if let Some(value) = eval::op(op, ty, Operand::constant) {
                    *op = Op::Copy(Operand::Const(value));
                }
            }
        }
    }
}

/// Whether control plainly never passes from `stmt` to the next statement.
fn never_ends(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Exit(_) | Stmt::Loop(_) => true,
        Stmt::Check { holds: Operand::Const(holds), .. } => holds.bits() == 0,
        Stmt::If { then, otherwise, .. } => {
            [then, otherwise].iter().all(|arm| arm.last().is_some_and(never_ends))
        }
        _ => false,
    }
}

/// Removes the exits to `label` that would get there anyway, and counts them.
fn drop_final_exits(block: &mut Block, label: Label) -> usize {
    match block.last_mut() {
        Some(Stmt::Exit(target)) if *target == label => {
            block.pop();
            1 + drop_final_exits(block, label)
        }
        Some(Stmt::If { then, otherwise, .. }) => {
            drop_final_exits(then, label) + drop_final_exits(otherwise, label)
        }
        Some(Stmt::Block(_, body)) => drop_final_exits(body, label),
        _ => 0,
    }
}

/// Removes the `Set`s and the stores to private arrays on which no effect depends.
fn remove_unused(kernel: &mut Kernel) {
    let used = used_places(kernel);
    let vars = kernel.vars.len();
    let mut keep = |stmt: &Stmt| match stmt {
        Stmt::Set(var, op) => used[var.index()] && *op != Op::Copy(Operand::Var(*var)),
        Stmt::Store { array, .. } => used[vars + array.index()],
        Stmt::If { then, otherwise, .. } => !(then.is_empty() && otherwise.is_empty()),
        Stmt::Block(_, body) | Stmt::For { body, .. } | Stmt::Atomic(body) => !body.is_empty(),
        _ => true,
    };
    for block in kernel.procedures.iter_mut().chain([&mut kernel.body]) {
        retain(block, &mut keep);
    }
}

/// Whether an effect depends on each variable, and then on each array.
fn used_places(kernel: &Kernel) -> Vec<bool> {
    let vars = kernel.vars.len();
    let mut sources = vec![Vec::new(); vars + kernel.arrays.len()];
    let mut pending: Vec<_> = kernel.reductions.iter().map(|r| r.var.index()).collect();
    for (position, array) in kernel.arrays.iter().enumerate() {
        if matches!(array.home, Home::Column { .. } | Home::Total { .. }) {
            pending.push(vars + position);
        }
    }
    kernel.visit(|stmt| {
        let needs = match stmt {
            Stmt::Set(var, _) => &mut sources[var.index()],
            Stmt::Store { array, .. } => &mut sources[vars + array.index()],
            _ => &mut pending,
        };
        if let Stmt::Set(_, Op::Load { array, .. }) = stmt {
            needs.push(vars + array.index());
        }
        stmt.each_read(|var| needs.push(var.index()));
    });
    let mut used = vec![false; sources.len()];
    while let Some(place) = pending.pop() {
        used[place] = true;
        pending.append(&mut sources[place]);
    }
    used
}

/// Filters inner blocks first, so that `keep` sees what is left of them.
fn retain(block: &mut Block, keep: &mut impl FnMut(&Stmt) -> bool) {
    block.retain_mut(|stmt| {
        for inner in stmt.blocks_mut() {
            retain(inner, keep);
        }
        keep(stmt)
    });
}
