//! Atomics among workers and vector lanes.

use super::oracle::agree;
use super::sorted;
use crate::support::on_each_device;

#[test]
fn lanes_share_their_gangs_arrays_and_variables() {
    agree!({
        let (mut hist, mut rows) = (vec![0_u32; 8], vec![(0, 0.0, 0); 6]);
    } (hist, rows), [gang,]
        for row in 0..6 {
            let (mut own, mut count, mut sum, mut best) = ([0_u32; 8], row, 0.5, -1_i64);
            #[acc(vector)]
            for k in 0..100 + row {
                #[acc(atomic)] { own[k * k % 8] += 1; }
                #[acc(atomic)] { count += 1; }
                #[acc(atomic)] { sum += k as f64; }
                #[acc(atomic)] { best = best.max(k as i64 % 37); }
            }
            #[acc(vector)]
            for bin in 0..8 {
                #[acc(atomic)] { hist[bin] += own[bin]; }
            }
            count *= 2;
            rows[row] = (count, sum, best);
        }
    );
}

#[test]
fn lanes_share_their_gangs_private_data() {
    on_each_device(|| {
        let (mut own, mut count, mut y) = (vec![0.5; 3], 7, vec![0.0; 8]);
        acc::parallel_loop!(
            gang,
            independent,
            firstprivate(own, count),
            for row in 0..4 {
                #[acc(vector)]
                for k in 0..90 {
                    #[acc(atomic)]
                    {
                        own[k % 3] += (row * (k % 3)) as f64;
                    }
                    #[acc(atomic)]
                    {
                        count += 1;
                    }
                }
                own.swap(0, 2);
                (y[row ^ 1], y[4 + row]) = (own[0], count as f64);
            }
        )
        .unwrap();
        assert_eq!(y, [60.5, 0.5, 180.5, 120.5, 97.0, 97.0, 97.0, 97.0]);
    });
}

#[test]
fn tiles_that_stage_their_data_have_atomics() {
    agree!({ let (a, mut sums) = (Vec::from_iter((0..45 * 21).map(|k| (k % 9) as f64)), [0.0; 5]); } sums,
        [tile(8, 8), cache(a),]
        for j in 0..21 {
            for i in 1..45 {
                #[acc(atomic)] { sums[i % 5] += a[j * 45 + i] * a[j * 45 + i - 1]; }
            }
        }
    );
}

#[test]
#[allow(clippy::explicit_counter_loop)]
fn code_between_the_levels_makes_each_update_once() {
    on_each_device(|| {
        let (mut next, mut slots) = ([0_usize; 2], vec![[[0; 40]; 3]; 5]);
        acc::parallel_loop!(
            gang,
            for g in 0..5 {
                let gang = #[acc(atomic)]
                {
                    let old = next[0];
                    next[0] += 1;
                    old
                };
                let mut workers = 0;
                #[acc(worker)]
                for w in 0..3 {
                    let (worker, mut lanes);
                    lanes = 0;
                    #[acc(atomic)]
                    {
                        worker = workers;
                        workers += 1;
                    }
                    #[acc(vector)]
                    for v in 0..40 {
                        let lane;
                        #[acc(atomic)]
                        {
                            lane = lanes;
                            lanes += 1;
                        }
                        #[acc(atomic)]
                        {
                            next[1] += 1;
                        }
                        slots[g][w][v] = (gang * 3 + worker) * 40 + lane;
                    }
                }
            }
        )
        .unwrap();
        assert_eq!(next, [5, 600]);
        assert_eq!(sorted(slots.as_flattened().as_flattened()), Vec::from_iter(0..600));
    });
}
