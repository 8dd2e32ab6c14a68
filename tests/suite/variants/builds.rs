//! When a loop is compiled again.

use super::first_variant;
use crate::support::{has_memory, is_opencl, isolated, on_each_device};

/// Sums windows of `n`. The proof takes a launch for `rounds` of those, though it ends after one.
fn windows(n: usize, rounds: u32) {
    let (x, mut sums): (Vec<u64>, _) = ((0..100).collect(), [0; 4]);
    acc::parallel_loop!(for i in 0..4 {
        for _ in 0..rounds {
            for k in 0..n {
                sums[i] += x[i + k];
            }
            if sums[i] < u64::MAX / 2 {
                break;
            }
        }
    })
    .unwrap();
    assert_eq!(sums, std::array::from_fn(|i| x[i..i + n].iter().sum::<u64>()));
}

#[test]
fn only_much_work_at_one_size_earns_a_build_and_only_three_times() {
    isolated(&[], || {
        on_each_device(|| {
            let (device, before) = (acc::current_device().unwrap(), acc::stats().compiles);
            let assert_builds = |later: u64| {
                let expected =
                    u64::from(has_memory(&device)) + later * u64::from(is_opencl(&device));
                assert_eq!(acc::stats().compiles - before, expected);
            };
            if let Some(source) = first_variant(|| windows(7, 1)) {
                assert!(source.contains(" = (7); ") || source.contains(" = 7UL; "), "{source}");
            }
            (0..80).for_each(|n| windows(n / 2, 1));
            (8..30).for_each(|n| windows(n, u32::MAX));
            assert_builds(0);
            for (n, later) in [(3, 1), (3, 1), (7, 1), (4, 2), (5, 3), (6, 3), (3, 3)] {
                (0..3).for_each(|_| windows(n, u32::MAX));
                assert_builds(later);
            }
        });
    });
}
