//! Where a team needs a barrier: before an access that may meet one that another member has made
//! since the last barrier. Accesses are told apart by their arrays only.

use super::effects::{Effect, visit_reachable};
use super::{At, Level, Teams};
use crate::kernel::ir::{ArrayId, Home, Kernel, Label, Stmt};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::take;
use std::slice::from_ref;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    /// Loads, by any members.
    Reads,
    /// Anything, by the leader alone.
    Leader,
    /// Anything, by any members.
    Lanes,
}

type Accesses = BTreeSet<(ArrayId, Access)>;

fn may_meet(earlier: &Accesses, later: &Accesses) -> bool {
    later.iter().any(|&(array, access)| {
        let mut same_array = earlier.range((array, Access::Reads)..=(array, Access::Lanes));
        same_array.any(|&(_, other)| other != access || access == Access::Lanes)
    })
}

/// The statements that a barrier must precede.
pub(super) fn place(kernel: &Kernel, teams: &Teams) -> HashSet<At> {
    let mut walk = Walk {
        kernel,
        teams,
        level: Level::Gang,
        barriers: HashSet::new(),
        heads: HashMap::new(),
        exits: HashMap::new(),
        grew: true,
    };
    // A call is preceded by a barrier if anything in the procedure needs one.
    while take(&mut walk.grew) {
        for procedure in &kernel.procedures {
            walk.block(procedure, &mut Accesses::new());
        }
        walk.trips(Level::Gang, &kernel.body);
    }
    walk.barriers
}

/// A point that control comes back to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Head {
    /// Of a sequential loop.
    Loop(At),
    /// The start of any trip that such a team takes.
    Trip(Level),
}

struct Walk<'a> {
    kernel: &'a Kernel,
    teams: &'a Teams,
    /// The team that runs the current statement.
    level: Level,
    barriers: HashSet<At>,
    /// What one trip is known to leave pending for the next.
    heads: HashMap<Head, Accesses>,
    /// What is pending at the exits to each label that the walk has yet to reach.
    exits: HashMap<Label, Accesses>,
    /// Whether `heads` has grown, so that the walk must be made again.
    grew: bool,
}

impl Walk<'_> {
    /// `pending` is what may have happened since the last barrier.
    fn block(&mut self, block: &[Stmt], pending: &mut Accesses) {
        for stmt in block {
            match stmt {
                Stmt::If { then, otherwise, .. } => {
                    let mut other = pending.clone();
                    self.block(then, pending);
                    self.block(otherwise, &mut other);
                    pending.append(&mut other);
                }
                Stmt::Block(label, body) => {
                    self.block(body, pending);
                    pending.extend(self.exits.remove(label).into_iter().flatten());
                }
                Stmt::Exit(label) => self.exits.entry(*label).or_default().append(pending),
                _ => self.whole(stmt, pending),
            }
        }
    }

    /// A statement that is made safe from what is pending by one barrier, ahead of it all.
    fn whole(&mut self, stmt: &Stmt, pending: &mut Accesses) {
        let (at, mut accesses) = (At::of(stmt), self.accesses(stmt));
        if may_meet(pending, &accesses) {
            self.barriers.insert(at);
        }
        if self.barriers.contains(&at) {
            pending.clear();
        }
        match (stmt, self.teams.shared_loop(stmt)) {
            (Stmt::For { body, .. }, Some(shared)) if shared.among_workers => {
                self.trips(Level::Worker, body);
                accesses.retain(|&(array, _)| self.level_of(array) != Some(Level::Worker));
            }
            (Stmt::For { body, .. } | Stmt::Loop(body), None) => {
                pending.extend(self.heads.get(&Head::Loop(at)).into_iter().flatten());
                let mut after = pending.clone();
                self.block(body, &mut after);
                after.retain(|access| accesses.contains(access));
                self.carry(Head::Loop(at), &after);
                accesses = after;
            }
            _ => {}
        }
        pending.append(&mut accesses);
    }

    /// The trips that one team takes of a parallel loop. By the race proof, they can meet only in
    /// the team's own arrays.
    fn trips(&mut self, level: Level, body: &[Stmt]) {
        let outer = std::mem::replace(&mut self.level, level);
        let mut pending = self.heads.get(&Head::Trip(level)).cloned().unwrap_or_default();
        self.block(body, &mut pending);
        pending.retain(|&(array, _)| self.is_reused(array));
        self.carry(Head::Trip(level), &pending);
        self.level = outer;
    }

    fn carry(&mut self, head: Head, pending: &Accesses) {
        let head = self.heads.entry(head).or_default();
        self.grew |= !pending.is_subset(head);
        head.extend(pending);
    }

    fn level_of(&self, array: ArrayId) -> Option<Level> {
        self.teams.arrays.get(&array).map(|shared| shared.level)
    }

    /// Whether the current team has the same elements of an array in each of its trips.
    fn is_reused(&self, array: ArrayId) -> bool {
        match self.kernel.arrays[array.index()].home {
            Home::Column { .. } | Home::Constant { .. } | Home::Total { .. } => false,
            Home::Group { .. } => unreachable!("a jammed kernel has no teams"),
            Home::Private { .. } | Home::Scratch { .. } => self.level_of(array) == Some(self.level),
        }
    }

    /// All that a statement may do.
    fn accesses(&self, stmt: &Stmt) -> Accesses {
        let (kernel, teams, mut accesses) = (self.kernel, self.teams, Accesses::new());
        let mut add = |stmt: &Stmt, writer| {
            let (array, access) = match Effect::of(stmt, &teams.guarded) {
                Some(Effect::Load(array)) => (array, Access::Reads),
                Some(Effect::Once(array)) => (array, writer),
                Some(Effect::Print) | None => return,
            };
            if teams.is_common(kernel, array) {
                accesses.insert((array, access));
            }
        };
        visit_reachable(kernel, from_ref(stmt), |stmt| match teams.shared_loop(stmt) {
            Some(_) => visit_reachable(kernel, from_ref(stmt), |stmt| add(stmt, Access::Lanes)),
            None => add(stmt, Access::Leader),
        });
        accesses
    }
}
