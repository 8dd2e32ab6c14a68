//! What a device with memory of its own must provide.

use super::{Device, Launch};
use crate::error::Result;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::scalar::Value;
use std::any::Any;

pub(super) use super::properties::Info;

/// One allocation, of a type that only its back end knows. Dropping it frees it, once the commands
/// that use it have run.
pub(super) type Memory = dyn Any + Send + Sync;

/// Commands take effect in the order of the calls, whichever threads make them. No size is 0. A
/// command that fails with `OutOfMemory` has had no effect, and may be tried again.
pub(super) trait Backend: Send + Sync {
    /// The contents are unspecified.
    fn alloc(&self, bytes: usize) -> Result<Box<Memory>>;

    /// Is done with `bytes` on return.
    fn write(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<()>;

    fn read(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()>;

    fn zero(&self, memory: &Memory, offset: usize, len: usize) -> Result<()>;

    /// Each end is an allocation and an offset. They do not overlap.
    fn copy(&self, to: (&Memory, usize), from: (&Memory, usize), len: usize) -> Result<()>;

    /// Waits for every command so far.
    fn finish(&self) -> Result<()>;

    /// Compiles one variant of `kernel` for each set in `omitted`, without the checks in that set.
    fn build(
        &'static self,
        device: &Device,
        kernel: &'static Kernel,
        forms: &[Vec<Form>],
        omitted: &[&CheckSet],
    ) -> Result<Box<dyn Executable>>;
}

/// A compiled kernel.
pub(super) trait Executable: Send + Sync {
    /// Queues one variant. If the kernel has reductions, waits for it and fills `totals`.
    /// There is a `log` exactly if the variant has a check or a print.
    fn launch(
        &self,
        variant: usize,
        launch: &Launch<'_>,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<()>;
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
}
