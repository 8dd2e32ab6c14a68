//! A loop whose trips a team shares, and how the members agree again at its end.

use super::body::Writer;
use super::scalar::{binary, c_type, compare, constant};
use super::team::Runner;
use crate::kernel::ir::{Binary, Compare, Stmt, Var};
use crate::kernel::scalar::Value;
use crate::kernel::team::{Level, SharedLoop};
use std::mem::replace;

impl Writer<'_> {
    pub(super) fn shared_loop(&mut self, stmt: &Stmt, shared: &SharedLoop) {
        let Stmt::For { var, start, end, body, .. } = stmt else { unreachable!("it is a loop") };
        let (n, team, ty) =
            (self.fresh(), self.runner.team(), self.context.kernel.vars[var.index()]);
        // Who takes a trip, how many work-items that is, and which trips this one's are.
        let (runner, width, first, stride) = match shared.among_workers {
            true => (Runner::Team(Level::Worker), "worker.size", "get_local_id(1)", "ACC_WIDTH(1)"),
            false => (Runner::Lane, "1", &*format!("{team}.rank"), &*format!("{team}.size")),
        };

        self.open("");
        for &(var, op) in &shared.reductions {
            self.count_once(var, op, &format!("{team}.rank >= {width}"));
        }
        let digits = self.start_digits((*var, *start), body, [first, stride]);
        // Counting trips, and not values of `var`, cannot wrap at the end of its type.
        let (start, end, c_ty) = (self.operand(*start), self.operand(*end), c_type(ty));
        let any = compare(Compare::Lt, ty, &start, &end);
        self.line(format!("const {c_ty} start{n} = {start};"));
        self.line(format!("const ulong trips{n} = {any} ? ({c_ty})({end} - {start}) : 0;"));
        self.line(format!("ulong trip{n} = {first};"));
        self.line("#pragma unroll 1");
        self.open(format!("for (; trip{n} < trips{n}; trip{n} += {stride}{digits})"));
        self.line(format!("{} = ({c_ty})(start{n} + trip{n});", self.var(*var)));

        let rolled = self.in_rolled_loop || self.exits.may_be_miscounted(body);
        let outer_rolled = replace(&mut self.in_rolled_loop, rolled);
        let outer_runner = replace(&mut self.runner, runner);
        let outer_failure = replace(&mut self.failure, Failure::to(format!("stopped{n}")));
        self.block(body);
        (self.in_rolled_loop, self.runner) = (outer_rolled, outer_runner);
        self.close();

        if replace(&mut self.failure, outer_failure).is_possible {
            // Each has stopped at its first fault, or past the last trip.
            self.line(format!("stopped{n}:;"));
            self.open(format!("if (acc_any_fault({team}, trip{n} < trips{n}))"));
            self.line(format!(
                "if (acc_least({team}, trip{n}) != trip{n}) f->message = ACC_NO_MESSAGE;"
            ));
            let stop = self.failure.jump();
            self.line(stop);
            self.close();
        }
        self.combine(&shared.reductions, team, width);
        self.close();
    }

    /// Keeps the value from before the loop out of the `others`, if it must not count twice.
    fn count_once(&mut self, var: Var, op: Binary, others: &str) {
        if op.counts_repeats() {
            let neutral = constant(Value::neutral(self.context.kernel.vars[var.index()], op));
            self.line(format!("if ({others}) {} = {neutral};", self.var(var)));
        }
    }

    /// Gives every member the totals. Both of a pair take their operands in the order of their
    /// ranks, so that all get the same bits, even of a zero or a NaN.
    fn combine(&mut self, reductions: &[(Var, Binary)], team: &str, width: &str) {
        if reductions.is_empty() {
            return;
        }
        self.open(format!("for (uint gap = {width}; gap < {team}.size; gap *= 2)"));
        self.line(format!("const bool is_upper = {team}.rank & gap;"));
        for &(var, op) in reductions {
            let (own, ty) = (self.var(var), self.context.kernel.vars[var.index()]);
            self.open("");
            self.line(format!("{} other, x, y;", c_type(ty)));
            self.exchange(var, "other", &format!("acc_swap({team}, gap"));
            self.line(format!("x = is_upper ? other : {own}, y = is_upper ? {own} : other;"));
            self.line(format!("{own} = {};", binary(self.context.target, op, ty, "x", "y")));
            self.close();
        }
        self.close();
    }
}

/// Where a work-item goes when a check fails: out of its shared loop, or else of its function.
pub(super) struct Failure {
    label: String,
    /// Whether any code so far goes there.
    is_possible: bool,
}

impl Failure {
    pub(super) fn to(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_possible: false }
    }

    pub(super) fn jump(&mut self) -> String {
        self.is_possible = true;
        format!("goto {};", self.label)
    }
}
