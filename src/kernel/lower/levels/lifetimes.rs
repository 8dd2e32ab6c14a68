//! Whether storage belongs to one trip of a loop, or outlives it.
//!
//! A variable or an array is made when it is first stored to, which may be well after the Rust
//! variable that it is part of was declared: the payload of an enum's new case, say.

use crate::kernel::ir::{ArrayId, Var};
use crate::kernel::lower::{Lowering, Node};
use std::collections::HashMap;

/// When the Rust variable behind each piece of storage was declared.
#[derive(Default)]
pub(in crate::kernel::lower) struct Births {
    vars: HashMap<Var, u32>,
    arrays: HashMap<ArrayId, u32>,
    /// The variables that have become arrays.
    replaced: HashMap<ArrayId, Var>,
}

impl Births {
    pub(in crate::kernel::lower) fn note(&mut self, leaf: &Node, born: u32) {
        match *leaf {
            Node::Cell(var) => self.vars.insert(var, born),
            Node::Stored(array) => self.arrays.insert(array, born),
            _ => None,
        };
    }

    /// Notes that `array` takes the place of `var`.
    pub(in crate::kernel::lower) fn pass_on(&mut self, var: Var, array: ArrayId) {
        self.replaced.insert(array, var);
    }
}

/// A point in the lowering.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    clock: u32,
    vars: usize,
    arrays: usize,
}

impl Lowering {
    pub(super) fn moment(&mut self) -> Moment {
        let (vars, arrays) = (self.kernel.vars.len(), self.kernel.arrays.len());
        Moment { clock: self.growth.tick(), vars, arrays }
    }

    /// Whether `var` is older than the code lowered since `began`.
    pub(super) fn outlives(&self, var: Var, began: Moment) -> bool {
        let born = self.levels.births.vars.get(&var);
        born.map_or(var.index() < began.vars, |&born| born < began.clock)
    }

    pub(super) fn array_outlives(&self, array: ArrayId, began: Moment) -> bool {
        if let Some(&var) = self.levels.births.replaced.get(&array) {
            return self.outlives(var, began);
        }
        let born = self.levels.births.arrays.get(&array);
        born.map_or(array.index() < began.arrays, |&born| born < began.clock)
    }
}
