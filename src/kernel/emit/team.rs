//! The code that a whole team runs: the loop over the nest, and all that is outside shared loops.

use super::body::Writer;
use super::scalar::{c_type, from_words, to_words};
use super::{Pointer, Word};
use crate::kernel::ir::{ArrayId, Stmt, Var};
use crate::kernel::team::{Level, Teams};

/// Who runs the statements being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Runner {
    /// One work-item, as in every kernel that has no teams.
    Lane,
    Team(Level),
    /// In a procedure: whoever called it, which the frame says.
    Caller,
}

impl Runner {
    /// Its `acc_team`.
    pub(super) fn team(self) -> &'static str {
        match self {
            Self::Lane => "alone",
            Self::Team(Level::Gang) => "gang",
            Self::Team(Level::Worker) => "worker",
            Self::Caller => "f->team",
        }
    }
}

/// The hand-written C for teams.
pub(super) fn library(teams: &Teams) -> String {
    let warp = teams.shape.support.warp;
    format!("#define ACC_WARP {warp}\n{}", include_str!("../../../kernels/team.cl"))
}

/// The declaration of an array, if it is in local memory.
pub(super) fn declare_shared(teams: &Teams, array: ArrayId, ty: &str) -> Option<String> {
    let (shared, shape) = (teams.arrays.get(&array)?, &teams.shape);
    let first = match shared.level {
        Level::Gang => format!("get_local_id(2) * {}", shape.gang_words),
        Level::Worker => format!(
            "ACC_WIDTH(2) * {} + ACC_LANE / ACC_WIDTH(0) * {}",
            shape.gang_words, shape.worker_words
        ),
    };
    let (id, room, offset) = (array.0, Pointer::Local.name(), shared.offset);
    Some(format!("local {ty} *const p{id} = (local {ty} *)({room} + {first} + {offset});"))
}

impl Writer<'_> {
    /// The loop in which each gang takes its iterations of the nest.
    pub(super) fn gangs(&mut self, teams: &Teams) {
        let (local, shape) = (self.pointer(Pointer::Local), &teams.shape);
        let arrays = format!("{} + ACC_WIDTH(1) * {}", shape.gang_words, shape.worker_words);
        self.line(format!("local ulong *const room = {local} + ACC_WIDTH(2) * ({arrays});"));
        self.line("const acc_team gang = acc_team_of(ACC_WIDTH(0) * ACC_WIDTH(1), room);");
        self.line("const acc_team worker = acc_team_of(ACC_WIDTH(0), room);");
        self.line("const acc_team alone = acc_team_of(1, room);");
        self.line("acc_clear_faults(gang);");

        let levels = self.context.kernel.counters.len();
        let iterations = self.word(Word::OuterTrips(levels));
        let first = "(uint)get_group_id(0) * ACC_WIDTH(2) + (uint)get_local_id(2)";
        let stride = "(uint)get_num_groups(0) * ACC_WIDTH(2)";
        self.open_lane_loop("position", first, &iterations, stride);
        self.split("position", levels);
        self.runner = Runner::Team(Level::Gang);
        self.iteration();
        self.runner = Runner::Lane;
        self.close();

        // Every member holds its gang's part of each reduction, which must count once.
        self.open("if (gang.rank != 0)");
        for reduction in &self.context.kernel.reductions {
            self.set(reduction.var, &reduction.seed);
        }
        self.close();
    }

    /// Writes what a team does about `stmt`. Returns whether that includes the statement itself.
    pub(super) fn for_team(&mut self, teams: &Teams, stmt: &Stmt) -> bool {
        let (runner, team) = (self.runner, self.runner.team());
        if matches!(stmt, Stmt::Call(_)) && runner != Runner::Caller {
            self.line(format!("f->team = {team};"));
        }
        if runner == Runner::Lane {
            return false;
        }
        if teams.has_barrier_before(stmt) {
            self.line(format!("acc_sync({team});"));
        }
        if let Some(shared) = teams.shared_loop(stmt) {
            self.shared_loop(stmt, shared);
        } else if teams.is_for_leader(self.context.kernel, stmt) {
            self.open(format!("if ({team}.rank == 0)"));
            self.simple(stmt);
            self.close();
            let first = if let Stmt::Atomic(step) = stmt { &step[0] } else { stmt };
            if let Stmt::Set(var, _) = *first {
                self.exchange(var, &self.var(var), &format!("acc_broadcast({team}"));
            }
        } else {
            return false;
        }
        true
    }

    /// Assigns to `to` another member's `var`. `call` lacks only the word to pass.
    pub(super) fn exchange(&mut self, var: Var, to: &str, call: &str) {
        let ty = self.context.kernel.vars[var.index()];
        self.open("");
        // One statement for each, since C leaves the order of a function's arguments open.
        for (n, word) in to_words(ty, &self.var(var)).iter().enumerate() {
            self.line(format!("const ulong word{n} = {call}, {word});"));
        }
        self.line(format!("{to} = {};", from_words(ty, |n| format!("word{n}"))));
        self.close();
    }

    /// The type of a pointer to one of the kernel's private arrays.
    pub(super) fn array_pointer(&self, array: ArrayId) -> String {
        let is_shared = self.context.teams.as_ref().is_some_and(|t| t.arrays.contains_key(&array));
        let ty = c_type(self.context.kernel.arrays[array.index()].ty);
        format!("{}{ty} *", if is_shared { "local " } else { "" })
    }
}
