//! What this thread is doing, so that a transfer deep in the runtime knows its line and variable.

use super::{Kind, Record, now};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

// Neither has a destructor, so both outlive the thread's other thread-locals.
thread_local! {
    static CURRENT: Cell<Record> = const { Cell::new(Record::BLANK) };
    static THREAD: Cell<u64> = const { Cell::new(0) };
}

/// What this thread's steps have said.
pub(crate) fn current() -> Record {
    CURRENT.get()
}

fn thread() -> u64 {
    static THREADS: AtomicU64 = AtomicU64::new(0);
    if THREAD.get() == 0 {
        THREAD.set(THREADS.fetch_add(1, Relaxed) + 1);
    }
    THREAD.get()
}

/// Makes a record the [`current`] one while it lives, which is within one call of the runtime.
#[must_use]
pub(crate) struct Step {
    _open: Option<Box<Open>>,
}

struct Open {
    outer: Record,
    ending: Option<Kind>,
}

impl Step {
    /// Does nothing unless the program `is_observed`. `describe` gives the record, and the kind
    /// that it is emitted as, with its times, at the step's end.
    #[inline]
    pub(crate) fn when(
        is_observed: bool,
        describe: impl FnOnce() -> (Record, Option<Kind>),
    ) -> Self {
        Self { _open: if is_observed { Some(Open::new(describe())) } else { None } }
    }
}

impl Open {
    #[cold]
    fn new((record, ending): (Record, Option<Kind>)) -> Box<Self> {
        let outer = CURRENT.replace(Record { thread: thread(), start: now(), ..record });
        Box::new(Self { outer, ending })
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let record = CURRENT.replace(self.outer);
        if let Some(kind) = self.ending {
            Record { kind, end: now(), ..record }.emit();
        }
    }
}
