//! The five-point stencil on a square grid.

use crate::peer::{CUDA, OPENACC};
use crate::table::{Amount, Contender, Entry, Table, digest};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section = Section {
    name: "stencil",
    unit: "points on a side",
    default_size: 16384,
    needs_opencl: true,
    run,
};

fn run(options: &Options, n: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let mut entries = vec![Entry::new("acc", Acc::new(n)?)];
    entries.extend(peers(options, n, 0));
    row(&mut Table::new(options, entries), n)
}

/// They have room for a square and for a cube with these sides.
pub fn peers(options: &Options, n: usize, cube: usize) -> impl Iterator<Item = Entry> {
    let cuda = CUDA.start(options, "stencil", &[n, cube]);
    [cuda].into_iter().chain(in_both_forms(options, "stencil", &[n, cube]))
}

/// An OpenACC peer with the `collapse` clause that acc's loop has, and with its levels spelled out.
pub fn in_both_forms(options: &Options, program: &str, sizes: &[usize]) -> [Entry; 2] {
    [("GCC collapse", 1), ("GCC gang, vector", 0)].map(|(name, collapses)| {
        Entry(name, OPENACC.start(options, program, &[sizes, &[collapses]].concat()).1)
    })
}

pub fn row(table: &mut Table, n: usize) -> Result<()> {
    table.row("stencil", Amount::Bytes(2 * n * n * size_of::<f64>()), expected(n))
}

/// The digest of the grid that is written.
pub fn expected(n: usize) -> u64 {
    let is_inner = |index| (1..n - 1).contains(&index);
    digest(n * n, |k| match is_inner(k / n) && is_inner(k % n) {
        true => average(k, n),
        false => 0.0,
    })
}

/// Of the first values around point `k`.
pub fn average(k: usize, n: usize) -> f64 {
    [k - 1, k + 1, k - n, k + n].map(first_value).iter().sum::<f64>() / 4.0
}

/// Of the grid that is read. It is not linear, or the stencil would only copy it.
pub fn first_value(k: usize) -> f64 {
    ((k % 251) * (k % 13)) as f64
}

pub struct Acc {
    n: usize,
    grid: Resident<Vec<f64>>,
    next: Resident<Vec<f64>>,
}

impl Acc {
    pub fn new(n: usize) -> acc::Result<Self> {
        let grid = acc::enter_data_copyin((0..n * n).map(first_value).collect::<Vec<_>>())?;
        Ok(Self { n, grid, next: acc::enter_data_copyin(vec![0.0; n * n])? })
    }
}

impl Contender for Acc {
    fn run(&mut self, _: &str) -> Result<()> {
        let (n, grid, next) = (self.n, &self.grid[..], &mut self.next[..]);
        acc::parallel_loop!(
            collapse(2),
            for j in 1..n - 1 {
                for i in 1..n - 1 {
                    let k = j * n + i;
                    next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
                }
            }
        )?;
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        let next = &mut self.next[..];
        acc::update_self(next)?;
        Ok(digest(next.len(), |k| next[k]))
    }
}
