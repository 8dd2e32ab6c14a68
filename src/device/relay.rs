//! Large transfers that the caller waits for, in pieces through a few pinned chunks.
//!
//! Several threads copy one piece while another travels. A driver does the same with one thread.

use super::backend::Memory;
use super::staging::Stage;
use super::{Device, DeviceKind, Stream, bulk};
use crate::error::Result;
use std::sync::atomic::Ordering::Relaxed;

const CHUNKS: usize = 4;
const CHUNK: usize = 8 << 20;

/// A transfer this long has chunks of twice the size, and gains what pinning them costs.
const LONG: usize = 256 << 20;

/// A shorter transfer gains less than it takes to wake the threads.
const SHORTEST: usize = 4 << 20;

/// By the time a device has moved this much, the chunks would have saved what pinning them costs.
const WORTH_PINNING: u64 = 128 << 20;

/// The chunks of one transfer.
pub(super) struct Relay {
    device: Device,
    stream: Stream,
    stages: Vec<Stage>,
    /// A power of two, so that no scalar is split.
    piece: usize,
}

impl Device {
    /// `None` where `len` bytes are better left to the driver, which needs no pinned memory either.
    pub(super) fn relay(&self, stream: Stream, len: usize) -> Option<Relay> {
        if len < SHORTEST || self.kind() != DeviceKind::Gpu || self.0.info.is_integrated {
            return None;
        }
        let counters = self.counters();
        let moved = counters.bytes_to_device.load(Relaxed) + counters.bytes_to_host.load(Relaxed);
        if moved + (len as u64) < WORTH_PINNING {
            return None;
        }
        let chunk = if len < LONG { CHUNK } else { 2 * CHUNK };
        let stages = (0..CHUNKS).map(|_| self.stage(chunk)).collect::<Result<_>>().ok()?;
        let piece = chunk.min(1 << (len / CHUNKS).ilog2());
        tracing::debug!(target: "acc", piece, "through pinned memory");
        Some(Relay { device: self.clone(), stream, stages, piece })
    }
}

impl Relay {
    /// As [`Backend::write`](super::backend::Backend::write). It waits until the bytes have arrived.
    pub(super) fn write(mut self, to: &Memory, offset: usize, bytes: &[u8]) -> Result<()> {
        for (number, piece) in bytes.chunks(self.piece).enumerate() {
            let stage = &mut self.stages[number % CHUNKS];
            bulk::copy(stage.bytes(piece.len())?, piece);
            stage.send(self.stream, (to, offset + number * self.piece), piece.len())?;
        }
        self.stages.iter_mut().try_for_each(|stage| stage.bytes(0).map(drop))
    }

    /// As [`Backend::read`](super::backend::Backend::read). After a failure `bytes` are all old or
    /// all new, unless the device stops for good halfway.
    pub(super) fn read(mut self, from: &Memory, offset: usize, bytes: &mut [u8]) -> Result<()> {
        #[cfg(target_os = "linux")]
        super::zero_pages::unshare(bytes);
        let mut filled = 0;
        let result = self.fill((from, offset), bytes, &mut filled);
        if result.is_err() && filled > 0 {
            let rest = &mut bytes[filled..];
            // The first error is the one to tell.
            let _ = self.device.backend().read(self.stream, from, offset + filled, rest);
        }
        result
    }

    fn fill(
        &mut self,
        (from, offset): (&Memory, usize),
        bytes: &mut [u8],
        filled: &mut usize,
    ) -> Result<()> {
        let (len, piece, mut asked) = (bytes.len(), self.piece, 0);
        for (number, to) in bytes.chunks_mut(piece).enumerate() {
            while asked < len.min(*filled + CHUNKS * piece) {
                let stage = &mut self.stages[asked / piece % CHUNKS];
                stage.fetch(self.stream, (from, offset + asked), 0..piece.min(len - asked))?;
                asked += piece;
            }
            bulk::copy(to, self.stages[number % CHUNKS].bytes(to.len())?);
            *filled += to.len();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::backend::{Backend, Executable};
    use crate::device::properties::Info;
    use crate::error::{Error, ErrorKind};
    use crate::kernel::ir::{CheckSet, Kernel};
    use crate::kernel::layout::Form;
    use parking_lot::Mutex;

    /// A device with one allocation, which fails one transfer when it is told to.
    #[derive(Default)]
    struct Flaky {
        bytes: Mutex<Vec<u8>>,
        transfers_to_failure: Mutex<Option<usize>>,
    }

    impl Flaky {
        fn transfer(&self) -> Result<()> {
            let mut left = self.transfers_to_failure.lock();
            let fails = *left == Some(0);
            *left = left.and_then(|left| left.checked_sub(1));
            if fails { Err(Error::new(ErrorKind::Driver, "it failed")) } else { Ok(()) }
        }
    }

    impl Backend for Flaky {
        fn alloc(&self, bytes: usize) -> Result<Box<Memory>> {
            *self.bytes.lock() = vec![0; bytes];
            Ok(Box::new(()))
        }

        fn write(&self, _: Stream, _: &Memory, at: usize, bytes: &[u8]) -> Result<()> {
            self.transfer().map(|()| self.bytes.lock()[at..][..bytes.len()].copy_from_slice(bytes))
        }

        fn read(&self, _: Stream, _: &Memory, at: usize, bytes: &mut [u8]) -> Result<()> {
            self.transfer().map(|()| bytes.copy_from_slice(&self.bytes.lock()[at..][..bytes.len()]))
        }

        fn zero(&self, _: Stream, _: &Memory, _: usize, _: usize) -> Result<()> {
            unreachable!()
        }

        fn copy(
            &self,
            _: Stream,
            _: (&Memory, usize),
            _: (&Memory, usize),
            _: usize,
        ) -> Result<()> {
            unreachable!()
        }

        fn build(
            &'static self,
            _: &Device,
            _: &'static Kernel,
            _: &[Vec<Form>],
            _: &[&CheckSet],
        ) -> Result<Box<dyn Executable>> {
            unreachable!()
        }
    }

    #[test]
    fn a_failure_at_any_piece_is_an_error_and_leaves_the_host_all_old_or_all_new() {
        let (backend, size): (&'static Flaky, _) = (Box::leak(Box::default()), 1 << 30);
        let kind = DeviceKind::Gpu;
        let info = Info { kind, memory: size, largest_buffer: size, ..Info::of_host() };
        let device = Device::new(usize::MAX, info, Some(backend));
        device.counters().bytes_to_host.store(WORTH_PINNING, Relaxed);
        let (old, new) = (vec![1; SHORTEST * 3 / 2 + 1], vec![2; SHORTEST * 3 / 2 + 1]);
        let (buffer, pieces) = (device.alloc(new.len()).unwrap(), 7);
        for failing in 0..=pieces {
            *backend.transfers_to_failure.lock() = Some(failing);
            assert_eq!(buffer.write(0, &new).is_ok(), failing == pieces);
        }
        for failing in 0..=pieces {
            *backend.transfers_to_failure.lock() = Some(failing);
            let mut host = old.clone();
            assert_eq!(buffer.read(0, &mut host).is_ok(), failing == pieces);
            assert!(host == *if failing < CHUNKS { &old } else { &new }, "at piece {failing}");
        }
        assert_eq!(device.counters().transfers.load(Relaxed), 2);
    }
}
