//! Which loop of a nest goes innermost.

use super::builder::*;
use crate::kernel::layout::Form;
use crate::kernel::order::Order;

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
