//! The format of the log in which kernels record faults and prints. `kernels/log.cl` writes it.
//!
//! A log is an array of 64-bit words: a header, the fault area, then the print area. A record is
//! its launch, its iteration, its program and message, the number of words that follow, and then
//! its operands. A header of zeros is an empty log.

use crate::kernel::scalar::{Scalar, Value};
use std::ops::Range;

pub(crate) const HEADER_WORDS: usize = 4;
pub(crate) const FAULTS: Range<usize> = HEADER_WORDS..HEADER_WORDS + (256 << 10) / 8;
pub(crate) const PRINTS: Range<usize> = FAULTS.end..FAULTS.end + (1 << 20) / 8;
pub(crate) const LOG_WORDS: usize = PRINTS.end;

/// The words of a record ahead of its operands.
const RECORD_HEAD: usize = 4;

/// What the header says. Its first word is only for kernels.
pub(crate) struct Header {
    /// The part of [`FAULTS`] that is in use.
    pub(crate) faults: Range<usize>,
    /// The part of [`PRINTS`] that is in use.
    pub(crate) prints: Range<usize>,
    /// Prints for which there was no room.
    pub(crate) dropped: u64,
}

impl Header {
    pub(crate) fn parse(words: &[u64]) -> Self {
        let used =
            |area: Range<usize>, words: u32| area.start..area.end.min(area.start + words as usize);
        Self {
            faults: used(FAULTS, words[1] as u32),
            prints: used(PRINTS, (words[1] >> 32) as u32),
            dropped: words[2],
        }
    }
}

/// One fault or one print.
pub(crate) struct Record<'a> {
    pub(crate) launch: u64,
    /// The position in the sequential order of the collapsed loops.
    pub(crate) iteration: u64,
    pub(crate) program: u32,
    pub(crate) message: u32,
    pub(crate) operands: &'a [u64],
}

/// Where a record goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Area {
    Faults,
    Prints,
}

impl Record<'_> {
    /// Does on the host what `kernels/log.cl` does on a device.
    pub(crate) fn append(&self, log: &mut [[u8; 8]], area: Area) {
        let [counts, dropped] = [1, 2].map(|word| u64::from_ne_bytes(log[word]));
        let header = Header::parse(&[0, counts, dropped]);
        let (used, end, shift) = match area {
            Area::Faults => (header.faults, FAULTS.end, 0),
            Area::Prints => (header.prints, PRINTS.end, 32),
        };
        let names = u64::from(self.program) << 32 | u64::from(self.message);
        let head = [self.launch, self.iteration, names, self.operands.len() as u64];
        let size = RECORD_HEAD + self.operands.len();
        if size <= end - used.end {
            let words = head.iter().chain(self.operands);
            log[used.end..].iter_mut().zip(words).for_each(|(to, word)| *to = word.to_ne_bytes());
            log[1] = (counts + ((size as u64) << shift)).to_ne_bytes();
        } else if area == Area::Prints {
            log[2] = (dropped + 1).to_ne_bytes();
        }
    }
}

/// The records in the used part of an area, in the order in which they were written.
pub(crate) fn records(mut words: &[u64]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let (&[launch, iteration, names, len], rest) = words.split_first_chunk::<RECORD_HEAD>()?;
        // The first record that does not fit leaves a launch of 0.
        let (operands, rest) = rest.split_at_checked(len as usize).filter(|_| launch != 0)?;
        words = rest;
        let (program, message) = ((names >> 32) as u32, names as u32);
        Some(Record { launch, iteration, program, message, operands })
    })
}

/// How many words hold a scalar: in a record, in a kernel's arguments, or as a partial result.
pub(crate) fn width(ty: Scalar) -> usize {
    ty.bytes().div_ceil(8)
}

/// Scalars as [`values`] reads them.
pub(crate) fn words(values: &[Value]) -> Vec<u64> {
    let parts = |value: &Value| [0, 64].map(|shift| (value.bits() >> shift) as u64);
    values.iter().flat_map(|value| parts(value).into_iter().take(width(value.ty()))).collect()
}

/// Reads scalars that were written one after another, each with its low word first.
pub(crate) fn values(
    types: impl IntoIterator<Item = Scalar>,
    words: impl IntoIterator<Item = u64>,
) -> impl Iterator<Item = Value> {
    let mut words = words.into_iter();
    types.into_iter().map(move |ty| {
        let words = words.by_ref().take(width(ty)).zip([0, 64]);
        Value::from_bits(ty, words.map(|(word, shift)| u128::from(word) << shift).sum())
    })
}
