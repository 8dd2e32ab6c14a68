//! The loops of `stream` and `stencil` on the host's threads, against hand-written rayon.

#[path = "../peers/rayon.rs"]
mod by_hand;

use crate::table::{Entry, Table};
use crate::{Options, Result, Section, stencil, stream};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const SECTION: Section =
    Section { name: "host", unit: "elements", default_size: 1 << 26, needs_opencl: false, run };

fn run(options: &Options, n: usize) -> Result<()> {
    println!("On {} threads.\n", rayon::current_num_threads());
    acc::with_device(&acc::Device::host(), || {
        let (ours, theirs) = (stream::Acc::new(n)?, by_hand::Stream::new(n));
        let entries = vec![Entry::new("acc", ours), Entry::new("rayon", theirs)];
        without_copies(|| stream::rows(&mut Table::new(options, entries), n))?;

        let n = n.isqrt();
        let (ours, theirs) = (stencil::Acc::new(n)?, by_hand::Stencil::new(n));
        let entries = vec![Entry::new("acc", ours), Entry::new("rayon", theirs)];
        without_copies(|| stencil::row(&mut Table::new(options, entries), n))
    })
}

/// Shows both by acc's own count and by the allocator's that no array was copied.
fn without_copies(rows: impl FnOnce() -> Result<()>) -> Result<()> {
    LARGEST.store(0, Relaxed);
    rows()?;
    let (transfers, largest) = (acc::stats().transfers, LARGEST.load(Relaxed));
    println!("\n{transfers} transfers; the largest allocation was {largest} bytes.\n");
    if transfers > 0 { Err("the host device copied data".into()) } else { Ok(()) }
}

static LARGEST: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, which also keeps [`LARGEST`].
struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn note(size: usize) {
    // Most allocations only read, so threads do not contend.
    if size > LARGEST.load(Relaxed) {
        LARGEST.fetch_max(size, Relaxed);
    }
}

// SAFETY: every call is passed on as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size());
        // SAFETY: the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(layout.size());
        // SAFETY: the caller's.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(size);
        // SAFETY: the caller's.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's.
        unsafe { System.dealloc(block, layout) }
    }
}
