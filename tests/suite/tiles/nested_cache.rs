//! `cache` on a nested loop or a block.

use super::{numbers, on_a_gpu_says};
use crate::support::on_each_device;

fn points(n: usize) -> Vec<[u64; 3]> {
    numbers(3 * n).as_chunks().0.to_vec()
}

/// What every form of the n-body loop computes.
fn all_pairs(pos: &[[u64; 3]]) -> Vec<u64> {
    pos.iter().map(|p| pos.iter().map(|q| (q[0] ^ p[1]) + q[2]).sum()).collect()
}

#[test]
fn blocks_of_an_inner_loop_are_staged() {
    const B: usize = 16;
    let reports = [
        "`cache(pos[jb..end])` is staged: 16 of 16",
        "`cache(pos[at..at + B])` is staged: 16 of 16",
        "`cache(block)` is staged: 16 of 16",
        "`cache(pos[j])` is staged: 16 of 16",
    ];
    on_a_gpu_says(&reports, || {
        on_each_device(|| {
            let (n, pos) = (37, points(37));
            let mut sums = vec![[0; 4]; n];
            acc::parallel_loop!(
                vector_length(8),
                for i in 0..n {
                    let mut sum = [0; 4];
                    for jb in (0..n).step_by(B) {
                        let end = (jb + B).min(n);
                        #[acc(cache(pos[jb..end]))]
                        for j in jb..end {
                            sum[0] += (pos[j][0] ^ pos[i][1]) + pos[j][2];
                        }
                        #[acc(seq, cache(pos[j]))]
                        for j in jb..end {
                            sum[1] += (pos[j][0] ^ pos[i][1]) + pos[j][2];
                        }
                    }
                    let mut at = 0;
                    while at < n {
                        #[acc(cache(pos[at..at + B]))]
                        {
                            for q in &pos[at..n.min(at + B)] {
                                sum[2] += (q[0] ^ pos[i][1]) + q[2];
                            }
                        }
                        at += B;
                    }
                    sum[3] = by_blocks(&pos, pos[i][1]);
                    sums[i] = sum;
                }
            )
            .unwrap();
            assert_eq!(sums, Vec::from_iter(all_pairs(&pos).into_iter().map(|sum| [sum; 4])));
        });
    });

    #[acc::routine]
    fn by_blocks(pos: &[[u64; 3]], own: u64) -> u64 {
        let mut sum = 0;
        for block in pos.chunks(B) {
            #[acc(cache(block))]
            for q in block {
                sum += (q[0] ^ own) + q[2];
            }
        }
        sum
    }
}

#[test]
fn a_gang_stages_its_own_range() {
    let reports = [
        "`cache(pos[jb..end])` is staged: 16 of 16",
        "`cache(val[start[i]..start[i + 1]])` is staged",
        "`cache(near[k..k + 2])` is staged",
    ];
    on_a_gpu_says(&reports, || {
        on_each_device(|| {
            let (n, pos, val, near) = (19, points(19), numbers(19 * 19), numbers(19 * 19 + 1));
            let start: Vec<_> = (0..=n).map(|row| row * row).collect();
            for lanes in [4, 16] {
                let mut sums = vec![(0, 0); n];
                acc::parallel_loop!(gang, vector_length(lanes), num_gangs(5), for i in 0..n {
                    let (mut sum, mut row) = (0, 0);
                    for jb in (0..n).step_by(16) {
                        let end = (jb + 16).min(n);
                        #[acc(vector, reduction(+: sum), cache(pos[jb..end]))]
                        for j in jb..end {
                            sum += (pos[j][0] ^ pos[i][1]) + pos[j][2];
                        }
                    }
                    #[acc(vector, reduction(+: row), cache(val[start[i]..start[i + 1]], near[k..k + 2]))]
                    for k in start[i]..start[i + 1] {
                        row += val[k] * (near[k + 1] - near[k]);
                    }
                    sums[i] = (sum, row);
                })
                .unwrap();
                let term = |k: usize| val[k] * (near[k + 1] - near[k]);
                let rows = start.windows(2).map(|row| (row[0]..row[1]).map(term).sum());
                assert_eq!(sums, Vec::from_iter(all_pairs(&pos).into_iter().zip(rows)));
            }
        });
    });
}

#[test]
fn a_tiled_product_stages_both_factors() {
    let reports = [
        "`cache(a[i * N + kb..i * N + kb + 4])` is staged: 16 of 16",
        "`cache(b[kb..kb + 4][j])` is staged: 16 of 16",
    ];
    on_a_gpu_says(&reports, || {
        on_each_device(|| {
            const N: usize = 14;
            let (a, b, mut c) = (
                numbers(N * N),
                numbers(N * N + 5)[5..].as_chunks::<N>().0.to_vec(),
                vec![0; N * N],
            );
            acc::parallel_loop!(
                tile(4, 4),
                for i in 0..N {
                    for j in 0..N {
                        for kb in (0..N).step_by(4) {
                            #[acc(cache(a[i * N + kb..i * N + kb + 4], b[kb..kb + 4][j]))]
                            for k in kb..N.min(kb + 4) {
                                c[i * N + j] += a[i * N + k] * b[k][j];
                            }
                        }
                    }
                }
            )
            .unwrap();
            let product = |at: usize| (0..N).map(|k| a[at / N * N + k] * b[k][at % N]).sum::<u64>();
            assert_eq!(c, Vec::from_iter((0..N * N).map(product)));
        });
    });
}

#[test]
fn lanes_that_part_ways_still_meet_at_the_barriers() {
    #[acc::routine]
    fn wander(i: usize, a: &[u64], bad: usize) -> u64 {
        let mut sum = 0;
        'blocks: for block in i % 3..i % 7 {
            if (i + block) % 5 == 4 {
                continue;
            } else if i % 2 != 1 {
                #[acc(cache(a[block * 8..block * 8 + 8]))]
                for k in 0..8 {
                    assert!(i < bad || k != 1, "{i} faults in block {block}");
                    sum += a[block * 8 + k];
                    if sum % 11 == 0 {
                        break 'blocks;
                    } else if sum % 13 == 0 {
                        continue 'blocks;
                    }
                }
            } else {
                let mut at = block;
                loop {
                    #[acc(cache(a[at..at + 9]))]
                    let step = a[at + i % 12];
                    if step % 17 == 9 {
                        return sum + 1_000_000;
                    }
                    (sum, at) = (sum + step, at + 9 + i % 4);
                    if at > 40 {
                        break;
                    }
                }
            }
            sum *= 3;
        }
        sum
    }
    on_a_gpu_says(
        &["`cache(a[block * 8..block * 8 + 8])` is staged", "`cache(a[at..at + 9])` is staged"],
        || {
            for bad in [1000, 44] {
                let check = |a: &[u64]| (0..75).map(|i| wander(i, a, bad)).collect::<Vec<_>>();
                let expected = crate::oracle::outcome(|| check(&numbers(60)));
                assert_eq!(expected.is_err(), bad == 44);
                on_each_device(|| {
                    let actual = crate::oracle::outcome(|| {
                        let (a, mut out) = (numbers(60), vec![0; 75]);
                        acc::parallel_loop!(
                            vector_length(13),
                            num_gangs(2),
                            for i in 0..75 {
                                out[i] = wander(i, &a, bad);
                            }
                        )
                        .unwrap();
                        out
                    });
                    assert_eq!(actual, expected);
                });
            }
        },
    );
}

#[test]
fn a_range_that_a_group_cannot_share_is_left_in_global_memory() {
    let reports = [
        "`cache(a[at[i]..at[i] + 2])` is not staged: each lane has a range of its own",
        "`cache(a[k * 20])` is not staged: its range is empty, or the loop would read little",
        "`cache(own)` is not staged: it is not part of a slice",
    ];
    on_a_gpu_says(&reports, || {
        on_each_device(|| {
            let (a, at, mut out) = (numbers(200), [90, 3, 150, 7], [0; 4]);
            acc::parallel_loop!(for i in 0..4 {
                let own = [1, 2];
                #[acc(cache(a[at[i]..at[i] + 2], own))]
                let mut sum = a[at[i] + 1] * own[i % 2];
                #[acc(cache(a[k * 20]))]
                for k in 0..10 {
                    sum += a[k * 20];
                }
                out[i] = sum;
            })
            .unwrap();
            let column: u64 = a.iter().step_by(20).sum();
            assert_eq!(out, [a[91], 2 * a[4], a[151], 2 * a[8]].map(|first| first + column));
        });
    });
}
