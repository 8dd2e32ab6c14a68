//! Opens a device, and closes it.

use super::{Device, Stream, current_device};
use crate::error::{Error, ErrorKind, Result};
use std::sync::atomic::Ordering::Relaxed;

/// [`Device::init`] for the current device.
///
/// ```
/// if let Err(error) = acc::init() {
///     eprintln!("{error}");
///     acc::set_device(&acc::Device::host());
/// }
/// ```
pub fn init() -> Result<()> {
    current_device()?.init()
}

impl Device {
    /// Opens the device now, so that its first use need not. On a GPU that takes about half a
    /// second. It does nothing to one that is open, and does not make this the current device.
    ///
    /// ```
    /// acc::current_device()?.init()?;
    /// let started = std::time::Instant::now();
    /// # acc::Result::Ok(())
    /// ```
    pub fn init(&self) -> Result<()> {
        let Some(backend) = self.0.backend else { return Ok(()) };
        let _lease = self.lease();
        backend.open().map_err(|error| error.context(format_args!("cannot open {self}")))
    }

    /// Releases all that the device holds, once `drop_copies` has dropped the runtime's own buffers.
    pub(crate) fn close(&self, drop_copies: impl FnOnce()) -> Result<()> {
        let refusal = |why: &str, help: &str| {
            Error::new(ErrorKind::InUse, format!("cannot shut {self} down: {why}")).help(help)
        };
        let counters = self.counters();
        if let mappings @ 1.. = counters.mappings.load(Relaxed) {
            let bytes = counters.bytes_mapped.load(Relaxed);
            let ranges = if mappings == 1 { "range" } else { "ranges" };
            let why = format!("it has {bytes} bytes mapped, in {mappings} {ranges}");
            return Err(refusal(&why, "end its regions and drop its `Resident`s first"));
        }
        let Some(backend) = self.0.backend else { return Ok(()) };
        // A device that has failed is closed all the same, since that may be the way to get it back.
        let waited = self.wait(None, Stream::MAIN);
        drop_copies();
        let close = || {
            let finished = self.finish();
            let (printout, read) = self.0.logs.read_all();
            self.0.leases.forget_remade();
            self.0.pool.release();
            self.0.staging.clear();
            backend.close();
            (printout, finished.and(read))
        };
        let (printout, closed) = self.0.leases.if_none(close).ok_or_else(|| {
            let why = "a download from it is pending, or another thread is using it";
            refusal(why, "deliver or drop each `Pending`, and let the other threads finish")
        })?;
        printout.print();
        tracing::debug!(target: "acc", device = %self, "shut down");
        waited.and(closed)
    }
}
