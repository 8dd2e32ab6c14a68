//! The examples, which check themselves against sequential Rust.

#[allow(dead_code)]
#[path = "../../../examples/nbody.rs"]
mod nbody;
#[allow(dead_code)]
#[path = "../../../examples/transpose.rs"]
mod transpose;

use super::on_a_gpu_says;
use crate::support::on_each_device;

#[test]
fn the_transpose_verifies() {
    on_a_gpu_says(&["`cache(a[i * n + j])` is staged: 1024 of 1024"], || {
        on_each_device(|| {
            for (name, way) in transpose::WAYS {
                transpose::measure(way, 45, 0).expect(name);
            }
        });
    });
}

#[test]
fn the_n_body_step_verifies() {
    on_a_gpu_says(&["`cache(bodies[first..end])` is staged: 40 of 40"], || {
        on_each_device(|| {
            for (name, way, tolerance) in nbody::WAYS {
                nbody::verify(way, 40, tolerance).expect(name);
            }
        });
    });
}
