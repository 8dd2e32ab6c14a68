//! Downloads, whose small parts share one wait.

use super::placement::Placement;
use super::transfer::Columns;
use super::view::View;
use crate::data::Seq;
use crate::device::Prefetched;
use crate::error::Result;
use std::sync::Arc;

impl Placement {
    /// Reads the small ones among these, which are about to be downloaded whole.
    pub(in crate::data) fn read_together(
        all: impl Iterator<Item = Arc<Self>>,
    ) -> Result<Prefetched> {
        let all: Vec<_> = all.collect();
        Prefetched::of(
            all.iter().filter_map(|each| Some((each.buffer.as_ref()?, 0..each.bytes))).collect(),
        )
    }

    /// Whatever `columns` says, it stores nothing behind a `&`.
    ///
    /// # Safety
    ///
    /// `seq` is live and exclusively borrowed, and `view` was found for it.
    pub(in crate::data) unsafe fn download(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.download_with(&Prefetched::default(), view, seq, columns) }
    }

    /// As `download`. Nothing has written the view since `early` was read.
    ///
    /// # Safety
    ///
    /// As for `download`.
    pub(in crate::data) unsafe fn download_with(
        &self,
        early: &Prefetched,
        view: &View,
        seq: Seq,
        columns: &Columns,
    ) -> Result<()> {
        let Some(buffer) = &self.buffer else { return Ok(()) };
        let mut own = Prefetched::default();
        if self.as_numbers(view, columns).is_none() && early.get(buffer, 0, self.bytes).is_none() {
            let ranges = self.ranges(view, seq, columns);
            own = Prefetched::of(ranges.into_iter().map(|range| (buffer, range)).collect())?;
        }
        let read = |at, bytes: &mut [u8]| buffer.read_with(&[early, &own], at, bytes);
        // SAFETY: the caller's.
        unsafe { self.receive(view, seq, columns, read) }
    }
}
