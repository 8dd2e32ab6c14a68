//! Holds an element in a variable while a loop updates it, and stores it once at the end.
//!
//! A fault skips that store, but what a faulting launch wrote is unspecified.

use super::Pass;
use super::hoist::Moved;
use crate::kernel::ir::{ArrayId, Binary, Block, Indices, Op, Operand, Stmt, Var, visit_block};
use crate::kernel::scalar::{Scalar, Value};
use std::mem::take;

/// Of one array in one loop. More would hardly stay in registers.
const MOST_ELEMENTS: usize = 16;

struct Held {
    array: ArrayId,
    indices: Indices,
    value: Var,
    /// Whether `value` is the element's yet. `None` if it is from the start.
    is_loaded: Option<Var>,
    /// An element that the loop only read must not be stored: another iteration may read it too.
    is_changed: Var,
}

fn set(flag: Var, to: bool) -> Stmt {
    Stmt::Set(flag, Op::Copy(to.into()))
}

impl Pass<'_> {
    /// `before` has the statements that lead to the loop in its own block.
    pub(super) fn promote(&mut self, before: &[Stmt], body: &mut Block, moved: &mut Moved) {
        if !moved.effects.exits.is_empty() {
            return;
        }
        for array in &moved.effects.stores & &self.steady {
            let mut elements = Vec::new();
            visit_block(body, &mut |stmt| {
                let indices =
                    stmt.access().filter(|access| access.0 == array).map(|access| access.1);
                elements.extend(indices.filter(|&indices| !elements.contains(indices)).cloned());
            });
            let is_apart = |(nth, indices): (usize, &Indices)| {
                indices.iter().all(|&index| moved.is_invariant(index))
                    && elements[..nth].iter().all(|other| self.differ(indices, other))
            };
            if elements.len() <= MOST_ELEMENTS && elements.iter().enumerate().all(is_apart) {
                for indices in elements {
                    let is_used = self.is_sure_to_use((array, &indices), before, body);
                    self.hold((array, indices), is_used, body, moved);
                }
            }
        }
    }

    /// Whether the two are known to be different elements.
    fn differ(&self, a: &Indices, b: &Indices) -> bool {
        let split = |index: Operand| match index {
            Operand::Const(value) => (None, value),
            Operand::Var(var) => match self.sums.get(&var) {
                Some(&(base, offset)) => (Some(base), offset),
                None => (Some(var), Value::zero(Scalar::U64)),
            },
        };
        a.iter().zip(b).map(|(&a, &b)| (split(a), split(b))).any(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }

    /// Notes each temporary that is a constant away from a stable variable.
    pub(super) fn find_sums(&mut self, body: &[Stmt]) {
        visit_block(body, &mut |stmt| {
            if let Stmt::Set(sum, Op::Binary(Binary::Add, a, b)) = *stmt
                && let (Operand::Var(base), Operand::Const(offset))
                | (Operand::Const(offset), Operand::Var(base)) = (a, b)
                && self.temporaries.contains(sum)
                && self.temporaries.is_stable(Operand::Var(base))
            {
                self.sums.insert(sum, (base, offset));
            }
        });
    }

    /// Whether the iteration has used the element before the loop, or does in the loop's first trip.
    fn is_sure_to_use(&self, element: (ArrayId, &Indices), before: &[Stmt], body: &[Stmt]) -> bool {
        let uses = |stmt: &Stmt| stmt.access() == Some(element);
        let first = body.iter().position(uses);
        first.is_some_and(|at| body[..at].iter().all(|stmt| self.always_ends(stmt)))
            || before.iter().any(uses) && element.1.iter().all(|&i| self.temporaries.is_stable(i))
    }

    fn hold(
        &mut self,
        (array, indices): (ArrayId, Indices),
        is_used: bool,
        body: &mut Block,
        moved: &mut Moved,
    ) {
        // An array that is never loaded may hold nothing yet.
        let preloads = is_used && moved.effects.loads.contains(&array);
        let held = Held {
            array,
            indices: indices.clone(),
            value: self.kernel.add_var(self.kernel.arrays[array.index()].ty),
            is_loaded: (!preloads).then(|| self.kernel.add_var(Scalar::Bool)),
            is_changed: self.kernel.add_var(Scalar::Bool),
        };
        held.redirect(body);
        let line = self.kernel.line;
        moved.first.push(match held.is_loaded {
            Some(is_loaded) => set(is_loaded, false),
            None => Stmt::Set(held.value, Op::Load { array, indices: indices.clone(), line }),
        });
        moved.first.push(set(held.is_changed, false));
        let store = Stmt::Store { array, indices, value: Operand::Var(held.value), line };
        moved.last.push(Stmt::when(Operand::Var(held.is_changed), vec![store]));
    }
}

impl Held {
    fn redirect(&self, block: &mut Block) {
        for mut stmt in take(block) {
            stmt.blocks_mut().for_each(|inner| self.redirect(inner));
            if stmt.access() != Some((self.array, &self.indices)) {
                block.push(stmt);
                continue;
            }
            match stmt {
                Stmt::Set(var, load) => {
                    block.extend(self.is_loaded.map(|is_loaded| Stmt::If {
                        condition: Operand::Var(is_loaded),
                        then: Block::new(),
                        otherwise: vec![Stmt::Set(self.value, load)],
                    }));
                    block.push(Stmt::Set(var, Op::Copy(Operand::Var(self.value))));
                }
                Stmt::Store { value, .. } => {
                    block.push(Stmt::Set(self.value, Op::Copy(value)));
                    block.push(set(self.is_changed, true));
                }
                _ => unreachable!("nothing else is an access"),
            }
            block.extend(self.is_loaded.map(|is_loaded| set(is_loaded, true)));
        }
    }
}
