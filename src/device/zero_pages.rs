//! Prepares memory that has been read but never written for a copy on several threads.
//!
//! Linux backs such a `vec![0.0; n]` with one shared page of zeros. Each first store replaces a page,
//! and interrupts every core that is running one of our threads. So one thread is faster at it than many.

use libc::{MADV_POPULATE_WRITE, RUSAGE_THREAD, getrusage, madvise, mincore};

/// What one sample stands for.
const SPAN: usize = 8 << 20;

/// Whole pages, at any usual size of those.
const SAMPLE: usize = 64 << 10;

/// Gives `bytes` pages of their own wherever a sample has shared ones. Pages that are not mapped yet
/// are left to the threads, whose faults then disturb no one.
pub(super) fn unshare(bytes: &mut [u8]) {
    let skipped = bytes.as_ptr().align_offset(SAMPLE).min(bytes.len());
    for span in bytes[skipped..].chunks_mut(SPAN).filter(|span| span.len() >= SPAN / 8) {
        if is_mapped(span) && populate(&mut span[..SAMPLE]) > 0 {
            populate(span);
        }
    }
}

/// Whether its first page is.
fn is_mapped(bytes: &mut [u8]) -> bool {
    let mut state = 0;
    // SAFETY: it writes one byte for the one page, and nothing else.
    unsafe { mincore(bytes.as_mut_ptr().cast(), 1, &mut state) };
    state & 1 == 1
}

/// Makes the pages writable, and gives the number of faults that this took.
fn populate(bytes: &mut [u8]) -> libc::c_long {
    let before = faults();
    // SAFETY: it changes no byte.
    unsafe { madvise(bytes.as_mut_ptr().cast(), bytes.len(), MADV_POPULATE_WRITE) };
    faults() - before
}

fn faults() -> libc::c_long {
    // SAFETY: any bytes are a `rusage`, and the call writes only to that.
    unsafe {
        let mut usage = std::mem::zeroed();
        getrusage(RUSAGE_THREAD, &mut usage);
        usage.ru_minflt
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hint::black_box;

    const SMALLEST_PAGE: usize = 4 << 10;

    #[test]
    fn zeros_that_were_read_take_stores_without_faults_and_no_byte_changes() {
        // The allocator takes so much straight from the system.
        let mut bytes = black_box(vec![0_u8; 5 * SPAN]);
        bytes[SPAN + 5] = 7;
        let marks = |bytes: &[u8]| bytes[5..].iter().step_by(SMALLEST_PAGE).max().copied();
        assert_eq!(marks(&bytes), Some(7));
        unshare(&mut bytes);
        assert_eq!(marks(&bytes), Some(7));

        let before = faults();
        bytes.iter_mut().step_by(SMALLEST_PAGE).for_each(|byte| *byte = 1);
        assert!(((faults() - before) as usize) < SPAN / SMALLEST_PAGE);
    }
}
