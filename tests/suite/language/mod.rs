//! The Rust that device code may be, against sequential Rust.

mod clashes;
mod control;
mod indexing;
mod references;
mod routines;
mod values;
