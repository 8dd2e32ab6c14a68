//! An array that a loop reduces into, where it is present.

use super::Seq;
use super::present::{self, ColumnSet, Hit, Intent};
use super::report::{self, subject};
use super::store::Columns;
use crate::device::Device;
use crate::error::Result;

/// Where an array of numbers is in a mapping.
#[derive(Debug)]
pub(crate) struct Held {
    key: Seq,
    hit: Hit,
}

impl Held {
    /// `key` is only a key. Without `offload`, as under `if(false)`, being held is an error.
    pub(crate) fn find(
        device: &Device,
        key: Seq,
        name: &str,
        offload: bool,
    ) -> Result<Option<Self>> {
        if key.is_void() {
            return Ok(None);
        }
        if let Some(mapping) = (!offload).then(|| present::find_writable(key)).flatten() {
            return Err(report::held_under_false_if(&subject(name, ""), &mapping));
        }
        let hit = present::find(device, key, Intent::Write)
            .map_err(|conflict| report::conflict(&subject(name, ""), device, conflict))?;
        Ok(hit.map(|hit| Self { key, hit }))
    }

    /// Copies the device's values to `to`, if it has memory of its own. It raises the fault of a
    /// loop that wrote them.
    ///
    /// # Safety
    ///
    /// `to` may be written, and is as large as the array.
    pub(crate) unsafe fn load(&self, to: *mut u8) -> Result<()> {
        let Hit { mapping, placement, view } = &self.hit;
        let Some(buffer) = placement.buffer() else { return Ok(()) };
        if let Some(fault) = mapping.device.look(&[buffer])? {
            fault.raise();
        }
        // SAFETY: the caller's. Numbers are found by position, so their address does not matter.
        unsafe {
            placement.download(view, Seq { start: to, ..self.key }, &Columns::outward(view.plan))
        }
    }

    /// Gives the device the values at `from`, as if a loop had stored them. It is false if the
    /// device has no memory of its own.
    ///
    /// # Safety
    ///
    /// `from` is live, and is as large as the array.
    pub(crate) unsafe fn store(&self, from: *mut u8) -> Result<bool> {
        let Hit { mapping, placement, view } = &self.hit;
        let mut columns = ColumnSet::default();
        columns.insert(0);
        mapping.make_writable();
        mapping.note_stores(columns, view.columns().start);
        mapping.note_write(self.key, false);
        // SAFETY: as for `load`.
        unsafe {
            placement.upload(view, Seq { start: from, ..self.key }, &Columns::inward(view.plan))
        }?;
        Ok(placement.buffer().is_some())
    }
}
