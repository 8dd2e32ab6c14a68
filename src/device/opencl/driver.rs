//! The one way into the OpenCL library, and its plainest objects.
//!
//! The back end calls the entry points itself, because `opencl3`'s wrappers make an event for
//! every command and panic if a release fails.

use crate::error::{Error, ErrorKind, Result};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS,
    DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};
use opencl3::types::cl_int;
use parking_lot::ReentrantMutex;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static TAKING_TURNS: AtomicBool = AtomicBool::new(false);

/// From now on, one thread at a time calls the library. Oclgrind is not thread-safe.
pub(super) fn take_turns() {
    TAKING_TURNS.store(true, Relaxed);
}

/// Whether the library is Oclgrind.
pub(super) fn is_taking_turns() -> bool {
    TAKING_TURNS.load(Relaxed)
}

/// Makes one call of the library. Every call on an opened device comes through here.
#[inline]
pub(super) fn attempt<T>(call: impl FnOnce() -> Result<T, cl_int>) -> Result<T, cl_int> {
    static TURN: ReentrantMutex<()> = ReentrantMutex::new(());
    let _turn = is_taking_turns().then(|| TURN.lock());
    call()
}

/// As [`attempt`], with a failure of the entry point `name` put into words.
#[inline]
pub(super) fn invoke<T>(name: &str, call: impl FnOnce() -> Result<T, cl_int>) -> Result<T> {
    attempt(call).map_err(|code| failure(name, code))
}

/// Calls an entry point that returns a status. `cl3` declares them all safe, which they are not.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::device::opencl::driver::invoke(stringify!($name), || {
            let library = cl3::load_library().as_ref().ok();
            let status = library.and_then(|library| library.$name($($argument),*));
            $crate::device::opencl::driver::status(status)
        })
    };
}

pub(super) use call;

/// # Safety
///
/// That of the entry point. It is `unsafe` only so that `call!` is.
pub(super) unsafe fn status(status: Option<cl_int>) -> Result<(), cl_int> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(code),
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
