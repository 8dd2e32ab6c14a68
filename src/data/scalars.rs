//! Scalars that a loop takes by value or reduces into, and that lie in an element of mapped data.
//!
//! They live on the device. The host's value serves until a loop has stored to that field.

use super::Seq;
use super::describe::parts::{Part, Raw, Way};
use super::present::{self, Conflict, Hit, Intent, Table};
use super::report::{self, subject};
use crate::device::Device;
use crate::error::Result;
use crate::kernel::scalar::Value;

/// Where one scalar or enum is in a mapping.
#[derive(Debug)]
pub(crate) struct Home {
    key: Seq,
    hit: Hit,
}

impl Home {
    /// `value` is only a key. It is `None` unless that is a part of mapped data.
    pub(crate) fn find(device: &Device, value: Raw, name: &str) -> Result<Option<Self>> {
        match Self::look_up(device, value) {
            Ok(home) => Ok(home),
            Err(found) => Err(report::conflict(&subject(name, ""), device, found)),
        }
    }

    fn look_up(device: &Device, value: Raw) -> Result<Option<Self>, Conflict> {
        let key = Seq { start: value.at, len: 1, element: value.repr };
        if key.start.is_null() || key.is_void() {
            return Ok(None);
        }
        Ok(present::find(device, key, Intent::Read)?.map(|hit| Self { key, hit }))
    }

    /// Replaces the first of `values` with the device's, if those may be newer. It raises the fault
    /// of a loop that wrote them.
    pub(crate) fn load(&self, values: &mut [Value]) -> Result<()> {
        let Hit { mapping, placement, view } = &self.hit;
        let Some(buffer) = placement.buffer().filter(|_| mapping.was_stored(view)) else {
            return Ok(());
        };
        if let Some(fault) = mapping.device.look(&[buffer])? {
            fault.raise();
        }
        for ((ty, offset), value) in placement.scalars(*view).zip(values) {
            let mut bytes = [0; 16];
            buffer.read(offset, &mut bytes[..ty.bytes()])?;
            *value = Value::from_bits(ty, u128::from_le_bytes(bytes));
        }
        Ok(())
    }

    /// Gives the device a scalar's new value, so that a region's end does not bring the old one back.
    pub(crate) fn store(&self, value: Value) -> Result<()> {
        let Hit { mapping, placement, view } = &self.hit;
        mapping.note_write(self.key, false);
        match (placement.buffer(), placement.scalars(*view).next()) {
            (Some(buffer), Some((ty, offset))) => {
                buffer.write(offset, &value.bits().to_le_bytes()[..ty.bytes()])
            }
            _ => Ok(()),
        }
    }
}

/// Corrects `params`, which are those of `value`, with what loops have stored on the device.
///
/// # Safety
///
/// `value` is live.
pub(crate) unsafe fn refresh(device: &Device, value: Raw, params: &mut [Value]) -> Result<()> {
    if params.is_empty() || device.is_host() || Table::occupied().next().is_none() {
        return Ok(());
    }
    let (mut next, mut result) = (0, Ok(()));
    let mut each = |part: Part<'_>| {
        let Part::Scalar(_, scalar) = part else { return };
        // A variant's fields are not found by themselves. They come with their tag.
        if let (Ok(()), Ok(Some(home))) = (&result, Home::look_up(device, scalar)) {
            result = home.load(&mut params[next..]);
        }
        next += 1;
    };
    // SAFETY: the caller's.
    unsafe { value.visit(Way::START, &mut each) };
    result
}
