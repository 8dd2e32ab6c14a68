//! Jacobi iteration for Laplace's equation on a square grid whose first column is held at 1.
//!
//! `cargo run --release --example jacobi [size]`

use std::process::ExitCode;
use std::time::Instant;

pub(crate) const SWEEPS: usize = 1000;

/// Sets each inner point of `next` to the average of its neighbours, and returns the largest change.
pub(crate) fn sweep(grid: &[f64], next: &mut [f64], n: usize) -> acc::Result<f64> {
    let mut change = 0.0_f64;
    acc::parallel_loop!(collapse(2), present(grid, next), reduction(max: change),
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

/// Makes `sweeps` sweeps over an `n` by `n` grid, and reports the largest change of every hundredth.
pub(crate) fn solve(
    n: usize,
    sweeps: usize,
    mut report: impl FnMut(usize, f64),
) -> acc::Result<()> {
    let mut grid = vec![0.0; n * n];
    grid.iter_mut().step_by(n).for_each(|point| *point = 1.0);
    let mut next = vec![0.0; n * n];
    acc::data(|r| r.copy(&mut grid).create(&mut next)).run(|(mut grid, mut next)| {
        // No sweep writes the edges.
        acc::parallel_loop!(for k in 0..n * n {
            next[k] = grid[k];
        })?;
        for number in 0..sweeps {
            let change = sweep(grid, next, n)?;
            std::mem::swap(&mut grid, &mut next);
            if number % 100 == 0 {
                report(number, change);
            }
        }
        Ok(())
    })
}

fn run(n: usize) -> acc::Result<()> {
    println!("Jacobi iteration, {n} x {n} points, on {}", acc::current_device()?);
    let start = Instant::now();
    solve(n, SWEEPS, |number, change| println!("{number:5}, {change:.6}"))?;
    println!("total: {:.3} s", start.elapsed().as_secs_f64());
    Ok(())
}

fn main() -> ExitCode {
    let size = std::env::args().nth(1).map_or(Ok(4096), |size| size.trim().parse::<u16>());
    let Ok(size @ 3..) = size else {
        eprintln!(
            "usage: jacobi [size]\nthe size is the number of points on a side, from 3 to 65535"
        );
        return ExitCode::FAILURE;
    };
    run(size.into()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
