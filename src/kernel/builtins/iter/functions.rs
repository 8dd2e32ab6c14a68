//! The free functions that make iterators and arrays.

use super::sources::{over, over_option};
use super::zip::zip;
use super::{none, record, some};
use crate::kernel::builtins::functions::path_of;
use crate::kernel::builtins::{Lower, array};
use crate::kernel::lower::{Lowered, Node};
use std::iter;

/// Each one's path and lowering.
pub(crate) fn functions() -> [(&'static str, Lower); 9] {
    [
        (path_of(std::array::from_fn::<(), 0, fn(usize)>), |cx, callee, args| {
            array::from_fn(cx, callee, args[0].clone())
        }),
        (path_of(iter::zip::<[(); 0], [(); 0]>), |cx, _, args| {
            zip(cx, args[0].clone(), args[1].clone())
        }),
        (path_of(iter::once::<()>), |cx, _, args| over_option(cx, some(args[0].clone()))),
        (path_of(iter::empty::<()>), |cx, _, _| over_option(cx, none())),
        (path_of(iter::repeat::<()>), |_, _, args| repeat(&args[0])),
        (path_of(iter::repeat_n::<()>), |cx, _, args| {
            over("RepeatN", repeat(&args[0])?, cx.scalar(&args[1])?, 1_u64.into())
        }),
        (path_of(iter::repeat_with::<(), fn()>), |_, _, args| {
            record("RepeatWith", [args[0].clone()])
        }),
        (path_of(iter::from_fn::<(), fn() -> Option<()>>), |_, _, args| {
            record("FromFn", [args[0].clone()])
        }),
        (path_of(iter::successors::<(), fn(&()) -> Option<()>>), |_, _, args| {
            record("Successors", [args[1].clone(), args[0].clone()])
        }),
    ]
}

fn repeat(value: &Node) -> Lowered {
    record("Repeat", [value.clone()])
}
