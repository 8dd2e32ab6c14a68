//! What is on each device, and who holds it. See `design/present-table.md`.

mod bounds;
mod generation;
mod lookup;
mod mapping;
mod table;
mod writes;

pub(crate) use generation::generation;
pub(super) use lookup::{Conflict, Intent, check_members, find, find_writable};
pub(super) use mapping::{Access, Hit, Key, Mapping};
pub(super) use table::Table;
pub(crate) use writes::ColumnSet;
pub use writes::Ending;
