//! The compiler, with no device in it: syntax and types are lowered to an IR, which is analysed,
//! scheduled and emitted as OpenCL C.

pub(crate) mod analyse;
pub(crate) mod arrangement;
pub(crate) mod builtins;
pub(crate) mod cache;
pub(crate) mod complex;
pub(crate) mod emit;
pub(crate) mod interpret;
pub(crate) mod ir;
pub(crate) mod layout;
pub(crate) mod limits;
pub(crate) mod lower;
pub(crate) mod overload;
pub(crate) mod passes;
pub(crate) mod reduction;
pub(crate) mod scalar;
pub(crate) mod schedule;
pub(crate) mod scratch;
pub mod shadow;
pub(crate) mod shape;
pub(crate) mod shown;
pub(crate) mod syntax;
pub(crate) mod team;
#[cfg(test)]
mod tests;
pub(crate) mod types;
pub(crate) mod unit;
pub(crate) mod witness;
