//! A stiff reaction network in every cell of a grid, each with an implicit integrator of its own.
//!
//! `cargo run --release --example burner [cells]`

mod burn;
mod corrector;
mod history;
mod lu;
mod robertson;
mod stepper;

use robertson::{OUTPUT_TIMES, REFERENCE, Robertson};
use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// A run shows its progress once it has taken this long.
const PATIENCE: Duration = Duration::from_secs(1);

fn run(count: usize) -> Result<(), Box<dyn Error>> {
    println!("Robertson's reactions in {count} cells, on {}", acc::current_device()?);
    let network = Robertson::load()?;
    let mut cells = Vec::new();
    cells.try_reserve_exact(count)?;
    cells.extend((0..count).map(|index| network.cell(index)));

    let (start, mut reached) = (Instant::now(), 0);
    let failures = burn::burn(&network, &mut cells, &OUTPUT_TIMES, |t| {
        reached += 1;
        let (outputs, elapsed) = (OUTPUT_TIMES.len(), start.elapsed());
        if elapsed > PATIENCE {
            eprintln!("  t = {t:e}, output {reached} of {outputs}, after {elapsed:.1?}");
        }
    })?;
    let seconds = start.elapsed().as_secs_f64();
    let steps: u64 = cells.iter().map(|cell| u64::from(cell.steps)).sum();
    println!("{steps} steps in {seconds:.3} s, and {failures} cells failed");
    if let Some((index, why)) = cells.iter().enumerate().find_map(|(i, c)| Some((i, c.failure?))) {
        return Err(format!("cell {index} failed: {why:?}").into());
    }

    let drift = (cells.iter().enumerate())
        .map(|(index, cell)| (cell.y.iter().sum::<f64>() - robertson::mass(index)).abs())
        .fold(0.0, f64::max);
    println!("largest change in a cell's mass: {drift:.1e}");
    println!("{:>4}{:>16}{:>16}", "", "cell 0", "reference");
    for ((name, y), expected) in ["A", "B", "C"].iter().zip(&cells[0].y).zip(REFERENCE) {
        println!("{name:>4}{y:>16.7e}{expected:>16.7e}");
    }
    let distance = robertson::distance_from_reference(&cells[0].y);
    if distance < 1.0 {
        println!("weighted error {distance:.3}, below 1: passed");
        Ok(())
    } else {
        Err(format!("the weighted error is {distance:.3}, and must be below 1").into())
    }
}

fn main() -> ExitCode {
    let count = std::env::args().nth(1).map_or(Ok(100_000), |count| count.trim().parse());
    let Ok(count @ 1..) = count else {
        eprintln!("usage: burner [cells]\nthe number of cells is a whole number from 1 up");
        return ExitCode::FAILURE;
    };
    run(count).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
