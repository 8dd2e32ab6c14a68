//! The clauses that tune a loop: `tile`, `cache`, `fast_math` and `name`.

mod cache;
mod examples;
mod nested_cache;
mod options;
mod tile;

use crate::support::traced;

/// Runs `test`. If that used a GPU, it must have said each of these things about `cache`.
#[track_caller]
fn on_a_gpu_says(reports: &[&str], test: impl FnOnce()) {
    let trace = traced(test);
    let said: Vec<_> = trace.lines().filter(|line| line.contains("`cache(")).collect();
    if crate::support::test_devices().iter().any(|device| device.kind() == acc::DeviceKind::Gpu) {
        for report in reports {
            assert!(said.iter().any(|line| line.contains(report)), "no {report:?} in {said:#?}");
        }
    }
}

/// Numbers that all differ, so that one from the wrong place shows.
fn numbers(len: usize) -> Vec<u64> {
    (0..len as u64).map(|k| k * k + 7 * k + 1).collect()
}

#[test]
fn compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/tiles/refused/*.rs");
}
