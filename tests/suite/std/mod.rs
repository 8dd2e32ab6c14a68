//! The standard library's functions in device code.

mod float;
mod integer;
mod option;
mod traits;
