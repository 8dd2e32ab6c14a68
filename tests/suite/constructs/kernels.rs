//! How `kernels!` splits a block, and what it makes parallel.

use super::{decisions, expect, same};
use crate::oracle::outcome;
use crate::support::{isolated, on_each_device};

#[test]
fn code_between_nests_sees_and_changes_the_devices_data() {
    let decided = same!(kernels {
        let (mut a, mut b) = ((0..40).map(|i| i % 7).collect::<Vec<usize>>(), vec![0; 40]);
        let (mut t, mut pair, mut steps) = (0, (0, 0), 3);
    } (a, b, t, pair, steps), [copy(a), num_gangs(2), num_workers(2), vector_length(8),] {
        for i in 1..a.len() {
            a[i] += a[i - 1];
        }
        a[0] = a[39] % 5;
        let (low, last) = (a[2], a[39]);
        let mut weights = [1; 2];
        weights[1] = last / 10;
        let window = &mut b[low..];
        steps *= 2;
        if last > 100 {
            for i in a[0]..a[10] {
                t = a[i] * weights[i % 2];
                pair = (i, t + steps);
                window[i] = t + pair.1;
            }
        } else {
            a[1] = 0;
        }
    });
    expect(&decided, &["an element of `a`", "1"]);
}

#[test]
fn loops_around_nests_are_driven_by_the_host() {
    let decided = same!(kernels {
        let (nx, ny) = (8, 8);
        let mut a: Vec<f64> = (0..64).map(|k| f64::from(k * k % 11)).collect();
        let (mut next, mut sweeps) = (a.clone(), 0);
    } (a, sweeps), [] {
        let mut change = f64::MAX;
        'solve: while change > 1e-9 {
            change = 0.0;
            for j in 1..ny - 1 {
                for i in 1..nx - 1 {
                    let k = j * nx + i;
                    next[k] = 0.25 * (a[k - 1] + a[k + 1] + a[k - nx] + a[k + nx]);
                    change = change.max((next[k] - a[k]).abs());
                }
            }
            for step in 0..3 {
                sweeps += 1;
                if step == 0 {
                    continue;
                } else if sweeps > 4 {
                    break 'solve;
                }
                for (old, new) in a.iter_mut().zip(&next) {
                    *old = *new + 0.5 * *old;
                }
            }
        }
    });
    expect(&decided, &["2", "`break`", "1", "1", "2", "`break`"]);
}

#[test]
fn short_inner_loops_run_in_batches_until_they_grow() {
    let decided = same!(kernels {
        let mut x: Vec<u32> = (1..=48).collect();
    } x, [] {
        for row in 1..48 {
            let mut sum = 0;
            for k in 0..row {
                sum ^= x[k] << (k % 5);
            }
            x[row] = sum % 1000;
        }
    });
    let (serial, batch) = ("an element of `x`", "short");
    let expected = [&[serial][..], &["1"; 8], &[batch, "1", batch], &["1"; 13]].concat();
    expect(&decided, &expected);
}

#[test]
fn float_sums_keep_their_order_unless_told_otherwise() {
    let terms: Vec<f32> = (0..300_u16).map(|k| 1.0 / f32::from(k + 1)).collect();
    let decided = same!(kernels { let mut sum = 0.1; } sum, [] {
        for term in &terms {
            sum += term;
        }
    });
    expect(&decided, &["`sum` is a float"]);
    let decided = same!(kernels { let (mut sum, mut product) = (0.5, 3.0); } (sum, product), [fast_math,] {
        for k in 0..20 {
            sum += k as f32;
            product *= 2.0_f32;
        }
    });
    expect(&decided, &["1"]);
}

#[test]
fn what_cannot_be_shared_out_still_gives_the_sequential_result() {
    let decided = same!(kernels {
        let (mut a, mut kept, mut found) = ([4, 0, 6, 0], 9, false);
    } (a, kept, found), [] {
        for i in 0..4 {
            if a[i] > 0 {
                kept = a[i];
            }
            a[i] = kept;
        }
        for i in 0..4 {
            found = found || 12 / (a[i] - 6) < 0;
        }
        let twice = |x: i32| 2 * x;
        for x in &mut a {
            *x = twice(*x);
        }
    });
    expect(&decided, &["`kept`", "may panic", "a closure"]);
}

#[test]
fn attributes_on_nests_are_followed() {
    let order: Vec<usize> = (0..24).map(|i| i * 7 % 24).collect();
    let mut expected = vec![0; 24];
    (0..24).for_each(|i| expected[order[i]] = i);
    (0..24).for_each(|k| expected[k] += k / 6 * (k % 6));
    (1..24).for_each(|k| expected[k] += expected[k - 1]);
    let decided = decisions(|| {
        let (mut a, mut t) = (vec![0; 24], 77);
        acc::kernels!({
            #[acc(independent, gang, vector(8), private(t))]
            for i in 0..24 {
                t = order[i];
                a[t] = i;
            }
            #[acc(tile(4, 2))]
            for j in 0..4 {
                for i in 0..6 {
                    a[j * 6 + i] += j * i;
                }
            }
            #[acc(seq)]
            for k in 1..24 {
                a[k] += a[k - 1];
            }
        })
        .unwrap();
        assert_eq!((&a, t), (&expected, 77));
    });
    expect(&decided, &["1", "2", "`seq`"]);
}

fn smooth(a: &mut [f64], b: &mut [f64], weights: &[f64], steps: usize) -> acc::Result<()> {
    acc::kernels!({
        for _ in 0..steps {
            for i in 1..a.len() {
                b[i] = a[i - 1] * weights[i];
            }
            for i in 1..a.len() {
                a[i] = b[i];
            }
        }
    })
}

#[test]
fn unheld_data_travels_once() {
    isolated(&[], || {
        on_each_device(|| {
            let (mut a, mut b, before) = (vec![1.0; 64], vec![0.0; 64], acc::stats());
            smooth(&mut a, &mut b, &[2.0; 64], 5).unwrap();
            assert_eq!((a[3], b[63]), (8.0, 32.0));
            let (after, copies) = (acc::stats(), u64::from(crate::data::copies()));
            assert_eq!(after.bytes_to_device - before.bytes_to_device, copies * 3 * 512);
            assert_eq!(after.bytes_to_host - before.bytes_to_host, copies * 2 * 512);
            assert_eq!((after.launches - before.launches, after.mappings), (10, 0));
        });
    });
}

#[test]
fn a_fault_is_rusts_panic_and_leaves_nothing_mapped() {
    on_each_device(|| {
        let (mut a, mut b, weights) = (vec![1.0; 64], vec![0.0; 64], vec![2.0; 40]);
        let panic = outcome(|| smooth(&mut a, &mut b, &weights, 2)).unwrap_err();
        assert_eq!(panic, "index out of bounds: the len is 40 but the index is 40");
        assert!(!acc::is_present(&a) && !acc::is_present(&weights));
    });
}

#[test]
fn a_bound_in_a_mapped_element_is_the_devices() {
    #[derive(Clone, Debug, acc::DeepCopy)]
    struct Bin {
        used: usize,
        items: [u8; 4],
    }

    let decided = same!(kernels {
        let mut bins = vec![Bin { used: 0, items: [0; 4] }; 2];
    } bins, [] {
        bins[1].used = 2;
        let bin = &mut bins[1];
        for i in 0..bin.used + 1 {
            bin.items[i] = 5;
        }
        bin.used += 1;
    });
    expect(&decided, &["1"]);
}

#[test]
fn a_bound_that_computes_with_a_reference_to_an_element_is_never_stale() {
    crate::support::on_each_device(|| {
        let (mut lens, mut out) = (vec![1_usize], [0; 4]);
        let result = acc::kernels!({
            lens[0] = 4;
            let len = &lens[0];
            for i in 0..len - 1 {
                out[i] = 1;
            }
        });
        if crate::data::copies() {
            crate::data::assert_fails(result, acc::ErrorKind::Unsupported, "write `*`");
        } else {
            assert_eq!((result.is_ok(), out), (true, [1, 1, 1, 0]));
        }
    });
}

#[test]
fn inner_loops_end_before_the_next_begin() {
    let decided = decisions(|| {
        let (mut a, mut b) = (vec![0; 64], vec![0; 64]);
        acc::kernels!({
            #[acc(gang)]
            for row in 0..2 {
                #[acc(worker)]
                for i in 0..32 {
                    a[row * 32 + i] = row + i;
                }
                #[acc(vector)]
                for i in 0..32 {
                    b[row * 32 + i] = a[row * 32 + 31 - i];
                }
                // Not `independent`, so the level is only a wish.
                #[acc(vector)]
                for i in 1..32 {
                    b[row * 32 + i] += b[row * 32 + i - 1];
                }
            }
        })
        .unwrap();
        assert_eq!((b[1], b[31], b[63]), (61, 496, 528));
    });
    expect(&decided, &["1"]);
}

#[derive(Clone, Debug, acc::DeepCopy)]
struct Grid {
    width: usize,
    cells: Vec<u32>,
}

#[acc::routine]
impl Grid {
    fn row(&self, j: usize) -> &[u32] {
        &self.cells[j * self.width..][..self.width]
    }

    fn narrow(&mut self) {
        self.width -= 1;
    }
}

#[test]
fn a_reference_from_a_call_keeps_the_block_whole() {
    let decided = same!(kernels {
        let (mut grid, mut out) = (Grid { width: 2, cells: vec![1; 4] }, [0; 2]);
    } (grid, out), [] {
        grid.cells[3] = 7;
        let row = grid.row(1);
        for i in 0..2 {
            out[i] = row[i];
        }
    });
    expect(&decided, &["more than plain data"]);
}

#[test]
fn a_bound_that_a_method_changes_is_not_collapsed() {
    let decided = same!(kernels { let mut grid = Grid { width: 4, cells: vec![1; 8] }; } grid, [] {
        for row in (0..8).step_by(4) {
            for i in 0..grid.width {
                grid.cells[row + i] += 1;
                if i == 0 {
                    grid.narrow();
                }
            }
        }
    });
    expect(&decided, &["`grid.width`"; 3]);
}
