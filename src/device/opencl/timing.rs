//! When commands ran, by the device's own clock. Their events are kept, and asked once they are over.

use super::driver::invoke;
use super::event::Event;
use crate::device::backend::Signal;
use crate::device::exit;
use crate::device::settings::Verbose;
use crate::error::Result;
use crate::observe::{self, Command, Kind, Record};
use opencl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
    get_event_profiling_info,
};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Once, Weak};

/// With a queue this far behind, the next command waits for the oldest.
const MOST_PENDING: usize = 4096;

static TIMERS: Mutex<Vec<Weak<Timer>>> = Mutex::new(Vec::new());

/// What to add to a device's nanoseconds to get the host's.
#[derive(Default)]
pub(super) struct Clock(Mutex<Option<i128>>);

impl Clock {
    /// A command was queued at `device` by its clock, and during `host` by ours. The offset moves as
    /// little as fits that, so it closes in on the truth and follows any drift.
    fn offset(&self, device: u64, host: &Range<u64>) -> i128 {
        let [least, most] = [host.start, host.end].map(|at| i128::from(at) - i128::from(device));
        let mut offset = self.0.lock();
        let fitted = offset.unwrap_or(least).clamp(least, most);
        *offset.insert(fitted)
    }
}

/// One command, with the host's time around the call that queued it.
pub(super) struct Timed {
    pub(super) event: Arc<Event>,
    pub(super) queued: Range<u64>,
}

/// The commands of one queue whose times have not been told.
pub(super) struct Timer {
    clock: Arc<Clock>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pending: VecDeque<Pending>,
    /// The latest start that was told, by the device's clock, and that command's end by the host's.
    latest: (u64, u64),
}

/// A transfer, or the kernels of one launch.
struct Pending {
    record: Record,
    commands: SmallVec<[Timed; 2]>,
}

impl Pending {
    fn last(&self) -> &Arc<Event> {
        &self.commands.last().expect("there is a command").event
    }
}

impl Timer {
    /// For a queue that has just been opened.
    pub(super) fn new(clock: &Arc<Clock>) -> Arc<Self> {
        let timer = Arc::new(Self { clock: clock.clone(), state: Mutex::default() });
        let mut timers = TIMERS.lock();
        timers.retain(|timer| timer.strong_count() > 0);
        timers.push(Arc::downgrade(&timer));
        exit::arm();
        timer
    }

    /// Will tell the times of `commands` as those of `record`.
    pub(super) fn add(&self, record: Record, commands: SmallVec<[Timed; 2]>) {
        let mut state = self.state.lock();
        state.pending.push_back(Pending { record, commands });
        let oldest = (state.pending.len() > MOST_PENDING).then(|| state.pending[0].last().clone());
        drop(state);
        // If it failed, that is for a wait of the program's own to report.
        _ = oldest.map(|oldest| oldest.wait());
        self.collect();
    }

    /// Tells the times of the commands that are over, and waits for none.
    pub(super) fn collect(&self) {
        let State { pending, latest } = &mut *self.state.lock();
        while let Some(oldest) = pending.pop_front_if(|oldest| oldest.last().is_done()) {
            if let Err(error) = self.tell(&oldest, latest) {
                static TOLD: Once = Once::new();
                TOLD.call_once(|| observe::tell(format_args!("device times are missing: {error}")));
            }
        }
    }

    fn tell(&self, Pending { record, commands }: &Pending, latest: &mut (u64, u64)) -> Result<()> {
        let mut total = 0;
        for Timed { event, queued } in commands {
            let at = |point| {
                let ask = || get_event_profiling_info(event.handle.0, point);
                invoke("clGetEventProfilingInfo", ask).map(u64::from)
            };
            let offset = self.clock.offset(at(CL_PROFILING_COMMAND_QUEUED)?, queued);
            let began = at(CL_PROFILING_COMMAND_START)?;
            let time = at(CL_PROFILING_COMMAND_END)?.saturating_sub(began);
            let mut start = (i128::from(began) + offset).max(0) as u64;
            // The offset may have moved since the command before, and the two must not overlap.
            if began >= latest.0 {
                start = start.max(latest.1);
                *latest = (began, start + time);
            }
            Record { kind: Kind::Ran, start, end: start + time, ..*record }.emit();
            total += time;
        }
        if record.command == Command::Launch && Verbose::Launches.is_on() {
            let (line, time, device) = (record.place(), total as f64 / 1e3, record.device_name);
            observe::tell(format_args!("{line}: ran in {time:.3} µs on {device}"));
        }
        Ok(())
    }
}

/// Whether any queue keeps times.
pub(in crate::device) fn is_timing() -> bool {
    !TIMERS.lock().is_empty()
}

/// Waits for every timed command so far, and tells their times.
pub(in crate::device) fn collect_times() {
    let timers: Vec<_> = TIMERS.lock().iter().filter_map(Weak::upgrade).collect();
    timers.iter().for_each(|timer| timer.collect());
    for timer in timers {
        let events: Vec<_> = timer.state.lock().pending.iter().map(|p| p.last().clone()).collect();
        events.iter().for_each(|event| _ = event.wait());
        timer.collect();
    }
}
