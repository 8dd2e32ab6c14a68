//! Loops inside the parallel one whose trips may run at once: `gang`, `worker`, `vector` and `auto`.

mod heads;
mod lifetimes;
mod reductions;

use super::{Lowered, Lowering, Node, Stop};
use crate::error::{Error, ErrorKind, Line};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::options::Request;
use crate::kernel::ir::{ArrayId, Binary, Home, Op, Operand, Spread, Stmt, Var};
use crate::kernel::syntax::{Level, Nested};
use lifetimes::{Births, Moment};
use std::collections::BTreeMap;

/// What lowering knows of the nested loops around the current point.
#[derive(Default)]
pub(super) struct Levels {
    /// The innermost level that one of them, or the construct, names.
    current: Option<Level>,
    /// The variables in which their reductions accumulate.
    totals: BTreeMap<Var, Binary>,
    /// The lines of the loops that an earlier proof found must run in sequence.
    in_sequence: Vec<Line>,
    /// The arrays that their reductions update in place.
    in_place: Vec<ArrayId>,
    /// Whether the code being lowered makes the item of one of them.
    in_head: bool,
    pub(super) births: Births,
    /// Whether one of them is `independent`.
    pub(super) independent: bool,
}

impl Levels {
    pub(super) fn new(level: Option<Level>, in_sequence: Vec<Line>) -> Self {
        Self { current: level, in_sequence, ..Self::default() }
    }
}

impl Lowering {
    pub(super) fn nested_loop(&mut self, nested: &'static Nested) -> Lowered {
        if let (Some(&level), Some(outer)) = (nested.levels.first(), self.levels.current)
            && level <= outer
        {
            return Err(self.refuse(
                format!("this `{level}` loop is reached from inside a `{outer}` loop"),
                "levels nest in the order `gang`, `worker`, `vector`, each once: call this code from a loop of an outer level, or make one of the loops `seq`",
            ));
        }
        self.request_sizes(nested)?;
        let items = self.expr(&nested.heads[0].1)?;
        let outer = (self.frame.clone(), self.levels.totals.clone());
        let was_independent = self.levels.independent;
        self.levels.independent |= nested.independent;
        let lowered = self.reducing(nested, |cx| {
            cx.breakable(nested.target, |cx| cx.nested_heads(nested, items).map(|()| Node::unit()))
        });
        (self.frame, self.levels.totals) = outer;
        self.levels.independent = was_independent;
        lowered
    }

    /// Passes on the sizes that are known before the launch. Any other is a request that is not met.
    fn request_sizes(&mut self, nested: &'static Nested) -> Lowered<()> {
        for (level, size) in
            [Level::Gang, Level::Worker, Level::Vector].into_iter().zip(&nested.sizes)
        {
            let Some(size) = size else { continue };
            let Some(size) = self.within(&mut Vec::new(), |cx| cx.scalar_expr(size))? else {
                continue;
            };
            if !self.type_of(size).is_int() {
                return Err(self.refuse(
                    format!("the size in `{level}(..)` is not an integer"),
                    format!("write `{level}(32)`"),
                ));
            }
            let param = self.kernel.body.iter().find_map(|stmt| match stmt {
                Stmt::Set(var, op @ Op::Param(_)) if size == Operand::Var(*var) => Some(op.clone()),
                _ => None,
            });
            if let Some(size) = param.or(size.constant().map(|_| Op::Copy(size))) {
                self.kernel.options.requests.push(Request { level, size, line: self.here() });
            }
        }
        Ok(())
    }

    /// The loop over `start..end`, where `items` gives the item of each head at a position.
    fn spread(
        &mut self,
        nested: &'static Nested,
        (start, end): (Operand, Operand),
        items: &dyn Fn(&mut Self, Operand) -> Lowered<Vec<Node>>,
    ) -> Lowered<Effects> {
        let (outer, began) = (self.levels.current, self.moment());
        self.levels.current = nested.levels.last().copied().or(outer);
        // A procedure's variables then belong to the trips, or to the code around them, never both.
        let procedures = self.calls.set_aside();
        let lowered = self.count(start, end, |cx, k| {
            let was_in_head = std::mem::replace(&mut cx.levels.in_head, true);
            let items = items(cx, k);
            cx.levels.in_head = was_in_head;
            cx.nested_trip(nested, items?)
        });
        self.calls.restore(procedures);
        self.levels.current = outer;
        lowered?;

        let effects = Effects::of(&self.block[self.block.len() - 1..], &self.kernel);
        let mark = self.mark(nested, began, &effects)?;
        if let Some(Stmt::For { spread, .. }) = self.block.last_mut() {
            *spread = mark.map(Box::new);
        }
        Ok(effects)
    }

    fn nested_trip(&mut self, nested: &'static Nested, items: Vec<Node>) -> Lowered<()> {
        for ((pattern, _), item) in nested.heads.iter().zip(items) {
            self.bind(pattern, item)?;
        }
        self.trip(nested.target, &nested.body)
    }

    /// What lets the trips of a loop with these effects run at once, or `None` if they do not.
    fn mark(&self, nested: &Nested, began: Moment, effects: &Effects) -> Lowered<Option<Spread>> {
        if self.assignments.in_order {
            return Ok(None);
        }
        let is_total = |var: Var| {
            self.levels.totals.contains_key(&var)
                || self.kernel.reductions.iter().any(|reduction| reduction.var == var)
        };
        let outliving = effects.sets.iter().copied().filter(|&var| self.outlives(var, began));
        let (totals, assigned): (Vec<_>, Vec<_>) = outliving.partition(|&var| is_total(var));
        if let Some(&var) = assigned.first().filter(|_| !nested.optional) {
            return Err(self.shared_variable(nested, var));
        }
        if self.levels.in_sequence.contains(&self.here()) {
            return Ok(None);
        }
        let has_no_lanes = nested.levels.is_empty() && self.levels.current == Some(Level::Vector);
        if has_no_lanes
            || self.calls.in_procedure()
            || !(assigned.is_empty() && effects.exits.is_empty())
        {
            tracing::info!(target: "acc", line = %self.here(), "this nested loop runs in sequence");
            return Ok(None);
        }
        let is_shared = |array: &_| {
            self.array_outlives(*array, began)
                && !matches!(
                    self.kernel.arrays[array.index()].home,
                    Home::Column { .. } | Home::Total { .. }
                )
        };
        let shared: Vec<_> = effects.stores.iter().copied().filter(is_shared).collect();
        let name = |&array: &_| {
            self.outer_name(nested, |node| match *node {
                Node::Cell(var) => self.atomic_vars.get(&var) == Some(&array),
                _ => matches!(*node, Node::Stored(id) if id == array),
            })
            .or_else(|| self.private_name(array))
        };
        Ok(Some(Spread {
            workers: nested.levels.first().is_some_and(|&level| level < Level::Vector),
            reductions: (totals.iter())
                .filter_map(|var| Some((*var, *self.levels.totals.get(var)?)))
                .collect(),
            names: shared.iter().map(name).collect(),
            shared,
            collapsed: nested.heads.len(),
            optional: nested.optional
                || self.levels.in_place.iter().any(|array| effects.stores.contains(array)),
            independent: nested.independent,
            line: self.here(),
        }))
    }

    fn shared_variable(&self, nested: &Nested, var: Var) -> Stop {
        let name = self.outer_name(nested, |node| matches!(*node, Node::Cell(id) if id == var));
        let name = name.map_or("a variable from outside it".into(), |name| format!("`{name}`"));
        let what = format!("every iteration of this nested loop may assign {name}");
        Stop::Refused(Error::new(ErrorKind::MayRace, what).at(self.here()).help(
            "a scalar that a parallel loop assigns needs `reduction`, `atomic` or `private`; a reduction's update must be written in the loop itself",
        ))
    }

    /// The variable from outside the loop that is, holds or refers to a node.
    fn outer_name(&self, nested: &Nested, is_wanted: impl Fn(&Node) -> bool) -> Option<String> {
        let has_it = |(local, _): &&(usize, String)| {
            let mut found = false;
            if let Some(variable) = &self.frame.locals[*local] {
                self.peel(variable).1.walk(&mut |node| {
                    found |= is_wanted(node);
                    !found
                });
            }
            found
        };
        nested.outer.iter().find(has_it).map(|(_, name)| name.clone())
    }
}
