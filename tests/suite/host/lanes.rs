//! Reductions in several accumulators.

use super::{agree, on_host, pool};

/// Around the number of accumulators, and enough for several chunks.
const LENGTHS: [usize; 8] = [1, 2, 3, 255, 256, 257, 1000, 40_001];

/// Whole numbers, whose sums are exact in any order.
fn numbers(n: usize) -> Vec<f64> {
    (0..n).map(|i| ((i * 7919 + 13) % 201) as f64 - 100.0).collect()
}

#[test]
fn every_term_counts_once_in_several_reductions_at_once() {
    for x in LENGTHS.map(numbers) {
        agree!(
            {
                let (mut sum, mut odd, mut most, mut least) = (0.5, 0.0_f32, f64::NAN, 7.0_f32);
                let (mut count, mut product, mut bins) = (3_u32, 1.0, [0.0; 2]);
            }
            (sum, odd, most, least, count, product, bins),
            [reduction(+: sum, odd, count, bins), reduction(max: most), reduction(min: least), reduction(*: product),]
            'items: for (i, &v) in x.iter().enumerate() {
                sum += v;
                product *= if i % 2 == 0 { 1024.0 } else { 1.0 / 1024.0 };
                bins[i % 2] += v;
                if i % 2 == 0 {
                    continue;
                }
                most = most.max(if i % 3 == 0 { f64::NAN } else { v });
                if (v as f32) < least {
                    least = v as f32;
                }
                for k in 0..3 {
                    odd -= v as f32;
                    count += 1;
                    if k == i % 4 {
                        continue 'items;
                    }
                }
            }
        )
        .unwrap();
    }
}

#[test]
fn a_nest_may_have_rows_of_any_length_or_tiles() {
    for (ny, nx) in [(3, 3), (900, 5), (5, 258), (40, 601)] {
        let a = numbers(ny * nx);
        macro_rules! sweep {
            ($($clauses:tt)*) => {
                agree!(
                    { let (mut next, mut err, mut sum) = (vec![0.0; ny * nx], 0.0_f64, 0.0); }
                    (next, err, sum),
                    [$($clauses)*, reduction(max: err), reduction(+: sum),]
                    for j in 1..ny - 1 {
                        for i in 1..nx - 1 {
                            let k = j * nx + i;
                            next[k] = 0.25 * (a[k - 1] + a[k + 1] + a[k - nx] + a[k + nx]);
                            err = err.max((next[k] - a[k]).abs());
                            sum += next[k];
                        }
                    }
                )
                .unwrap()
            };
        }
        sweep!(collapse(2));
        sweep!(tile(300, 4));
        sweep!(gang);
    }
}

#[test]
fn inner_loops_of_any_kind_count_every_term_once() {
    for x in LENGTHS.map(numbers) {
        let (n, last) = (x.len(), (x.len() % 200) as i8);
        agree!(
                    { let (mut sum, mut most, mut count, mut rows) = (0.5, -1e3_f32, 0_u64, 0.0); }
                    (sum, most, count, rows),
                    [reduction(+: sum, count, rows), reduction(max: most),]
                    'rows: for j in 0..5 {
                        rows += 1.0;
        sum -= 3.0;
                        'items: for i in j..n {
                            for d in 0..2 {
                                if (i + d) % 7 == 0 {
                                    continue 'items;
                                }
                                sum += x[i];
                            }
                            most = most.max(x[i] as f32 + i as f32);
                            count += 1;
                            if i == 300 && j == 1 {
                                continue 'rows;
                            }
                        }
                        for i in 0..n {
                            sum += if i == 260 { break } else { x[i] };
                        }
                        for small in last..i8::MAX {
                            sum += small as f64;
                        }
                        for _ in -3..n as i32 {
                            count += 1;
                        }
                    }
                )
        .unwrap();
    }
}

#[test]
fn no_accumulator_changes_the_sign_of_zero() {
    let x = [-0.0_f64; 300];
    let sum = agree!({ let mut sum = -0.0; } sum, [reduction(+: sum),] for v in &x {
        sum += v;
    });
    assert_eq!(sum.unwrap(), "-0.0");
}

#[test]
fn integer_parts_may_wrap_where_the_whole_does_not() {
    let x: Vec<i8> = (0..50_000).map(|i| if i % 2 == 0 { 100 } else { -100 }).collect();
    agree!({ let (mut sum, mut real) = (-20_i8, 0.0); } (sum, real), [reduction(+: sum, real),] for v in &x {
        sum += *v;
        real += *v as f64;
    })
    .unwrap();
}

/// Unless `short` is as long as `x`, its index has no proof.
fn dot(x: &[f32], short: &[f32]) -> u32 {
    let mut sum = 0.0;
    acc::parallel_loop!(reduction(+: sum), for i in 0..x.len() {
        sum += x[i] * if x[i] > 1.0 { short[i] } else { x[i] };
    })
    .unwrap();
    sum.to_bits()
}

#[test]
fn the_bits_depend_on_neither_the_threads_nor_the_version() {
    let x: Vec<f32> = (1..100_000).map(|i| (i as f32).sqrt().recip()).collect();
    let expected = on_host(|| dot(&x, &x));
    for threads in [1, 2, 5] {
        let bits = pool(threads).install(|| on_host(|| [dot(&x, &x), dot(&x, &x[..1])]));
        assert_eq!(bits, [expected; 2]);
    }
}

/// The order is in the source, so the width of the vectors plays no part.
#[test]
#[cfg(not(debug_assertions))]
fn one_chunk_sums_each_256th_term_and_then_halves() {
    let x: Vec<f32> = (1..2000).map(|i| (i as f32).sqrt().recip()).collect();
    let mut lanes = vec![0.0; 256];
    x.iter().enumerate().for_each(|(i, x)| lanes[i % 256] += x * x);
    while lanes.len() > 1 {
        let second = lanes.split_off(lanes.len() / 2);
        lanes.iter_mut().zip(second).for_each(|(a, b)| *a += b);
    }
    assert_ne!(lanes[0], x.iter().map(|x| x * x).sum::<f32>());
    assert_eq!(on_host(|| dot(&x, &x)), lanes[0].to_bits());

    let mut inner = 0.0;
    let nested = || {
        acc::parallel_loop!(reduction(+: inner), for _ in 0..1 {
            #[acc(vector, reduction(+: inner))]
            for i in 0..x.len() {
                inner += x[i] * x[i];
            }
        })
    };
    on_host(nested).unwrap();
    assert_eq!(inner, lanes[0]);
}
