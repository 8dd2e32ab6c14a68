//! The reductions of a nested loop. Each accumulates in a variable of its own, which starts from
//! the user's and is stored there at the end.

use crate::kernel::effects::Effects;
use crate::kernel::ir::{Binary, Compare, Math, Op, Operand, Stmt, Unary, Var, visit_block};
use crate::kernel::lower::nest::Accumulator;
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::{Nested, NestedReduction};

/// One reduction in progress.
struct Total {
    syntax: &'static NestedReduction,
    place: Place,
    accumulator: Accumulator,
}

impl Lowering {
    /// Runs `lower`, which makes the loop, between the start and the end of its reductions.
    pub(super) fn reducing(
        &mut self,
        nested: &'static Nested,
        lower: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let totals = nested.reductions.iter().map(|reduction| self.start_total(reduction));
        let totals = totals.collect::<Lowered<Vec<_>>>()?;
        self.frame.accumulators.truncate(nested.first_total);
        self.frame.accumulators.extend(totals.iter().map(|total| total.accumulator.clone()));
        let first = self.block.len();
        let value = lower(self)?;
        let effects = Effects::of(&self.block[first..], &self.kernel);
        for total in totals {
            self.check_unseen(&total, &effects)?;
            self.finish_total(total, first)?;
        }
        Ok(value)
    }

    fn start_total(&mut self, syntax: &'static NestedReduction) -> Lowered<Total> {
        let place = self.place(&syntax.variable, true).and_then(|place| self.base(&place))?;
        let op = Binary::of_reduction(&syntax.op);
        let Some(ty) = self.leaf_type(place.sample().formed()?).filter(|&ty| op.reduces(ty)) else {
            return Err(self.refuse(
                format!(
                    "`{}` has a type that this reduction's operator does not work on",
                    syntax.name
                ),
                "reduce into a number or a `bool`, one variable for each",
            ));
        };
        let before = self.load_scalar(&place)?;
        let var = self.total_from(before, op)?;
        let may_overflow = ty.is_int() && matches!(op, Binary::Add | Binary::Mul);
        let shadow = (may_overflow && !syntax.wraps && self.overflow_panics()).then(|| {
            let before = self.cast(before, Scalar::F64);
            self.total_from(before, op)
        });
        let accumulator = Accumulator { var, shadow: shadow.transpose()? };
        Ok(Total { syntax, place, accumulator })
    }

    fn total_from(&mut self, value: Operand, op: Binary) -> Lowered<Var> {
        let var = self.var(self.type_of(value));
        self.levels.totals.insert(var, op);
        self.store(&Place::of(&Node::Cell(var)), value.into()).map(|()| var)
    }

    /// The macros cannot see a use of a field through the struct that holds it.
    fn check_unseen(&self, total: &Total, effects: &Effects) -> Lowered<()> {
        let is_used = |node: &Node| match node.formed() {
            Ok(Node::Cell(var)) => {
                effects.reads.contains(var)
                    || effects.sets.contains(var)
                    || self.atomic_vars.get(var).is_some_and(|array| effects.loads.contains(array))
            }
            Ok(Node::Stored(id)) => effects.loads.contains(id) || effects.stores.contains(id),
            _ => false,
        };
        let is_used = match &total.place {
            Place::One(spot) => is_used(&spot.node),
            Place::Many(_, spots) => spots.iter().any(|(_, spot)| is_used(&spot.node)),
        };
        if !is_used {
            return Ok(());
        }
        Err(self.refuse(
            format!("`{}` is a reduction variable, and may be used outside its own update", total.syntax.name),
            "its value is not known until the loop ends: reduce into a variable of its own, and store that after the loop",
        ))
    }

    /// The operator of the first update of `total`, in the statements from `first` on.
    fn first_update(&self, total: Var, first: usize) -> Binary {
        let mut found = None;
        visit_block(&self.block[first..], &mut |stmt| match *stmt {
            Stmt::Set(_, Op::Binary(op, a, _)) if a == Operand::Var(total) => {
                _ = found.get_or_insert(op)
            }
            _ => {}
        });
        found.unwrap_or(self.levels.totals[&total])
    }

    /// `first` is the loop's position in the current block.
    fn finish_total(&mut self, total: Total, first: usize) -> Lowered<()> {
        let Total { syntax, place, accumulator } = total;
        let result = self.scalar(&Node::Cell(accumulator.var))?;
        if let Some(shadow) = accumulator.shadow {
            // Wrapping moves a result by a multiple of 2^bits, and rounding by far less. A NaN is
            // a product with a zero in it.
            let (exact, wrapped) =
                (self.scalar(&Node::Cell(shadow))?, self.cast(result, Scalar::F64));
            let gap = self.binary(Binary::Sub, exact, wrapped);
            let (gap, bits) = (self.math(Math::Abs, &[gap]), self.type_of(result).bits());
            let overflowed = self.compare(Compare::Ge, gap, 2_f64.powi(bits as i32 - 1).into());
            let fits = self.unary(Unary::Not, overflowed);
            let outer = std::mem::replace(&mut self.line, syntax.line);
            let checked = self.check(fits, self.first_update(shadow, first).overflow_message());
            self.line = outer;
            checked?;
        }
        self.store(&place, result.into())
    }
}
