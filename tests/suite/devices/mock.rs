//! Machines other than this one, for a child process to find itself on.

use super::choosing_by;
use crate::support::{folder, in_child};
use acc::Device;
use std::process::Command;
use std::sync::LazyLock;

/// Runs `test` on the platforms of `mock.c`, whatever this machine has.
#[track_caller]
pub fn with_platforms(variables: &[(&str, &str)], test: impl FnOnce()) -> (String, String) {
    static LIBRARY: LazyLock<String> = LazyLock::new(|| {
        let folder = folder("mock");
        let (source, library) = (format!("{folder}/mock.c"), format!("{folder}/mock.so"));
        if !in_child() {
            std::fs::write(&source, include_str!("mock.c")).unwrap();
            let built =
                Command::new("cc").args(["-shared", "-fPIC", "-o", &library, &source]).status();
            assert!(built.expect("the mock library needs a C compiler").success());
        }
        library
    });
    choosing_by(&[&[("OPENCL_DYLIB_PATH", &**LIBRARY)], variables].concat(), test)
}

/// Runs `test` with no OpenCL library.
#[cfg(target_os = "linux")]
#[track_caller]
pub fn without_loader(variables: &[(&str, &str)], test: impl FnOnce()) -> (String, String) {
    // The search for the library ends at the first file of its name, which here cannot be loaded.
    static FOLDER: LazyLock<String> = LazyLock::new(|| {
        let folder = folder("no-loader");
        std::fs::write(format!("{folder}/libOpenCL.so.1"), "").unwrap();
        folder
    });
    let none = [
        ("LD_LIBRARY_PATH", &**FOLDER),
        ("LD_PRELOAD", ""),
        ("OPENCL_DYLIB_PATH", "libOpenCL.so.1"),
    ];
    choosing_by(&[&none, variables].concat(), test)
}

pub fn names(devices: Vec<Device>) -> Vec<String> {
    devices.iter().map(Device::to_string).collect()
}
