//! The bytes of a buffer that some elements of a sequence can reach.

use super::order::ALL;
use crate::kernel::layout::{Form, Layout};
use crate::kernel::shape::Shape;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// Ranges that cover `elements` and all that they own. They are exact unless members are
/// interleaved or ragged.
pub(super) fn spans(
    shape: &Shape,
    layout: &Layout,
    elements: &Range<u64>,
) -> SmallVec<[Range<usize>; 2]> {
    // Only the device's tables say where a ragged member is.
    if layout.axes.iter().any(|axis| axis.form == Form::Ragged) {
        return smallvec![ALL];
    }
    let mut positions = SmallVec::<[Range<u64>; 4]>::new();
    for (axis, placed) in shape.axes.iter().zip(&layout.axes) {
        let is_dense = placed.form == Form::Dense;
        let step = if is_dense { 1 } else { placed.step };
        positions.push(match axis.parent.map(|parent| &positions[parent]) {
            None if elements.is_empty() => 0..0,
            None => {
                let at = |k: u64| layout.first.wrapping_add(k.wrapping_mul(step));
                at(elements.start)..at(elements.end - 1) + 1
            }
            Some(parents) if parents.is_empty() || placed.len == 0 => 0..0,
            Some(parents) => {
                let pitch = if is_dense { placed.len } else { placed.pitch };
                parents.start * pitch..(parents.end - 1) * pitch + (placed.len - 1) * step + 1
            }
        });
    }
    let mut spans = SmallVec::<[Range<usize>; 2]>::new();
    for (column, &offset) in shape.columns.iter().zip(&layout.columns) {
        let byte = |position: u64| offset as usize + position as usize * column.ty.bytes();
        let span = byte(positions[column.axis].start)..byte(positions[column.axis].end);
        match spans.last_mut() {
            _ if span.is_empty() => {}
            Some(last) if last.end == span.start => last.end = span.end,
            _ => spans.push(span),
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::layout::AxisLayout;
    use crate::kernel::scalar::Scalar;
    use crate::kernel::types::Ty;

    #[test]
    fn each_column_has_the_span_of_its_own_axis() {
        let rows = Ty::Slice(Box::new(Ty::Scalar(Scalar::U16)));
        let shape = Shape::of(&Ty::Tuple(vec![Ty::Scalar(Scalar::F64), rows]));
        // The sequence's elements from 10 on are mapped.
        let of = |form, pitch, step| {
            let inner = AxisLayout { form, len: 3, pitch, step, ..AxisLayout::default() };
            let (axes, columns) = ([AxisLayout::default(), inner][..].into(), [0, 1000][..].into());
            spans(&shape, &Layout { first: -10_i64 as u64, axes, columns }, &(12..14)).into_vec()
        };
        assert_eq!(of(Form::Dense, 0, 0), [16..32, 1012..1024]);
        assert_eq!(of(Form::Strided, 1, 100), [16..32, 1004..1408]);
        assert_eq!(of(Form::Ragged, 0, 1), [ALL]);
    }
}
