//! The methods that fill a slice or move its elements about.

use super::{ONE, Slice, ZERO, exchange};
use crate::kernel::builtins::iter::owned;
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place, range_message};
use std::ops::RangeBounds;

#[acc_offload_macros::builtins(impl<T> [T])]
trait Change<T> {
    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        let (slice, value) = (Slice::of(cx, &this)?, Place::of(&value));
        let is_number = value.sample().is_scalar();
        slice.each(cx, |cx, k, element| {
            // The last element takes the value itself, which matters to a `Clone` of the user's.
            let after = cx.binary(Binary::Add, k, ONE);
            let moves =
                if is_number { true.into() } else { cx.compare(Compare::Eq, after, slice.len) };
            let value = cx.branch(moves, |cx| cx.load(&value), |cx| cx.clone_of(&value))?;
            cx.store(element, value)
        })
    }

    fn fill_with<F: FnMut() -> T>(&mut self, f: F) {
        let (slice, f) = (Slice::of(cx, &this)?, owned(cx, f)?);
        slice.each(cx, |cx, _, element| {
            cx.invoke(&f, Vec::new()).and_then(|value| cx.store(element, value))
        })
    }

    fn swap(&mut self, a: usize, b: usize) {
        let slice = cx.target(&this)?;
        let (a, b) = (cx.index(&slice, &a)?, cx.index(&slice, &b)?);
        exchange(cx, &a, &b).map(|()| Node::unit())
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assign(cx, &this, &source, Lowering::load)
    }

    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        let (slice, is_copy) = (Slice::of(cx, &this)?, cx.peel(&this).1.clones_by_copy());
        // Where cloning is copying, the standard library goes through `copy_from_slice`.
        if !is_copy {
            Slice::of(cx, &source).and_then(|source| check_alike(cx, &slice, &source))?;
        }
        assign(cx, &this, &source, Lowering::clone_of)
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        let (slice, other) = (Slice::of(cx, &this)?, Slice::of(cx, &other)?);
        check_alike(cx, &slice, &other)?;
        slice.each(cx, |cx, k, a| other.at(cx, k).and_then(|b| exchange(cx, a, &b)))
    }

    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, to: usize)
    where
        T: Copy,
    {
        let (slice, to) = (Slice::of(cx, &this)?, cx.scalar(&to)?);
        let (from, count) = checked_range(cx, &source, slice.len)?;
        let room = cx.binary(Binary::Sub, slice.len, count);
        let fits = cx.compare(Compare::Le, to, room);
        cx.check(fits, "dest is out of bounds")?;
        // Each element is read before it is overwritten.
        let (upwards, last) =
            (cx.compare(Compare::Le, to, from), cx.binary(Binary::Sub, count, ONE));
        cx.count(ZERO, count, |cx, k| {
            let mirrored = cx.binary(Binary::Sub, last, k);
            let k = cx.select(upwards, k, mirrored);
            let (from, to) = (cx.binary(Binary::Add, from, k), cx.binary(Binary::Add, to, k));
            let value = slice.at(cx, from).and_then(|element| cx.load(&element))?;
            slice.at(cx, to).and_then(|element| cx.store(&element, value))
        })?;
        Ok(Node::unit())
    }

    fn reverse(&mut self) {
        Slice::of(cx, &this).and_then(|slice| reverse(cx, &slice))
    }

    fn rotate_left(&mut self, mid: usize) {
        let (slice, mid) = (Slice::of(cx, &this)?, cx.scalar(&mid)?);
        let inside = cx.compare(Compare::Le, mid, slice.len);
        cx.check(inside, "assertion failed: mid <= self.len()")?;
        rotate(cx, &slice, mid)
    }

    fn rotate_right(&mut self, k: usize) {
        let (slice, k) = (Slice::of(cx, &this)?, cx.scalar(&k)?);
        let inside = cx.compare(Compare::Le, k, slice.len);
        cx.check(inside, "assertion failed: k <= self.len()")?;
        let mid = cx.binary(Binary::Sub, slice.len, k);
        rotate(cx, &slice, mid)
    }
}

fn check_alike(cx: &mut Lowering, a: &Slice, b: &Slice) -> Lowered<()> {
    let alike = cx.compare(Compare::Eq, a.len, b.len);
    cx.check(alike, "destination and source slices have different lengths")
}

/// Stores in each element what `read` makes of its counterpart in `source`.
fn assign(
    cx: &mut Lowering,
    this: &Node,
    source: &Node,
    read: impl Fn(&mut Lowering, &Place) -> Lowered,
) -> Lowered {
    let (slice, source) = (Slice::of(cx, this)?, Slice::of(cx, source)?);
    let alike = cx.compare(Compare::Eq, slice.len, source.len);
    cx.check_with(alike, vec![source.len, slice.len], |lens| {
        format!(
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
            lens[0].bits(),
            lens[1].bits()
        )
    })?;
    slice.each(cx, |cx, k, element| {
        let value = source.at(cx, k).and_then(|from| read(cx, &from))?;
        cx.store(element, value)
    })
}

/// The start and the length of a range within `0..len`. Unlike indexing, this blames the end first.
fn checked_range(cx: &mut Lowering, range: &Node, len: Operand) -> Lowered<(Operand, Operand)> {
    let (start, end, inclusive) = cx.range_ends(range, len)?;
    let inside = cx.compare(if inclusive { Compare::Lt } else { Compare::Le }, end, len);
    cx.check_with(inside, vec![ZERO, end, len], range_message)?;
    let end = if inclusive { cx.binary(Binary::Add, end, ONE) } else { end };
    let ordered = cx.compare(Compare::Le, start, end);
    cx.check_with(ordered, vec![start, end, len], range_message)?;
    Ok((start, cx.binary(Binary::Sub, end, start)))
}

fn reverse(cx: &mut Lowering, slice: &Slice) -> Lowered {
    let half = cx.binary(Binary::Div, slice.len, 2_u64.into());
    let last = cx.binary(Binary::Sub, slice.len, ONE);
    cx.count(ZERO, half, |cx, k| {
        let mirrored = cx.binary(Binary::Sub, last, k);
        slice.swap(cx, k, mirrored)
    })?;
    Ok(Node::unit())
}

/// Brings the element at `mid` to the front.
fn rotate(cx: &mut Lowering, slice: &Slice, mid: Operand) -> Lowered {
    for (start, end) in [(ZERO, mid), (mid, slice.len)] {
        slice.part(cx, start, end).and_then(|part| reverse(cx, &part))?;
    }
    reverse(cx, slice)
}
