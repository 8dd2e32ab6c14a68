//! The OpenACC validation suite, accounted for in `tests/openacc-vv.tsv`, and those of its
//! behaviours that no other module checks in just that form.

mod clauses;
mod lifetimes;
mod table;

use crate::data::copies;

/// What the host sees: `apart` if the device has a copy of its own, and else `shared`.
fn seen<T>(apart: T, shared: T) -> T {
    if copies() { apart } else { shared }
}

/// Adds to present data. The one kernel serves every test.
fn add(a: &mut [i32], step: i32) {
    acc::parallel_loop!(
        default(present),
        for x in a.iter_mut() {
            *x += step;
        }
    )
    .unwrap();
}
