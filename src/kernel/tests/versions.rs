//! Loop versions, against running every iteration of the original.

use super::builder::*;
use super::interpreter::Run;
use super::rewriting::{count, each_seed, print, rewrite, touched};
use crate::kernel::ir::{Array, ArrayId, Binary, Compare, Home, Indices, Op, Stmt};
use crate::kernel::scalar::Scalar::{self, I8, I64, U8, U64};
use crate::kernel::schedule::Schedule;
use fastrand::Rng;

/// A loop whose bounds and offsets are loaded, in types so small that every step may wrap.
fn moving_indices(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    Case::new([22], rng.bool(), |[i]| {
        let (data, table) = (slice(rng.u64(1..400)), slice(64));
        let mut ty: Scalar = rng.choice([U8, I8, U64, I64]).unwrap();
        let loaded = |rng: &mut Rng, ty| match rng.u8(..3) {
            0 => i128::from(rng.i8(..) >> rng.u8(..7)).typed(ty),
            _ => (table.get(i + i128::from(rng.u8(..40))) & 255).cast(ty),
        };
        let start = loaded(&mut rng, ty);
        let end = start.wrapping(Binary::Add, loaded(&mut rng, ty) & 15);
        block(|done| {
            each(start, end, |mut k| {
                for _ in 0..rng.u8(1..7) {
                    use Binary::{Add, Div, Max, Min, Mul, Shr, Sub};
                    let other = if rng.u8(..6) == 0 { k } else { loaded(&mut rng, ty) };
                    let comparisons = [Compare::Lt, Compare::Ge, Compare::Ne, Compare::Eq];
                    match rng.u8(..12) {
                        0..4 => {
                            k = k.checked(rng.choice([Add, Sub, Mul, Min, Max]).unwrap(), other)
                        }
                        4 => k = other.checked(Sub, k),
                        5 => k = k.checked(rng.choice([Div, Shr]).unwrap(), rng.i128(1..4)),
                        6 => {
                            ty = rng.choice([U8, I8, U64, I64]).unwrap();
                            k = k.cast(ty);
                        }
                        7 => check(k.compare(rng.choice(comparisons).unwrap(), other)),
                        8 => exit_if(k.eq(other), done),
                        9 => print(data.get((other / loaded(&mut rng, ty)).usize())),
                        _ => print(data.get(k.usize())),
                    }
                }
                print(data.get(k.usize()));
            })
        });
    })
}

#[test]
fn a_loop_without_its_checks_runs_only_where_none_would_fail() {
    let (mut spared, mut faulted) = (0, 0);
    let cases = super::random::each_seed(|seed| {
        let mut case = moving_indices(seed);
        let (before, after) = rewrite(&mut case, Schedule::Runs);
        assert!(touched(&after).is_subset(&touched(&before)));
        if count(&case.kernel, |stmt| matches!(stmt, Stmt::For { .. })) == 2 {
            let is_spared = |run: &Run| run.checked.is_empty() && !run.effects.is_empty();
            spared += u64::from(after.iter().any(is_spared));
            faulted += u64::from(after.iter().any(|run| run.stop.is_some()));
        }
    });
    assert!(spared > cases / 20 && faulted > cases / 20, "{spared} spared, {faulted} faulted");
}

#[test]
fn a_sparse_row_keeps_only_the_check_of_its_gather() {
    let mut case = Case::new([4], false, |[row]| {
        let (starts, columns, x) = (slice(5), slice(300), slice(300));
        each(starts.get(row) & 7, starts.get(row + 1) & 1023, |k| {
            print(x.get(columns.get(k) & 511))
        });
    });
    let (before, after) = rewrite(&mut case, Schedule::Runs);
    // The second row has seven elements.
    assert_eq!((before[1].checked.len(), after[1].checked.len()), (2 + 14, 7));
}

#[test]
fn the_checks_of_unrolled_trips_are_decided_one_by_one() {
    let mut faulted = 0;
    let cases = each_seed(|seed| {
        let mut rng = Rng::with_seed(seed);
        let mut case = Case::new([3], false, |[i]| {
            let (data, table, array) = (slice(rng.u64(20..50)), slice(64), ArrayId(2));
            let line = with(|case| {
                case.kernel
                    .arrays
                    .push(Array { ty: U64, home: Home::Private { extents: vec![3] } });
                case.kernel.line
            });
            each(0, (table.get(i) & 7) + 9, |k| {
                each(0, 3.typed(U64), |d| {
                    let value = data.get((table.get(d + i * rng.i128(0..9)) & 31) + k);
                    emit(Stmt::Store {
                        array,
                        indices: Indices::from_elem(d.0, 1),
                        value: value.0,
                        line,
                    });
                    print(compute(
                        U64,
                        Op::Load { array, indices: Indices::from_elem(d.0, 1), line },
                    ));
                    check(table.get(k).ne(0));
                })
            });
        });
        let (before, _) = rewrite(&mut case, Schedule::Lanes);
        faulted += u64::from(before.iter().any(|run| run.stop.is_some()));
    });
    assert!(faulted > cases / 10, "{faulted} faulted");
}
