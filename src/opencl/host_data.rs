//! OpenACC's `host_data`.

use crate::data::{Found, Numbers, NumbersMut, Wanted};
use crate::device::opencl3::command_queue::CommandQueue;
use crate::device::{DeviceSlice, Part, Queue, Stream, Untyped, current_device};
use crate::error::{Line, Result};
use std::panic::Location;

/// No other crate can name it, so none can implement [`Lendable`].
pub trait Sealed {}

/// What [`host_data`] takes: a `&` or a `&mut` to [`Numbers`], or a tuple of up to 12 of those.
pub trait Lendable: Sealed {
    /// A [`DeviceSlice`] in place of each array.
    type Lent;

    #[doc(hidden)]
    fn __wanted(&self, line: Line, all: &mut Vec<Wanted>);

    #[doc(hidden)]
    fn __lent(parts: &mut dyn Iterator<Item = Untyped>) -> Result<Self::Lent>;
}

macro_rules! references {
    ($($bound:ident, $ty:ty, $writes:literal;)*) => {$(
        impl<A: $bound + ?Sized> Sealed for $ty {}

        impl<A: $bound + ?Sized> Lendable for $ty {
            type Lent = DeviceSlice<A::Number>;

            fn __wanted(&self, line: Line, all: &mut Vec<Wanted>) {
                all.push(Wanted::new::<A>(self, $writes, line));
            }

            fn __lent(parts: &mut dyn Iterator<Item = Untyped>) -> Result<Self::Lent> {
                parts.next().expect("each array has a part").typed()
            }
        }
    )*};
}

references! { Numbers, &A, false; NumbersMut, &mut A, true; }

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Lendable, $($rest: Lendable),*> Sealed for ($first, $($rest),*) {}

        impl<$first: Lendable, $($rest: Lendable),*> Lendable for ($first, $($rest),*) {
            type Lent = ($first::Lent, $($rest::Lent),*);

            #[allow(non_snake_case)]
            fn __wanted(&self, line: Line, all: &mut Vec<Wanted>) {
                let ($first, $($rest),*) = self;
                $first.__wanted(line, all);
                $($rest.__wanted(line, all);)*
            }

            fn __lent(parts: &mut dyn Iterator<Item = Untyped>) -> Result<Self::Lent> {
                Ok(($first::__lent(parts)?, $($rest::__lent(parts)?),*))
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

/// Lends an OpenCL queue, and the buffer and offset of each of some present arrays, to `body`, so
/// that a library can work on them. It gives what `body` returns.
///
/// What `body` puts on the queue comes after all earlier work on the arrays, and before all later
/// work on them. It need not be waited for. An array that is lent by `&mut` counts as written, and
/// one that is lent by `&` must only be read. Work on any other queue must be over by the time that
/// `body` returns, and must not start until this one has been finished.
///
/// ```
/// let device = &acc::devices()[0];
/// if device.kind() == acc::DeviceKind::Host {
///     println!("there is no OpenCL device");
///     return Ok(());
/// }
/// acc::set_device(device);
///
/// let mut y = acc::enter_data_copyin(vec![1.0_f32; 4])?;
/// let queued = acc::host_data(&mut y[2..], |queue, y| {
///     let (offset, bytes) = (y.byte_offset(), y.len() * size_of::<f32>());
///     // SAFETY: the range is the array's own, which was lent by `&mut`.
///     unsafe { queue.enqueue_fill_buffer(y.buffer_mut(), &[7.0], offset, bytes, &[]) }
/// })?;
/// queued.expect("the driver takes the command");
/// assert_eq!(y.exit_copyout()?, [1.0, 1.0, 7.0, 7.0]);
/// # acc::Result::Ok(())
/// ```
///
/// # Errors
///
/// `Unsupported` unless the current device is an OpenCL one, or if an array is a member that the
/// device has interleaved with others. `NotPresent`, `PartlyPresent` or `Stale` as for an update.
///
/// # Panics
///
/// With the fault of a loop that nothing has waited for yet.
#[track_caller]
pub fn host_data<L: Lendable, R>(
    arrays: L,
    body: impl FnOnce(&CommandQueue, &mut L::Lent) -> R,
) -> Result<R> {
    host_data_async(arrays, Queue::SYNC, body)
}

/// As [`host_data`], with the OpenCL queue behind `queue`. It never waits, so the fault of an
/// earlier loop comes at the next look at an array that is lent by `&mut`.
///
/// ```
/// # let device = &acc::devices()[0];
/// # if device.kind() == acc::DeviceKind::Host {
/// #     println!("there is no OpenCL device");
/// #     return Ok(());
/// # }
/// # acc::set_device(device);
/// let x = acc::enter_data_copyin(vec![1.0; 100])?;
/// let mut y = acc::enter_data_copyin(vec![2.0; 100])?;
/// let lens = acc::host_data_async((&x[..10], &mut y), 1, |_queue, (x, y)| (x.len(), y.len()))?;
/// assert_eq!(lens, (10, 100));
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn host_data_async<L: Lendable, R>(
    arrays: L,
    queue: impl Into<Queue>,
    body: impl FnOnce(&CommandQueue, &mut L::Lent) -> R,
) -> Result<R> {
    let (line, mut wanted) = (Location::caller().into(), Vec::new());
    arrays.__wanted(line, &mut wanted);
    let body = |queue: &CommandQueue, parts: Vec<Untyped>| {
        Ok(body(queue, &mut L::__lent(&mut parts.into_iter())?))
    };
    lend(&wanted, queue.into(), body).map_err(|error| error.at(line))
}

fn lend<R>(
    wanted: &[Wanted],
    queue: Queue,
    body: impl FnOnce(&CommandQueue, Vec<Untyped>) -> Result<R>,
) -> Result<R> {
    let device = current_device()?;
    device.require_opencl("`host_data`")?;
    let found = wanted.iter().map(|array| array.find(&device)).collect::<Result<Vec<_>>>()?;
    // An empty array is nowhere, and libraries refuse a null buffer.
    let spare = found.iter().any(Option::is_none).then(|| device.alloc(1)).transpose()?;
    let nothing = || {
        let buffer = spare.as_ref().expect("there is one for empty arrays");
        Ok(Part { buffer, offset: 0, len: 0, writes: false })
    };
    let parts = found.iter().map(|found| found.as_ref().map_or_else(nothing, Found::part));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let stream = device.stream(queue);
    if stream == Stream::MAIN {
        let buffers: Vec<_> = parts.iter().map(|part| part.buffer).collect();
        if let Some(fault) = device.look(&buffers)? {
            fault.raise();
        }
    }
    found.iter().flatten().for_each(Found::note_write);
    let _loans: Vec<_> = found.iter().flatten().map(Found::lend).collect();
    device.lend(stream, &parts, body)
}
