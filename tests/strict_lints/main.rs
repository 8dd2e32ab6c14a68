//! The macros add no warnings to a strict crate, and need no `unsafe`.
//!
//! It has no test harness, under which rustc would not look for missing docs.
#![forbid(unsafe_code)]
#![allow(clippy::all, reason = "the loops are written to reach the macros' cases")]

pub mod atomics;
pub mod constructs;
pub mod levels;
pub mod loops;

fn main() -> acc::Result<()> {
    atomics::run();
    constructs::run()?;
    levels::run()?;
    loops::run()
}
