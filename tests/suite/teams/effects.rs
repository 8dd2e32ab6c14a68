//! The code between inner loops takes effect once, and in order with the loops.

use super::oracle::agree;
use super::{ragged, sizes};
use crate::support::{isolated, on_each_device, test_devices};

#[test]
fn a_gangs_stores_happen_once_and_its_lanes_see_them() {
    const WIDTH: usize = 37;
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let (mut a, mut b): (Vec<u64>, _) = ((0..5 * WIDTH as u64).collect(), vec![1_u64; 5]); }
            (a, b),
            [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),]
            for row in 0..5 {
                b[row] += a[row * WIDTH + 3];
                #[acc(vector)]
                for k in 0..WIDTH {
                    a[row * WIDTH + k] += b[row];
                }
                b[row] += a[row * WIDTH + WIDTH - 1];
                for k in 1..4 {
                    a[row * WIDTH + k] += a[row * WIDTH + k - 1];
                }
                let mut sum = 0;
                #[acc(vector, reduction(+: sum))]
                for k in 0..WIDTH {
                    sum += a[row * WIDTH + WIDTH - 1 - k] * k as u64;
                }
                a[row * WIDTH] = sum;
            }
        );
    }
}

#[test]
fn lanes_share_a_gangs_arrays_through_loops_and_early_exits() {
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let mut out = vec![0_u32; 6]; }
            out,
            [gang, collapse(2), num_gangs(gangs), num_workers(workers), vector_length(lanes),]
            for j in 0..2 {
                for i in 0..3 {
                    let row = j * 3 + i;
                    let (mut now, mut next) = ([row as u32; 19], [(0_u8, 0_u32); 19]);
                    let weights = [1, 2 + row as u32];
                    now[row] = 100;
                    if row == 4 {
                        continue;
                    }
                    let mut rounds = 0;
                    loop {
                        #[acc(vector)]
                        for k in 0..19 {
                            let mut own = [now[(k + 1) % 19], now[(k + 18) % 19]];
                            own[k % 2] *= weights[k % 2];
                            next[k] = (k as u8, own[0] + own[1]);
                        }
                        rounds += 1;
                        if next[row + 1].1 > 1000 || rounds == 3 {
                            break;
                        }
                        #[acc(vector)]
                        for k in 0..19 {
                            now[k] = next[18 - k].1 + next[(k + 5) % 19].0 as u32;
                        }
                    }
                    out[j * 3 + i] = now[18] + next[0].1 + next[11].1 * rounds;
                }
            }
        );
    }
}

/// Adds to each of the first `n` elements the one before it, and returns the last.
#[acc::routine(max_depth = 4)]
fn accumulate(a: &mut [u64], n: usize) -> u64 {
    if n > 1 {
        let before = accumulate(a, n - 1);
        a[n - 1] += before;
    }
    a[n - 1]
}

#[test]
fn a_recursive_routine_serves_a_gang_and_a_lane() {
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let mut a: Vec<u64> = (0..3 * 27).collect(); }
            a,
            [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),]
            for row in a.chunks_mut(27) {
                let first = accumulate(&mut row[2..6], 4);
                #[acc(vector)]
                for k in 0..9 {
                    let mut own = [row[3 * k], row[3 * k + 1], row[3 * k + 2]];
                    row[3 * k + 1] = accumulate(&mut own, 1 + (first as usize + k) % 3);
                }
                _ = accumulate(&mut row[22..26], 4);
            }
        );
    }
}

#[test]
fn prints_come_once_and_in_order() {
    let (printed, _) = isolated(&[], || {
        for device in test_devices().iter().filter(|&device| crate::support::is_opencl(device)) {
            acc::with_device(device, || {
                acc::parallel_loop!(
                    gang,
                    for row in 0..2 {
                        let mut sum = 0;
                        #[acc(vector, reduction(+: sum))]
                        for k in 0..10 {
                            sum += k + row;
                        }
                        println!("<{sum}");
                        #[acc(vector)]
                        for k in 0..40 {
                            if k % 19 == 1 {
                                println!("<{row} {k}");
                            }
                        }
                    }
                )
                .unwrap();
                acc::wait_all().unwrap();
            });
        }
    });
    let lines: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once('<')?.1)).collect();
    let devices = test_devices().into_iter().filter(crate::support::is_opencl).count();
    assert_eq!(lines, ["45", "0 1", "0 20", "0 39", "55", "1 1", "1 20", "1 39"].repeat(devices));
}

#[test]
fn a_loop_whose_array_is_too_large_to_share_runs_in_sequence_and_says_so() {
    let (log, _) = isolated(&[], || {
        tracing_subscriber::fmt().init();
        agree!(
            { let mut out = [0_u64; 2]; }
            out,
            [gang, vector_length(2),]
            for row in 0..2 {
                let (mut large, mut small) = ([0_u128; 4000], [0_u64; 5]);
                #[acc(vector)]
                for k in 0..5 {
                    large[k] = (k + row) as u128;
                }
                #[acc(vector)]
                for k in 0..5 {
                    small[k] = large[4 - k] as u64 + 1;
                }
                out[row] = small[0] * 10 + small[3];
            }
        );
    });
    let gpus = test_devices().into_iter().filter(|device| device.kind() == acc::DeviceKind::Gpu);
    assert_eq!(log.matches("do not fit in local memory").count(), gpus.count(), "{log}");
}

#[test]
fn the_default_sizes_serve_few_gangs_and_many() {
    let starts = ragged();
    on_each_device(|| {
        for rows in [1, if super::is_simulated() { 21 } else { 20_011 }] {
            let span = |row: usize| (row + 2) % (starts.len() - 1);
            let spans: Vec<_> = (0..rows).map(|r| (starts[span(r)], starts[span(r) + 1])).collect();
            let mut sums = vec![7; rows];
            acc::parallel_loop!(for row in 0..rows {
                let mut sum = 0;
                #[acc(vector, reduction(+: sum))]
                for k in spans[row].0..spans[row].1 {
                    sum += k;
                }
                sums[row] += sum;
            })
            .unwrap();
            let expected = spans.iter().map(|&(start, end)| 7 + (start..end).sum::<usize>());
            assert_eq!(sums, expected.collect::<Vec<_>>());
        }
    });
}
