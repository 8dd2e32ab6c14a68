//! Regions, `Resident` and updates.

mod forms;
mod large;
pub mod loops;
mod repeats;
mod retyped;
mod small;
mod table;

use acc::ErrorKind;

/// Whether the current device has memory of its own.
pub fn copies() -> bool {
    crate::support::has_memory(&acc::current_device().unwrap())
}

#[track_caller]
pub fn assert_fails<T>(result: acc::Result<T>, kind: ErrorKind, words: &str) {
    let Err(error) = result else { panic!("expected {kind:?}") };
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// Transfers, bytes to the device and bytes to the host. Only an isolated test can rely on them.
pub fn traffic(work: impl FnOnce()) -> [u64; 3] {
    let read = |s: acc::Stats| [s.transfers, s.bytes_to_device, s.bytes_to_host];
    let before = read(acc::stats());
    work();
    let after = read(acc::stats());
    std::array::from_fn(|index| after[index] - before[index])
}
