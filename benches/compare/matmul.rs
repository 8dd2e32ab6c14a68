//! The product of two square matrices, as a triple loop.

use crate::peer::{CUBLAS, CUDA};
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section = Section {
    name: "matmul",
    unit: "elements on a side",
    default_size: 4096,
    needs_opencl: true,
    run,
};

/// The rows of `a` repeat after this many, and the columns of `b`, so that the host can check them all.
const PERIODS: [usize; 2] = [61, 59];

fn run(options: &Options, size: usize) -> Result<()> {
    println!("On {}.", acc::current_device()?);
    // No tile divides the second, which for 4096 is 4001.
    for n in [size, (size * 125 / 128) | 1] {
        println!();
        let mut entries = vec![Entry::new("acc", Acc::new(n)?)];
        entries.extend([CUDA, CUBLAS].map(|peer| peer.start(options, "matmul", &[n])));
        let work = format!("f64-{n}");
        Table::new(options, entries).row(&work, Amount::Flops(2 * n * n * n), expected(n))?;
    }
    Ok(())
}

fn a_at(i: usize, k: usize) -> f64 {
    ((i % PERIODS[0] + 1) * (k + 1) % 67) as f64
}

fn b_at(k: usize, j: usize) -> f64 {
    ((j % PERIODS[1] + 1) * (k + 2) % 71) as f64
}

fn expected(n: usize) -> u64 {
    let [rows, columns] = PERIODS;
    let product = |at| (0..n).map(|k| a_at(at / columns, k) * b_at(k, at % columns)).sum();
    let products: Vec<f64> = (0..rows * columns).map(product).collect();
    digest(n * n, |at| products[at / n % rows * columns + at % n % columns])
}

struct Acc {
    n: usize,
    a: Resident<Vec<f64>>,
    b: Resident<Vec<f64>>,
    c: Resident<Vec<f64>>,
}

impl Acc {
    fn new(n: usize) -> acc::Result<Self> {
        let matrix = |element: fn(usize, usize) -> f64| {
            acc::enter_data_copyin((0..n * n).map(|at| element(at / n, at % n)).collect::<Vec<_>>())
        };
        Ok(Self { n, a: matrix(a_at)?, b: matrix(b_at)?, c: matrix(|_, _| 0.0)? })
    }
}

impl Contender for Acc {
    fn run(&mut self, _: &str) -> Result<()> {
        let (n, a, b, c) = (self.n, &self.a[..], &self.b[..], &mut self.c[..]);
        acc::parallel_loop!(
            collapse(2),
            for i in 0..n {
                for j in 0..n {
                    let mut sum = 0.0;
                    for k in 0..n {
                        sum += a[i * n + k] * b[k * n + j];
                    }
                    c[i * n + j] = sum;
                }
            }
        )?;
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let c = &mut self.c[..];
        acc::update_self(c)?;
        Ok(digest(c.len(), |at| c[at]))
    }
}
