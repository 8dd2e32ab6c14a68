//! Branches, loops and patterns.

use crate::oracle::agree;

#[test]
#[allow(clippy::needless_late_init)]
fn loops_and_labels() {
    agree!({ let mut out = vec![0_i64; 40]; } out, [] 'cells: for i in 0..40 {
        if i == 7 {
            continue 'cells;
        }
        let (mut n, mut steps) = (i as u64 + 1, 0);
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        let mut k = 0;
        let root = loop {
            if k * k >= i {
                break k;
            }
            k += 1;
        };
        let mut pairs = 0;
        'rows: for a in 0..i {
            for b in 0..i {
                if b > a {
                    continue 'rows;
                }
                if a * b > 50 {
                    break 'rows;
                }
                pairs += 1;
            }
        }
        let class = 'class: {
            if i % 3 == 0 {
                break 'class 1;
            }
            if i % 5 == 0 && i > 10 || i == 4 {
                break 'class 2;
            }
            3
        };
        let late;
        if i < 20 {
            late = -1;
        } else {
            late = 1;
        }
        out[i] = late * (steps + 1000 * root as i64 + 100_000 * pairs + 10_000_000 * class);
    });
}

#[test]
fn matches_of_every_form() {
    const LIMIT: i32 = 12;
    agree!({ let mut out = vec![[0; 7]; 36]; } out, [] for i in 0..36 {
        let x = i as i32 - 8;
        out[i][0] = match x {
            i32::MIN..=-5 => 1,
            -4 | -2 => 2,
            n @ (0..3 | 5) if n != 1 => 10 + n,
            LIMIT => 4,
            20.. => 5,
            _ => 6,
        };
        out[i][1] = match (x % 3, x > 4) {
            (0, true) => 1,
            (n, false) | (n @ 1, _) if n > 0 => 20 + n,
            (.., flag) => flag as i32,
        };
        let half = if x % 2 == 0 { Some(x / 2) } else { None };
        if let Some(h) = half
            && h > 2
            && let 0 = h % 2
        {
            out[i][2] = h;
        }
        out[i][3] = matches!(half, Some(1..=3)) as i32;
        out[i][4] = match [x, x + 1, x * 2] {
            [0, rest @ ..] => rest[1] + 100,
            [first, .., last] if first < last => last,
            [_, middle, _] => -middle,
        };
        let (mut a, mut b) = (x, 1);
        (a, b) = (b, a + b);
        [a, _] = [a * b, 0];
        out[i][5] = a - b;
        let Some(mut left) = half else { continue };
        while let 1.. = left {
            left /= 2;
            out[i][6] += 1;
        }
    });
}

#[test]
fn a_variant_first_stored_late_in_a_loop_is_seen_on_the_next_trip() {
    agree!({ let (x, mut out) = ([3.0, 9.0, -1.0, 11.0, 4.0], vec![None; 6]); } out, [] for i in 0..6 {
        let mut best: Option<(usize, f64)> = None;
        for k in 0..i {
            match best {
                Some((_, value)) if value >= x[k] => {}
                _ => best = Some((k, x[k])),
            }
        }
        out[i] = best;
    });
}

/// NVIDIA's compiler cuts these loops short if it is allowed to unroll them.
#[test]
fn a_loop_that_is_tested_against_its_own_start_runs_to_its_end() {
    agree!({ let (starts, n, mut out) = ([0_usize, 2, 5], 9, vec![[0; 4]; 3]); } out, [] for row in 0..3 {
        let i = starts[row];
        for j in i + 1..n {
            out[row][0] += j - i;
        }
        for k in 0..n {
            out[row][1] ^= i + k;
        }
        for k in 1..n as i64 {
            out[row][2] ^= (i as i64 + k) as usize;
        }
        let mut j = i;
        while j >= i && j != n {
            out[row][3] ^= j;
            j = j.wrapping_add(1);
        }
    });
}

#[test]
fn operands_are_evaluated_in_rusts_order() {
    agree!({ let mut out = vec![[0; 4]; 3]; } out, [] for i in 0..3 {
        let mut k = i;
        let mut next = || {
            k += 1;
            k % 4
        };
        out[i][next()] = next() * 10;
        out[i][next()] += next() + 100;
        let mut v = 1;
        out[i][0] += v + { v = 50; v };
    });
}

#[test]
fn a_macros_variables_are_not_its_callers() {
    macro_rules! scaled {
        ($out:ident, $i:ident, $value:expr) => {
            acc::parallel_loop!(for $i in 0..4 {
                let x = 3;
                $out[$i] = x * $value;
            })
        };
    }
    crate::support::on_each_device(|| {
        let (x, mut out) = (10, [0; 4]);
        scaled!(out, i, x + i).unwrap();
        assert_eq!(out, [30, 33, 36, 39]);
    });
}
