//! Bytes on their way from a device, which are taken later.

use super::backend::Memory;
use super::bulk;
use super::log::Watch;
use super::order::{Access, Manner};
use super::staging::{PIECE, Stage};
use super::{Buffer, Device, Fault, Stream};
use crate::error::Result;
use crate::observe::Command;
use std::ops::Range;

/// Some ranges of a buffer as they were at one point of a stream, one after another. Dropping it
/// does not wait.
pub(crate) struct Download {
    /// The headers of the watched logs, and then the data. All but the last are a [`PIECE`] long.
    stages: Vec<Stage>,
    watch: Watch,
    /// How many bytes have been asked of the device, and how many of those have been taken.
    len: usize,
    taken: usize,
}

impl Buffer {
    /// Starts to read `ranges` on the current stream.
    pub(crate) fn start_download(&self, ranges: &[Range<usize>]) -> Result<Download> {
        let (device, stream) = (self.device(), Stream::current());
        let bytes: usize = ranges.iter().map(Range::len).sum();
        let _span = tracing::debug_span!(target: "acc", "download", %device, bytes).entered();
        let _step = device.moving(Command::Download, bytes);
        let watch = device.watch(self, stream)?;
        let total = watch.headers().map(|(_, header)| header.len()).sum::<usize>() + bytes;
        let sizes = (0..total).step_by(PIECE).map(|start| PIECE.min(total - start));
        let mut stages = sizes.map(|size| device.stage(size)).collect::<Result<Vec<_>>>()?;

        let history = self.history();
        let access = |bytes: &Range<usize>| Access { history, bytes: bytes.clone(), writes: false };
        let data = ranges.iter().filter_map(|range| {
            self.range(range.start, range.len()).map(|memory| (memory, range.clone()))
        });
        device.ordered(
            (stream, Manner::Queued),
            std::iter::once(history),
            || ranges.iter().map(access).collect(),
            || fetch(&mut stages, stream, watch.headers().chain(data)),
        )?;
        ranges.iter().for_each(|range| self.count(&device.counters().bytes_to_host, range.len()));
        Ok(Download { stages, watch, len: total, taken: 0 })
    }
}

fn fetch<'a>(
    stages: &mut [Stage],
    stream: Stream,
    sources: impl Iterator<Item = (&'a Memory, Range<usize>)>,
) -> Result<()> {
    let mut filled = 0;
    for (memory, mut range) in sources {
        while !range.is_empty() {
            let at = filled % PIECE;
            let len = range.len().min(PIECE - at);
            stages[filled / PIECE].fetch(stream, (memory, range.start), at..at + len)?;
            (filled, range.start) = (filled + len, range.start + len);
        }
    }
    Ok(())
}

impl Download {
    /// Takes the first fault of the launches that the bytes came from, or that came before them on
    /// their stream. It comes once, before any `take`, and waits for no other work unless there is
    /// a fault or a print.
    pub(crate) fn look(&mut self, device: &Device) -> Result<Option<Fault>> {
        let mut headers = vec![0; self.watch.headers().map(|(_, header)| header.len()).sum()];
        self.take(&mut headers)?;
        device.look_at_watched(&self.watch, &headers)
    }

    /// Waits for the next bytes, and fills `to` with them.
    pub(crate) fn take(&mut self, mut to: &mut [u8]) -> Result<()> {
        assert!(to.len() <= self.len - self.taken, "only what was downloaded is taken");
        #[cfg(target_os = "linux")]
        super::zero_pages::unshare(to);
        while !to.is_empty() {
            let at = self.taken % PIECE;
            let (now, later) = to.split_at_mut(to.len().min(PIECE - at));
            bulk::copy(now, &self.stages[self.taken / PIECE].bytes(at + now.len())?[at..]);
            self.taken += now.len();
            to = later;
        }
        Ok(())
    }
}
