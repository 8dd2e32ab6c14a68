//! The Rust that device code may be, against sequential Rust.

mod control;
mod references;
mod routines;
mod values;
