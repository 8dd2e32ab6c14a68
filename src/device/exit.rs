//! The one thing that acc does when the process exits: it tells what nobody has heard yet.
//!
//! See `design/observe.md`.

use super::log::{Mark, Printout};
use super::{Device, DeviceKind, opencl};
use crate::error::Line;
use crate::observe::{self, tell};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long an exit waits for work that is still running.
const PATIENCE: Duration = Duration::from_secs(5);

/// Those that have built a loop, and so may have logs.
static DEVICES: Mutex<Vec<Device>> = Mutex::new(Vec::new());

/// Where each [`Unended`] guard was made.
static GUARDS: Mutex<Vec<Line>> = Mutex::new(Vec::new());

/// A forked child inherits the hook, but not the driver's threads.
static PROCESS: AtomicU32 = AtomicU32::new(0);

/// Makes the hook run before every exit handler that there is so far. A driver adds its own as it
/// opens a device or compiles, so this follows each of those.
pub(super) fn arm() {
    PROCESS.store(std::process::id(), Relaxed);
    // SAFETY: the hook may run at any time, on any thread, and does not unwind.
    unsafe { libc::atexit(hook) };
}

impl Device {
    /// Has its logs read at the exit.
    pub(super) fn look_at_exit(&self) {
        let mut devices = DEVICES.lock();
        if !devices.contains(self) {
            devices.push(self.clone());
        }
        arm();
    }
}

/// Part of a region's guard on the check device. If it is never dropped, the exit tells of that.
pub(crate) struct Unended(Line);

impl Unended {
    pub(crate) fn new(device: &Device, line: Line) -> Option<Self> {
        static ARMED: Once = Once::new();
        (device.kind() == DeviceKind::Check).then(|| {
            ARMED.call_once(arm);
            GUARDS.lock().push(line);
            Self(line)
        })
    }
}

impl Drop for Unended {
    fn drop(&mut self) {
        let mut guards = GUARDS.lock();
        if let Some(position) = guards.iter().rposition(|&line| line == self.0) {
            guards.swap_remove(position);
        }
    }
}

fn tell_of_guards() {
    let lines: BTreeSet<_> = GUARDS.lock().iter().map(Line::to_string).collect();
    for line in lines {
        tell(format_args!(
            "the data region at {line} never ended, so nothing was copied back, and later loops used its copies\n\
             help: call `end()` on its guard or drop it, and do not `mem::forget` it"
        ));
    }
}

extern "C" fn hook() {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if PROCESS.load(Relaxed) == std::process::id() && !HAS_RUN.swap(true, Relaxed) {
        _ = std::panic::catch_unwind(hear_devices);
        _ = std::panic::catch_unwind(tell_of_guards);
        _ = std::panic::catch_unwind(observe::finish);
    }
}

/// Another thread calls the driver, since this one's thread-locals are gone, and so that a device
/// that never finishes can be left. This one prints, since it may hold the lock of `stdout`.
fn hear_devices() {
    let logs: Vec<_> = DEVICES.lock().iter().flat_map(|device| device.0.logs.open()).collect();
    if logs.is_empty() && !opencl::is_timing() {
        return;
    }
    let (sender, news) = mpsc::channel();
    let listen = move || {
        logs.iter().for_each(|log| _ = sender.send(last_words(log)));
        opencl::collect_times();
    };
    if let Err(error) = std::thread::Builder::new().name("acc-exit".into()).spawn(listen) {
        return tell(format_args!("cannot look for faults at exit: {error}"));
    }
    let deadline = Instant::now() + PATIENCE;
    loop {
        match news.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((printout, message)) => {
                // It panics if `stdout` is closed, and that must not cost the fault.
                _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| printout.print()));
                message.into_iter().for_each(tell);
            }
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                return tell(format_args!(
                    "a device is still busy {PATIENCE:?} after the exit, so the faults, prints and \
                     times of its last work are lost\nhelp: call `acc::wait_all()` before the exit"
                ));
            }
        }
    }
}

fn last_words(log: &Mark) -> (Printout, Option<String>) {
    let mut printout = Printout::default();
    let message = match log.peek(&mut printout) {
        Ok(fault) => fault.map(|(line, text)| {
            format!(
                "a loop panicked at {line}, and nothing waited for it:\n{text}\n\
                 help: call `acc::wait_all()` before the exit, to make this a panic"
            )
        }),
        Err(error) => Some(format!("cannot look for faults at exit: {error}")),
    };
    (printout, message)
}
