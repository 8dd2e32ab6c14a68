//! Soundness on random kernels. `ACC_TEST_KERNELS` sets how many.

use super::generator::{Sighting, generate};
use super::interpreter::{Stop, run};
use crate::kernel::passes::simplify::simplify;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) fn each_seed(mut test: impl FnMut(u64)) -> u64 {
    let count = std::env::var("ACC_TEST_KERNELS").map_or(1500, |count| count.parse().unwrap());
    for seed in 0..count {
        assert!(catch_unwind(AssertUnwindSafe(|| test(seed))).is_ok(), "seed {seed}");
    }
    count
}

#[test]
fn proofs_hold_when_every_iteration_is_run() {
    let (mut refused, mut writers) = (0, 0);
    let count = each_seed(|seed| {
        let mut runs = run(&generate(seed, Sighting::default()));
        let sighted = runs.swap_remove(seed as usize / 2 % runs.len());
        let mut case = generate(seed, sighted.sighting);
        if seed % 2 == 0 {
            simplify(&mut case.kernel);
        }
        match case.prove() {
            Ok(proof) => writers += u64::from(!proof.footprints[0].touched.is_empty()),
            Err(_) => refused += 1,
        }
    });
    // A generator whose kernels all fell on one side would test nothing.
    assert!(refused > count / 20 && writers > count / 20, "{refused} refused, {writers} accepted");
}

#[test]
fn simplifying_keeps_behaviour() {
    each_seed(|seed| {
        let mut case = generate(seed, Sighting::default());
        let before = run(&case);
        simplify(&mut case.kernel);
        for (before, after) in before.iter().zip(run(&case)) {
            // Removing an empty loop saves fuel.
            if before.stop == Some(Stop::OutOfFuel) {
                assert!(after.effects.starts_with(&before.effects));
            } else {
                assert_eq!((&before.effects, before.stop), (&after.effects, after.stop));
            }
        }
    });
}
