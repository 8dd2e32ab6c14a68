//! The launch-time proof: which checks cannot fail, which elements are touched, and that no two
//! iterations meet. `design/proofs.md` gives the argument.

mod accesses;
mod affine;
mod arithmetic;
mod callers;
mod carried;
mod conditions;
mod cost;
mod coverage;
mod facts;
mod hope;
mod interval;
mod levels;
mod race;
mod region;
mod shrinking;
mod solver;
mod state;
mod strides;
mod summary;
mod survey;
mod values;
mod walk;

pub(crate) use cost::Cost;
pub(crate) use summary::Summary;

use super::ir::{Arguments, ArrayId, CheckSet, Kernel, Manner};
use crate::error::{Line, Result};
use accesses::Level;
use hope::Wrapping;
use std::collections::HashMap;
use std::ops::Range;

/// What is true of one launch.
#[derive(Clone, Debug)]
pub(crate) struct Proof {
    /// The checks that are reached and cannot fail at these arguments, and what else a variant may omit.
    pub(crate) proved: CheckSet,
    /// One for each of [`Kernel::sequences`].
    pub(crate) footprints: Vec<Footprint>,
    /// The claims are disjoint too, so host threads may run the Rust code itself.
    pub(crate) borrows_disjoint: bool,
    /// They are not, but threads may run it if they make its [`Manner::Relaxed`] accesses atomically.
    pub(crate) relaxed_disjoint: bool,
    /// The arrays on which iterations keep apart only by the word of an `independent`.
    pub(crate) trusted: Vec<ArrayId>,
    /// The spread loops whose trips may meet after all, and which must run in sequence.
    pub(crate) in_sequence: Vec<Line>,
    pub(crate) cost: Cost,
}

/// The part of a sequence that a launch needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// On axis 0, within `0..len`. It covers every `Load`, `Store` and inner `Len`, and may be empty.
    pub(crate) touched: Range<u64>,
    /// Barring a fault, every scalar in `touched` is stored to, and none is loaded.
    pub(crate) overwritten: bool,
}

/// The length that every heap member on one axis of a sequence has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemberLen {
    pub(crate) sequence: usize,
    pub(crate) axis: usize,
    pub(crate) len: u64,
}

impl MemberLen {
    fn find(all: &[Self], sequence: usize, axis: usize) -> Option<u64> {
        all.iter().find(|m| (m.sequence, m.axis) == (sequence, axis)).map(|m| m.len)
    }
}

/// As [`Proof::proved`] but for the guards, at these arguments and lengths.
pub(crate) fn prove_checks(
    kernel: &Kernel,
    summary: &Summary,
    arguments: Arguments<'_>,
    member_lens: &[MemberLen],
) -> CheckSet {
    walk::run(kernel, summary, arguments, member_lens, Level::Claims, Wrapping::AllowedFor).0
}

/// Proves that the iterations of one launch keep apart, or says why they may not.
pub(crate) fn prove(kernel: &Kernel, summary: &Summary, arguments: Arguments<'_>) -> Result<Proof> {
    let walk = |level, wrapping| walk::run(kernel, summary, arguments, &[], level, wrapping);
    let (mut proved, claims) = walk(Level::Claims, Wrapping::AllowedFor);

    // The columns of one struct are mostly claimed together, and need only one search.
    let mut verdicts = HashMap::new();
    let mut doubtful = Vec::new();
    for (id, used) in (0..).map(ArrayId).zip(&summary.arrays) {
        if kernel.is_column(id) && used.is_contested() {
            let verdict = verdicts.entry(claims.uses_of(id));
            let apart = *verdict.or_insert_with(|| claims.conflict(id).is_none());
            if !apart || !used.claimed_exclusively {
                doubtful.push(id);
            }
        }
    }

    let borrows_disjoint = doubtful.is_empty();
    let relaxed_disjoint = !borrows_disjoint
        && kernel.options.independent
        && doubtful.iter().all(|&array| {
            summary.arrays[array.index()].claimed_exclusively
                && claims.conflict_if_atomic(array, &[Manner::Relaxed, Manner::Atomic]).is_none()
        });
    let mut trusted = Vec::new();
    doubtful.retain(|array| summary.arrays[array.index()].stored);
    if !doubtful.is_empty() {
        let (_, elements) = walk(Level::Elements, Wrapping::AllowedFor);
        for array in doubtful {
            match elements.conflict(array) {
                Some(_) if kernel.options.independent => trusted.push(array),
                Some(conflict) => {
                    let name = race::column_name(kernel, array);
                    return Err(match walk(Level::Elements, Wrapping::Ignored).1.conflict(array) {
                        Some(_) => conflict.error(&name),
                        None => conflict.error_if_wrapped(&name),
                    });
                }
                None => {}
            }
        }
    }
    let mut in_sequence = Vec::new();
    if summary.has_spread_loops {
        let judge = |wrapping| walk(Level::Trips, wrapping).1.levels.verdict;
        let mut verdict = judge(Wrapping::AllowedFor);
        if verdict.race.is_some() {
            judge(Wrapping::Ignored).race.map_or(Ok(()), Err)?;
            verdict.in_sequence.append(&mut verdict.racing);
        }
        trusted.extend(verdict.trusted);
        in_sequence = verdict.in_sequence;
    }
    for array in kernel.guarded().filter(|array| !trusted.contains(array)) {
        proved.insert_guard(array);
    }
    let cost = claims.trips.cost(kernel);
    let footprints = claims.footprints();
    Ok(Proof { proved, footprints, borrows_disjoint, relaxed_disjoint, trusted, in_sequence, cost })
}
