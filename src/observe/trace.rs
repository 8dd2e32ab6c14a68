//! `ACC_TRACE`: a timeline in Chrome's Trace Event Format, written as it comes.

use super::{Command, Kind, Output, Record, What, tell};
use crate::error::{Error, ErrorKind, Result};
use miniserde::{Serialize, json};
use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// This much is gathered before it is written.
const BATCH: usize = 64 << 10;

/// The number of the first queue's track. Those below are threads.
const QUEUES: u64 = 1 << 30;

const HEAD: &[u8] = b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
const TAIL: &[u8] = b"\n]}\n";

pub(super) struct Trace {
    path: PathBuf,
    /// `None` after a failure.
    file: Option<File>,
    /// Whether it can be rewritten, as a pipe cannot.
    is_regular: bool,
    unwritten: Vec<u8>,
    process: u32,
    /// The threads up to this one, and these queues, have been given their names.
    threads: u64,
    queues: BTreeSet<u64>,
}

/// A "complete" event. Times are in microseconds.
#[derive(Serialize)]
struct Slice<'a> {
    ph: &'a str,
    name: &'a str,
    cat: &'a str,
    pid: u32,
    tid: u64,
    ts: f64,
    dur: f64,
    args: Details<'a>,
}

#[derive(Serialize)]
struct Details<'a> {
    line: &'a str,
    device: &'a str,
    bytes: Option<u64>,
    iterations: Option<u64>,
}

/// A "metadata" event, which names a process or a track.
#[derive(Serialize)]
struct Naming<'a> {
    ph: &'a str,
    name: &'a str,
    pid: u32,
    tid: u64,
    args: Named,
}

#[derive(Serialize)]
struct Named {
    name: String,
}

/// `trace.json` becomes `trace.3.json`.
fn numbered(path: &Path, number: impl ToString) -> PathBuf {
    let mut numbered = path.with_extension(number.to_string());
    numbered.add_extension(path.extension().unwrap_or_default());
    numbered
}

/// `None` if another process is writing its trace there.
fn claim(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.is_file() {
        // Many a cluster's file system has no locks, and that is no reason to stop.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        file.set_len(0)?;
    }
    Ok(Some(file))
}

impl Trace {
    pub(super) fn create(given: &Path, rank: Option<usize>) -> Result<Self> {
        let mut path = match rank {
            Some(rank) if !given.is_dir() => numbered(given, rank),
            _ => given.to_owned(),
        };
        Self::open(&mut path, rank).map_err(|error| {
            let what = format!("cannot write the trace to `{}`: {error}", path.display());
            Error::new(ErrorKind::Config, what)
                .help("set ACC_TRACE to a file in a folder that exists and may be written")
        })
    }

    fn open(path: &mut PathBuf, rank: Option<usize>) -> io::Result<Self> {
        let process = std::process::id();
        let file = match claim(path)? {
            Some(file) => file,
            None => {
                *path = numbered(path, format_args!("pid{process}"));
                tell(format_args!("another process has the trace; ours is {}", path.display()));
                claim(path)?.ok_or(io::ErrorKind::ResourceBusy)?
            }
        };
        let mut trace = Self {
            path: path.clone(),
            is_regular: file.metadata()?.is_file(),
            file: Some(file),
            unwritten: HEAD.to_vec(),
            process,
            threads: 0,
            queues: BTreeSet::new(),
        };
        let name = rank.map_or_else(|| "acc".to_owned(), |rank| format!("acc, rank {rank}"));
        let first =
            Naming { ph: "M", name: "process_name", pid: process, tid: 0, args: Named { name } };
        trace.unwritten.extend(json::to_string(&first).bytes());
        trace.write(false).map(|()| trace)
    }

    /// A file is left whole each time, so that a process that is killed leaves a trace that opens.
    fn write(&mut self, is_last: bool) -> io::Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        if self.is_regular || is_last {
            self.unwritten.extend(TAIL);
        }
        file.write_all(&std::mem::take(&mut self.unwritten))?;
        if self.is_regular { file.seek_relative(-(TAIL.len() as i64)) } else { Ok(()) }
    }

    fn write_or_stop(&mut self, is_last: bool) {
        if let Err(error) = self.write(is_last) {
            self.file = None;
            tell(format_args!("the trace in {} is cut short: {error}", self.path.display()));
        }
    }

    fn push(&mut self, event: &impl Serialize) {
        self.unwritten.extend(b",\n");
        self.unwritten.extend(json::to_string(event).bytes());
    }

    fn name_track(&mut self, tid: u64, name: String) {
        self.push(&Naming {
            ph: "M",
            name: "thread_name",
            pid: self.process,
            tid,
            args: Named { name },
        });
    }

    fn track(&mut self, record: &Record) -> u64 {
        let Record { thread, device, device_name, stream, queue, .. } = *record;
        if record.kind == Kind::Ran && !queue.is_empty() {
            let track = QUEUES + (device << 8) + stream;
            if self.queues.insert(track) {
                self.name_track(track, format!("{device_name} (device {device}): {queue}"));
            }
            return track;
        }
        while self.threads < thread {
            self.threads += 1;
            self.name_track(self.threads, format!("host thread {}", self.threads));
        }
        thread
    }
}

impl Output for Trace {
    fn take(&mut self, record: &Record) {
        if !matches!(record.kind, Kind::Call | Kind::Part | Kind::Ran) || self.file.is_none() {
            return;
        }
        let Record { what, command, name, variable, start, end, .. } = *record;
        let line = &record.place();
        let title = match (command, what) {
            (Command::None | Command::Launch, _) if !name.is_empty() => name.to_owned(),
            (Command::None, What::Region) if record.kind == Kind::Part => {
                format!("end of region {line}")
            }
            (Command::None | Command::Launch, _) => format!("{} {line}", what.noun()),
            _ if variable.is_empty() => command.noun().to_owned(),
            _ => format!("{} {variable}", command.noun()),
        };
        let slice = Slice {
            ph: "X",
            name: &title,
            cat: if record.kind == Kind::Ran { command.noun() } else { "host" },
            pid: self.process,
            tid: self.track(record),
            ts: start as f64 / 1e3,
            dur: (end - start) as f64 / 1e3,
            args: Details {
                line,
                device: record.device_name,
                bytes: Some(record.bytes).filter(|&bytes| bytes > 0),
                iterations: Some(record.iterations).filter(|_| command == Command::Launch),
            },
        };
        self.push(&slice);
        if self.unwritten.len() >= BATCH {
            self.write_or_stop(false);
        }
    }

    fn end(mut self: Box<Self>) {
        self.write_or_stop(true);
    }
}
