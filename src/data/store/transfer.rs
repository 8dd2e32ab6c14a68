//! Moves a view between the host and its buffer, one level at a time.

use super::codec::{Batch, Lane};
use super::geometry::Spread;
use super::placement::Placement;
use super::plan::{Column, Plan};
use super::rounds::rounds;
use super::view::View;
use super::walk::{BATCH, Segment, Walker};
use crate::data::Seq;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Policy;
use crate::workers::Scatter;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::OnceLock;

/// Which of a plan's columns move.
#[derive(Clone)]
pub(in crate::data) struct Columns(SmallVec<[bool; 16]>);

impl Columns {
    pub(super) fn choose(plan: &Plan, moves: impl Fn(usize, &Column) -> bool) -> Self {
        Self(plan.columns.iter().enumerate().map(|(index, column)| moves(index, column)).collect())
    }

    pub(in crate::data) fn all(plan: &Plan) -> Self {
        Self::choose(plan, |_, _| true)
    }

    /// Those whose policy lets them go to the device.
    pub(in crate::data) fn inward(plan: &Plan) -> Self {
        Self::choose(plan, |_, column| column.policy != Policy::Create)
    }

    /// Those whose policy lets them come back.
    pub(in crate::data) fn outward(plan: &Plan) -> Self {
        Self::choose(plan, |_, column| column.policy == Policy::Copy)
    }

    pub(super) fn unshared(&self, plan: &Plan) -> Self {
        Self::choose(plan, |index, column| self.has(index) && !column.is_shared)
    }

    pub(super) fn has(&self, column: usize) -> bool {
        self.0[column]
    }
}

/// The positions that a view has on one level, in order. Staging memory leaves out the gaps.
#[derive(Default)]
struct Runs {
    /// Each with the number of positions in the runs before it.
    runs: Vec<(Range<usize>, usize)>,
    total: usize,
}

impl Runs {
    fn of(root: Segment) -> Self {
        let mut runs = Self::default();
        if root.step == 1 {
            runs.push(root.position..root.position + root.len);
        } else {
            (0..root.len)
                .map(|k| root.position + k * root.step)
                .for_each(|at| runs.push(at..at + 1));
        }
        runs
    }

    /// The positions of the children of these.
    fn below(&self, spread: &Spread) -> Self {
        let mut below = Self::default();
        for row in 0..if spread.is_interleaved { spread.longest } else { 1 } {
            let shift = row * spread.parents;
            for (run, _) in &self.runs {
                below.push(spread.start(run.start) + shift..spread.start(run.end) + shift);
            }
        }
        below
    }

    fn push(&mut self, run: Range<usize>) {
        let len = run.len();
        match self.runs.last_mut() {
            Some((last, _)) if last.end == run.start => last.end = run.end,
            _ if len == 0 => {}
            _ => self.runs.push((run, self.total)),
        }
        self.total += len;
    }

    #[inline]
    fn index_of(&self, position: usize) -> usize {
        let (run, before) = &self.runs[self.runs.partition_point(|(run, _)| run.end <= position)];
        before + (position - run.start)
    }
}

/// The part of a transfer that belongs to one level.
struct Stage<'a> {
    walker: &'a Walker<'a>,
    level: usize,
    runs: &'a Runs,
    /// Staged scalars from one unit to the next.
    step: usize,
    /// The columns that move, each with its byte offset in the staging. A tag precedes its fields.
    columns: Vec<(&'a Column, usize)>,
    /// Byte offsets in the buffer, and the staged bytes that belong there.
    blocks: Vec<(usize, Range<usize>)>,
    bytes: usize,
}

impl Stage<'_> {
    /// Those that have something to download, in the order in which they do.
    fn in_rounds<'s>(plan: &Plan, stages: &'s [Self]) -> Vec<Vec<&'s Self>> {
        let bytes: Vec<_> = stages.iter().map(|stage| stage.bytes).collect();
        let moving = |level: usize| Some(&stages[level]).filter(|stage| stage.bytes > 0);
        let of = |levels: Vec<usize>| levels.into_iter().filter_map(moving).collect();
        rounds(plan, &bytes).into_iter().map(of).collect()
    }

    /// # Safety
    ///
    /// The walker's sequence is live.
    unsafe fn batches(&self, staging: &mut [u8], each: impl Fn(&Batch<'_>, &Column) + Sync) {
        let staging = Scatter::new(&mut staging[..self.bytes]);
        let stride = self.walker.plan.levels[self.level].stride;
        let visit = |segments: &[Segment]| {
            let lane = |s: &Segment| Lane {
                start: s.start,
                len: s.len,
                index: self.runs.index_of(s.position),
            };
            let lanes = &segments.iter().map(lane).collect::<SmallVec<[_; BATCH]>>();
            for &(column, offset) in &self.columns {
                each(
                    &Batch { lanes, stride, step: self.step, staging: staging.at(offset) },
                    column,
                );
            }
        };
        // SAFETY: the caller's. Only this level's own scalars and tags change.
        unsafe { self.walker.segments(self.level, self.columns.len(), &visit) }
    }
}

impl Placement {
    /// # Safety
    ///
    /// `seq` is live, and `view` was found for it.
    pub(in crate::data) unsafe fn upload(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
    ) -> Result<()> {
        let Some(buffer) = self.buffer() else { return Ok(()) };
        // SAFETY: the caller's.
        unsafe { self.pack(view, seq, columns, 0, |at, bytes| buffer.write(at, bytes)) }
    }

    /// As `upload`, with `write(offset, bytes)` in place of the buffer. Each byte of a variant that
    /// is not in use is `blank`.
    ///
    /// # Safety
    ///
    /// As for `upload`.
    pub(super) unsafe fn pack(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        blank: u8,
        mut write: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if let Some(offset) = self.as_bytes(view, columns) {
            // SAFETY: the elements are live scalars, with no padding between them.
            let bytes = unsafe { std::slice::from_raw_parts(seq.start, seq.addresses().len()) };
            return write(offset, bytes);
        }
        self.stages(view, seq, columns, |stage, staging| {
            let is_gated = |(column, _): &(&Column, _)| column.route.fixed().is_none();
            if view.plan.levels[stage.level].is_optional || stage.columns.iter().any(is_gated) {
                staging.fill(blank);
            }
            // SAFETY: the caller's. Each unit has its own place in the staging.
            unsafe { stage.batches(staging, |batch, column| batch.pack(column)) };
            stage.blocks.iter().try_for_each(|(at, bytes)| write(*at, &staging[bytes.clone()]))
        })
    }

    /// The ranges of the buffer that [`receive`](Self::receive) will ask for, in order.
    pub(in crate::data) fn ranges(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
    ) -> Vec<Range<usize>> {
        let columns = &columns.unshared(view.plan);
        if let Some(offset) = self.as_numbers(view, columns) {
            return std::iter::once(offset..offset + seq.addresses().len()).collect();
        }
        self.with_stages(view, seq, columns, |stages| {
            let stages = Stage::in_rounds(view.plan, stages).into_iter().flatten();
            let blocks = stages.flat_map(|stage| &stage.blocks);
            blocks.map(|(at, bytes)| *at..at + bytes.len()).collect()
        })
    }

    /// As [`download`](Self::download), with `read(offset, bytes)` in place of the buffer.
    ///
    /// # Safety
    ///
    /// As for `download`.
    pub(in crate::data) unsafe fn receive(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        mut read: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let columns = &columns.unshared(view.plan);
        if let Some(offset) = self.as_numbers(view, columns) {
            // SAFETY: the elements are exclusively borrowed numbers, for which any bits are valid.
            let bytes = unsafe { std::slice::from_raw_parts_mut(seq.start, seq.addresses().len()) };
            return read(offset, bytes);
        }
        let refused = OnceLock::new();
        let unpack = |batch: &Batch<'_>, column: &Column| {
            // SAFETY: the caller's. Members that are not shared do not overlap.
            if let (false, Some(adt)) = (unsafe { batch.unpack(column) }, column.tag_of) {
                refused.get_or_init(|| adt.name);
            }
        };
        self.with_stages(view, seq, columns, |stages| {
            let rounds = Stage::in_rounds(view.plan, stages);
            let size = |round: &Vec<&Stage<'_>>| round.iter().map(|stage| stage.bytes).sum();
            let mut staging = vec![0; rounds.iter().map(size).max().unwrap_or(0)];
            for round in rounds {
                let (mut rest, mut arrived) = (&mut staging[..], Vec::new());
                for stage in round {
                    let staged = rest.split_off_mut(..stage.bytes).expect("the round fits");
                    for (at, bytes) in &stage.blocks {
                        read(*at, &mut staged[bytes.clone()])?;
                    }
                    arrived.push((stage, staged));
                }
                for (stage, staged) in arrived {
                    // SAFETY: the caller's.
                    unsafe { stage.batches(staged, unpack) };
                }
            }
            Result::<()>::Ok(())
        })?;
        refused.into_inner().map_or(Ok(()), |name| {
            let what = format!(
                "a value of `{name}` has one variant on the host and another on the device, \
                 and one of them has a heap member or a skipped field"
            );
            Err(Error::new(ErrorKind::Unsupported, what)
                .help("change such a variant on the host, outside the data region"))
        })
    }

    /// The view's byte offset, if the host's bytes are the device's and they move.
    fn as_bytes(&self, view: &View, columns: &Columns) -> Option<usize> {
        self.offset_of(view).filter(|_| columns.has(0))
    }

    /// The view's byte offset, if it is scalars with no gaps between them.
    pub(in crate::data) fn offset_of(&self, view: &View) -> Option<usize> {
        let ty = view.plan.levels[0].flat.filter(|_| view.step == 1)?;
        Some(self.columns[view.first_column] + view.position * ty.bytes())
    }

    /// As `as_bytes`, if any bits are valid for the host too.
    pub(super) fn as_numbers(&self, view: &View, columns: &Columns) -> Option<usize> {
        let has_invalid_bits =
            matches!(view.plan.levels[0].flat, Some(Scalar::Bool | Scalar::Char));
        self.as_bytes(view, columns).filter(|_| !has_invalid_bits)
    }

    /// Calls `each` for every level that has something to move, with staging memory of its size.
    fn stages(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        mut each: impl FnMut(&Stage<'_>, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.with_stages(view, seq, columns, |stages| {
            let mut staging = vec![0; stages.iter().map(|stage| stage.bytes).max().unwrap_or(0)];
            (stages.iter().filter(|stage| stage.bytes > 0))
                .try_for_each(|stage| each(stage, &mut staging[..stage.bytes]))
        })
    }

    fn with_stages<R>(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        then: impl FnOnce(&[Stage<'_>]) -> R,
    ) -> R {
        let walker = &self.walker(view, seq);
        let levels = &view.plan.levels;
        let mut runs = vec![Runs::of(walker.root)];
        for (index, level) in levels.iter().enumerate().skip(1) {
            runs.push(runs[level.parent].below(walker.spread(index)));
        }
        let stages: Vec<_> = (0..levels.len())
            .map(|level| {
                let is_interleaved = level > 0 && walker.spread(level).is_interleaved;
                let step = if is_interleaved { runs[levels[level].parent].total } else { 1 };
                self.stage(view, walker, level, &runs[level], step, columns)
            })
            .collect();
        then(&stages)
    }

    fn stage<'a>(
        &self,
        view: &View,
        walker: &'a Walker<'a>,
        level: usize,
        runs: &'a Runs,
        step: usize,
        columns: &Columns,
    ) -> Stage<'a> {
        let offset_of = |column: usize| self.columns[view.first_column + column];
        let mut moving = view.plan.levels[level].columns.clone();
        moving.retain(|&column| columns.has(column));
        moving.sort_by_key(|&column| offset_of(column));
        let (mut blocks, mut bytes) = (Vec::<(usize, Range<usize>)>::new(), 0);
        let mut staged = Vec::new();
        for index in moving {
            staged.push((index, bytes));
            let size = view.plan.columns[index].ty.bytes();
            for (run, _) in &runs.runs {
                let (at, end) = (offset_of(index) + run.start * size, bytes + run.len() * size);
                match blocks.last_mut() {
                    Some((start, last)) if *start + last.len() == at => last.end = end,
                    _ => blocks.push((at, bytes..end)),
                }
                bytes = end;
            }
        }
        staged.sort_unstable();
        let columns =
            staged.into_iter().map(|(index, at)| (&view.plan.columns[index], at)).collect();
        Stage { walker, level, runs, step, columns, blocks, bytes }
    }
}
