//! Reductions over lanes, and the construct's own.

use super::oracle::agree;
use super::{ragged, sizes};
use crate::support::{is_gpu, on_each_device};

#[test]
fn every_operator_counts_the_value_from_before_the_loop_once() {
    let starts = ragged();
    let rows = starts.len() - 1;
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let mut out = vec![(0.0, 0.0, 0, 0, 0, 0, false); rows]; }
            out,
            [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),]
            for row in 0..rows {
                let (mut sum, mut product, mut least) = (0.5_f64, 3.0_f32, 40_i16);
                let (mut wide, mut bits, mut most, mut all) = (1_i128 << 70, 5_u8, 0_u64, true);
                #[acc(vector, reduction(+: sum, wide), reduction(*: product), reduction(min: least))]
                #[acc(reduction(^: bits), reduction(max: most), reduction(&&: all))]
                for k in starts[row]..starts[row + 1] {
                    sum += k as f64;
                    product *= if k % 29 == 3 { -2.0 } else { 1.0 };
                    least = least.min((k * 37 % 101) as i16 - 30);
                    wide += (k as i128 - 20) << 62;
                    bits ^= k as u8;
                    if k as u64 * 7 % 97 > most {
                        most = k as u64 * 7 % 97;
                    }
                    all = all && k % 40 != 20;
                }
                out[row] = (sum, product, least, wide, bits, most, all);
            }
        );
    }
}

#[test]
fn a_range_may_reach_the_end_of_its_type_or_run_backwards() {
    for (_, _, lanes) in sizes() {
        agree!(
            { let (ends, mut out) = ([i8::MAX, -128, -100], [0_i64; 3]); }
            out,
            [gang, vector_length(lanes),]
            for row in 0..3 {
                let mut sum = 0_i64;
                #[acc(vector, reduction(+: sum))]
                for k in -110..ends[row] {
                    sum += k as i64 * k as i64;
                }
                #[acc(vector, reduction(+: sum))]
                for k in u64::MAX - 3 * row as u64..u64::MAX {
                    sum += (k % 1000) as i64;
                }
                out[row] = sum;
            }
        );
    }
}

#[test]
fn the_constructs_reductions_count_a_gangs_update_once() {
    let starts = ragged();
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let (mut count, mut product, mut most) = (100_u64, 3.0_f64, -1_i32); }
            (count, product, most),
            [
                gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),
                reduction(+: count), reduction(*: product), reduction(max: most),
            ]
            for row in 0..starts.len() - 1 {
                count += 1_000_000;
                #[acc(vector, reduction(+: count), reduction(max: most))]
                for k in starts[row]..starts[row + 1] {
                    count += k as u64;
                    most = most.max((k * 31 % 211) as i32);
                }
                product *= 2.0;
                if row as i32 * 10 > most {
                    most = row as i32 * 10;
                }
            }
        );
    }
}

/// A float sum's rounding shows how many lanes made it, and in what order they were combined.
#[test]
fn a_gpu_uses_the_lanes_that_were_asked_for_in_a_fixed_order() {
    let mut random = fastrand::Rng::with_seed(1);
    let terms: Vec<f32> = (0..300).map(|_| random.f32() * 10_f32.powi(random.i32(0..6))).collect();
    let in_lanes = |lanes: usize| {
        let part = |lane| terms.iter().skip(lane).step_by(lanes).sum::<f32>();
        let mut parts: Vec<_> = (0..lanes).map(part).collect();
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| pair[0] + pair[1]).collect();
        }
        parts[0]
    };
    on_each_device(|| {
        for lanes in [1, 4, 32, 64, 256] {
            let mut sums = [0.0_f32; 2];
            acc::parallel_loop!(
                gang,
                vector_length(lanes),
                for row in 0..2 {
                    let mut sum = 0.0;
                    #[acc(vector, reduction(+: sum))]
                    for k in 0..terms.len() {
                        sum += terms[k];
                    }
                    sums[row] = sum;
                }
            )
            .unwrap();
            assert_eq!(sums, [in_lanes(if is_gpu() { lanes } else { 1 }); 2], "{lanes} lanes");
        }
    });
}
