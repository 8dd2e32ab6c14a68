//! Which of a kernel's pointers are declared `restrict`.
//!
//! All could be: two sequences may share a buffer, but never an element that is stored to. NVIDIA's
//! compiler (NVVM 7) reads through a `restrict` pointer that is never stored to with a cache that does
//! not see the kernel's own stores. It also merges loads from two branches into one, and may then
//! use that cache for data that was just written. Where such a merge is possible, those pointers go
//! without. The ones that are stored to still tell the optimiser that nothing else aliases them.
//!
//! Where teams share loops, one work-item loads what another has stored. The optimiser takes it that
//! a barrier cannot change what a `restrict` pointer points to, so there it is the written ones that
//! go without.

use super::Pointer;
use crate::kernel::ir::{Home, Kernel, Op, Stmt};
use std::collections::HashSet;

pub(super) struct Aliasing {
    /// The pointers that the body stores through.
    stored: Vec<Pointer>,
    /// Whether a load of written data and one of read-only data might become one.
    may_merge: bool,
    has_teams: bool,
}

impl Aliasing {
    pub(super) fn of(kernel: &Kernel, pointers: &[Pointer]) -> Self {
        let (mut stored, mut loaded, mut branches) = (HashSet::new(), HashSet::new(), false);
        kernel.visit(|stmt| {
            let (set, array) = match stmt {
                Stmt::Store { array, .. } => (&mut stored, array),
                Stmt::Set(_, Op::Load { array, .. }) => (&mut loaded, array),
                Stmt::If { .. }
                | Stmt::Loop(_)
                | Stmt::For { .. }
                | Stmt::Set(_, Op::Select(..)) => return branches = true,
                _ => return,
            };
            if let Home::Column { sequence, column } = kernel.arrays[array.index()].home {
                set.insert((sequence, column));
            }
        });
        let through = |&(sequence, column): &(usize, usize)| {
            let own = Pointer::Column { sequence, column };
            if pointers.contains(&own) { own } else { Pointer::Sequence(sequence) }
        };
        let may_merge =
            branches && (!stored.is_disjoint(&loaded) || pointers.contains(&Pointer::Scratch));
        Self {
            stored: stored
                .iter()
                .map(through)
                .chain([Pointer::Log, Pointer::Partials, Pointer::Local, Pointer::Scratch])
                .collect(),
            may_merge,
            has_teams: pointers.contains(&Pointer::Local),
        }
    }

    /// The qualifier of a pointer, or of the arguments' buffer if there is none.
    pub(super) fn qualifier(&self, pointer: Option<Pointer>) -> &'static str {
        // Other lanes write it, between barriers.
        if pointer == Some(Pointer::Windows) {
            return "";
        }
        let is_stored = pointer.is_some_and(|pointer| self.stored.contains(&pointer));
        let is_alone = if is_stored { !self.has_teams } else { !self.may_merge };
        if is_alone { "restrict " } else { "" }
    }
}
