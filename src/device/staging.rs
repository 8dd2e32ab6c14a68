//! Pinned memory of the runtime's own, through which transfers go that are queued or large.
//!
//! A device only ever reads and writes this memory, so nothing that the program does with its own
//! data, or fails to do with a download, can pull memory from under a transfer.

use super::backend::{Memory, Pinned, Signal};
use super::lease::Lease;
use super::{Device, Stream};
use crate::error::Result;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// A longer transfer goes in pieces, so that the host copies one while another travels.
pub(super) const PIECE: usize = 32 << 20;
const SMALLEST: usize = 4 << 10;

/// Bounds on what is kept. With this much on its way, an upload waits for the oldest.
const MOST_BYTES: usize = 1 << 30;
const MOST_CHUNKS: usize = 256;

/// The chunks that no download owns, oldest first. A command may still be using one.
#[derive(Default)]
pub(super) struct Staging(Mutex<VecDeque<Chunk>>);

struct Chunk {
    /// `None` only during `drop`, which leaks it if a command may be using it for who knows how long.
    memory: Option<Box<dyn Pinned>>,
    len: usize,
    /// Follows the last command that uses it.
    busy: Option<Arc<dyn Signal>>,
}

impl Chunk {
    fn is_idle(&self) -> bool {
        self.busy.as_ref().is_none_or(|signal| signal.is_done())
    }

    fn wait(&self) -> Result<()> {
        self.busy.as_ref().map_or(Ok(()), |signal| signal.wait())
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        if self.wait().is_err() && !self.is_idle() {
            std::mem::forget(self.memory.take());
        }
    }
}

fn is_full(chunks: &VecDeque<Chunk>) -> bool {
    chunks.len() > MOST_CHUNKS || chunks.iter().map(|chunk| chunk.len).sum::<usize>() > MOST_BYTES
}

impl Staging {
    /// Frees the chunks that no command is using.
    pub(super) fn release(&self) {
        self.0.lock().retain(|chunk| !chunk.is_idle());
    }

    /// Frees them all, once the device has finished.
    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }
}

/// Stands in for a signal that the driver failed to give: the end of all that a stream has.
struct Drain(Device, Stream);

impl Signal for Drain {
    fn is_done(&self) -> bool {
        false
    }

    fn wait(&self) -> Result<()> {
        self.0.backend().finish(self.1)
    }
}

/// One chunk, which goes back to its device when this is dropped.
pub(super) struct Stage {
    device: Device,
    /// `None` only during `drop`.
    chunk: Option<Chunk>,
    _lease: Lease,
}

impl Device {
    /// Room for `bytes`, which are at most a [`PIECE`].
    pub(super) fn stage(&self, bytes: usize) -> Result<Stage> {
        let (len, _lease) = (bytes.next_power_of_two().max(SMALLEST), self.lease());
        loop {
            let mut chunks = self.0.staging.0.lock();
            let idle = chunks.iter().position(|chunk| chunk.len == len && chunk.is_idle());
            let taken = idle.or(is_full(&chunks).then_some(0)).and_then(|at| chunks.remove(at));
            drop(chunks);
            let mut chunk = match taken {
                Some(chunk) if chunk.len != len => continue,
                Some(chunk) => chunk,
                None => {
                    let memory = Some(self.with_room(|| self.backend().pin(len))?);
                    Chunk { memory, len, busy: None }
                }
            };
            if !chunk.is_idle() {
                chunk.wait()?;
            }
            chunk.busy = None;
            return Ok(Stage { device: self.clone(), chunk: Some(chunk), _lease });
        }
    }
}

impl Stage {
    fn chunk(&mut self) -> &mut Chunk {
        self.chunk.as_mut().expect("a live stage has its chunk")
    }

    fn part(&mut self, range: Range<usize>) -> *mut [u8] {
        let chunk = self.chunk();
        assert!(range.start <= range.end && range.end <= chunk.len);
        let start = chunk.memory.as_ref().expect("a live chunk has its memory").start();
        std::ptr::slice_from_raw_parts_mut(start.wrapping_add(range.start), range.len())
    }

    /// Its first `len` bytes, once the commands that use them are over.
    pub(super) fn bytes(&mut self, len: usize) -> Result<&mut [u8]> {
        self.chunk().wait()?;
        // SAFETY: the memory is the chunk's own, and no command is using it.
        Ok(unsafe { &mut *self.part(0..len) })
    }

    /// Queues a copy of its first `len` bytes to `offset` in `to`.
    pub(super) fn send(&mut self, stream: Stream, to: (&Memory, usize), len: usize) -> Result<()> {
        let (device, bytes) = (self.device.clone(), self.part(0..len));
        // SAFETY: `note_command` keeps the memory alive and untouched until the command is over.
        device.with_room(|| unsafe { device.backend().start_write(stream, to.0, to.1, bytes) })?;
        self.note_command(stream)
    }

    /// Queues a copy from `offset` in `from` to the range `to` of its bytes.
    pub(super) fn fetch(
        &mut self,
        stream: Stream,
        (from, offset): (&Memory, usize),
        to: Range<usize>,
    ) -> Result<()> {
        let (device, bytes) = (self.device.clone(), self.part(to));
        // SAFETY: as in `send`.
        device.with_room(|| unsafe { device.backend().start_read(stream, from, offset, bytes) })?;
        self.note_command(stream)
    }

    /// Queues a copy of each of `sources` to its bytes, one after another.
    pub(super) fn fetch_all<'a>(
        &mut self,
        stream: Stream,
        mut sources: impl Iterator<Item = (&'a Memory, Range<usize>)>,
    ) -> Result<()> {
        let (device, mut filled) = (self.device.clone(), 0);
        let queued = sources.try_for_each(|(from, range)| {
            let to = self.part(filled..filled + range.len());
            filled += range.len();
            // SAFETY: as in `send`, for those before a failure too.
            device
                .with_room(|| unsafe { device.backend().start_read(stream, from, range.start, to) })
        });
        queued.and(self.note_command(stream))
    }

    fn note_command(&mut self, stream: Stream) -> Result<()> {
        let signal = self.device.backend().signal(stream);
        let drain = |_| Some(Arc::new(Drain(self.device.clone(), stream)) as _);
        self.chunk().busy = signal.clone().unwrap_or_else(drain);
        signal.map(drop)
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let mut chunks = self.device.0.staging.0.lock();
        chunks.extend(self.chunk.take());
        while is_full(&chunks) && chunks.pop_front_if(|oldest| oldest.is_idle()).is_some() {}
    }
}
