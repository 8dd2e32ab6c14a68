//! The standard library's functions in device code.

mod float;
mod integer;
mod iter;
mod option;
mod slice;
mod traits;
