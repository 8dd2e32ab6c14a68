//! Small reads that are queued together, so that one wait serves them all.

use super::backend::SMALL_WRITE;
use super::order::Manner;
use super::{Buffer, DeviceKind, Stream, is_observed};
use crate::error::Result;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

/// A longer range takes as long to copy once more as its own wait would.
const LONGEST: usize = SMALL_WRITE;

/// The most that travels between two waits.
const ROUND: usize = 1 << 20;

/// Ranges past this many bytes are left out, to bound the host's memory.
const MOST: usize = 16 << 20;

/// Ranges of buffers as they were when it was made. Each counts as a transfer when it is read.
#[derive(Debug, Default)]
pub(crate) struct Prefetched {
    bytes: Vec<u8>,
    /// Where each is in `bytes`, by its buffer's address and its offset there.
    places: BTreeMap<(usize, usize), Range<usize>>,
    /// They keep those addresses from passing to other buffers.
    _buffers: Vec<Weak<Buffer>>,
}

impl Prefetched {
    /// Reads those of `wanted` that are short, unless there is only one. They are on one device.
    pub(crate) fn of(mut wanted: Vec<(&Arc<Buffer>, Range<usize>)>) -> Result<Self> {
        let mut fetched = Self::default();
        wanted.retain(|(_, range)| (1..=LONGEST).contains(&range.len()));
        // A profile times each transfer under its own variable's name.
        if wanted.len() < 2 || wanted[0].0.device().kind() == DeviceKind::Check || is_observed() {
            return Ok(fetched);
        }
        let mut rest = &wanted[..];
        while !rest.is_empty() && fetched.bytes.len() < MOST {
            let mut total = 0;
            let fitting = rest.iter().take_while(|(_, range)| {
                total += range.len();
                total <= ROUND
            });
            let round;
            (round, rest) = rest.split_at(fitting.count());
            fetched.fetch(round)?;
        }
        fetched._buffers = wanted.iter().map(|(buffer, _)| Arc::downgrade(buffer)).collect();
        Ok(fetched)
    }

    fn fetch(&mut self, round: &[(&Arc<Buffer>, Range<usize>)]) -> Result<()> {
        let (device, stream) = (round[0].0.device(), Stream::current());
        let total = round.iter().map(|(_, range)| range.len()).sum();
        // Without pinned memory, each is read in its turn.
        let Ok(mut stage) = device.stage(LONGEST.max(total)) else { return Ok(()) };
        let sources = round.iter().filter_map(|(buffer, range)| {
            buffer.range(range.start, range.len()).map(|memory| (memory, range.clone()))
        });
        device.ordered(
            (stream, Manner::Blocking),
            round.iter().map(|(buffer, _)| buffer.history()),
            || round.iter().map(|(buffer, at)| buffer.access(at.start, at.len(), false)).collect(),
            || {
                stage.fetch_all(stream, sources)?;
                stage.bytes(total).map(|bytes| self.bytes.extend_from_slice(bytes))
            },
        )?;
        let mut start = self.bytes.len() - total;
        for (buffer, range) in round {
            self.places
                .insert((Arc::as_ptr(buffer).addr(), range.start), start..start + range.len());
            start += range.len();
        }
        tracing::debug!(target: "acc", ranges = round.len(), bytes = total, "read together");
        Ok(())
    }

    /// The `len` bytes at `offset` in `buffer`, if it has them.
    pub(crate) fn get(&self, buffer: &Buffer, offset: usize, len: usize) -> Option<&[u8]> {
        let address = std::ptr::from_ref(buffer).addr();
        let (&(_, start), place) =
            self.places.range((address, 0)..=(address, offset)).next_back()?;
        self.bytes[place.clone()].get(offset - start..)?.get(..len)
    }
}

impl Buffer {
    /// As [`read`](Self::read), from the first of `earlier` that has the bytes.
    pub(crate) fn read_with(
        &self,
        earlier: &[&Prefetched],
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<()> {
        let len = bytes.len();
        let found = earlier.iter().find_map(|fetched| fetched.get(self, offset, len));
        let Some(found) = found.filter(|_| len > 0) else { return self.read(offset, bytes) };
        let device = self.device();
        let _span = tracing::debug_span!(target: "acc", "download", %device, bytes = len).entered();
        bytes.copy_from_slice(found);
        self.count(&device.counters().bytes_to_host, len);
        Ok(())
    }
}
