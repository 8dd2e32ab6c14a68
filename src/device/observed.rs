//! Tells the profile, the trace and the notifications what devices do.
//!
//! Each way in first asks [`is_observed`], and does no more if not.

use super::settings::SETTINGS;
use super::{Device, Queue, Stream};
use crate::error::Line;
use crate::observe::{self, Command, Kind, Record, Step, What};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub(crate) fn is_observed() -> bool {
    SETTINGS.is_observed
}

/// Each stream goes by the first queue that was given it.
static NAMES: [OnceLock<String>; Stream::COUNT] = [const { OnceLock::new() }; _];

impl Stream {
    #[inline]
    pub(super) fn named(self, queue: Queue) -> Self {
        if self != Self::MAIN && is_observed() {
            NAMES[self.index()].get_or_init(|| queue.title());
        }
        self
    }

    fn name(self) -> &'static str {
        NAMES[self.index()].get().map_or("main queue", String::as_str)
    }
}

impl Device {
    fn record_at(&self, what: What, Line { file, line }: Line) -> Record {
        self.sign(Record { what, file, line: line.into(), ..Record::BLANK })
    }

    fn sign(&self, record: Record) -> Record {
        Record { device: self.index() as u64, device_name: &self.0.info.name, ..record }
    }

    /// The program's call of the runtime at `line`.
    #[inline]
    pub(crate) fn call(&self, what: What, line: Line) -> Step {
        self.named_call(what, line, None)
    }

    #[inline]
    pub(crate) fn named_call(&self, what: What, line: Line, name: Option<&str>) -> Step {
        Step::when(is_observed(), || {
            let name = observe::intern(name.unwrap_or_default());
            (Record { name, ..self.record_at(what, line) }, Some(Kind::Call))
        })
    }

    /// More of a call, which does not count again. The trace shows only its transfers.
    #[inline]
    pub(crate) fn resume(&self, what: What, line: Line) -> Step {
        Step::when(is_observed(), || (self.record_at(what, line), None))
    }

    /// As `resume`, for the end of a region, which the trace shows.
    #[inline]
    pub(crate) fn region_end(&self, line: Line) -> Step {
        Step::when(is_observed(), || (self.record_at(What::Region, line), Some(Kind::Part)))
    }

    /// A build of the program that `identity` tells from others.
    pub(super) fn building(&self, line: Line, identity: impl Hash) -> Step {
        Step::when(is_observed(), || {
            let identity = BuildHasherDefault::<DefaultHasher>::new().hash_one(identity);
            (Record { identity, ..self.record_at(What::Build, line) }, Some(Kind::Call))
        })
    }

    /// Lasts while commands are given that move or fill `bytes`.
    #[inline]
    pub(super) fn moving(&self, command: Command, bytes: usize) -> Step {
        Step::when(is_observed(), || {
            self.command(Record { command, bytes: bytes as u64, ..observe::current() })
        })
    }

    /// Lasts while a launch of the current call is made. `size` gives its iterations, roughly its
    /// operations, and whether its body has loops.
    #[inline]
    pub(crate) fn launching(&self, size: impl FnOnce() -> (u64, u64, bool)) -> Step {
        Step::when(is_observed(), || {
            let (command, (iterations, work, has_loops)) = (Command::Launch, size());
            let launch = Record { command, iterations, work, has_loops, ..observe::current() };
            let (record, ending) = self.command(launch);
            (record, ending.filter(|&ending| ending == Kind::Ran))
        })
    }

    #[inline]
    pub(crate) fn count_launch(&self) {
        self.counters().launches.fetch_add(1, Relaxed);
        issued(0);
    }

    /// Where the back end has no clock, the host's times the command.
    fn command(&self, record: Record) -> (Record, Option<Kind>) {
        let stream = Stream::current();
        let record = Record { stream: stream.index() as u64, ..self.sign(record) };
        match self.0.backend.is_some_and(|backend| backend.keeps_time()) {
            true => (Record { queue: stream.name(), ..record }, Some(Kind::Part)),
            false => (record, Some(Kind::Ran)),
        }
    }
}

/// Says that the current command is a launch, or has made a transfer of `bytes`.
#[inline]
pub(super) fn issued(bytes: usize) {
    if is_observed() {
        let queue = Stream::current().name();
        Record { kind: Kind::Issued, bytes: bytes as u64, queue, ..observe::current() }.emit();
    }
}

/// Says that the loop at `line` is less parallel than it might be.
#[inline]
pub(crate) fn remark<T: AsRef<str>>(kind: Kind, line: Line, reason: impl FnOnce() -> T) {
    if is_observed() {
        let Line { file, line } = line;
        // A reason may quote a launch's values, so only a line's first is kept.
        static SAID: Mutex<BTreeSet<(Kind, &str, u32)>> = Mutex::new(BTreeSet::new());
        if SAID.lock().insert((kind, file, line)) {
            let reason = observe::intern(reason().as_ref());
            Record { kind, file, line: line.into(), reason, ..Record::BLANK }.emit();
        }
    }
}
