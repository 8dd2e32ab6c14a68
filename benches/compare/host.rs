//! The loops of `stream` and `stencil` on the host's threads, against hand-written rayon.

#[path = "../peers/rayon.rs"]
pub mod by_hand;

use crate::heap::largest_during;
use crate::table::{Entry, Table};
use crate::{Options, Result, Section, stencil, stream};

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
    let (result, largest) = largest_during(rows);
    result?;
    let transfers = acc::stats().transfers;
    println!("\n{transfers} transfers; the largest allocation was {largest} bytes.\n");
    if transfers > 0 { Err("the host device copied data".into()) } else { Ok(()) }
}
