//! The buffer of one sequence, and where each column lies in it.

use super::geometry::{self, Spread};
use super::plan::{Plan, Reach};
use super::transfer::Columns;
use super::view::View;
use crate::data::Seq;
use crate::data::describe::pointer::Ownership;
use crate::device::{Buffer, Device, DeviceKind};
use crate::error::Result;
use crate::kernel::layout::Layout;
use crate::kernel::types::Policy;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// Each level starts on such a boundary, where a GPU's widest loads do.
const ALIGNMENT: usize = 256;

/// One sequence as a device holds it. The host's has no buffer, and is otherwise the same.
#[derive(Debug)]
pub(in crate::data) struct Placement {
    pub(in crate::data) plan: &'static Plan,
    /// The host address of the first element.
    pub(super) address: usize,
    pub(super) may_interleave: bool,
    /// One for each level.
    pub(super) spreads: Vec<Arc<Spread>>,
    /// The byte offset of each column.
    pub(super) columns: Vec<usize>,
    /// For each ragged level, the byte offset of its starts. Its lengths follow them.
    pub(super) tables: Vec<usize>,
    pub(in crate::data) bytes: usize,
    pub(super) buffer: Option<Arc<Buffer>>,
    /// That of the whole sequence, so that a launch need not build it.
    pub(in crate::data) layout: Layout,
}

/// What a new buffer starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Fill {
    Values,
    Zeros,
    /// A loop is about to store to all of it.
    Anything,
}

impl Placement {
    /// Lays a sequence out for `device`, with no buffer yet.
    ///
    /// # Safety
    ///
    /// `seq` is live.
    pub(in crate::data) unsafe fn measure(device: &Device, seq: Seq) -> Self {
        // SAFETY: the caller's.
        unsafe { Self::measure_with(seq, device.kind() == DeviceKind::Gpu) }
    }

    pub(super) unsafe fn measure_with(seq: Seq, may_interleave: bool) -> Self {
        let plan = Plan::of(seq.element);
        // SAFETY: the caller's.
        let spreads = unsafe { geometry::measure(plan, seq, may_interleave) };
        Self::arrange(plan, seq.start.addr(), may_interleave, spreads)
    }

    /// Gives each column and table its offset. Sizes saturate, and no device then has room.
    pub(super) fn arrange(
        plan: &'static Plan,
        address: usize,
        may_interleave: bool,
        spreads: Vec<Arc<Spread>>,
    ) -> Self {
        let (mut columns, mut tables) = (vec![0; plan.columns.len()], vec![0; spreads.len()]);
        let mut bytes = 0_usize;
        let mut take = |alignment, count: usize, size| {
            let offset = bytes.checked_next_multiple_of(alignment).unwrap_or(usize::MAX);
            bytes = offset.saturating_add(count.saturating_mul(size));
            offset
        };
        for ((level, spread), table) in plan.levels.iter().zip(&spreads).zip(&mut tables) {
            if spread.is_ragged() {
                *table = take(ALIGNMENT, spread.parents, 2 * size_of::<u64>());
            }
            // Widest first needs no padding, so the columns of a level travel as one block.
            let mut order = level.columns.clone();
            order.sort_by_key(|&column| Reverse(plan.columns[column].ty.bytes()));
            for (rank, column) in order.into_iter().enumerate() {
                let alignment = if rank == 0 { ALIGNMENT } else { 1 };
                columns[column] =
                    take(alignment, spread.positions, plan.columns[column].ty.bytes());
            }
        }
        let (buffer, layout) = Default::default();
        let mut placement =
            Self { plan, address, may_interleave, spreads, columns, tables, bytes, buffer, layout };
        placement.layout = placement.layout_of(&placement.whole(), 0);
        placement
    }

    /// Gives it a buffer, with the tables of its ragged levels.
    pub(super) fn allocate(&mut self, device: &Device) -> Result<()> {
        // A kernel needs a buffer even to learn that every member is empty.
        let buffer = device.alloc(self.bytes.max(1))?;
        for ((level, spread), &table) in
            self.plan.levels.iter().zip(&self.spreads).zip(&self.tables)
        {
            if spread.is_ragged() {
                let starts = (0..spread.parents).map(|parent| spread.start(parent));
                let lens = (0..spread.parents).map(|parent| spread.len(parent) / level.width);
                let words: Vec<_> = starts.chain(lens).map(usize::to_ne_bytes).collect();
                buffer.write(table, words.as_flattened())?;
            }
        }
        self.buffer = Some(Arc::new(buffer));
        Ok(())
    }

    /// Gives it a buffer and fills that. It does nothing on the host.
    ///
    /// # Safety
    ///
    /// `seq` is live, and is what was measured.
    pub(in crate::data) unsafe fn fill(
        &mut self,
        device: &Device,
        seq: Seq,
        fill: Fill,
    ) -> Result<()> {
        if device.is_host() {
            return Ok(());
        }
        self.allocate(device)?;
        if fill == Fill::Anything && self.plan.levels[0].flat.is_some() {
            return Ok(());
        }
        // What is behind a `&` can only be an input.
        let sent = Columns::choose(self.plan, |_, column| {
            let is_wanted = fill == Fill::Values || column.is_shared;
            column.is_structure() || (is_wanted && column.policy != Policy::Create)
        });
        if let Some(buffer) = &self.buffer {
            for (level, spread) in self.plan.levels.iter().zip(&self.spreads) {
                for &column in level.columns.iter().filter(|&&column| !sent.has(column)) {
                    let bytes = spread.positions * self.plan.columns[column].ty.bytes();
                    buffer.zero(self.columns[column], bytes)?;
                }
            }
        }
        // SAFETY: the caller's.
        unsafe { self.upload(&self.whole(), seq, &sent) }
    }

    pub(in crate::data) fn buffer(&self) -> Option<&Buffer> {
        self.buffer.as_deref()
    }

    /// Ranges of the buffer that cover the `wanted` columns, in order.
    pub(in crate::data) fn ranges_of(&self, wanted: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (level, spread) in self.plan.levels.iter().zip(&self.spreads) {
            for &column in level.columns.iter().filter(|&&column| wanted(column)) {
                let (start, size) = (self.columns[column], self.plan.columns[column].ty.bytes());
                ranges.push(start..start + spread.positions * size);
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let is_near = next.start < last.end + ALIGNMENT;
            last.end = if is_near { last.end.max(next.end) } else { last.end };
            is_near
        });
        ranges
    }

    /// The same layout with no buffer, which therefore holds up no swap.
    pub(in crate::data) fn outline(&self) -> Self {
        let Self { spreads, columns, tables, layout, .. } = self;
        let (spreads, columns, tables) = (spreads.clone(), columns.clone(), tables.clone());
        Self { spreads, columns, tables, layout: layout.clone(), buffer: None, ..*self }
    }

    /// Whether a launch or a transfer may be about to use its buffer.
    pub(in crate::data) fn is_in_use(this: &Arc<Self>) -> bool {
        let others = |buffer| Arc::strong_count(this) > 1 || Arc::strong_count(buffer) > 1;
        this.buffer.as_ref().is_some_and(others)
    }

    pub(in crate::data) fn whole(&self) -> View {
        View { plan: self.plan, level: 0, first_level: 1, first_column: 0, position: 0, step: 1 }
    }

    /// The host memory of the elements themselves.
    pub(super) fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.spreads[0].positions * self.plan.levels[0].stride
    }

    /// Covers the host memory of all heap members.
    pub(in crate::data) fn member_bounds(&self) -> Range<usize> {
        (self.spreads.iter().map(|spread| spread.bounds.clone()))
            .filter(|bounds| !bounds.is_empty())
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or_default()
    }

    /// Calls `visit` on the heap members for which `wanted` holds, given their memory and whether
    /// they are borrowed, until it fails. Then gives that member's path too. The `Seq` is only a key.
    pub(in crate::data) fn try_members<E>(
        &self,
        wanted: impl Fn(&Range<usize>, bool) -> bool,
        visit: impl Fn(Seq, bool) -> Result<(), E>,
    ) -> Result<(), (String, E)> {
        for (index, (level, spread)) in self.plan.levels.iter().zip(&self.spreads).enumerate() {
            let is_borrowed = level.ownership != Ownership::Owned;
            if !wanted(&spread.bounds, is_borrowed) {
                continue;
            }
            for parent in 0..spread.addresses.len() {
                let extent = spread.extent(level, parent);
                let Some(extent) = extent.filter(|extent| wanted(extent, is_borrowed)) else {
                    continue;
                };
                let start = std::ptr::without_provenance_mut(extent.start);
                let seq = Seq { start, len: spread.len(parent) / level.width, element: level.item };
                visit(seq, level.ownership == Ownership::Shared)
                    .map_err(|error| (self.path(index, parent), error))?;
            }
        }
        Ok(())
    }

    /// The way from the sequence to the member that `level` has under `parent`, such as `[3].y`.
    pub(super) fn path(&self, level: usize, parent: usize) -> String {
        let above = self.plan.levels[level].parent;
        let (grandparent, index) = self.spreads[above].owner(parent);
        let before = if above == 0 { String::new() } else { self.path(above, grandparent) };
        match self.plan.levels[above].reach {
            Reach::Boxed(_) => format!("{before}{}", self.plan.levels[level].path),
            _ => format!("{before}[{index}]{}", self.plan.levels[level].path),
        }
    }
}
