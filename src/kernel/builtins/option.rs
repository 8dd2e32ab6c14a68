//! The methods of `Option`, and those of `bool` that make one.

use crate::kernel::ir::Operand;
use crate::kernel::lower::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::types::TAG;
use crate::kernel::witness::Outline;

const NONE: u32 = 0;
pub(super) const SOME: u32 = 1;

#[acc_offload_macros::builtins(impl<T> Option<T>)]
trait Optional<T>: Sized {
    fn is_some(&self) -> bool {
        cx.has_variant(&this, SOME).map(Node::from)
    }

    fn is_none(&self) -> bool {
        cx.has_variant(&this, NONE).map(Node::from)
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        cx.if_some(&this, |cx, x| cx.call_once(test, vec![x]), |_| Ok(Node::constant(false)))
    }

    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        cx.if_some(&this, |cx, x| cx.call_once(test, vec![x]), |_| Ok(Node::constant(true)))
    }

    fn unwrap(self) -> T {
        cx.expect_some(&this, "called `Option::unwrap()` on a `None` value")
    }

    fn expect(self, message: &str) -> T {
        cx.expect_some(&this, cx.literal_text(&message)?)
    }

    fn unwrap_or(self, default: T) -> T {
        cx.if_some(&this, |_, x| Ok(x), |_| Ok(default))
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        cx.if_some(&this, |_, x| Ok(x), |cx| cx.call_once(default, vec![]))
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        cx.if_some(&this, |_, x| Ok(x), |cx| cx.default_result(callee))
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        cx.and_then(&this, |cx, x| cx.call_once(f, vec![x]).map(some))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        cx.if_some(&this, |cx, x| cx.call_once(f, vec![x]), |_| Ok(default))
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        cx.if_some(&this, |cx, x| cx.call_once(f, vec![x]), |cx| cx.call_once(default, vec![]))
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        cx.and_then(&this, |_, _| Ok(other))
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        cx.and_then(&this, |cx, x| cx.call_once(f, vec![x]))
    }

    fn or(self, other: Option<T>) -> Option<T> {
        cx.if_some(&this, |_, x| Ok(some(x)), |_| Ok(other))
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Option<T> {
        cx.if_some(&this, |_, x| Ok(some(x)), |cx| cx.call_once(f, vec![]))
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        let alone = cx.has_variant(&other, NONE)?;
        cx.if_some(&this, |cx, x| Ok(cx.some_if(alone, x)), |_| Ok(other))
    }

    fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Option<T> {
        cx.and_then(&this, |cx, x| {
            let reference = cx.refer(&Place::of(&x))?;
            let keep = cx.call_once(test, vec![reference]).and_then(|keep| cx.scalar(&keep))?;
            Ok(cx.some_if(keep, x))
        })
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        cx.and_then(&this, |cx, x| cx.and_then(&other, |_, y| Ok(some(Node::tuple(vec![x, y])))))
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        cx.if_some(&this, |_, x| Ok(super::result::ok(x)), |_| Ok(super::result::err(error)))
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        cx.if_some(
            &this,
            |_, x| Ok(super::result::ok(x)),
            |cx| cx.call_once(error, vec![]).map(super::result::err),
        )
    }

    fn take(&mut self) -> Option<T> {
        cx.target(&this).and_then(|place| cx.exchange(&place, none()))
    }

    fn replace(&mut self, value: T) -> Option<T> {
        cx.target(&this).and_then(|place| cx.exchange(&place, some(value)))
    }

    fn insert(&mut self, value: T) -> &mut T {
        cx.insert_if(true.into(), &this, |_| Ok(value))
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        let empty = cx.has_variant(&this, NONE)?;
        cx.insert_if(empty, &this, |_| Ok(value))
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T {
        let empty = cx.has_variant(&this, NONE)?;
        cx.insert_if(empty, &this, |cx| cx.call_once(f, vec![]))
    }

    fn as_ref(&self) -> Option<&T> {
        cx.option_of_reference(&this)
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        cx.option_of_reference(&this)
    }
}

#[acc_offload_macros::builtins(impl<T> Option<&T>, impl<T> Option<&mut T>)]
trait OptionOfReference<T>: Sized {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        cx.and_then(&this, |cx, x| cx.deref(&Place::of(&x)).and_then(|x| cx.load(&x)).map(some))
    }

    fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        cx.and_then(&this, |cx, x| cx.clone_behind(&x, callee).map(some))
    }
}

#[acc_offload_macros::builtins(impl<T> Option<Option<T>>)]
trait NestedOption<T>: Sized {
    fn flatten(self) -> Option<T> {
        cx.and_then(&this, |_, inner| Ok(inner))
    }
}

#[acc_offload_macros::builtins(impl bool)]
trait Bool: Sized {
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        let holds = cx.scalar(&this)?;
        cx.branch(holds, |cx| cx.call_once(f, vec![]).map(some), |_| Ok(none()))
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        cx.scalar(&this).map(|holds| cx.some_if(holds, value))
    }
}

pub(super) fn some(value: Node) -> Node {
    Node::variant::<Option<()>>(SOME, vec![value])
}

pub(super) fn none() -> Node {
    Node::variant::<Option<()>>(NONE, Vec::new())
}

impl Lowering {
    /// `holds.then_some(value)`. It has no branch, so the proofs see `value` and `holds` as they are.
    pub(super) fn some_if(&mut self, holds: Operand, value: Node) -> Node {
        Node::one_of(Option::<()>::outline(), self.cast(holds, TAG), vec![Vec::new(), vec![value]])
    }

    /// Calls a closure or a function that was passed by value.
    pub(super) fn call_once(&mut self, function: Node, args: Vec<Node>) -> Lowered {
        let function = self.own(function)?;
        self.invoke(&Place::of(&function), args)
    }

    /// Whether the enum that `value` is, or refers to, has the variant at position `tag`.
    pub(super) fn has_variant(&mut self, value: &Node, tag: u32) -> Lowered<Operand> {
        self.target(value).and_then(|place| self.is_variant(&place, tag))
    }

    /// The only field of a variant that `value` is known to have.
    pub(super) fn contents(&mut self, value: &Node, tag: u32) -> Lowered {
        self.payload(&Place::of(value), tag, 0).and_then(|field| self.load(&field))
    }

    /// A reference to the only field of a variant that `*reference` is known to have.
    pub(super) fn refer_to_contents(&mut self, reference: &Node, tag: u32) -> Lowered {
        let place = self.target(reference)?;
        self.payload(&place, tag, 0).and_then(|field| self.refer(&field))
    }

    pub(super) fn literal_text(&self, value: &Node) -> Lowered<&'static str> {
        match value.as_record().map(|record| &record.kind) {
            Some(Kind::Text(text)) => Ok(text),
            _ => Err(self.refuse(
                "this message is not known before the loop runs",
                "write a string literal",
            )),
        }
    }

    fn if_some(
        &mut self,
        option: &Node,
        then: impl FnOnce(&mut Self, Node) -> Lowered,
        otherwise: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let is_some = self.has_variant(option, SOME)?;
        self.branch(is_some, |cx| cx.contents(option, SOME).and_then(|x| then(cx, x)), otherwise)
    }

    fn and_then(
        &mut self,
        option: &Node,
        then: impl FnOnce(&mut Self, Node) -> Lowered,
    ) -> Lowered {
        self.if_some(option, then, |_| Ok(none()))
    }

    fn expect_some(&mut self, option: &Node, message: &'static str) -> Lowered {
        let is_some = self.has_variant(option, SOME)?;
        self.check(is_some, message)?;
        self.contents(option, SOME)
    }

    fn insert_if(
        &mut self,
        wanted: Operand,
        option: &Node,
        value: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        self.when(wanted, |cx| {
            let (value, place) = (value(cx)?, cx.target(option)?);
            cx.store(&place, some(value))
        })?;
        self.refer_to_contents(option, SOME)
    }

    fn option_of_reference(&mut self, option: &Node) -> Lowered {
        let is_some = self.has_variant(option, SOME)?;
        self.branch(is_some, |cx| cx.refer_to_contents(option, SOME).map(some), |_| Ok(none()))
    }
}
