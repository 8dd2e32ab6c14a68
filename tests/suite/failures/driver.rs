//! Puts `driver.c` between acc and the real OpenCL library.

use crate::support::{in_child, is_opencl, isolated, test_devices};
use std::cell::Cell;
use std::ffi::c_char;
use std::process::Command;
use std::sync::LazyLock;

/// The library's settings and counts.
#[repr(C)]
pub struct Controls {
    /// How many calls have been made. Those in `fail_from..fail_to` give `status`.
    pub calls: Cell<u64>,
    pub fail_from: Cell<u64>,
    pub fail_to: Cell<u64>,
    pub status: Cell<i64>,
    /// The name of the entry point, or null.
    pub first_failure: Cell<*const c_char>,
    /// The most bytes of buffers. With `allocates_late` they count from their first use, as NVIDIA's do.
    pub room: Cell<u64>,
    pub allocates_late: Cell<u64>,
    /// What is live now.
    pub objects: Cell<u64>,
    pub bytes: Cell<u64>,
    /// The commands since the last wait for any.
    pub backlog: Cell<u64>,
    /// Whether every event that is asked says that it is still running.
    pub is_slow: Cell<u64>,
}

static LIBRARY: LazyLock<String> = LazyLock::new(|| {
    let folder = env!("CARGO_TARGET_TMPDIR");
    let (source, library) = (format!("{folder}/driver.c"), format!("{folder}/driver.so"));
    if !in_child() {
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(&source, include_str!("driver.c")).unwrap();
        let flags = ["-shared", "-fPIC", "-O1", "-o", &library, &source, "-ldl"];
        let built = Command::new("cc").args(flags).status();
        assert!(built.expect("the failing driver needs a C compiler").success());
    }
    library
});

/// Runs `test` in a process of its own, on the first OpenCL device under test if there is one.
#[track_caller]
pub fn interposed(variables: &[(&str, &str)], test: impl FnOnce(&Controls)) {
    let Some(device) = test_devices().into_iter().find(is_opencl) else {
        return println!("no OpenCL device is under test, so no driver can fail");
    };
    let real = std::env::var("ACC_TEST_DRIVER").or(std::env::var("OPENCL_DYLIB_PATH"));
    let ours = [
        ("OPENCL_DYLIB_PATH", &**LIBRARY),
        ("ACC_TEST_DRIVER", real.as_deref().unwrap_or("libOpenCL.so.1")),
        // It spends time on every byte of a new buffer, and the loops here are tested elsewhere.
        ("OCLGRIND_DATA_RACES", "0"),
    ];
    let (printed, _) = isolated(&[&ours, variables].concat(), || {
        acc::set_device(&device);
        let library = dlopen2::raw::Library::open(&*LIBRARY).unwrap();
        // SAFETY: that is its type, and only this thread calls the library.
        test(unsafe { library.symbol::<&Controls>("controls") }.unwrap());
    });
    print!("{printed}");
}
