//! How a GPU runs a kernel that has spread loops. `design/teams.md` gives the reasons.
//!
//! Each iteration of the nest goes to a *team* of work-items, its gang. Outside the spread loops
//! they all compute the same values and take the same branches, and the first of them, the leader,
//! does whatever has an effect. A loop that is shared among workers splits the gang into smaller
//! teams, and one that is shared among lanes splits a team into single work-items.

mod barriers;
mod effects;
mod grid;
mod plan;
#[cfg(test)]
mod tests;

pub(crate) use grid::{Shape, Support};

use super::ir::{ArrayId, Binary, Kernel, Stmt, Var};
use crate::error::Line;
use effects::Effect;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Names a statement of a kernel that no longer changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct At(usize);

impl At {
    fn of(stmt: &Stmt) -> Self {
        Self(std::ptr::from_ref(stmt).addr())
    }
}

/// A kind of team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    Gang,
    Worker,
}

/// A loop whose trips a team shares.
#[derive(Debug)]
pub(crate) struct SharedLoop {
    /// Whether each trip goes to a worker. If not, it goes to one work-item.
    pub(crate) among_workers: bool,
    /// Every reduction variable that it sets, whichever loop that belongs to.
    pub(crate) reductions: Vec<(Var, Binary)>,
}

/// A private array that is in local memory, once for each team.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SharedArray {
    pub(crate) level: Level,
    /// In 64-bit words, among the arrays of one such team.
    pub(crate) offset: u64,
}

/// What the teams of one kernel do.
#[derive(Debug)]
pub(crate) struct Teams {
    loops: HashMap<At, SharedLoop>,
    /// Each spread loop's line, with whether workers share it, if any team does. Copies of a loop count once.
    spread: HashSet<(Line, Option<bool>)>,
    pub(crate) arrays: BTreeMap<ArrayId, SharedArray>,
    /// The statements that a barrier precedes.
    barriers: HashSet<At>,
    /// The arrays of which two members' loads might not agree.
    guarded: Vec<ArrayId>,
    pub(crate) shape: Shape,
}

impl Teams {
    /// `None` if no loop is to be shared.
    pub(crate) fn of(kernel: &Kernel, support: Support) -> Option<Self> {
        let mut teams = plan::plan(kernel, support, plan::report)?;
        teams.barriers = barriers::place(kernel, &teams);
        Some(teams)
    }

    /// The same teams, on the same grids, for a rewritten kernel. `None` if it would share other
    /// loops or arrays, which could change the order of a reduction.
    pub(crate) fn for_rewritten(&self, kernel: &Kernel) -> Option<Self> {
        let mut teams = plan::plan(kernel, self.shape.support, |_, _| {})?;
        let is_same = teams.arrays == self.arrays && teams.spread == self.spread;
        (teams.shape, teams.guarded) = (self.shape, self.guarded.clone());
        teams.barriers = barriers::place(kernel, &teams);
        is_same.then_some(teams)
    }

    pub(crate) fn shared_loop(&self, stmt: &Stmt) -> Option<&SharedLoop> {
        self.loops.get(&At::of(stmt))
    }

    pub(crate) fn has_barrier_before(&self, stmt: &Stmt) -> bool {
        self.barriers.contains(&At::of(stmt))
    }

    /// Whether, where a team runs it, only the leader does.
    pub(crate) fn is_for_leader(&self, kernel: &Kernel, stmt: &Stmt) -> bool {
        match Effect::of(stmt, &self.guarded) {
            Some(Effect::Print) => true,
            Some(Effect::Once(array)) => self.is_common(kernel, array),
            Some(Effect::Load(_)) | None => false,
        }
    }

    /// Whether a team has one copy of the array, and not one for each member.
    fn is_common(&self, kernel: &Kernel, array: ArrayId) -> bool {
        effects::private_words(kernel, array).is_none() || self.arrays.contains_key(&array)
    }
}
