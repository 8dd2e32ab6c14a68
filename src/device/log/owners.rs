//! Which thread has which log.

use super::{Log, Mark, Marks, NEVER, Printout};
use crate::device::backend::Ticket;
use crate::device::{Device, Stream};
use crate::error::Result;
use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// With this many unread logs of exited threads, a new thread waits for them and reuses one.
const MOST_ABANDONED: usize = 8;

/// A thread's hold on a log. It makes no driver call when the thread exits.
struct Owner(&'static Log);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.owned.store(false, Release);
    }
}

thread_local! {
    static OWNED: RefCell<Vec<Owner>> = const { RefCell::new(Vec::new()) };
}

impl Device {
    /// Runs `launch` with this thread's log, which no one reads meanwhile.
    pub(in crate::device) fn logged(
        &self,
        stream: Stream,
        program: u32,
        launch: impl FnOnce(Ticket<'_>) -> Result<()>,
    ) -> Result<Mark> {
        // A launch from a thread-local's destructor has its log only until it returns.
        let mut passing = None;
        let log = match self.own_log(stream) {
            Some(log) => log,
            None => {
                let log = passing.insert(self.acquire_log(stream)?).0;
                let _ = OWNED.try_with(|owned| owned.borrow_mut().extend(passing.take()));
                log
            }
        };
        let memory = log.memory()?;
        let mut state = log.state.lock();
        let number = self.0.logs.launches.fetch_add(1, Relaxed) + 1;
        let since = number - *state.unread_from.get_or_insert(number);
        log.publish(&state);
        let precedence = u64::from(u32::MAX).saturating_sub(since).max(1) as u32;
        let is_empty = &Cell::new(false);
        launch(Ticket { memory: &**memory, launch: number, program, precedence, is_empty })?;
        if is_empty.get() {
            state.unread_from = None;
            log.publish(&state);
        }
        Ok(Mark { log, launch: number })
    }

    pub(super) fn own_log(&self, stream: Stream) -> Option<&'static Log> {
        let mut marks = Marks::default();
        self.own_logs(|other| other == stream, &mut marks);
        marks.0.first().map(|mark| mark.log)
    }

    /// Whether this thread's launches on `stream` may have a fault or a print to tell of.
    pub(in crate::device) fn has_own_news(&self, stream: Stream) -> bool {
        self.own_log(stream).is_some_and(|log| Mark::whole(log).is_open())
    }

    /// Adds the whole of this thread's logs on the wanted streams.
    pub(super) fn own_logs(&self, is_wanted: impl Fn(Stream) -> bool, marks: &mut Marks) {
        let _ = OWNED.try_with(|owned| {
            for &Owner(log) in owned.borrow().iter() {
                if log.device == *self && is_wanted(log.stream) {
                    marks.add(Mark::whole(log));
                }
            }
        });
    }

    pub(super) fn abandoned_logs(&self, is_wanted: impl Fn(Stream) -> bool) -> Vec<&'static Log> {
        let is_abandoned = |log: &&Log| !log.owned.load(Acquire) && is_wanted(log.stream);
        self.0.logs.all.lock().iter().copied().filter(is_abandoned).collect()
    }

    /// A log with nothing in it, so that no thread inherits another's fault.
    fn acquire_log(&self, stream: Stream) -> Result<Owner> {
        let abandoned = self.abandoned_logs(|other| other == stream);
        if abandoned.iter().filter(|log| Mark::whole(log).is_open()).count() >= MOST_ABANDONED {
            let mut printout = Printout::default();
            let read = abandoned.iter().try_for_each(|log| log.read(&mut printout).map(drop));
            printout.print();
            read?;
        }
        for log in abandoned {
            if !log.owned.swap(true, Acquire) {
                let owner = Owner(log);
                if !Mark::whole(log).is_open() {
                    return Ok(owner);
                }
            }
        }
        let log = Log {
            device: self.clone(),
            stream,
            memory: self.remade(),
            owned: AtomicBool::new(true),
            open_from: AtomicU64::new(NEVER),
            state: Mutex::default(),
        };
        let log = Box::leak(Box::new(log));
        self.0.logs.all.lock().push(log);
        Ok(Owner(log))
    }
}
