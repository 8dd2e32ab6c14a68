//! The proof between the trips of spread loops.

use super::builder::*;
use super::generator::{Sighting, generate};
use super::interpreter::{audit_trips, run};
use super::random::each_seed;
use crate::error::Line;
use crate::kernel::analyse::{Summary, prove};
use crate::kernel::ir::Binary::{Add, Mul};
use crate::kernel::ir::{Array, ArrayId, Home, Op, Spread, Stmt};
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Scalar::U64;
use smallvec::smallvec;

/// As `each`, with an `auto` loop that joins `collapsed` of the user's and has a line of its own.
pub(super) fn spread(start: impl Typed, end: E, collapsed: usize, body: impl FnOnce(E)) {
    each(start, end, body);
    with(|case| {
        let is_private =
            |id: &ArrayId| matches!(case.kernel.arrays[id.index()].home, Home::Private { .. });
        let shared: Vec<_> =
            (0..case.kernel.arrays.len() as u32).map(ArrayId).filter(is_private).collect();
        let Some(Stmt::For { var, spread, .. }) = case.kernel.body.last_mut() else {
            unreachable!()
        };
        *spread = Some(Box::new(Spread {
            workers: false,
            reductions: Vec::new(),
            names: vec![None; shared.len()],
            shared,
            collapsed,
            optional: true,
            independent: false,
            line: Line { file: "nested.rs", line: var.0 },
        }));
    });
}

fn lanes(end: E, body: impl FnOnce(E)) {
    spread(0, end, 1, body);
}

/// How many spread loops may race, in a nest of 3 iterations that each have a row of 64 elements.
#[track_caller]
fn racing(expected: usize, body: impl Fn(E, Slice)) {
    for overflow_checks in [false, true] {
        let case = Case::new([3], overflow_checks, |[i]| {
            body(i, slice(192).borrow(i * 64, i * 64 + 64, true))
        });
        assert_eq!(case.prove().unwrap().in_sequence.len(), expected, "checks: {overflow_checks}");
    }
}

/// A value that differs between the nest's iterations, and that the proof does not know.
fn loaded(i: E) -> E {
    slice(3).get(i).min(7)
}

#[test]
fn trips_agree_on_what_was_computed_before_their_loop() {
    racing(0, |_, row| lanes(size(8), |k| row.set(k, row.get(k))));
    racing(0, |i, row| lanes(loaded(i), |k| row.set(k + loaded(i), 0)));
    racing(0, |i, row| spread(loaded(i), loaded(i) * 3, 1, |k| row.set(k, 0)));
    racing(0, |i, row| {
        let half = loaded(i);
        lanes(half, |k| row.set(k, row.get(k + half)))
    });
    racing(0, |_, row| {
        let width = declare(U64);
        width.assign(32);
        repeat_while(
            || width.gt(0),
            || {
                lanes(width, |k| row.set(k, row.get(k + width)));
                width.assign(width / 2);
            },
        );
    });
    racing(1, |i, row| lanes(size(8), |_| row.set(i, 0)));
    racing(1, |_, row| lanes(size(8), |k| row.set(k, row.get(k + 1))));
    racing(1, |_, row| lanes(size(3), |k| row.set(k + loaded(k), 0)));
    racing(1, |i, row| lanes(size(8), |k| row.set(k, row.get(k + loaded(i)))));
}

#[test]
fn each_level_is_proved_on_its_own() {
    racing(0, |_, row| lanes(size(4), |w| lanes(size(8), |k| row.set(w * 8 + k, 0))));
    racing(1, |_, row| lanes(size(4), |w| lanes(size(8), |k| row.set(w + k, 0))));
    racing(1, |_, row| lanes(size(4), |w| lanes(size(8), |_| row.set(w, 0))));
    racing(2, |_, row| lanes(size(4), |_| lanes(size(8), |_| row.set(0, 0))));
    racing(0, |_, row| each(0, size(4), |w| lanes(size(8), |k| row.set(w + k, 0))));
    racing(0, |_, row| {
        lanes(size(8), |k| row.set(k, 0));
        lanes(size(8), |k| row.set(k + 8, row.get(size(7) - k)));
    });
}

#[test]
fn the_positions_of_collapsed_loops_tell_trips_apart() {
    for inner in [|_| size(5), loaded] {
        let grid = |i, row: Slice, stride: i128| {
            let inner = inner(i);
            spread(0, inner * 4, 2, |k| row.set(k / inner * stride + k % inner, 0));
        };
        racing(0, |i, row| grid(i, row, 7));
        racing(1, |i, row| grid(i, row, 4));
    }
}

#[test]
fn a_stride_need_not_be_a_constant() {
    let rows = |expected, body: fn(Slice, E, E)| {
        racing(expected, |i, row| {
            let width = loaded(i);
            lanes(size(4), |k| body(row, k, width));
        })
    };
    rows(0, |row, k, width| each(0, width, |q| row.set(k * width + q, 0)));
    rows(0, |row, k, width| each(k * width, (k + 1) * width, |q| row.set(q, 0)));
    rows(0, |row, k, width| each(0, width, |q| row.set((size(3) - k) * width + q, 0)));
    rows(0, |row, k, width| when(width.gt(0), || row.set(k * width, 0)));
    rows(1, |row, k, width| row.set(k * width, 0));
    rows(1, |row, k, width| each(0, width + 1, |q| row.set(k * width + q, 0)));
    rows(1, |row, k, width| each(k * width, (k + 2) * width, |q| row.set(q, 0)));
}

#[test]
fn lanes_may_take_the_columns_of_a_matrix_whose_width_is_not_a_constant() {
    let columns = |expected, extra: i128, body: fn(Slice, E, E, E)| {
        racing(expected, |i, row| {
            let width = loaded(i);
            lanes(width + extra, |k| each(1, size(4), |q| body(row, k, q, width)));
        })
    };
    columns(0, 0, |row, k, q, width| row.set(q * width + k, row.get((q - 1) * width + k)));
    columns(1, 1, |row, k, q, width| row.set(q * width + k, 0));
    columns(1, 0, |row, k, q, width| row.set(q * width + k, row.get(q * width)));
    racing(0, |i, row| {
        let width = loaded(i);
        spread(0, width * 4, 2, |k| row.set(k / width * width + k % width, 0));
    });
}

#[test]
fn lanes_may_read_a_row_that_none_of_them_writes() {
    for (expected, skipped) in [(0, 1), (1, 0)] {
        racing(expected, |i, row| {
            let n = loaded(i);
            each(0, n, |pivot| {
                spread(pivot + skipped, n, 1, |k| {
                    each(0, n, |q| row.set(k * n + q, row.get(pivot * n + q)))
                })
            });
        });
    }
}

#[test]
fn lanes_may_skip_the_element_that_all_of_them_read() {
    for (expected, miss) in [(0, 0), (1, 1)] {
        racing(expected, |i, row| {
            let pivot = loaded(i);
            lanes(size(9), |k| when(k.ne(pivot + miss), || row.set(k, row.get(pivot))));
        });
    }
    racing(1, |_, row| {
        lanes(size(9), |k| when(k.ne(loaded(k)), || row.set(k, row.get(loaded(k)))))
    });
}

#[test]
fn an_offset_that_may_wrap_keeps_lanes_apart() {
    let offset = |expected, step: i128| {
        racing(expected, |i, row| {
            let base = slice(3).get(i);
            lanes(size(8), |k| row.set(base.wrapping(Add, k.wrapping(Mul, step)), 0));
        })
    };
    offset(0, 1);
    offset(0, 3);
    offset(1, 1 << 62);
}

#[test]
fn a_private_array_that_lanes_share_is_proved_too() {
    let store = |divisor: i128| {
        let array = with(|case| {
            case.kernel.arrays.push(Array { ty: U64, home: Home::Private { extents: vec![8] } });
            ArrayId(case.kernel.arrays.len() as u32 - 1)
        });
        let line = with(|case| case.kernel.line);
        lanes(size(8), |k| {
            let value = compute(U64, Op::Load { array, indices: smallvec![k.0], line }).0;
            emit(Stmt::Store { array, indices: smallvec![(k / divisor).0], value, line });
        });
    };
    racing(0, |_, _| store(1));
    racing(1, |_, _| store(2));
}

#[test]
fn a_procedure_may_touch_any_element() {
    let case = Case::new([1], false, |_| {
        let all = slice(8);
        let write = procedure(|| all.set(0, 0));
        lanes(size(2), |_| emit(Stmt::Call(write)));
    });
    assert_eq!(case.prove().unwrap().in_sequence.len(), 1);
}

#[test]
fn random_products_keep_apart_if_they_are_proved_to() {
    /// These proofs are slow, so only one seed in so many is tried.
    const EVERY: u64 = 5;
    let mut accepted = 0;
    let count = each_seed(|seed| {
        if seed % EVERY != 0 {
            return;
        }
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut one_of = |choices: &[i128]| choices[rng.usize(..choices.len())];
        let case = Case::new([3], one_of(&[0, 1]) == 1, |[i]| {
            let (width, row) = (loaded(i), slice(768).borrow(i * 256, i * 256 + 256, true));
            let base = slice(11).get(i * one_of(&[0, 0, 3, 5]));
            let [lanes_end, inner_end] =
                [(); 2].map(|()| width * one_of(&[0, 1]) + one_of(&[0, 0, 1, 2]));
            lanes(lanes_end, |k| {
                each(0, inner_end, |q| {
                    let (high, low) = if one_of(&[0, 1]) == 1 { (k, q) } else { (q, k) };
                    let [stored, read] = [(); 2].map(|()| {
                        let position = high * one_of(&[0, 1, 1, 1, 2]) + one_of(&[0, 0, 1, 2]);
                        let offset = low * one_of(&[0, 1, 1, 1, 2]) + one_of(&[0, 0, 0, 1]);
                        base.wrapping(Add, position * width + offset)
                    });
                    row.set(stored, row.get(read));
                })
            });
        });
        accepted += u64::from(case.prove().unwrap().in_sequence.is_empty());
    });
    let count = count / EVERY;
    assert!(accepted > count / 10 && accepted < count - count / 10, "{accepted} accepted");
}

#[test]
fn random_spread_loops_keep_apart_if_they_are_proved_to() {
    let (mut refused, mut writers) = (0, 0);
    let count = each_seed(|seed| {
        let mut case = generate(seed, Sighting::default());
        // So that a race between the nest's own iterations does not end the proof.
        case.kernel.options.independent = true;
        if seed % 2 == 0 {
            simplify(&mut case.kernel);
        }
        let proof = prove(&case.kernel, &Summary::of(&case.kernel), case.arguments()).unwrap();
        let proved =
            audit_trips(&run(&case), &proof).unwrap_or_else(|lie| panic!("{lie}\n{case:?}"));
        writers += u64::from(proved > 0);
        refused += u64::from(!proof.in_sequence.is_empty());
    });
    // A generator whose loops all fell on one side would test nothing.
    assert!(refused > count / 50 && writers > count / 50, "{refused} refused, {writers} accepted");
}
