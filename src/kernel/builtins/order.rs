//! `PartialEq`, `PartialOrd`, `Ord` and `Ordering`.
//!
//! The twins are as widely implemented as the traits, and the values tell which impl is meant.

use super::option::SOME;
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place, Stop};
use crate::kernel::scalar::Scalar;
use crate::kernel::shown::Shown;
use crate::kernel::syntax::BinOp;
use crate::kernel::types::TAG;
use crate::kernel::unit::{Callee, Operator};
use crate::kernel::witness::Outline;
use std::cmp::{self, Ordering};

// A *rank* is the position of a variant of `Ordering`, or `UNORDERED`.
pub(super) const LESS: u32 = 0;
pub(super) const EQUAL: u32 = 1;
pub(super) const GREATER: u32 = 2;
const UNORDERED: u32 = 3;

#[acc_offload_macros::builtins(impl<T: cmp::PartialEq<R> + ?Sized, R: ?Sized> T)]
trait PartialEq<R: ?Sized = Self> {
    fn eq(&self, other: &R) -> bool {
        cx.holds(BinOp::Eq, &this, &other).map(Node::from)
    }

    fn ne(&self, other: &R) -> bool {
        cx.holds(BinOp::Ne, &this, &other).map(Node::from)
    }
}

#[acc_offload_macros::builtins(impl<T: cmp::PartialOrd<R> + ?Sized, R: ?Sized> T)]
trait PartialOrd<R: ?Sized = Self> {
    fn partial_cmp(&self, other: &R) -> Option<Ordering> {
        let rank = cx.rank_places("partial_cmp", &Place::of(&this), &Place::of(&other))?;
        let ordered = cx.compare(Compare::Ne, rank, UNORDERED.into());
        let position = cx.binary(Binary::Min, rank, GREATER.into());
        Ok(cx.some_if(ordered, Node::ordering(position)))
    }

    fn lt(&self, other: &R) -> bool {
        cx.holds(BinOp::Lt, &this, &other).map(Node::from)
    }

    fn le(&self, other: &R) -> bool {
        cx.holds(BinOp::Le, &this, &other).map(Node::from)
    }

    fn gt(&self, other: &R) -> bool {
        cx.holds(BinOp::Gt, &this, &other).map(Node::from)
    }

    fn ge(&self, other: &R) -> bool {
        cx.holds(BinOp::Ge, &this, &other).map(Node::from)
    }
}

#[acc_offload_macros::builtins(impl<T: cmp::Ord + ?Sized> T)]
trait Ord {
    fn cmp(&self, other: &Self) -> Ordering {
        cx.rank_places("cmp", &Place::of(&this), &Place::of(&other)).map(Node::ordering)
    }

    #[as_written]
    fn min(self, other: Self) -> Self
    where
        Self: Sized,
    {
        cx.lesser_or_greater(Binary::Min, callee, vec![this, other])
    }

    #[as_written]
    fn max(self, other: Self) -> Self
    where
        Self: Sized,
    {
        cx.lesser_or_greater(Binary::Max, callee, vec![this, other])
    }

    #[as_written]
    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Sized,
    {
        cx.provided_by_ord("clamp", callee, vec![this, min, max], |cx, args| {
            cx.clamped(&args[0], &args[1], &args[2])
        })
    }
}

#[acc_offload_macros::builtins(impl Ordering)]
trait Order: Sized {
    fn is_eq(self) -> bool {
        cx.is_ordered(Compare::Eq, &this).map(Node::from)
    }

    fn is_ne(self) -> bool {
        cx.is_ordered(Compare::Ne, &this).map(Node::from)
    }

    fn is_lt(self) -> bool {
        cx.is_ordered(Compare::Lt, &this).map(Node::from)
    }

    fn is_le(self) -> bool {
        cx.is_ordered(Compare::Le, &this).map(Node::from)
    }

    fn is_gt(self) -> bool {
        cx.is_ordered(Compare::Gt, &this).map(Node::from)
    }

    fn is_ge(self) -> bool {
        cx.is_ordered(Compare::Ge, &this).map(Node::from)
    }

    fn reverse(self) -> Ordering {
        let rank = cx.tag(&Place::of(&this))?;
        Ok(Node::ordering(cx.binary(Binary::Sub, GREATER.into(), rank)))
    }

    fn then(self, other: Ordering) -> Ordering {
        let tied = cx.is_ordered(Compare::Eq, &this)?;
        cx.branch(tied, |_| Ok(other), |_| Ok(this))
    }

    fn then_with<F: FnOnce() -> Ordering>(self, f: F) -> Ordering {
        let tied = cx.is_ordered(Compare::Eq, &this)?;
        cx.branch(tied, |cx| cx.call_once(f, vec![]), |_| Ok(this))
    }
}

impl Node {
    /// The `Ordering` at a position.
    pub(super) fn ordering(rank: Operand) -> Self {
        Self::one_of(Ordering::outline(), rank, vec![Vec::new(); 3])
    }

    /// Whether it is a struct or an enum whose trait impls only a routine can tell.
    pub(super) fn is_users(&self) -> bool {
        self.adt().is_some_and(|adt| !adt.is_std())
    }
}

impl Lowering {
    fn holds(&mut self, op: BinOp, a: &Node, b: &Node) -> Lowered<Operand> {
        self.compare_places(op, &Place::of(a), &Place::of(b), Operator::Open)
    }

    fn is_ordered(&mut self, op: Compare, ordering: &Node) -> Lowered<Operand> {
        self.tag(&Place::of(ordering)).map(|rank| self.compare(op, rank, EQUAL.into()))
    }

    /// How two scalars compare.
    pub(super) fn rank(&mut self, a: Operand, b: Operand) -> Operand {
        let [at_least, above] = [Compare::Ge, Compare::Gt].map(|op| {
            let holds = self.compare(op, a, b);
            self.cast(holds, TAG)
        });
        let rank = self.binary(Binary::Add, at_least, above);
        if !self.type_of(a).is_float() {
            return rank;
        }
        let below = self.compare(Compare::Lt, a, b);
        let not_below = self.compare(Compare::Ne, rank, 0_u32.into());
        let ordered = self.binary(Binary::Or, below, not_below);
        self.select(ordered, rank, UNORDERED.into())
    }

    /// How two values compare under `method`, which is `cmp` or `partial_cmp`.
    pub(super) fn rank_places(&mut self, method: &str, a: &Place, b: &Place) -> Lowered<Operand> {
        let (a, b) = (self.base(a)?, self.base(b)?);
        let (left, right) = (a.sample().formed()?, b.sample().formed()?);
        let std_trait = if method == "partial_cmp" { "PartialOrd" } else { "Ord" };
        let is_derived =
            left.adt().zip(right.adt()).is_some_and(|(a, b)| a.id == b.id && a.derives(std_trait));
        let rank = if !is_derived && (left.is_users() || right.is_users()) {
            let routine =
                self.overload(method, left, right).ok_or_else(|| self.no_order(method, left))?;
            let args = vec![self.refer(&a)?, self.refer(&b)?];
            let result = self.call_routine(routine, args)?;
            if method == "cmp" {
                return self.tag(&Place::of(&result));
            }
            let ordered = self.has_variant(&result, SOME)?;
            let position = |cx: &mut Self| {
                let ordering = cx.contents(&result, SOME)?;
                cx.tag(&Place::of(&ordering)).map(Node::from)
            };
            self.branch(ordered, position, |_| Ok(Node::constant(UNORDERED)))?
        } else if left.is_scalar() {
            let (a, b) = (self.load_scalar(&a)?, self.load_scalar(&b)?);
            self.rank(a, b).into()
        } else {
            self.leavable(|cx, decided| {
                cx.pairs(&a, &b, &mut |cx, a, b| {
                    let rank = cx.rank_places(method, a, b)?;
                    let differ = cx.compare(Compare::Ne, rank, EQUAL.into());
                    cx.when(differ, |cx| Err(cx.leave(decided, rank.into())))
                })?;
                Ok(Node::constant(EQUAL))
            })?
        };
        self.scalar(&rank)
    }

    /// `a op b` for one of the four orderings, as `partial_cmp` decides it.
    pub(crate) fn is_in_order(&mut self, op: BinOp, a: &Place, b: &Place) -> Lowered<Operand> {
        let rank = self.rank_places("partial_cmp", a, b)?;
        let ordered = self.compare(Compare::Ne, rank, UNORDERED.into());
        let holds = self.arithmetic(op, rank, EQUAL.into())?;
        Ok(self.binary(Binary::And, ordered, holds))
    }

    fn no_order(&self, method: &str, value: &Node) -> Stop {
        let std_trait = if method == "partial_cmp" { "PartialOrd" } else { "Ord" };
        self.refuse(
            format!("`{method}` of {} is not a routine", value.describe()),
            format!("put `#[acc::routine]` on the method's impl, or derive `{std_trait}`"),
        )
    }

    /// Calls one of the methods that `Ord` provides, and that the user's impl may replace.
    fn provided_by_ord(
        &mut self,
        method: &str,
        callee: &Callee,
        args: Vec<Node>,
        provided: impl FnOnce(&mut Self, &[Node]) -> Lowered,
    ) -> Lowered {
        let args = args.into_iter().map(|arg| self.coerce(arg, callee.returns.depth()));
        let args = args.collect::<Lowered<Vec<_>>>()?;
        // Types often have a `max` of their own, component by component, and only a path shows which is meant.
        if args[0].is_users() && callee.item.is_none() {
            let what = format!(
                "`.{method}(..)` of {} may mean a method of its own that is not a routine",
                args[0].describe()
            );
            return Err(self.refuse(
                what,
                format!("put `#[acc::routine]` on that method, or write `Ord::{method}(a, ..)`"),
            ));
        }
        if args[0].adt().is_some_and(|adt| !adt.derives("Ord")) {
            if let Some(routine) = self.overload(method, &args[0], &args[1]) {
                return self.call_routine(routine, args);
            }
            // Only in an impl that is a routine is a replacement sure to be seen.
            self.overload("cmp", &args[0], &args[1])
                .ok_or_else(|| self.no_order(method, &args[0]))?;
        }
        provided(self, &args)
    }

    /// `Ord::min` or `Ord::max`. Of two equal values, the first is the lesser.
    pub(super) fn lesser_or_greater(
        &mut self,
        op: Binary,
        callee: &Callee,
        args: Vec<Node>,
    ) -> Lowered {
        let method = if op == Binary::Min { "min" } else { "max" };
        self.provided_by_ord(method, callee, args, |cx, args| {
            let (a, b) = (&args[0], &args[1]);
            if a.is_scalar() {
                let (a, b) = (cx.scalar(a)?, cx.scalar(b)?);
                return Ok(cx.binary(op, a, b).into());
            }
            let descending = cx.holds(BinOp::Lt, b, a)?;
            let (then, otherwise) = if op == Binary::Min { (b, a) } else { (a, b) };
            cx.branch(descending, |_| Ok(then.clone()), |_| Ok(otherwise.clone()))
        })
    }

    fn clamped(&mut self, value: &Node, min: &Node, max: &Node) -> Lowered {
        let ordered = self.holds(BinOp::Le, min, max)?;
        if self.leaf_type(value).is_some_and(|ty| ty != Scalar::Bool) {
            let (value, min, max) = (self.scalar(value)?, self.scalar(min)?, self.scalar(max)?);
            self.check_with(ordered, vec![min, max], |ends| {
                let [min, max] = [ends[0], ends[1]].map(Shown::Scalar);
                format!("min > max. min = {min:?}, max = {max:?}")
            })?;
            let raised = self.binary(Binary::Max, value, min);
            return Ok(self.binary(Binary::Min, raised, max).into());
        }
        self.check(ordered, "assertion failed: min <= max")?;
        let below = self.holds(BinOp::Lt, value, min)?;
        let at_most_max = |cx: &mut Self| {
            let above = cx.holds(BinOp::Gt, value, max)?;
            cx.branch(above, |_| Ok(max.clone()), |_| Ok(value.clone()))
        };
        self.branch(below, |_| Ok(min.clone()), at_most_max)
    }
}
