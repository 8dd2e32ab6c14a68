//! The loops that the race proof must accept, and those that it must refuse.

use super::builder::*;
use crate::error::ErrorKind;
use crate::kernel::ir::Binary::{Add, Mul, Sub};
use crate::kernel::ir::Stmt;
use crate::kernel::scalar::Scalar::{Bool, I8, I32, I64, U8, U32, U64, U128};

/// `None` for a race, and else whether the borrows are disjoint, with and without overflow checks.
#[track_caller]
fn expect<const N: usize>(verdict: Option<bool>, trips: [u64; N], body: impl Fn([E; N], Slice)) {
    for overflow_checks in [false, true] {
        let case = Case::new(trips, overflow_checks, |counters| body(counters, slice(5000)));
        let found = case.prove().ok().map(|proof| proof.borrows_disjoint);
        assert_eq!(found, verdict, "overflow checks: {overflow_checks}");
    }
}

#[track_caller]
fn apart<const N: usize>(trips: [u64; N], body: impl Fn([E; N], Slice)) {
    expect(Some(true), trips, body);
}

#[track_caller]
fn may_race<const N: usize>(trips: [u64; N], body: impl Fn([E; N], Slice)) {
    expect(None, trips, body);
}

fn fill(part: Slice) {
    each(0, part.len(), |k| part.set(k, 0));
}

#[test]
fn one_dimension() {
    apart([9], |[i], c| c.set(i, c.get(i)));
    apart([9], |[i], c| c.set(i + 5, 0));
    apart([9], |[i], c| c.set(size(9) - 1 - i, 0));
    apart([9], |[i], c| c.set(i * 2, c.get(i * 2 + 1)));
    apart([9], |[i], c| [i * 2, i * 2 + 1].into_iter().for_each(|k| c.set(k, 0)));
    apart([9], |[i], c| [i << 1, (i << 1) | 1].into_iter().for_each(|k| c.set(k, 0)));
    apart([9], |[i], c| c.set((i + 1) % size(9), 0));
    apart([9], |[i], c| when((i % 2).eq(0), || c.set(i / 2, 0)));
    apart([9], |[i], c| c.set(i + slice(1).get(0).min(100), 0));
    apart([1], |_, c| c.set(0, c.get(1)));
    apart([1 << 40], |[i], _| slice(1 << 42).set(i * 3, 0));
}

#[test]
fn loop_heads_and_casts() {
    for ty in [I8, U8, I32, U32, I64, U128] {
        let item =
            |t: E, start: i128, step: i128| t.cast(ty).wrapping(Mul, step).wrapping(Add, start);
        apart([20], |[t], c| c.set(item(t, 3, 4).usize(), 0));
        apart([20], |[t], c| c.set(item(t, 100, -5).usize(), 0));
        apart([20], |[t], c| c.set(item(size(19) - t, 0, 1).usize(), 0));
        apart([20], |[t], c| c.set((item(t, -7, 1).wrapping(Add, 7)).usize(), 0));
    }
    apart([20], |[t], c| c.set(((t.cast(I32) + param(-9)) * 2 + 18).usize(), 0));
    apart([2], |[t], c| c.set(t.cast(U8).wrapping(Mul, 200).usize(), 0));
    apart([256], |[i], c| c.set(i.cast(U8).usize(), 0));
    apart([9], |[i], c| c.set((i + 1).wrapping(Add, !0), 0));
    apart([9], |[i], c| c.set(((i + 1).cast(I64) + -1).usize(), 0));
}

#[test]
fn grids() {
    apart([5, 7], |[j, i], c| c.set(j * size(7) + i, 0));
    apart([5, 7], |[j, i], c| c.set(i * size(5) + j, 0));
    apart([5], |[j], c| each(0, size(7), |i| c.set(j * size(7) + i, 0)));
    apart([7], |[i], c| each(0, size(5), |j| c.set(j * size(7) + i, 0)));
    apart([3], |[j], c| each(1, size(7) - 1, |i| c.set((j + 1) * size(7) + i, 0)));
    apart([7], |[j], c| each(j, size(7), |i| c.set(j * size(7) + i, 0)));
    apart([7], |[j], c| each(j, size(7), |i| c.set(i * size(7) + j, 0)));
    apart([3, 4, 5], |[k, j, i], c| c.set((k * 4 + j) * 5 + i, 0));
    apart([5, 7, 4], |[i, j, k], c| c.set(k * 100 + j * 13 + i * 2, 0));
    apart([2, 3, 4, 5], |[l, k, j, i], c| c.set(((i * 3 + k) * 2 + l) * 4 + j, 0));
    apart([3, 5], |[k, i], c| each(0, size(4), |j| c.set((k * 4 + j) * 5 + i, 0)));
    apart([35], |[idx], c| c.set(idx / size(7) * size(10) + idx % size(7), 0));
    apart([35], |[idx], c| c.set(idx % size(7) * size(5) + idx / size(7), 0));
    apart([60], |[idx], c| c.set(idx / 20 * 100 + idx / 5 % 4 * 8 + idx % 5, 0));
    apart([35], |[idx], c| c.set(idx / 7 * 10 + (idx - idx / 7 * 7), 0));
    apart([9], |[i], c| (0..19).for_each(|q| c.set(size(9) * q + i, 0)));
    // Transposing in place.
    apart([7], |[j], c| {
        each(j + 1, size(7), |i| {
            let (above, below) = (c.get(j * 7 + i), c.get(i * 7 + j));
            c.set(j * 7 + i, below);
            c.set(i * 7 + j, above);
        })
    });
}

#[test]
fn rows_of_their_own() {
    for width in [None, Some(6)] {
        apart([5], |[j], _| fill(rows(5, width).row(j)));
        apart([5, 6], |[j, i], _| rows(5, width).row(j).set(i, 0));
        apart([6], |[i], _| each(0, size(5), |j| rows(5, width).row(j).set(i, 0)));
        apart([6], |[i], _| each(0, size(5), |j| rows(5, width).row(j).set(i - 1, 0)));
        may_race([5], |[j], _| rows(5, width).row(j / 2).set(0, 0));
        may_race([5, 6], |[j, _], _| rows(5, width).row(j).set(0, 0));
    }
}

#[test]
fn chunks() {
    apart([6], |[i], c| fill(c.borrow(i * size(4), (i + 1) * size(4), true)));
    apart([6], |[i], c| each(i * 4, (i + 1) * 4, |k| c.set(k, 0)));
    apart([6], |[i], c| each(i * 4, ((i + 1) * 4).min(size(22)), |k| c.set(k, 0)));
    apart([6], |[t], c| fill(c.borrow(t * 4, t * 4 + size(4).min(size(22) - t * 4), true)));
    apart([6], |[i], c| {
        let (index, part) = (slice(9), c.borrow(i * 4, i * 4 + 4, true));
        part.set(index.get(i).wrapping(Add, index.get(i + 1)), 0);
    });
    apart([6], |[i], c| {
        let q = declare(U64);
        q.assign(0);
        repeat_while(
            || q.lt(size(4)),
            || {
                c.set(i * size(4) + q, 0);
                q.assign(q + 1);
            },
        );
    });
    // `(start..end).step_by(2)`, where the range may be empty.
    apart([8], |[i], c| {
        let (start, end) = (i * 5, (i * 5 + 5).min(size(22)));
        let count = start.lt(end).select(end.wrapping(Sub, start).wrapping(Sub, 1) / 2, -1);
        each(0, count.wrapping(Add, 1), |t| c.set(start + t * 2, 0));
    });
}

#[test]
fn boundaries_and_guards() {
    apart([9], |[i], c| when(i.eq(0), || c.set(0, 0)));
    apart([9], |[i], c| {
        when(i.eq(8), || c.set(8, 0));
        c.set(i, 0);
    });
    apart([4, 4], |[j, i], c| when(i.eq(0) & j.eq(3), || c.set(0, 0)));
    apart([7], |[i], c| [i, size(4) * 7 + i].into_iter().for_each(|k| c.set(k, 0)));
    apart([5], |[j], c| [j * 7, j * 7 + 7 - 1].into_iter().for_each(|k| c.set(k, 0)));
    apart([5, 8], |[j, i], c| {
        block(|next| {
            exit_if(i.ge(size(7)), next);
            c.set(j * 7 + i, 0);
        })
    });
    apart([5, 8], |[j, i], c| {
        when(pick(Bool, j.lt(4), || i.lt(7), || 0.typed(Bool)), || c.set(j * 7 + i, 0))
    });
}

#[test]
fn reads_of_what_no_iteration_writes() {
    apart([9], |[i], c| c.set(i, c.get(i + size(9))));
    apart([5], |[j], c| c.set(j * 7, c.get(j * 7 + 7 - 2)));
    apart([5, 5], |[i, j], a| {
        let (n, k) = (size(8), size(2));
        let (i, j) = (i + k + 1, j + k + 1);
        a.set(i * n + j, a.get(i * n + j) | a.get(i * n + k) | a.get(k * n + j));
    });
    apart([8], |[t], u| u.set(t * 2 + 1, u.get(t * 2) | u.get(t * 2 + 2)));
    for nx in [8, 9] {
        let relax = |u: Slice, k: E| {
            u.set(k, u.get(k - 1) | u.get(k + 1) | u.get(k - size(nx)) | u.get(k + size(nx)))
        };
        apart([6, nx - 2], |[j, i], u| {
            when(((i + j) % 2).eq(1), || relax(u, (j + 1) * size(nx) + i + 1))
        });
    }
}

#[test]
fn out_of_bounds_is_a_panic_and_not_a_race() {
    apart([9], |[i], _| slice(9).set(i + 1, 0));
    apart([9], |[i], c| c.set(i - 1, 0));
    apart([9], |[i], c| c.set(size(5) - i, 0));
    apart([9], |[i], c| c.set((i.cast(I32) - 3).usize(), 0));
    apart([9], |[i], c| c.set((i.cast(U32) - 3).usize(), 0));
    apart([3, 3], |[j, i], c| c.set((j - 1) * 3 + i, 0));
}

#[test]
fn overlapping_borrows_fall_back_to_the_elements() {
    expect(Some(false), [9], |[i], c| c.borrow(0, c.len().min(9), true).set(i, 0));
    expect(Some(false), [9], |[i], c| c.set(i, c.borrow(0, size(18), false).get(i + 9)));
    expect(Some(false), [9], |_, c| _ = c.borrow(0, size(2), true).get(0));
}

#[test]
fn a_claim_covers_a_procedure() {
    let pass = |width: i128| {
        move |[i]: [E; 1], c: Slice| {
            let part = c.borrow(i * 4, i * 4 + width, true).passed();
            emit(Stmt::Call(procedure(|| fill(part))));
        }
    };
    apart([6], pass(4));
    may_race([6], pass(5));
}

#[test]
fn races_are_refused() {
    may_race([9], |[i], c| c.set(i + 1, c.get(i)));
    may_race([9], |[i], c| c.set(i, c.get(i - 1)));
    may_race([9], |[i], c| c.set(i / 2, 0));
    may_race([9], |[i], c| c.set(i % 8, 0));
    may_race([9], |[i], c| c.set(((i.cast(I32) * 2 - 5) / 2 + 2).usize(), 0));
    may_race([9], |[i], c| c.set(i.min(7), 0));
    may_race([9], |[i], c| c.set(slice(9).get(i), 0));
    may_race([2], |_, c| c.set(0, 0));
    may_race([9], |[i], c| c.set(i, c.get(0)));
    may_race([9], |[i], c| c.set(i * size(0), 0));
    may_race([9], |[i], c| when(i.lt(2), || c.set(0, 0)));
    may_race([9], |[i], c| c.set(i, c.get(i + size(8))));
    may_race([5, 8], |[j, i], c| c.set(j * size(7) + i, 0));
    may_race([5, 7], |[j, _], c| c.set(j, 0));
    may_race([7, 7], |[j, i], c| c.set(j * 7 + i, c.get(i * 7 + j)));
    may_race([5], |[j], c| each(0, size(8), |i| c.set(j * 7 + i, 0)));
    may_race([6], |[i], c| fill(c.borrow(i * 4, i * 4 + 5, true)));
    may_race([300], |[i], c| c.set(i.cast(U8).usize(), 0));
    may_race([9], |[i], c| c.set(i.wrapping(Mul, 1 << 63), 0));
    may_race([(1 << 32) + 1], |[i], _| slice(1 << 33).set(i.cast(U32).usize(), 0));
}

#[test]
fn the_error_names_the_variable_the_lines_and_the_ways_out() {
    let case = Case::new([9], false, |[i]| {
        let c = slice(10);
        line(12);
        let value = c.get(i + 1);
        line(13);
        c.set(i, value);
    });
    let error = case.prove().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MayRace);
    let text = error.to_string();
    let (what, help) = text.split_once("\nhelp: ").unwrap();
    let expected =
        "one iteration may read an element of `c` (loop.rs:12) that another writes (loop.rs:13)";
    assert_eq!(what, expected);
    assert!(["atomic", "`reduction`", "`independent`"].iter().all(|way| help.contains(way)));

    let case = Case::new([9], false, |_| rows(1, None).row(0).set(0, 0));
    let text = case.prove().unwrap_err().to_string();
    assert!(text.starts_with("two iterations may write the same element of `c[][]` (loop.rs:1)"));
}
