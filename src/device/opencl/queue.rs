//! An in-order OpenCL queue, and every command that goes on one.

use super::context::Context;
use super::driver::{Handle, Mem, call, invoke, is_taking_turns};
use super::event::{Event, Latest};
use super::pace::Pace;
use super::timing::{Timed, Timer};
use crate::device::settings::SETTINGS;
use crate::error::Result;
use crate::observe::{self, Command, Record};
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_command_queue, cl_event};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) struct Queue {
    pub(super) handle: Handle,
    /// The end of its last command, on a queue that others are expected to follow. Such a queue also
    /// starts each command at once. The main one does neither, since both make a launch slower.
    last: Option<Mutex<Latest>>,
    /// If it keeps timestamps.
    timer: Option<Arc<Timer>>,
    /// Whether the driver failed to start its last command.
    is_stalled: AtomicBool,
    /// Whether it was given a kernel since the host last waited for all of it.
    has_kernels: AtomicBool,
    pace: Pace,
}

/// When the caller of a command learns of its end.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Unasked,
    ByEvent,
    /// The call blocks.
    OnReturn,
}

impl Queue {
    pub(super) fn open(context: &Context, is_followed: bool) -> Result<Self> {
        let clock = &context.clock;
        let (context, device) = (context.handle.0, context.device.0.0);
        let flags = if SETTINGS.is_timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the context was made for this device.
        let create = || unsafe { cl3::command_queue::create_command_queue(context, device, flags) };
        let handle = Handle(invoke("clCreateCommandQueue", create)?);
        let timer = SETTINGS.is_timed.then(|| Timer::new(clock));
        let (is_stalled, has_kernels, pace) = Default::default();
        let last = is_followed.then(Mutex::default);
        Ok(Self { handle, last, timer, is_stalled, has_kernels, pace })
    }

    pub(super) fn is_drained(&self) -> bool {
        !self.has_kernels.load(Relaxed)
    }

    /// Every command comes through here. `enqueue` gets the queue, and where to put an event.
    #[inline]
    fn submit(
        &self,
        end: End,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> Result<()>,
    ) -> Result<Option<Arc<Event>>> {
        self.pace.step(|| self.last())?;
        if end == End::OnReturn {
            self.has_kernels.store(false, Relaxed);
        }
        if end == End::OnReturn || (end == End::Unasked && self.last.is_none()) {
            return enqueue(self.handle.0, null_mut()).map(|()| None);
        }
        let (last, mut event) = (self.last.as_ref().map(Mutex::lock), null_mut());
        enqueue(self.handle.0, &raw mut event)?;
        let event = Event::new(Handle(event));
        let Some(mut last) = last else { return Ok(Some(Arc::new(event))) };
        let event = last.set(event);
        // The command is queued all the same, so this must not read as one to try again.
        self.is_stalled.store(self.flush().is_err(), Relaxed);
        Ok(Some(event))
    }

    /// As `submit`, for a `command` on `len` bytes. It is timed if it moves the program's data.
    #[inline]
    fn transfer(
        &self,
        (command, len): (Command, usize),
        end: End,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> Result<()>,
    ) -> Result<Option<Arc<Event>>> {
        let Some(timer) = self.timer.as_ref().filter(|_| observe::current().command == command)
        else {
            return self.submit(end, enqueue);
        };
        let timed = self.timed(end, enqueue)?;
        let event = timed.event.clone();
        timer
            .add(Record { bytes: len as u64, ..observe::current() }, [timed].into_iter().collect());
        Ok(Some(event))
    }

    fn timed(
        &self,
        end: End,
        enqueue: impl FnOnce(cl_command_queue, *mut cl_event) -> Result<()>,
    ) -> Result<Timed> {
        let before = observe::now();
        let event = if end == End::OnReturn {
            let mut event = null_mut();
            self.submit(end, |queue, _| enqueue(queue, &raw mut event))?;
            Arc::new(Event::new(Handle(event)))
        } else {
            self.submit(End::ByEvent, enqueue)?.expect("one was asked for")
        };
        Ok(Timed { event, queued: before..observe::now() })
    }

    /// Has the times told of the kernels that make up the current launch.
    pub(super) fn time_launch(&self, kernels: impl IntoIterator<Item = Timed>) {
        let timer = self.timer.as_ref().expect("that is what timed them");
        timer.add(observe::current(), kernels.into_iter().collect());
    }

    fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.handle.0)) }
    }

    /// The end of all its commands so far, if it has had any.
    pub(super) fn last(&self) -> Result<Option<Arc<Event>>> {
        let last = match &self.last {
            Some(last) => last.lock().get(),
            None => self.mark(End::ByEvent)?,
        };
        // Whoever polls or follows a command that has not been flushed may wait for ever.
        if self.last.is_none() || self.is_stalled.load(Relaxed) {
            self.flush()?;
        }
        Ok(last)
    }

    /// Makes `last` cover what someone else has put on it.
    pub(super) fn note_foreign_commands(&self) -> Result<()> {
        if self.last.is_some() { self.mark(End::Unasked).map(drop) } else { Ok(()) }
    }

    fn mark(&self, end: End) -> Result<Option<Arc<Event>>> {
        // SAFETY: the queue is live.
        self.submit(end, |queue, event| unsafe {
            call!(clEnqueueMarkerWithWaitList(queue, 0, null(), event))
        })
    }

    /// Makes its later commands wait for `other`.
    pub(super) fn follow(&self, other: &Event) -> Result<()> {
        // SAFETY: the queue and the event are live.
        self.submit(End::Unasked, |queue, event| unsafe {
            call!(clEnqueueBarrierWithWaitList(queue, 1, &raw const other.handle.0, event))
        })
        .map(drop)
    }

    pub(super) fn write(&self, to: &Mem, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks until it is done with `bytes`.
        unsafe { self.enqueue_write(End::OnReturn, to, offset, bytes) }.map(drop)
    }

    /// # Safety
    ///
    /// `bytes` stay live and unchanged until the command is over.
    pub(super) unsafe fn start_write(
        &self,
        to: &Mem,
        offset: usize,
        bytes: *const [u8],
    ) -> Result<Arc<Event>> {
        // SAFETY: the caller's.
        Ok(unsafe { self.enqueue_write(End::ByEvent, to, offset, bytes) }?
            .expect("one was asked for"))
    }

    /// # Safety
    ///
    /// As for `start_write`.
    unsafe fn enqueue_write(
        &self,
        end: End,
        to: &Mem,
        offset: usize,
        bytes: *const [u8],
    ) -> Result<Option<Arc<Event>>> {
        let blocks = if end == End::OnReturn { CL_BLOCKING } else { CL_NON_BLOCKING };
        let (to, len, from) = (to.handle.0, bytes.len(), bytes.cast());
        // SAFETY: the caller answers for `bytes`, and the call checks the buffer's range.
        self.transfer((Command::Upload, len), end, |queue, event| unsafe {
            call!(clEnqueueWriteBuffer(queue, to, blocks, offset, len, from, 0, null(), event))
        })
    }

    pub(super) fn read(&self, from: &Mem, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call blocks until it has filled `bytes`.
        unsafe { self.enqueue_read(End::OnReturn, from, offset, bytes) }
    }

    /// # Safety
    ///
    /// `bytes` stay live and unused until the command is over.
    pub(super) unsafe fn start_read(
        &self,
        from: &Mem,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.enqueue_read(End::Unasked, from, offset, bytes) }
    }

    /// # Safety
    ///
    /// As for `start_read`.
    unsafe fn enqueue_read(
        &self,
        end: End,
        from: &Mem,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<()> {
        let blocks = if end == End::OnReturn { CL_BLOCKING } else { CL_NON_BLOCKING };
        let (from, len, to) = (from.handle.0, bytes.len(), bytes.cast());
        // SAFETY: the caller answers for `bytes`, and the call checks the buffer's range.
        self.transfer((Command::Download, len), end, |queue, event| unsafe {
            call!(clEnqueueReadBuffer(queue, from, blocks, offset, len, to, 0, null(), event))
        })
        .map(drop)
    }

    pub(super) fn zero(&self, mem: &Mem, offset: usize, len: usize) -> Result<()> {
        static ZEROS: u128 = 0;
        // Some drivers store one pattern at a time. It must divide both numbers.
        let width = 1 << (offset | len | size_of::<u128>()).trailing_zeros();
        let (mem, zeros) = (mem.handle.0, (&raw const ZEROS).cast());
        // SAFETY: the pattern has at least `width` bytes, and the call checks the buffer's range.
        self.transfer((Command::Fill, len), End::Unasked, |queue, event| unsafe {
            call!(clEnqueueFillBuffer(queue, mem, zeros, width, offset, len, 0, null(), event))
        })
        .map(drop)
    }

    pub(super) fn copy(&self, to: (&Mem, usize), from: (&Mem, usize), len: usize) -> Result<()> {
        let (source, target) = (from.0.handle.0, to.0.handle.0);
        // SAFETY: the buffers are live, and the call checks both ranges.
        self.transfer((Command::Copy, len), End::Unasked, |queue, event| unsafe {
            call!(clEnqueueCopyBuffer(queue, source, target, from.1, to.1, len, 0, null(), event))
        })
        .map(drop)
    }

    /// Without `local` sizes, the driver chooses them. There is an event if it keeps timestamps.
    ///
    /// # Safety
    ///
    /// The kernel's buffers are live, and at these sizes it stays within them.
    pub(super) unsafe fn launch(
        &self,
        kernel: Handle,
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<Option<Timed>> {
        assert!(local.is_none_or(|local| local.len() == global.len()));
        let (kernel, rank) = (kernel.0, global.len() as u32);
        let (global, local) = (global.as_ptr(), local.map_or(null(), <[_]>::as_ptr));
        // SAFETY: both lists have `rank` sizes, and the caller answers for the kernel.
        let enqueue = |queue, event| unsafe {
            call!(clEnqueueNDRangeKernel(
                queue,
                kernel,
                rank,
                null(),
                global,
                local,
                0,
                null(),
                event
            ))
        };
        self.has_kernels.store(true, Relaxed);
        let launched = match self.timer {
            Some(_) => self.timed(End::Unasked, enqueue).map(Some),
            None => self.submit(End::Unasked, enqueue).map(|_| None),
        };
        // Oclgrind runs a kernel when it is flushed, and crashes if that is left to the exit hook.
        if is_taking_turns() {
            self.is_stalled.store(self.flush().is_err(), Relaxed);
        }
        launched
    }

    pub(super) fn finish(&self) -> Result<()> {
        self.has_kernels.store(false, Relaxed);
        // SAFETY: the queue is live.
        let finished = unsafe { call!(clFinish(self.handle.0)) };
        self.timer.iter().for_each(|timer| timer.collect());
        finished
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        (self.last, self.timer) = (None, None);
        self.pace = Pace::default();
        // SAFETY: this is our one reference.
        let _ = unsafe { call!(clReleaseCommandQueue(self.handle.0)) };
    }
}
