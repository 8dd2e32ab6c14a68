//! The launch-time proof: which checks cannot fail, which elements are touched, and that no two
//! iterations meet. `design/proofs.md` gives the argument.

mod summary;

pub(crate) use summary::{Access, Summary};

use super::ir::{Arguments, CheckSet, Kernel};
use crate::error::{Error, ErrorKind, Result};
use std::ops::Range;

/// What is true of one launch.
#[derive(Clone, Debug)]
pub(crate) struct Proof {
    /// The checks that are reached and cannot fail at these arguments.
    pub(crate) proved: CheckSet,
    /// One for each of [`Kernel::sequences`].
    pub(crate) footprints: Vec<Footprint>,
    /// The claims are disjoint too, so host threads may run the Rust code itself.
    pub(crate) borrows_disjoint: bool,
}

/// The part of a sequence that a launch needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// On axis 0, within `0..len`. It covers every `Load`, `Store` and inner `Len`, and may be empty.
    pub(crate) touched: Range<u64>,
    /// Barring a fault, every scalar in `touched` is stored to, and none is loaded.
    pub(crate) overwritten: bool,
}

/// Proves that the iterations of one launch keep apart, or says why they may not.
pub(crate) fn prove(kernel: &Kernel, summary: &Summary, arguments: Arguments<'_>) -> Result<Proof> {
    if summary.sequences.iter().any(|access| access.written) {
        return Err(Error::new(ErrorKind::MayRace, "iterations may race").at(kernel.line));
    }
    let whole = |&len| Footprint { touched: 0..len, overwritten: false };
    let footprints = arguments.lens.iter().map(whole).collect();
    Ok(Proof { proved: CheckSet::default(), footprints, borrows_disjoint: false })
}
