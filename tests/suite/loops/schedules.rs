//! However a device arranges a nest, its results and its fault are the sequential loop's.

use crate::oracle::{agree, outcome};
use crate::support::on_each_device;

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
