//! Transfers that the program waits for, between a `Vec` and its copy on the device.

use crate::peer::CUDA;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "transfer", unit: "MiB", default_size: 1024, needs_opencl: true, run };

fn run(options: &Options, mebibytes: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let len = (mebibytes << 20) / size_of::<f64>();
    let number = |i: usize| (1 + i % 251) as f64;
    let acc = Acc {
        sent: acc::enter_data_create((0..len).map(number).collect())?,
        fetched: acc::enter_data_copyin((0..len).map(number).collect())?,
    };
    let entries = vec![Entry::new("acc", acc.cleared()), CUDA.start(options, "transfer", &[len])];
    let (mut table, expected) = (Table::new(options, entries), digest(len, number));
    ["upload", "download"]
        .into_iter()
        .try_for_each(|work| table.row(work, Amount::Bytes(mebibytes << 20), expected))
}

/// At first, only the side that an array comes from has its numbers.
struct Acc {
    sent: Resident<Vec<f64>>,
    fetched: Resident<Vec<f64>>,
}

impl Acc {
    fn cleared(mut self) -> Self {
        self.fetched.fill(0.0);
        self
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        match work {
            "upload" => acc::update_device(&self.sent[..])?,
            _ => acc::update_self(&mut self.fetched[..])?,
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        if work == "upload" {
            self.sent.fill(0.0);
            acc::update_self(&mut self.sent[..])?;
        }
        let arrived = if work == "upload" { &self.sent[..] } else { &self.fetched[..] };
        Ok(digest(arrived.len(), |i| arrived[i]))
    }
}
