//! Which hints of a kernel are staged, and which loads look in each window.

use super::has_hints;
use super::probe::{History, Probe};
use crate::error::Line;
use crate::kernel::ir::{ArrayId, Hint, Home, Kernel, Op, Stmt};
use crate::kernel::schedule::Schedule;
use crate::kernel::team::Teams;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ptr;

/// One staged hint: room in local memory for a box of elements.
#[derive(Debug)]
pub(crate) struct Window {
    pub(super) name: String,
    pub(crate) sequence: usize,
    /// How many of the leading indices the box has an extent for.
    pub(crate) axes: usize,
    /// The widest scalars first, so that each is aligned.
    pub(crate) columns: Vec<Column>,
    /// Whether the lanes' ranges may lie in rows that are far apart in the sequence.
    pub(crate) has_rows: bool,
    pub(super) in_loop: bool,
    pub(super) probe: Probe,
}

/// One array of a window.
#[derive(Debug)]
pub(crate) struct Column {
    pub(crate) array: ArrayId,
    /// The lengths of the fixed axes below the box's, which are staged whole.
    pub(crate) inner: Vec<u64>,
    /// What one element of the box takes.
    pub(crate) bytes: u64,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) line: Line,
    pub(crate) windows: Vec<Window>,
    /// By the address of a hint.
    hints: HashMap<usize, usize>,
    /// By the address of a load's `Op`.
    loads: HashMap<usize, Vec<usize>>,
}

impl Plan {
    /// `None` if nothing is staged.
    pub(crate) fn of(kernel: &Kernel, schedule: Schedule, teams: Option<&Teams>) -> Option<Self> {
        if !kernel.procedures.iter().chain([&kernel.body]).any(|block| has_hints(block)) {
            return None;
        }
        let mut walk = Walk {
            kernel,
            teams,
            stored: HashSet::new(),
            history: History::default(),
            found: Vec::new(),
            in_scope: Vec::new(),
            obstacle: Some("it is in a recursive routine"),
            in_loop: false,
        };
        kernel.visit(|stmt| {
            if let Stmt::Store { array, .. } = stmt {
                walk.stored.insert(*array);
            }
        });
        kernel.procedures.iter().for_each(|procedure| walk.block(procedure));
        walk.obstacle = match schedule {
            Schedule::Runs => Some("a CPU has caches of its own"),
            _ if kernel.counters.is_empty() && teams.is_none() => Some("one lane runs all of this"),
            Schedule::Lanes => None,
        };
        walk.block(&kernel.body);

        let (hints, loads) = Default::default();
        let mut plan = Self { line: kernel.line, windows: Vec::new(), hints, loads };
        for found in std::mem::take(&mut walk.found) {
            let name = &found.hint.name;
            if let Err(why) = plan.add(&walk, found) {
                plan.decline(name, why);
            }
        }
        (!plan.windows.is_empty()).then_some(plan)
    }

    fn add(&mut self, walk: &Walk<'_>, found: Found<'_>) -> Result<(), &'static str> {
        let (Found { hint, probe, loads, in_loop, .. }, kernel) = (&found, walk.kernel);
        found.obstacle.map_or(Ok(()), Err)?;
        let column_of = |array: &ArrayId| match kernel.arrays[array.index()].home {
            Home::Column { sequence, column } => Some((sequence, column)),
            _ => None,
        };
        let sequence = hint.arrays.iter().find_map(column_of).map(|column| column.0);
        let sequence = sequence.ok_or("it is not part of a slice from outside the loop")?;
        let is_steady =
            |array: &ArrayId| column_of(array).is_some() && !walk.stored.contains(array);
        let reads_steady = |(_, op): &(_, Op)| match op {
            Op::Load { array, .. } => is_steady(array),
            _ => true,
        };
        if !hint.arrays.iter().any(is_steady) {
            return Err("the loop writes it");
        } else if hint.ranges.is_empty() || !hint.steps.iter().all(reads_steady) {
            return Err("its range is not a plain formula: compute the ends with `let` first");
        } else if probe.is_scattered && walk.teams.is_none() {
            return Err("each lane has a range of its own, which depends on data");
        }

        let (shape, mut columns) = (&kernel.sequences[sequence].shape, Vec::new());
        let is_loaded = |array: &&ArrayId| loads.iter().any(|load| load.0 == **array);
        for array in hint.arrays.iter().filter(|array| is_steady(array)).filter(is_loaded) {
            let Some((_, column)) = column_of(array) else { continue };
            let below = shape.lineage(shape.columns[column].axis).split_off(hint.ranges.len());
            let inner: Vec<_> =
                below.iter().map(|&axis| shape.axes[axis].fixed.unwrap_or(0)).collect();
            let bytes = kernel.arrays[array.index()].ty.bytes() as u64;
            let bytes = inner.iter().fold(bytes, |bytes, &len| bytes.saturating_mul(len));
            columns.extend((1..1 << 16).contains(&bytes).then_some(Column {
                array: *array,
                inner,
                bytes,
            }));
        }
        if columns.is_empty() {
            return Err("what follows reads none of it that could fit");
        }
        columns.sort_by_key(|column| Reverse(kernel.arrays[column.array.index()].ty.bytes()));

        let (number, axes) = (self.windows.len(), hint.ranges.len());
        self.hints.insert(ptr::from_ref(*hint).addr(), number);
        for &(array, load) in loads {
            if columns.iter().any(|column| column.array == array) {
                self.loads.entry(load).or_default().push(number);
            }
        }
        let has_rows = axes == 1 && probe.varies && walk.teams.is_none();
        let (name, in_loop, probe) = (hint.name.clone(), *in_loop, found.probe);
        self.windows.push(Window { name, sequence, axes, columns, has_rows, in_loop, probe });
        Ok(())
    }

    pub(super) fn decline(&self, name: &str, why: &str) {
        tracing::debug!(target: "acc", line = %self.line, "`cache({name})` is not staged: {why}");
    }

    /// Whether any window is filled inside a loop, whose lanes must then agree on when it ends.
    pub(crate) fn votes(&self) -> bool {
        self.windows.iter().any(|window| window.in_loop)
    }

    /// The window that a hint fills, if it is staged.
    pub(crate) fn window_of(&self, hint: &Hint) -> Option<usize> {
        self.hints.get(&ptr::from_ref(hint).addr()).copied()
    }

    /// The windows that may hold what `op` loads.
    pub(crate) fn windows_for(&self, op: &Op) -> &[usize] {
        self.loads.get(&ptr::from_ref(op).addr()).map_or(&[], Vec::as_slice)
    }
}

/// A hint, and what surrounds it.
struct Found<'a> {
    hint: &'a Hint,
    probe: Probe,
    /// The array and the address of each load in its scope.
    loads: Vec<(ArrayId, usize)>,
    obstacle: Option<&'static str>,
    in_loop: bool,
}

struct Walk<'a> {
    kernel: &'a Kernel,
    teams: Option<&'a Teams>,
    stored: HashSet<ArrayId>,
    history: History,
    found: Vec<Found<'a>>,
    /// The positions in `found` of the hints of each `Cache` whose block is still open.
    in_scope: Vec<std::ops::Range<usize>>,
    /// Why a group cannot stage anything together here.
    obstacle: Option<&'static str>,
    in_loop: bool,
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: &'a [Stmt]) {
        let outer = self.in_scope.len();
        for stmt in block {
            self.history.note(self.kernel, stmt);
            match stmt {
                Stmt::Cache(hints) => self.hints(hints),
                Stmt::Set(_, op @ Op::Load { array, .. }) => self.load(*array, op),
                Stmt::If { condition, then, otherwise } => {
                    for (arm, block) in [(true, then), (false, otherwise)] {
                        self.history.guards.push((*condition, arm));
                        self.block(block);
                        self.history.guards.pop();
                    }
                }
                Stmt::Block(_, body) => self.block(body),
                Stmt::Loop(body) | Stmt::For { body, .. } => {
                    let outside = (self.obstacle, std::mem::replace(&mut self.in_loop, true));
                    if self.teams.is_some_and(|teams| teams.shared_loop(stmt).is_some()) {
                        self.obstacle.get_or_insert("only part of a gang gets there");
                    }
                    self.block(body);
                    (self.obstacle, self.in_loop) = outside;
                }
                _ => {}
            }
        }
        self.in_scope.truncate(outer);
    }

    fn hints(&mut self, hints: &'a [Hint]) {
        self.in_scope.push(self.found.len()..self.found.len() + hints.len());
        for hint in hints {
            let (probe, obstacle) = (self.history.probe(self.kernel, hint), self.obstacle);
            self.found.push(Found {
                hint,
                probe,
                loads: Vec::new(),
                obstacle,
                in_loop: self.in_loop,
            });
        }
    }

    /// The latest `Cache` that names the array serves a load.
    fn load(&mut self, array: ArrayId, op: &Op) {
        for scope in self.in_scope.iter().rev() {
            let mut is_served = false;
            for found in &mut self.found[scope.clone()] {
                if found.hint.arrays.contains(&array) {
                    found.loads.push((array, ptr::from_ref(op).addr()));
                    is_served = true;
                }
            }
            if is_served {
                return;
            }
        }
    }
}
