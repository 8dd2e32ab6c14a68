//! The burner example on the device, transfers included, beside the same loop on all host cores.

#[path = "../../examples/burner"]
mod example {
    pub mod burn;
    pub mod corrector;
    pub mod history;
    pub mod lu;
    pub mod robertson;
    pub mod stepper;
}

use crate::heap::peak_during;
use crate::table::median;
use crate::{Options, Result, Section};
use example::burn::burn;
use example::robertson::{OUTPUT_TIMES, Robertson, distance_from_reference};
use example::stepper::Stepper;
use std::time::Instant;

pub const SECTION: Section =
    Section { name: "burner", unit: "cells", default_size: 1 << 20, needs_opencl: true, run };

/// On the device. The host, which takes seconds, gets one.
const MOST_ROUNDS: usize = 3;

fn run(options: &Options, count: usize) -> Result<()> {
    println!("On {}, and {} host threads.\n", acc::current_device()?, rayon::current_num_threads());
    println!("| cells | device | host | speed ratio | data | extra host memory |");
    println!("|--:|--:|--:|--:|--:|--:|");
    let network = Robertson::load()?;
    for count in [count.div_ceil(10), count] {
        let fresh = || (0..count).map(|index| network.cell(index)).collect::<Vec<_>>();
        let (mut expected, data) = peak_during(fresh);
        let host = acc::with_device(&acc::Device::host(), || time(&network, &mut expected))?;

        let mut cells = fresh();
        let (first, peak) = peak_during(|| time(&network, &mut cells));
        first?;
        let mut samples = Vec::new();
        for _ in 0..options.rounds.min(MOST_ROUNDS) {
            cells = fresh();
            samples.push(time(&network, &mut cells)?);
            if !cells.iter().zip(&expected).all(|(a, b)| (&a.y, a.steps) == (&b.y, b.steps)) {
                return Err("the device and the host differ".into());
            }
        }
        let device = median(samples).expect("there is a round");
        let (ratio, data, peak) = (host / device, data / 1_000_000, peak / 1_000_000);
        println!("| {count} | {device:.3} s | {host:.3} s | {ratio:.1} | {data} MB | {peak} MB |");
    }
    Ok(())
}

fn time(network: &Robertson, cells: &mut [Stepper]) -> Result<f64> {
    let start = Instant::now();
    let failures = burn(network, cells, &OUTPUT_TIMES, drop)?;
    let seconds = start.elapsed().as_secs_f64();
    match (failures, distance_from_reference(&cells[0].y)) {
        (0, ..1.0) => Ok(seconds),
        (_, error) => Err(format!("{failures} cells failed, and cell 0 is off by {error}").into()),
    }
}
