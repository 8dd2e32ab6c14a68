//! Operators and indexing: on numbers and slices directly, on the user's types through routines.

use super::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::ir::{Binary, Compare, Operand, Unary};
use crate::kernel::overload::{Overload, Side};
use crate::kernel::scalar::Value;
use crate::kernel::syntax::{BinOp, Expr, Slot};
use crate::kernel::unit::{Fact, Operator, Routine};

impl Lowering {
    /// The macros leave out the slot where an operand is plainly an integer.
    fn operator(&self, slot: Option<Slot>) -> Operator {
        slot.map_or(Operator::Primitive, |slot| {
            self.fact(slot, |fact| {
                if let Fact::Operator(operator) = fact { Some(*operator) } else { None }
            })
        })
    }

    pub(super) fn binary_expr(
        &mut self,
        op: BinOp,
        a: &'static Expr,
        b: &'static Expr,
        slot: Option<Slot>,
    ) -> Lowered {
        let operator = self.operator(slot);
        if op.comparison().is_none() {
            let (a, b) = (self.expr(a)?, self.expr(b)?);
            return self.apply(op, a, b, operator);
        }
        let mut a = self.place(a, false)?;
        // A number is read before the other side runs, which may change it.
        if a.sample().is_scalar() {
            a = Place::of(&self.load(&a)?);
        }
        let b = self.place(b, false)?;
        self.compare_places(op, &a, &b, operator).map(Node::from)
    }

    /// `a op b`, for an operator that is no comparison.
    pub(crate) fn apply(&mut self, op: BinOp, a: Node, b: Node, operator: Operator) -> Lowered {
        if self.peel(&a).1.formed()?.is_scalar() && self.peel(&b).1.formed()?.is_scalar() {
            let (a, b) = (self.scalar(&a)?, self.scalar(&b)?);
            return self.arithmetic(op, a, b).map(Node::from);
        }
        if let Some(adt) = self.complex_among([&a, &b]) {
            return self.apply_complex(&adt, op, &a, &b);
        }
        let routine = self.implementation(op.methods().0, operator, &a, &b)?;
        self.call_routine(routine, vec![a, b])
    }

    pub(super) fn unary_expr(
        &mut self,
        op: Unary,
        a: &'static Expr,
        slot: Option<Slot>,
    ) -> Lowered {
        let a = self.expr(a)?;
        if self.peel(&a).1.formed()?.is_scalar() {
            let a = self.scalar(&a)?;
            return Ok(if op == Unary::Neg { self.negate(a)? } else { self.unary(op, a) }.into());
        }
        if let Some(adt) = self.complex_among([&a, &a]) {
            return self.negate_complex(&adt, &a);
        }
        let routine = self.implementation(
            if op == Unary::Neg { "neg" } else { "not" },
            self.operator(slot),
            &a,
            &a,
        )?;
        self.call_routine(routine, vec![a])
    }

    pub(super) fn compound(
        &mut self,
        op: BinOp,
        target: &'static Expr,
        operand: &'static Expr,
        slot: Option<Slot>,
    ) -> Lowered<()> {
        let operator = self.operator(slot);
        // Rust evaluates the right side first only where both sides are numbers.
        let (place, value) = if matches!(operator, Operator::Primitive) {
            let value = self.expr(operand)?;
            (self.place(target, true)?, value)
        } else {
            (self.place(target, true)?, self.expr(operand)?)
        };
        if place.sample().formed()?.is_scalar() {
            let old = self.load(&place)?;
            if self.peel(&value).1.formed()?.is_scalar() {
                let new = self.apply(op, old, value, operator)?;
                return self.store(&place, new);
            }
        }
        if let Some(adt) = self.complex_among([place.sample(), &value]) {
            let old = self.load(&place)?;
            let new = self.apply_complex(&adt, op, &old, &value)?;
            return self.store(&place, new);
        }
        let routine = self.implementation(op.methods().1, operator, place.sample(), &value)?;
        let this = self.borrow(&place, true)?;
        self.call_routine(routine, vec![this, value]).map(drop)
    }

    fn implementation(
        &self,
        method: &str,
        operator: Operator,
        this: &Node,
        other: &Node,
    ) -> Lowered<fn() -> Routine> {
        if let Operator::Routine(routine) = operator {
            return Ok(routine);
        }
        self.overload(method, this, other).ok_or_else(|| {
            let user = [this, other].map(|side| self.peel(side).1).into_iter().find(|side| !side.is_scalar());
            let user = user.unwrap_or_else(Node::unit);
            self.refuse(
                format!("the operator calls `{method}` for {}, and no routine for that is in sight", user.describe()),
                user.whole_array_help().unwrap_or("put `#[acc::routine]` on the operator's impl; generic code finds an impl whose own parameters are all one number type"),
            )
        })
    }

    /// The registered routine for a standard trait's `method`, on values like these.
    pub(crate) fn overload(
        &self,
        method: &str,
        this: &Node,
        other: &Node,
    ) -> Option<fn() -> Routine> {
        let mut found = Overload::named(method)
            .filter(|overload| self.is_a(this, overload.this) && self.is_a(other, overload.other));
        // `u64` and `usize` look alike here, so two matches are no answer.
        found.next().filter(|_| found.next().is_none())?.routine()
    }

    /// Whether `value` has the type that `side` names.
    pub(crate) fn is_a(&self, value: &Node, (depth, ty): Side) -> bool {
        let (actual, base) = self.peel(value);
        let tuple = |fields: &[Node]| {
            let names: Option<Vec<_>> =
                fields.iter().map(|field| Some(self.leaf_type(field)?.name())).collect();
            names.is_some_and(|names| {
                format!("({})", names.join(", ")) == ty.name.replace("size", "64")
            })
        };
        actual == depth
            && match (base.adt(), base.as_record()) {
                (Some(adt), _) => adt.id == ty.id,
                (_, Some(record)) => matches!(record.kind, Kind::Tuple) && tuple(&record.fields),
                _ => ty.scalar().is_some() && self.leaf_type(&base) == ty.scalar(),
            }
    }

    /// `base[index]`.
    pub(super) fn index_expr(
        &mut self,
        base: &'static Expr,
        index: &'static Expr,
        slot: Option<Slot>,
        exclusive: bool,
    ) -> Lowered<Place> {
        let base = self.place(base, exclusive)?;
        let base = self.base(&base)?;
        if base.sample().is_ndarray() {
            return self.index_ndarray(&base, index);
        }
        let index = self.expr(index)?;
        if base.sample().formed()?.is_row() {
            return self.index(&base, &index);
        }
        let method = if exclusive { "index_mut" } else { "index" };
        let routine = self.implementation(method, self.operator(slot), base.sample(), &index)?;
        let this = self.borrow(&base, exclusive)?;
        let element = self.call_routine(routine, vec![this, index])?;
        self.follow(&element)
    }

    /// The element or sub-slice of a slice, with Rust's checks.
    pub(crate) fn index(&mut self, slice: &Place, index: &Node) -> Lowered<Place> {
        let len = self.len(slice)?;
        if index.formed()?.is_scalar() {
            let index = self.scalar(index)?;
            self.check_index(index, len)?;
            return self.element(slice, index);
        }
        let (start, mut end, inclusive) = self.range_ends(index, len)?;
        let operands = vec![start, end, len];
        let inside = self.compare(if inclusive { Compare::Lt } else { Compare::Le }, end, len);
        self.check_with(inside, operands, range_message)?;
        if inclusive {
            end = self.binary(Binary::Add, end, 1_u64.into());
        }
        let ordered = self.compare(Compare::Le, start, end);
        self.check_with(ordered, vec![start, end, len], range_message)?;
        let count = self.binary(Binary::Sub, end, start);
        self.subslice(slice, start, count)
    }

    pub(super) fn check_index(&mut self, index: Operand, len: Operand) -> Lowered<()> {
        let inside = self.compare(Compare::Lt, index, len);
        self.check_with(inside, vec![len, index], |v| {
            format!(
                "index out of bounds: the len is {} but the index is {}",
                v[0].bits(),
                v[1].bits()
            )
        })
    }

    /// The ends of a range that indexes a slice of `len` elements, and whether it is `..=`.
    pub(crate) fn range_ends(
        &mut self,
        range: &Node,
        len: Operand,
    ) -> Lowered<(Operand, Operand, bool)> {
        let ends = range.as_record().map(|record| (&record.kind, &record.fields[..]));
        Ok(match ends {
            Some((Kind::Std("Range"), [start, end])) => {
                (self.scalar(start)?, self.scalar(end)?, false)
            }
            Some((Kind::Std("RangeInclusive"), [start, end, exhausted])) => {
                let (start, end) = (self.scalar(start)?, self.scalar(end)?);
                let (exhausted, past) =
                    (self.scalar(exhausted)?, self.binary(Binary::Add, end, 1_u64.into()));
                (self.select(exhausted, past, start), end, true)
            }
            Some((Kind::Std("RangeFrom"), [start])) => (self.scalar(start)?, len, false),
            Some((Kind::Std("RangeTo"), [end])) => (0_u64.into(), self.scalar(end)?, false),
            Some((Kind::Std("RangeToInclusive"), [end])) => (0_u64.into(), self.scalar(end)?, true),
            Some((Kind::Std("RangeFull"), [])) => (0_u64.into(), len, false),
            _ => return Err(self.unexpected("an index or a range", range)),
        })
    }
}

/// The panic of a range, from its start, its end and the slice's length.
pub(crate) fn range_message(operands: &[Value]) -> String {
    let [start, end, len] = [0, 1, 2].map(|position| operands[position].bits());
    if start > len {
        format!("range start index {start} out of range for slice of length {len}")
    } else if start > end && end <= len {
        format!("slice index starts at {start} but ends at {end}")
    } else {
        format!("range end index {end} out of range for slice of length {len}")
    }
}
