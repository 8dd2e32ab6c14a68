//! Copies from one present array to another.

use super::describe::parts::Raw;
use super::numbers::{Found, Number, Numbers, NumbersMut, Wanted};
use super::present::Table;
use super::store::Columns;
use crate::device::{Device, Queue, current_device};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::observe::What;
use std::panic::Location;

/// Copies the device's values of `from` over those of `to`. Both are present, and as long as each
/// other. Each is looked for on the current device and then on the others, and a copy between two
/// devices goes through the host.
///
/// ```
/// let a = acc::enter_data_copyin(vec![1, 2, 3, 4])?;
/// let mut b = acc::enter_data_copyin(vec![0; 4])?;
/// acc::copy_present(&mut b[1..], &a[..3])?;
/// assert_eq!(b.exit_copyout()?, [0, 1, 2, 3]);
/// # acc::Result::Ok(())
/// ```
///
/// # Errors
///
/// `NotPresent` or `PartlyPresent` unless both are mapped, and `Config` if their lengths differ.
///
/// # Panics
///
/// If it goes through the host, with the fault of a loop that nothing has waited for yet.
#[track_caller]
#[doc(alias = "acc_memcpy_device", alias = "acc_memcpy_d2d")]
pub fn copy_present<T: Number>(
    to: &mut (impl NumbersMut<Number = T> + ?Sized),
    from: &(impl Numbers<Number = T> + ?Sized),
) -> Result<()> {
    copy_present_async(to, from, Queue::SYNC)
}

/// As [`copy_present`], on a queue. A copy that goes through the host waits for `from`.
///
/// ```
/// let a = acc::enter_data_copyin(vec![1, 2, 3])?;
/// let mut b = acc::enter_data_create(vec![0; 3])?;
/// acc::copy_present_async(&mut b, &a, 1)?;
/// assert_eq!(b.exit_copyout()?, [1, 2, 3]);
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn copy_present_async<T: Number>(
    to: &mut (impl NumbersMut<Number = T> + ?Sized),
    from: &(impl Numbers<Number = T> + ?Sized),
    queue: impl Into<Queue>,
) -> Result<()> {
    let line = Location::caller().into();
    copy(to.__numbers_mut(), from.__numbers(), queue.into(), line).map_err(|error| error.at(line))
}

fn copy<T: Number>(to: &mut [T], from: &[T], queue: Queue, line: Line) -> Result<()> {
    if to.len() != from.len() {
        let what = format!("{} elements cannot be copied over {}", from.len(), to.len());
        return Err(Error::new(ErrorKind::Config, what).help("give two slices of one length"));
    }
    let current = current_device()?;
    let target = find(&current, Wanted::new(to, true, line))?;
    let source = find(&current, Wanted::new(from, false, line))?;
    let (Some(target), Some(source)) = (target, source) else { return Ok(()) };
    // SAFETY: both are borrowed.
    unsafe { target.audit().and(source.audit()) }?;
    let device = &target.hit.mapping.device;
    let _call = device.call(What::Copy, line);
    let _stream = device.stream(queue).enter();
    if let (Some(to), Some(from)) = (target.contiguous(), source.contiguous())
        && *device == source.hit.mapping.device
    {
        target.note_write();
        return to.buffer.copy_from(to.offset, from.buffer, from.offset, to.len);
    }
    let fetched = {
        let _name = source.hit.mapping.name.moves(None);
        fetch(&source, from.len(), queue)?
    };
    let _name = target.hit.mapping.name.moves(None);
    let values = fetched.as_deref().unwrap_or(from);
    target.note_write();
    if device.is_host() {
        to.copy_from_slice(values);
    }
    let (placement, view) = (&target.hit.placement, &target.hit.view);
    // SAFETY: the values are borrowed, and have the type and the length that the view was found for.
    unsafe { placement.upload(view, Raw::new(values).target().0, &Columns::inward(view.plan)) }
}

fn find(current: &Device, wanted: Wanted) -> Result<Option<Found>> {
    wanted.find(current).or_else(|error| {
        let elsewhere = Table::occupied().find_map(|table| wanted.find(&table.device).ok());
        elsewhere.filter(|_| error.kind() != ErrorKind::PartlyPresent).ok_or(error)
    })
}

/// The device's values, unless that is the host.
fn fetch<T: Number>(source: &Found, len: usize, queue: Queue) -> Result<Option<Vec<T>>> {
    let (device, placement, view) =
        (&source.hit.mapping.device, &source.hit.placement, &source.hit.view);
    let Some(buffer) = placement.buffer() else { return Ok(None) };
    let _stream = device.stream(queue).enter();
    if let Some(fault) = device.look(&[buffer])? {
        fault.raise();
    }
    let mut values = vec![T::default(); len];
    // SAFETY: the values are ours, and have the type and the length that the view was found for.
    unsafe {
        let seq = Raw::new(&raw mut values[..]).target().0;
        placement.download(view, seq, &Columns::outward(view.plan))?;
    }
    Ok(Some(values))
}
