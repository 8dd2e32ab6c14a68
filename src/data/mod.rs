//! Data on devices: the present table, regions, `Resident`, updates and deep copy.
//!
//! `describe` says how a type lies on the host, `store` puts one sequence in one buffer, and
//! `present` keeps the table of those. The rest are the ways in.

mod ahead;
mod anticipated;
mod audit;
mod bind;
mod clauses;
mod copy;
mod declare;
mod describe;
pub(crate) mod directive;
mod exit;
mod holds;
mod listing;
mod need;
mod numbers;
mod observed;
mod pending;
mod present;
mod rebind;
mod reduced;
mod region;
mod report;
mod resident;
mod scalars;
mod scope;
mod shutdown;
mod store;
mod update;
mod variables;

pub(crate) use bind::Binding;
pub use clauses::Clauses;
pub use copy::{copy_present, copy_present_async};
pub use declare::Declare;
pub(crate) use declare::{Declared, State};
pub use describe::DeepCopy;
pub(crate) use describe::axes::{NdArray, Refusal, Walk};
pub(crate) use describe::duplicate::Duplicate;
#[cfg(feature = "ndarray")]
pub(crate) use describe::ndarray::Storage;
pub(crate) use describe::nesting::overlap;
pub(crate) use describe::parts::{INLINE_SEQUENCES, Parts, Raw, Seq};
pub(crate) use describe::repr::Kind;
pub(crate) use holds::Holds;
pub use listing::{PresentTable, present_table};
pub(crate) use need::{Need, refuse_held};
pub(crate) use numbers::{Found, Wanted};
pub use numbers::{Number, Numbers, NumbersMut};
pub use pending::{Pending, update_self_async};
pub use present::Ending;
pub(crate) use present::{ColumnSet, generation};
pub(crate) use rebind::Rebinding;
pub(crate) use reduced::Held;
pub use region::{Data, Region, data, data_region};
pub use resident::{Resident, ResidentError, enter_data_copyin, enter_data_create};
pub(crate) use scalars::{Home, assign, refresh};
pub use scope::Clause;
pub use shutdown::shutdown;
pub use update::{
    is_present, update_device, update_device_async, update_device_if_present, update_device_member,
    update_self, update_self_if_present, update_self_member,
};

/// What `#[derive(DeepCopy)]` names.
pub mod derive {
    pub use super::describe::Member;
    pub use super::describe::blank::blank;
    pub use super::describe::repr::{Field, Repr, Variant, offset_in};
    pub use super::describe::unwrap::Itself;
    pub use crate::kernel::types::Policy;
    pub use crate::kernel::witness::Slot;
}
