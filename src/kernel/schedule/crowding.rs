//! Finds the kernels that run faster on fewer lanes.
//!
//! An iteration that goes over a kilobyte of its own again and again runs from the caches if few
//! others run beside it. With all the lanes that a GPU can hold, each pass comes from its memory.

use super::{LANES, Limits};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, Binary, Home, Kernel, Math, Op, Operand, Stmt};
use crate::kernel::layout::{Form, member_extents};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// With less, all the lanes' data fits an H100's caches. With more, not even one group's does.
const BYTES: RangeInclusive<u64> = 384..=2048;

/// How often each element must be used.
const FEWEST_USES: f64 = 6.0;

/// The least share of all the operations that those uses must be. Other work needs the lanes.
const LEAST_SHARE: f64 = 0.125;

/// What a slow operation counts as: a function, a division, or an access to other memory.
const SLOW: f64 = 16.0;

/// The trips that a loop is taken to make, if its bounds do not say.
const LIKELY_TRIPS: f64 = 4.0;

/// With fewer iterations for each lane, the lanes that finish early would waste too much.
const FEWEST_ROUNDS: u64 = 4;

/// Whether lanes of this kernel get in each other's way. It is false where the grid can change a result.
pub(crate) fn is_crowded(kernel: &Kernel, forms: &[Vec<Form>]) -> bool {
    let is_free = kernel.is_flat()
        && kernel.reductions.iter().all(|r| !kernel.vars[r.var.index()].is_float())
        && kernel.totals().next().is_none();
    let stored = Effects::of(&kernel.body, kernel).stores;
    let mut tally =
        Tally { uses: stored.into_iter().map(|array| (array, 0.0)).collect(), others: 0.0 };

    tally.block(&kernel.body, 1.0);

    let (mut bytes, mut uses) = (0_u64, 0.0);
    for (&id, &count) in &tally.uses {
        let array = &kernel.arrays[id.index()];
        let extents = match &array.home {
            Home::Private { extents } => Some(extents.clone()),
            _ => member_extents(kernel, id, forms),
        };
        let len = extents.map(|all| all.into_iter().fold(1, u64::saturating_mul));
        match len.filter(|&len| count >= FEWEST_USES * len as f64) {
            Some(len) => {
                bytes = bytes.saturating_add(len.saturating_mul(array.ty.bytes() as u64));
                uses += count;
            }
            None => tally.others += SLOW * count,
        }
    }
    is_free && BYTES.contains(&bytes) && uses >= LEAST_SHARE * (uses + tally.others)
}

/// The groups for a launch of such a kernel, if it should have fewer than usual.
pub(crate) fn gangs(limits: &Limits, trips: &[u64]) -> Option<u64> {
    let iterations: u64 = trips.iter().product();
    (iterations >= FEWEST_ROUNDS * LANES * limits.compute_units).then_some(limits.compute_units)
}

/// Roughly what one iteration does.
struct Tally {
    /// The accesses to each array that is stored to.
    uses: BTreeMap<ArrayId, f64>,
    others: f64,
}

impl Tally {
    fn block(&mut self, block: &[Stmt], times: f64) {
        for stmt in block {
            match stmt {
                Stmt::Store { array, .. } | Stmt::Set(_, Op::Load { array, .. }) => {
                    match self.uses.get_mut(array) {
                        Some(uses) => *uses += times,
                        None => self.others += SLOW * times,
                    }
                }
                Stmt::Set(_, Op::Math(function, _)) if *function != Math::Abs => {
                    self.others += SLOW * times
                }
                Stmt::Set(_, Op::Binary(Binary::Div | Binary::Rem, ..)) => {
                    self.others += SLOW * times
                }
                Stmt::Set(_, Op::Copy(_)) | Stmt::Claim(_) => {}
                _ => self.others += times,
            }
            for inner in stmt.blocks() {
                self.block(inner, times * repeats(stmt));
            }
        }
    }
}

/// How often each block of `stmt` runs. A loop with one constant bound is taken for a triangle's.
fn repeats(stmt: &Stmt) -> f64 {
    let number = |bound: &Operand| bound.constant().map(|value| value.as_i128() as f64);
    match stmt {
        Stmt::For { start, end, .. } => match (number(start), number(end)) {
            (Some(start), Some(end)) => (end - start).max(0.0),
            (None, Some(end)) => (end / 2.0).clamp(1.0, 32.0),
            _ => LIKELY_TRIPS,
        },
        Stmt::Loop(_) => LIKELY_TRIPS,
        Stmt::If { otherwise, .. } if !otherwise.is_empty() => 0.5,
        _ => 1.0,
    }
}
