//! Where launches record their faults and prints.
//!
//! Each host thread has a log of its own for each stream. A buffer is marked with the launches that
//! its contents came from, so whoever looks at it reads their logs.

mod looks;
mod marks;
mod owners;

pub(super) use looks::Watch;
pub(super) use marks::{Mark, Marks};

use super::backend::Memory;
use super::fault::{Catalogue, Fault, Output};
use super::lease::Remade;
use super::{Device, Stream};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::emit::record::{self, HEADER_WORDS, Header, LOG_WORDS, PRINTS, Record};
use crate::kernel::ir::Kernel;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::{AtomicBool, AtomicU64};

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
