//! 32-bit arithmetic.

use super::first_variant;
use crate::support::{is_gpu, on_each_device};

#[acc::routine]
fn index(i: usize, base: usize, shift: i64, by: usize) -> usize {
    let at = base.wrapping_add(i);
    let mut sum = at / by % 5 + (shift.wrapping_sub(i as i64) / 3).rem_euclid(7) as usize;
    for k in at..at.wrapping_add(i % 3) {
        sum += k.wrapping_mul(3) % by % 4;
    }
    sum
}

#[test]
fn a_launch_with_larger_numbers_does_not_run_the_narrow_kernel() {
    let edge = i32::MAX as usize;
    let later = [
        (edge - 9, 0, 3),
        (edge / 3 - 9, i64::from(i32::MIN) + 9, 7),
        (2 * edge, -5, 5),
        (usize::MAX - 9, 5, 11),
        (100, 1 << 40, usize::MAX),
        (7, -1, 3),
    ];
    on_each_device(|| {
        let table: Vec<_> = (100..120).collect();
        let launch = |(base, shift, by)| {
            let mut found = [0; 20];
            acc::parallel_loop!(for i in 0..20 {
                found[i] = table[index(i, base, shift, by)];
            })
            .unwrap();
            assert_eq!(found, std::array::from_fn(|i| table[index(i, base, shift, by)]), "{base}");
        };
        if let Some(source) = first_variant(|| launch((50, 40, 3))) {
            assert_eq!(source.contains(" / (uint)(int)v"), is_gpu(), "{source}");
        }
        later.into_iter().for_each(launch);
    });
}
