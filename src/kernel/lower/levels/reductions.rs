//! The reductions of a nested loop. Each accumulates in a variable of its own, which starts from
//! the user's and is stored there at the end. So does each element of a small array.

use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Compare, Math, Op, Operand, Stmt, Unary, Var, visit_block};
use crate::kernel::lower::accumulators::Accumulator;
use crate::kernel::lower::elements::{MOST_VARIABLES, Storing, Totals};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::reduction::REDUCIBLE;
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::{Nested, NestedReduction};
use std::rc::Rc;

/// One number that is being reduced.
struct Total {
    syntax: &'static NestedReduction,
    place: Place,
    var: Var,
    shadow: Option<Var>,
}

impl Lowering {
    /// Runs `lower`, which makes the loop, between the start and the end of its reductions.
    pub(super) fn reducing(
        &mut self,
        nested: &'static Nested,
        lower: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let (mut totals, in_place) = (Vec::new(), self.levels.in_place.len());
        let own = nested.reductions.iter().map(|each| self.start_reduction(each, &mut totals));
        let own = own.collect::<Lowered<Vec<_>>>()?;
        self.frame.accumulators.truncate(nested.first_total);
        self.frame.accumulators.extend(own);
        let may_spread = !self.assignments.in_order;
        let combined = |each: &NestedReduction| may_spread.then(|| Binary::of_reduction(&each.op));
        self.frame.combined.truncate(nested.first_total);
        self.frame.combined.extend(nested.reductions.iter().map(combined));
        let first = self.block.len();
        let value = lower(self);
        self.levels.in_place.truncate(in_place);
        let (value, effects) = (value?, Effects::of(&self.block[first..], &self.kernel));
        for total in totals {
            self.check_unseen(&total, &effects)?;
            self.finish_total(total, first)?;
        }
        Ok(value)
    }

    fn start_reduction(
        &mut self,
        syntax: &'static NestedReduction,
        totals: &mut Vec<Total>,
    ) -> Lowered<Accumulator> {
        let place = self.place(&syntax.variable, true).and_then(|place| self.base(&place))?;
        let sums = Binary::of_reduction(&syntax.op) == Binary::Add;
        if syntax.depth == 0 && sums && place.sample().complex_part().is_some() {
            let re = self.field(&place, 0).and_then(|re| self.start_total(syntax, re))?;
            let im = self.field(&place, 1).and_then(|im| self.start_total(syntax, im))?;
            let parts = [re.var, im.var];
            totals.extend([re, im]);
            return Ok(Accumulator::Complex(parts));
        }
        if syntax.depth == 0 {
            let total @ Total { var, shadow, .. } = self.start_total(syntax, place)?;
            totals.push(total);
            return Ok(Accumulator::Scalar { var, shadow });
        }
        let Some((extents, mut elements)) = self.few_elements(&place)? else {
            place.sample().walk(&mut |node| {
                if let Node::Stored(array) = *node {
                    self.levels.in_place.push(array);
                }
                true
            });
            return Ok(Accumulator::Array(Rc::new(Totals::InPlace(place))));
        };
        let is_complex = sums && elements[0].sample().complex_part().is_some();
        if is_complex {
            let parts = elements.into_iter().map(|element| self.part_places(element));
            elements = parts.collect::<Lowered<Vec<_>>>()?.concat();
        }
        let own = elements.into_iter().map(|element| self.start_total(syntax, element));
        let own = own.collect::<Lowered<Vec<_>>>()?;
        let vars = own.iter().map(|total| total.var).collect();
        let shadows = own.iter().map(|total| total.shadow).collect::<Option<_>>();
        let copies = [vars].into_iter().chain(shadows).map(Storing::Variables).collect();
        totals.extend(own);
        Ok(Accumulator::Array(Rc::new(Totals::Apart { extents, part: None, copies, is_complex })))
    }

    /// The extents and the elements of nested arrays, if those are known and few.
    fn few_elements(&mut self, array: &Place) -> Lowered<Option<(Vec<Operand>, Vec<Place>)>> {
        let (mut extents, mut places) = (Vec::new(), vec![array.clone()]);
        while places[0].sample().is_row() {
            let extent = self.len(&places[0])?;
            let len = extent.constant().map_or(0, |len| len.bits() as u64);
            if !(1..=MOST_VARIABLES / places.len() as u64).contains(&len) {
                return Ok(None);
            }
            let each = places.iter().flat_map(|row| (0..len).map(move |k| (row, k)));
            places = each.map(|(row, k)| self.element(row, k.into())).collect::<Lowered<_>>()?;
            extents.push(extent);
        }
        let fits = match places[0].sample().complex_part() {
            Some(_) => 2 * places.len() as u64 <= MOST_VARIABLES,
            None => places[0].sample().is_scalar(),
        };
        Ok((!extents.is_empty() && fits).then_some((extents, places)))
    }

    fn start_total(&mut self, syntax: &'static NestedReduction, place: Place) -> Lowered<Total> {
        let op = Binary::of_reduction(&syntax.op);
        let Some(ty) = self.leaf_type(place.sample().formed()?).filter(|&ty| op.reduces(ty)) else {
            return Err(self.refuse(
                format!(
                    "`{}` has a type that this reduction's operator does not work on",
                    syntax.name
                ),
                REDUCIBLE,
            ));
        };
        let before = self.load_scalar(&place)?;
        let var = self.total_from(before, op)?;
        let may_overflow = ty.is_int() && matches!(op, Binary::Add | Binary::Mul);
        let shadow = (may_overflow && !syntax.wraps && self.overflow_panics()).then(|| {
            let before = self.cast(before, Scalar::F64);
            self.total_from(before, op)
        });
        Ok(Total { syntax, place, var, shadow: shadow.transpose()? })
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
        let Total { syntax, place, var, shadow } = total;
        let result = self.scalar(&Node::Cell(var))?;
        if let Some(shadow) = shadow {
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
