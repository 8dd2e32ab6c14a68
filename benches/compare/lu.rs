//! LU factorisation of a small matrix that each of many cells owns.
//!
//! The work `10x20` is 20 launches, queued together, that each fill and factor every matrix 10 times.
//! `0x1` is only a launch, and comes first, while the matrices are still zero.

use crate::peer::CUDA;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "lu", unit: "cells", default_size: 1 << 20, needs_opencl: true, run };

/// In the order of the numbers that `lu.cu` knows them by.
const PEERS: [&str; 3] = ["CUDA, per cell", "CUDA, interleaved", "the same, `n` constant"];

fn run(options: &Options, count: usize) -> Result<()> {
    println!("On {}.", acc::current_device()?);
    for (n, works) in [(4, &["0x1", "1x1", "10x1", "10x20"][..]), (14, &["10x1"])] {
        println!("\n{n} x {n}, for one launch:\n");
        let cells: Vec<_> = (0..count).map(|index| Cell::new(index, n)).collect();
        let mut entries = vec![Entry::new("acc", Acc(acc::enter_data_copyin(cells)?))];
        for (storage, name) in PEERS.into_iter().enumerate() {
            entries.push(Entry(name, CUDA.start(options, "lu", &[count, n, storage]).1));
        }
        let mut table = Table::new(options, entries);
        for work in works {
            let (repeats, launches) = parse(work)?;
            let expected = digest(count, |index| {
                let mut cell = Cell::new(index, n);
                cell.work(repeats);
                cell.summary()
            });
            table.row(work, Amount::Times(launches), expected)?;
        }
    }
    Ok(())
}

fn parse(work: &str) -> Result<(u32, usize)> {
    let (repeats, launches) = work.split_once('x').ok_or("unknown work")?;
    Ok((repeats.parse()?, launches.parse()?))
}

#[derive(acc::DeepCopy)]
struct Cell {
    seed: u32,
    a: Vec<f64>,
    pivots: Vec<u32>,
    /// The sum of the products of the pivots, through which every factorisation shows.
    total: f64,
}

impl Cell {
    fn new(index: usize, n: usize) -> Self {
        Self { seed: index as u32, a: vec![0.0; n * n], pivots: vec![0; n], total: 0.0 }
    }

    fn summary(&self) -> f64 {
        let numbers = self.a.iter().copied().chain(self.pivots.iter().map(|&row| row.into()));
        numbers.zip(1..).fold(self.total, |sum, (number, place)| sum + number * f64::from(place))
    }
}

#[acc::routine]
impl Cell {
    fn work(&mut self, repeats: u32) {
        let mut total = 0.0;
        for repeat in 0..repeats {
            self.fill(self.seed.wrapping_mul(4096).wrapping_add(repeat * 256));
            total += self.factor();
        }
        self.total = total;
    }

    /// The identity, plus enough noise that some rows must be exchanged.
    fn fill(&mut self, seed: u32) {
        let n = self.pivots.len();
        for i in 0..n {
            for j in 0..n {
                let bits = seed.wrapping_add((i * n + j) as u32).wrapping_mul(0x9E37_79B1);
                let noise = (bits ^ bits >> 15).wrapping_mul(0x85EB_CA6B) as f64 / 4_294_967_296.0;
                self.a[i * n + j] = noise + if i == j { 0.5 } else { -0.5 };
            }
        }
    }

    /// Returns the product of the pivots.
    fn factor(&mut self) -> f64 {
        let (a, n) = (&mut self.a, self.pivots.len());
        let mut product = 1.0;
        for k in 0..n {
            let (mut best, mut pivot) = (k, a[k * n + k]);
            for i in k + 1..n {
                if a[i * n + k].abs() > pivot.abs() {
                    (best, pivot) = (i, a[i * n + k]);
                }
            }
            self.pivots[k] = best as u32;
            if best != k {
                for j in 0..n {
                    (a[k * n + j], a[best * n + j]) = (a[best * n + j], a[k * n + j]);
                }
            }
            product *= pivot;
            for i in k + 1..n {
                let multiplier = a[i * n + k] / pivot;
                a[i * n + k] = multiplier;
                for j in k + 1..n {
                    a[i * n + j] -= multiplier * a[k * n + j];
                }
            }
        }
        product
    }
}

struct Acc(Resident<Vec<Cell>>);

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        let ((repeats, launches), cells) = (parse(work)?, &mut self.0[..]);
        for _ in 0..launches {
            acc::parallel_loop!(for cell in cells.iter_mut() {
                cell.work(repeats);
            })?;
        }
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let cells = &mut self.0[..];
        acc::update_self(cells)?;
        Ok(digest(cells.len(), |index| cells[index].summary()))
    }
}
