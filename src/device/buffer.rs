//! Bytes on a device.

use super::backend::{Memory, SMALL_WRITE};
use super::bulk;
use super::lease::Lease;
use super::log::Marks;
use super::order::{Access, Accesses, History, Manner};
use super::pool::Block;
use super::staging::PIECE;
use super::{Device, Stream, observed};
use crate::error::Result;
use crate::observe::Command;
use parking_lot::Mutex;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Device memory from the pool. It may be dropped while commands that use it are queued.
///
/// Its commands go to the current stream, and take effect in the order of the calls.
pub(crate) struct Buffer {
    device: Device,
    /// `None` only during `drop`.
    block: Option<Block>,
    len: usize,
    /// The launches whose faults would have spoilt the contents.
    pub(super) marks: Mutex<Marks>,
    /// Whether it ever had a mark. It spares the lock to launches that cannot fault.
    was_marked: AtomicBool,
    _lease: Lease,
}

/// Some bytes of a buffer, and whether a command of the user's own writes them.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub(crate) buffer: &'a Buffer,
    pub(crate) offset: usize,
    pub(crate) len: usize,
    pub(crate) writes: bool,
}

impl Device {
    /// Runs `command`, which queues work on `parts`. What it writes comes from all of them.
    pub(super) fn ordered_parts(
        &self,
        stream: Stream,
        parts: &[Part<'_>],
        command: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.ordered(
            (stream, Manner::Queued),
            parts.iter().map(|part| part.buffer.history()),
            || {
                parts
                    .iter()
                    .map(|part| part.buffer.access(part.offset, part.len, part.writes))
                    .collect()
            },
            command,
        )?;
        for written in parts.iter().filter(|part| part.writes) {
            parts.iter().for_each(|source| written.buffer.inherit(source.buffer));
        }
        Ok(())
    }

    /// A buffer with unspecified contents.
    pub(crate) fn alloc(&self, bytes: usize) -> Result<Buffer> {
        let _lease = self.lease();
        let block = Some(self.take_block(bytes as u64)?);
        let (marks, was_marked) = Default::default();
        Ok(Buffer { device: self.clone(), block, len: bytes, marks, was_marked, _lease })
    }
}

impl Buffer {
    /// Is done with `bytes` on return. It waits for earlier commands only if it is large, and on
    /// the main stream.
    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let Some(memory) = self.range(offset, bytes.len()) else { return Ok(()) };
        let device = &self.device;
        let _span =
            tracing::debug_span!(target: "acc", "upload", %device, bytes = bytes.len()).entered();
        let _step = device.moving(Command::Upload, bytes.len());
        let stream = Stream::current();
        if stream == Stream::MAIN || bytes.len() <= SMALL_WRITE {
            let relay = device.relay(stream, bytes.len());
            device.ordered_upload(
                stream,
                self.access(offset, bytes.len(), true),
                || match relay {
                    Some(relay) => relay.write(memory, offset, bytes),
                    None => {
                        device.with_room(|| device.backend().write(stream, memory, offset, bytes))
                    }
                },
            )?;
        } else {
            for (piece, offset) in bytes.chunks(PIECE).zip((offset..).step_by(PIECE)) {
                let (mut stage, len) = (device.stage(piece.len())?, piece.len());
                bulk::copy(stage.bytes(len)?, piece);
                let send = || stage.send(stream, (memory, offset), len);
                device.ordered_upload(stream, self.access(offset, len, true), send)?;
            }
        }
        self.count(&device.counters().bytes_to_device, bytes.len());
        Ok(())
    }

    /// Waits for the earlier commands of its stream, and for any that write these bytes.
    pub(crate) fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let Some(memory) = self.range(offset, bytes.len()) else { return Ok(()) };
        let device = &self.device;
        let _span =
            tracing::debug_span!(target: "acc", "download", %device, bytes = bytes.len()).entered();
        let _step = device.moving(Command::Download, bytes.len());
        let (stream, access) = (Stream::current(), self.access(offset, bytes.len(), false));
        let relay = device.relay(stream, bytes.len());
        device.ordered_one((stream, Manner::Blocking), access, || match relay {
            Some(relay) => relay.read(memory, offset, bytes),
            None => device.with_room(|| device.backend().read(stream, memory, offset, bytes)),
        })?;
        self.count(&device.counters().bytes_to_host, bytes.len());
        Ok(())
    }

    pub(crate) fn zero(&self, offset: usize, len: usize) -> Result<()> {
        let Some(memory) = self.range(offset, len) else { return Ok(()) };
        let (device, stream) = (&self.device, Stream::current());
        let _step = device.moving(Command::Fill, len);
        device.ordered_one((stream, Manner::Queued), self.access(offset, len, true), || {
            device.with_room(|| device.backend().zero(stream, memory, offset, len))
        })
    }

    /// Copies between two ranges on one device, which do not overlap.
    pub(crate) fn copy_from(
        &self,
        offset: usize,
        source: &Buffer,
        source_offset: usize,
        len: usize,
    ) -> Result<()> {
        assert_eq!(self.device, source.device);
        let (Some(to), Some(from)) = (self.range(offset, len), source.range(source_offset, len))
        else {
            return Ok(());
        };
        let (device, stream) = (&self.device, Stream::current());
        let _step = device.moving(Command::Copy, len);
        let (to, from) = ((to, offset), (from, source_offset));
        device.ordered(
            (stream, Manner::Queued),
            [self.history(), source.history()].into_iter(),
            || {
                Accesses::from_iter([
                    self.access(offset, len, true),
                    source.access(from.1, len, false),
                ])
            },
            || device.with_room(|| device.backend().copy(stream, to, from, len)),
        )?;
        self.inherit(source);
        Ok(())
    }

    /// Says that its contents come from `source`, so that it has the same faults to tell of.
    pub(crate) fn inherit(&self, source: &Buffer) {
        let marks = source.marks.lock().clone();
        self.mark(&marks);
    }

    pub(super) fn mark(&self, marks: &Marks) {
        self.was_marked.store(true, Relaxed);
        self.marks.lock().merge(marks);
    }

    #[inline]
    pub(super) fn add_marks_to(&self, marks: &mut Marks) {
        if self.was_marked.load(Relaxed) {
            marks.merge(&self.marks.lock());
        }
    }

    /// Whether a launch that its contents came from may have a fault or a print to tell of.
    pub(crate) fn has_news(&self) -> bool {
        self.marks.lock().has_open()
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn memory(&self) -> &Memory {
        &*self.block().memory
    }

    pub(super) fn history(&self) -> &History {
        &self.block().history
    }

    fn block(&self) -> &Block {
        self.block.as_ref().expect("a live buffer has its block")
    }

    pub(super) fn access(&self, offset: usize, len: usize, writes: bool) -> Access<'_> {
        Access { history: self.history(), bytes: offset..offset + len, writes }
    }

    /// The memory, unless the range is empty, which drivers take for an error.
    pub(super) fn range(&self, offset: usize, len: usize) -> Option<&Memory> {
        if len == 0 {
            return None;
        }
        // The block may be larger than the buffer, so the driver would not notice.
        assert!(offset <= self.len && len <= self.len - offset, "{offset}+{len} is past {self:?}");
        Some(self.memory())
    }

    pub(super) fn count(&self, direction: &AtomicU64, bytes: usize) {
        self.device.counters().transfers.fetch_add(1, Relaxed);
        direction.fetch_add(bytes as u64, Relaxed);
        observed::issued(bytes);
        tracing::debug!(target: "acc", bytes, "transferred");
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(block) = self.block.take() {
            self.device.0.pool.give_back(block);
        }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes on {})", self.len, self.device)
    }
}
