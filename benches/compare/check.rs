//! The stencil on the check device, against hand-written rayon.

use crate::host::by_hand;
use crate::table::{Amount, Entry, Table};
use crate::{Options, Result, Section, stencil};

pub const SECTION: Section = Section {
    name: "check",
    unit: "points on a side",
    default_size: 1024,
    needs_opencl: false,
    run,
};

fn run(options: &Options, n: usize) -> Result<()> {
    acc::with_device(&acc::Device::check(), || {
        let (ours, theirs) = (stencil::Acc::new(n)?, by_hand::Stencil::new(n));
        let mut table =
            Table::new(options, vec![Entry::new("check", ours), Entry::new("rayon", theirs)]);
        table.row("stencil", Amount::Updates((n - 2) * (n - 2)), stencil::expected(n))
    })
}
