//! Who hears of a fault, and when.
//!
//! Each host thread's launches record their faults and prints in a log of its own, one for each
//! stream. A buffer is marked with the launches that its contents came from, so whoever looks at it reads their logs.

use super::backend::{Memory, Ticket};
use super::fault::{Catalogue, Fault, Output};
use super::lease::Remade;
use super::{Buffer, Device, Stream};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::emit::record::{self, HEADER_WORDS, Header, LOG_WORDS, PRINTS, Record};
use crate::kernel::ir::Kernel;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// With this many unread logs of exited threads, a new thread waits for them and reuses one.
const MOST_ABANDONED: usize = 8;

const NEVER: u64 = u64::MAX;

/// The logs of one device.
#[derive(Default)]
pub(super) struct Logs {
    /// A log is never freed; it passes to another thread.
    all: Mutex<Vec<&'static Log>>,
    /// By the program number in a record.
    catalogues: RwLock<Vec<Catalogue>>,
    /// How many launches have been given a log.
    launches: AtomicU64,
}

impl Logs {
    /// Gives a kernel its program number.
    pub(super) fn register(&self, kernel: &'static Kernel) -> u32 {
        let catalogue = Catalogue::of(kernel);
        let mut catalogues = self.catalogues.write();
        catalogues.push(catalogue);
        catalogues.len() as u32 - 1
    }

    /// The logs that may have something to tell, whichever threads have them.
    pub(super) fn open(&self) -> Vec<Mark> {
        self.all.lock().iter().copied().map(Mark::whole).filter(Mark::is_open).collect()
    }

    /// Empties the device's side of every log, before that goes. Each keeps its fault for its thread.
    pub(super) fn read_all(&self) -> (Printout, Result<()>) {
        let (mut printout, mut result) = (Printout::default(), Ok(()));
        let all = self.all.lock().clone();
        for log in all {
            result = result.and(log.read(&mut printout).map(drop));
            let mut state = log.state.lock();
            state.unread_from = None;
            log.publish(&state);
        }
        (printout, result)
    }
}

struct Log {
    device: Device,
    /// All of its commands go here. Kernels rely on that to rank their faults.
    stream: Stream,
    /// It has some while a launch is unread.
    memory: Remade<Box<Memory>>,
    /// Whether a live thread has it.
    owned: AtomicBool,
    /// The first launch that is unread, or whose fault has not been taken; else [`NEVER`].
    /// It is written under the lock, and spares the lock to those with nothing to learn.
    open_from: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The first launch since the log was last read.
    unread_from: Option<u64>,
    /// Read from the device, and not yet taken.
    fault: Option<Fault>,
}

/// Stands for the launches in one log, up to and including this one.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    log: &'static Log,
    launch: u64,
}

impl Mark {
    fn whole(log: &'static Log) -> Self {
        Self { log, launch: NEVER - 1 }
    }

    fn is_open(&self) -> bool {
        self.log.open_from.load(Acquire) <= self.launch
    }

    /// Describes the log's fault, and leaves it for a thread that may yet look.
    pub(super) fn peek(&self, printout: &mut Printout) -> Result<Option<(Line, String)>> {
        let _lease = self.log.device.lease();
        self.log.read(printout)?;
        Ok(self.log.state.lock().fault.as_ref().map(Fault::describe))
    }
}

/// At most one mark for each log.
#[derive(Clone, Default)]
pub(super) struct Marks(SmallVec<[Mark; 4]>);

impl Marks {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has_open(&self) -> bool {
        self.0.iter().any(Mark::is_open)
    }

    pub(super) fn add(&mut self, mark: Mark) {
        match self.0.iter_mut().find(|ours| std::ptr::eq(ours.log, mark.log)) {
            Some(ours) => ours.launch = ours.launch.max(mark.launch),
            None => self.0.push(mark),
        }
    }

    /// Adds the marks of `other`, and forgets all that have nothing left to tell.
    pub(super) fn merge(&mut self, other: &Self) {
        self.0.retain(|mark| mark.is_open());
        other.0.iter().filter(|mark| mark.is_open()).for_each(|&mark| self.add(mark));
    }
}

/// The logs whose headers travel with a download. They are read once all that fed the download has
/// run, so an empty one has nothing to say of it, and its stream need not be waited for.
pub(super) struct Watch(SmallVec<[(Mark, Arc<Box<Memory>>); 4]>);

impl Watch {
    pub(super) fn headers(&self) -> impl Iterator<Item = (&Memory, Range<usize>)> {
        self.0.iter().map(|(_, memory)| (&***memory, 0..HEADER_WORDS * 8))
    }
}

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

/// What one look has to print, once it holds no lock.
#[derive(Default)]
pub(super) struct Printout {
    lines: Vec<Output>,
    dropped: u64,
}

impl Printout {
    pub(super) fn print(mut self) {
        // Stable, and an iteration's records are in the log in the order in which it made them.
        self.lines.sort_by_key(|line| (line.launch, line.iteration));
        self.lines.iter().for_each(Output::print);
        if self.dropped > 0 {
            eprintln!(
                "acc: {} prints were dropped: a device keeps {} KiB of them between two waits",
                self.dropped,
                PRINTS.len() * 8 / 1024
            );
        }
    }
}

impl Log {
    fn publish(&self, state: &State) {
        let fault = state.fault.as_ref().map(|fault| fault.launch);
        self.open_from.store(fault.or(state.unread_from).unwrap_or(NEVER), Release);
    }

    /// Reads and empties the device's side. Returns the launch of the fault that the log now holds.
    fn read(&self, printout: &mut Printout) -> Result<Option<u64>> {
        let mut state = self.state.lock();
        if state.unread_from.is_some() {
            let header = Header::parse(&self.words(0..HEADER_WORDS)?);
            if !(header.faults.is_empty() && header.prints.is_empty()) {
                let (faults, prints) = (self.words(header.faults)?, self.words(header.prints)?);
                let first = record::records(&faults).min_by_key(|r| (r.launch, r.iteration));
                let fault = first.map(|first| self.decode(&first, Catalogue::fault)).transpose()?;
                if fault.is_none() && !faults.is_empty() {
                    return Err(self.damaged());
                }
                self.clear(&**self.memory()?)?;
                state.fault = state.fault.take().or(fault);
                printout.dropped += header.dropped;
                for record in record::records(&prints) {
                    printout.lines.push(self.decode(&record, Catalogue::output)?);
                }
            }
            state.unread_from = None;
            self.publish(&state);
        }
        Ok(state.fault.as_ref().map(|fault| fault.launch))
    }

    /// `None` if another thread has taken it first.
    fn take(&self, launch: u64) -> Option<Fault> {
        let mut state = self.state.lock();
        let fault = state.fault.take_if(|fault| fault.launch == launch);
        self.publish(&state);
        fault
    }

    fn memory(&self) -> Result<Arc<Box<Memory>>> {
        self.memory.get_or_make(|| {
            let memory = self.device.with_room(|| self.device.backend().alloc(LOG_WORDS * 8))?;
            self.clear(&*memory)?;

            Ok(memory)
        })
    }

    fn clear(&self, memory: &Memory) -> Result<()> {
        let Self { device, stream, .. } = self;
        device.with_room(|| device.backend().zero(*stream, memory, 0, HEADER_WORDS * 8))
    }

    fn words(&self, range: Range<usize>) -> Result<SmallVec<[u64; HEADER_WORDS]>> {
        let mut words = SmallVec::<[[u8; 8]; HEADER_WORDS]>::from_elem([0; 8], range.len());
        if !range.is_empty() {
            let bytes = words.as_flattened_mut();
            self.device.backend().read(self.stream, &**self.memory()?, range.start * 8, bytes)?;
        }
        Ok(words.into_iter().map(u64::from_le_bytes).collect())
    }

    fn decode<T>(
        &self,
        record: &Record<'_>,
        decode: fn(&Catalogue, &Record<'_>) -> Option<T>,
    ) -> Result<T> {
        let catalogues = self.device.0.logs.catalogues.read();
        let catalogue = catalogues.get(record.program as usize);
        catalogue.and_then(|catalogue| decode(catalogue, record)).ok_or_else(|| self.damaged())
    }

    fn damaged(&self) -> Error {
        Error::new(ErrorKind::Driver, format!("{} returned a damaged fault log", self.device))
    }
}

impl Device {
    /// Waits for, and takes, the first fault of the launches that this thread made on the main or
    /// the current stream, or that wrote these buffers or fed a launch that did, and prints their
    /// output. It does not wait if none of them can fault or print.
    pub(crate) fn look(&self, buffers: &[&Buffer]) -> Result<Option<Fault>> {
        self.look_at(buffers.iter().copied())
    }

    pub(super) fn look_at<'a>(
        &self,
        buffers: impl Iterator<Item = &'a Buffer>,
    ) -> Result<Option<Fault>> {
        let mut marks = Marks::default();
        for buffer in buffers {
            marks.merge(&buffer.marks.lock());
        }
        let current = Stream::current();
        self.own_logs(|stream| stream == Stream::MAIN || stream == current, &mut marks);
        first_fault(&marks.0)
    }

    /// As `look`, for the streams that were waited for. Threads that have exited come second.
    pub(super) fn look_after_waiting(
        &self,
        is_awaited: impl Fn(Stream) -> bool,
    ) -> Result<Option<Fault>> {
        let mut marks = Marks::default();
        self.own_logs(|stream| stream == Stream::MAIN || is_awaited(stream), &mut marks);
        if let Some(fault) = first_fault(&marks.0)? {
            return Ok(Some(fault));
        }
        let abandoned = self.abandoned_logs(is_awaited);
        first_fault(&abandoned.into_iter().map(Mark::whole).collect::<Vec<_>>())
    }

    /// For a download of `buffer` that this thread is about to put on `stream`.
    pub(super) fn watch(&self, buffer: &Buffer, stream: Stream) -> Result<Watch> {
        let mut marks = Marks::default();
        if let Some(log) = self.own_log(stream) {
            marks.add(Mark { log, launch: self.0.logs.launches.load(Relaxed) });
        }
        marks.merge(&buffer.marks.lock());
        // A log from before a shutdown has no memory, and may still have a fault.
        let with_memory = |mark: Mark| Ok((mark, mark.log.memory()?));
        marks.0.into_iter().map(with_memory).collect::<Result<_>>().map(Watch)
    }

    /// As `look`, given the bytes of [`Watch::headers`].
    pub(super) fn look_at_watched(&self, watch: &Watch, headers: &[u8]) -> Result<Option<Fault>> {
        let has_news = |(mark, header): &(&Mark, &[u8])| {
            // Whoever emptied the header before it was copied has left any fault here.
            header.iter().any(|&byte| byte != 0) || mark.log.state.lock().fault.is_some()
        };
        let watched = watch.0.iter().map(|(mark, _)| mark).zip(headers.chunks(HEADER_WORDS * 8));
        first_fault(&watched.filter(has_news).map(|(mark, _)| *mark).collect::<Vec<_>>())
    }

    /// Runs `launch` with this thread's log, which no one reads meanwhile.
    pub(super) fn logged(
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
        launch(Ticket { memory: &**memory, launch: number, program, precedence })?;
        Ok(Mark { log, launch: number })
    }

    fn own_log(&self, stream: Stream) -> Option<&'static Log> {
        let mut marks = Marks::default();
        self.own_logs(|other| other == stream, &mut marks);
        marks.0.first().map(|mark| mark.log)
    }

    /// Adds the whole of this thread's logs on the wanted streams.
    fn own_logs(&self, is_wanted: impl Fn(Stream) -> bool, marks: &mut Marks) {
        let _ = OWNED.try_with(|owned| {
            for &Owner(log) in owned.borrow().iter() {
                if log.device == *self && is_wanted(log.stream) {
                    marks.add(Mark::whole(log));
                }
            }
        });
    }

    fn abandoned_logs(&self, is_wanted: impl Fn(Stream) -> bool) -> Vec<&'static Log> {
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

/// Takes the earliest fault among the marked launches. Any others stay for the next look.
fn first_fault(marks: &[Mark]) -> Result<Option<Fault>> {
    let mut printout = Printout::default();
    let mut faults = Vec::new();
    let read = marks.iter().filter(|mark| mark.is_open()).try_for_each(|mark| {
        let launch = mark.log.read(&mut printout)?.filter(|&launch| launch <= mark.launch);
        faults.extend(launch.map(|launch| (launch, mark.log)));
        Ok(())
    });
    printout.print();
    faults.sort_by_key(|&(launch, _)| launch);
    read.map(|()| faults.into_iter().find_map(|(launch, log)| log.take(launch)))
}
