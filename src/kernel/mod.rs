//! The compiler, with no device in it: syntax and types are lowered to an IR, which is analysed,
//! scheduled and emitted as OpenCL C.

pub(crate) mod analyse;
pub(crate) mod arrangement;
pub(crate) mod builtins;
pub(crate) mod cache;
mod checks;
pub(crate) mod effects;
pub(crate) mod emit;
pub(crate) mod eval;
mod fast_math;
pub(crate) mod interpret;
pub(crate) mod ir;
pub(crate) mod layout;
pub(crate) mod limits;
pub(crate) mod lower;
pub(crate) mod message;
pub(crate) mod motion;
mod operands;
pub(crate) mod options;
pub(crate) mod order;
pub(crate) mod overload;
pub(crate) mod passes;
mod reduction;
pub(crate) mod scalar;
mod scalarise;
pub(crate) mod schedule;
pub(crate) mod scratch;
pub mod shadow;
pub(crate) mod shape;
pub(crate) mod shown;
pub(crate) mod simplify;
pub(crate) mod syntax;
pub(crate) mod team;
pub(crate) mod tile;
pub(crate) mod types;
pub(crate) mod unit;
pub(crate) mod witness;
