//! Computes and loads each value once. Equal indices then have one name, which `promote` relies on.

use super::Pass;
use crate::kernel::ir::effects::Effects;
use crate::kernel::ir::{ArrayId, Block, Indices, Op, Operand, Stmt, Var};
use crate::kernel::scalar::Scalar;
use std::collections::HashMap;
use std::slice;

/// What is known on the way to a statement.
#[derive(Default)]
struct Known {
    /// Operations and their results, the innermost block's last. `None` once a store may have changed one.
    values: Vec<Option<(Op, Scalar, Operand)>>,
    /// What to read in place of a temporary.
    names: HashMap<Var, Operand>,
}

impl Known {
    fn find(&self, op: &Op, ty: Scalar) -> Option<Operand> {
        let mut values = self.values.iter().flatten();
        values.rfind(|known| known.0 == *op && known.1 == ty).map(|known| known.2)
    }

    fn forget(&mut self, stored: ArrayId) {
        for known in &mut self.values {
            known.take_if(|known| matches!(known.0, Op::Load { array, .. } if array == stored));
        }
    }
}

impl Pass<'_> {
    pub(super) fn merge(&self, body: &mut Block) {
        self.merge_in(body, &mut Known::default());
    }

    fn merge_in(&self, block: &mut Block, known: &mut Known) {
        let outside = known.values.len();
        for stmt in block {
            stmt.substitute(|var| known.names.get(&var).copied());
            let mut is_stable = true;
            stmt.each_operand(|&operand| is_stable &= self.temporaries.is_stable(operand));
            if stmt.is_loop() {
                let stores = Effects::of(slice::from_ref(stmt), self.kernel).stores;
                stores.into_iter().for_each(|array| known.forget(array));
            }
            match stmt {
                Stmt::Set(var, op) if is_stable => self.merge_set(*var, op, known),
                Stmt::Store { array, indices, value, .. } => {
                    known.forget(*array);
                    let load = self.element(*array, indices).filter(|_| is_stable);
                    known.values.push(load.map(|op| (op, self.kernel.type_of(*value), *value)));
                }
                // The emitter knows a step by its form.
                Stmt::Atomic(step) => {
                    let stores = Effects::of(step, self.kernel).stores;
                    stores.into_iter().for_each(|array| known.forget(array));
                }
                _ => stmt.blocks_mut().for_each(|inner| self.merge_in(inner, known)),
            }
        }
        known.values.truncate(outside);
    }

    fn merge_set(&self, var: Var, op: &mut Op, known: &mut Known) {
        let ty = self.kernel.vars[var.index()];
        let key = match op {
            Op::Load { array, indices, .. } => self.element(*array, indices),
            _ => Some(op.clone()),
        };
        let Some(key) = key else { return };
        let earlier = known.find(&key, ty).inspect(|&earlier| *op = Op::Copy(earlier));
        match earlier {
            _ if !self.temporaries.contains(var) => {}
            Some(earlier) => _ = known.names.insert(var, earlier),
            None => known.values.push(Some((key, ty, Operand::Var(var)))),
        }
    }

    /// A load that is equal to every other of the element, if they may be merged.
    fn element(&self, array: ArrayId, indices: &Indices) -> Option<Op> {
        let load = || Op::Load { array, indices: indices.clone(), line: self.kernel.line };
        self.steady.contains(&array).then(load)
    }
}
