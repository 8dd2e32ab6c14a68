//! The OpenCL back end. The library is loaded at run time, and need not exist.

mod building;
mod compiler;
mod context;
mod discover;
mod driver;
mod event;
mod executable;
mod queue;
mod split;
mod upload;

pub(super) use discover::{discover, has_loader};

use super::backend::{Backend, Executable, Memory, Pinned, Signal};
use super::{Device, Stream};
use crate::error::Result;
use crate::kernel::emit::Target;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::schedule::Limits;
use context::{Context, get_or_open};
use driver::{DeviceId, Mem};
use parking_lot::Mutex;
use queue::Queue;
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// One OpenCL device.
pub(super) struct OpenCl {
    id: DeviceId,
    target: Target,
    limits: Limits,
    context: OnceLock<Context>,
    /// Held while the context is made.
    opening: Mutex<()>,
}

impl OpenCl {
    /// Lets a machine with one device test both schedules.
    #[cfg(test)]
    pub(super) fn swap_schedule(&mut self) {
        use crate::kernel::schedule::Schedule::{Lanes, Runs};
        self.target.schedule = if self.target.schedule == Runs { Lanes } else { Runs };
    }

    /// Opens the device at its first use, since a context costs half a second and device memory.
    fn context(&self) -> Result<&Context> {
        get_or_open(&self.context, &self.opening, || Context::open(self.id))
    }

    fn queue(&self, stream: Stream) -> Result<&Queue> {
        self.context()?.queue(stream)
    }

    fn opened_queue(&self, stream: Stream) -> Option<&Queue> {
        self.context.get()?.opened_queue(stream)
    }
}

fn mem(memory: &Memory) -> &Mem {
    memory.downcast_ref().expect("memory goes back to the back end that made it")
}

impl Backend for OpenCl {
    fn alloc(&self, bytes: usize) -> Result<Box<Memory>> {
        Ok(Box::new(self.context()?.alloc(bytes)?))
    }

    fn write(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        self.context()?.upload(self.queue(stream)?, mem(memory), offset, bytes)
    }

    fn read(&self, stream: Stream, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.queue(stream)?.read(mem(memory), offset, bytes)
    }

    fn zero(&self, stream: Stream, memory: &Memory, offset: usize, len: usize) -> Result<()> {
        self.queue(stream)?.zero(mem(memory), offset, len)
    }

    fn copy(
        &self,
        stream: Stream,
        to: (&Memory, usize),
        from: (&Memory, usize),
        len: usize,
    ) -> Result<()> {
        self.queue(stream)?.copy((mem(to.0), to.1), (mem(from.0), from.1), len)
    }

    fn finish(&self, stream: Stream) -> Result<()> {
        self.opened_queue(stream).map_or(Ok(()), Queue::finish)
    }

    fn signal(&self, stream: Stream) -> Result<Option<Arc<dyn Signal>>> {
        let last = self.opened_queue(stream).map_or(Ok(None), Queue::last)?;
        Ok(last.map(|event| event as _))
    }

    fn follow(&self, stream: Stream, signal: &dyn Signal) -> Result<()> {
        let event = (signal as &dyn Any).downcast_ref();
        self.queue(stream)?.follow(event.expect("a signal goes back to the back end that made it"))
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
        unsafe { self.queue(stream)?.start_write(mem(memory), offset, bytes) }.map(drop)
    }

    unsafe fn start_read(
        &self,
        stream: Stream,
        memory: &Memory,
        offset: usize,
        bytes: *mut [u8],
    ) -> Result<()> {
        // SAFETY: the caller's.
        unsafe { self.queue(stream)?.start_read(mem(memory), offset, bytes) }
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
