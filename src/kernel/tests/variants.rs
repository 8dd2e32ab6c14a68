//! What a variant may take as given, and which other launches may run it.

use super::builder::*;
use crate::kernel::ir::{Binary, CheckSet, Size, Var};
use crate::kernel::layout::dense_forms;
use crate::kernel::passes::{Setting, optimise};
use crate::kernel::scalar::Scalar::U64;
use crate::kernel::schedule::Schedule;
use crate::kernel::schedule::crowding::is_crowded;

/// A product of an `n` by `n` matrix in each iteration, `rounds` times over. Gives the index too.
fn product(cells: u64, n: u64, rounds: u64) -> (CheckSet, Var) {
    let mut index = None;
    let case = Case::new([cells], false, |[cell]| {
        let (a, n, rounds) = (slice(cells * n * n), size(n), size(rounds));
        each(0, rounds, |_| {
            each(0, n * n, |k| _ = a.get(*index.insert(cell * n * n + k)));
        });
    });
    (case.prove().unwrap().proved, index.unwrap().var())
}

#[test]
fn a_larger_launch_does_not_run_a_narrow_variant() {
    let ((small, index), (large, _)) = (product(1 << 27, 4, 1), product((1 << 27) + 1, 4, 1));
    assert!(small.is_narrow(index) && !large.is_narrow(index));
    assert!(!large.allows(&small.for_variant()) && small.allows(&large.for_variant()));
}

#[test]
fn only_a_dividend_that_is_never_negative_is_natural() {
    let widths = |offset: i128| {
        let mut sum = None;
        let case = Case::new([9], false, |[i]| {
            slice(3).get(*sum.insert(i.wrapping(Binary::Add, offset.typed(U64))) % size(3));
        });
        let (proved, sum) = (case.prove().unwrap().proved, sum.unwrap().var());
        (proved.is_narrow(sum), proved.is_natural(sum))
    };
    assert_eq!([0, -1, 1 << 31].map(widths), [(true, true), (true, false), (false, false)]);
}

#[test]
fn sizes_are_those_of_short_innermost_loops() {
    let sizes = |proved: CheckSet| [0, 1].map(|param| proved.size(Size::Param(param)));
    assert_eq!(sizes(product(5, 4, 3).0), [Some(4), None]);
    assert_eq!(sizes(product(5, 6, 3).0), [None, None]);
    assert!(!product(5, 3, 3).0.allows(&product(5, 4, 3).0.for_variant()));
    assert!(product(7, 4, 9).0.allows(&product(5, 4, 3).0.for_variant()));
}

#[test]
fn code_that_is_not_reached_suits_any_variant() {
    let (idle, busy) = (product(5, 6, 0).0, product(5, 6, 3).0);
    assert!(idle.allows(&busy.for_variant()) && busy.gains_on(&idle.for_variant()));
    let mut both = idle.clone();
    both.include(&busy);
    assert!(!busy.gains_on(&both.for_variant()) && idle.allows(&both.for_variant()));
    assert_eq!(both.work(), idle.work() + busy.work());
}

#[test]
fn launches_together_get_what_they_agree_on() {
    let (mut both, index) = product(5, 4, 1);
    both.include(&product(1 << 30, 3, 1).0);
    assert!(both.size(Size::Param(0)).is_none() && !both.is_narrow(index));
    assert!(!product(5, 6, 1).0.gains_on(&both));
}

#[test]
fn lanes_are_limited_only_where_they_go_over_their_own_data_again_and_again() {
    let is_limited = |len: usize, passes: i128, gathers: bool| {
        let mut case = Case::new([8], false, |[i]| {
            let (own, table) = (rows(8, Some(len)).row(i), slice(4));
            each(0, passes.typed(U64), |_| {
                each(0, own.len(), |k| {
                    let value = own.get(k);
                    own.set(k, if gathers { table.get(value & 3) } else { value + 1 });
                })
            });
        });
        let (omitted, forms) = (case.prove().unwrap().proved, dense_forms(&case.kernel));
        let setting = Setting { omitted: &omitted, forms: &forms, schedule: Schedule::Lanes };
        case.kernel = optimise(&case.kernel, setting);
        is_crowded(&case.kernel, &forms)
    };
    assert!(is_limited(196, 9, false));
    let others = [(196, 1, false), (40, 9, false), (4000, 9, false), (196, 9, true)];
    assert_eq!(others.map(|(len, passes, gathers)| is_limited(len, passes, gathers)), [false; 4]);
}
