//! The CG kernel of the NAS Parallel Benchmarks: an eigenvalue of a large sparse symmetric matrix.
//!
//! `cargo run --release --example nas_cg [S | W | A | B]`

mod class;
mod generate;
mod matrix;
mod solve;

use class::{CLASSES, Class};
use std::process::ExitCode;
use std::time::Instant;

/// Returns whether the result is the published one.
fn run(class: &Class) -> acc::Result<bool> {
    let (device, matrix) = (acc::current_device()?, generate::generate(class));
    let (name, order, elements) = (class.name, class.order, matrix.values.len());
    println!("NAS CG, class {name}: {order} rows, {elements} elements, on {device}");

    // As the benchmark allows, one step is left out of the time. It compiles the loops.
    solve::inverse_iteration(&matrix, &Class { steps: 1, ..*class })?;
    let start = Instant::now();
    let estimates = solve::inverse_iteration(&matrix, class)?;
    let seconds = start.elapsed().as_secs_f64();

    println!("step    residual             zeta");
    for (step, estimate) in (1..).zip(&estimates) {
        println!("{step:4}  {:10.3e}  {:15.12}", estimate.residual, estimate.zeta);
    }
    let verified = estimates.last().is_some_and(|last| class.verifies(last.zeta));
    let verdict = if verified { "verified" } else { "NOT verified" };
    println!("{verdict}: the published zeta is {}\ntotal: {seconds:.3} s", class.zeta);
    Ok(verified)
}

fn main() -> ExitCode {
    let name = std::env::args().nth(1).unwrap_or_else(|| "S".to_owned());
    let Some(class) = CLASSES.iter().find(|class| class.name.eq_ignore_ascii_case(name.trim()))
    else {
        eprintln!("usage: nas_cg [class]\nthe classes are S, W, A and B, from smallest to largest");
        return ExitCode::FAILURE;
    };
    match run(class) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
