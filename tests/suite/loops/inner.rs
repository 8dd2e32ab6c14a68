//! Loops with an inner sequential loop or a divided counter, whose iterations a GPU regroups.

use crate::support::{is_gpu, is_oclgrind, on_each_device, traced};

/// What the trace says when iterations are jammed.
const JAMMED: &str = "share the loads";

/// Rows and columns that no tile divides, and enough of them for a GPU to use tiles.
fn sizes() -> (usize, usize) {
    if is_gpu() && !is_oclgrind() { (1101, 1003) } else { (35, 67) }
}

/// Their sums round differently in any other order.
fn numbers(len: usize) -> Vec<f64> {
    (0..len).map(|k| 1.0 / (k % 1009 + 3) as f64).collect()
}

/// Checks `multiply(c, a, b, [rows, columns, depth])`, which adds a product to `c`. Gives its trace.
fn check_product(multiply: impl Fn(&mut [f64], &[f64], &[f64], [usize; 3])) -> String {
    let (m, n) = sizes();
    traced(|| {
        for (m, depth) in [(m, 19), (2, 3), (2, 0)] {
            let (a, b) = (numbers(m * depth), numbers(depth * n));
            let (mut c, mut expected) = (numbers(m * n), numbers(m * n));
            for (at, sum) in expected.iter_mut().enumerate() {
                (0..depth).for_each(|k| *sum += a[at / n * depth + k] * b[k * n + at % n]);
            }
            multiply(&mut c, &a, &b, [m, n, depth]);
            assert!(c == expected, "{m} by {depth} by {n}");
        }
    })
}

#[test]
fn a_product_that_updates_its_elements_is_exact_to_the_edges() {
    on_each_device(|| {
        let trace = check_product(|c, a, b, [m, n, depth]| {
            acc::parallel_loop!(
                collapse(2),
                for j in 0..n {
                    for i in 0..m {
                        for k in 0..depth {
                            c[i * n + j] += a[i * depth + k] * b[k * n + j];
                        }
                    }
                }
            )
            .unwrap()
        });
        assert_eq!(trace.contains(JAMMED), is_gpu());
    });
}

#[test]
fn so_is_one_that_shares_only_its_rows() {
    on_each_device(|| {
        let trace = check_product(|c, a, b, [_, n, depth]| {
            acc::parallel_loop!(for (i, row) in c.chunks_mut(n).enumerate() {
                for (j, sum) in row.iter_mut().enumerate() {
                    let own = a[i * depth..][..depth].iter().enumerate();
                    *sum = own.fold(*sum, |sum, (k, a)| sum + a * b[k * n + j]);
                }
            })
            .unwrap()
        });
        assert_eq!(trace.contains(JAMMED), is_gpu());
    });
}

#[test]
fn so_is_one_whose_sum_is_not_the_innermost_loop() {
    on_each_device(|| {
        let trace = check_product(|c, a, b, [m, n, depth]| {
            acc::parallel_loop!(for i in 0..m {
                for k in 0..depth {
                    let factor = a[i * depth + k];
                    for j in 0..n {
                        c[i * n + j] += factor * b[k * n + j];
                    }
                }
            })
            .unwrap()
        });
        assert_eq!(trace.contains(JAMMED), is_gpu());
    });
}

#[test]
fn so_is_one_with_a_vector_loop_around_a_while_loop() {
    on_each_device(|| {
        let trace = check_product(|c, a, b, [m, n, depth]| {
            acc::parallel_loop!(
                gang,
                for i in 0..m {
                    #[acc(loop, vector)]
                    for j in 0..n {
                        let mut k = 0;
                        while k < depth {
                            c[i * n + j] += a[i * depth + k] * b[k * n + j];
                            k += 1;
                        }
                    }
                }
            )
            .unwrap()
        });
        assert_eq!(trace.contains(JAMMED), is_gpu());
    });
}

#[test]
fn rows_keep_their_edges_and_their_branches() {
    on_each_device(|| {
        // At an edge of 1 the loop overwrites the first store.
        for (n, edge) in [(40, 0), (40, 1), (2, 0)] {
            let (from, mut to, mut expected) = (numbers(5 * n), vec![0.0; 5 * n], vec![0.0; 5 * n]);
            for j in [0, 1, 3, 4] {
                expected[j * n + edge] = 7.0;
                (j * n + 1..j * n + n - 1).for_each(|k| expected[k] = from[k - 1] + from[k + 1]);
                expected[j * n + n - 1] = from[j];
            }
            acc::parallel_loop!(for (j, row) in to.chunks_mut(n).enumerate() {
                if j != 2 {
                    row[edge] = 7.0;
                    for i in 1..n - 1 {
                        row[i] = from[j * n + i - 1] + from[j * n + i + 1];
                    }
                    row[n - 1] = from[j];
                }
            })
            .unwrap();
            assert_eq!(to, expected);
        }
    });
}

#[test]
fn so_is_one_that_divides_a_single_counter() {
    on_each_device(|| {
        let trace = check_product(|c, a, b, [_, n, depth]| {
            acc::parallel_loop!(for (at, sum) in c.iter_mut().enumerate() {
                let column = b.iter().skip(at % n).step_by(n);
                for (a, b) in a[at / n * depth..][..depth].iter().zip(column) {
                    *sum += a * b;
                }
            })
            .unwrap()
        });
        assert_eq!(trace.contains(JAMMED), is_gpu());
    });
}

#[test]
fn a_short_body_that_divides_its_counter_is_exact_with_or_without_whole_rows() {
    on_each_device(|| {
        for (len, n) in [(6 * 40, 40), (6 * 40 + 1, 40), (6 * 40, 3)] {
            let (from, mut to, mut total) = (numbers(len), vec![0.0; len], 0);
            let value = |k: usize| if (k / n).min(k % n) > 0 { from[k - n - 1] } else { 2.0 };
            acc::parallel_loop!(reduction(+: total), for k in 0..len {
                let (j, i) = (k / n, k % n);
                to[k] = if j > 0 && i > 0 { from[k - n - 1] } else { 2.0 };
                total += j * i;
            })
            .unwrap();
            assert_eq!(to, Vec::from_iter((0..len).map(value)));
            assert_eq!(total, (0..len).map(|k| k / n * (k % n)).sum::<usize>());
        }
    });
}

#[test]
fn a_group_shares_loads_that_some_trips_skip() {
    on_each_device(|| {
        // The trips that are skipped would be out of bounds.
        let (x, mut sums) = (numbers(130), numbers(131));
        let others = |i| (0..130).filter(move |&j| j != i);
        let pulled = |(i, &sum): (usize, &f64)| others(i).fold(sum, |sum, j| sum * 0.5 + x[j]);
        let expected: Vec<_> = sums.iter().enumerate().map(pulled).collect();
        let trace = traced(|| {
            acc::parallel_loop!(for i in 0..131 {
                for j in 0..257_usize {
                    if j != i && j < 130 {
                        sums[i] = sums[i] * 0.5 + x[j];
                    }
                }
            })
            .unwrap()
        });
        assert_eq!(sums, expected);
        assert_eq!(trace.contains("barrier"), is_gpu());
    });
}

#[test]
fn tiles_reduce_each_iteration_once_and_faults_stay_exact() {
    on_each_device(|| {
        let (m, n) = sizes();
        let (x, y): (Vec<_>, Vec<_>) = ((0..m as u64 * 17).collect(), (0..n as u64 * 17).collect());
        let matches = |y: &[u64]| {
            let mut total = 0_u64;
            acc::parallel_loop!(
                collapse(2),
                reduction(^: total),
                for i in 0..m {
                    for j in 0..n {
                        let mut hash = 1_u64;
                        for k in 0..17 {
                            hash = hash.wrapping_mul(0x1_0001) ^ x[17 * i + k] << 32 ^ y[17 * j + k];
                        }
                        total ^= hash.wrapping_mul(hash | 0x9e37);
                    }
                }
            )
            .unwrap();
            total
        };
        let hash = |at: usize| {
            let step = |hash: u64, k| {
                hash.wrapping_mul(0x1_0001) ^ x[at / n * 17 + k] << 32 ^ y[at % n * 17 + k]
            };
            (0..17).fold(1, step)
        };
        let expected = (0..m * n).map(hash).fold(0, |all, h| all ^ h.wrapping_mul(h | 0x9e37));
        let trace = traced(|| assert_eq!(matches(&y), expected));
        assert_eq!(trace.contains(JAMMED), is_gpu());
        let message = "index out of bounds: the len is 71 but the index is 71";
        assert_eq!(crate::oracle::outcome(|| matches(&y[..71])), Err(message.to_owned()));
    });
}

#[test]
fn an_inner_loop_whose_trips_meet_stays_in_sequence() {
    on_each_device(|| {
        // At a lag of 0 the trips keep apart.
        for lag in [0, 1, 0] {
            let (mut rows, mut expected) = (numbers(3 * 50), numbers(3 * 50));
            for at in (0..3 * 50).filter(|at| at % 50 > 0) {
                expected[at] += expected[at - lag];
            }
            acc::parallel_loop!(for i in 0..3 {
                for j in 1..50 {
                    rows[i * 50 + j] += rows[i * 50 + j - lag];
                }
            })
            .unwrap();
            assert_eq!(rows, expected);
        }
    });
}

#[test]
fn an_inner_loop_may_count_in_128_bits_from_below_zero() {
    crate::oracle::agree!({ let (x, mut sums) = (numbers(10), numbers(3)); } sums, [] for i in 0..3 {
        for k in -5_i128..5 {
            sums[i] += x[(k + 5) as usize];
        }
    });
}
