//! Gives a loop its data: what is present where it is, and the rest mapped for that loop alone.

use super::present::{self, Hit, Key, Mapping, Table};
use super::report::{self, subject};
use super::store::{Columns, Fill, Placement, View};
use super::{INLINE_SEQUENCES, Need};
use crate::device::{Buffer, Device, DeviceKind, Fault};
use crate::error::{Line, Result};
use crate::kernel::layout::Layout;
use smallvec::SmallVec;
use std::sync::Arc;

/// The data of one launch. Dropping it copies nothing.
#[derive(Debug)]
pub(crate) struct Binding {
    pub(super) device: Device,
    pub(super) line: Line,
    /// One for each need.
    pub(super) bound: SmallVec<[Option<Bound>; INLINE_SEQUENCES]>,
    pub(super) layouts: Layouts,
}

/// Those of the needs that start inside their placements.
type Layouts = SmallVec<[Layout; INLINE_SEQUENCES]>;

#[derive(Debug)]
pub(super) struct Bound {
    /// `None` for data that nothing holds.
    pub(super) mapping: Option<Arc<Mapping>>,
    pub(super) placement: Arc<Placement>,
    /// A position in the binding's layouts, or `None` where the placement's own serves.
    pub(super) layout: Option<usize>,
    pub(super) view: View,
}

impl Bound {
    fn is_temporary_buffer(&self) -> bool {
        self.mapping.is_none() && self.placement.buffer().is_some()
    }
}

impl Need<'_> {
    /// Maps it outside the table. The host only looks for the errors that a device would find.
    #[inline(never)]
    unsafe fn map(&self, device: &Device, layouts: &mut Layouts) -> Result<Option<Bound>> {
        let can_conflict = || self.seq.element.is_deep && Table::occupied().next().is_some();
        if self.touched.is_empty() || (device.is_host() && !can_conflict()) {
            return Ok(None);
        }
        // SAFETY: the caller's.
        let mut placement = unsafe { Placement::measure(device, self.part()) };
        present::check_members(device, &placement, self.written).map_err(|(path, conflict)| {
            report::conflict(&subject(self.name, &path), device, conflict)
        })?;
        let _name = self.moves();
        let fill = if self.is_only_stored() { Fill::Anything } else { Fill::Values };
        // SAFETY: the caller's.
        unsafe { placement.fill(device, self.part(), fill) }
            .map_err(|error| error.context(format_args!("cannot map `{}`", self.name)))?;
        if !device.is_host() {
            let (name, bytes) = (self.name, placement.bytes);
            tracing::debug!(target: "acc", %device, name, bytes, "mapped for one loop");
        }
        let view = placement.whole();
        Ok(Some(self.bound(None, Arc::new(placement), &view, layouts)))
    }

    #[inline]
    fn bound(
        &self,
        mapping: Option<Arc<Mapping>>,
        placement: Arc<Placement>,
        view: &View,
        layouts: &mut Layouts,
    ) -> Bound {
        let is_ready = self.touched.start == 0 && view.is_whole_of(&placement);
        let layout = (!is_ready && placement.buffer().is_some()).then(|| {
            layouts.push(placement.layout_of(view, self.touched.start));
            layouts.len() - 1
        });
        Bound { mapping, placement, layout, view: *view }
    }
}

impl Binding {
    /// It is too large to move at each launch, so it starts empty and is bound where it stays.
    #[inline]
    pub(crate) fn new(device: &Device, line: Line) -> Self {
        let (bound, layouts) = (SmallVec::new(), SmallVec::new());
        Self { device: device.clone(), line, bound, layouts }
    }

    /// Finds or maps what a loop needs, once. The host gives the same errors, and copies nothing.
    ///
    /// # Safety
    ///
    /// Every `seq` is live until the binding is finished or dropped.
    pub(crate) unsafe fn bind(&mut self, needs: &[Need<'_>]) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.fill(needs) }.map_err(|error| error.at(self.line))
    }

    unsafe fn fill(&mut self, needs: &[Need<'_>]) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            if !self.find(needs, true)? {
                // Following a swap waits for every user of the buffer, and that includes this one.
                self.clear();
                for need in needs {
                    if let Some(mapping) = need.find(&self.device)?.map(|hit| hit.mapping) {
                        // A swap in every element is free to follow, but only if all are seen.
                        let is_all = mapping.key == Key::of(need.seq);
                        mapping.synchronised(if is_all { need.seq } else { need.part() })?;
                    }
                }
                self.find(needs, false)?;
            }
            for (need, bound) in needs.iter().zip(&mut self.bound) {
                if bound.is_none() {
                    *bound = need.map(&self.device, &mut self.layouts)?;
                }
            }
        }
        self.note_stores(needs);
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.bound.clear();
        self.layouts.clear();
    }

    pub(super) fn note_stores(&self, needs: &[Need<'_>]) {
        for (need, bound) in needs.iter().zip(&self.bound).filter(|(need, _)| need.written) {
            if let Some(Bound { mapping: Some(mapping), view, .. }) = bound {
                mapping.make_writable();
                mapping.note_stores(need.stored, view.columns().start);
            }
        }
    }

    /// Binds what is present. It stops, and is false, if asked to check for swaps and there was one.
    pub(super) unsafe fn find(&mut self, needs: &[Need<'_>], checks_swaps: bool) -> Result<bool> {
        for need in needs {
            let Some(Hit { mapping, placement, view }) = need.find(&self.device)? else {
                self.bound.push(None);
                continue;
            };
            let may_differ = checks_swaps && need.may_have_swaps(&mapping);
            // SAFETY: the caller's.
            if may_differ && !unsafe { placement.is_in_step(&view, need.part()) } {
                return Ok(false);
            }
            if self.device.kind() == DeviceKind::Check {
                // SAFETY: the caller's.
                unsafe { placement.compare(&view, need.part()) };
            }
            self.bound.push(Some(need.bound(Some(mapping), placement, &view, &mut self.layouts)));
        }
        Ok(true)
    }

    /// Whether the need was found in the present table.
    pub(crate) fn is_held(&self, need: usize) -> bool {
        self.bound[need].as_ref().is_some_and(|bound| bound.mapping.is_some())
    }

    /// `None` on the host, or if nothing is needed.
    #[inline]
    pub(crate) fn get(&self, need: usize) -> Option<(&Buffer, &Layout)> {
        let Bound { placement, layout, .. } = self.bound[need].as_ref()?;
        Some((placement.buffer()?, layout.map_or(&placement.layout, |at| &self.layouts[at])))
    }

    /// Follows a launch that has not reported a fault. Unless a later look at held data is sure to
    /// come first, it waits, and copies back what nothing holds if there is no fault.
    ///
    /// # Safety
    ///
    /// `needs` are those that were bound, and the written ones are exclusively borrowed.
    pub(crate) unsafe fn finish(&self, needs: &[Need<'_>]) -> Result<Option<Fault>> {
        for (need, bound) in needs.iter().zip(&self.bound).filter(|(need, _)| need.written) {
            if let Some(Bound { mapping: Some(mapping), .. }) = bound {
                mapping.note_write(need.part(), need.overwritten);
            }
        }
        if !self.must_wait(needs) {
            return Ok(None);
        }
        // SAFETY: the caller's.
        unsafe { self.fetch_unheld(needs) }
    }

    /// Whether data must come back, or a fault would have no later look at held data to raise it.
    pub(crate) fn must_wait(&self, needs: &[Need<'_>]) -> bool {
        let comes_back = |(need, bound): (&Need<'_>, &Option<Bound>)| {
            need.written && bound.as_ref().is_some_and(Bound::is_temporary_buffer)
        };
        // A loop that is certain to fault touches nothing, and one that only asserts writes nothing.
        let is_held = self.bound.iter().flatten().any(|bound| bound.mapping.is_some());
        let is_idle =
            |need: &Need<'_>| need.written && need.touched.is_empty() && !need.seq.is_void();
        !self.device.is_host()
            && (!is_held
                || needs.iter().zip(&self.bound).any(comes_back)
                || needs.iter().any(is_idle))
    }

    /// The rest of `finish`, for a launch that must be waited for.
    #[inline(never)]
    unsafe fn fetch_unheld(&self, needs: &[Need<'_>]) -> Result<Option<Fault>> {
        let unheld: SmallVec<[_; 4]> = (needs.iter().zip(&self.bound))
            .filter_map(|(need, bound)| Some((need, bound.as_ref()?)))
            .filter(|(need, bound)| need.written && bound.is_temporary_buffer())
            .map(|(need, bound)| (need, &bound.placement))
            .collect();
        let buffers: SmallVec<[_; 4]> =
            unheld.iter().filter_map(|(_, placement)| placement.buffer()).collect();
        if let Some(fault) = self.device.look(&buffers).map_err(|error| error.at(self.line))? {
            return Ok(Some(fault));
        }
        let placements = unheld.iter().map(|&(_, placement)| placement.clone());
        let early = Placement::read_together(placements).map_err(|error| error.at(self.line))?;
        for (need, placement) in &unheld {
            let (_name, columns) = (need.moves(), Columns::outward(placement.plan));
            // SAFETY: the caller's.
            unsafe { placement.download_with(&early, &placement.whole(), need.part(), &columns) }
                .map_err(|error| error.at(self.line))?;
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::describe::parts::Raw;
    use crate::data::{Clause, ColumnSet, Holds, refuse_held};
    use crate::error::ErrorKind;
    use std::ops::Range;

    const LINE: Line = Line { file: "user.rs", line: 1 };

    fn need(rows: *mut [[u8; 2]], touched: Range<usize>) -> Need<'static> {
        // SAFETY: the rows are live.
        let seq = unsafe { Raw::new(rows).target().0 };
        Need {
            seq,
            name: "rows",
            touched,
            written: true,
            stored: ColumnSet::default(),
            overwritten: true,
            must_be_present: false,
        }
    }

    /// Does what a kernel would: stores to each touched row, where the layout says it is.
    fn fill(device: &Device, rows: &mut [[u8; 2]], touched: Range<usize>, value: u8) -> Result<()> {
        let needs = [need(rows, touched.clone())];
        let mut binding = Binding::new(device, LINE);
        // SAFETY: the rows are exclusively borrowed throughout.
        unsafe { binding.bind(&needs) }?;
        let (buffer, layout) = binding.get(0).unwrap();
        for row in touched {
            let position = layout.first.wrapping_add(row as u64) * layout.axes[1].len;
            buffer.write((layout.columns[0] + position) as usize, &[value; 2])?;
        }
        // SAFETY: as above.
        unsafe { binding.finish(&needs) }.map(drop)
    }

    #[test]
    fn a_loop_needs_only_the_range_that_it_touches() {
        for device in crate::devices().iter().filter(|device| !device.is_host()) {
            let mut rows = [[9; 2]; 6];
            let mut holds = Holds::new(device, LINE);
            holds.enter(Clause::CopyOut, "rows[2..5]", &rows[2..5]).unwrap();
            fill(device, &mut rows, 3..5, 1).unwrap();
            fill(device, &mut rows, 1..2, 2).unwrap();
            assert_eq!(rows.map(|row| row[1]), [9, 2, 9, 9, 9, 9]);
            let overhang = fill(device, &mut rows, 4..6, 3).unwrap_err();
            assert_eq!(overhang.kind(), ErrorKind::PartlyPresent);
            let refused = refuse_held(&[need(&raw mut rows, 0..3)], LINE).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::Stale);

            holds.loop_failed();
            holds.exit(&mut rows[2..5]);
            holds.finish(Ok(())).unwrap();
            assert_eq!(rows.map(|row| row[1]), [9, 2, 9, 1, 1, 9]);
        }
    }

    #[test]
    fn copyout_and_copyin_together_are_copy() {
        for device in crate::devices() {
            let (mut a, mut holds) = ([7_u8; 4], Holds::new(&device, LINE));
            holds.enter(Clause::CopyOut, "a", &a).unwrap();
            holds.enter(Clause::CopyIn, "a", &a).unwrap();
            holds.exit(&mut a);
            holds.exit_shared();
            holds.finish(Ok(())).unwrap();
            assert_eq!(a, [7; 4]);
        }
    }
}
