//! What generated code names. None of it is a stable interface.

pub use crate::data::{Clause, Holds, Parts, Seq, derive};
