//! Finds the counters that each value, and each choice of path, may depend on.

use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{Kernel, Label, Op, Stmt, Var};
use crate::kernel::passes::temporaries::Temporaries;
use std::collections::HashMap;

/// A set of the kernel's counters, a bit for each level.
pub(super) type Levels = u32;

/// Not a counter: it marks what may come from a column that the kernel stores to.
pub(super) const STORED: Levels = 1 << 31;

/// Two iterations that agree in a variable's levels have one value in it, wherever both are.
///
/// That goes for a load too. If both load an element, neither may store it, or they would race.
#[derive(Debug)]
pub(super) struct Variance {
    pub(super) vars: Vec<Levels>,
    /// Those of the values in each.
    pub(super) arrays: Vec<Levels>,
    /// What decides where each block is left.
    blocks: HashMap<Label, Levels>,
    pub(super) temporaries: Temporaries,
}

impl Variance {
    pub(super) fn of(kernel: &Kernel) -> Self {
        let mut variance = Self {
            vars: vec![0; kernel.vars.len()],
            arrays: vec![0; kernel.arrays.len()],
            blocks: HashMap::new(),
            temporaries: Temporaries::of(kernel),
        };
        for (level, counter) in kernel.counters.iter().enumerate() {
            variance.vars[counter.index()] = 1 << level;
        }
        kernel.reductions.iter().for_each(|r| variance.vars[r.var.index()] = Levels::MAX);
        for array in Effects::of(&kernel.body, kernel).stores {
            variance.arrays[array.index()] = if kernel.is_column(array) { STORED } else { 0 };
        }
        while variance.widen(kernel, &kernel.body, 0) {}
        variance
    }

    /// Of all that the statement itself reads.
    pub(super) fn operands(&self, stmt: &Stmt) -> Levels {
        let mut levels = match stmt {
            Stmt::Set(_, Op::Load { array, .. }) => self.arrays[array.index()],
            _ => 0,
        };
        stmt.each_read(|var| levels |= self.vars[var.index()]);
        levels
    }

    /// The levels along which iterations may take different paths through `stmt`.
    pub(super) fn control(&self, stmt: &Stmt) -> Levels {
        match stmt {
            Stmt::If { .. } | Stmt::For { .. } => self.operands(stmt),
            Stmt::Block(label, _) => self.blocks.get(label).copied().unwrap_or(0),
            _ => 0,
        }
    }

    /// The levels that decide a path on which both a column and a private array are stored to.
    /// A copy with no iteration skips such a path, and its array would miss the stores.
    pub(super) fn unjammable(&self, kernel: &Kernel) -> Levels {
        let mut levels = 0;
        kernel.visit(|stmt| {
            if self.control(stmt) & !levels != 0 {
                let stores = Effects::of(std::slice::from_ref(stmt), kernel).stores;
                let columns = stores.iter().filter(|&&array| kernel.is_column(array));
                if (1..stores.len()).contains(&columns.count()) {
                    levels |= self.control(stmt);
                }
            }
        });
        levels
    }

    /// One round, over a block that `path` decides whether to run. Says whether anything grew.
    fn widen(&mut self, kernel: &Kernel, block: &[Stmt], path: Levels) -> bool {
        let mut grew = false;
        for stmt in block {
            let operands = self.operands(stmt);
            let mut add = |levels: &mut Levels, more: Levels| {
                grew |= more & !*levels != 0;
                *levels |= more;
            };
            match *stmt {
                Stmt::Set(var, _) | Stmt::For { var, .. } => {
                    let levels = operands | self.kept(var, path);
                    add(&mut self.vars[var.index()], levels);
                }
                Stmt::Store { array, .. } if !kernel.is_column(array) => {
                    add(&mut self.arrays[array.index()], operands | path);
                }
                Stmt::Exit(label) => add(self.blocks.entry(label).or_default(), path),
                _ => {}
            }
            let path = path | self.control(stmt);
            stmt.blocks().for_each(|inner| grew |= self.widen(kernel, inner, path));
        }
        grew
    }

    /// What a variable keeps of the path on which it is set. A temporary is read on no other.
    fn kept(&self, var: Var, path: Levels) -> Levels {
        if self.temporaries.contains(var) { 0 } else { path }
    }
}
