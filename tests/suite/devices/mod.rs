//! Finding, choosing, opening and closing devices, and the settings that do it.

mod cache;
mod choosing;
mod finding;
mod info;
mod lifetime;
mod mock;
mod several;
mod telling;

use crate::support::{assert_has, isolated};
use acc::ErrorKind;

/// All that takes part in choosing a device.
const CHOOSING: [&str; 9] = [
    "ACC_DEVICE_TYPE",
    "ACC_DEVICE_NUM",
    "ACC_OPENCL_DEVTYPE",
    "ACC_OPENCL_VENDOR",
    "ACC_OPENCL_DEVICE",
    "ACC_OPENCL_DEVSPLIT",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "SLURM_LOCALID",
];

/// [`isolated`], with no choice of device inherited.
#[track_caller]
fn choosing_by(variables: &[(&str, &str)], test: impl FnOnce()) -> (String, String) {
    isolated(&[&CHOOSING.map(|name| (name, "")), variables].concat(), test)
}

#[track_caller]
fn assert_refused(kind: ErrorKind, words: &[&str]) {
    let error = acc::current_device().unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_has(&error.to_string(), words);
    assert_eq!(acc::wait_all().unwrap_err().kind(), kind);
}

fn files_in(folder: &str) -> Vec<std::path::PathBuf> {
    let files = std::fs::read_dir(folder).into_iter().flatten();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

/// The one loop of most of these tests, so that it is built once.
fn triple(x: &mut [u64]) -> acc::Result<()> {
    acc::parallel_loop!(for i in 0..x.len() {
        x[i] = x[i].wrapping_mul(3)
    })
}

/// Runs [`triple`] on the current device, and checks it.
fn compute() {
    let mut x: Vec<_> = (0..100).collect();
    triple(&mut x).unwrap();
    assert!(x.into_iter().eq((0..300).step_by(3)));
}
