//! Random programs, on every device, against sequential Rust. Each loop of them is one test.

mod compare;
mod data;
#[allow(dead_code)]
#[path = "../../suite/support.rs"]
mod support;

#[allow(warnings, clippy::all, arithmetic_overflow, overflowing_literals, unconditional_panic)]
mod programs {
    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}
