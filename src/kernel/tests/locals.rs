//! Arrays in variables, against running every iteration of the original.

use super::builder::*;
use super::rewriting::{count, each_seed, print, rewrite, touched};
use crate::kernel::ir::{Array, ArrayId, Home, Indices, Label, Op, Stmt};
use crate::kernel::scalar::Scalar::U64;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::Schedule;
use fastrand::Rng;
use std::cell::RefCell;

/// Short loops over a member and a private matrix, with indices of every kind.
struct Cells {
    rng: RefCell<Rng>,
    n: i128,
    member: Slice,
    matrix: ArrayId,
    /// Each is below `n`, but for a rare one.
    in_scope: RefCell<Vec<E>>,
    best: E,
    labels: RefCell<Vec<Label>>,
}

impl Cells {
    fn case(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let n = rng.i128(2..4);
        Case::new([5], false, |[i]| {
            let owner = [i, size(2) + i, size(4) - i][rng.usize(..3)];
            let (member, best) = (rows(7, Some((n * n) as usize)).row(owner), declare(U64));
            let home = Home::Private { extents: vec![n as u64; 2] };
            with(|case| case.kernel.arrays.push(Array { ty: U64, home }));
            let (in_scope, labels) = (vec![0.typed(U64), i % n, best].into(), RefCell::default());
            let cells =
                Self { rng: rng.into(), n, member, matrix: ArrayId(1), in_scope, best, labels };
            best.assign(1);
            each(0, n.typed(U64), |j| each(0, n.typed(U64), |k| cells.set_matrix(j, k, j + k)));
            block(|next| {
                cells.labels.borrow_mut().push(next);
                when(i.ne(3), || each(0, size(2), |_| cells.statements(3, None)));
            });
            print(best);
        })
    }

    fn below(&self, limit: usize) -> usize {
        self.rng.borrow_mut().usize(..limit)
    }

    fn index(&self) -> E {
        let in_scope = self.in_scope.borrow();
        in_scope[self.below(in_scope.len()).max(self.below(in_scope.len()))]
    }

    fn position(&self) -> E {
        self.index() * self.n + self.index() + i128::from(self.below(40) == 0)
    }

    fn set_matrix(&self, j: E, k: E, value: E) {
        let (indices, line) = (Indices::from([j.0, k.0]), with(|case| case.kernel.line));
        emit(Stmt::Store { array: self.matrix, indices, value: value.0, line });
    }

    fn value(&self) -> E {
        let indices = Indices::from([self.index().0, self.index().0]);
        let load = Op::Load { array: self.matrix, indices, line: with(|case| case.kernel.line) };
        compute(U64, load) * 3 + self.member.get(self.position())
    }

    fn statements(&self, depth: u32, item: Option<E>) {
        self.in_scope.borrow_mut().extend(item);
        (0..1 + self.below(3)).for_each(|_| self.statement(depth));
        item.map(|_| self.in_scope.borrow_mut().pop());
    }

    fn statement(&self, depth: u32) {
        let (inner, condition) = (|| self.statements(depth - 1, None), || (self.value() & 2).eq(0));
        match self.below(if depth == 0 { 7 } else { 14 }) {
            0..3 => self.member.set(self.position(), self.value()),
            3 => self.set_matrix(self.index(), self.index(), self.value()),
            4 => when(condition(), || self.best.assign(self.index())),
            5 => print(self.value()),
            6 => {
                let label = self.labels.borrow().get(self.below(4)).copied();
                label.into_iter().for_each(|label| exit_if(condition(), label));
            }
            7 => branch(condition(), inner, inner),
            8 => block(|label| {
                self.labels.borrow_mut().push(label);
                inner();
                self.labels.borrow_mut().pop();
            }),
            _ => {
                let start = if self.below(3) == 0 { self.index() } else { 0.typed(U64) };
                each(start, size(self.n as u64), |item| self.statements(depth - 1, Some(item)))
            }
        }
    }
}

fn is_private_access(stmt: &Stmt) -> bool {
    matches!(
        stmt,
        Stmt::Store { array: ArrayId(1), .. } | Stmt::Set(_, Op::Load { array: ArrayId(1), .. })
    )
}

#[test]
fn arrays_in_variables_hold_what_they_did_in_memory() {
    let (mut members, mut matrices) = (0, 0);
    let cases = each_seed(|seed| {
        let mut case = Cells::case(seed);
        let (_, after) = rewrite(&mut case, Schedule::Lanes);
        let rows = after.chunks(1).map(|run| touched(run).into_iter().map(|element| element.1[0]));
        let mut rows: Vec<_> = rows.flat_map(std::collections::BTreeSet::from_iter).collect();
        rows.sort_unstable();
        assert!(rows.is_sorted_by(|a, b| a < b), "two iterations share a row");
        members += count(&case.kernel, |stmt| matches!(stmt, Stmt::Set(_, Op::Touches { .. })));
        matrices += usize::from(count(&case.kernel, is_private_access) == 0);
    }) as usize;
    assert!(members > cases / 4 && matrices > cases / 4, "{members} members, {matrices} matrices");
}

#[test]
fn a_member_that_iterations_share_or_use_once_stays_in_memory() {
    let copies = |rounds: u64, body: fn(E, E, Slice)| {
        let mut case = Case::new([8], false, |[i]| {
            let cells = rows(8, Some(2));
            each(0, E(Value::from(rounds).into()), |round| body(i, round, cells));
        });
        rewrite(&mut case, Schedule::Lanes);
        count(&case.kernel, |stmt| matches!(stmt, Stmt::Set(_, Op::Touches { .. })))
    };
    let own: fn(E, E, Slice) = |i, k, cells| cells.row(i).set(k & 1, cells.row(i).get(0) + 1);
    assert_eq!((copies(50, own), copies(2, own)), (1, 0));
    assert_eq!(
        copies(50, |i, _, cells| cells.row(i / 2).set(i % 2, cells.row(i / 2).get(i % 2) + 1)),
        0
    );
}
