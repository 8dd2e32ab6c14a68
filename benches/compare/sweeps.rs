//! More stencils: the five-point one with its loops swapped, the Jacobi example's sweep with its
//! reduction, and seven points in a cube.

use crate::solve::jacobi;
use crate::stencil::{self, first_value};
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;
use rayon::prelude::*;

pub const SECTION: Section = Section {
    name: "sweeps",
    unit: "points on a side",
    default_size: 16384,
    needs_opencl: true,
    run,
};

fn run(options: &Options, n: usize) -> Result<()> {
    // The largest cube with a side of 2^k that has no more points than the square.
    let cube = 1_usize << ((n * n).ilog2() / 3);
    println!("On {}. The cube has {cube} points on a side.\n", acc::current_device()?);
    let mut entries = vec![Entry::new("acc", Acc::new(n, cube)?)];
    entries.extend(stencil::peers(options, n, cube));
    let mut table = Table::new(options, entries);
    let points = |count: usize| Amount::Bytes(2 * count * size_of::<f64>());

    let (five_point, change) = (stencil::expected(n), largest_change(n));
    table.row("swapped", points(n * n), five_point)?;
    table.row("jacobi", points(n * n), five_point.wrapping_add(digest(1, |_| change)))?;
    table.row("7-point", points(cube.pow(3)), seven_point(cube))
}

fn largest_change(n: usize) -> f64 {
    let change = |k| (stencil::average(k, n) - first_value(k)).abs();
    let of_row = |j| (1..n - 1).map(|i| change(j * n + i)).fold(0.0, f64::max);
    (1..n - 1).into_par_iter().map(of_row).reduce(|| 0.0, f64::max)
}

/// The digest of the cube that is written.
fn seven_point(n: usize) -> u64 {
    digest(n.pow(3), |k| {
        if [k / (n * n), k / n % n, k % n].iter().any(|&index| index == 0 || index == n - 1) {
            return 0.0;
        }
        let around = [1, n, n * n].map(|step| first_value(k - step) + first_value(k + step));
        first_value(k) / 4.0 + around.iter().sum::<f64>() / 8.0
    })
}

struct Acc {
    n: usize,
    cube: usize,
    grid: Resident<Vec<f64>>,
    next: Resident<Vec<f64>>,
    change: f64,
}

impl Acc {
    fn new(n: usize, cube: usize) -> acc::Result<Self> {
        let grid = (0..n * n).into_par_iter().map(first_value).collect::<Vec<_>>();
        let (grid, next) = (acc::enter_data_copyin(grid)?, vec![0.0; n * n]);
        Ok(Self { n, cube, grid, next: acc::enter_data_copyin(next)?, change: 0.0 })
    }
}

impl Contender for Acc {
    fn run(&mut self, work: &str) -> Result<()> {
        let (n, grid, next) = (self.n, &self.grid[..], &mut self.next[..]);
        self.change = 0.0;
        match work {
            "swapped" => acc::parallel_loop!(
                collapse(2),
                for i in 1..n - 1 {
                    for j in 1..n - 1 {
                        let k = j * n + i;
                        next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
                    }
                }
            )?,
            "jacobi" => self.change = jacobi::sweep(grid, next, n)?,
            _ => {
                let n = self.cube;
                acc::parallel_loop!(
                    collapse(3),
                    for z in 1..n - 1 {
                        for y in 1..n - 1 {
                            for x in 1..n - 1 {
                                let k = (z * n + y) * n + x;
                                let level = grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n];
                                let around = level + grid[k - n * n] + grid[k + n * n];
                                next[k] = 0.25 * grid[k] + 0.125 * around;
                            }
                        }
                    }
                )?
            }
        }
        Ok(acc::wait_all()?)
    }

    /// It clears the result, so that no other work is credited with it.
    fn digest(&mut self, _: &str) -> Result<u64> {
        let next = &mut self.next[..];
        acc::update_self(next)?;
        let written = digest(next.len(), |k| next[k]);
        acc::parallel_loop!(for k in 0..next.len() {
            next[k] = 0.0;
        })?;
        Ok(written.wrapping_add(digest(1, |_| self.change)))
    }
}
