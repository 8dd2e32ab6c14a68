//! The methods that lend parts of a slice.

use super::{ONE, Slice, ZERO};
use crate::kernel::builtins::iter::{distance, div_ceil, name_of, over};
use crate::kernel::builtins::option::none;
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node};
use std::slice::{
    Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, RChunks, RChunksMut, SliceIndex,
    Windows,
};

#[acc_offload_macros::builtins(impl<T> [T])]
trait Parts<T> {
    #[length]
    fn len(&self) -> usize {
        Ok(Slice::of(cx, &this)?.len.into())
    }

    #[length]
    fn is_empty(&self) -> bool {
        let len = Slice::of(cx, &this)?.len;
        Ok(cx.compare(Compare::Eq, len, ZERO).into())
    }

    fn get<I: SliceIndex<[T]>>(&self, index: I) -> Option<&I::Output> {
        get(cx, &this, &index)
    }

    fn get_mut<I: SliceIndex<[T]>>(&mut self, index: I) -> Option<&mut I::Output> {
        get(cx, &this, &index)
    }

    fn first(&self) -> Option<&T> {
        unless_empty(cx, &this, |cx, slice, _| slice.lend(cx, ZERO))
    }

    fn first_mut(&mut self) -> Option<&mut T> {
        unless_empty(cx, &this, |cx, slice, _| slice.lend(cx, ZERO))
    }

    fn last(&self) -> Option<&T> {
        unless_empty(cx, &this, |cx, slice, last| slice.lend(cx, last))
    }

    fn last_mut(&mut self) -> Option<&mut T> {
        unless_empty(cx, &this, |cx, slice, last| slice.lend(cx, last))
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        unless_empty(cx, &this, split_first)
    }

    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        unless_empty(cx, &this, split_first)
    }

    fn split_last(&self) -> Option<(&T, &[T])> {
        unless_empty(cx, &this, split_last)
    }

    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        unless_empty(cx, &this, split_last)
    }

    fn split_at(&self, mid: usize) -> (&[T], &[T]) {
        split_at(cx, &this, &mid)
    }

    fn split_at_mut(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        split_at(cx, &this, &mid)
    }

    fn iter(&self) -> Iter<'_, T> {
        Slice::of(cx, &this).and_then(|slice| over("slice::Iter", this, slice.len, ONE))
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        Slice::of(cx, &this).and_then(|slice| over("slice::Iter", this, slice.len, ONE))
    }

    fn windows(&self, size: usize) -> Windows<'_, T> {
        let (len, size) = (Slice::of(cx, &this)?.len, cx.scalar(&size)?);
        let nonzero = cx.compare(Compare::Ne, size, ZERO);
        cx.check(nonzero, "window size must be non-zero")?;
        let overlap = cx.binary(Binary::Sub, size, ONE);
        over("Windows", this, distance(cx, overlap, len), size)
    }

    fn chunks(&self, size: usize) -> Chunks<'_, T> {
        chunks(cx, "Chunks", this, &size)
    }

    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        chunks(cx, "Chunks", this, &size)
    }

    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        chunks(cx, "ChunksExact", this, &size)
    }

    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        chunks(cx, "ChunksExact", this, &size)
    }

    fn rchunks(&self, size: usize) -> RChunks<'_, T> {
        chunks(cx, "RChunks", this, &size)
    }

    fn rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        chunks(cx, "RChunks", this, &size)
    }
}

#[acc_offload_macros::builtins(impl<'a, T> ChunksExact<'a, T>)]
trait Exact<'a, T: 'a> {
    fn remainder(&self) -> &'a [T] {
        remainder(cx, &this)
    }
}

#[acc_offload_macros::builtins(impl<'a, T> ChunksExactMut<'a, T>)]
trait ExactMut<'a, T: 'a>: Sized {
    fn into_remainder(self) -> &'a mut [T] {
        remainder(cx, &this)
    }
}

#[acc_offload_macros::builtins(impl<'a, T> Iter<'a, T>)]
trait Rest<'a, T: 'a> {
    fn as_slice(&self) -> &'a [T] {
        let (slice, [front, back, _]) = state(cx, &this)?;
        slice.lend_part(cx, front, back)
    }
}

fn get(cx: &mut Lowering, this: &Node, index: &Node) -> Lowered {
    let slice = Slice::of(cx, this)?;
    if index.formed()?.is_scalar() {
        let index = cx.scalar(index)?;
        let inside = cx.compare(Compare::Lt, index, slice.len);
        let element = slice.at(cx, index)?;
        return lend_if(cx, inside, |cx| cx.refer(&element));
    }
    let (start, end, inclusive) = cx.range_ends(index, slice.len)?;
    let inside = cx.compare(if inclusive { Compare::Lt } else { Compare::Le }, end, slice.len);
    let end = if inclusive { cx.binary(Binary::Add, end, ONE) } else { end };
    let ordered = cx.compare(Compare::Le, start, end);
    let valid = cx.binary(Binary::And, inside, ordered);
    let part = slice.part(cx, start, end)?;
    lend_if(cx, valid, |cx| cx.refer(&part.place))
}

/// `holds.then(lend)`. The reference is not merged with a `None`, so the proofs keep its indices.
fn lend_if(
    cx: &mut Lowering,
    holds: Operand,
    lend: impl FnOnce(&mut Lowering) -> Lowered,
) -> Lowered {
    let mut lent = None;
    cx.when(holds, |cx| lend(cx).map(|reference| lent = Some(reference)))?;
    Ok(lent.map_or_else(none, |reference| cx.some_if(holds, reference)))
}

/// `Some` of what `then` makes from the slice and its last index.
fn unless_empty(
    cx: &mut Lowering,
    this: &Node,
    then: fn(&mut Lowering, &Slice, Operand) -> Lowered,
) -> Lowered {
    let slice = Slice::of(cx, this)?;
    let (any, last) =
        (cx.compare(Compare::Gt, slice.len, ZERO), cx.binary(Binary::Sub, slice.len, ONE));
    lend_if(cx, any, |cx| then(cx, &slice, last))
}

fn split_first(cx: &mut Lowering, slice: &Slice, _: Operand) -> Lowered {
    Ok(Node::tuple(vec![slice.lend(cx, ZERO)?, slice.lend_part(cx, ONE, slice.len)?]))
}

fn split_last(cx: &mut Lowering, slice: &Slice, last: Operand) -> Lowered {
    Ok(Node::tuple(vec![slice.lend(cx, last)?, slice.lend_part(cx, ZERO, last)?]))
}

fn split_at(cx: &mut Lowering, this: &Node, mid: &Node) -> Lowered {
    let (slice, mid) = (Slice::of(cx, this)?, cx.scalar(mid)?);
    let inside = cx.compare(Compare::Le, mid, slice.len);
    cx.check(inside, "mid > len")?;
    Ok(Node::tuple(vec![slice.lend_part(cx, ZERO, mid)?, slice.lend_part(cx, mid, slice.len)?]))
}

fn chunks(cx: &mut Lowering, name: &'static str, this: Node, size: &Node) -> Lowered {
    let (len, size) = (Slice::of(cx, &this)?.len, cx.scalar(size)?);
    let nonzero = cx.compare(Compare::Ne, size, ZERO);
    cx.check(nonzero, "chunk size must be non-zero")?;
    let count = match name {
        "ChunksExact" => cx.binary(Binary::Div, len, size),
        _ => div_ceil(cx, len, size),
    };
    over(name, this, count, size)
}

fn remainder(cx: &mut Lowering, chunks: &Node) -> Lowered {
    let (slice, [_, _, size]) = state(cx, chunks)?;
    let spare = cx.binary(Binary::Rem, slice.len, size);
    let start = cx.binary(Binary::Sub, slice.len, spare);
    slice.lend_part(cx, start, slice.len)
}

/// What an iterator from [`over`] holds: its slice, its two ends and the size of a part.
fn state(cx: &mut Lowering, iterator: &Node) -> Lowered<(Slice, [Operand; 3])> {
    let place = cx.target(iterator)?;
    if name_of(place.sample().formed()?).is_none() {
        return Err(cx.unexpected("an iterator over a slice", place.sample()));
    }
    let mut field = |position| cx.field(&place, position).and_then(|field| cx.load(&field));
    let (slice, front, back, size) = (field(0)?, field(1)?, field(2)?, field(3)?);
    Ok((Slice::of(cx, &slice)?, [cx.scalar(&front)?, cx.scalar(&back)?, cx.scalar(&size)?]))
}
