//! Data on devices: the present table, regions, `Resident`, updates and deep copy.

mod describe;

pub use describe::DeepCopy;
pub use describe::parts::{Parts, Seq};

/// What `#[derive(DeepCopy)]` names.
pub mod derive {
    pub use super::describe::Member;
    pub use super::describe::repr::{Field, Repr, Variant, blank, offset_in};
    pub use super::describe::unwrap::Itself;
    pub use crate::kernel::types::Policy;
}
