//! Owned OpenCL queues and buffers.
//!
//! These call the library's entry points themselves, because `opencl3`'s wrappers make an event for
//! every command and panic if a release fails.

use crate::error::{Error, ErrorKind, Result};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS,
    DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, get_event_info};
use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_int};
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

static TAKING_TURNS: AtomicBool = AtomicBool::new(false);

/// From now on, one thread at a time calls the library. Oclgrind is not thread-safe.
pub(super) fn take_turns() {
    TAKING_TURNS.store(true, Relaxed);
}

/// To be held during any call of the library, and only then.
pub(super) fn turn() -> Option<ReentrantMutexGuard<'static, ()>> {
    static TURN: ReentrantMutex<()> = ReentrantMutex::new(());
    TAKING_TURNS.load(Relaxed).then(|| TURN.lock())
}

/// Calls an entry point that returns a status. `cl3` declares them all safe, which they are not.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let _turn = $crate::device::opencl::driver::turn();
        let library = cl3::load_library().as_ref().ok();
        let status = library.and_then(|library| library.$name($($argument),*));
        $crate::device::opencl::driver::status(stringify!($name), status)
    }};
}

pub(super) use call;

/// # Safety
///
/// That of the entry point. It is `unsafe` only so that `call!` is.
pub(super) unsafe fn status(call: &str, status: Option<cl_int>) -> Result<()> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(failure(call, code)),
    }
}

#[cold]
pub(super) fn failure(call: &str, code: cl_int) -> Error {
    let kind = match code {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => ErrorKind::OutOfMemory,
        // From any other call, this is also how NVIDIA reports a kernel that crashed.
        CL_OUT_OF_RESOURCES if call == "clCreateBuffer" => ErrorKind::OutOfMemory,
        _ => ErrorKind::Driver,
    };
    Error::new(kind, format!("{call} failed with {} ({code})", error_text(code)))
}

/// Any OpenCL object.
#[derive(Clone, Copy)]
pub(super) struct Handle(pub(super) *mut c_void);

// SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, which is only made through `&mut`.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

#[derive(Clone, Copy)]
pub(super) struct DeviceId(pub(super) Handle);

impl DeviceId {
    pub(super) fn of(device: opencl3::device::Device) -> Self {
        Self(Handle(device.id()))
    }
}

/// A buffer.
pub(super) struct Mem {
    pub(super) handle: Handle,
    /// Not 0, and unlike a handle never used again.
    pub(super) serial: u64,
}

impl Drop for Mem {
    fn drop(&mut self) {
        // SAFETY: this is our one reference. Queued commands hold their own.
        let _ = unsafe { call!(clReleaseMemObject(self.handle.0)) };
    }
}

/// A context and its one in-order queue, both kept until the process ends.
pub(super) struct Queue {
    pub(super) device: DeviceId,
    pub(super) context: Handle,
    pub(super) handle: Handle,
}

impl Queue {
    pub(super) fn open(device: DeviceId) -> Result<Self> {
        let (id, _turn) = (device.0.0, turn());
        let context = cl3::context::create_context(&[id], null(), None, null_mut())
            .map_err(|code| failure("clCreateContext", code))?;
        // SAFETY: the context was made for this device.
        match unsafe { cl3::command_queue::create_command_queue(context, id, 0) } {
            Ok(queue) => Ok(Self { device, context: Handle(context), handle: Handle(queue) }),
            Err(code) => {
                // SAFETY: nothing else has seen the context.
                let _ = unsafe { call!(clReleaseContext(context)) };
                Err(failure("clCreateCommandQueue", code))
            }
        }
    }

    pub(super) fn alloc(&self, bytes: usize) -> Result<Mem> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let (context, _turn) = (self.context.0, turn());
        // SAFETY: the context is live, and no host memory is lent.
        let handle =
            unsafe { cl3::memory::create_buffer(context, CL_MEM_READ_WRITE, bytes, null_mut()) }
                .map_err(|code| failure("clCreateBuffer", code))?;
        Ok(Mem { handle: Handle(handle), serial: SERIAL.fetch_add(1, Relaxed) })
    }

    pub(super) fn write(&self, to: &Mem, offset: usize, bytes: &[u8]) -> Result<()> {
        let (queue, to, len, from) = (self.handle.0, to.handle.0, bytes.len(), bytes.as_ptr());
        // SAFETY: the call blocks until it is done with `bytes`, and checks the buffer's range.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                to,
                CL_BLOCKING,
                offset,
                len,
                from.cast(),
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub(super) fn start_write(
        &self,
        to: &Mem,
        offset: usize,
        bytes: Vec<u8>,
    ) -> Result<PendingWrite> {
        let (queue, to, len, from) = (self.handle.0, to.handle.0, bytes.len(), bytes.as_ptr());
        let mut event = null_mut();
        // SAFETY: the `PendingWrite` frees `bytes` only once the command is over.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                to,
                CL_NON_BLOCKING,
                offset,
                len,
                from.cast(),
                0,
                null(),
                &raw mut event
            ))
        }?;
        Ok(PendingWrite { event: Handle(event), bytes })
    }

    pub(super) fn read(&self, from: &Mem, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (queue, from, len, to) =
            (self.handle.0, from.handle.0, bytes.len(), bytes.as_mut_ptr());
        // SAFETY: the call blocks until it has filled `bytes`, and checks the buffer's range.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue,
                from,
                CL_BLOCKING,
                offset,
                len,
                to.cast(),
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub(super) fn zero(&self, mem: &Mem, offset: usize, len: usize) -> Result<()> {
        static ZEROS: u128 = 0;
        // Some drivers store one pattern at a time. It must divide both numbers.
        let width = 1 << (offset | len | size_of::<u128>()).trailing_zeros();
        let (queue, mem, zeros) = (self.handle.0, mem.handle.0, &raw const ZEROS);
        // SAFETY: the pattern has at least `width` bytes, and the call checks the buffer's range.
        unsafe {
            call!(clEnqueueFillBuffer(
                queue,
                mem,
                zeros.cast(),
                width,
                offset,
                len,
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub(super) fn copy(&self, to: (&Mem, usize), from: (&Mem, usize), len: usize) -> Result<()> {
        let (queue, source, target) = (self.handle.0, from.0.handle.0, to.0.handle.0);
        // SAFETY: the buffers are live, and the call checks both ranges.
        unsafe {
            call!(clEnqueueCopyBuffer(
                queue,
                source,
                target,
                from.1,
                to.1,
                len,
                0,
                null(),
                null_mut()
            ))
        }
    }

    pub(super) fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.handle.0)) }
    }
}

/// A queued write, and the bytes that it will read.
pub(super) struct PendingWrite {
    event: Handle,
    bytes: Vec<u8>,
}

impl PendingWrite {
    /// Whether it has run or failed.
    pub(super) fn is_over(&self) -> bool {
        let _turn = turn();
        get_event_info(self.event.0, CL_EVENT_COMMAND_EXECUTION_STATUS)
            .is_ok_and(|status| cl_int::from(status) <= CL_COMPLETE)
    }

    pub(super) fn wait(self) -> Result<()> {
        // SAFETY: the event is live.
        let waited = unsafe { call!(clWaitForEvents(1, &raw const self.event.0)) };
        // The write's own caller has returned, so this must not read as a command to try again.
        waited.map_err(|error| {
            Error::new(ErrorKind::Driver, format!("an earlier write failed: {error}"))
        })
    }
}

impl Drop for PendingWrite {
    fn drop(&mut self) {
        if !self.is_over() {
            std::mem::take(&mut self.bytes).leak();
        }
        // SAFETY: this is our one reference.
        let _ = unsafe { call!(clReleaseEvent(self.event.0)) };
    }
}
