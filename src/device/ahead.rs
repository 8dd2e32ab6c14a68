//! A launch that starts before the host knows that it should, and may have to be taken back.

use super::settings::SETTINGS;
use super::{Device, DeviceKind, Stream, is_observed};
use crate::error::Result;

impl Device {
    /// Whether it would stand idle while the host works, and this thread's next launch would be the
    /// only one with anything to tell.
    pub(crate) fn can_run_ahead(&self) -> bool {
        let is_watched =
            is_observed() || SETTINGS.compare || !matches!(SETTINGS.synchronous, Ok(false));
        self.kind() == DeviceKind::Gpu
            && !(self.0.info.is_integrated || is_watched)
            && Stream::current() == Stream::MAIN
            && self.backend().is_drained(Stream::MAIN)
            && !self.has_own_news(Stream::MAIN)
    }

    /// Has the driver start the main stream's commands. The caller holds a buffer.
    pub(crate) fn start_now(&self) -> Result<()> {
        self.backend().signal(Stream::MAIN).map(drop)
    }

    /// Drops the fault, if it had one, of a launch that [`can_run_ahead`](Self::can_run_ahead) allowed.
    pub(crate) fn forget_last_launch(&self) -> Result<()> {
        self.look(&[]).map(drop)
    }
}
