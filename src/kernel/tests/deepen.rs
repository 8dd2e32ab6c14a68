//! Collapsing inner loops into a kernel's own, against running every iteration of the original.

use super::builder::*;
use super::interpreter::run;
use super::rewriting::{each_seed, results};
use crate::kernel::ir::{Binary, Label, Op, Reduction, Stmt};
use crate::kernel::passes::reshape::Reshaping;
use crate::kernel::scalar::Scalar::U64;
use fastrand::Rng;
use std::cell::RefCell;

const WIDTH: u64 = 3;

/// The elements of each iteration: one for each trip, and one at either end.
const ROW: i128 = WIDTH as i128 + 2;

/// Loops over a row, among branches and loops. A few carry a value, leave early, meet or differ in length.
struct Rows {
    rng: RefCell<Rng>,
    row: E,
    slices: [Slice; 2],
    total: E,
    shared: E,
}

impl Rows {
    fn case(seed: u64) -> Case {
        Case::new([2], false, |[i]| {
            let (slices, total, shared) =
                ([2 * ROW as u64, 16].map(slice), declare(U64), declare(U64));
            let reduction =
                Reduction { var: total.var(), op: Binary::Add, seed: Op::Copy(0_u64.into()) };
            with(|case| case.kernel.reductions.push(reduction));
            shared.assign(i + 1);
            let rng = Rng::with_seed(seed).into();
            let rows = Self { rng, row: i * ROW, slices, total, shared };
            block(|done| rows.around(2, i, done));
        })
    }

    fn below(&self, limit: usize) -> usize {
        self.rng.borrow_mut().usize(..limit)
    }

    fn around(&self, depth: u32, value: E, done: Label) {
        let [written, read] = self.slices;
        for _ in 0..1 + self.below(2) {
            match self.below(if depth == 0 { 16 } else { 22 }) {
                0 => self.shared.assign(read.get(value & 15) + self.shared),
                1 => written.set(self.row + [0, 1, ROW - 1][self.below(3)], self.shared),
                2 => exit_if((value & 1).eq(0), done),
                3 if self.below(2) == 0 => self.total.assign(self.total + value),
                3 => self.shared.assign(written.get(self.row + self.below(2) as i128)),
                4..16 => {
                    let end = size(WIDTH + u64::from(self.below(16) > 0));
                    each(1, end, |item| (0..2).for_each(|_| self.trip(item, value, done)))
                }
                16..19 => each(0, size(2), |item| self.around(depth - 1, item + value, done)),
                _ => {
                    let inner = || self.around(depth - 1, value, done);
                    branch((self.shared & 1).eq(0), inner, inner)
                }
            }
        }
    }

    fn trip(&self, item: E, value: E, done: Label) {
        let ([written, read], own) = (self.slices, self.row + item);
        match self.below(40) {
            0 => self.shared.assign(self.shared + item),
            1 => self.shared.assign(item),
            2 => exit_if(item.eq(2), done),
            3 => written.set(own, written.get(own - 1)),
            4..8 => self.total.assign(self.total + written.get(own)),
            _ => {
                written.set(own, written.get(own) * 3 + read.get((item + value) & 15) + self.shared)
            }
        }
    }
}

#[test]
fn a_deepened_kernel_that_is_proved_stores_and_reduces_the_same() {
    let outcome = |case: &Case| {
        let (memory, totals) = results(&run(case));
        (memory, totals.into_iter().reduce(u64::wrapping_add))
    };
    let mut deepened = 0;
    let count = each_seed(|seed| {
        let mut case = Rows::case(seed);
        let Some((kernel, guess)) = Reshaping::Deepen.of(&case.kernel) else { return };
        let (before, trips) = (outcome(&case), guess.at(case.arguments(), |_, _| None).unwrap());
        case.kernel = kernel;
        case.params.push(trips.into());
        case.trips.push(trips);
        let Ok(proof) = case.prove() else { return };
        let is_open = |stmt: &Stmt| matches!(*stmt, Stmt::Check { message, .. } if !proof.proved.contains(message));
        if !case.kernel.any(is_open) {
            assert_eq!(before, outcome(&case));
            deepened += 1;
        }
    });
    assert!((count / 4..count * 3 / 4).contains(&deepened), "{deepened} of {count} were deepened");
}
