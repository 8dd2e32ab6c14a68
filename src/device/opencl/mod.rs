//! The OpenCL back end. The library is loaded at run time, and need not exist.

mod building;
mod compiler;
mod discover;
mod driver;
mod executable;
mod split;
mod upload;

pub(super) use discover::{discover, has_loader};

use super::Device;
use super::backend::{Backend, Executable, Memory};
use crate::error::Result;
use crate::kernel::emit::Target;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::schedule::Limits;
use driver::{DeviceId, Mem, Queue};
use parking_lot::Mutex;
use std::sync::OnceLock;

/// One OpenCL device.
pub(super) struct OpenCl {
    id: DeviceId,
    target: Target,
    limits: Limits,
    queue: OnceLock<Queue>,
    /// Held while the queue is made.
    opening: Mutex<()>,
    uploads: upload::Uploads,
}

impl OpenCl {
    /// Lets a machine with one device test both schedules.
    #[cfg(test)]
    pub(super) fn swap_schedule(&mut self) {
        use crate::kernel::schedule::Schedule::{Lanes, Runs};
        self.target.schedule = if self.target.schedule == Runs { Lanes } else { Runs };
    }

    /// Opens the device at its first use, since a context costs half a second and device memory.
    /// A failure is not remembered: the device may only have been full.
    fn queue(&self) -> Result<&Queue> {
        if let Some(queue) = self.queue.get() {
            return Ok(queue);
        }
        let _opening = self.opening.lock();
        match self.queue.get() {
            Some(queue) => Ok(queue),
            None => Queue::open(self.id).map(|queue| self.queue.get_or_init(|| queue)),
        }
    }
}

fn mem(memory: &Memory) -> &Mem {
    memory.downcast_ref().expect("memory goes back to the back end that made it")
}

impl Backend for OpenCl {
    fn alloc(&self, bytes: usize) -> Result<Box<Memory>> {
        Ok(Box::new(self.queue()?.alloc(bytes)?))
    }

    fn write(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        self.uploads.write(self.queue()?, mem(memory), offset, bytes)
    }

    fn read(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.queue()?.read(mem(memory), offset, bytes)
    }

    fn zero(&self, memory: &Memory, offset: usize, len: usize) -> Result<()> {
        self.queue()?.zero(mem(memory), offset, len)
    }

    fn copy(&self, to: (&Memory, usize), from: (&Memory, usize), len: usize) -> Result<()> {
        self.queue()?.copy((mem(to.0), to.1), (mem(from.0), from.1), len)
    }

    fn finish(&self) -> Result<()> {
        self.queue.get().map_or(Ok(()), Queue::finish)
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
