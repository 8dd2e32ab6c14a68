//! Expressions, as values and as places.

use super::{Kind, Lowered, Lowering, Node, Place, Stop};
use crate::kernel::builtins;
use crate::kernel::ir::{Operand, Unary};
use crate::kernel::limits::MOST_CONSTANT_BYTES;
use crate::kernel::syntax::{Expr, ExprKind, Slot};
use crate::kernel::unit::{Fact, TypeInfo};

impl Lowering {
    /// Runs `lower` with panics and refusals naming the expression's line.
    fn at_line<T>(
        &mut self,
        expr: &Expr,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let outer = self.line;
        // Line 0 marks an expression that the macros added.
        self.line = if expr.0 == 0 { outer } else { expr.0 };
        self.check_size()?;
        let lowered = lower(self);
        self.line = outer;
        lowered
    }

    pub(super) fn expr(&mut self, expr: &'static Expr) -> Lowered {
        self.at_line(expr, |cx| cx.value_of(expr))
    }

    pub(super) fn exprs(&mut self, exprs: &'static [Expr]) -> Lowered<Vec<Node>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn scalar_expr(&mut self, expr: &'static Expr) -> Lowered<Operand> {
        let value = self.expr(expr)?;
        self.scalar(&value)
    }

    /// The place that `expr` names, or a temporary that holds its value.
    /// `exclusive` says that it will be written or borrowed mutably.
    pub(super) fn place(&mut self, expr: &'static Expr, exclusive: bool) -> Lowered<Place> {
        self.at_line(expr, |cx| match &*expr.1 {
            ExprKind::Local(local) => {
                Ok(Place::of(cx.frame.locals[*local].as_ref().ok_or(Stop::Diverged)?))
            }
            ExprKind::Capture(capture) => Ok(Place::One(cx.captures[*capture].clone())),
            ExprKind::Accumulator(total) => cx.total_place(total),
            ExprKind::Item(slot, capture) => cx.item(*slot, *capture, exclusive),
            ExprKind::Field(base, name) => {
                cx.place(base, exclusive).and_then(|base| cx.named_field(&base, name))
            }
            ExprKind::Index(base, index, slots) => cx.index_expr(
                base,
                index,
                slots.map(|slots| slots[usize::from(exclusive)]),
                exclusive,
            ),
            ExprKind::Deref(pointer) => {
                cx.place(pointer, exclusive).and_then(|pointer| cx.deref(&pointer))
            }
            ExprKind::Relaxed(place) => {
                cx.place(place, exclusive).map(|p| cx.relaxed(p, exclusive))
            }
            ExprKind::Swapped(place) => cx.place(place, exclusive),
            _ => {
                let value = cx.value_of(expr)?;
                Ok(Place::of(&if exclusive { cx.own(value)? } else { value }))
            }
        })
    }

    fn value_of(&mut self, expr: &'static Expr) -> Lowered {
        let unit = |()| Node::unit();
        match &*expr.1 {
            ExprKind::Local(_)
            | ExprKind::Capture(_)
            | ExprKind::Accumulator(_)
            | ExprKind::Item(..)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Relaxed(_)
            | ExprKind::Swapped(_)
            | ExprKind::Deref(_) => self.place(expr, false).and_then(|place| self.load(&place)),
            ExprKind::Number(text, ty) => {
                self.number_type(ty).and_then(|ty| self.literal(&text.0, ty)).map(Node::constant)
            }
            ExprKind::Bool(value) => Ok(Node::constant(*value)),
            ExprKind::Char(value) => Ok(Node::constant(*value)),
            ExprKind::Text(text) => Ok(Node::record(Kind::Text(text), Vec::new())),
            ExprKind::Function(slot) => {
                Ok(Node::record(Kind::Function(self.callee(*slot)), Vec::new()))
            }
            ExprKind::Accumulate(reduction, op, operand) => self
                .expr(operand)
                .and_then(|operand| self.accumulate(reduction, *op, &operand))
                .map(unit),
            ExprKind::ReducedLen(reduction) => self.reduced_len(*reduction),
            ExprKind::SameElement(update) => self.same_element(update),
            ExprKind::Restart(capture, first) => self.restart(*capture, *first).map(unit),
            ExprKind::Tuple(fields) => self.exprs(fields).map(Node::tuple),
            ExprKind::Array(elements) => {
                self.exprs(elements).and_then(|elements| self.array_of(elements))
            }
            ExprKind::Repeat(element, slot) => {
                let len = self
                    .fact(*slot, |fact| if let Fact::Len(len) = fact { Some(*len) } else { None });
                let element = self.expr(element)?;
                self.array_from_fn(len, |_, _| Ok(element.clone()))
            }
            ExprKind::Construct(slot, name, fields, base) => {
                self.construct(*slot, name, fields, base.as_ref())
            }
            ExprKind::Range(start, end, inclusive) => {
                self.range(start.as_ref(), end.as_ref(), *inclusive)
            }
            ExprKind::Borrow(exclusive, place) => {
                self.place(place, *exclusive).and_then(|place| self.borrow(&place, *exclusive))
            }
            ExprKind::Neg(operand, slot) => self.unary_expr(Unary::Neg, operand, *slot),
            ExprKind::Not(operand, slot) => self.unary_expr(Unary::Not, operand, *slot),
            ExprKind::Binary(op, a, b, slot) => self.binary_expr(*op, a, b, *slot),
            ExprKind::And(a, b) => self.short_circuit(true, a, b),
            ExprKind::Or(a, b) => self.short_circuit(false, a, b),
            ExprKind::Assign(target, value) => {
                let (value, place) = (self.expr(value)?, self.place(target, true)?);
                let value = self.coerce(value, self.peel(place.sample()).0)?;
                self.store(&place, value).map(unit)
            }
            ExprKind::Compound(op, target, operand, slot) => {
                self.compound(*op, target, operand, *slot).map(unit)
            }
            ExprKind::Atomic(place, operand, step) => {
                self.atomic(place, operand.as_ref(), step.as_ref())
            }
            ExprKind::Cast(operand, ty) => self.cast_expr(operand, ty),
            ExprKind::Coerce(value, depth) => {
                self.expr(value).and_then(|value| self.coerce(value, *depth))
            }
            ExprKind::CoerceTo(value, slot) => {
                self.expr(value).and_then(|value| self.coerce(value, self.slot_type(*slot).depth()))
            }
            ExprKind::Block(stmts, tail) => self.block_expr(stmts, tail.as_ref()),
            ExprKind::Labelled(target, body) => self.breakable(*target, |cx| cx.expr(body)),
            ExprKind::If(condition, then, otherwise) => {
                self.if_expr(condition, then, otherwise.as_ref())
            }
            ExprKind::Let(..) => unreachable!("rustc allows `let` only in conditions"),
            ExprKind::Match(scrutinee, arms) => self.match_expr(scrutinee, arms),
            ExprKind::Loop(target, body) => self.while_expr(*target, None, body),
            ExprKind::While(target, condition, body) => {
                self.while_expr(*target, Some(condition), body)
            }
            ExprKind::For(target, pattern, items, body) => {
                self.for_expr(*target, pattern, items, body)
            }
            ExprKind::Nested(nested) => self.nested_loop(nested),
            ExprKind::Break(target, value) => self.break_expr(*target, value.as_ref()),
            ExprKind::Continue(target) => Err(self.continue_expr(*target)),
            ExprKind::Return(value) => {
                self.optional(value.as_ref()).and_then(|value| Err(self.return_value(value)))
            }
            ExprKind::Try(operand, slot) => self.try_expr(operand, *slot),
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::Call(slot, args) => {
                self.exprs(args).and_then(|values| self.call_with(self.callee(*slot), args, values))
            }
            ExprKind::Method(slot, receiver, args) => {
                self.method(self.callee(*slot), receiver, args)
            }
            ExprKind::Invoke(function, args) => {
                let function = self.place(function, false)?;
                self.exprs(args).and_then(|args| self.invoke(&function, args))
            }
            ExprKind::Cache(cached) => self.cache(cached).map(unit),
            ExprKind::Panic(format) => Err(self.panic_expr(format)),
            ExprKind::Print(format, to_stderr) => self.print_expr(format, *to_stderr).map(unit),
        }
    }

    /// The value of an expression that may be left out, as after `return`.
    pub(super) fn optional(&mut self, expr: Option<&'static Expr>) -> Lowered {
        expr.map_or(Ok(Node::unit()), |expr| self.expr(expr))
    }

    pub(super) fn item(
        &mut self,
        slot: Slot,
        capture: Option<usize>,
        exclusive: bool,
    ) -> Lowered<Place> {
        let unit = self.frame.unit.clone();
        let value = match (&unit.facts[slot], capture) {
            (Fact::Constant(constant), _) => self.constant(constant),
            (Fact::Declared(ty, handle), _) => self.declared(ty, *handle),
            (Fact::Variant(adt, variant), _) => self.built(adt, *variant, Vec::new()),
            (Fact::Opaque(ty), _) if let Some(function) = builtins::constructor(*ty) => function,
            (Fact::Oversized(bytes), _) => {
                let what = format!(
                    "this constant takes {bytes} bytes, and the limit is {MOST_CONSTANT_BYTES}"
                );
                let help =
                    "make it data: write `let table = &TABLE[..];` before the loop, and use that";
                return Err(self.refuse(what, help));
            }
            (_, Some(capture)) => return Ok(Place::One(self.captures[capture].clone())),
            (Fact::Opaque(ty), _) => {
                let what =
                    format!("this constant is a `{}`, which device code cannot hold", ty.name);
                return Err(self.refuse(what, "derive `acc::DeepCopy` for it, and ask that of a type parameter too; a table's rows must be arrays"));
            }
            _ => {
                return Err(self.refuse(
                    "this name is a variable's, and is used as a constant's",
                    "give the variable a lower-case name",
                ));
            }
        };
        let place = Place::of(&value);
        if !exclusive {
            return Ok(place);
        }
        let copy = self.load(&place)?;
        Ok(Place::of(&self.own(copy)?))
    }

    pub(super) fn slot_type(&self, slot: Slot) -> TypeInfo {
        self.fact(slot, |fact| if let Fact::Type(ty) = fact { Some(*ty) } else { None })
    }
}
