//! OpenACC for Rust.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("acc needs a 64-bit target");

// The macros name this crate `acc`, and are used inside it.
extern crate self as acc;

mod error;
mod kernel;

pub use error::{Error, ErrorKind, Result};
