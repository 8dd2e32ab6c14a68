//! Present data in the hands of OpenCL libraries and hand-written kernels, and copies on a device.

mod copies;
mod host_data;
mod kernels;

use crate::support::{is_opencl, on_each_device};

/// Runs `test` on each OpenCL device. On any other, it checks that there is a clear refusal.
fn on_opencl(mut test: impl FnMut()) {
    on_each_device(|| {
        if is_opencl(&acc::current_device().unwrap()) { test() } else { assert_refused() }
    });
}

fn assert_refused() {
    let lent = acc::host_data(&[1], |_, _| unreachable!()).unwrap_err();
    for error in [lent, acc::opencl::Program::build("").unwrap_err()] {
        assert_eq!(error.kind(), acc::ErrorKind::Unsupported);
        assert!(error.to_string().contains("needs an OpenCL device"), "{error}");
    }
}

/// A GPU interleaves these.
fn short_rows() -> acc::Resident<Vec<Vec<u64>>> {
    acc::enter_data_copyin((0..300).map(|i| vec![i, i + 1, i + 2]).collect()).unwrap()
}
