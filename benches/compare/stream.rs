//! STREAM's four loops, and a dot product.

use crate::peer::{CUDA, OPENACC};
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "stream", unit: "elements", default_size: 1 << 28, needs_opencl: true, run };

fn run(options: &Options, n: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let mut entries = vec![Entry::new("acc", Acc::new(n)?)];
    entries.extend([CUDA, OPENACC].map(|peer| peer.start(options, "stream", &[n])));
    rows(&mut Table::new(options, entries), n)
}

/// Each loop reads what the ones before it wrote.
pub fn rows(table: &mut Table, n: usize) -> Result<()> {
    table.row("copy", arrays(2, n), multiple(1.0, n))?;
    table.row("mul", arrays(2, n), multiple(B, n))?;
    table.row("add", arrays(3, n), multiple(C, n))?;
    triad_row(table, n)?;
    let dot = (0..n).map(|i| A * B * first_value(i).powi(2)).sum();
    table.row("dot", arrays(2, n), digest(1, |_| dot))
}

pub fn triad_row(table: &mut Table, n: usize) -> Result<()> {
    table.row("triad", arrays(3, n), multiple(A, n))
}

fn arrays(count: usize, n: usize) -> Amount {
    Amount::Bytes(count * n * size_of::<f64>())
}

fn multiple(factor: f64, n: usize) -> u64 {
    digest(n, |i| factor * first_value(i))
}

// Each array ends as this multiple of the first values.
const A: f64 = B + SCALAR * C;
const B: f64 = SCALAR;
const C: f64 = 1.0 + SCALAR;

pub const SCALAR: f64 = 3.0;

/// Of `a`. The other arrays start as zeros.
pub fn first_value(i: usize) -> f64 {
    (1 + i % 251) as f64
}

/// The digest of what `work` wrote.
pub fn result(work: &str, [a, b, c]: [&[f64]; 3], sum: f64) -> u64 {
    let result = match work {
        "copy" | "add" => c,
        "mul" => b,
        "triad" => a,
        _ => &[sum],
    };
    digest(result.len(), |i| result[i])
}

pub struct Acc {
    arrays: [Resident<Vec<f64>>; 3],
    sum: f64,
}

impl Acc {
    pub fn new(n: usize) -> acc::Result<Self> {
        let a = acc::enter_data_copyin((0..n).map(first_value).collect::<Vec<_>>())?;
        let zeros = || acc::enter_data_create(vec![0.0; n]);
        Ok(Self { arrays: [a, zeros()?, zeros()?], sum: 0.0 })
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        let [a, b, c] = self.arrays.each_mut().map(|array| &mut array[..]);
        let n = a.len();
        match work {
            "copy" => acc::parallel_loop!(for i in 0..n {
                c[i] = a[i];
            })?,
            "mul" => acc::parallel_loop!(for i in 0..n {
                b[i] = SCALAR * c[i];
            })?,
            "add" => acc::parallel_loop!(for i in 0..n {
                c[i] = a[i] + b[i];
            })?,
            "triad" => acc::parallel_loop!(for i in 0..n {
                a[i] = b[i] + SCALAR * c[i];
            })?,
            _ => {
                let mut sum = 0.0;
                acc::parallel_loop!(reduction(+: sum), for i in 0..n {
                    sum += a[i] * b[i];
                })?;
                self.sum = sum;
            }
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        self.arrays.iter_mut().try_for_each(|array| acc::update_self(&mut array[..]))?;
        Ok(result(work, self.arrays.each_ref().map(|array| &array[..]), self.sum))
    }
}
