//! Comparisons of compound values.

use super::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::syntax::BinOp;
use crate::kernel::unit::Operator;

/// Called with each pair of corresponding parts of two values, in order, until it leaves.
type Pairs<'a> = &'a mut dyn FnMut(&mut Lowering, &Place, &Place) -> Lowered<()>;

impl Lowering {
    /// `*a op *b`, through any references.
    pub(crate) fn compare_places(
        &mut self,
        op: BinOp,
        a: &Place,
        b: &Place,
        operator: Operator,
    ) -> Lowered<Operand> {
        let (a, b) = (self.base(a)?, self.base(b)?);
        if a.sample().formed()?.is_scalar() && b.sample().formed()?.is_scalar() {
            let (a, b) = (self.load_scalar(&a)?, self.load_scalar(&b)?);
            return self.arithmetic(op, a, b);
        }
        let std_trait =
            if matches!(op, BinOp::Eq | BinOp::Ne) { "PartialEq" } else { "PartialOrd" };
        let is_structural = match (a.sample().adt(), b.sample().adt()) {
            (Some(a), Some(b)) => a.derives(std_trait) && (a.id == b.id || a.is_std()),
            (a, b) => a.is_none() && b.is_none(),
        };
        if !is_structural {
            return self.compare_adts(op, &a, &b, operator);
        }
        match op {
            BinOp::Eq => self.equal(&a, &b, false),
            BinOp::Ne => self.equal(&a, &b, false).map(|equal| self.unary(Unary::Not, equal)),
            _ => self.is_in_order(op, &a, &b),
        }
    }

    pub(crate) fn load_scalar(&mut self, place: &Place) -> Lowered<Operand> {
        let value = self.load(place)?;
        self.scalar(&value)
    }

    /// Whether two values are equal, part by part. If `structural`, as for a constant in a
    /// pattern, no `PartialEq` impl has a say.
    pub(super) fn equal(&mut self, a: &Place, b: &Place, structural: bool) -> Lowered<Operand> {
        let (a, b) = (self.base(a)?, self.base(b)?);
        if a.sample().formed()?.is_scalar() {
            return self.compare_places(BinOp::Eq, &a, &b, Operator::Open);
        }
        let result = self.leavable(|cx, decided| {
            let mut require = |cx: &mut Self, a: &Place, b: &Place| {
                let same = if structural {
                    cx.equal(a, b, true)?
                } else {
                    cx.compare_places(BinOp::Eq, a, b, Operator::Open)?
                };
                let differ = cx.unary(Unary::Not, same);
                cx.when(differ, |cx| Err(cx.leave(decided, Node::constant(false))))
            };
            if a.sample().is_row() {
                let (left, right) = (cx.len(&a)?, cx.len(&b)?);
                require(cx, &Place::of(&left.into()), &Place::of(&right.into()))?;
            }
            cx.pairs(&a, &b, &mut require)?;
            Ok(Node::constant(true))
        })?;
        self.scalar(&result)
    }

    /// Fields in order; or tags, then the variant's fields; or elements, then lengths.
    pub(crate) fn pairs(&mut self, a: &Place, b: &Place, visit: Pairs<'_>) -> Lowered<()> {
        let value = |operand: Operand| Place::of(&operand.into());
        match a.sample().formed()?.clone() {
            Node::Record(record)
                if matches!(record.kind, Kind::Tuple | Kind::Struct(_) | Kind::Std("Range")) =>
            {
                (0..record.fields.len()).try_for_each(|position| {
                    let (a, b) = (self.field(a, position)?, self.field(b, position)?);
                    visit(self, &a, &b)
                })
            }
            Node::Choice(choice) if choice.adt.is_some() => {
                let (left, right) = (self.tag(a)?, self.tag(b)?);
                let ranks = (self.variant_rank(a, left), self.variant_rank(b, right));
                visit(self, &value(ranks.0), &value(ranks.1))?;
                let variants = choice.adt.iter().flat_map(|adt| &adt.variants);
                for (tag, variant) in
                    (0_u32..).zip(variants).filter(|(_, variant)| !variant.fields.is_empty())
                {
                    let chosen = self.compare(Compare::Eq, left, tag.into());
                    self.when(chosen, |cx| {
                        (0..variant.fields.len()).try_for_each(|position| {
                            let (a, b) =
                                (cx.payload(a, tag, position)?, cx.payload(b, tag, position)?);
                            visit(cx, &a, &b)
                        })
                    })?;
                }
                Ok(())
            }
            Node::Row(_) => {
                let (left, right) = (self.len(a)?, self.len(b)?);
                let shorter = self.binary(Binary::Min, left, right);
                self.count(0_u64.into(), shorter, |cx, k| {
                    let (a, b) = (cx.element(a, k)?, cx.element(b, k)?);
                    visit(cx, &a, &b)
                })?;
                visit(self, &value(left), &value(right))
            }
            other => Err(self.unexpected("a value that can be compared", &other)),
        }
    }

    /// A number that orders the variants of the enum at `place`.
    fn variant_rank(&mut self, place: &Place, tag: Operand) -> Operand {
        let discriminants: Vec<_> = place
            .sample()
            .adt()
            .iter()
            .flat_map(|adt| &adt.variants)
            .map(|variant| variant.discriminant)
            .collect();
        if discriminants.is_sorted() {
            return tag;
        }
        (0_u32..).zip(&discriminants).fold(tag, |rank, (position, own)| {
            let chosen = self.compare(Compare::Eq, tag, position.into());
            self.select(
                chosen,
                (discriminants.iter().filter(|other| *other < own).count() as u32).into(),
                rank,
            )
        })
    }

    /// Compares values of the user's own types, through a routine.
    fn compare_adts(
        &mut self,
        op: BinOp,
        a: &Place,
        b: &Place,
        operator: Operator,
    ) -> Lowered<Operand> {
        let operands = vec![self.refer(a)?, self.refer(b)?];
        let sides = (a.sample().clone(), b.sample().clone());
        let routine = match operator {
            Operator::Routine(routine) => Some(routine),
            _ => self.overload(op.methods().0, &sides.0, &sides.1),
        };
        if let Some(routine) = routine {
            let result = self.call_routine(routine, operands)?;
            return self.scalar(&result);
        }
        if op == BinOp::Ne {
            return self
                .compare_adts(BinOp::Eq, a, b, Operator::Open)
                .map(|equal| self.unary(Unary::Not, equal));
        }
        if op != BinOp::Eq && self.overload("partial_cmp", &sides.0, &sides.1).is_some() {
            return self.is_in_order(op, a, b);
        }
        let (name, std_trait) =
            (sides.0.describe(), if op == BinOp::Eq { "PartialEq" } else { "PartialOrd" });
        Err(self.refuse(
            format!("comparing {name} calls its `{std_trait}`, which is not a routine"),
            format!("put `#[acc::routine]` on its impl, or derive `{std_trait}` in the same list as `acc::DeepCopy`"),
        ))
    }
}
