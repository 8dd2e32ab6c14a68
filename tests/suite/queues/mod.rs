//! `async`, `wait`, and the order that the runtime keeps without being asked.

mod clauses;
mod constructs;
mod faults;
pub mod gate;
mod ordering;
mod stress;
mod updates;
mod waiting;

use acc::Queue;

/// `x = 3 x + add`. No two of these commute, so any change of order shows.
pub fn step(x: &mut [u64], add: u64, queue: impl Into<Queue>) {
    acc::parallel_loop!(async(queue), for x in x.iter_mut() {
        *x = x.wrapping_mul(3).wrapping_add(add);
    })
    .unwrap();
}

/// `y = 5 y + x`.
pub fn mix(y: &mut [u64], x: &[u64], queue: impl Into<Queue>) {
    acc::parallel_loop!(async(queue), for (y, x) in y.iter_mut().zip(x) {
        *y = y.wrapping_mul(5).wrapping_add(*x);
    })
    .unwrap();
}

/// `y[i] = x[at[i]]`, whose check is never proved.
pub fn gather(y: &mut [u64], x: &[u64], at: &[usize], queue: impl Into<Queue>) {
    acc::parallel_loop!(async(queue), for (y, &at) in y.iter_mut().zip(at) {
        *y = x[at];
    })
    .unwrap();
}

pub fn total(x: &[u64], queue: impl Into<Queue>) -> u64 {
    let mut total = 0_u64;
    acc::parallel_loop!(async(queue), reduction(+: total), for x in x.iter() {
        total = total.wrapping_add(*x);
    })
    .unwrap();
    total
}

pub fn resident<T: acc::DeepCopy + Clone>(value: T, len: usize) -> acc::Resident<Vec<T>> {
    acc::enter_data_copyin(vec![value; len]).unwrap()
}
