//! Memory over a long run: it must end where a short run left it.

mod work;

use crate::{Options, Result, Section};
use work::heap_bytes;

pub const SECTION: Section = Section {
    name: "endurance",
    unit: "launches, and a tenth as many regions",
    default_size: 1_000_000,
    needs_opencl: false,
    run,
};

/// A driver keeps some of what its busiest moment needed. This is a byte for each default launch.
const SLACK: i64 = 1 << 20;

fn run(_: &Options, launches: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    println!("| work | heap before | most | after |\n|---|--:|--:|--:|");
    row("launches", launches, |times, watch| work::launches(times, watch))?;
    row("regions", launches / 10, |times, watch| work::regions(times, watch))
}

fn row(
    name: &str,
    times: usize,
    work: impl Fn(usize, &mut dyn FnMut()) -> acc::Result<()>,
) -> Result<()> {
    work(times.div_ceil(50), &mut || {})?;
    let before = heap_bytes();
    let (mut most, mut turn) = (before, 0);
    work(times, &mut || {
        turn += 1;
        if turn % 1000 == 0 {
            most = most.max(heap_bytes());
        }
    })?;
    let after = heap_bytes();
    println!(
        "| {times} {name} | {} KiB | {} KiB | {} KiB |",
        before >> 10,
        most >> 10,
        after >> 10
    );
    if after - before > SLACK {
        return Err(format!("{name} leave memory behind").into());
    }
    Ok(())
}
