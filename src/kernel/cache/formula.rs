//! Turns statements into the steps of a hint: straight code that cannot fault, with no effect.

use crate::kernel::ir::{Binary, Compare, Hint, Op, Operand, Stmt, Var, visit_block};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::{BTreeMap, BTreeSet, HashSet};

pub(crate) struct Formula<'a> {
    /// The kernel's. Each step sets a new one.
    vars: &'a mut Vec<Scalar>,
    steps: Vec<(Var, Op)>,
    /// What stands for each variable that the statements set. `None` if no step can say.
    values: BTreeMap<Var, Option<Operand>>,
}

impl<'a> Formula<'a> {
    pub(crate) fn new(vars: &'a mut Vec<Scalar>) -> Self {
        Self { vars, steps: Vec::new(), values: BTreeMap::new() }
    }

    pub(super) fn step(&mut self, ty: Scalar, op: Op) -> Operand {
        let var = Var(self.vars.len() as u32);
        self.vars.push(ty);
        self.steps.push((var, op));
        Operand::Var(var)
    }

    /// What `operand` holds after the statements so far.
    pub(crate) fn value(&self, operand: Operand) -> Option<Operand> {
        match operand {
            Operand::Var(var) => self.values.get(&var).copied().unwrap_or(Some(operand)),
            Operand::Const(_) => Some(operand),
        }
    }

    pub(super) fn assume(&mut self, var: Var, value: Operand) {
        self.values.insert(var, Some(value));
    }

    /// Adds statements, less their checks and effects. Both arms of a branch are computed.
    pub(crate) fn add(&mut self, block: &[Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::Set(var, op) => self.set(*var, op),
                Stmt::If { condition, then, otherwise } => self.branch(*condition, then, otherwise),
                other => visit_block(std::slice::from_ref(other), &mut |stmt| {
                    if let Stmt::Set(var, _) = stmt {
                        self.values.insert(*var, None);
                    }
                }),
            }
        }
    }

    pub(super) fn set(&mut self, var: Var, op: &Op) {
        let (ty, mut op, mut is_known) = (self.vars[var.index()], op.clone(), true);
        op.each_operand_mut(|operand| match self.value(*operand) {
            Some(value) => *operand = value,
            None => is_known = false,
        });
        match &mut op {
            Op::Binary(Binary::Div | Binary::Rem, _, divisor) if ty.is_int() => {
                let one = Value::int(ty, 1).into();
                let is_safe = self.step(Scalar::Bool, Op::Compare(Compare::Ge, *divisor, one));
                *divisor = self.step(ty, Op::Select(is_safe, *divisor, one));
            }
            Op::Binary(Binary::Shl | Binary::Shr, _, count) => {
                *count =
                    self.step(Scalar::U32, Op::Binary(Binary::And, *count, (ty.bits() - 1).into()));
            }
            _ => {}
        }
        let value = is_known.then(|| self.step(ty, op));
        self.values.insert(var, value);
    }

    fn branch(&mut self, condition: Operand, then: &[Stmt], otherwise: &[Stmt]) {
        let (condition, before) = (self.value(condition), self.values.clone());
        self.add(then);
        let taken = std::mem::replace(&mut self.values, before);
        self.add(otherwise);
        for var in taken.keys().chain(self.values.keys()).copied().collect::<BTreeSet<_>>() {
            let if_taken = taken.get(&var).copied().unwrap_or(Some(Operand::Var(var)));
            let merged = match (condition, if_taken, self.value(Operand::Var(var))) {
                (_, a, b) if a == b => a,
                (Some(condition), Some(a), Some(b)) => {
                    Some(self.step(self.vars[var.index()], Op::Select(condition, a, b)))
                }
                _ => None,
            };
            self.values.insert(var, merged);
        }
    }

    /// Gives `hint` those of the steps that its ranges need.
    pub(crate) fn finish(&self, hint: &mut Hint) {
        let mut needed: HashSet<_> = hint.ranges.iter().flatten().copied().collect();
        hint.steps.clear();
        for (var, op) in self.steps.iter().rev() {
            if needed.contains(&Operand::Var(*var)) {
                op.each_operand(|operand| _ = needed.insert(*operand));
                hint.steps.push((*var, op.clone()));
            }
        }
        hint.steps.reverse();
    }
}
