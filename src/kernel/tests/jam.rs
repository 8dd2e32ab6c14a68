//! Elements in registers and unroll-and-jam, against running every iteration of the original.

use super::builder::*;
use super::generator::{Sighting, generate};
use super::interpreter::{Stop, run};
use super::rewriting::{each_seed, results, touched};
use crate::kernel::ir::Stmt;
use crate::kernel::ir::{Array, ArrayId, Binary, CheckSet, Home, Label, Op, Reduction};
use crate::kernel::layout::dense_forms;
use crate::kernel::passes::jam::{Factor, Plan, Tiled, Tiling};
use crate::kernel::passes::{Setting, optimise};
use crate::kernel::scalar::Scalar::U64;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::Schedule;
use fastrand::Rng;
use smallvec::smallvec;
use std::cell::RefCell;

/// The elements of the written slice that belong to each iteration.
const OWN: i128 = 4;

/// Nests that have no race, and in which values and paths depend on any choice of the counters.
struct Nests {
    rng: RefCell<Rng>,
    own: E,
    slices: [Slice; 2],
    private: ArrayId,
    mutable: [E; 3],
    in_scope: RefCell<Vec<E>>,
    labels: RefCell<Vec<Label>>,
}

impl Nests {
    fn case(seed: u64) -> Case {
        let mut rng = Rng::with_seed(seed);
        let trips = [rng.u64(3..6), rng.u64(3..6)];
        Case::new(trips, false, |[i, j]| {
            let slices = [slice(trips[0] * trips[1] * OWN as u64), slice(16)];
            let (total, mutable) = (declare(U64), [(); 3].map(|()| declare(U64)));
            let private = with(|Case { kernel, .. }| {
                let seed = Op::Copy(0_u64.into());
                kernel.reductions.push(Reduction { var: total.var(), op: Binary::Add, seed });
                kernel.arrays.push(Array { ty: U64, home: Home::Private { extents: vec![1] } });
                ArrayId(2)
            });
            let in_scope = [&[i, j, size(3), size(2)], &mutable[..]].concat().into();
            let (own, labels) = ((i * size(trips[1]) + j) * OWN, RefCell::default());
            let nests = Self { rng: rng.into(), own, slices, private, mutable, in_scope, labels };
            mutable.iter().for_each(|var| var.assign(1));
            nests.store_private(1.typed(U64));
            nests.statements(3, None);
            total.assign(total + mutable[0] * 5 + mutable[1] * 3 + mutable[2]);
        })
    }

    fn below(&self, limit: usize) -> usize {
        self.rng.borrow_mut().usize(..limit)
    }

    fn leaf(&self) -> E {
        let in_scope = self.in_scope.borrow();
        in_scope[self.below(in_scope.len())]
    }

    fn element(&self) -> E {
        match self.below(5) {
            0 => self.own + (self.leaf() & (OWN - 1)),
            nth => self.own + nth as i128 / 2,
        }
    }

    fn store_private(&self, value: E) {
        let (indices, line) = (smallvec![0_u64.into()], with(|case| case.kernel.line));
        emit(Stmt::Store { array: self.private, indices, value: value.0, line });
    }

    fn value(&self) -> E {
        let (indices, line) = (smallvec![0_u64.into()], with(|case| case.kernel.line));
        match self.below(8) {
            0 | 1 => self.slices[0].get(self.element()) + self.leaf(),
            2 | 3 => self.slices[1].get(self.leaf() & 15),
            4 => compute(U64, Op::Load { array: self.private, indices, line }),
            _ => self.leaf() * 3 + self.leaf(),
        }
    }

    fn statements(&self, depth: u32, item: Option<E>) {
        let outside = self.in_scope.borrow().len();
        self.in_scope.borrow_mut().extend(item);
        (0..2 + self.below(3)).for_each(|_| self.statement(depth));
        self.in_scope.borrow_mut().truncate(outside);
    }

    fn statement(&self, depth: u32) {
        let (inner, condition) = (|| self.statements(depth - 1, None), || (self.leaf() & 1).eq(0));
        match self.below(if depth == 0 { 16 } else { 34 }) {
            0..4 => {
                let value = self.value();
                self.in_scope.borrow_mut().push(value);
            }
            4..8 => self.mutable[self.below(3)].assign(self.value()),
            8..13 => self.slices[0].set(self.element(), self.value()),
            13 => self.store_private(self.value()),
            14..16 => {
                let label = self.labels.borrow().get(self.below(3)).copied();
                label.into_iter().for_each(|label| exit_if(condition(), label));
            }
            16..19 => branch(condition(), inner, inner),
            19..21 => block(|label| {
                self.labels.borrow_mut().push(label);
                inner();
                self.labels.borrow_mut().pop();
            }),
            21 if self.below(4) == 0 => {
                let left = declare(U64);
                left.assign(self.leaf() & 3);
                repeat_while(|| left.gt(0), || (left.assign(left - 1), inner()).1);
            }
            28 => {
                let (item, end) = (declare(U64), self.leaf() & 3);
                item.assign(self.leaf() & 1);
                let trip = || (self.statements(depth - 1, Some(item)), item.assign(item + 1)).1;
                repeat_while(|| item.lt(end), trip);
                self.in_scope.borrow_mut().push(item);
            }
            22..28 => each(self.below(2) as i128, size(4 + self.below(3) as u64), |item| {
                let sum = self.mutable[self.below(3)];
                let add = || sum.assign(sum * 3 + self.slices[1].get((item + self.leaf()) & 15));
                add();
                let invariant = self.leaf();
                let both = || (add(), sum.assign(sum + self.slices[1].get(invariant & 15))).1;
                match self.below(3) {
                    0 => when(condition(), add),
                    1 => when(item.ne(invariant), both),
                    _ => block(|next| (exit_if(item.eq(invariant), next), both()).1),
                }
            }),
            _ => each(0, self.leaf() & 3, |item| self.statements(depth - 1, Some(item))),
        }
    }
}

#[test]
fn registers_keep_results_and_faults_and_touch_nothing_new() {
    each_seed(|seed| {
        for (mut case, is_proved) in
            [(generate(seed, Sighting::default()), false), (Nests::case(seed), seed % 4 > 0)]
        {
            let (before, forms) = (run(&case), dense_forms(&case.kernel));
            let omitted =
                if is_proved { case.prove().unwrap().proved } else { CheckSet::default() };
            case.kernel = optimise(
                &case.kernel,
                Setting { omitted: &omitted, forms: &forms, schedule: Schedule::Runs },
            );
            for (before, after) in before.chunks(1).zip(run(&case).chunks(1)) {
                if before[0].stop != Some(Stop::OutOfFuel) {
                    let (was, is) = (results(before), results(after));
                    assert_eq!((before[0].stop, was.1), (after[0].stop, is.1));
                    assert!(before[0].stop.is_some() || was.0 == is.0);
                    assert!(touched(after).is_subset(&touched(before)));
                }
            }
        }
    });
}

#[test]
fn tiles_store_and_reduce_what_their_iterations_do() {
    let (mut jammed, mut staged) = (0, 0);
    let count = each_seed(|seed| {
        let mut case = Nests::case(seed);
        let Some(plan) = Plan::without_tilings(&case.kernel, &dense_forms(&case.kernel)) else {
            return;
        };
        let copies = [[2, 2], [3, 2], [1, 3], [2, 1]][seed as usize % 4];
        let lanes = [[1, 1], [1, 1], [2, 2], [2, 4], [1, 4]][seed as usize / 4 % 5];
        let level = |n| n ^ usize::from(seed / 4 % 5 == 0);
        let tile =
            Tiling([0, 1].map(|n| Factor { level: level(n), copies: copies[n], lanes: lanes[n] }));
        if !plan.allows(tile) {
            return;
        }
        let before = run(&case);
        let Tiled { kernel, fenced } = plan.tiled(tile);
        case.kernel = kernel;
        case.params.extend(fenced.iter().flat_map(|_| [0_u64, 16]).map(Value::from));
        case.trips = plan.order.arrange(&case.trips).to_vec();
        case.params.extend(tile.divide(&mut case.trips));
        let after = run(&case);
        if before.iter().chain(&after).any(|run| run.stop == Some(Stop::OutOfFuel)) {
            return;
        }
        let (was, is) = (results(&before), results(&after));
        let [was_total, total] = [was.1, is.1].map(|all| all.into_iter().reduce(u64::wrapping_add));
        assert_eq!((was.0, was_total), (is.0, total));
        // A group that stages may load any element in the footprint of an array that is only read.
        let (was, is) = (touched(&before), touched(&after));
        assert!(
            is.difference(&was).all(|new| tile.stages() && new.0 == ArrayId(1) && new.1[0] < 16)
        );
        jammed += 1;
        staged +=
            u64::from(case.kernel.arrays.iter().any(|a| matches!(a.home, Home::Group { .. })));
    });
    assert!(jammed > count / 3 && staged > count / 40, "{jammed} were jammed, and {staged} staged");
}

#[test]
fn a_product_is_tiled_as_far_as_the_device_stays_full() {
    let case = Case::new([64, 64], true, |[i, j]| {
        let (n, [c, a, b]) = (size(64), [(); 3].map(|()| slice(64 * 64)));
        each(0, n, |k| c.set(i * n + j, a.get(i * n + k) * b.get(k * n + j) + c.get(i * n + j)));
    });
    let plan = Plan::of(&case.kernel, &dense_forms(&case.kernel)).unwrap();
    let chosen = |trips: [u64; 2]| {
        let tiling = plan.tilings[plan.suitable(&trips, u64::MAX, 132).next()?];
        Some((tiling.0.map(|factor| factor.copies), tiling.stages()))
    };
    assert_eq!(chosen([4001, 4001]), Some(([4, 4], true)));
    assert_eq!(chosen([256, 256]), Some(([2, 2], true)));
    assert_eq!(chosen([4, 1 << 20]), Some(([4, 4], false)));
    assert_eq!(chosen([64, 64]), None);
    assert_eq!(plan.suitable(&[4001, 4001], 4001 * 4001 * 50, 132).next(), None);
}

#[test]
fn a_loop_whose_iterations_share_few_loads_is_not_tiled() {
    let case = Case::new([64], false, |[i]| {
        let (n, [y, a, x]) = (size(64), [64, 64 * 64, 64].map(slice));
        each(0, n, |k| y.set(i, y.get(i) + a.get(i * n + k) * x.get(k)));
    });
    assert!(Plan::of(&case.kernel, &dense_forms(&case.kernel)).is_none());
}
