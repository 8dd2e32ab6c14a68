//! One sequence in one device buffer: its layout, and moving it there and back. Nothing here knows
//! of regions or of the present table. See `design/deep-copy.md`.

mod audit;
mod codec;
mod download;
mod geometry;
mod member;
mod placement;
mod plan;
mod progressions;
mod rounds;
mod swaps;
#[cfg(test)]
mod tests;
mod transfer;
mod view;
mod walk;

pub(super) use codec::set_variant;
pub(super) use member::Picked;
pub(super) use placement::{Fill, Placement};
pub(super) use plan::Plan;
pub(super) use transfer::Columns;
pub(super) use view::{Place, View};
