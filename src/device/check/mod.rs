//! The check device: memory of its own that knows the state of each element, and an interpreter.
//! Every command is over when it returns. See `design/check.md`.

mod executable;
mod report;
mod shadow;

pub(super) use report::report;
pub(crate) use shadow::{Finding, Shadow};

use super::backend::{Backend, Executable, Memory};
use super::properties::Info;
use super::{Buffer, Device, DeviceKind, Stream};
use crate::error::Result;
use crate::kernel::interpret::Mark;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use parking_lot::{Mutex, MutexGuard};
use std::sync::LazyLock;

/// Each byte takes three of the host's.
const MEMORY: u64 = 4 << 30;

impl Device {
    /// A simulated device, which always exists and needs no OpenCL. It has memory of its own, as a
    /// GPU does, and reports a missing update as [`Stale`](crate::ErrorKind::Stale), a read of what
    /// nothing wrote as [`Uninitialized`](crate::ErrorKind::Uninitialized), and a wrong
    /// `independent` as [`Race`](crate::ErrorKind::Race).
    ///
    /// ```
    /// acc::with_device(&acc::Device::check(), || {
    ///     let (mut a, mut sum) = (acc::enter_data_copyin(vec![1; 4])?, 0);
    ///     a[2] = 5; // and no `update_device`
    ///     let stale = acc::parallel_loop!(reduction(+: sum), for i in 0..4 { sum += a[i]; });
    ///     assert_eq!(stale.unwrap_err().kind(), acc::ErrorKind::Stale);
    ///     acc::Result::Ok(())
    /// })?;
    /// # acc::Result::Ok(())
    /// ```
    pub fn check() -> Self {
        static CHECK: LazyLock<Device> = LazyLock::new(|| {
            let (kind, name) = (DeviceKind::Check, "check".to_owned());
            let info = Info {
                kind,
                name,
                cores: 1,
                memory: MEMORY,
                largest_buffer: MEMORY,
                ..Info::of_host()
            };
            Device::new(1, info, Some(&Check))
        });
        CHECK.clone()
    }
}

impl Buffer {
    /// What the check device knows of it. `None` on any other.
    #[inline]
    pub(crate) fn shadow(&self) -> Option<MutexGuard<'_, Shadow>> {
        (self.device().kind() == DeviceKind::Check).then(|| lock(self.memory()))
    }
}

fn lock(memory: &Memory) -> MutexGuard<'_, Shadow> {
    memory.downcast_ref::<Mutex<Shadow>>().expect("the check device made it").lock()
}

struct Check;

impl Backend for Check {
    fn alloc(&self, bytes: usize) -> Result<Box<Memory>> {
        Ok(Box::new(Mutex::new(Shadow::new(bytes))))
    }

    fn write(&self, _: Stream, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        let (image, range) = (&mut lock(memory).image, offset..offset + bytes.len());
        image.bytes[range.clone()].copy_from_slice(bytes);
        image.marks[range].fill(Mark::Good);
        Ok(())
    }

    fn read(&self, _: Stream, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&lock(memory).image.bytes[offset..offset + bytes.len()]);
        Ok(())
    }

    fn zero(&self, _: Stream, memory: &Memory, offset: usize, len: usize) -> Result<()> {
        let image = &mut lock(memory).image;
        image.bytes[offset..offset + len].fill(0);
        image.marks[offset..offset + len].fill(Mark::Unwritten);
        Ok(())
    }

    fn copy(
        &self,
        _: Stream,
        to: (&Memory, usize),
        from: (&Memory, usize),
        len: usize,
    ) -> Result<()> {
        let part = lock(from.0).image.part(from.1..from.1 + len);
        lock(to.0).image.paste(to.1, &part);
        Ok(())
    }

    fn build(
        &'static self,
        device: &Device,
        kernel: &'static Kernel,
        _: &[Vec<Form>],
        omitted: &[&CheckSet],
    ) -> Result<Box<dyn Executable>> {
        device.counters().compiles.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(Box::new(executable::Interpreted::new(kernel, omitted)))
    }
}
