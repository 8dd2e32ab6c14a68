//! The cost of a launch: many small loops are queued on present data, and then waited for.
//! In the work `waited for`, each is waited for before the next.

#[path = "../peers/opencl.rs"]
mod by_hand;

use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "launch", unit: "launches", default_size: 1000, needs_opencl: true, run };

/// The elements of each array: one work-group.
const LEN: usize = 256;

/// The mappings that the loop does not use.
const OTHERS: usize = 10_000;

fn run(options: &Options, launches: usize) -> Result<()> {
    let device = acc::current_device()?;
    println!("On {device}.\n");
    let bare = by_hand::Scale::new(device.name(), &first_values(), launches)?;
    let entries = vec![Entry::new("acc", Acc::new(launches)?), Entry::new("OpenCL", bare)];
    let (mut table, expected) = (Table::new(options, entries), expected());
    table.row("queued", Amount::Times(launches), expected)?;
    table.row("waited for", Amount::Times(launches), expected)?;
    let others = (0..OTHERS).map(|_| acc::enter_data_create(vec![0.0; LEN]));
    let _others = others.collect::<std::result::Result<Vec<_>, _>>()?;
    table.row("queued, with 10,000 live mappings", Amount::Times(launches), expected)
}

fn first_values() -> Vec<f64> {
    (0..LEN).map(|i| i as f64).collect()
}

pub fn expected() -> u64 {
    digest(LEN, |i| 2.0 * i as f64)
}

pub struct Acc {
    x: Resident<Vec<f64>>,
    y: Resident<Vec<f64>>,
    launches: usize,
}

impl Acc {
    pub fn new(launches: usize) -> acc::Result<Self> {
        let x = acc::enter_data_copyin(first_values())?;
        Ok(Self { x, y: acc::enter_data_create(vec![0.0; LEN])?, launches })
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        let (x, y, waits) = (&self.x[..], &mut self.y[..], work == "waited for");
        for _ in 0..self.launches {
            acc::parallel_loop!(for i in 0..LEN {
                y[i] = 2.0 * x[i];
            })?;
            if waits {
                acc::wait_all()?;
            }
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let y = &mut self.y[..];
        acc::update_self(y)?;
        Ok(digest(LEN, |i| y[i]))
    }
}
