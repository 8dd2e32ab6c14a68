//! The triad, the stencil and the launch beside CubeCL.

use crate::peer::CUBECL;
use crate::table::{Amount, Contender, Entry, Table};
use crate::{Options, Result, Section, launch, stencil, stream};

pub const SECTION: Section = Section {
    name: "cubecl",
    unit: "points on a side, and their square in the triad",
    default_size: stencil::SECTION.default_size,
    needs_opencl: true,
    run,
};

fn run(options: &Options, side: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let (n, launches) = (side * side, launch::SECTION.default_size);
    let mut stream = stream::Acc::new(n)?;
    ["copy", "mul", "add"].into_iter().try_for_each(|work| stream.run(work))?;
    let acc =
        Acc { stream, stencil: stencil::Acc::new(side)?, launch: launch::Acc::new(launches)? };
    let entries =
        vec![Entry::new("acc", acc), CUBECL.start(options, "cubecl", &[n, side, launches])];
    let mut table = Table::new(options, entries);
    stream::triad_row(&mut table, n)?;
    stencil::row(&mut table, side)?;
    table.row("launch", Amount::Times(launches), launch::expected())
}

struct Acc {
    stream: stream::Acc,
    stencil: stencil::Acc,
    launch: launch::Acc,
}

impl Acc {
    fn for_work(&mut self, work: &str) -> &mut dyn Contender {
        match work {
            "triad" => &mut self.stream,
            "stencil" => &mut self.stencil,
            _ => &mut self.launch,
        }
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        self.for_work(work).run(work)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        self.for_work(work).digest(work)
    }
}
