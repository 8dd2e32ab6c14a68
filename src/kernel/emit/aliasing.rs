//! Which of a kernel's pointers are declared `restrict`.
//!
//! All could be: two sequences may share a buffer, but never an element that is stored to. On a GPU
//! there is one exception. A pointer goes without if an access through it may follow a store to the
//! same place, because NVIDIA's compiler (NVVM 7) does not keep those two in order:
//!
//! - Once it has rearranged a long address, it may take two accesses through one `restrict` pointer
//!   never to meet. Nor does a barrier keep them apart, where lanes exchange data.
//! - It merges loads from two branches into one. If either pointer is `restrict` and read-only, it
//!   may then use a cache that does not see the kernel's own stores. So in a kernel that branches,
//!   a load counts as a load of every place that the kernel loads.

use super::Pointer;
use crate::kernel::ir::{Home, Indices, Kernel, Op, Stmt};
use crate::kernel::schedule::Schedule;
use std::collections::HashMap;

/// The pointers whose accesses may follow a store.
#[derive(Default)]
pub(super) struct Aliasing {
    /// For each pointer that is stored through, whether it is one.
    written: Vec<(Pointer, bool)>,
    /// Whether all the others are.
    read_only: bool,
}

impl Aliasing {
    pub(super) fn of(kernel: &Kernel, schedule: Schedule, pointers: &[Pointer]) -> Self {
        if schedule == Schedule::Runs {
            return Self::default();
        }
        let mut columns = HashMap::<_, Vec<(bool, &Indices)>>::new();
        let (mut branches, mut repeats) = (false, false);
        kernel.visit(|stmt| {
            repeats |= stmt.is_loop() || matches!(stmt, Stmt::Call(_));
            branches |= repeats || matches!(stmt, Stmt::If { .. } | Stmt::Set(_, Op::Select(..)));
            if let Some((array, indices)) = stmt.access()
                && let Home::Column { sequence, column } = kernel.arrays[array.index()].home
            {
                let stores = matches!(stmt, Stmt::Store { .. });
                columns.entry((sequence, column)).or_default().push((stores, indices));
            }
        });
        // Work-items reach each other through these.
        let own =
            [Pointer::Log, Pointer::Partials, Pointer::Scratch, Pointer::Local, Pointer::Windows];
        let mut written = own.map(|pointer| (pointer, true)).to_vec();
        let mut loads_written = pointers.contains(&Pointer::Scratch);
        for ((sequence, column), accesses) in columns {
            let follows_store = match accesses[..] {
                _ if accesses.iter().all(|(stores, _)| !stores) => continue,
                [_] => repeats,
                // In straight code, `x[i] += v` has one address, and its store follows from its load.
                [(false, from), (true, to)] => branches || from != to,
                _ => true,
            };
            let own = Pointer::Column { sequence, column };
            let pointer = if pointers.contains(&own) { own } else { Pointer::Sequence(sequence) };
            written.push((pointer, follows_store));
            loads_written |= accesses.iter().any(|(stores, _)| !stores);
        }
        Self { written, read_only: branches && loads_written }
    }

    /// The qualifier of a pointer, or of the arguments' buffer if there is none.
    pub(super) fn qualifier(&self, pointer: Option<Pointer>) -> &'static str {
        // Columns may share a pointer.
        let own = self.written.iter().filter(|(written, _)| Some(*written) == pointer);
        let follows_store = own.map(|&(_, follows)| follows).max().unwrap_or(self.read_only);
        if follows_store { "" } else { "restrict " }
    }
}
