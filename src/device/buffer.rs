//! Bytes on a device.

use super::Device;
use super::backend::Memory;
use super::log::Marks;
use super::pool::Block;
use crate::error::Result;
use parking_lot::Mutex;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Device memory from the pool. It may be dropped while commands that use it are queued.
pub(crate) struct Buffer {
    device: Device,
    /// `None` only during `drop`.
    block: Option<Block>,
    len: usize,
    /// The launches whose faults would have spoilt the contents.
    pub(super) marks: Mutex<Marks>,
}

impl Device {
    /// A buffer with unspecified contents.
    pub(crate) fn alloc(&self, bytes: usize) -> Result<Buffer> {
        let block = Some(self.take_block(bytes as u64)?);
        Ok(Buffer { device: self.clone(), block, len: bytes, marks: Mutex::default() })
    }
}

impl Buffer {
    /// Is done with `bytes` on return. A small write does not wait for earlier launches.
    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let Some(memory) = self.range(offset, bytes.len()) else { return Ok(()) };
        let device = &self.device;
        let _span =
            tracing::debug_span!(target: "acc", "upload", %device, bytes = bytes.len()).entered();
        device.with_room(|| device.backend().write(memory, offset, bytes))?;
        self.count(&device.counters().bytes_to_device, bytes.len());
        Ok(())
    }

    /// Waits for all earlier launches.
    pub(crate) fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let Some(memory) = self.range(offset, bytes.len()) else { return Ok(()) };
        let device = &self.device;
        let _span =
            tracing::debug_span!(target: "acc", "download", %device, bytes = bytes.len()).entered();
        device.with_room(|| device.backend().read(memory, offset, bytes))?;
        self.count(&device.counters().bytes_to_host, bytes.len());
        Ok(())
    }

    pub(crate) fn zero(&self, offset: usize, len: usize) -> Result<()> {
        let Some(memory) = self.range(offset, len) else { return Ok(()) };
        self.device.with_room(|| self.device.backend().zero(memory, offset, len))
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
        let backend = self.device.backend();
        self.device.with_room(|| backend.copy((to, offset), (from, source_offset), len))?;
        self.inherit(source);
        Ok(())
    }

    /// Says that its contents come from `source`, so that it has the same faults to tell of.
    pub(crate) fn inherit(&self, source: &Buffer) {
        let marks = source.marks.lock().clone();
        self.marks.lock().merge(&marks);
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn memory(&self) -> &Memory {
        &*self.block.as_ref().expect("a live buffer has its block").memory
    }

    /// The memory, unless the range is empty, which drivers take for an error.
    fn range(&self, offset: usize, len: usize) -> Option<&Memory> {
        if len == 0 {
            return None;
        }
        // The block may be larger than the buffer, so the driver would not notice.
        assert!(offset <= self.len && len <= self.len - offset, "{offset}+{len} is past {self:?}");
        Some(self.memory())
    }

    fn count(&self, direction: &AtomicU64, bytes: usize) {
        self.device.counters().transfers.fetch_add(1, Relaxed);
        direction.fetch_add(bytes as u64, Relaxed);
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
