//! Decides a loop's checks for all of its trips, by making them for its first and its last.
//!
//! An index that only rises or only falls lies between its two ends, provided that no step of it
//! wraps. A step that wraps at neither end wraps nowhere, so that is tested with the checks.

use crate::kernel::ir::{
    ArrayId, Binary, Block, Compare, Home, Kernel, Label, Op, Operand, Stmt, Var, visit_block,
};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::{HashMap, HashSet};
use std::slice::from_ref;

/// The test costs as much as the checks of this many trips.
pub(super) const FEWEST_TRIPS: u64 = 8;

pub(super) struct Test {
    /// It has no effect but to set new variables, and cannot fail.
    pub(super) code: Block,
    /// If this is true after `code`, no check that is `decided` can fail.
    pub(super) holds: Operand,
    /// For each check of the body, in order. Their messages would not do: unrolled trips share them.
    pub(super) decided: Vec<bool>,
}

/// How a value changes from trip to trip.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Motion {
    Still,
    /// By the same amount each time.
    Linear,
    /// In one direction.
    Monotone,
    /// A condition that is true of all trips between two of which it is true.
    Convex,
}

impl Test {
    /// `None` if no check can be decided. The body has no loop and no call, and `label` is unused.
    pub(super) fn of(
        (item, start, end): (Var, Operand, Operand),
        body: &[Stmt],
        kernel: &mut Kernel,
        guarded: &[ArrayId],
        label: Label,
    ) -> Option<Self> {
        let (mut sets, mut changing) = (HashMap::from([(item, 2)]), HashSet::from_iter(guarded));
        visit_block(body, &mut |stmt| match stmt {
            Stmt::Set(var, _) => *sets.entry(*var).or_default() += 1,
            Stmt::Store { array, .. } => _ = changing.insert(array),
            _ => {}
        });
        let ty = kernel.vars[item.index()];
        let mut walk = Walk {
            kernel,
            item,
            sets,
            changing,
            known: HashMap::new(),
            ends: HashMap::new(),
            is_certain: true,
            label,
            code: Vec::new(),
            all: true.into(),
            decided: Vec::new(),
        };
        walk.require(Op::Compare(Compare::Lt, start, end));
        let last = walk.compute(ty, Op::Binary(Binary::Sub, end, Value::int(ty, 1).into()));
        walk.ends.insert(item, [start, last]);
        walk.block(body);

        let Walk { kernel, mut code, all, decided, .. } = walk;
        let holds = kernel.add_var(Scalar::Bool);
        code.push(Stmt::Set(holds, Op::Copy(all)));
        let code = vec![Stmt::Set(holds, Op::Copy(false.into())), Stmt::Block(label, code)];
        decided.contains(&true).then_some(Self { code, holds: Operand::Var(holds), decided })
    }
}

struct Walk<'a> {
    kernel: &'a mut Kernel,
    item: Var,
    /// How many statements of the loop set each variable.
    sets: HashMap<Var, u32>,
    /// The arrays whose elements may change while the loop runs.
    changing: HashSet<&'a ArrayId>,
    /// The variables that this trip has certainly set, and whose values the test can compute.
    known: HashMap<Var, (Motion, &'a Op)>,
    /// The values in the first and the last trip, of those that the test has computed.
    ends: HashMap<Var, [Operand; 2]>,
    /// Whether the first trip gets this far, if the test holds so far.
    is_certain: bool,
    /// Leaves the test, which has then failed.
    label: Label,
    code: Block,
    /// Whether the test holds so far.
    all: Operand,
    decided: Vec<bool>,
}

impl<'a> Walk<'a> {
    /// It stays out of branches, which are often there to skip the trips that would fail.
    fn block(&mut self, block: &'a [Stmt]) {
        for stmt in block {
            match stmt {
                Stmt::Set(var, op) if self.sets[var] == 1 => {
                    if let Some(motion) = self.motion_of(op, self.kernel.vars[var.index()]) {
                        self.known.insert(*var, (motion, op));
                    }
                }
                &Stmt::Check { holds: holds @ Operand::Var(_), .. }
                    if self.motion(holds).is_some() && !self.cuts_short(holds) =>
                {
                    self.at_ends(holds).into_iter().for_each(|end| self.require(Op::Copy(end)));
                    self.decided.push(true);
                }
                Stmt::Block(_, inner) => self.block(inner),
                _ => visit_block(from_ref(stmt), &mut |stmt| {
                    self.is_certain &= !matches!(stmt, Stmt::Exit(_) | Stmt::Check { .. });
                    self.decided.extend(matches!(stmt, Stmt::Check { .. }).then_some(false));
                }),
            }
        }
        for stmt in block {
            if let Stmt::Set(var, _) = stmt {
                self.known.remove(var);
            }
        }
    }

    /// Whether a check is that of a moving index into an array that is too short for many trips.
    fn cuts_short(&self, holds: Operand) -> bool {
        let Operand::Var(var) = holds else { return false };
        matches!(self.known.get(&var), Some((Motion::Convex, Op::Compare(Compare::Lt, _, Operand::Const(len))))
            if len.as_i128() <= FEWEST_TRIPS.into())
    }

    fn motion(&self, operand: Operand) -> Option<Motion> {
        match operand {
            Operand::Var(var) if var == self.item => Some(Motion::Linear),
            Operand::Var(var) if self.sets.contains_key(&var) => Some(self.known.get(&var)?.0),
            _ => Some(Motion::Still),
        }
    }

    fn motion_of(&self, op: &Op, ty: Scalar) -> Option<Motion> {
        use Motion::{Convex, Linear, Monotone, Still};
        // Under `fast_math`, a float need not come out the same twice.
        let is_plain = |ty: Scalar| !ty.is_float() && ty.bits() <= 64;
        let (mut motions, mut from) = (Some(Vec::new()), ty);
        op.each_operand(|&operand| {
            from = self.kernel.type_of(operand);
            match self.motion(operand).filter(|_| is_plain(from)) {
                Some(motion) => motions.iter_mut().for_each(|all| all.push(motion)),
                None => motions = None,
            }
        });
        let motions = motions.filter(|_| is_plain(ty))?;
        if motions.iter().all(|&motion| motion == Still) {
            let changes = matches!(op, Op::Load { array, .. } if self.changing.contains(array)
                || matches!(self.kernel.arrays[array.index()].home, Home::Total { .. }));
            return (!changes && (self.is_certain || !has_precondition(op, ty))).then_some(Still);
        }
        let sum = |a: Motion, b: Motion| match (a, b) {
            (Still, motion @ (Linear | Monotone)) | (motion @ (Linear | Monotone), Still) => {
                Some(motion)
            }
            _ => ((a, b) == (Linear, Linear)).then_some(Linear),
        };
        let product = |a, b| sum(a, b).filter(|_| a == Still || b == Still);
        match (op, &motions[..]) {
            (Op::Copy(_), &[a]) => Some(a),
            (Op::Binary(Binary::And, ..), [Still | Convex, Still | Convex]) => Some(Convex),
            _ if !from.is_int() => None,
            (Op::Cast(_), &[a]) if ty.is_int() => Some(a),
            (Op::Binary(Binary::Add | Binary::Sub, ..), &[a, b]) => sum(a, b),
            (Op::Binary(Binary::Mul, ..), &[a, b]) => product(a, b),
            (Op::Binary(Binary::Min | Binary::Max, ..), &[a, b]) => product(a, b).map(|_| Monotone),
            (Op::Binary(Binary::Div | Binary::Shr, ..), _) if !has_precondition(op, ty) => {
                Some(Monotone)
            }
            (Op::Fits(Binary::Mul, ..), &[a, b]) => product(a, b).map(|_| Convex),
            (Op::Compare(Compare::Ne, ..), _) => None,
            (Op::Fits(..) | Op::Compare(..), &[a, b]) => sum(a, b).map(|_| Convex),
            _ => None,
        }
    }

    /// Adds to the test what computes `operand` in the first trip and in the last.
    fn at_ends(&mut self, operand: Operand) -> [Operand; 2] {
        let var = match operand {
            Operand::Var(var) if self.sets.contains_key(&var) => var,
            _ => return [operand; 2],
        };
        if let Some(&ends) = self.ends.get(&var) {
            return ends;
        }
        let ((motion, op), ty) = (self.known[&var], self.kernel.vars[var.index()]);
        let mut at = |end: usize| {
            let mut op = op.clone();
            op.each_operand_mut(|operand| *operand = self.at_ends(*operand)[end]);
            if has_precondition(&op, ty) {
                let exit = vec![Stmt::Exit(self.label)];
                self.code.push(Stmt::If { condition: self.all, then: Vec::new(), otherwise: exit });
            } else if motion != Motion::Still {
                self.require_exact(&op, ty);
            }
            self.compute(ty, op)
        };
        let first = at(0);
        let ends = [first, if motion == Motion::Still { first } else { at(1) }];
        self.ends.insert(var, ends);
        ends
    }

    /// Requires that `op` give the number that it would if types had no limits.
    fn require_exact(&mut self, op: &Op, ty: Scalar) {
        match *op {
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), a, b) => {
                self.require(Op::Fits(op, a, b))
            }
            Op::Cast(a) => {
                let from = self.kernel.type_of(a);
                let limit = |limit: Value| Value::int(from, limit.as_i128()).into();
                if ty.min().as_i128() > from.min().as_i128() {
                    self.require(Op::Compare(Compare::Ge, a, limit(ty.min())));
                }
                if ty.max().as_i128() < from.max().as_i128() {
                    self.require(Op::Compare(Compare::Le, a, limit(ty.max())));
                }
            }
            _ => {}
        }
    }

    fn require(&mut self, condition: Op) {
        let holds = self.compute(Scalar::Bool, condition);
        self.all = self.compute(Scalar::Bool, Op::Binary(Binary::And, self.all, holds));
    }

    fn compute(&mut self, ty: Scalar, op: Op) -> Operand {
        self.kernel.compute(&mut self.code, ty, op)
    }
}

/// Whether `op` is defined only after some check. It has no float operands.
fn has_precondition(op: &Op, ty: Scalar) -> bool {
    let lies_in = |operand: Operand, range: std::ops::Range<i128>| {
        operand.constant().is_some_and(|value| range.contains(&value.as_i128()))
    };
    match *op {
        Op::Load { .. } | Op::Len { axis: 1.., .. } => true,
        Op::Binary(Binary::Div | Binary::Rem, _, by) => !lies_in(by, 1..i128::MAX),
        Op::Binary(Binary::Shl | Binary::Shr, _, by) => !lies_in(by, 0..ty.bits().into()),
        Op::Cast(_) => ty == Scalar::Char,
        _ => false,
    }
}
