//! What a schedule learns from the indices: the order of the loops, alignment, and loads to reuse.

use super::builder::*;
use crate::kernel::ir::eval;
use crate::kernel::ir::{Binary, Op, Operand, Stmt, Var};
use crate::kernel::layout::Form;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::schedule::alignment::Alignment;
use crate::kernel::schedule::order::Order;
use crate::kernel::schedule::reuse::{self, Reuse};
use crate::kernel::schedule::strides::Strides;
use std::collections::HashMap;

fn order_in<const N: usize>(inner: Form, body: impl FnOnce([E; N])) -> Vec<usize> {
    let kernel = Case::new([9; N], true, body).kernel;
    let forms = vec![vec![Form::Dense, inner]; kernel.sequences.len()];
    Order::of(&kernel, &forms).levels().to_vec()
}

fn order<const N: usize>(body: impl FnOnce([E; N])) -> Vec<usize> {
    order_in(Form::Dense, body)
}

#[test]
fn the_loop_with_the_shortest_stride_goes_inside() {
    assert_eq!(order(|[j, i]| slice(81).set(j * size(9) + i, 0)), [0, 1]);
    assert_eq!(order(|[i, j]| slice(81).set(j * size(9) + i, 0)), [1, 0]);
    assert_eq!(order(|[i, j]| slice(243).set((j * size(9) + i) * 3 + 1, 0)), [1, 0]);
    assert_eq!(order(|[i, j]| slice(81).set(j * 9 + (i + 1) % size(9), 0)), [1, 0]);
    assert_eq!(order(|[i, j, k]| slice(729).set((k * size(9) + j) * size(9) + i, 0)), [2, 1, 0]);
    assert_eq!(order(|[j, i, k]| slice(729).set((k * 9 + j) * 9 + i, 0)), [2, 0, 1]);
}

#[test]
fn loops_that_cost_the_same_keep_their_order() {
    assert_eq!(order(|[_, _, _]| ()), [0, 1, 2]);
    assert_eq!(order(|[i, j]| slice(81).set(i * size(9) + j * size(1), 0)), [0, 1]);
}

#[test]
fn stores_and_inner_loops_weigh_more() {
    let transpose = |[i, j]: [E; 2]| slice(81).set(j * 9 + i, slice(81).get(i * 9 + j));
    assert_eq!(order(transpose), [1, 0]);
    let product = |[j, i]: [E; 2]| {
        let ([c, a, b], n, sum) = ([81; 3].map(slice), size(9), size(0));
        each(0, n, |k| sum.assign(sum + a.get(i * n + k) * b.get(k * n + j)));
        c.set(j * n + i, sum);
    };
    assert_eq!(order(product), [1, 0]);
}

#[test]
fn interleaved_members_put_their_parents_inside() {
    let fill = |[cell, e]: [E; 2]| rows(9, None).row(cell).set(e, 0);
    assert_eq!(order_in(Form::Dense, fill), [0, 1]);
    assert_eq!(order_in(Form::Strided, fill), [1, 0]);
    assert_eq!(order_in(Form::Fixed { len: 9, step: 9 }, fill), [1, 0]);
}

#[test]
fn a_launch_tells_which_stride_is_the_unit() {
    let order_at = |sx, sy| {
        let case = Case::new([9, 9], true, |[i, j]| slice(999).set(i * size(sx) + j * size(sy), 0));
        let strides = Strides::of(&case.kernel);
        let kernel = strides.specialise(&case.kernel, strides.units(&case.params))?;
        Some(Order::of(&kernel, &[vec![Form::Dense]]).levels().to_vec())
    };
    assert_eq!(order_at(1, 9), Some(vec![1, 0]));
    assert_eq!(order_at(9, 1), Some(vec![0, 1]));
    assert_eq!(order_at(2, 18), None);

    let plain = Case::new([1, 9], true, |[j, i]| slice(9).set(j * size(1) + i, 0));
    let strides = Strides::of(&plain.kernel);
    assert!(strides.specialise(&plain.kernel, strides.units(&plain.params)).is_none());
}

#[test]
fn rows_are_aligned_as_far_as_their_pitch_allows() {
    let lead = |pitch, step, first| {
        let store = |[j, i]: [E; 2]| slice(9999).set((j + 1) * size(pitch) + i * size(step) + 7, 0);
        let case = Case::new([9, 9], true, store);
        let alignment = Alignment::of(&case.kernel, &Order::written(&case.kernel)).unwrap();
        alignment.lead(case.arguments(), first)
    };
    assert_eq!([lead(512, 1, 0), lead(512, 1, 10), lead(500, 1, 0)], [7, 1, 3]);
    assert_eq!([lead(501, 1, 0), lead(512, 2, 0)], [0, 0]);
}

/// The distance of each load that repeats one of an earlier row, in the order of the distances.
fn reuses(body: impl FnOnce([E; 2])) -> Vec<u64> {
    let kernel = Case::new([9, 9], true, body).kernel;
    reuse::find(&kernel, kernel.counters[0], 4).iter().map(|reuse| reuse.distance).collect()
}

#[test]
fn a_row_reuses_just_the_loads_that_are_certainly_the_same() {
    let stencil = |[j, i]: [E; 2]| {
        let (x, n) = (slice(999), size(11));
        let k = (j + 1) * n + i;
        slice(999).set(k, x.get(k - n) + x.get(k + n) + x.get(k + 1) + x.get(i));
    };
    assert_eq!(reuses(stencil), [1, 2]);

    let pair = |at: fn(E) -> E| {
        reuses(|[j, i]| {
            let x = slice(999);
            slice(999).set(j * 9 + i, x.get(at(j)) + x.get(at(j + 1)));
        })
    };
    assert_eq!(pair(|j| j * j), [1]);
    assert_eq!(pair(|j| (j.cast(Scalar::I8) * 3).usize()), [1]);
    assert_eq!(pair(|j| j.cast(Scalar::F32).usize()).len(), 0);

    // The first wraps at 256, and the second does not.
    let widths = |[j, i]: [E; 2]| {
        let (x, j) = (slice(999), j.cast(Scalar::U8));
        slice(999).set(i, x.get(j.usize()) + x.get(j.usize() + 1));
    };
    let changed = |[j, i]: [E; 2]| {
        let x = slice(999);
        x.set(i, x.get(j) + x.get(j + 1));
    };
    let in_a_branch = |[j, i]: [E; 2]| {
        let (x, y) = (slice(999), slice(999));
        when(i.lt(j), || y.set(i, x.get(j + 1)));
        y.set(i, x.get(j));
    };
    let reassigned = |[j, i]: [E; 2]| {
        let (x, k) = (slice(999), j + 1);
        when(i.lt(j), || k.assign(0));
        slice(999).set(i, x.get(j) + x.get(k));
    };
    assert_eq!(
        [reuses(widths), reuses(changed), reuses(in_a_branch), reuses(reassigned)].concat().len(),
        0
    );
}

/// An index of these leaves, with sums, products and casts that wrap.
fn random_index(random: &mut fastrand::Rng, leaves: &[E], depth: u32) -> E {
    use Scalar::{I32, I64, U8, U16, U64, U128};
    if depth == 0 {
        return leaves[random.usize(..leaves.len())];
    }
    let ty = [U8, U16, I32, I64, U64, U64, U64, U128][random.usize(..8)];
    let a = random_index(random, leaves, depth - 1).cast(ty);
    let b = match random.bool() {
        true => random_index(random, leaves, depth - 1).cast(ty),
        false => random.i128(-2..=2).wrapping_mul(1 << (random.u32(..2) * 7)).typed(ty),
    };
    let op = [Binary::Add, Binary::Add, Binary::Sub, Binary::Mul, Binary::Min][random.usize(..5)];
    a.wrapping(op, b).usize()
}

#[test]
fn every_reused_load_has_the_index_of_the_earlier_one() {
    let (mut random, mut reused) = (fastrand::Rng::with_seed(8), 0);
    for _ in 0..300 {
        let case = Case::new([9, 9], false, |[j, i]| {
            let (x, n) = (slice(9), size(random.u64(..) >> random.u32(..64)));
            // One formula, with the step from row to row ahead of a narrowing or behind it.
            let formula = random.fork();
            for row in [j, j + 1, (j.cast(Scalar::U8) + 2).usize(), j.cast(Scalar::U8).usize() + 3]
            {
                x.get(random_index(&mut formula.clone(), &[row, row, i, n], 3));
            }
            x.get(random_index(&mut random, &[j, i, n], 2));
        });
        let index_at = |j: u64, is_wanted: &dyn Fn(Var, &Op) -> bool| {
            let mut values = HashMap::from([(Var(0), Value::from(j)), (Var(1), 201_u64.into())]);
            case.kernel.body.iter().find_map(|stmt| {
                let Stmt::Set(var, op) = stmt else { return None };
                let read = |operand| match operand {
                    Operand::Var(var) => values.get(&var).copied(),
                    Operand::Const(value) => Some(value),
                };
                let value = match op {
                    Op::Load { indices, .. } if is_wanted(*var, op) => return read(indices[0]),
                    Op::Param(param) => case.params[*param],
                    _ => eval::op(op, case.kernel.vars[var.index()], read)?,
                };
                values.insert(*var, value);
                None
            })
        };
        for Reuse { load, earlier, distance } in reuse::find(&case.kernel, Var(0), 4) {
            reused += 1;
            for j in [0, 126, 254, 65_534, (1 << 31) - 2, (1 << 32) - 1, random.u64(..1 << 63)] {
                let then = index_at(j, &|var, _| var == earlier).unwrap();
                assert_eq!(index_at(j + distance, &|_, op| std::ptr::eq(op, load)), Some(then));
            }
        }
    }
    assert!(reused > 300, "only {reused} were found");
}
