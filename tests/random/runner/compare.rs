//! Runs the programs of one loop, and says where a device differs from sequential Rust.

use crate::data::{self, Given, ITERATIONS, Results};
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

/// A loop, whose iteration `i` runs the program with the seed `chosen[i]`.
type Loop = fn(given: &Given, chosen: &[u64], results: &mut Results) -> acc::Result<()>;

/// The seed of no program, for an iteration that does nothing.
const IDLE: u64 = u64::MAX;

/// How many of a program's different panics are tried on devices.
const PANICS_TRIED: usize = 4;

/// One launch, and what it must give.
struct Trial {
    chosen: Vec<u64>,
    expected: Result<Results, String>,
}

/// Compares each of `programs`, which are seeds and sources, and prints a line for each device.
pub fn batch(sequential: Loop, parallel: Loop, programs: &[(u64, &str)]) -> ExitCode {
    // Thousands of panics are expected, so only those from inside acc are shown.
    panic::set_hook(Box::new(|info| {
        if info.location().is_some_and(|at| at.file().starts_with("src")) {
            println!("{info}");
        }
    }));
    let devices = match panic::catch_unwind(crate::support::test_devices) {
        Ok(devices) => devices,
        Err(panic) => {
            println!("{}", message(&*panic));
            return ExitCode::FAILURE;
        }
    };
    let (mut differing, mut finished, mut faulting) = (vec![0; devices.len()], 0, 0);
    for &(seed, source) in programs {
        let (given, before) = data::for_seed(seed);
        let trials = trials(seed, |chosen| run(sequential, &given, chosen, &before));
        finished += trials[0].chosen.iter().filter(|&&chosen| chosen == seed).count();
        faulting += usize::from(trials.len() > 1);
        for (device, differing) in devices.iter().zip(&mut differing) {
            let found = trials.iter().find_map(|Trial { chosen, expected }| {
                let actual = acc::with_device(device, || run(parallel, &given, chosen, &before));
                difference(&given, expected, &actual)
            });
            if let Some(difference) = found {
                println!("seed {seed} differs on {device}: {difference}\n{source}\n");
                *differing += 1;
            }
        }
    }
    let (count, share) = (programs.len(), 100 * finished / (programs.len() * ITERATIONS));
    for (device, differing) in devices.iter().zip(&differing) {
        println!(
            "{count} programs, {differing} differ, {faulting} can panic, {share}% of inputs finish, on {device}"
        );
    }
    if differing.iter().all(|&count| count == 0) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// First every iteration that finishes. Then those again with one that panics, for each of some panics.
fn trials(seed: u64, sequential: impl Fn(&[u64]) -> Result<Results, String>) -> Vec<Trial> {
    let with = |chosen: &[u64], i: usize| {
        let mut chosen = chosen.to_vec();
        chosen[i] = seed;
        chosen
    };
    let (mut finishing, mut panics) = (vec![IDLE; ITERATIONS], BTreeMap::new());
    for (i, chosen) in finishing.iter_mut().enumerate() {
        match sequential(&with(&[IDLE; ITERATIONS], i)) {
            Ok(_) => *chosen = seed,
            // Messages that differ only in their numbers count as one.
            Err(text) => drop(panics.insert(text.replace(|c: char| c.is_ascii_digit(), ""), i)),
        }
    }
    let panicking = panics.values().take(PANICS_TRIED).map(|&i| with(&finishing, i));
    let launches = std::iter::once(finishing.clone()).chain(panicking);
    launches.map(|chosen| Trial { expected: sequential(&chosen), chosen }).collect()
}

fn run(code: Loop, given: &Given, chosen: &[u64], before: &Results) -> Result<Results, String> {
    let mut results = before.clone();
    match panic::catch_unwind(AssertUnwindSafe(|| code(given, chosen, &mut results))) {
        Ok(Ok(())) => Ok(results),
        Ok(Err(error)) => Err(format!("error: {error}")),
        Err(panic) => Err(format!("panic: {}", message(&*panic))),
    }
}

fn message(panic: &(dyn std::any::Any + Send)) -> &str {
    let literal = panic.downcast_ref::<&str>().copied();
    literal.or(panic.downcast_ref::<String>().map(String::as_str)).unwrap_or("no message")
}

/// Values are compared in their `Debug` form, which tells any two floats apart unless both are NaN.
fn difference(
    given: &Given,
    expected: &Result<Results, String>,
    actual: &Result<Results, String>,
) -> Option<String> {
    let contrast = |expected: String, actual: String| {
        (expected != actual).then(|| format!("\nexpected {expected}\n     got {actual}"))
    };
    let (Ok(expected), Ok(actual)) = (expected, actual) else {
        let ending = |outcome: &Result<_, String>| outcome.as_ref().err().cloned();
        let [expected, actual] =
            [expected, actual].map(|each| ending(each).unwrap_or("no panic".into()));
        return contrast(expected, actual);
    };
    let iteration = |results: &Results, i: usize| {
        format!("{:?}, cells {:?}", results.out[i], &results.cells[4 * i..][..4])
    };
    let in_iteration = (0..ITERATIONS).find_map(|i| {
        let contrast = contrast(iteration(expected, i), iteration(actual, i))?;
        Some(format!("iteration {i}\n   given {:?}{contrast}", given.inputs[i]))
    });
    in_iteration
        .or_else(|| contrast(format!("{:?}", expected.totals), format!("{:?}", actual.totals)))
}
