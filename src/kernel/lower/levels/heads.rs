//! The heads of a nested loop. Those that `collapse` joins become one count, whose digits are their positions.

use crate::kernel::builtins::{Items, Run};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Binary, Compare, Op, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Stop};
use crate::kernel::scalar::Scalar;
use crate::kernel::syntax::{Expr, Nested};

impl Lowering {
    /// The whole loop, where `first` is the value of its first head.
    pub(super) fn nested_heads(&mut self, nested: &'static Nested, first: Node) -> Lowered<()> {
        if nested.heads.len() > 1 {
            return self.collapse(nested, first, &[]).map(drop);
        }
        if let Some(range) = self.integer_range(&first)? {
            return self.spread(nested, range, &|_, k| Ok(vec![k.into()])).map(drop);
        }
        let items = Items::open(self, first)?;
        if !items.are_counted() {
            tracing::warn!(target: "acc", line = %self.here(), "this nested loop runs in sequence, because its items can only be found one by one");
            return items.drive(self, &mut |cx, item| cx.nested_trip(nested, vec![item]));
        }
        let run = items.run(self)?;
        self.spread(nested, (0_u64.into(), run.count), &|cx, k| Ok(vec![(run.item)(cx, k)?]))?;
        (run.finish)(self)
    }

    /// The loops from the one over `items` inwards. It gives the effects of their trips.
    fn collapse(
        &mut self,
        nested: &'static Nested,
        items: Node,
        outer: &[&Run<'_>],
    ) -> Lowered<Effects> {
        let items = Items::open(self, items)?;
        if !items.are_repeatable() {
            return Err(self.not_collapsible("has a step such as `map` or `filter`"));
        }
        let run = items.run(self)?;
        let runs = [outer, &[&run]].concat();
        let mut trips = Effects::default();
        if let Some((_, head)) = nested.heads.get(runs.len()) {
            // Like the sequential loop, it computes an inner range only if the outer one has items.
            let any = self.compare(Compare::Ne, run.count, 0_u64.into());
            self.when(any, |cx| cx.inner_head(nested, head, &runs).map(|effects| trips = effects))?;
        } else {
            trips = self.all_positions(nested, &runs)?;
        }
        (run.finish)(self).map(|()| trips)
    }

    /// As `collapse`, for a head that is computed once where the sequential loop computes it many times.
    fn inner_head(
        &mut self,
        nested: &'static Nested,
        head: &'static Expr,
        outer: &[&Run<'_>],
    ) -> Lowered<Effects> {
        let (first, began) = (self.block.len(), self.moment());
        let items = self.expr(head)?;
        let own = Effects::of(&self.block[first..], &self.kernel);
        if own.prints
            || own.sets.iter().any(|&var| self.outlives(var, began))
            || own.stores.iter().any(|&array| self.array_outlives(array, began))
        {
            return Err(self.not_collapsible("has an effect of its own"));
        }
        let trips = self.collapse(nested, items, outer)?;
        let mut moved = own.reads.iter().filter_map(|var| self.atomic_vars.get(var));
        if moved.any(|array| trips.stores.contains(array))
            || !(own.reads.is_disjoint(&trips.sets) && own.loads.is_disjoint(&trips.stores))
        {
            return Err(self.not_collapsible("depends on something that the body changes"));
        }
        Ok(trips)
    }

    fn all_positions(&mut self, nested: &'static Nested, runs: &[&Run<'_>]) -> Lowered<Effects> {
        let mut count = runs[0].count;
        for run in &runs[1..] {
            let fits = self.compute(Scalar::Bool, Op::Fits(Binary::Mul, count, run.count));
            self.check(fits, "this loop has 2^64 iterations or more")?;
            count = self.binary(Binary::Mul, count, run.count);
        }
        if runs.iter().any(|run| run.count == 0_u64.into()) {
            return Ok(Effects::default());
        }
        self.spread(nested, (0_u64.into(), count), &|cx, mut rest: Operand| {
            let mut positions = Vec::new();
            for run in runs[1..].iter().rev() {
                positions.push(cx.binary(Binary::Rem, rest, run.count));
                rest = cx.binary(Binary::Div, rest, run.count);
            }
            let inside = cx.compare(Compare::Lt, rest, runs[0].count);
            cx.tell_proof(inside);
            positions.push(rest);
            runs.iter().zip(positions.into_iter().rev()).map(|(run, k)| (run.item)(cx, k)).collect()
        })
    }

    /// `k * size`, which is known to be at most `limit`: the position of an item in a head.
    pub(crate) fn stride(&mut self, k: Operand, size: Operand, limit: Operand) -> Operand {
        let position = self.binary(Binary::Mul, k, size);
        if self.levels.in_head && size.constant().is_none() {
            let fits = self.compute(Scalar::Bool, Op::Fits(Binary::Mul, k, size));
            self.tell_proof(fits);
            self.note_at_most(position, limit);
        }
        position
    }

    /// Says that `value <= limit` wherever a head makes an item.
    pub(crate) fn note_at_most(&mut self, value: Operand, limit: Operand) {
        if self.levels.in_head && value.constant().is_none() {
            let inside = self.compare(Compare::Le, value, limit);
            self.tell_proof(inside);
        }
    }

    /// Checks what always holds. Where a size is not a constant, the proof could not work it out.
    fn tell_proof(&mut self, fact: Operand) {
        // Only code that is never reached can find it false.
        let _ = self.check(fact, "a nested loop went past its end");
    }

    fn not_collapsible(&self, why: &str) -> Stop {
        self.refuse(
            format!("these loops cannot be collapsed, because the head of one {why}"),
            "lower the `collapse` depth, so that the inner loop runs in sequence inside the outer ones",
        )
    }
}
