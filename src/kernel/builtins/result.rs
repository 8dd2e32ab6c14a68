//! The methods of `Result`.

use super::option::{none, some};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};

const OK: u32 = 0;
const ERR: u32 = 1;

#[acc_offload_macros::builtins(impl<T, E> Result<T, E>)]
trait Fallible<T, E>: Sized {
    fn is_ok(&self) -> bool {
        cx.has_variant(&this, OK).map(Node::from)
    }

    fn is_err(&self) -> bool {
        cx.has_variant(&this, ERR).map(Node::from)
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        cx.if_ok(&this, |cx, x| cx.call_once(test, vec![x]), |_, _| Ok(Node::constant(false)))
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, test: F) -> bool {
        cx.if_ok(&this, |_, _| Ok(Node::constant(false)), |cx, e| cx.call_once(test, vec![e]))
    }

    fn ok(self) -> Option<T> {
        cx.if_ok(&this, |_, x| Ok(some(x)), |_, _| Ok(none()))
    }

    fn err(self) -> Option<E> {
        cx.if_ok(&this, |_, _| Ok(none()), |_, e| Ok(some(e)))
    }

    fn unwrap(self) -> T {
        cx.expect_variant(&this, OK, "called `Result::unwrap()` on an `Err` value")
    }

    fn unwrap_err(self) -> E {
        cx.expect_variant(&this, ERR, "called `Result::unwrap_err()` on an `Ok` value")
    }

    fn expect(self, message: &str) -> T {
        cx.expect_variant(&this, OK, cx.literal_text(&message)?)
    }

    fn expect_err(self, message: &str) -> E {
        cx.expect_variant(&this, ERR, cx.literal_text(&message)?)
    }

    fn unwrap_or(self, default: T) -> T {
        cx.if_ok(&this, |_, x| Ok(x), |_, _| Ok(default))
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        cx.if_ok(&this, |_, x| Ok(x), |cx, e| cx.call_once(default, vec![e]))
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        cx.if_ok(&this, |_, x| Ok(x), |cx, _| cx.default_result(callee))
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        cx.if_ok(&this, |cx, x| cx.call_once(f, vec![x]).map(ok), |_, e| Ok(err(e)))
    }

    fn map_err<F, O: FnOnce(E) -> F>(self, f: O) -> Result<T, F> {
        cx.if_ok(&this, |_, x| Ok(ok(x)), |cx, e| cx.call_once(f, vec![e]).map(err))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        cx.if_ok(&this, |cx, x| cx.call_once(f, vec![x]), |_, _| Ok(default))
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        cx.if_ok(&this, |cx, x| cx.call_once(f, vec![x]), |cx, e| cx.call_once(default, vec![e]))
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        cx.if_ok(&this, |_, _| Ok(other), |_, e| Ok(err(e)))
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        cx.if_ok(&this, |cx, x| cx.call_once(f, vec![x]), |_, e| Ok(err(e)))
    }

    fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        cx.if_ok(&this, |_, x| Ok(ok(x)), |_, _| Ok(other))
    }

    fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, f: O) -> Result<T, F> {
        cx.if_ok(&this, |_, x| Ok(ok(x)), |cx, e| cx.call_once(f, vec![e]))
    }

    fn as_ref(&self) -> Result<&T, &E> {
        cx.result_of_references(&this)
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        cx.result_of_references(&this)
    }
}

#[acc_offload_macros::builtins(impl<T, E> Result<&T, E>, impl<T, E> Result<&mut T, E>)]
trait ResultOfReference<T, E>: Sized {
    fn copied(self) -> Result<T, E>
    where
        T: Copy,
    {
        cx.if_ok(
            &this,
            |cx, x| cx.deref(&Place::of(&x)).and_then(|x| cx.load(&x)).map(ok),
            |_, e| Ok(err(e)),
        )
    }

    fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        cx.if_ok(&this, |cx, x| cx.clone_behind(&x, callee).map(ok), |_, e| Ok(err(e)))
    }
}

#[acc_offload_macros::builtins(impl<T, E> Result<Result<T, E>, E>)]
trait NestedResult<T, E>: Sized {
    fn flatten(self) -> Result<T, E> {
        cx.if_ok(&this, |_, inner| Ok(inner), |_, e| Ok(err(e)))
    }
}

pub(super) fn ok(value: Node) -> Node {
    Node::variant::<Result<(), ()>>(OK, vec![value])
}

pub(super) fn err(error: Node) -> Node {
    Node::variant::<Result<(), ()>>(ERR, vec![error])
}

impl Lowering {
    fn if_ok(
        &mut self,
        result: &Node,
        then: impl FnOnce(&mut Self, Node) -> Lowered,
        otherwise: impl FnOnce(&mut Self, Node) -> Lowered,
    ) -> Lowered {
        let is_ok = self.has_variant(result, OK)?;
        self.branch(
            is_ok,
            |cx| cx.contents(result, OK).and_then(|x| then(cx, x)),
            |cx| cx.contents(result, ERR).and_then(|e| otherwise(cx, e)),
        )
    }

    /// The contents of the variant at `tag`, or a panic that shows those of the other.
    fn expect_variant(&mut self, result: &Node, tag: u32, message: &'static str) -> Lowered {
        let other = if tag == OK { ERR } else { OK };
        let fails = self.has_variant(result, other)?;
        self.when(fails, |cx| {
            let (found, mut operands) = (cx.payload(&Place::of(result), other, 0)?, Vec::new());
            let template = cx.template(&found, &mut operands)?;
            cx.check_with(false.into(), operands, move |values| {
                format!("{message}: {:?}", template.fill(values))
            })
        })?;
        self.contents(result, tag)
    }

    fn result_of_references(&mut self, result: &Node) -> Lowered {
        let is_ok = self.has_variant(result, OK)?;
        self.branch(
            is_ok,
            |cx| cx.refer_to_contents(result, OK).map(ok),
            |cx| cx.refer_to_contents(result, ERR).map(err),
        )
    }
}
