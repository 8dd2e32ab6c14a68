//! STREAM, the stencil and a Jacobi sweep in rayon, over zipped slices so that no bounds check is left in a loop.

use crate::stream::SCALAR;
use crate::table::{Contender, digest};
use crate::{Result, stencil, stream};
use rayon::prelude::*;

/// The fewest elements that are worth a task. A loop with no more stays on its caller's thread.
const TASK: usize = 1 << 13;

pub struct Stream {
    a: Vec<f64>,
    b: Vec<f64>,
    c: Vec<f64>,
    sum: f64,
}

impl Stream {
    pub fn new(n: usize) -> Self {
        let a = (0..n).map(stream::first_value).collect();
        Self { a, b: vec![0.0; n], c: vec![0.0; n], sum: 0.0 }
    }
}

impl Contender for Stream {
    fn run(&mut self, work: &str) -> Result<()> {
        let Self { a, b, c, sum } = self;
        match work {
            "copy" => (c, &*a).into_par_iter().with_min_len(TASK).for_each(|(c, a)| *c = *a),
            "mul" => (b, &*c).into_par_iter().with_min_len(TASK).for_each(|(b, c)| *b = SCALAR * c),
            "add" => {
                (c, &*a, &*b).into_par_iter().with_min_len(TASK).for_each(|(c, a, b)| *c = a + b)
            }
            "triad" => (a, &*b, &*c)
                .into_par_iter()
                .with_min_len(TASK)
                .for_each(|(a, b, c)| *a = b + SCALAR * c),
            _ => *sum = (&*a, &*b).into_par_iter().with_min_len(TASK).map(|(a, b)| a * b).sum(),
        }
        Ok(())
    }

    fn digest(&mut self, work: &str) -> Result<u64> {
        Ok(stream::result(work, [&self.a, &self.b, &self.c], self.sum))
    }
}

pub struct Stencil {
    n: usize,
    grid: Vec<f64>,
    next: Vec<f64>,
}

impl Stencil {
    pub fn new(n: usize) -> Self {
        Self { n, grid: (0..n * n).map(stencil::first_value).collect(), next: vec![0.0; n * n] }
    }
}

impl Contender for Stencil {
    fn run(&mut self, _: &str) -> Result<()> {
        inner_rows(&self.grid, &mut self.next, self.n).for_each(|row| row.for_each(drop));
        Ok(())
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        Ok(digest(self.next.len(), |k| self.next[k]))
    }
}

pub fn sweep(grid: &[f64], next: &mut [f64], n: usize) -> Result<f64> {
    Ok(inner_rows(grid, next, n).map(|row| row.fold(0.0, f64::max)).reduce(|| 0.0, f64::max))
}

/// For each row, an iterator that writes each point's average and gives its change.
fn inner_rows(
    grid: &[f64],
    next: &mut [f64],
    n: usize,
) -> impl ParallelIterator<Item = impl Iterator<Item = f64>> {
    let rows = next[n..(n - 1) * n].par_chunks_mut(n).enumerate();
    rows.with_min_len(TASK.div_ceil(n)).map(move |(j, next)| {
        let [above, row, below] = [j, j + 1, j + 2].map(|j| &grid[j * n..][..n]);
        let neighbours = row.windows(3).zip(&above[1..]).zip(&below[1..]);
        next[1..].iter_mut().zip(neighbours).map(|(next, ((row, above), below))| {
            *next = 0.25 * (row[0] + row[2] + above + below);
            (*next - row[1]).abs()
        })
    })
}
