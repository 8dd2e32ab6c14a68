//! What a launch's proof lets a kernel leave out, and that no other launch gets such a kernel.

mod builds;
mod locals;
mod versions;
mod widths;

use crate::support::{is_opencl, traced};

/// The first kernel that `run` builds, on an OpenCL device.
fn first_variant(run: impl FnOnce()) -> Option<String> {
    let trace = traced(run);
    is_opencl(&acc::current_device().unwrap()).then(|| {
        let (_, rest) = trace.split_once("kernel void acc_loop0").expect("a kernel is built");
        rest.split("\n}\n").next().unwrap().to_owned()
    })
}
