//! Who hears of a fault, and when.

use super::{Mark, Marks, Printout};
use crate::device::backend::Memory;
use crate::device::fault::Fault;
use crate::device::{Buffer, Device, Stream};
use crate::error::Result;
use crate::kernel::emit::record::HEADER_WORDS;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The logs whose headers travel with a download. They are read once all that fed the download has
/// run, so an empty one has nothing to say of it, and its stream need not be waited for.
pub(in crate::device) struct Watch(SmallVec<[(Mark, Arc<Box<Memory>>); 4]>);

impl Watch {
    pub(in crate::device) fn headers(&self) -> impl Iterator<Item = (&Memory, Range<usize>)> {
        self.0.iter().map(|(_, memory)| (&***memory, 0..HEADER_WORDS * 8))
    }
}

impl Device {
    /// Waits for, and takes, the first fault of the launches that this thread made on the main or
    /// the current stream, or that wrote these buffers or fed a launch that did, and prints their
    /// output. It does not wait if none of them can fault or print.
    pub(crate) fn look(&self, buffers: &[&Buffer]) -> Result<Option<Fault>> {
        self.look_at(buffers.iter().copied())
    }

    pub(in crate::device) fn look_at<'a>(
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

    /// As `look`, for the streams that are waited for. Threads that have exited come second.
    pub(in crate::device) fn look_at_awaited(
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
    pub(in crate::device) fn watch(&self, buffer: &Buffer, stream: Stream) -> Result<Watch> {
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
    pub(in crate::device) fn look_at_watched(
        &self,
        watch: &Watch,
        headers: &[u8],
    ) -> Result<Option<Fault>> {
        let has_news = |(mark, header): &(&Mark, &[u8])| {
            // Whoever emptied the header before it was copied has left any fault here.
            header.iter().any(|&byte| byte != 0) || mark.log.state.lock().fault.is_some()
        };
        let watched = watch.0.iter().map(|(mark, _)| mark).zip(headers.chunks(HEADER_WORDS * 8));
        first_fault(&watched.filter(has_news).map(|(mark, _)| *mark).collect::<Vec<_>>())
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
