//! The OpenCL back end. The library is loaded at run time, and need not exist.

mod building;
mod compiler;
mod context;
mod discover;
mod driver;
mod event;
mod executable;
mod handwritten;
mod lend;
mod pace;
mod queue;
mod reducer;
mod scratch;
mod split;
mod staging;
mod timing;
mod upload;
mod variant;

pub(super) use discover::{discover, has_loader};
pub(crate) use handwritten::{Argument, Entry, Source};
pub(crate) use lend::Untyped;
pub use lend::{DeviceSlice, opencl3};
pub(super) use timing::{collect_times, is_timing};

use super::backend::{Backend, Executable, Memory, Pinned, Signal};
use super::lease::Slot;
use super::{Device, Stream};
use crate::error::Result;
use crate::kernel::emit::Target;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::schedule::Limits;
use context::Context;
use driver::{DeviceId, Mem};
use queue::Queue;
use std::any::Any;
use std::sync::Arc;

/// One OpenCL device.
pub(super) struct OpenCl {
    id: DeviceId,
    target: Target,
    limits: Limits,
    context: Slot<Context>,
}

impl OpenCl {
    /// Lets a machine with one device test both schedules.
    #[cfg(test)]
    pub(super) fn swap_schedule(&mut self) {
        use crate::kernel::schedule::Schedule::{Lanes, Runs};
        self.target.schedule = if self.target.schedule == Runs { Lanes } else { Runs };
    }

    /// Opens the device at its first use, since a context costs half a second and device memory.
    fn context(&self) -> Result<Arc<Context>> {
        self.context.get_or_make(|| Context::open(self.id))
    }
}

fn mem(memory: &Memory) -> &Mem {
    memory.downcast_ref().expect("memory goes back to the back end that made it")
}

impl Backend for OpenCl {
    fn open(&self) -> Result<()> {
        self.context()?.queue(Stream::MAIN).map(drop)
    }

    fn close(&self) {
        self.context.clear();
    }

    fn keeps_time(&self) -> bool {
        true
    }

    fn alloc(&self, bytes: usize) -> Result<Box<Memory>> {
        Ok(Box::new(self.context()?.alloc(bytes)?))
    }

    fn write(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        let context = self.context()?;
        context.upload(context.queue(stream)?, mem(memory), offset, bytes)
    }

    fn read(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.context()?.queue(stream)?.read(mem(memory), offset, bytes)
    }

    fn zero(&self, stream: Stream, memory: &Memory, offset: usize, len: usize) -> Result<()> {
        self.context()?.queue(stream)?.zero(mem(memory), offset, len)
    }

    fn copy(
        &self,
        stream: Stream,
        to: (&Memory, usize),
        from: (&Memory, usize),
        len: usize,
    ) -> Result<()> {
        self.context()?.queue(stream)?.copy((mem(to.0), to.1), (mem(from.0), from.1), len)
    }

    fn finish(&self, stream: Stream) -> Result<()> {
        let Some(context) = self.context.get() else { return Ok(()) };
        context.opened_queue(stream).map_or(Ok(()), Queue::finish)
    }

    fn is_drained(&self, stream: Stream) -> bool {
        let context = self.context.peek();
        context
            .as_ref()
            .and_then(|context| context.opened_queue(stream))
            .is_none_or(Queue::is_drained)
    }

    fn used_streams(&self) -> u64 {
        self.context.peek().as_ref().map_or(0, |context| context.opened_streams())
    }

    fn signal(&self, stream: Stream) -> Result<Option<Arc<dyn Signal>>> {
        let Some(context) = self.context.get() else { return Ok(None) };
        let last = context.opened_queue(stream).map_or(Ok(None), Queue::last)?;
        Ok(last.map(|event| event as _))
    }

    fn follow(&self, stream: Stream, signal: &dyn Signal) -> Result<()> {
        let event = (signal as &dyn Any).downcast_ref();
        self.context()?
            .queue(stream)?
            .follow(event.expect("a signal goes back to the back end that made it"))
    }

    fn pin(&'static self, bytes: usize) -> Result<Box<dyn Pinned>> {
        Ok(Box::new(self.context()?.pin(bytes)?))
    }

    unsafe fn start_write(
        &self,
        stream: Stream,
        memory: &Memory,
        offset: usize,
        bytes: *const [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.context()?.queue(stream)?.start_write(mem(memory), offset, bytes) }.map(drop)
    }

    unsafe fn start_read(
        &self,
        stream: Stream,
        memory: &Memory,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.context()?.queue(stream)?.start_read(mem(memory), offset, bytes) }
    }

    fn build(
        &'static self,
        device: &Device,
        kernel: &'static Kernel,
        forms: &[Vec<Form>],
        omitted: &[&CheckSet],
    ) -> Result<Box<dyn Executable>> {
        Ok(Box::new(executable::Compiled::build(self, device, kernel, forms, omitted)?))
    }
}
