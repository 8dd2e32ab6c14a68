//! Which loops a team shares, and where the arrays that it shares are.
//!
//! Nesting decides, more than the user's levels do. A spread loop with no other inside it goes to
//! all the work-items of its team, one around such loops goes to workers, and any further out runs
//! in sequence.

use super::effects::private_words;
use super::{At, Level, Shape, SharedArray, SharedLoop, Support, Teams};
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, Binary, Kernel, Operand, Spread, Stmt, Var, visit_block};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// All but the barriers. `None` if no loop is shared. `report` is told why one is not.
pub(super) fn plan(kernel: &Kernel, support: Support, report: fn(&Spread, &str)) -> Option<Teams> {
    let mut chooser = Chooser {
        kernel,
        report,
        room: support.words_for_arrays(),
        arrays: BTreeSet::new(),
        among_workers: HashMap::new(),
    };
    if chooser.block(&kernel.body) == 0 {
        return None;
    }
    let mut planner = Planner {
        chosen: chooser,
        reductions: kernel.reductions.iter().map(|r| (r.var, r.op)).collect(),
        teams: Teams {
            loops: HashMap::new(),
            spread: HashSet::new(),
            arrays: BTreeMap::new(),
            guarded: kernel.guarded().chain(kernel.totals().map(|(array, _)| array)).collect(),
            barriers: HashSet::new(),
            shape: Shape::new(support),
        },
    };
    planner.block(&kernel.body, Level::Gang);
    Some(planner.teams)
}

pub(super) fn report(spread: &Spread, reason: &str) {
    tracing::info!(target: "acc", line = %spread.line, "this inner loop runs in sequence, because {reason}");
}

fn inner_blocks(stmt: &Stmt) -> [&[Stmt]; 2] {
    match stmt {
        Stmt::If { then, otherwise, .. } => [then, otherwise],
        Stmt::Block(_, body) | Stmt::Loop(body) | Stmt::For { body, .. } => [body, &[]],
        _ => [&[], &[]],
    }
}

/// Chooses the loops, from the innermost outwards.
struct Chooser<'a> {
    kernel: &'a Kernel,
    report: fn(&Spread, &str),
    /// The words of local memory that are left.
    room: u64,
    arrays: BTreeSet<ArrayId>,
    among_workers: HashMap<At, bool>,
}

impl Chooser<'_> {
    /// Returns how deeply the chosen loops nest.
    fn block(&mut self, block: &[Stmt]) -> usize {
        let mut deepest = 0;
        for stmt in block {
            let [first, second] = inner_blocks(stmt);
            let mut depth = self.block(first).max(self.block(second));
            if let Stmt::For { var, body, spread: Some(spread), .. } = stmt {
                match self.admit(*var, body, spread, depth) {
                    Ok(()) => {
                        self.among_workers.insert(At::of(stmt), depth > 0);
                        depth += 1;
                    }
                    Err(reason) => (self.report)(spread, reason),
                }
            }
            deepest = deepest.max(depth);
        }
        deepest
    }

    /// Sets local memory aside for a loop, or says why it cannot be shared.
    fn admit(
        &mut self,
        var: Var,
        body: &[Stmt],
        spread: &Spread,
        depth: usize,
    ) -> Result<(), &'static str> {
        if depth > 1 {
            return Err("the loops inside it take the workers and the lanes");
        }
        if self.kernel.vars[var.index()].bytes() > 8 {
            return Err("it counts in 128 bits");
        }
        if Effects::of(body, self.kernel).prints {
            return Err("it prints, and the lines must come in order");
        }
        let new = spread.shared.iter().filter(|array| !self.arrays.contains(array));
        let words = new.filter_map(|&array| private_words(self.kernel, array));
        self.room = (self.room.checked_sub(words.fold(0, u64::saturating_add)))
            .ok_or("the arrays that its lanes share do not fit in local memory")?;
        self.arrays.extend(&spread.shared);
        Ok(())
    }
}

/// Describes the chosen loops, from the outermost inwards.
struct Planner<'a> {
    chosen: Chooser<'a>,
    /// Those of the construct, and of the loops around the current statement.
    reductions: BTreeMap<Var, Binary>,
    teams: Teams,
}

impl Planner<'_> {
    fn block(&mut self, block: &[Stmt], level: Level) {
        for stmt in block {
            match stmt {
                Stmt::For { spread: Some(spread), .. } => self.spread(stmt, spread, level),
                Stmt::For { var, body, .. } if self.fills(*var, body) => {
                    let shared = SharedLoop { among_workers: false, reductions: Vec::new() };
                    self.teams.loops.insert(At::of(stmt), shared);
                }
                _ => inner_blocks(stmt).into_iter().for_each(|inner| self.block(inner, level)),
            }
        }
    }

    fn spread(&mut self, stmt: &Stmt, spread: &Spread, level: Level) {
        let Stmt::For { start, end, body, .. } = stmt else { return };
        let outer = self.reductions.clone();
        self.reductions.extend(spread.reductions.iter().copied());
        let chosen = self.chosen.among_workers.get(&At::of(stmt)).copied();
        self.teams.spread.insert((spread.line, chosen));
        match chosen {
            None => self.block(body, level),
            Some(among_workers) => {
                let shared = SharedLoop { among_workers, reductions: self.reduced_in(body) };
                self.teams.loops.insert(At::of(stmt), shared);
                let shape = &mut self.teams.shape;
                shape.has_workers |= spread.workers || among_workers;
                shape.is_nested |= among_workers;
                if among_workers {
                    // Arrays that outlive a worker's trip are the gang's, so those are placed first.
                    self.place(&spread.shared, level);
                    self.block(body, Level::Worker);
                } else {
                    shape.most_trips = shape.most_trips.max(most_trips(*start, *end));
                    self.place(&spread.shared, level);
                }
            }
        }
        self.reductions = outer;
    }

    fn reduced_in(&self, body: &[Stmt]) -> Vec<(Var, Binary)> {
        let sets = Effects::of(body, self.chosen.kernel).sets;
        sets.into_iter().filter_map(|var| Some((var, *self.reductions.get(&var)?))).collect()
    }

    fn place(&mut self, arrays: &[ArrayId], level: Level) {
        let Teams { arrays: placed, shape, .. } = &mut self.teams;
        let used = match level {
            Level::Gang => &mut shape.gang_words,
            Level::Worker => &mut shape.worker_words,
        };
        for &array in arrays {
            if let Some(words) = private_words(self.chosen.kernel, array) {
                placed.entry(array).or_insert_with(|| {
                    let offset = std::mem::replace(used, *used + words);
                    SharedArray { level, offset }
                });
            }
        }
    }

    /// Whether a loop over `var` only stores to shared arrays, each trip to elements of its own.
    /// `[0.0; N]` is such a loop, which the leader would otherwise run alone.
    fn fills(&self, var: Var, body: &[Stmt]) -> bool {
        let (mut stored, mut fills) = (BTreeSet::new(), true);
        visit_block(body, &mut |stmt| {
            fills &= match stmt {
                Stmt::Store { array, indices, .. } => {
                    self.chosen.arrays.contains(array)
                        && indices.contains(&Operand::Var(var))
                        && stored.insert(*array)
                }
                Stmt::For { spread, .. } => spread.is_none(),
                _ => false,
            }
        });
        fills && !stored.is_empty()
    }
}

fn most_trips(start: Operand, end: Operand) -> u64 {
    match (start.constant(), end.constant()) {
        (Some(start), Some(end)) => (end.as_i128() - start.as_i128()).max(1) as u64,
        _ => u64::MAX,
    }
}
