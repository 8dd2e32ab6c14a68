//! Transfers of held data. On the check device they are audited, so that a copy-back that would
//! lose a host's change, or bring what nothing wrote, is an error.

use super::Seq;
use super::present::{self, Hit, Intent};
use super::store::Columns;
use crate::device::{Buffer, Device, DeviceKind, Finding, Prefetched};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::scalar::Value;

/// What makes a copy-back an error.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scrutiny {
    /// Nothing: the region has failed already.
    None,
    /// A change of the host's that it would overwrite.
    Changes,
    /// That, or an element that nothing wrote.
    Full,
}

/// Runs `receive`, which stores in `seq` what the device had earlier. The data may be absent by now.
///
/// # Safety
///
/// `seq` is live.
pub(super) unsafe fn deliver(
    device: &Device,
    seq: Seq,
    columns: &Columns,
    line: Line,
    receive: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let find = || present::find(device, seq, Intent::Require).ok().flatten();
    let Some(hit) = (device.kind() == DeviceKind::Check).then(find).flatten() else {
        return receive();
    };
    // SAFETY: the caller's.
    unsafe {
        hit.audit(seq, columns, Scrutiny::Changes)?;
        receive()?;
        hit.placement.remember(&hit.view, seq, columns, line);
    }
    Ok(())
}

impl Hit {
    /// # Safety
    ///
    /// `seq` is live, and is what was found.
    pub(super) unsafe fn upload(&self, seq: Seq, columns: &Columns, line: Line) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            self.placement.upload(&self.view, seq, columns)?;
            self.placement.remember(&self.view, seq, columns, line);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `upload`, and `seq` is exclusively borrowed.
    pub(super) unsafe fn download(
        &self,
        early: &Prefetched,
        seq: Seq,
        columns: &Columns,
        scrutiny: Scrutiny,
        line: Line,
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            self.audit(seq, columns, scrutiny)?;
            self.placement.download_with(early, &self.view, seq, columns)?;
            self.placement.remember(&self.view, seq, columns, line);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for `upload`.
    pub(super) unsafe fn audit(
        &self,
        seq: Seq,
        columns: &Columns,
        scrutiny: Scrutiny,
    ) -> Result<()> {
        if scrutiny == Scrutiny::None {
            return Ok(());
        }
        // SAFETY: the caller's.
        let unfit = unsafe {
            self.placement.find_unfit(&self.view, seq, columns, scrutiny == Scrutiny::Full)
        };
        unfit.map_or(Ok(()), |finding| {
            Err(self.unfit(finding, ["a copy-back would overwrite", "a copy-back would bring"]))
        })
    }

    /// As `audit`, for the source of a copy that stays on devices.
    ///
    /// # Safety
    ///
    /// As for `upload`.
    pub(super) unsafe fn audit_source(&self, seq: Seq) -> Result<()> {
        // SAFETY: the caller's.
        let unfit = unsafe {
            self.placement.find_unfit(&self.view, seq, &Columns::all(self.view.plan), true)
        };
        unfit.map_or(Ok(()), |finding| Err(self.unfit(finding, ["a copy reads"; 2])))
    }

    /// Refuses to give a loop the device's scalar at `offset`, if the host has a newer `value`.
    pub(super) fn audit_scalar(&self, offset: usize, value: Value) -> Result<()> {
        let Some(mut shadow) = self.placement.buffer().and_then(Buffer::shadow) else {
            return Ok(());
        };
        let size = value.ty().bytes();
        shadow.compare(offset, &value.bits().to_le_bytes()[..size], size);
        let unfit = shadow.find(offset..offset + size, size, true);
        unfit.map_or(Ok(()), |finding| Err(self.unfit(finding, ["a loop reads"; 2])))
    }

    /// The message starts with the first of `harms` for a change of the host's, and else the second.
    fn unfit(&self, finding: Finding, harms: [&str; 2]) -> Error {
        let (name, path) = (&self.mapping.name, self.placement.path_to(finding.offset));
        let since = finding.exchanged.unwrap_or(name.line);
        let element = match finding.alias.filter(|_| name.label.is_none()) {
            Some(alias) => format!("element `{path}` of {name} (`{alias}` in its last loop)"),
            None => format!("element `{path}` of {name}"),
        };
        let (kind, what, help) = match finding.is_outdated {
            true => (
                ErrorKind::Stale,
                format!(
                    "{element}, which the host has changed since it was mapped or updated at {since}"
                ),
                "send the change with `acc::update_device` first, or make it in a loop",
            ),
            false => (
                ErrorKind::Uninitialized,
                format!("{element}, which nothing has written since it was created at {since}"),
                "map it with `copy`, or copy back only the range that loops write",
            ),
        };
        Error::new(kind, format!("{} {what}", harms[usize::from(!finding.is_outdated)])).help(help)
    }
}
