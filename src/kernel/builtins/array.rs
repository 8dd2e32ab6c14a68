//! The methods that arrays and `Vec`s have beside those of slices.

use super::convert::array_len;
use super::iter::owned;
use crate::kernel::ir::Operand;
use crate::kernel::lower::{Lowered, Lowering, Node};
use crate::kernel::unit::Callee;

#[acc_offload_macros::builtins(impl<T, const N: usize> [T; N])]
trait Array<T, const N: usize>: Sized {
    fn map<F: FnMut(T) -> U, U>(self, f: F) -> [U; N] {
        let (array, f) = (cx.target(&this)?, owned(cx, f)?);
        returned(cx, callee, |cx, k| {
            let element = cx.element(&array, k).and_then(|element| cx.load(&element))?;
            cx.invoke(&f, vec![element])
        })
    }

    fn each_ref(&self) -> [&T; N] {
        lend_each(cx, callee, &this)
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        lend_each(cx, callee, &this)
    }
}

#[acc_offload_macros::builtins(impl<T, const N: usize> [T; N], impl<T> Vec<T>)]
trait AsSlice<T> {
    fn as_slice(&self) -> &[T] {
        lend_whole(cx, &this)
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        lend_whole(cx, &this)
    }
}

/// `std::array::from_fn`.
pub(super) fn from_fn(cx: &mut Lowering, callee: &Callee, function: Node) -> Lowered {
    let function = owned(cx, function)?;
    returned(cx, callee, |cx, k| cx.invoke(&function, vec![k.into()]))
}

fn lend_each(cx: &mut Lowering, callee: &Callee, array: &Node) -> Lowered {
    let array = cx.target(array)?;
    returned(cx, callee, |cx, k| cx.element(&array, k).and_then(|element| cx.refer(&element)))
}

fn lend_whole(cx: &mut Lowering, this: &Node) -> Lowered {
    let whole = cx.target(this)?;
    // Asking the length refuses whatever is no array.
    cx.len(&whole).and_then(|_| cx.refer(&whole))
}

/// Builds the array that `callee` returns.
fn returned(
    cx: &mut Lowering,
    callee: &Callee,
    element: impl FnMut(&mut Lowering, Operand) -> Lowered,
) -> Lowered {
    let len = array_len(callee.returns).ok_or_else(|| {
        let what = format!("the length of `{}` is not known", callee.returns.name);
        cx.refuse(what, "fill the array in a loop")
    })?;
    cx.array_from_fn(len, element)
}
