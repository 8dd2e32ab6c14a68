//! Histograms by atomic addition: of counts and of weights, into few bins and into many.

use crate::peer::CUDA;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "histogram", unit: "samples", default_size: 1 << 26, needs_opencl: true, run };

const BINS: [usize; 2] = [256, 1 << 20];

fn run(options: &Options, n: usize) -> Result<()> {
    println!("On {}. Each row names the type and the number of bins.\n", acc::current_device()?);
    let entries = vec![Entry::new("acc", Acc::new(n)?), CUDA.start(options, "histogram", &[n])];
    let mut table = Table::new(options, entries);
    for (ty, bytes) in [("u32", 4), ("f64", 12)] {
        for bins in BINS {
            let mut sums = vec![0.0; bins];
            for i in 0..n {
                sums[key(i, bins) as usize] += if ty == "u32" { 1.0 } else { weight(i) };
            }
            table.row(
                &format!("{ty}-{bins}"),
                Amount::Bytes(bytes * n),
                digest(bins, |b| sums[b]),
            )?;
        }
    }
    Ok(())
}

fn key(i: usize, bins: usize) -> u32 {
    let bits = (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32 % bins as u32
}

fn weight(i: usize) -> f64 {
    (1 + i % 251) as f64 / 4.0
}

/// Whether the work is of counts, and its number of bins.
fn parse(work: &str) -> Result<(bool, usize)> {
    Ok((work.starts_with("u32"), work[4..].parse()?))
}

struct Acc {
    /// Each sample's bin, for each of [`BINS`]. No proof can drop the bounds check of one.
    keys: [Resident<Vec<u32>>; 2],
    weights: Resident<Vec<f64>>,
    counts: Resident<Vec<u32>>,
    sums: Resident<Vec<f64>>,
}

impl Acc {
    fn new(n: usize) -> acc::Result<Self> {
        let keys = |bins| acc::enter_data_copyin(Vec::from_iter((0..n).map(|i| key(i, bins))));
        Ok(Self {
            keys: [keys(BINS[0])?, keys(BINS[1])?],
            weights: acc::enter_data_copyin((0..n).map(weight).collect::<Vec<_>>())?,
            counts: acc::enter_data_create(vec![0; BINS[1]])?,
            sums: acc::enter_data_create(vec![0.0; BINS[1]])?,
        })
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        let (is_count, bins) = parse(work)?;
        let (keys, weights) = (&self.keys[usize::from(bins == BINS[1])][..], &self.weights[..]);
        let (counts, sums) = (&mut self.counts[..bins], &mut self.sums[..bins]);
        if is_count {
            acc::parallel_loop!(for bin in 0..bins {
                counts[bin] = 0;
            })?;
            acc::parallel_loop!(for i in 0..keys.len() {
                #[acc(atomic)]
                {
                    counts[keys[i] as usize] += 1;
                }
            })?;
        } else {
            acc::parallel_loop!(for bin in 0..bins {
                sums[bin] = 0.0;
            })?;
            acc::parallel_loop!(for i in 0..keys.len() {
                #[acc(atomic)]
                {
                    sums[keys[i] as usize] += weights[i];
                }
            })?;
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        let (is_count, bins) = parse(work)?;
        acc::update_self(&mut self.counts[..])?;
        acc::update_self(&mut self.sums[..])?;
        let (counts, sums) = (&self.counts[..], &self.sums[..]);
        Ok(digest(bins, |bin| if is_count { counts[bin].into() } else { sums[bin] }))
    }
}
