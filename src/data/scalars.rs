//! Scalars that a loop takes by value, assigns or reduces into, and that lie in an element of mapped data.
//!
//! They live on the device. The host's value serves until a loop has stored to that field.

use super::Seq;
use super::describe::parts::{Part, Raw, Way};
use super::describe::repr::{Kind, Repr};
use super::present::{self, Conflict, Hit, Intent, Table};
use super::report::{self, subject};
use super::store::set_variant;
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::scalar::Value;
use std::cell::Cell;
use std::ptr;

const UNMAPPED_KEPT: usize = 64;

/// A scalar's address and type, a device, and the generation of the table.
type Question = (usize, *const Repr, usize, u64);

thread_local! {
    /// Some that were found to lie in no mapping, as nearly all do.
    static UNMAPPED: [Cell<Question>; UNMAPPED_KEPT] =
        const { [const { Cell::new((0, ptr::null(), 0, 0)) }; UNMAPPED_KEPT] };
}

/// Where one scalar, complex number or enum is in a mapping.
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

    #[inline]
    fn look_up(device: &Device, value: Raw) -> Result<Option<Self>, Conflict> {
        let key = Seq { start: value.at, len: 1, element: value.repr };
        if key.start.is_null() || key.is_void() {
            return Ok(None);
        }
        let asked =
            (value.at.addr(), ptr::from_ref(value.repr), device.index(), present::generation());
        let slot = value.at.addr() / 4 % UNMAPPED_KEPT;
        if UNMAPPED.with(|unmapped| unmapped[slot].get()) == asked {
            return Ok(None);
        }
        let home = Self::search(device, key)?;
        if home.is_none() {
            UNMAPPED.with(|unmapped| unmapped[slot].set(asked));
        }
        Ok(home)
    }

    #[inline(never)]
    fn search(device: &Device, key: Seq) -> Result<Option<Self>, Conflict> {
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
            self.hit.audit_scalar(offset, *value)?;
            let mut bytes = [0; 16];
            buffer.read(offset, &mut bytes[..ty.bytes()])?;
            *value = Value::from_bits(ty, u128::from_le_bytes(bytes));
        }
        Ok(())
    }

    /// Gives the device the scalars' new values, so that a region's end does not bring the old ones back.
    pub(crate) fn store_all(&self, values: &[Value]) -> Result<()> {
        let Hit { mapping, placement, view } = &self.hit;
        mapping.note_write(self.key, false);
        let Some(buffer) = placement.buffer() else { return Ok(()) };
        placement.scalars(*view).zip(values).try_for_each(|((ty, offset), value)| {
            buffer.write(offset, &value.bits().to_le_bytes()[..ty.bytes()])
        })
    }

    /// How many scalars it has.
    pub(crate) fn len(&self) -> usize {
        self.hit.placement.scalars(self.hit.view).count()
    }
}

/// Corrects `params`, which are those of `value`, with what loops have stored on the device, and
/// tells whether any of them lies in mapped data.
///
/// # Safety
///
/// `value` is live.
#[inline]
pub(crate) unsafe fn refresh(device: &Device, value: Raw, params: &mut [Value]) -> Result<bool> {
    if params.is_empty() || device.is_host() || Table::occupied().next().is_none() {
        return Ok(false);
    }
    // SAFETY: the caller's.
    unsafe { refresh_each(device, value, params) }
}

unsafe fn refresh_each(device: &Device, value: Raw, params: &mut [Value]) -> Result<bool> {
    let (mut next, mut result) = (0, Ok(false));
    let mut each = |part: Part<'_>| {
        let Part::Scalar(_, scalar) = part else { return };
        // A variant's fields are not found by themselves. They come with their tag.
        if let (Ok(_), Ok(Some(home))) = (&result, Home::look_up(device, scalar)) {
            result = home.load(&mut params[next..]).map(|()| true);
        }
        next += 1;
    };
    // SAFETY: the caller's.
    unsafe { value.visit(Way::START, &mut each) };
    result
}

/// Gives the scalars among the parts of `value` those of `values` that are not `None`.
///
/// # Safety
///
/// `value` is live, and those scalars are exclusively borrowed and have the values' types.
pub(crate) unsafe fn assign(value: Raw, values: &[Option<Value>]) -> Result<()> {
    let (mut values, mut refused) = (values.iter(), None);
    let mut each = |part: Part<'_>| {
        let Part::Scalar(_, leaf) = part else { return };
        let Some(Some(new)) = values.next().filter(|_| !leaf.at.is_null()) else { return };
        // SAFETY: the caller's.
        unsafe {
            match &leaf.repr.kind {
                Kind::Enum(adt) if set_variant(adt, leaf.at, new.bits() as usize) => {}
                Kind::Enum(adt) => refused = Some(adt.name),
                _ => new.write(leaf.at),
            }
        }
    };
    // SAFETY: the caller's.
    unsafe { value.visit(Way::START, &mut each) };
    refused.map_or(Ok(()), |name| {
        let what = format!("a `{name}` cannot be given the variant that it has on the device");
        Err(Error::new(ErrorKind::Unsupported, what).help("change such a variant on the host"))
    })
}
