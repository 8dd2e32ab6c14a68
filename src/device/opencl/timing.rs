//! When commands ran, by the device's own clock.

use super::driver::invoke;
use super::event::Event;
use crate::device::Device;
use crate::device::backend::Signal;
use crate::device::settings::Verbose;
use crate::error::{Line, Result};
use opencl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, get_event_profiling_info,
};
use std::ops::Range;
use std::sync::Arc;

/// Whether queues keep timestamps, and give an event for each launch. Both make a launch slower.
pub(super) fn is_wanted() -> bool {
    Verbose::Launches.is_on()
}

impl Event {
    /// Waits for the command, whose queue keeps timestamps. They are in nanoseconds.
    fn timestamps(&self) -> Result<Range<u64>> {
        self.wait()?;
        let at = |point| {
            let ask = || get_event_profiling_info(self.handle.0, point);
            invoke("clGetEventProfilingInfo", ask).map(u64::from)
        };
        Ok(at(CL_PROFILING_COMMAND_START)?..at(CL_PROFILING_COMMAND_END)?)
    }
}

/// Waits for the kernels of one launch and tells their time, if they gave events.
#[inline]
pub(super) fn tell(device: &Device, line: Line, kernels: &[Option<Arc<Event>>]) -> Result<()> {
    if kernels.iter().all(Option::is_none) {
        return Ok(());
    }
    let mut nanoseconds = 0;
    for kernel in kernels.iter().flatten() {
        let Range { start, end } = kernel.timestamps()?;
        nanoseconds += end.saturating_sub(start);
    }
    let time = nanoseconds as f64 / 1e3;
    Verbose::Launches.tell(format_args!("{line}: ran in {time:.3} µs on {device}"));
    Ok(())
}
