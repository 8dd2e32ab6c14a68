//! Which of a kernel's pointers are declared `restrict`.
//!
//! All could be: two sequences may share a buffer, but never an element that is stored to. NVIDIA's
//! compiler (NVVM 7) gets two things wrong with that.
//!
//! It may take two accesses through one `restrict` pointer never to meet, once it has rearranged a
//! long address, and then moves a load above the store that it should see. So on a GPU a pointer that
//! is stored through goes without, unless nothing in the body could be reordered with that store.
//!
//! It reads through a `restrict` pointer that is never stored to with a cache that does not see the
//! kernel's own stores. It also merges loads from two branches into one, and may then use that cache
//! for data that was just written. Where such a merge is possible, those pointers go without.
//!
//! Where teams share loops, one work-item loads what another has stored. The optimiser takes it that
//! a barrier cannot change what a `restrict` pointer points to, so there it is the written ones that
//! go without.

use super::Pointer;
use crate::kernel::ir::{Home, Indices, Kernel, Op, Stmt};
use crate::kernel::schedule::Schedule;
use std::collections::HashMap;

pub(super) struct Aliasing {
    /// The pointers that the body stores through.
    stored: Vec<Pointer>,
    /// Those of them whose accesses must keep their order, on a compiler that may not see to that.
    fragile: Vec<Pointer>,
    /// Whether a load of written data and one of read-only data might become one.
    may_merge: bool,
    has_teams: bool,
}

impl Aliasing {
    pub(super) fn of(kernel: &Kernel, schedule: Schedule, pointers: &[Pointer]) -> Self {
        let mut columns = HashMap::<_, Vec<(bool, &Indices)>>::new();
        let (mut branches, mut repeats) = (false, false);
        kernel.visit(|stmt| {
            let (stores, array, indices) = match stmt {
                Stmt::Store { array, indices, .. } => (true, array, indices),
                Stmt::Set(_, Op::Load { array, indices, .. }) => (false, array, indices),
                Stmt::If { .. } | Stmt::Set(_, Op::Select(..)) => return branches = true,
                Stmt::Loop(_) | Stmt::For { .. } | Stmt::Call(_) => {
                    return (branches, repeats) = (true, true);
                }
                _ => return,
            };
            if let Home::Column { sequence, column } = kernel.arrays[array.index()].home {
                columns.entry((sequence, column)).or_default().push((stores, indices));
            }
        });
        let mut stored = vec![Pointer::Log, Pointer::Partials, Pointer::Local, Pointer::Scratch];
        let (mut fragile, mut rereads) =
            (vec![Pointer::Scratch], pointers.contains(&Pointer::Scratch));
        for ((sequence, column), accesses) in columns {
            let stores = accesses.iter().filter(|(stores, _)| *stores).count();
            if stores == 0 {
                continue;
            }
            let own = Pointer::Column { sequence, column };
            let pointer = if pointers.contains(&own) { own } else { Pointer::Sequence(sequence) };
            stored.push(pointer);
            rereads |= stores < accesses.len();
            // In straight code, `x[i] += v` has one address, and its store follows from its load.
            let is_update =
                matches!(accesses[..], [(false, from), (true, to)] if from == to && !branches);
            if repeats || (accesses.len() > 1 && !is_update) {
                fragile.push(pointer);
            }
        }
        fragile.retain(|_| schedule == Schedule::Lanes);
        Self {
            stored,
            fragile,
            may_merge: branches && rereads,
            has_teams: pointers.contains(&Pointer::Local),
        }
    }

    /// The qualifier of a pointer, or of the arguments' buffer if there is none.
    pub(super) fn qualifier(&self, pointer: Option<Pointer>) -> &'static str {
        // Other lanes write it, between barriers.
        if pointer == Some(Pointer::Windows) {
            return "";
        }
        if pointer.is_some_and(|pointer| self.fragile.contains(&pointer)) {
            return "";
        }
        let is_stored = pointer.is_some_and(|pointer| self.stored.contains(&pointer));
        let is_alone = if is_stored { !self.has_teams } else { !self.may_merge };
        if is_alone { "restrict " } else { "" }
    }
}
