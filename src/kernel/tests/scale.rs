//! Long kernels. A quadratic step would make these take minutes, or give up.

use super::builder::*;
use crate::kernel::analyse::{Summary, prove};
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Scalar::U64;
use std::time::Instant;

fn accepted<const N: usize>(name: &str, trips: [u64; N], body: impl FnOnce([E; N])) {
    let mut case = Case::new(trips, true, body);
    simplify(&mut case.kernel);
    let (summary, mut statements) = (Summary::of(&case.kernel), 0);
    case.kernel.visit(|_| statements += 1);
    let times = (0..if cfg!(debug_assertions) { 1 } else { 9 }).map(|_| {
        let start = Instant::now();
        assert!(prove(&case.kernel, &summary, case.arguments()).unwrap().borrows_disjoint);
        start.elapsed()
    });
    println!("{name}: {statements} statements in {:?}", times.min().unwrap());
}

#[test]
fn small_kernels() {
    accepted("triad", [1 << 20], |[i]| {
        slice(1 << 20).set(i, slice(1 << 20).get(i) | slice(1 << 20).get(i))
    });
    accepted("stencil", [98, 98], |[j, i]| {
        let (a, k) = (slice(10_000), (j + 1) * size(100) + i + 1);
        slice(10_000).set(k, a.get(k - 1) | a.get(k + 1) | a.get(k - 100) | a.get(k + 100));
    });
}

#[test]
fn many_stores() {
    accepted("interleaved", [1 << 20], |[i]| {
        let c = slice(1 << 40);
        (0..2000).for_each(|k| c.set(i * 4000 + k * 2, c.get(i * 4000 + (k * 2 + 1))));
    });
    accepted("planar", [1 << 20], |[i]| {
        let c = slice(1 << 40);
        (0..4000).for_each(|q| c.set(size(1 << 20) * q + i, 0));
    });
}

#[test]
fn many_branches_and_exits() {
    accepted("branches", [1 << 20], |[i]| {
        let (c, a) = (slice(1 << 40), slice(1 << 40));
        let vars: Vec<_> = (0..2000).map(|_| declare(U64)).collect();
        vars.iter().for_each(|var| var.assign(i));
        block(|done| {
            for (k, &var) in (0..).zip(&vars) {
                let value = a.get(i + k);
                branch(value.lt(i), || var.assign(value), || var.assign(var + 1));
                exit_if(var.eq(k), done);
                each(0, var.min(8), |q| c.set(i * 8 + q, 0));
            }
        });
        vars.iter().for_each(|&var| _ = a.get(var));
    });
}

#[test]
fn long_chains() {
    accepted("chains", [1 << 20], |[i]| {
        let a = slice(1 << 40);
        let (mut all, mut least, mut sum) = (i.gt(0), i, i);
        for k in 0..3000 {
            let value = a.get(i + k) & 0xffff;
            (all, least, sum) = (all & value.lt(i), least.min(value), sum + value);
        }
        when(all, || _ = a.get(least + sum));
    });
}
