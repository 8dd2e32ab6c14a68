//! Finds a sequence inside a larger one, and says how a kernel reaches it there.

use super::placement::Placement;
use super::plan::{Plan, Reach};
use super::walk::{Segment, Walker};
use crate::data::Seq;
use crate::data::describe::repr::{Kind, Repr};
use crate::kernel::layout::{AxisLayout, Form, Layout};
use crate::kernel::scalar::Scalar;
use std::ops::Range;

/// A sequence as part of a [`Placement`]: a sub-slice, a row, a field or a member, at any depth.
#[derive(Clone, Copy, Debug)]
pub(in crate::data) struct View {
    /// That of the part's own element type.
    pub(in crate::data) plan: &'static Plan,
    /// The placement's level that has the part's level 0.
    pub(super) level: usize,
    /// The placement's number for the part's level 1. The others follow.
    pub(super) first_level: usize,
    /// The placement's number for the part's column 0. The others follow.
    pub(super) first_column: usize,
    pub(super) position: usize,
    pub(super) step: usize,
}

impl View {
    /// The placement's numbers for the part's columns.
    pub(in crate::data) fn columns(&self) -> Range<usize> {
        self.first_column..self.first_column + self.plan.columns.len()
    }

    /// Whether it lies in the elements themselves, and not in an array or a member of one.
    pub(in crate::data) fn is_outermost(&self) -> bool {
        self.level == 0
    }

    /// Roughly the host memory that a look for swaps in `len` elements reads.
    pub(in crate::data) fn bytes_compared(&self, len: usize) -> usize {
        const CACHE_LINE: usize = 64;
        let members = self.plan.levels.iter().filter(|level| level.is_heap()).count();
        len * self.plan.element.size.min(members * CACHE_LINE)
    }

    pub(in crate::data) fn is_whole_of(&self, placement: &Placement) -> bool {
        (self.level, self.position) == (0, 0) && std::ptr::eq(self.plan, placement.plan)
    }
}

/// How a sequence stands to a placement that shares memory with it.
#[derive(Clone, Copy, Debug)]
pub(in crate::data) enum Place {
    Within(View),
    /// It lies in one element, but in a variant or a skipped field, which has no known offset.
    Hidden,
    Overhanging,
}

/// Units of one level at a host address.
struct Span {
    level: usize,
    address: usize,
    position: usize,
    step: usize,
}

impl Placement {
    /// Where `seq` lies in the elements themselves, if they share any memory.
    pub(in crate::data) fn place_in_elements(&self, seq: Seq) -> Option<Place> {
        let span = Span { level: 0, address: self.address, position: 0, step: 1 };
        self.place(span, self.addresses(), seq)
    }

    /// Where `seq` lies in the heap members, if they share any memory.
    pub(in crate::data) fn place_in_members(&self, seq: Seq) -> Option<Place> {
        let levels = self.plan.levels.iter().zip(&self.spreads).enumerate();
        levels
            .filter(|(_, (level, _))| level.is_owned_member())
            .filter(|(_, (level, _))| level.item.may_alias(seq.element))
            .find_map(|(index, (level, spread))| {
                let parent = spread.find(level, &seq.addresses())?;
                let extent = spread.extent(level, parent)?;
                let (position, step) = (spread.start(parent), spread.step());
                self.place(
                    Span { level: index, address: extent.start, position, step },
                    extent,
                    seq,
                )
            })
    }

    fn place(&self, span: Span, extent: Range<usize>, seq: Seq) -> Option<Place> {
        let (wanted, level) = (seq.addresses(), &self.plan.levels[span.level]);
        if wanted.end <= extent.start
            || extent.end <= wanted.start
            || !level.item.may_alias(seq.element)
        {
            return None;
        }
        if wanted.start < extent.start || extent.end < wanted.end {
            return Some(Place::Overhanging);
        }
        Some(match self.descend(span, seq) {
            Some(view) => Place::Within(view),
            None if level.item.includes(seq.element) => Place::Hidden,
            None => Place::Overhanging,
        })
    }

    /// `seq` lies within the span's memory.
    fn descend(&self, span: Span, seq: Seq) -> Option<View> {
        let level = &self.plan.levels[span.level];
        let offset = seq.start.addr() - span.address;
        let (position, inner) =
            (span.position + offset / level.stride * span.step, offset % level.stride);
        let view = |first_level, first_column| {
            let is_ours = seq.element.is(self.plan.element);
            let plan = if is_ours { self.plan } else { Plan::of(seq.element) };
            View { plan, level: span.level, first_level, first_column, position, step: span.step }
        };
        let flat = seq.element.flat();
        let is_units = match level.flat {
            Some(ty) => flat.is_some_and(|(theirs, _)| theirs == ty),
            None => flat.is_none() && level.item.is(seq.element),
        };
        if is_units && inner == 0 {
            return Some(view(span.level + 1, level.first_column));
        }
        let is_field = |repr: &Repr| match (flat, &repr.kind) {
            (Some(flat), &Kind::Scalar(ty)) => flat == (ty, 1),
            (Some(_), _) => false,
            (None, _) => repr.is(seq.element),
        };
        let field = self.plan.nodes.iter().find(|node| {
            node.level == span.level && node.route.fixed() == Some(inner) && is_field(node.repr)
        });
        if let (Some(node), 1) = (field, seq.len) {
            return Some(view(node.first_level, node.first_column));
        }
        level.children.iter().find_map(|&child| {
            let (array, spread) = (&self.plan.levels[child], &self.spreads[child]);
            let into = inner.checked_sub(array.inline_offset()?)?;
            if into + seq.addresses().len() > spread.longest * array.stride {
                return None;
            }
            let address = seq.start.addr() - into;
            let span = Span {
                level: child,
                address,
                position: spread.start(position),
                step: spread.step(),
            };
            self.descend(span, seq)
        })
    }

    /// The type and the byte offset of each scalar in `view`, which is of one value. There are none
    /// if the value has arrays or heap members.
    pub(in crate::data) fn scalars(&self, view: View) -> impl Iterator<Item = (Scalar, usize)> {
        let plan = view.plan;
        let has_any = (1..plan.levels.len()).all(|level| plan.is_complex(level));
        (0..plan.columns.len()).filter(move |_| has_any).flat_map(move |column| {
            let (position, step, count) = match plan.level_of(column) {
                0 => (view.position, view.step, plan.levels[0].width),
                level => {
                    let parts = &self.spreads[view.first_level + level - 1];
                    (parts.start(view.position), parts.step(), 2)
                }
            };
            let (ty, start) = (plan.columns[column].ty, self.columns[view.first_column + column]);
            (0..count).map(move |k| (ty, start + (position + k * step) * ty.bytes()))
        })
    }

    /// Walks `seq`, which is what `view` was found for.
    pub(super) fn walker(&self, view: &View, seq: Seq) -> Walker<'_> {
        let len = seq.len * view.plan.levels[0].width;
        Walker {
            plan: view.plan,
            below: &self.spreads[view.first_level..],
            root: Segment { start: seq.start, len, position: view.position, step: view.step },
            siblings: self.spreads[view.level].positions,
        }
    }

    /// The layout of a sequence whose elements from `skipped` on are `view`.
    pub(in crate::data) fn layout_of(&self, view: &View, skipped: usize) -> Layout {
        let (plan, root) = (view.plan, &view.plan.levels[0]);
        let columns = self.columns[view.first_column..][..plan.columns.len()].iter();
        let mut layout =
            Layout { columns: columns.map(|&at| at as u64).collect(), ..Layout::default() };
        if view.step == 1 {
            // Rows need not start where the placement's own do; the column makes up the difference.
            layout.first = (view.position / root.width).wrapping_sub(skipped) as u64;
            if root.flat.is_some() {
                layout.columns[0] += (view.position % root.width * root.stride) as u64;
            }
            layout.axes.push(AxisLayout::default());
        } else {
            let step = view.step * root.width;
            layout.first = view.position.wrapping_sub(skipped.wrapping_mul(step)) as u64;
            layout.axes.push(strided(0, step));
        }
        if root.flat.is_some() {
            push_rows(&mut layout, root.item, (view.step != 1).then_some(view.step));
        }
        for (level, index) in plan.levels[1..].iter().zip(view.first_level..) {
            let spread = &self.spreads[index];
            let (len, step) = (spread.longest / level.width, spread.step() * level.width);
            let axis = match (level.reach, spread.is_ragged(), spread.is_interleaved) {
                // A box's one unit has its parent's position.
                (Reach::Boxed(_), ..) => continue,
                (_, true, _) => {
                    let starts = self.tables[index] as u64;
                    let lens = starts + (spread.parents * size_of::<u64>()) as u64;
                    let step = step as u64;
                    AxisLayout { form: Form::Ragged, step, starts, lens, ..AxisLayout::default() }
                }
                (_, false, true) => strided(len, step),
                (_, false, false) => AxisLayout { len: len as u64, ..AxisLayout::default() },
            };
            layout.axes.push(axis);
            if level.flat.is_some() {
                push_rows(
                    &mut layout,
                    level.item,
                    (axis.form != Form::Dense).then(|| spread.step()),
                );
            }
        }
        layout
    }
}

fn strided(len: usize, step: usize) -> AxisLayout {
    let (len, step) = (len as u64, step as u64);
    AxisLayout { form: Form::Strided, len, pitch: 1, step, ..AxisLayout::default() }
}

/// Adds the axes of nested arrays and complex numbers. With a `step`, positions count scalars from the outermost axis on.
fn push_rows(layout: &mut Layout, mut item: &Repr, step: Option<usize>) {
    while let Kind::Array(row, len) = item.kind {
        layout.axes.push(match (step, row.flat()) {
            (Some(step), Some((_, width))) => strided(len, step * width),
            _ => AxisLayout { len: len as u64, ..AxisLayout::default() },
        });
        item = row;
    }
    let dense = AxisLayout { len: 2, ..AxisLayout::default() };
    layout.axes.extend(item.complex_part().map(|_| step.map_or(dense, |step| strided(2, step))));
}
