//! `cache` on a construct.

use super::{numbers, on_a_gpu_says};
use crate::oracle::agree;
use crate::support::on_each_device;

#[test]
fn stencils_stage_the_union_of_their_windows() {
    let reports = [
        "`cache(a[i - 1..i + 2])` is staged: 18 of 18",
        "`cache(b[i - 2..=i + 2])` is staged: 20 of 20",
        "`cache(w)` is staged: 5 of 5",
        "`cache(c[n - 1 - i])` is staged: 16 of 16",
    ];
    on_a_gpu_says(&reports, || {
        for (n, gangs) in [(70, 100), (70, 2), (1, 1)] {
            agree!({
                let (a, b, c, w) = (numbers(n), numbers(n + 9), numbers(n), [3, 5, 7, 11, 13]);
                let (mut out, mut sum) = (vec![0; n], 0);
            } (out, sum), [
                cache(a[i - 1..i + 2], b[i - 2..=i + 2], w), cache(c[n - 1 - i]),
                vector_length(16), num_gangs(gangs), reduction(+: sum),
            ] for i in 0..n {
                if i % 16 == 0 || i + 1 == n {
                    continue;
                }
                // The last is outside its window.
                out[i] = a[i - 1] + 2 * a[i] + 3 * a[i + 1] + c[n - 1 - i] + a[i * 7 % n];
                for k in 0..5 {
                    out[i] += w[k] * b[i + k - 1];
                }
                sum += out[i];
            });
        }
    });
}

#[test]
fn tiles_stage_rows_that_are_far_apart() {
    let reports = ["`cache(a[i * m + j])` is staged: 1024 of 1024"];
    on_a_gpu_says(&reports, || {
        for (inner, outer, gangs) in [(32, 32, 99), (8, 4, 1), (5, 3, 4), (1000, 1000, 9)] {
            agree!({ let (m, n) = (38, 35); let (a, mut b) = (numbers(m * n), vec![0; m * n]); } b,
                [tile(inner, outer), num_gangs(gangs), cache(a[i * m + j]),]
                for j in 0..m { for i in 0..n { b[j * n + i] = a[i * m + j]; } });
        }
    });
}

#[test]
fn boxes_of_rows_and_arrays_are_staged() {
    let reports = [
        "`cache(rows[j - 1..j + 2][i - 1..=i + 1])` is staged: 60 of 60",
        "`cache(grid[k][i][j])` is staged: 32 of 32",
        "`cache(rows2[j])` is staged",
    ];
    on_a_gpu_says(&reports, || {
        agree!({
            let rows: Vec<_> = (0..11).map(|j| numbers(40 + j)[j..21 + j + j % 3].to_vec()).collect();
            let rows2: Vec<_> = (0..11).map(|j| numbers(9)[j % 5..][..4].to_vec()).collect();
            let grid: [[[u8; 10]; 20]; 2] = [0, 1].map(|k| std::array::from_fn(|i| std::array::from_fn(|j| (k + i * 11 + j) as u8)));
            let mut out = vec![0; 2 * 11 * 21];
        } out, [collapse(3), tile(8, 4), cache(rows[j - 1..j + 2][i - 1..=i + 1], grid[k][i][j], rows2[j]),]
        for k in 0..2 { for j in 1..10 { for i in 1..20 {
            let around = rows[j - 1][i] + 2 * rows[j + 1][i] + 3 * rows[j][i - 1] + 5 * rows[j][i + 1];
            out[(k * 11 + j) * 21 + i] = around + u64::from(grid[k][i][j]) + rows2[j][i % 4];
        } } });
    });
}

#[derive(acc::DeepCopy, Clone, Debug)]
struct Particle {
    is_live: bool,
    at: [f64; 3],
    charge: Option<i16>,
    id: u128,
    seen: u32,
}

#[test]
fn fields_and_structs_are_staged_but_for_what_the_loop_writes() {
    struct Model {
        weights: Vec<u64>,
    }
    let reports = [
        "`cache(all[i])` is staged: 8 of 8",
        "`cache(model.weights[..1000])` is staged: 6 of 6",
        "`cache(out[i])` is not staged: the loop writes it",
        "`cache(unused)` is not staged",
        "`cache(n)` is not staged",
    ];
    on_a_gpu_says(&reports, || {
        agree!({
            let particle = |k: u32| Particle {
                is_live: k % 3 != 1,
                at: [1.0, 2.0, 4.0].map(|x| x * f64::from(k)),
                charge: (k % 2 == 1).then_some(-(k as i16)),
                id: u128::from(k) << 70,
                seen: k,
            };
            let (n, mut all) = (21, (0..21).map(particle).collect::<Vec<_>>());
            let (model, mut out, unused) = (Model { weights: numbers(6) }, vec![1.0; n], vec![0; 3]);
        } (all, out, unused), [cache(all[i], model.weights[..1000], out[i], unused, n), vector_length(8),]
        for i in 0..n {
            all[i].seen += 1;
            out[i] += f64::from(all[i].seen);
            if all[i].is_live {
                out[i] += all[i].at[i % 3] + f64::from(all[i].charge.unwrap_or(9)) + (all[i].id >> 69) as f64;
            }
            out[i] *= model.weights[i % 6] as f64;
        });
    });
}

#[test]
fn what_exceeds_local_memory_is_read_from_global_memory() {
    let reports = ["of 6500 elements", "`cache(a)` is not staged: less than half of it fits"];
    on_a_gpu_says(&reports, || {
        for len in [6500, 100_000] {
            agree!({ let (a, mut out) = (numbers(len), vec![0; 40]); } out, [cache(a),] for i in 0..40 {
                out[i] = a[(a[i] as usize).wrapping_mul(977) % len];
            });
        }
    });
}

#[test]
fn a_range_adds_no_fault_and_needs_no_data() {
    on_a_gpu_says(&["`cache(a[i / zero - 1..usize::MAX - i])` is staged"], || {
        on_each_device(|| {
            let (a, at, mut out, zero) = (numbers(100), vec![1_usize; 2], vec![0; 100], 0);
            acc::data(|r| r.copyin(&a[40..60]))
                .run(|_| {
                    acc::parallel_loop!(
                        cache(
                            a[i / zero - 1..usize::MAX - i],
                            a[at[999]..1 << (zero + 70)],
                            a[9..3]
                        ),
                        for i in 40..60 {
                            out[i] = a[i];
                        }
                    )
                })
                .unwrap();
            assert_eq!(out[40..60], a[40..60]);
        });
    });
}

#[test]
fn the_earliest_fault_counts_and_hangs_no_barrier() {
    on_a_gpu_says(&["is staged"], || {
        for (size, gangs) in [(32, 1), (4, 1), (4, 50)] {
            agree!(panics { let (a, mut b) = (numbers(12 * 70), vec![0; 12 * 70]); } b,
                [tile(size, size), num_gangs(gangs), vector_length(64), cache(a[i * 12 + j]),]
                for j in 0..12 { for i in 0..70 {
                assert!(j == 0 || i + 30 * j < 97, "{} at {i}, {j}", a[i * 12 + j]);
                b[j * 70 + i] = 1;
            } });
        }
    });
}

/// Windows of any length, at any steps along a tile's two loops, in room that may not hold them.
#[test]
fn random_windows_give_the_sequential_result() {
    let mut random = fastrand::Rng::with_seed(5);
    on_a_gpu_says(&["is staged", "far apart along both loops"], || {
        for _ in 0..40 {
            let mut step = || [0, 1, -1, 2, 9, -17, 40][random.usize(..7)];
            let (p, q, first, len) = (step(), step(), random.i64(-2..2), random.i64(0..6));
            let [m, n, inner, outer, gangs, lanes] =
                [7, 11, 9, 9, 4, 30].map(|most| random.i64(1..=most));
            agree!({ let (a, mut out) = (numbers(1000), vec![0; 77]); } out, [
                tile(inner, outer), num_gangs(gangs), vector_length(lanes),
                cache(a[300 + p * i + q * j + first..300 + p * i + q * j + len]),
            ] for j in 0..m { for i in (0..n).rev() {
                let at = (300 + p * i + q * j) as usize;
                out[(j * n + i) as usize] = a[at] + 2 * a[at - 1] + 3 * a[at + 2] + 5 * a[at + 4];
            } });
        }
    });
}

#[test]
fn private_scratch_and_array_reductions_stay_each_lanes_own() {
    on_a_gpu_says(&["`cache(a[i * 7 + j])` is staged"], || {
        agree!({ let (a, mut scratch, mut bins) = (numbers(63), vec![0; 2], [1_u64; 3]); } bins,
            [tile(4, 4), cache(a[i * 7 + j]), private(scratch), reduction(+: bins),]
            for j in 0..7 { for i in 0..9 {
            scratch[i % 2] = a[i * 7 + j];
            bins[(i + j) % 3] += scratch[i % 2];
        } });
    });
}
