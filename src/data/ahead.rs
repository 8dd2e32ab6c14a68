//! Binds a launch before the host has looked for swapped members, so that the two overlap.
//!
//! See `design/deep-copy.md`.

use super::Need;
use super::bind::{Binding, Bound};
use super::present::Key;
use super::store::Placement;
use crate::device::Buffer;
use crate::error::{ErrorKind, Result};
use std::ops::Range;
use std::sync::Arc;

/// A comparison of fewer bytes is over about as soon as the driver has taken the extra commands.
const WORTH_OVERLAPPING: usize = 2 << 20;

/// A GPU copies at least this many bytes while the host compares one.
const COPIED_MEANWHILE: usize = 4;

/// What a launch may overwrite, as it was before.
pub(crate) struct Backup {
    /// The ranges, one after another.
    copy: Buffer,
    ranges: Vec<(Arc<Placement>, Range<usize>)>,
}

impl Backup {
    /// Calls `each` with every range's buffer, the range, and its offset in the copy.
    fn try_each(&self, each: impl Fn(&Buffer, &Range<usize>, usize) -> Result<()>) -> Result<()> {
        let mut offset = 0;
        for (placement, range) in &self.ranges {
            each(placement.buffer().expect("it is on a GPU"), range, offset)?;
            offset += range.len();
        }
        Ok(())
    }
}

impl Binding {
    /// As [`bind`](Self::bind), but [`confirm`](Self::confirm) must follow the launch. It gives
    /// `None`, and stays empty, where that would gain nothing or could not be taken back.
    ///
    /// # Safety
    ///
    /// As for `bind`.
    pub(crate) unsafe fn bind_ahead(&mut self, needs: &[Need<'_>]) -> Result<Option<Backup>> {
        let is_large = |need: &Need<'_>| {
            need.seq.element.is_deep && need.part().addresses().len() >= WORTH_OVERLAPPING
        };
        if !(needs.iter().any(is_large) && self.device.can_run_ahead()) {
            return Ok(None);
        }
        // SAFETY: the caller's.
        let backup = unsafe { self.find(needs, false) }.and_then(|_| self.back_up(needs));
        match backup {
            Ok(Some(backup)) => return Ok(Some(backup)),
            Err(error) if error.kind() != ErrorKind::OutOfMemory => return Err(error.at(self.line)),
            _ => self.clear(),
        }
        Ok(None)
    }

    fn back_up(&self, needs: &[Need<'_>]) -> Result<Option<Backup>> {
        let (mut compared, mut ranges) = (0, Vec::new());
        for (need, bound) in needs.iter().zip(&self.bound) {
            let Some(Bound { mapping: Some(mapping), placement, view, .. }) = bound else {
                if need.touched.is_empty() && !need.written {
                    continue;
                }
                return Ok(None);
            };
            // Another thread may be at work on the rest, and data that was swapped will be again.
            if (need.written && mapping.key != Key::of(need.seq)) || mapping.was_swapped() {
                return Ok(None);
            }
            if need.may_have_swaps(mapping) {
                compared += view.bytes_compared(need.touched.len());
            }
            if need.written {
                let stored = placement.ranges_of(|column| need.stored.has(column));
                ranges.extend(stored.into_iter().map(|range| (placement.clone(), range)));
            }
        }
        let bytes: usize = ranges.iter().map(|(_, range)| range.len()).sum();
        if compared < WORTH_OVERLAPPING || bytes / COPIED_MEANWHILE > compared {
            return Ok(None);
        }
        let backup = Backup { copy: self.device.alloc(bytes)?, ranges };
        backup.try_each(|buffer, range, at| {
            backup.copy.copy_from(at, buffer, range.start, range.len())
        })?;
        Ok(Some(backup))
    }

    /// Looks for swaps while the launch runs, and tells whether that stands. If not, the launch is
    /// taken back, and the binding is empty again.
    ///
    /// # Safety
    ///
    /// `needs` are those that were bound.
    pub(crate) unsafe fn confirm(&mut self, needs: &[Need<'_>], backup: Backup) -> Result<bool> {
        let started = self.device.start_now();
        let stands = needs.iter().zip(&self.bound).all(|(need, bound)| match bound {
            Some(Bound { mapping: Some(mapping), placement, view, .. }) => {
                // SAFETY: the caller's.
                !need.may_have_swaps(mapping) || unsafe { placement.is_in_step(view, need.part()) }
            }
            _ => true,
        });
        tracing::debug!(target: "acc", stands, "ran ahead of the look for swaps");
        if stands {
            self.note_stores(needs);
            return started.map(|()| true);
        }
        let restore = |buffer: &Buffer, range: &Range<usize>, at| {
            buffer.copy_from(range.start, &backup.copy, at, range.len())
        };
        let undone = backup.try_each(restore).and(self.device.forget_last_launch());
        self.clear();
        started.and(undone).map(|()| false)
    }
}
