//! The `cache` clause: copies in local memory of what a work-group is about to read.
//!
//! Each load still tests whether its element was copied, and reads global memory if not. So where
//! a window lies and how large it is are guesses, on which no result depends. `design/tiles.md`
//! has the rest.

mod fit;
mod formula;
mod hoist;
mod plan;
mod probe;

pub(crate) use fit::{Field, Fit, Given, LONGEST_RUN};
pub(crate) use formula::Formula;
pub(crate) use hoist::hoist;
pub(crate) use plan::{Plan, Window};

use super::ir::{Stmt, visit_block};

/// Whether there is a [`Stmt::Cache`] anywhere in `block`.
pub(crate) fn has_hints(block: &[Stmt]) -> bool {
    let mut found = false;
    visit_block(block, &mut |stmt| found |= matches!(stmt, Stmt::Cache(_)));
    found
}
