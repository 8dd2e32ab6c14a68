//! OpenACC's `shutdown`. It is at this level because [`Declare`](super::Declare)s keep copies on
//! devices.

use super::declare;
use crate::device::{Device, current_device};
use crate::error::Result;
use std::panic::Location;

/// [`Device::shutdown`] for the current device.
///
/// ```
/// acc::shutdown()?;
/// // The next use opens it again.
/// assert!(acc::is_present(&acc::enter_data_copyin(vec![1.0; 8])?));
/// # acc::Result::Ok(())
/// ```
#[track_caller]
pub fn shutdown() -> Result<()> {
    current_device()?.shutdown()
}

impl Device {
    /// Waits for the device, and releases its context, queues, programs and memory. Its next use
    /// opens it again. A program need not call this before it exits.
    ///
    /// ```
    /// let u = acc::enter_data_copyin(vec![1.0; 100])?;
    /// assert_eq!(acc::shutdown().unwrap_err().kind(), acc::ErrorKind::InUse);
    /// drop(u);
    /// acc::current_device()?.shutdown()?;
    /// # acc::Result::Ok(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InUse`](crate::ErrorKind::InUse) while it has data mapped, a download pending, or another
    /// thread's call in progress. Then it stays open.
    ///
    /// # Panics
    ///
    /// As [`wait_all`](crate::wait_all) does. Other threads still hear of their own faults.
    #[track_caller]
    pub fn shutdown(&self) -> Result<()> {
        let line = Location::caller();
        self.close(|| declare::drop_copies(self)).map_err(|error| error.at(line))
    }
}
