//! Teams together with atomics, private data, array reductions, `cache` and the other constructs.

use super::oracle::agree;
use super::{is_simulated, sizes};
use crate::support::on_each_device;

#[test]
fn atomics_count_once_at_each_level_and_in_each_kind_of_memory() {
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let (mut bins, mut scratch, mut out) = (vec![0_u64; 4], vec![0_u32; 5], vec![0; 3]); }
            (bins, out),
            [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes), private(scratch),]
            for block in 0..3 {
                let mut local = [0.0_f32; 2];
                #[acc(vector)]
                for k in 0..5 {
                    scratch[k] = block as u32;
                }
                #[acc(atomic)]
                {
                    bins[0] += 1;
                }
                #[acc(worker)]
                for row in 0..5 {
                    #[acc(atomic)]
                    {
                        scratch[row % 2] += 100;
                    }
                    #[acc(vector)]
                    for k in 0..7 * row {
                        #[acc(atomic)]
                        {
                            scratch[k % 5] += 1;
                        }
                        #[acc(atomic)]
                        {
                            local[k % 2] += k as f32;
                        }
                        #[acc(atomic)]
                        {
                            bins[1 + k % 3] += k as u64;
                        }
                    }
                }
                out[block] = scratch[0] * scratch[4] + scratch[1] + (local[0] - local[1]) as u32;
            }
        );
    }
}

#[test]
fn private_vectors_array_reductions_and_cache_in_one_loop() {
    let x: Vec<u64> = (0..5 * 37).map(|k| k * k % 23).collect();
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let (mut row, mut large, mut small) = (vec![0; 37], [1_u64; 23], [2_u64; 3]); }
            (large, small),
            [
                gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),
                private(row), reduction(+: large, small),
            ]
            for block in 0..5 {
                #[acc(vector, cache(x[block * 37..(block + 1) * 37]))]
                for k in 0..37 {
                    row[k] = x[block * 37 + 36 - k] + x[block * 37 + k];
                }
                large[block] += row[36];
                small[block % 3] += 1000;
                #[acc(worker, reduction(+: large, small))]
                for part in 0..3 {
                    let mut counts = [0_u64; 20];
                    #[acc(vector, reduction(+: counts, large))]
                    for k in 0..37 {
                        counts[row[36 - k] as usize % 20] += 1;
                        large[row[k] as usize % 23] += part as u64;
                    }
                    small[part] += counts[part + 2];
                    large[22] += counts[7];
                }
            }
        );
    }
}

/// Every gang writes what the others branch on. A team whose members disagreed would hang.
#[test]
fn a_wrong_independent_leaves_each_team_in_step() {
    on_each_device(|| {
        // A simulator would report the race, so there it has one gang.
        let (rows, cells) = (if is_simulated() { 1 } else { 3000 }, 3);
        for (gangs, workers, lanes) in sizes() {
            let (mut shared, mut agreed) = (vec![1_usize; cells], vec![false; rows]);
            acc::parallel_loop!(
                gang,
                independent,
                num_gangs(gangs),
                num_workers(workers),
                vector_length(lanes),
                for row in 0..rows {
                    let (seen, mut count) = (shared[row % cells], 0);
                    shared[(row + 1) % cells] = row % 5;
                    for _ in 0..seen {
                        #[acc(vector, reduction(+: count))]
                        for _ in 0..40 {
                            count += seen;
                        }
                    }
                    agreed[row] = count == 40 * seen * seen;
                }
            )
            .unwrap();
            assert!(agreed.iter().all(|&agreed| agreed));
        }
    });
}

#[test]
fn a_sequential_construct_keeps_its_order_and_shares_its_inner_loops() {
    const WIDTH: usize = 45;
    for lanes in [1, 8, 64] {
        agree!(
            { let (mut a, mut last): (Vec<u64>, _) = ((0..4 * WIDTH as u64).collect(), 0); }
            (a, last),
            [seq, vector_length(lanes),]
            for step in 1..4 {
                #[acc(vector)]
                for k in 0..WIDTH {
                    a[step * WIDTH + k] += a[step * WIDTH - 1 - k] + last;
                }
                last = a[step * WIDTH + 7];
            }
        );
    }
}
