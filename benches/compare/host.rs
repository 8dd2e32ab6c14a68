//! The loops of `stream` and `stencil`, and a Jacobi sweep, on the host's threads against hand-written rayon.

#[path = "../peers/rayon.rs"]
pub mod by_hand;

use crate::heap::largest_during;
use crate::stencil::first_value;
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section, stencil, stream};
use std::time::Instant;

pub const SECTION: Section =
    Section { name: "host", unit: "elements", default_size: 1 << 26, needs_opencl: false, run };

/// Of each array, for each thread. Two arrays then take 512 KiB of its core's second cache.
const IN_CACHE: usize = 1 << 15;
const SMALL: usize = 1 << 12;

/// The elements that one timing covers at least.
const TIMED: usize = 1 << 23;

fn run(options: &Options, n: usize) -> Result<()> {
    let threads = rayon::current_num_threads();
    let cached = [IN_CACHE * threads, SMALL].into_iter().filter(|&cached| cached < n);
    acc::with_device(&acc::Device::host(), || {
        [n].into_iter().chain(cached).try_for_each(|n| {
            println!("{n} elements, on {threads} threads.\n");
            without_copies(options, n)
        })
    })
}

/// Shows both by acc's own count and by the allocator's that no array was copied.
fn without_copies(options: &Options, n: usize) -> Result<()> {
    let (side, times) = (n.isqrt(), TIMED.div_ceil(n));
    let ours = All {
        times,
        stream: stream::Acc::new(n)?,
        stencil: stencil::Acc::new(side)?,
        jacobi: Jacobi::new(side, sweep),
    };
    let theirs = All {
        times,
        stream: by_hand::Stream::new(n),
        stencil: by_hand::Stencil::new(side),
        jacobi: Jacobi::new(side, by_hand::sweep),
    };
    let mut table = Table::new(options, vec![Entry::new("acc", ours), Entry::new("rayon", theirs)]);
    let (result, largest) = largest_during(|| {
        stream::rows(&mut table, n)?;
        stencil::row(&mut table, side)?;
        table.row("jacobi", Amount::Bytes(2 * side * side * size_of::<f64>()), swept(side))
    });
    result?;
    let transfers = acc::stats().transfers;
    println!("\n{transfers} transfers; the largest allocation was {largest} bytes.\n");
    if transfers > 0 { Err("the host device copied data".into()) } else { Ok(()) }
}

/// One contender's work at one size.
struct All<A, B> {
    /// How many runs are timed together.
    times: usize,
    stream: A,
    stencil: B,
    jacobi: Jacobi,
}

impl<A: Contender, B: Contender> All<A, B> {
    fn part(&mut self, work: &str) -> &mut dyn Contender {
        match work {
            "stencil" => &mut self.stencil,
            "jacobi" => &mut self.jacobi,
            _ => &mut self.stream,
        }
    }
}

impl<A: Contender, B: Contender> Contender for All<A, B> {
    fn run(&mut self, work: &str) -> Result<()> {
        self.part(work).run(work)
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        self.part(work).digest(work)
    }

    fn time(&mut self, work: &str) -> Result<f64> {
        self.run(work)?;
        let start = Instant::now();
        (0..self.times).try_for_each(|_| self.run(work))?;
        Ok(start.elapsed().as_secs_f64() / self.times as f64)
    }
}

/// Writes the averages of a square grid with this side, and gives the largest change.
type Sweep = fn(&[f64], &mut [f64], usize) -> Result<f64>;

fn sweep(grid: &[f64], next: &mut [f64], n: usize) -> Result<f64> {
    let mut change = 0.0_f64;
    acc::parallel_loop!(collapse(2), reduction(max: change),
        for j in 1..n - 1 {
            for i in 1..n - 1 {
                let k = j * n + i;
                next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
                change = change.max((next[k] - grid[k]).abs());
            }
        }
    )?;
    Ok(change)
}

/// The digest of a sweep's grid and change.
fn swept(n: usize) -> u64 {
    let inner = (1..n - 1).flat_map(|j| j * n + 1..(j + 1) * n - 1);
    let average =
        |k: usize| [k - 1, k + 1, k - n, k + n].map(first_value).iter().sum::<f64>() / 4.0;
    let change = inner.map(|k| (average(k) - first_value(k)).abs()).fold(0.0, f64::max);
    stencil::expected(n).wrapping_add(digest(1, |_| change))
}

struct Jacobi {
    n: usize,
    sweep: Sweep,
    grid: Vec<f64>,
    next: Vec<f64>,
    change: f64,
}

impl Jacobi {
    fn new(n: usize, sweep: Sweep) -> Self {
        let grid = (0..n * n).map(first_value).collect();
        Self { n, sweep, grid, next: vec![0.0; n * n], change: 0.0 }
    }
}

impl Contender for Jacobi {
    fn run(&mut self, _: &str) -> Result<()> {
        self.change = (self.sweep)(&self.grid, &mut self.next, self.n)?;
        Ok(())
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        Ok(digest(self.next.len(), |k| self.next[k]).wrapping_add(digest(1, |_| self.change)))
    }
}
