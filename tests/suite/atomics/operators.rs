//! Every operator in every form, as an update and as both captures.

use crate::support::on_each_device;

const CELLS: usize = 32;
/// The iterations that update each cell.
const RIVALS: usize = 4;
const N: usize = CELLS * RIVALS;

/// Neighbouring iterations meet, as the lanes of a GPU do, and distant ones, as threads do.
#[acc::routine]
fn cell_of(i: usize) -> usize {
    i / 2 % CELLS
}

/// What the iterations of one spelling capture.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Captures {
    Nothing,
    Old,
    New,
}

const SPELLINGS: [Captures; 4] =
    [Captures::Nothing, Captures::Nothing, Captures::Old, Captures::New];

/// Whether the updates, each an operand and what it captured, lead from `x` to `end` in some order.
fn have_an_order(
    x: i64,
    end: i64,
    updates: &[(i64, i64)],
    captures: Captures,
    step: fn(i64, i64) -> i64,
) -> bool {
    let may_be_first = |first: usize| {
        let mut rest = updates.to_vec();
        let (e, captured) = rest.remove(first);
        let new = step(x, e);
        let expected = [0, x, new][captures as usize];
        captured == expected && have_an_order(new, end, &rest, captures, step)
    };
    updates.is_empty() && x == end || (0..updates.len()).any(may_be_first)
}

/// A first value and an operand with which no order of updates faults.
fn values(update: &str, random: &mut fastrand::Rng) -> (i64, i64) {
    match update.split_once("= e ").map(|(_, rest)| &rest[..2]) {
        Some("/ ") => (30, random.i64(900..1100)),
        Some("% ") => (12, 27_720 * random.i64(1..9) - 1),
        Some("<<") => (0, random.i64(0..2)),
        Some(">>") => (2, random.i64(0..64)),
        _ => (random.i64(-100_000..100_000), random.i64(1..14)),
    }
}

macro_rules! family {
    ($name:ident, $x:ident, $at:ident, $e:ident, $({ $($update:tt)* })*) => {
        #[test]
        #[allow(clippy::assign_op_pattern, unused_variables)]
        fn $name() {
            let updates: &[(_, fn(i64, i64) -> i64)] = &[$((stringify!($($update)*), |old, $e| {
                let (mut $x, $at) = ([old], 0);
                $($update)*;
                $x[0]
            })),*];
            let rows = || updates.iter().flat_map(|update| SPELLINGS.map(|captures| (update, captures)));
            let (mut random, mut start, mut operands) = (fastrand::Rng::with_seed(1), vec![], vec![]);
            for ((update, _), _) in rows() {
                start.extend((0..CELLS).map(|_| values(update, &mut random).0));
                operands.extend((0..N).map(|_| values(update, &mut random).1));
            }
            on_each_device(|| {
                let (mut $x, mut v) = (start.clone(), vec![0; operands.len()]);
                acc::parallel_loop!(for i in 0..N {
                    let mut row = 0;
                    $(
                        let ($at, $e) = (row * CELLS + cell_of(i), operands[row * N + i]);
                        #[acc(atomic)] { $($update)*; }
                        let ($at, $e) = ($at + CELLS, operands[(row + 1) * N + i]);
                        #[acc(atomic, update)] { $($update)*; }
                        let ($at, $e) = ($at + CELLS, operands[(row + 2) * N + i]);
                        #[acc(atomic, capture)] { v[(row + 2) * N + i] = $x[$at]; $($update)*; }
                        let ($at, $e) = ($at + CELLS, operands[(row + 3) * N + i]);
                        #[acc(atomic)] { $($update)*; v[(row + 3) * N + i] = $x[$at]; }
                        row += 4;
                    )*
                    assert!(row * N == operands.len());
                })
                .unwrap();
                for (row, (&(update, step), captures)) in rows().enumerate() {
                    for cell in 0..CELLS {
                        let rivals = (0..N).filter(|&i| cell_of(i) == cell).map(|i| row * N + i);
                        let made: Vec<_> = rivals.map(|i| (operands[i], v[i])).collect();
                        let (first, last) = (start[row * CELLS + cell], $x[row * CELLS + cell]);
                        assert!(
                            have_an_order(first, last, &made, captures, step),
                            "`{update}`, capturing {captures:?}: from {first} to {last} by {made:?}"
                        );
                    }
                }
            });
        }
    };
}

macro_rules! families {
    ($($op:tt $assign:tt),*) => {
        family!(x_op_equals_expr, x, at, e, $({ x[at] $assign e })* { x[at] += 1 } { x[at] -= 1 });
        family!(x_equals_x_op_expr, x, at, e, $({ x[at] = x[at] $op e })*);
        family!(x_equals_expr_op_x, x, at, e, $({ x[at] = e $op x[at] })*);
    };
}

families!(+ +=, - -=, * *=, / /=, % %=, & &=, | |=, ^ ^=, << <<=, >> >>=);
