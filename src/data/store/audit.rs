//! Shows the check device the host's values, in the buffer's own layout.

use super::placement::Placement;
use super::plan::Reach;
use super::transfer::Columns;
use super::view::View;
use crate::data::Seq;
use crate::data::describe::repr::Kind;
use crate::device::{Finding, Shadow};
use crate::error::Line;

impl Placement {
    /// Notes the host's values, just after they were mapped or updated at `line`.
    ///
    /// # Safety
    ///
    /// `seq` is live, and `view` was found for it. So too for the others here.
    pub(in crate::data) unsafe fn remember(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        line: Line,
    ) {
        // SAFETY: the caller's.
        unsafe {
            self.audit(view, seq, columns, |shadow, _, at, host| shadow.remember(at, host, line))
        }
    }

    /// As `remember`, for the sequence that it was made for.
    pub(in crate::data) unsafe fn remember_all(&self, seq: Seq, line: Line) {
        if self.buffer().is_some_and(|buffer| buffer.shadow().is_some()) {
            // SAFETY: the caller's.
            unsafe { self.remember(&self.whole(), seq, &Columns::all(self.plan), line) }
        }
    }

    /// Marks what the host has changed since.
    pub(in crate::data) unsafe fn compare(&self, view: &View, seq: Seq) {
        let all = &Columns::all(view.plan);
        let compare = |shadow: &mut Shadow, column: usize, at, host: &[u8]| {
            shadow.compare(at, host, view.plan.columns[column].ty.bytes());
        };
        // SAFETY: the caller's.
        unsafe { self.audit(view, seq, all, compare) }
    }

    /// The first element that must not be copied back.
    pub(in crate::data) unsafe fn find_unfit(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        unwritten_counts: bool,
    ) -> Option<Finding> {
        let mut found = None;
        let search = |shadow: &mut Shadow, column: usize, at, host: &[u8]| {
            let size = view.plan.columns[column].ty.bytes();
            shadow.compare(at, host, size);
            // A loop may have left this variant, which stores nothing to its arrays.
            let is_optional = view.plan.levels[view.plan.level_of(column)].is_optional;
            if found.is_none() && !is_optional {
                found = shadow.find(at..at + host.len(), size, unwritten_counts);
            }
        };
        // SAFETY: the caller's.
        unsafe { self.audit(view, seq, &columns.unshared(view.plan), search) };
        found
    }

    /// Gives `each` a column's number in the view, a byte offset, and the host's values from there.
    unsafe fn audit(
        &self,
        view: &View,
        seq: Seq,
        columns: &Columns,
        mut each: impl FnMut(&mut Shadow, usize, usize, &[u8]),
    ) {
        let Some(mut shadow) = self.buffer().and_then(|buffer| buffer.shadow()) else { return };
        for column in (0..view.plan.columns.len()).filter(|&column| columns.has(column)) {
            let alone = &Columns::choose(view.plan, |other, _| other == column);
            let pack = |blank, visit: &mut dyn FnMut(usize, &[u8])| {
                let write = |at, host: &[u8]| {
                    visit(at, host);
                    Ok(())
                };
                // SAFETY: the caller's.
                let packed = unsafe { self.pack(view, seq, alone, blank, write) };
                packed.expect("only the visit could fail");
            };
            pack(0, &mut |at, host| each(&mut shadow, column, at, host));
            // The fields of a variant that is not in use are those that packing leaves blank.
            if view.plan.is_gated(column) {
                let (size, mut zeroed) = (view.plan.columns[column].ty.bytes(), Vec::new());
                pack(0, &mut |_, host| zeroed.extend(host.iter().step_by(size)));
                let mut zeroed = zeroed.into_iter();
                pack(1, &mut |start, host| {
                    for (at, &first) in (start..).zip(host).step_by(size) {
                        if zeroed.next() != Some(first) {
                            shadow.vacate(at);
                        }
                    }
                });
            }
        }
    }

    /// The way to the element at a byte offset, such as `[3].y[1]`.
    pub(in crate::data) fn path_to(&self, offset: usize) -> String {
        let has_it = |&column: &usize| {
            let positions = self.spreads[self.plan.level_of(column)].positions;
            let (start, size) = (self.columns[column], self.plan.columns[column].ty.bytes());
            (start..start + positions * size).contains(&offset)
        };
        let column = (0..self.columns.len()).find(has_it).expect("the offset is an element's");
        let (index, leaf) = (self.plan.level_of(column), &self.plan.columns[column]);
        let (level, position) =
            (&self.plan.levels[index], (offset - self.columns[column]) / leaf.ty.bytes());
        let (parent, unit) = self.spreads[index].owner(position);
        let mut path = if index == 0 { String::new() } else { self.path(index, parent) };
        if !matches!(level.reach, Reach::Boxed(_)) {
            let (mut item, mut width) = (level.item, level.width);
            path += &format!("[{}]", unit / width);
            while let (Kind::Array(row, len), Some(_)) = (&item.kind, level.flat) {
                (item, width) = (row, width / len);
                path += &format!("[{}]", unit / width % len);
            }
        }
        path + &leaf.path
    }
}
