//! One launch: bind the captures, prove the loop safe, run it, reduce, and raise its faults.

mod aliasing;
pub(crate) mod array_reduction;
mod assigned;
pub(crate) mod code;
pub(crate) mod constant;
mod execute;
mod gather;
pub(crate) mod host;
pub(crate) mod input;
pub(crate) mod kernels;
pub(crate) mod launcher;
mod lend;
pub(crate) mod named;
mod nested;
mod numbers;
mod observed;
pub(crate) mod order;
mod programs;
mod proofs;
mod recent;
pub(crate) mod reduction;
mod reshaped;
pub(crate) mod returned;
mod shapes;
mod site;
pub(crate) mod space;
mod steps;
