//! The part of each sequence that a launch needs.

use super::builder::*;
use crate::kernel::ir::Stmt;
use crate::kernel::scalar::Scalar::U64;
use crate::kernel::types::Ty;
use std::ops::Range;

/// The footprint of the first sequence.
#[track_caller]
fn footprint<const N: usize>(trips: [u64; N], body: impl Fn([E; N])) -> (Range<u64>, bool) {
    let [release, debug] = [false, true].map(|overflow_checks| {
        Case::new(trips, overflow_checks, &body).prove().unwrap().footprints[0].clone()
    });
    assert_eq!(release, debug);
    (release.touched, release.overwritten)
}

#[track_caller]
fn touched<const N: usize>(trips: [u64; N], body: impl Fn([E; N], Slice)) -> Range<u64> {
    footprint(trips, |counters| body(counters, slice(100))).0
}

#[track_caller]
fn overwritten<const N: usize>(trips: [u64; N], body: impl Fn([E; N], Slice)) -> bool {
    footprint(trips, |counters| body(counters, slice(100))).1
}

#[test]
fn touched_is_tight() {
    assert_eq!(touched([10], |[t], a| _ = a.get(t + 20)), 20..30);
    assert_eq!(touched([10], |[t], a| _ = a.get(size(29) - t)), 20..30);
    assert_eq!(touched([10], |[t], a| when((t + 20).gt(20), || _ = a.get(t + 20 - 1))), 20..29);
    assert_eq!(touched([10], |[t], a| _ = a.get(t - 1)), 0..9);
    assert_eq!(touched([10], |[t], a| _ = a.get(t + 95)), 95..100);
    assert_eq!(touched([3, 5], |[j, i], a| a.set((j + 1) * 7 + i + 1, 0)), 8..27);
    assert_eq!(touched([6], |[i], a| each(i * 4, (i * 4 + 4).min(22), |k| a.set(k, 0))), 0..22);
    assert_eq!(touched([6], |[i], a| each(0, i, |k| _ = a.get(i - k))), 1..6);
    assert_eq!(touched([10], |[t], a| _ = a.get(a.get(t))), 0..100);
    assert_eq!(touched([10], |[t], a| when(param(false), || a.set(t, 0))), 0..0);
    assert_eq!(touched([10], |_, a| _ = a.len()), 0..0);
    assert_eq!(footprint([3], |[j]| _ = rows(9, None).row(j + 2).len()), (2..5, false));
    assert_eq!(footprint([1 << 33], |[i]| slice(1 << 34).set(i + 1, 0)), (1..(1 << 33) + 1, true));
}

#[test]
fn a_procedure_touches_only_what_its_arguments_reach() {
    let body = |[i]: [E; 1], a: Slice| {
        let part = a.borrow(i * 4 + 8, i * 4 + 12, true).passed();
        emit(Stmt::Call(procedure(|| part.set(1, 0))));
    };
    assert_eq!(touched([3], body), 9..18);
}

#[test]
fn dense_stores_overwrite() {
    assert!(overwritten([10], |[i], c| c.set(i + 5, 0)));
    assert!(overwritten([10], |[i], c| c.set(size(9) - i, 0)));
    assert!(overwritten([5, 7], |[j, i], c| c.set(i * 5 + j, 0)));
    assert!(overwritten([5], |[j], c| each(j * 7, j * 7 + 7, |k| c.set(k, 0))));
    assert!(overwritten([10], |[i], c| (0..2).for_each(|k| c.set(i * 2 + k, 0))));
    assert!(overwritten([10], |[i], c| (0..3).for_each(|q| c.set(i + q * 10, 0))));
    assert!(overwritten([10], |[i], c| branch(i.lt(3), || c.set(i, 0), || c.set(i, 1))));
    assert!(footprint([4, 3], |[j, i]| rows(9, Some(3)).row(j).set(i, 0)).1);
}

#[test]
fn anything_less_does_not() {
    assert!(!overwritten([10], |[i], c| c.set(i * 2, 0)));
    assert!(!overwritten([10], |[i], c| c.set(i, c.get(i))));
    assert!(!overwritten([5, 6], |[j, i], c| c.set(j * 7 + i, 0)));
    assert!(!overwritten([10], |[i], c| when(i.ne(4), || c.set(i, 0))));
    assert!(!overwritten([10], |[i], c| {
        block(|next| {
            exit_if(i.eq(4), next);
            c.set(i, 0);
        })
    }));
    assert!(!overwritten([5], |[j], c| {
        block(|done| {
            each(0, size(7), |i| {
                c.set(j * 7 + i, 0);
                exit_if(i.eq(j), done);
            })
        })
    }));
    assert!(!footprint([4, 2], |[j, i]| rows(9, Some(3)).row(j).set(i, 0)).1);
    let pair = Ty::Tuple(vec![Ty::Scalar(U64); 2]);
    assert!(!footprint([4], |[i]| sequence(4, &pair).set(i, 0)).1);
}
