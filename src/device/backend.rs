//! What a device with memory of its own must provide.

use super::{Device, Launch, Stream};
use crate::error::Result;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::scalar::Value;
use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

/// One allocation, of a type that only its back end knows. Dropping it frees it, once the commands
/// that use it have run.
pub(super) type Memory = dyn Any + Send + Sync;

/// A write of up to this many bytes should not wait for earlier commands. Copying them takes about
/// as long as one wait for an idle device.
pub(super) const SMALL_WRITE: usize = 64 << 10;

/// The commands of one stream take effect in the order of the calls, whichever threads make them.
/// No size is 0. A command that fails with `OutOfMemory` has had no effect, and may be tried again.
///
/// A back end that runs each command before it returns can ignore the streams, and needs none of
/// the methods that have a body here.
pub(super) trait Backend: Any + Send + Sync {
    /// Does now what its first use would otherwise have to.
    fn open(&self) -> Result<()> {
        Ok(())
    }

    /// Releases what it holds. All that it made has been dropped, and its next use opens it again.
    fn close(&self) {}

    /// Whether it tells an observer when its commands ran. If not, the host times its calls.
    fn keeps_time(&self) -> bool {
        false
    }

    /// The contents are unspecified.
    fn alloc(&self, bytes: usize) -> Result<Box<Memory>>;

    /// Is done with `bytes` on return.
    fn write(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()>;

    fn read(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()>;

    fn zero(&self, stream: Stream, memory: &Memory, offset: usize, len: usize) -> Result<()>;

    /// Each end is an allocation and an offset. They do not overlap.
    fn copy(
        &self,
        stream: Stream,
        to: (&Memory, usize),
        from: (&Memory, usize),
        len: usize,
    ) -> Result<()>;

    /// Waits for every command so far on `stream`.
    fn finish(&self, _stream: Stream) -> Result<()> {
        Ok(())
    }

    /// Whether the host has waited for every kernel on `stream`. It is a hint, and may be out of date.
    fn is_drained(&self, _stream: Stream) -> bool {
        false
    }

    /// The streams that may have had a command, each as its [`Stream::bit`].
    fn used_streams(&self) -> u64 {
        u64::MAX
    }

    /// Stands for every command so far on `stream`. `None` says that they are over.
    fn signal(&self, _stream: Stream) -> Result<Option<Arc<dyn Signal>>> {
        Ok(None)
    }

    /// Makes later commands on `stream` wait for a signal that this back end gave.
    fn follow(&self, _stream: Stream, signal: &dyn Signal) -> Result<()> {
        signal.wait()
    }

    /// Host memory that the device reaches at its best speed.
    fn pin(&'static self, bytes: usize) -> Result<Box<dyn Pinned>> {
        Ok(Box::new(std::iter::repeat_n(Cell::new(0), bytes).collect::<Vec<_>>()))
    }

    /// A `write` that need not be done with `bytes` on return.
    ///
    /// # Safety
    ///
    /// `bytes` stay live and unchanged until the command is over.
    unsafe fn start_write(
        &self,
        stream: Stream,
        memory: &Memory,
        offset: usize,
        bytes: *const [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        self.write(stream, memory, offset, unsafe { &*bytes })
    }

    /// A `read` that need not have filled `bytes` on return.
    ///
    /// # Safety
    ///
    /// `bytes` stay live and unused until the command is over.
    unsafe fn start_read(
        &self,
        stream: Stream,
        memory: &Memory,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        self.read(stream, memory, offset, unsafe { &mut *bytes })
    }

    /// Compiles one variant of `kernel` for each set in `omitted`, without the checks in that set.
    fn build(
        &'static self,
        device: &Device,
        kernel: &'static Kernel,
        forms: &[Vec<Form>],
        omitted: &[&CheckSet],
    ) -> Result<Box<dyn Executable>>;
}

/// A point in a stream.
pub(super) trait Signal: Any + Send + Sync {
    /// Whether the commands before it are known to have run or failed. It does not wait.
    fn is_done(&self) -> bool;

    /// Whether they are known not to have. Of a device that has stopped answering, neither is true.
    fn is_pending(&self) -> bool {
        !self.is_done()
    }

    fn wait(&self) -> Result<()>;
}

/// See [`Backend::pin`].
pub(super) trait Pinned: Send {
    /// The first of its bytes, which are initialised, may be written, and stay where they are.
    fn start(&self) -> *mut u8;
}

impl Pinned for Vec<Cell<u8>> {
    fn start(&self) -> *mut u8 {
        self.as_ptr().cast_mut().cast()
    }
}

/// A compiled kernel.
pub(super) trait Executable: Send + Sync {
    /// Queues one variant. If the kernel has reductions, waits for it and fills `totals`.
    /// There is a `log` if the variant has a check or a print, and one that waits may get one anyway.
    fn launch(
        &self,
        stream: Stream,
        variant: usize,
        launch: &Launch<'_>,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<()>;

    /// The most work-items in one of its groups.
    fn most_lanes(&self) -> u64 {
        1
    }

    /// Whether its launches write to device memory of its own that is still in use when they
    /// return. Then no two of them overlap, even on different streams.
    fn has_own_memory(&self) -> bool {
        false
    }
}

/// Where one launch records its faults and prints, in the format of `kernel::emit::record`.
#[derive(Clone, Copy)]
pub(super) struct Ticket<'a> {
    pub(super) memory: &'a Memory,
    /// The launch's number on its device, from 1.
    pub(super) launch: u64,
    /// Tells the host whose messages the records name.
    pub(super) program: u32,
    /// Not 0, and higher for an earlier launch among those that the log holds.
    pub(super) precedence: u32,
    /// A launch that waits may set it, if it has seen that the log is empty. That spares a reading.
    pub(super) is_empty: &'a Cell<bool>,
}
