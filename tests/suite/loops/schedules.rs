//! However a device arranges a nest, its results and its fault are the sequential loop's.

use crate::oracle::{agree, outcome};
use crate::support::{is_simulated, on_each_device};

/// From one work-item, through grids that stride, to one that covers the nest.
const SIZES: [(usize, usize); 4] = [(1, 1), (2, 3), (5, 32), (1000, 256)];

#[test]
fn a_nest_whose_outer_loop_has_the_unit_stride_finds_the_earliest_fault() {
    let (nx, ny) = (37, 11);
    // In memory, and so for a work-item, each of these comes before the one ahead of it.
    let planted = [(3, 9), (4, 2), (35, 1), (36, 0)].map(|(i, j)| j * nx + i);
    for ((gangs, lanes), faults) in SIZES.into_iter().flat_map(|s| [0, 1, 2, 4].map(|n| (s, n))) {
        on_each_device(|| {
            let mut from: Vec<usize> = (0..nx * ny).rev().collect();
            planted[4 - faults..].iter().for_each(|&k| from[k] = 1000 + k);
            let (mut to, mut sum) = (vec![0; nx * ny], 0);
            let actual = outcome(|| {
                acc::parallel_loop!(collapse(2), num_gangs(gangs), vector_length(lanes), reduction(+: sum),
                    for i in 0..nx {
                        for j in 0..ny {
                            let k = j * nx + i;
                            assert!(from[k] < 1000, "at {i}, {j}");
                            to[k] += from[k] + 1;
                            sum += k;
                        }
                    }
                )
                .unwrap();
                (to, sum)
            });
            let all = nx * ny;
            let expected = match planted.get(4 - faults) {
                Some(k) => Err(format!("at {}, {}", k % nx, k / nx)),
                None => Ok(format!("{:?}", (Vec::from_iter((1..=all).rev()), all * (all - 1) / 2))),
            };
            assert_eq!(actual, expected);
        });
    }
}

#[test]
fn five_loops_in_a_shuffled_order_run_each_iteration_once() {
    for ((gangs, lanes), n) in SIZES.into_iter().zip([[3, 1, 4, 2, 5], [2, 7, 1, 3, 3]].repeat(2)) {
        let [na, nb, nc, nd, ne] = n;
        agree!({ let mut x = vec![0; n.iter().product()]; } x, [collapse(5), num_gangs(gangs), vector_length(lanes),]
            for c in 0..nc { for e in 0..ne { for a in 0..na { for d in 0..nd { for b in 0..nb {
                x[(((a * nb + b) * nc + c) * nd + d) * ne + e] += 1 + a + 10 * b + 100 * c + 1000 * d;
            }}}}}
        );
    }
}

#[test]
fn collapsed_inner_loops_find_their_positions_at_any_width() {
    on_each_device(|| {
        let sizes = [[3, 5, 7], [40, 1, 2], [2, 3, 1], [1, 2, 70], [4, 0, 3]];
        for ([na, nb, nc], lanes) in sizes.into_iter().flat_map(|n| [1, 4, 64].map(|l| (n, l))) {
            let (all, mut sums) = (na * nb * nc, [0; 2]);
            let mut x = vec![0; 2 * all];
            acc::parallel_loop!(
                gang,
                vector_length(lanes),
                for g in 0..2 {
                    let mut sum = 0;
                    #[acc(vector, collapse(3), reduction(+: sum))]
                    for a in 0..na {
                        for b in 0..nb {
                            for c in 0..nc {
                                x[g * all + (a * nb + b) * nc + c] += 1 + 10_000 * a + 100 * b + c;
                                sum += a + b + c;
                            }
                        }
                    }
                    sums[g] = sum;
                }
            )
            .unwrap();
            let digits = (0..all).map(|k| (k / (nb * nc), k / nc % nb, k % nc));
            let expected = digits.clone().map(|(a, b, c)| 1 + 10_000 * a + 100 * b + c);
            assert_eq!(x, expected.collect::<Vec<_>>().repeat(2));
            assert_eq!(sums, [digits.map(|(a, b, c)| a + b + c).sum::<usize>(); 2]);
        }
    });
}

/// Narrow groups are many, so that their partial results take each of the ways to the totals.
#[test]
fn any_number_of_groups_gives_the_same_totals_every_time() {
    on_each_device(|| {
        let is_simulated = is_simulated(&acc::current_device().unwrap());
        let large = if is_simulated { (90, 90, 2) } else { (1500, 1001, 2) };
        for (rows, columns, lanes) in [(1, 1, 1), (3, 5, 4), (9, 70, 32), (41, 33, 3), large] {
            let totals = || {
                let (mut count, mut sum, mut least) = (0_u64, 0.0_f32, i128::MAX);
                acc::parallel_loop!(
                    collapse(2), vector_length(lanes), reduction(+: count, sum), reduction(min: least),
                    for j in 0..rows {
                        for i in 0..columns {
                            count += (j * columns + i) as u64;
                            sum += 1.0 / (1 + i + j) as f32;
                            least = least.min(-((i + j) as i128) << 70);
                        }
                    }
                )
                .unwrap();
                (count, sum, least)
            };
            let (all, first) = ((rows * columns) as u64, totals());
            let terms = (0..rows).flat_map(|j| (0..columns).map(move |i| 1.0 / (1 + i + j) as f64));
            assert_eq!(first.0, all * (all - 1) / 2);
            assert!((f64::from(first.1) / terms.sum::<f64>() - 1.0).abs() < 1e-3);
            assert_eq!(first.2, -((rows + columns - 2) as i128) << 70);
            assert_eq!(totals(), first);
        }
    });
}

/// The totals bring word of the log, in place of a reading.
#[test]
fn a_reduction_raises_its_own_fault_and_an_earlier_loops() {
    on_each_device(|| {
        for n in [1, 600] {
            let x = acc::enter_data_copyin(vec![1_usize; n]).unwrap();
            let x = &x[..];
            for (first, second) in [(n, n), (n - 1, n), (n, n), (n, n - 1), (n, n)] {
                let earlier = outcome(|| {
                    let mut last = 0_usize;
                    acc::parallel_loop!(for i in 0..n {
                        assert!(x[i] * i != first, "first")
                    })
                    .unwrap();
                    acc::parallel_loop!(reduction(max: last), for i in 0..n { last = last.max(i) })
                        .unwrap();
                    last
                });
                assert_eq!(
                    earlier,
                    if first < n { Err("first".into()) } else { Ok((n - 1).to_string()) }
                );
                let own = outcome(|| {
                    let mut count = 0;
                    acc::parallel_loop!(reduction(+: count), for i in 0..n {
                        assert!(x[i] * i != second, "second");
                        count += 1;
                    })
                    .unwrap();
                    count
                });
                assert_eq!(own, if second < n { Err("second".into()) } else { Ok(n.to_string()) });
            }
        }
    });
}

/// Wide enough for whole batches of rows, and for lanes that wait for the start of a cache line.
#[test]
fn a_stencil_writes_just_its_window_in_either_layout() {
    on_each_device(|| {
        let is_simulated = is_simulated(&acc::current_device().unwrap());
        let (wide, long) = if is_simulated { (128, 39) } else { (1024, 1203) };
        let grid: Vec<_> = (0..wide * long).map(|k| (k * k % 1009) as u32).collect();
        for (nx, ny, sx, sy, edge) in [(wide, long, 1, wide, 1), (long, wide, wide, 1, 5)] {
            let (mut next, mut expected) = (vec![7; grid.len()], vec![7; grid.len()]);
            acc::parallel_loop!(
                collapse(2),
                for j in edge..ny - 1 {
                    for i in edge..nx - 1 {
                        let k = i * sx + j * sy;
                        next[k] = grid[k - sx]
                            + 2 * grid[k + sx]
                            + 3 * grid[k - sy]
                            + 4 * grid[k + sy]
                            + 5 * grid[k];
                    }
                }
            )
            .unwrap();
            for k in (edge..ny - 1).flat_map(|j| (edge..nx - 1).map(move |i| i * sx + j * sy)) {
                let around = [k - sx, k + sx, k - sy, k + sy, k];
                expected[k] = (1..).zip(around).map(|(weight, at)| weight * grid[at]).sum();
            }
            assert!(next == expected, "with strides of {sx} and {sy}");
        }
    });
}
