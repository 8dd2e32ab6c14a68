//! The Rust that device code may be, against sequential Rust.

mod control;
mod indexing;
mod references;
mod routines;
mod values;
