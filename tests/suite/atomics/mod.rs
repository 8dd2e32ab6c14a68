//! `atomic` and `independent`.

mod faults;
mod forms;
mod independent;
mod nested;
mod operators;
mod places;
mod types;

use crate::teams::oracle;

/// Iterations enough for several host threads, and few enough for a simulated GPU.
const N: usize = 2048;

fn sorted<T: PartialOrd + Clone>(values: &[T]) -> Vec<T> {
    let mut values = values.to_vec();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values
}

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/atomics/refused/*.rs");
}

#[path = "../../../examples/histogram.rs"]
#[allow(dead_code)]
mod example;

#[test]
fn the_histogram_example_verifies() {
    crate::support::on_each_device(|| assert!(example::verify(9000).unwrap()));
}
