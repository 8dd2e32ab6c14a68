//! One buffer of the check device, with what the host had when they last met.
//!
//! Nothing tells the runtime of a host store. So whenever it has the host's data in hand, it
//! compares that with its copy, and marks what differs as outdated.

use crate::error::Line;
use crate::kernel::interpret::{Image, Mark};
use rangemap::RangeMap;
use std::ops::Range;

#[derive(Debug)]
pub(crate) struct Shadow {
    pub(super) image: Image,
    /// The host's values when they were last seen, laid out as the device's.
    host: Vec<u8>,
    /// Where each byte was last mapped or updated.
    exchanges: RangeMap<usize, Line>,
    /// Whether it, or a loop that used it, has had a report. What that left undone is no second bug.
    pub(super) is_excused: bool,
    /// What the last loop that used it called it.
    pub(super) alias: Option<&'static str>,
}

/// An element that must not be copied back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub(crate) offset: usize,
    /// If not, nothing wrote it.
    pub(crate) is_outdated: bool,
    pub(crate) exchanged: Option<Line>,
    pub(crate) alias: Option<&'static str>,
}

impl Shadow {
    pub(super) fn new(bytes: usize) -> Self {
        let image = Image::new(vec![0; bytes], Mark::Good);
        Self {
            image,
            host: vec![0; bytes],
            exchanges: RangeMap::new(),
            is_excused: false,
            alias: None,
        }
    }

    /// Notes the host's values at a mapping or an update.
    pub(crate) fn remember(&mut self, offset: usize, host: &[u8], line: Line) {
        self.host[offset..offset + host.len()].copy_from_slice(host);
        self.exchanges.insert(offset..offset + host.len(), line);
    }

    /// Marks the elements, of `size` bytes, that the host has changed to something else than the
    /// device has.
    pub(crate) fn compare(&mut self, offset: usize, host: &[u8], size: usize) {
        if self.host[offset..offset + host.len()] == *host {
            return;
        }
        for (value, at) in host.chunks(size).zip((offset..).step_by(size)) {
            if self.host[at..at + size] != *value {
                self.host[at..at + size].copy_from_slice(value);
                let mark = &mut self.image.marks[at];
                *mark = match *mark {
                    _ if self.image.bytes[at..at + size] != *value => Mark::Outdated,
                    Mark::Unwritten => Mark::Unwritten,
                    _ => Mark::Good,
                };
            }
        }
    }

    /// Says that an element holds nothing: it is a field of a variant that the host's value is not.
    pub(crate) fn vacate(&mut self, offset: usize) {
        self.image.marks[offset] = Mark::Good;
    }

    /// The first element in `range` that the host has changed or, if those count, that nothing wrote.
    pub(crate) fn find(
        &mut self,
        range: Range<usize>,
        size: usize,
        unwritten_counts: bool,
    ) -> Option<Finding> {
        let is_bad = |&offset: &usize| match self.image.marks[offset] {
            Mark::Good => false,
            Mark::Unwritten => unwritten_counts,
            Mark::Outdated => true,
        };
        let offset = range.step_by(size).take_while(|_| !self.is_excused).find(is_bad)?;
        self.is_excused = true;
        let is_outdated = self.image.marks[offset] == Mark::Outdated;
        Some(Finding { offset, is_outdated, exchanged: self.exchanged(offset), alias: self.alias })
    }

    pub(super) fn exchanged(&self, offset: usize) -> Option<Line> {
        self.exchanges.get(&offset).copied()
    }

    /// Takes over what `old` knows of the host, for data that has moved here from `from`.
    pub(crate) fn inherit(&mut self, offset: usize, old: &Self, from: Range<usize>) {
        self.host[offset..offset + from.len()].copy_from_slice(&old.host[from.clone()]);
        for (range, &line) in old.exchanges.overlapping(&from) {
            let moved = |at: usize| at.clamp(from.start, from.end) - from.start + offset;
            self.exchanges.insert(moved(range.start)..moved(range.end), line);
        }
        (self.is_excused, self.alias) = (old.is_excused, old.alias);
    }
}
