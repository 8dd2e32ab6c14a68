//! The heat equation on several machines: one strip of the plate, and one device, for each MPI rank.

#![forbid(unsafe_code)]

mod plate;
mod strip;

use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;
use strip::Strip;

const USAGE: &str = "\
usage: heat [size [steps]] [--check]
  size      points on a side, from the number of ranks plus 2 up to 40000 (default 1024)
  steps     1 or more (default 500)
  --check   compare every bit of the result with one sequential process's";

struct Options {
    size: usize,
    steps: usize,
    check: bool,
}

impl Options {
    fn parse(ranks: usize) -> Option<Self> {
        let arguments = std::env::args_os().skip(1);
        let (checks, numbers): (Vec<_>, Vec<_>) = arguments.partition(|it| it == "--check");
        let mut numbers = numbers.iter().map(|number| number.to_str()?.trim().parse().ok());
        let size = numbers.next().unwrap_or(Some(1024))?;
        let steps = numbers.next().unwrap_or(Some(500))?;
        // MPI counts a message's elements in an `int`.
        let is_valid = (ranks + 2..=40_000).contains(&size) && steps > 0 && numbers.len() == 0;
        is_valid.then_some(Self { size, steps, check: !checks.is_empty() })
    }
}

fn main() -> ExitCode {
    // acc has threads of its own, and only this one calls MPI.
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let world = universe.world();
    let Some(options) = Options::parse(world.size() as usize) else {
        if world.rank() == 0 {
            eprintln!("{USAGE}");
        }
        return ExitCode::FAILURE;
    };
    if let Err(error) = run(&world, &options) {
        eprintln!("error on rank {}: {error}", world.rank());
        // The other ranks may be waiting for this one.
        world.abort(1);
    }
    ExitCode::SUCCESS
}

fn run(world: &SimpleCommunicator, options: &Options) -> Result<(), Box<dyn Error>> {
    let Options { size, steps, check } = *options;
    let (strip, is_root) = (Strip::new(world, size), world.rank() == 0);
    println!("rank {}: rows {:?} on {}", world.rank(), strip.rows(), acc::current_device()?);
    acc::init()?;
    world.barrier();

    let (started, mut last_change) = (Instant::now(), 0.0);
    let rows = strip.solve(steps, steps.div_ceil(5), |step, change| {
        last_change = change;
        if is_root {
            println!("step {step:6}: largest change {change:.9}");
        }
    })?;
    if is_root {
        println!("{size} x {size} points, {steps} steps: {:.3} s", started.elapsed().as_secs_f64());
    }

    if check && is_root {
        let others =
            (1..world.size()).flat_map(|rank| world.process_at_rank(rank).receive_vec::<f64>().0);
        compare(&rows.into_iter().chain(others).collect::<Vec<_>>(), last_change, options)?;
        println!("the field is bit for bit that of a single process");
    } else if check {
        world.process_at_rank(0).send(&rows[..]);
    }
    Ok(())
}

/// `field` is the plate without its first and last rows.
fn compare(
    field: &[f64],
    change: f64,
    &Options { size, steps, .. }: &Options,
) -> Result<(), String> {
    let (plate, expected_change) = plate::solve_alone(size, steps);
    let expected = &plate[size..plate.len() - size];
    if field.len() != expected.len() {
        return Err(format!("the ranks have {} points, not {}", field.len(), expected.len()));
    }
    if let Some(k) = (0..field.len()).find(|&k| field[k].to_bits() != expected[k].to_bits()) {
        let (row, column) = (k / size + 1, k % size);
        return Err(format!("row {row}, column {column} is {}, not {}", field[k], expected[k]));
    }
    if change.to_bits() != expected_change.to_bits() {
        return Err(format!("the last largest change is {change}, not {expected_change}"));
    }
    Ok(())
}
