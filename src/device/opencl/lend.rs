//! Lends buffers and a queue to code that calls OpenCL itself.

use super::driver::call;
use super::{OpenCl, mem};
use crate::device::buffer::Part;
use crate::device::{Device, Stream};
use crate::error::{Error, ErrorKind, Result};
use ::opencl3::command_queue::CommandQueue;
use ::opencl3::memory::{self, ClMem};
use std::any::Any;
use std::mem::ManuallyDrop;

/// The version of `opencl3` whose types [`host_data`](crate::host_data) lends.
pub use ::opencl3;

/// Where a present array is on its device. See [`host_data`](crate::host_data).
#[derive(Debug)]
pub struct DeviceSlice<T> {
    /// It has a reference of its own, since it can be swapped out.
    buffer: ManuallyDrop<memory::Buffer<T>>,
    offset: usize,
    len: usize,
}

impl<T> DeviceSlice<T> {
    /// The buffer that has the array. The rest of it is other data, and must be left alone.
    pub fn buffer(&self) -> &memory::Buffer<T> {
        &self.buffer
    }

    /// The same, for the calls of `opencl3` that want a `&mut`.
    pub fn buffer_mut(&mut self) -> &mut memory::Buffer<T> {
        &mut self.buffer
    }

    /// The position of the first element in the buffer, in elements, as CLBlast takes it.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The same in bytes, as OpenCL's own calls take it.
    pub fn byte_offset(&self) -> usize {
        self.offset * size_of::<T>()
    }

    /// How many elements the array has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Drop for DeviceSlice<T> {
    fn drop(&mut self) {
        // SAFETY: this is its one reference.
        let _ = unsafe { call!(clReleaseMemObject(self.buffer.get())) };
    }
}

/// A range of bytes in a buffer that is live for as long as this is used.
#[derive(Debug)]
pub struct Untyped(*mut std::ffi::c_void, usize, usize);

impl Untyped {
    /// The range is a whole number of `T`s from the start of its buffer.
    pub(crate) fn typed<T>(self) -> Result<DeviceSlice<T>> {
        let Self(handle, offset, len) = self;
        assert!(offset.is_multiple_of(size_of::<T>()), "a column is aligned to its scalars");
        // SAFETY: the buffer is live.
        unsafe { call!(clRetainMemObject(handle)) }?;
        let buffer = ManuallyDrop::new(memory::Buffer::new(handle));
        Ok(DeviceSlice { buffer, offset: offset / size_of::<T>(), len: len / size_of::<T>() })
    }
}

impl Device {
    /// Its back end, or an error that says that `what` needs OpenCL.
    pub(super) fn opencl(&self, what: &str) -> Result<&'static OpenCl> {
        self.0.backend.and_then(|backend| (backend as &dyn Any).downcast_ref()).ok_or_else(|| {
            let what =
                format!("{what} needs an OpenCL device, and the current device is the {self}");
            Error::new(ErrorKind::Unsupported, what).help(
                "choose one with `ACC_DEVICE_TYPE=opencl`, or look at \
                 `acc::current_device()?.kind()` and call a host routine here",
            )
        })
    }

    /// Fails unless it is an OpenCL device.
    pub(crate) fn require_opencl(&self, what: &str) -> Result<()> {
        self.opencl(what).map(drop)
    }

    /// Calls `borrower` with the queue of `stream` and with each part. What it puts on that queue is
    /// ordered as one command on the parts. No lock is held meanwhile.
    pub(crate) fn lend<R>(
        &self,
        stream: Stream,
        parts: &[Part<'_>],
        borrower: impl FnOnce(&CommandQueue, Vec<Untyped>) -> Result<R>,
    ) -> Result<R> {
        let _lease = self.lease();
        let context = self.opencl("`host_data`")?.context()?;
        let queue = context.queue(stream)?;
        self.ordered_parts(stream, parts, || Ok(()))?;
        let untyped = |&Part { buffer, offset, len, .. }: &Part<'_>| {
            Untyped(mem(buffer.memory()).handle.0, offset, len)
        };
        // Every device has at least three dimensions.
        let lent = ManuallyDrop::new(CommandQueue::new(queue.handle.0, 3));
        let borrow = || borrower(&lent, parts.iter().map(untyped).collect());
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(borrow));
        // A borrower that panics may have queued something too.
        let noted = self.ordered_parts(stream, parts, || queue.note_foreign_commands());
        let value = result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        noted.map(|()| value)
    }
}
