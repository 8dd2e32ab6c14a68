//! Orders commands on different streams by the bytes that they read and write.
//!
//! See `design/queues.md`.

use super::backend::Signal;
use super::{Device, Stream};
use crate::error::Result;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// With this many uses of one allocation, those that are over are dropped and old ones are merged.
const MOST_USES: usize = 256;

/// Every byte of any allocation.
pub(super) const ALL: Range<usize> = 0..usize::MAX;

/// The commands that may still be using one allocation.
#[derive(Default)]
pub(super) struct History {
    /// False while only the main stream has used it, which needs no record. A command holds this
    /// from its look at `uses` until it is among them.
    is_kept: RwLock<bool>,
    /// Those of one stream are in that stream's order.
    uses: Mutex<Vec<Use>>,
}

struct Use {
    bytes: Range<usize>,
    writes: bool,
    stream: Stream,
    signal: Arc<dyn Signal>,
    /// The streams that come after it already, its own among them.
    followers: u64,
}

/// What a command does to a part of one allocation.
pub(super) struct Access<'a> {
    pub(super) history: &'a History,
    pub(super) bytes: Range<usize>,
    pub(super) writes: bool,
}

pub(super) type Accesses<'a> = SmallVec<[Access<'a>; 16]>;

/// Whether a command is over when its call returns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Blocking,
    Queued,
}

impl History {
    /// That of an allocation which no command has used, and `stream` is about to.
    pub(super) fn new(stream: Stream) -> Self {
        Self { is_kept: RwLock::new(stream != Stream::MAIN), uses: Mutex::default() }
    }

    /// Whether `stream` can take the allocation over without waiting for another queue.
    pub(super) fn is_free_for(&mut self, stream: Stream) -> bool {
        let uses = self.uses.get_mut();
        uses.retain(|earlier| !earlier.signal.is_done());
        if uses.is_empty() && stream == Stream::MAIN {
            *self.is_kept.get_mut() = false;
        }
        uses.iter().all(|earlier| earlier.stream == stream)
    }

    fn add(&self, new: Use) {
        let mut uses = self.uses.lock();
        uses.retain(|old| {
            let is_covered = new.bytes.start <= old.bytes.start && old.bytes.end <= new.bytes.end;
            !(old.stream == new.stream && is_covered && new.writes >= old.writes)
        });
        uses.push(new);
        if uses.len() >= MOST_USES {
            uses.retain(|old| !old.signal.is_done());
            let old = uses.len().saturating_sub(MOST_USES / 2);
            let merged = merge(uses.drain(..old));
            uses.splice(..0, merged);
        }
    }
}

/// One use for each stream, which covers all of that stream's.
fn merge(uses: impl Iterator<Item = Use>) -> Vec<Use> {
    let mut merged = Vec::<Use>::new();
    for later in uses {
        match merged.iter_mut().find(|sum| sum.stream == later.stream) {
            Some(sum) => {
                let bytes =
                    sum.bytes.start.min(later.bytes.start)..sum.bytes.end.max(later.bytes.end);
                *sum = Use { bytes, writes: sum.writes || later.writes, ..later };
            }
            None => merged.push(later),
        }
    }
    merged
}

impl Device {
    /// Runs `command`, which puts work on `stream`, so that the work comes after all that it
    /// conflicts with and before all that will. `accesses` are to `histories`, and are not asked
    /// for where no queue has been.
    #[inline]
    pub(super) fn ordered<'a, T>(
        &self,
        (stream, manner): (Stream, Manner),
        histories: impl Iterator<Item = &'a History> + Clone,
        accesses: impl FnOnce() -> Accesses<'a>,
        command: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if stream != Stream::MAIN {
            histories.clone().try_for_each(|history| self.keep(history))?;
        }
        // These do not queue behind a writer, so they may be taken in any order.
        let mut gates = SmallVec::<[_; 16]>::new();
        histories.for_each(|history| gates.push(history.is_kept.read_recursive()));
        if gates.iter().all(|is_kept| !**is_kept) {
            return command();
        }
        self.between((stream, manner), &accesses(), command)
    }

    /// As [`ordered`](Self::ordered), for one access.
    pub(super) fn ordered_one<T>(
        &self,
        how: (Stream, Manner),
        access: Access<'_>,
        command: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let history = std::iter::once(access.history);
        self.ordered(how, history, || Accesses::from_iter([access]), command)
    }

    /// As [`ordered_one`](Self::ordered_one), for an upload. That alone writes under a shared
    /// borrow, so another thread may be queuing a loop that reads the same bytes: they take turns.
    pub(super) fn ordered_upload(
        &self,
        stream: Stream,
        access: Access<'_>,
        command: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if stream != Stream::MAIN {
            self.keep(access.history)?;
        }
        let gate = &access.history.is_kept;
        let is_kept = gate.read_recursive();
        if !*is_kept {
            return command();
        }
        drop(is_kept);
        let _alone = gate.write();
        self.between((stream, Manner::Queued), &[access], command)
    }

    /// Starts a history. Anything on the main stream may be using the allocation.
    fn keep(&self, history: &History) -> Result<()> {
        if *history.is_kept.read_recursive() {
            return Ok(());
        }
        let mut is_kept = history.is_kept.write();
        if !*is_kept {
            self.record(Stream::MAIN, &[Access { history, bytes: ALL, writes: true }])?;
            *is_kept = true;
        }
        Ok(())
    }

    fn between<T>(
        &self,
        (stream, manner): (Stream, Manner),
        accesses: &[Access<'_>],
        command: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        accesses.iter().try_for_each(|access| self.follow_conflicts(stream, access))?;
        let result = command();
        // A command of several steps that fails may have queued some of them.
        if (manner == Manner::Queued || result.is_err())
            && let Err(error) = self.record(stream, accesses)
        {
            self.backend().finish(stream)?;
            return Err(error);
        }
        result
    }

    fn follow_conflicts(&self, stream: Stream, access: &Access<'_>) -> Result<()> {
        let mut followed = 0;
        // The latest of a stream stands for the rest.
        for earlier in access.history.uses.lock().iter_mut().rev() {
            let conflicts = (earlier.writes || access.writes)
                && earlier.bytes.start < access.bytes.end
                && access.bytes.start < earlier.bytes.end;
            if conflicts && earlier.followers & stream.bit() == 0 {
                if followed & earlier.stream.bit() == 0 && !earlier.signal.is_done() {
                    self.backend().follow(stream, &*earlier.signal)?;
                }
                earlier.followers |= stream.bit();
                followed |= earlier.stream.bit();
            }
        }
        Ok(())
    }

    fn record(&self, stream: Stream, accesses: &[Access<'_>]) -> Result<()> {
        let _in_order = self.0.recording.lock();
        let Some(signal) = self.backend().signal(stream)? else { return Ok(()) };
        for Access { history, bytes, writes } in accesses {
            let (bytes, writes, signal) = (bytes.clone(), *writes, signal.clone());
            history.add(Use { bytes, writes, stream, signal, followers: stream.bit() });
        }
        Ok(())
    }
}
