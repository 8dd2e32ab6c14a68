//! `atomic`. An update's step is lowered twice: without its checks for the indivisible step, and
//! then as it stands, on the value that the step found, for its faults and its result.

use super::place::{Reach, Spot};
use super::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::ir::{
    ArrayId, Binary, Block, Compare, Home, Indices, Manner, Op, Operand, Stmt, Var,
};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::Expr;
use std::collections::HashMap;

/// Whether a type is laid out as a 32- or 64-bit number is.
pub(crate) const fn may_be_atomic<T>() -> bool {
    matches!((size_of::<T>(), align_of::<T>()), (4, 4) | (8, 8))
}

impl Lowering {
    /// A read has no operand, and a write no step.
    pub(super) fn atomic(
        &mut self,
        place: &'static Expr,
        operand: Option<&'static Expr>,
        step: Option<&'static Expr>,
    ) -> Lowered {
        let operand = operand.map(|operand| self.scalar_expr(operand)).transpose()?;
        let place = self.place(place, operand.is_some())?;
        let step = step.map(|step| self.expr(step)).transpose()?.map(|step| Place::of(&step));
        let old = self.each(&place, &mut |cx, spot| cx.atomic_at(spot, operand, step.as_ref()))?;
        let (Some(operand), Some(step)) = (operand, step) else { return Ok(old) };
        let old = self.scalar(&old)?;
        Ok(Node::tuple(vec![old.into(), self.invoke(&step, vec![old.into(), operand.into()])?]))
    }

    /// Gives the old value, or `()` after a write.
    fn atomic_at(
        &mut self,
        spot: &Spot,
        operand: Option<Operand>,
        step: Option<&Place>,
    ) -> Lowered {
        let (place, is_write) = (Place::One(spot.clone()), operand.is_some() && step.is_none());
        let ty =
            self.leaf_type(&spot.node).or(operand.filter(|_| is_write).map(|e| self.type_of(e)));
        let Some(ty) = ty.filter(|ty| matches!(ty.bytes(), 4 | 8) && *ty != Scalar::Char) else {
            spot.node.formed()?;
            return Err(self.refuse(
                "`atomic` needs a 32- or 64-bit integer or float",
                "name one such field, or widen the type",
            ));
        };
        let is_raw = spot.reach == Reach::Raw;
        let spot = &match (&spot.node, operand) {
            (&Node::Captured(var, _), None) => self.staged(var).unwrap_or_else(|| spot.clone()),
            _ => self.in_memory(spot),
        };
        let (array, indices) = match (spot.node.formed(), operand) {
            (Ok(&Node::Stored(array)), _) => (array, spot.indices.clone()),
            (Ok(&Node::Cell(var)), _) => (self.array_for(var), only_element()),
            // It cannot change, or has no value yet.
            (_, None) => return self.load(&place),
            (_, Some(value)) => return self.store(&place, value.into()).map(|()| Node::unit()),
        };
        // Through a reference, the host runs the statements as they stand.
        if is_raw {
            self.claim_as(Manner::Atomic, spot, operand.is_some(), true);
        } else {
            self.claimed(spot, operand.is_some());
        }

        let (old, line) = (self.var(ty), self.here());
        let mut block = vec![Stmt::Set(old, Op::Load { array, indices: indices.clone(), line })];
        if let Some(mut value) = operand {
            if let Some(step) = step {
                value = self.unchecked_step(step, old, value, &mut block)?;
            }
            block.push(Stmt::Store { array, indices, value, line });
        }
        self.push(Stmt::Atomic(block));
        Ok(if is_write { Node::unit() } else { Operand::Var(old).into() })
    }

    /// Adds to `block` the `Set`s that compute the step's value from `old`.
    fn unchecked_step(
        &mut self,
        step: &Place,
        old: Var,
        operand: Operand,
        block: &mut Block,
    ) -> Lowered<Operand> {
        let (mut code, first_var) = (Block::new(), self.kernel.vars.len());
        let value = self.within(&mut code, |cx| {
            let value = cx.invoke(step, vec![Operand::Var(old).into(), operand.into()])?;
            cx.scalar(&value)
        })?;
        // If it always faults, the second lowering does so.
        let Some(value) = value else { return Ok(Operand::Var(old)) };
        let (mut straight, mut values) = (Block::new(), Values::new());
        self.within(&mut straight, |cx| cx.straighten(&code, first_var, &mut values))?;

        let mut varying = vec![Operand::Var(old)];
        for stmt in straight {
            let mut varies = false;
            stmt.each_operand(|operand| varies |= varying.contains(operand));
            match stmt {
                Stmt::Set(var, _) if varies => {
                    varying.push(Operand::Var(var));
                    block.push(stmt);
                }
                _ => self.push(stmt),
            }
        }
        Ok(current(&values, value))
    }

    /// Writes `code` again as `Set`s alone, each defined for any operands. Both arms of a branch
    /// are computed. Only variables from `first_var` on are the code's own.
    fn straighten(&mut self, code: &[Stmt], first_var: usize, values: &mut Values) -> Lowered<()> {
        for stmt in code {
            match stmt {
                Stmt::Check { .. } => {}
                Stmt::Set(var, op)
                    if var.index() >= first_var
                        && !matches!(op, Op::Load { .. } | Op::Len { .. }) =>
                {
                    let mut op = op.clone();
                    op.each_operand_mut(|operand| *operand = current(values, *operand));
                    let value = self.total(op, self.kernel.vars[var.index()]);
                    values.insert(*var, value);
                }
                Stmt::If { condition, then, otherwise } => {
                    let (condition, mut taken) = (current(values, *condition), values.clone());
                    self.straighten(then, first_var, &mut taken)?;
                    self.straighten(otherwise, first_var, values)?;
                    for (var, a) in taken {
                        let b = *values.entry(var).or_insert(a);
                        let value = if a == b { a } else { self.choice(condition, a, b) };
                        values.insert(var, value);
                    }
                }
                _ => return Err(self.not_one_step()),
            }
        }
        Ok(())
    }

    /// The result of `op`, or any value where a check would have stopped it.
    fn total(&mut self, op: Op, ty: Scalar) -> Operand {
        match op {
            Op::Copy(value) => value,
            Op::Binary(op @ (Binary::Div | Binary::Rem), a, b) if ty.is_int() => {
                let nonzero = self.compare(Compare::Ne, b, Value::zero(ty).into());
                let fits = self.quotient_fits(a, b);
                let allowed = self.binary(Binary::And, nonzero, fits);
                let divisor = self.select(allowed, b, self.int_like(b, 1));
                self.binary(op, a, divisor)
            }
            _ => self.compute(ty, op),
        }
    }

    /// `if condition { a } else { b }`, as a minimum or a maximum if it is one: hardware has those.
    fn choice(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        let test = self.block.iter().find_map(|stmt| match *stmt {
            Stmt::Set(var, Op::Compare(op, x, y)) if Operand::Var(var) == condition => {
                Some((op, [x, y]))
            }
            _ => None,
        });
        let takes_greater = match test.filter(|_| self.type_of(a).is_int()) {
            Some((Compare::Gt | Compare::Ge, sides)) if sides == [a, b] || sides == [b, a] => {
                sides[0] == a
            }
            Some((Compare::Lt | Compare::Le, sides)) if sides == [a, b] || sides == [b, a] => {
                sides[0] == b
            }
            _ => return self.select(condition, a, b),
        };
        self.binary(if takes_greater { Binary::Max } else { Binary::Min }, a, b)
    }

    fn not_one_step(&self) -> Stop {
        self.refuse(
            "this atomic update does more than compute one number from two",
            "call a routine that has no loop, table or early `return`, or write the update with an operator",
        )
    }

    /// The array of one element that takes the place of a variable, so that lanes can share it.
    fn array_for(&mut self, var: Var) -> ArrayId {
        if let Some(&array) = self.atomic_vars.get(&var) {
            return array;
        }
        let array =
            self.add_array(self.kernel.vars[var.index()], Home::Private { extents: vec![1] });
        self.levels.births.pass_on(var, array);
        self.atomic_vars.insert(var, array);
        array
    }

    /// Makes the other uses of those variables go to their arrays. All are copies, in or out.
    pub(super) fn move_atomic_vars(&mut self) {
        fn rewrite(block: &mut [Stmt], arrays: &HashMap<Var, ArrayId>, line: crate::error::Line) {
            for stmt in block {
                match *stmt {
                    Stmt::Set(var, Op::Copy(value)) if let Some(&array) = arrays.get(&var) => {
                        *stmt = Stmt::Store { array, indices: only_element(), value, line }
                    }
                    Stmt::Set(to, Op::Copy(Operand::Var(var)))
                        if let Some(&array) = arrays.get(&var) =>
                    {
                        *stmt = Stmt::Set(to, Op::Load { array, indices: only_element(), line })
                    }
                    Stmt::If { ref mut then, ref mut otherwise, .. } => {
                        rewrite(then, arrays, line);
                        rewrite(otherwise, arrays, line);
                    }
                    Stmt::Block(_, ref mut body) | Stmt::Loop(ref mut body) => {
                        rewrite(body, arrays, line)
                    }
                    Stmt::For { ref mut body, ref spread, .. } => {
                        rewrite(body, arrays, spread.as_ref().map_or(line, |spread| spread.line))
                    }
                    _ => {}
                }
            }
        }
        if !self.atomic_vars.is_empty() {
            for block in self.kernel.procedures.iter_mut().chain([&mut self.kernel.body]) {
                rewrite(block, &self.atomic_vars, self.kernel.line);
            }
        }
    }
}

/// What each variable of a step holds at some point in it.
type Values = std::collections::BTreeMap<Var, Operand>;

fn current(values: &Values, operand: Operand) -> Operand {
    match operand {
        Operand::Var(var) => values.get(&var).copied().unwrap_or(operand),
        Operand::Const(_) => operand,
    }
}

fn only_element() -> Indices {
    Indices::from_elem(0_u64.into(), 1)
}
