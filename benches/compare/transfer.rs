//! Transfers that the program waits for, between a `Vec` and its copy on the device.
//! The work `in-and-out` is a region that copies many small arrays in, and out again.

use crate::peer::CUDA;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "transfer", unit: "MiB", default_size: 1024, needs_opencl: true, run };

const ARRAYS: usize = 24;
/// The elements of each.
const SMALL: usize = 256;

fn number(i: usize) -> f64 {
    (1 + i % 251) as f64
}

fn run(options: &Options, mebibytes: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let len = (mebibytes << 20) / size_of::<f64>();
    let acc = Acc {
        sent: acc::enter_data_create((0..len).map(number).collect())?,
        fetched: acc::enter_data_copyin((0..len).map(number).collect())?,
    };
    let entries = vec![Entry::new("acc", acc.cleared()), CUDA.start(options, "transfer", &[len])];
    let (mut table, expected) = (Table::new(options, entries), digest(len, number));
    for work in ["upload", "download"] {
        table.row(work, Amount::Bytes(mebibytes << 20), expected)?;
    }

    println!("\n{ARRAYS} arrays of {SMALL} numbers, for one array:\n");
    let array = |first: usize| (first * SMALL..).take(SMALL).map(number).collect();
    let small = Small(std::array::from_fn(array));
    let entries = vec![Entry::new("acc", small), CUDA.start(options, "small", &[ARRAYS, SMALL])];
    let expected = digest(ARRAYS * SMALL, number);
    Table::new(options, entries).row("in-and-out", Amount::Times(ARRAYS), expected)
}

struct Small([Vec<f64>; ARRAYS]);

impl Small {
    /// Spoils the host's numbers inside the region, if asked, so that what comes back shows.
    fn in_and_out(&mut self, spoils: bool) -> acc::Result<()> {
        macro_rules! region {
            ($($array:ident)*) => {{
                let [$($array),*] = &mut self.0;
                acc::data(|region| region$(.copy($array))*).run(|($($array),*)| {
                    [$($array),*].into_iter().filter(|_| spoils).for_each(|array| array.fill(0.0));
                    Ok(())
                })
            }};
        }
        region!(a b c d e f g h i j k l m n o p q r s t u v w x)
    }
}

impl Contender for Small {
    fn run(&mut self, _: &str) -> Result<()> {
        Ok(self.in_and_out(false)?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        self.in_and_out(true)?;
        Ok(digest(ARRAYS * SMALL, |i| self.0[i / SMALL][i % SMALL]))
    }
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
