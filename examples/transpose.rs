//! Transposes a square matrix three ways: plainly, in tiles, and in tiles through local memory.
//!
//! `cargo run --release --example transpose [size]`

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

const REPEATS: u32 = 20;

/// Sets `b` to the transpose of `a`. Both have `n` rows of `n`.
type Transpose = fn(a: &[f64], b: &mut [f64], n: usize) -> acc::Result<()>;

pub(crate) const WAYS: [(&str, Transpose); 3] =
    [("plain", plain), ("tile", tiled), ("tile and cache", staged)];

/// Neighbouring iterations write neighbours, and read elements that are a row apart.
fn plain(a: &[f64], b: &mut [f64], n: usize) -> acc::Result<()> {
    acc::parallel_loop!(
        collapse(2),
        for j in 0..n {
            for i in 0..n {
                b[j * n + i] = a[i * n + j];
            }
        }
    )
}

/// What a tile reads of each row is still in the hardware's cache when it is needed.
fn tiled(a: &[f64], b: &mut [f64], n: usize) -> acc::Result<()> {
    acc::parallel_loop!(
        tile(32, 32),
        for j in 0..n {
            for i in 0..n {
                b[j * n + i] = a[i * n + j];
            }
        }
    )
}

/// A GPU reads each tile of `a` along its rows, into local memory.
fn staged(a: &[f64], b: &mut [f64], n: usize) -> acc::Result<()> {
    acc::parallel_loop!(
        tile(32, 32),
        cache(a[i * n + j]),
        for j in 0..n {
            for i in 0..n {
                b[j * n + i] = a[i * n + j];
            }
        }
    )
}

/// Checks one way against sequential Rust, and returns the bytes that it moves in a second.
pub(crate) fn measure(transpose: Transpose, n: usize, repeats: u32) -> Result<f64, Box<dyn Error>> {
    let (a, mut b) = (Vec::from_iter((1..=n * n).map(|k| k as f64)), vec![0.0; n * n]);
    let seconds = acc::data(|r| r.copyin(&a).copyout(&mut b)).run(|(a, b)| {
        // The first call compiles the loop.
        transpose(a, b, n)?;
        acc::wait_all()?;
        let start = Instant::now();
        (0..repeats).try_for_each(|_| transpose(a, b, n))?;
        acc::wait_all()?;
        Ok(start.elapsed().as_secs_f64())
    })?;
    match (0..n * n).find(|k| b[*k] != a[k % n * n + k / n]) {
        Some(k) => Err(format!("row {}, column {} is wrong", k / n, k % n).into()),
        None => Ok(2.0 * size_of_val(&a[..]) as f64 * f64::from(repeats) / seconds),
    }
}

fn run(n: usize) -> Result<(), Box<dyn Error>> {
    println!("Transposing {n} x {n} f64 on {}", acc::current_device()?);
    for (name, transpose) in WAYS {
        println!("{name:>15}: {:7.1} GB/s, verified", measure(transpose, n, REPEATS)? / 1e9);
    }
    Ok(())
}

fn main() -> ExitCode {
    let size = std::env::args().nth(1).map_or(Ok(4096), |size| size.trim().parse::<u16>());
    let Ok(size @ 1..) = size else {
        eprintln!("usage: transpose [size]\nthe size is the number of rows, from 1 to 65535");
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
