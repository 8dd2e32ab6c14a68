//! Devices: which there are, which is current, their memory, and running kernels on them.
//!
//! Everything here is written against [`backend::Backend`]; only `opencl` knows a driver.

mod ahead;
mod backend;
mod buffer;
mod bulk;
mod cache;
mod check;
mod choice;
mod compare;
mod download;
mod dump;
mod exit;
mod fault;
mod finder;
mod jammed;
mod launch;
mod lease;
mod lifetime;
mod list;
mod log;
mod observed;
mod opencl;
mod order;
mod pool;
mod prefetch;
mod program;
mod properties;
mod queue;
mod relay;
mod select;
mod settings;
mod spans;
mod staging;
mod stats;
mod stream;
mod survey;
#[cfg(test)]
mod tests;
mod variants;
mod vendors;
mod wait;
#[cfg(target_os = "linux")]
mod zero_pages;

pub(crate) use buffer::{Buffer, Part};
pub(crate) use check::{Finding, Shadow};
pub(crate) use download::Download;
pub(crate) use exit::Unended;
pub(crate) use fault::Fault;
pub use finder::{DeviceFinder, SortBy};
pub(crate) use launch::Launch;
pub use lifetime::init;
pub use list::devices;
pub(crate) use observed::{is_observed, remark};
pub(crate) use opencl::{Argument, Entry, Source, Untyped};
pub use opencl::{DeviceSlice, opencl3};
pub(crate) use prefetch::Prefetched;
pub(crate) use program::Program;
pub use queue::{Queue, QueuePool, get_default_async, set_default_async};
pub use select::{current_device, set_device, with_device};
pub(crate) use stats::Counters;
pub use stats::{Stats, stats};
pub(crate) use stream::Stream;
pub use survey::Survey;
pub use wait::{async_test, async_test_all, wait, wait_all, wait_all_async, wait_any, wait_async};

use backend::Backend;
use properties::Info;
use std::fmt;
use std::sync::LazyLock;

/// What sort of hardware a [`Device`] is.
///
/// ```
/// let n = if acc::current_device()?.kind() == acc::DeviceKind::Gpu { 4096 } else { 256 };
/// println!("{n} by {n} points");
/// # acc::Result::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU, through OpenCL.
    Gpu,
    /// A CPU, through OpenCL.
    Cpu,
    /// Any other OpenCL device.
    Accelerator,
    /// This process's own threads, through rayon. It needs no OpenCL and copies nothing.
    Host,
    /// A simulated device that looks for data-movement bugs and races.
    Check,
}

/// A place where loops run. It is a handle, and cheap to clone.
///
/// [`current_device`] is the one in use, and [`devices`] and [`Device::find`] give the others.
///
/// ```
/// let device = acc::current_device()?;
/// println!("{device} is a {:?} with {} cores", device.kind(), device.cores());
/// assert!(acc::devices().contains(&device));
/// # acc::Result::Ok(())
/// ```
#[derive(Clone)]
pub struct Device(&'static State);

/// Lives as long as the process, so nothing is released while a driver is shutting down.
struct State {
    index: usize,
    info: Info,
    /// `None` for the host.
    backend: Option<&'static dyn Backend>,
    counters: Counters,
    pool: pool::Pool,
    logs: log::Logs,
    staging: staging::Staging,
    leases: lease::Leases,
    /// Held while a command enters the histories, so that they have each stream in its order.
    recording: parking_lot::Mutex<()>,
}

impl Device {
    fn new(index: usize, info: Info, backend: Option<&'static dyn Backend>) -> Self {
        let pool = pool::Pool::new(&info);
        let (counters, logs, staging, leases, recording) = Default::default();
        Self(Box::leak(Box::new(State {
            index,
            info,
            backend,
            counters,
            pool,
            logs,
            staging,
            leases,
            recording,
        })))
    }

    /// The host, which always exists. Asking for it does not load OpenCL.
    ///
    /// ```
    /// let mut x = [1, 2, 3];
    /// acc::with_device(&acc::Device::host(), || acc::parallel_loop!(for x in &mut x { *x *= 2 }))?;
    /// assert_eq!(x, [2, 4, 6]);
    /// # acc::Result::Ok(())
    /// ```
    pub fn host() -> Self {
        static HOST: LazyLock<Device> = LazyLock::new(|| Device::new(0, Info::of_host(), None));
        HOST.clone()
    }

    /// Small and dense; 0 is the host, and 1 is `check`.
    pub(crate) fn index(&self) -> usize {
        self.0.index
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.0.counters
    }

    pub(crate) fn is_host(&self) -> bool {
        self.0.backend.is_none()
    }

    fn backend(&self) -> &'static dyn Backend {
        self.0.backend.expect("the host has no buffers and no programs")
    }
}

// A handle shows only what never changes, and no user code runs under the locks behind it.
impl std::panic::UnwindSafe for Device {}
impl std::panic::RefUnwindSafe for Device {}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("kind", &self.kind()).field("name", &self.name()).finish()
    }
}
