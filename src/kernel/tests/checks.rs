//! The checks that the proof must drop, and those that it must keep.

use super::builder::*;
use crate::kernel::analyse::Summary;
use crate::kernel::ir::Binary::Add;
use crate::kernel::ir::{MessageId, Stmt};
use crate::kernel::scalar::Scalar::{Bool, F64, I32, I64, U32, U64};

/// Counts the checks that are left of a loop over a slice of `len`.
#[track_caller]
fn kept<const N: usize>(
    overflow_checks: bool,
    trips: [u64; N],
    len: u64,
    body: impl Fn([E; N], Slice) -> E,
) -> usize {
    let case = Case::new(trips, overflow_checks, |counters| _ = body(counters, slice(len)));
    let proved = case.prove().unwrap().proved;
    (0..case.kernel.messages.len() as u32).filter(|&id| !proved.contains(MessageId(id))).count()
}

#[track_caller]
fn all_proved<const N: usize>(trips: [u64; N], len: u64, body: impl Fn([E; N], Slice) -> E) {
    assert_eq!([false, true].map(|checks| kept(checks, trips, len, &body)), [0, 0]);
}

/// Reads an element for its checks alone.
fn touch(a: Slice, at: E) {
    a.get(at);
}

#[test]
fn stencils() {
    all_proved([7], 9, |[i], a| a.get(i + 1 - 1) | a.get(i + 1 + 1));
    all_proved([3, 5], 35, |[j, i], a| {
        let k = (j + 1) * size(7) + i + 1;
        a.get(k - 1) | a.get(k + 1) | a.get(k - size(7)) | a.get(k + size(7))
    });
    all_proved([1 << 33], 1 << 34, |[i], a| a.get(i * 2 + 1));
    all_proved([35], 50, |[idx], a| a.get(idx / size(7) * 10 + idx % size(7)));
}

#[test]
fn guarded_neighbours() {
    all_proved([9], 9, |[i], a| pick(U64, i.gt(0), || a.get(i - 1), || i));
    all_proved([9], 9, |[i], a| pick(U64, i.ne(0), || a.get(i - 1), || i));
    all_proved([9], 9, |[i], a| pick(U64, (i + 1).lt(a.len()), || a.get(i + 1), || i));
    all_proved([9], 9, |[i], a| {
        let edge = pick(Bool, i.eq(0), || 1.typed(Bool), || i.eq(a.len() - 1));
        pick(U64, edge, || i, || a.get(i - 1) | a.get(i + 1))
    });
    all_proved([9], 9, |[i], a| {
        let left = i.wrapping(Add, !0);
        pick(U64, left.lt(a.len()), || a.get(left), || i)
    });
    all_proved([5, 7], 35, |[j, i], a| {
        each(-1, param(2), |d| {
            let (y, x) = (j.cast(I32) + d, i.cast(I32) - d);
            when(y.ge(0) & y.lt(5) & x.ge(0) & x.lt(7), || touch(a, (y * 7 + x).usize()));
        });
        i
    });
    all_proved([9, 9], 9, |[j, i], a| pick(U64, (i + j).lt(9), || a.get(j + i), || i));
}

#[test]
fn periodic_and_clamped_indices() {
    all_proved([9], 9, |[i], a| a.get((i + 1) % a.len()) | a.get((i + a.len() - 1) % a.len()));
    all_proved([8], 8, |[i], a| a.get(i.wrapping(Add, !0) & 7) | a.get(a.get(i) >> 61));
    all_proved([9], 9, |[i], a| a.get((i + 1).min(a.len() - 1)) | a.get(i.max(1) - 1));
    all_proved([9], 9, |[i], a| a.get((i.cast(I64) - 2).max(0).min(8).usize()));
    all_proved([9], 9, |[i], a| a.get(pick(U64, i.eq(0), || a.len() - 1, || i - 1)));
    all_proved([9], 9, |[i], a| {
        let k = declare(U64);
        k.assign(i + 3);
        when(k.ge(9), || k.assign(k - 9));
        a.get(k)
    });
    // A routine with an early return.
    all_proved([9], 9, |[i], a| {
        let k = declare(U64);
        block(|done| {
            when(i.eq(8), || {
                k.assign(0);
                emit(Stmt::Exit(done));
            });
            k.assign(i + 1);
        });
        a.get(k)
    });
}

#[test]
fn inner_loops() {
    all_proved([4], 9, |[i], a| {
        each(0, a.len(), |k| touch(a, k));
        each(0, i + 1, |k| touch(a, i - k));
        let row = rows(4, None).row(i);
        each(0, row.len(), |k| touch(row, k));
        each(1, row.len(), |k| touch(row, k - 1));
        i
    });
    all_proved([6], 22, |[t], a| {
        let chunk = a.borrow(t * 4, t * 4 + size(4).min(a.len() - t * 4), false);
        each(0, chunk.len(), |k| touch(chunk, k));
        t
    });
}

#[test]
fn indices_that_a_loop_carries() {
    all_proved([4], 24, |[i], a| {
        let (at, step) = (declare(U64), size(4));
        at.assign(i);
        each(0, size(5), |_| (touch(a, at), at.assign(at + step)).1);
        a.get(at)
    });
    all_proved([3], 9, |[k], a| {
        let best = declare(U64);
        best.assign(k);
        each(k + 1, size(3), |i| when(a.get(i * 3 + k).gt(7), || best.assign(i)));
        each(0, size(3), |j| touch(a, best * 3 + j));
        k
    });
}

#[test]
fn a_procedure_knows_the_ranges_of_its_arguments() {
    let calls = |last| {
        kept(false, [4], 9, |[i], a| {
            let at = declare(U64);
            let inner = procedure(|| touch(a, at + 1));
            let outer = procedure(|| emit(Stmt::Call(inner)));
            for offset in [0, last] {
                at.assign(i + offset);
                emit(Stmt::Call(outer));
            }
            i
        })
    };
    assert_eq!([4, 5].map(calls), [0, 1]);
}

#[test]
fn divisors_and_shift_counts() {
    all_proved([9], 9, |[i], a| (a.get(i) / size(3) % (i + 1)) << param(5_u32));
    all_proved([9], 9, |[i], a| (a.get(i).cast(I32) / param(-2)).usize() >> i.cast(U32));
    all_proved([9], 9, |[i], a| {
        let divisor = a.get(i);
        pick(U64, divisor.ne(0), || i / divisor, || i)
    });
}

#[test]
fn a_check_is_made_once() {
    assert_eq!(kept(false, [4], 9, |[i], a| a.get(a.get(i)) | a.get(a.get(i))), 1);
    assert_eq!(kept(false, [9], 9, |[i], a| a.get(i + 2) | a.get(i + 1)), 1);
    assert_eq!(kept(false, [4], 9, |[i], a| i / a.get(i) % a.get(i)), 1);
}

#[test]
fn what_can_fail_stays() {
    assert_eq!(kept(false, [9], 9, |[i], a| a.get(i + 1)), 1);
    assert_eq!(kept(false, [9], 9, |[i], a| a.get(i - 1)), 1);
    assert_eq!(kept(true, [9], 9, |[i], a| a.get(i - 1)), 1);
    assert_eq!(kept(true, [9], 9, |[i], a| a.get(i) + 1), 1);
    assert_eq!(kept(false, [9], 9, |[i], _| size(1) / i), 1);
}

#[test]
fn what_is_not_reached_is_not_proved() {
    assert_eq!(kept(false, [9], 9, |[i], a| pick(U64, param(false), || a.get(i), || i)), 1);
    let skipped = |[i]: [E; 1], a| {
        each(0, size(0), |_| touch(a, i));
        i
    };
    assert_eq!(kept(false, [9], 9, skipped), 1);
}

#[test]
fn only_params_that_steer_are_deciding() {
    let case = Case::new([9], false, |[i]| {
        let (offset, stored, float, limit) = (size(1), size(2), param(0.5), size(3));
        when(i.cast(F64).lt(float) & i.lt(limit), || slice(10).set(i + offset, stored));
    });
    assert_eq!(Summary::of(&case.kernel).deciding_params, [0, 3]);
}
