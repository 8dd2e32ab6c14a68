//! Loops over values with heap members.

use super::{Cell, cells};
use crate::data::loops::double;
use crate::data::{assert_fails, traffic};
use crate::support::{isolated, on_each_device};
use acc::{ErrorKind, data, enter_data_copyin};
use std::mem::swap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Leaves out the first cell. `extra` makes it run past the end of each member.
fn step(cells: &mut [Cell], extra: usize) -> acc::Result<()> {
    acc::parallel_loop!(for i in 1..cells.len() {
        cells[i].t += 1.0;
        for k in 0..cells[i].y.len() + extra {
            cells[i].work[k] = cells[i].y[k] + cells[i].atol[k];
            cells[i].next[k] = cells[i].work[k] * cells[i].t + k as f64;
        }
    })
}

fn step_in_sequence(cells: &mut [Cell]) {
    for cell in &mut cells[1..] {
        cell.t += 1.0;
        for k in 0..cell.y.len() {
            cell.next[k] = (cell.y[k] + cell.atol[k]) * cell.t + k as f64;
        }
    }
}

fn swap_members(cells: &mut [Cell]) {
    cells.iter_mut().for_each(|cell| swap(&mut cell.y, &mut cell.next));
}

#[track_caller]
fn assert_same(actual: &[Cell], expected: &[Cell]) {
    for (a, b) in actual.iter().zip(expected) {
        assert_eq!((a.t, &a.y, &a.next), (b.t, &b.y, &b.next), "{}", a.name);
    }
}

#[test]
fn loops_use_elements_and_their_members() {
    on_each_device(|| {
        let (mut actual, mut expected) = (cells(300), cells(300));
        step(&mut actual, 0).unwrap();
        data(|r| r.copy(&mut actual))
            .run(|(cells,)| {
                step(&mut cells[100..200], 0)?;
                let Cell { y, next, .. } = &mut cells[151];
                double(&next[1..], y, 1..3)?;
                step(cells, 0)
            })
            .unwrap();
        step_in_sequence(&mut expected);
        step_in_sequence(&mut expected[100..200]);
        let Cell { y, next, .. } = &mut expected[151];
        (y[1], y[2]) = (2.0 * next[2], 2.0 * next[3]);
        step_in_sequence(&mut expected);
        assert_same(&actual, &expected);
    });
}

#[test]
fn loops_see_swaps() {
    isolated(&[], || {
        on_each_device(|| {
            let (mut actual, mut expected) = (enter_data_copyin(cells(300)).unwrap(), cells(300));
            for swapped in [0..300, 0..300, 20..90, 0..300, 7..8] {
                let [transfers, ..] = traffic(|| {
                    swap_members(&mut actual[swapped.clone()]);
                    step(&mut actual, 0).unwrap();
                });
                assert!(transfers == 0 || swapped.len() < 300);
                swap_members(&mut expected[swapped]);
                step_in_sequence(&mut expected);
            }
            assert_same(&actual.exit_copyout().unwrap(), &expected);

            let mut cells = enter_data_copyin(cells(3)).unwrap();
            cells[2].y.pop();
            assert_fails(step(&mut cells, 0), ErrorKind::Reallocated, "member `[2].y`");
        });
    });
}

#[test]
fn threads_swap_and_step_their_own_elements() {
    on_each_device(|| {
        let device = &acc::current_device().unwrap();
        let (mut actual, mut expected) = (enter_data_copyin(cells(300)).unwrap(), cells(300));
        std::thread::scope(|scope| {
            for (ours, model) in actual.chunks_mut(75).zip(expected.chunks_mut(75)) {
                scope.spawn(move || {
                    for _ in 0..5 {
                        acc::with_device(device, || step(ours, 0)).unwrap();
                        swap_members(ours);
                        step_in_sequence(model);
                        swap_members(model);
                    }
                });
            }
        });
        assert_same(&actual.exit_copyout().unwrap(), &expected);
    });
}

#[test]
fn a_short_member_faults() {
    on_each_device(|| {
        let panic = catch_unwind(AssertUnwindSafe(|| step(&mut cells(300), 1))).unwrap_err();
        assert!(panic.downcast::<String>().unwrap().starts_with("index out of bounds"));
    });
}

#[test]
fn loops_reach_every_kind_of_member() {
    #[derive(Debug, PartialEq, acc::DeepCopy)]
    struct Mixed {
        matrix: [[f64; 3]; 2],
        maybe: Option<Vec<f64>>,
        boxed: Box<(u8, [i32; 2])>,
        rows: Vec<Vec<[usize; 2]>>,
        outcome: Result<u8, bool>,
    }
    let mixed = |i: usize| Mixed {
        matrix: [[i as f64; 3]; 2],
        maybe: (!i.is_multiple_of(7)).then(|| vec![1.0; 3]),
        boxed: Box::new((i as u8, [1, 2])),
        rows: vec![vec![[1, i]; 3 + i % 2]; 2],
        outcome: Ok(1),
    };
    macro_rules! compare {
        ($all:ident, $($code:tt)*) => {
            let mut $all: Vec<_> = (0..300).map(mixed).collect();
            $($code)*
            let expected = $all;
            on_each_device(|| {
                let mut $all = enter_data_copyin((0..300).map(mixed).collect::<Vec<_>>()).unwrap();
                acc::parallel_loop!(default(present), $($code)*).unwrap();
                assert!($all.exit_copyout().unwrap() == expected);
            });
        };
    }
    compare!(
        all,
        for one in all.iter_mut() {
            one.matrix[1][2] += one.matrix[0][1];
            match &mut one.maybe {
                Some(values) => values[2] += 1.5,
                None => one.outcome = Err(true),
            }
            one.boxed.1[1] += one.boxed.0 as i32;
            let last = one.rows[1].len() - 1;
            one.rows[1][last][0] += one.rows[0][1][1];
        }
    );
}

/// A program may have the first members' length built in, or lack the checks that it passed.
#[test]
fn a_loop_follows_its_members_from_one_length_to_another() {
    let fill = |rows: &mut [Vec<usize>], n: usize| {
        acc::parallel_loop!(for i in 0..rows.len() {
            for k in 0..n {
                rows[i][k] = 10 * i + k + rows[i].len();
            }
        })
    };
    on_each_device(|| {
        for (count, len) in [(256, 4), (256, 5), (257, 4), (256, 6), (300, 7), (256, 4), (3, 4)] {
            let mut rows = vec![vec![0; len]; count];
            fill(&mut rows, 4).unwrap();
            let expected = |i| (0..len).map(move |k| if k < 4 { 10 * i + k + len } else { 0 });
            assert!(rows.iter().flatten().copied().eq((0..count).flat_map(expected)));
        }
        for (count, len, n) in [(256, 3, 4), (256, 4, 5), (3, 3, 4)] {
            let panic = catch_unwind(|| fill(&mut vec![vec![0; len]; count], n)).unwrap_err();
            let expected = format!("index out of bounds: the len is {len} but the index is {len}");
            assert_eq!(*panic.downcast::<String>().unwrap(), expected);
        }
    });
}
