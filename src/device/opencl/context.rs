//! An opened OpenCL device: its context, its queues and its memory.

use super::driver::{DeviceId, Handle, Mem, call, invoke};
use super::queue::Queue;
use super::timing::Clock;
use super::upload::Uploads;
use crate::device::Stream;
use crate::device::backend::Pinned;
use crate::error::Result;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_mem_flags};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Everything that is open on one device.
pub(super) struct Context {
    pub(super) device: DeviceId,
    pub(super) handle: Handle,
    /// One for each stream, made at its first use.
    queues: [OnceLock<Queue>; Stream::COUNT],
    /// Covers the streams that have one.
    opened: AtomicU64,
    /// Maps pinned memory, which must not wait behind anyone's work.
    mapper: OnceLock<Queue>,
    /// Held while a queue is made.
    opening: Mutex<()>,
    uploads: Uploads,
    pub(super) clock: Arc<Clock>,
}

/// A failure is not remembered: the device may only have been full.
fn get_or_open<'a, T>(
    slot: &'a OnceLock<T>,
    opening: &Mutex<()>,
    open: impl FnOnce() -> Result<T>,
) -> Result<&'a T> {
    if let Some(opened) = slot.get() {
        return Ok(opened);
    }
    let _opening = opening.lock();
    slot.get().map_or_else(|| open().map(|opened| slot.get_or_init(|| opened)), Ok)
}

impl Context {
    pub(super) fn open(device: DeviceId) -> Result<Self> {
        let create = || cl3::context::create_context(&[device.0.0], null(), None, null_mut());
        let handle = Handle(invoke("clCreateContext", create)?);
        let queues = [const { OnceLock::new() }; Stream::COUNT];
        let (opened, mapper, opening, uploads, clock) = Default::default();
        Ok(Self { device, handle, queues, opened, mapper, opening, uploads, clock })
    }

    #[inline]
    pub(super) fn queue(&self, stream: Stream) -> Result<&Queue> {
        self.opened_queue(stream).map_or_else(|| self.open_queue(stream), Ok)
    }

    #[cold]
    fn open_queue(&self, stream: Stream) -> Result<&Queue> {
        self.opened.fetch_or(stream.bit(), Relaxed);
        let open = || Queue::open(self, stream != Stream::MAIN);
        get_or_open(&self.queues[stream.index()], &self.opening, open)
    }

    pub(super) fn opened_streams(&self) -> u64 {
        self.opened.load(Relaxed)
    }

    pub(super) fn opened_queue(&self, stream: Stream) -> Option<&Queue> {
        self.queues[stream.index()].get()
    }

    pub(super) fn alloc(&self, bytes: usize) -> Result<Mem> {
        self.create_buffer(CL_MEM_READ_WRITE, bytes)
    }

    fn create_buffer(&self, flags: cl_mem_flags, bytes: usize) -> Result<Mem> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        // SAFETY: the context is live, and no host memory is lent.
        let create =
            || unsafe { cl3::memory::create_buffer(self.handle.0, flags, bytes, null_mut()) };
        let handle = Handle(invoke("clCreateBuffer", create)?);
        Ok(Mem { handle, serial: SERIAL.fetch_add(1, Relaxed) })
    }

    /// Is done with `bytes` on return.
    pub(super) fn upload(
        &self,
        queue: &Queue,
        to: &Mem,
        offset: usize,
        bytes: &[u8],
    ) -> Result<()> {
        self.uploads.write(queue, to, offset, bytes)
    }

    /// OpenCL has no call for pinned memory. Drivers pin a buffer that they allocate on the host.
    pub(super) fn pin(self: Arc<Self>, bytes: usize) -> Result<Mapped> {
        let queue = get_or_open(&self.mapper, &self.opening, || Queue::open(&self, false))?;
        let mem = self.create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (mut start, flags) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the queue and the buffer are live, and the range is the whole buffer.
        let event = invoke("clEnqueueMapBuffer", || unsafe {
            cl3::command_queue::enqueue_map_buffer(
                queue.handle.0,
                mem.handle.0,
                CL_BLOCKING,
                flags,
                0,
                bytes,
                &mut start,
                0,
                null(),
            )
        })?;
        drop(super::event::Event::new(Handle(event)));
        // SAFETY: that many bytes are mapped for writing.
        unsafe { start.cast::<u8>().write_bytes(0, bytes) };
        Ok(Mapped { mem, start: Handle(start), context: self })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Not every driver keeps a context for the sake of its objects, so they go first.
        self.uploads = Uploads::default();
        self.queues.iter_mut().chain([&mut self.mapper]).for_each(|queue| drop(queue.take()));
        // SAFETY: this is our one reference.
        let _ = unsafe { call!(clReleaseContext(self.handle.0)) };
    }
}

/// A buffer that stays mapped, and that no command names.
pub(super) struct Mapped {
    mem: Mem,
    start: Handle,
    context: Arc<Context>,
}

impl Pinned for Mapped {
    fn start(&self) -> *mut u8 {
        self.start.0.cast()
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        let mapper = self.context.mapper.get().expect("that is what mapped it");
        let (queue, mem) = (mapper.handle.0, self.mem.handle.0);
        // SAFETY: this is where the buffer was mapped, and no one has the memory any more.
        let _ = unsafe {
            call!(clEnqueueUnmapMemObject(queue, mem, self.start.0, 0, null(), null_mut()))
        };
        let _ = mapper.finish();
    }
}
