//! The routines that a construct calls in its own text. `kernels!` goes by names such as `len` and
//! `max`, and must know where one is the user's own.

use super::Lowering;
use crate::kernel::ir::Home;
use crate::kernel::ir::effects::Effects;

/// One such call.
#[derive(Debug)]
pub(crate) struct Called {
    pub(crate) line: u32,
    /// The routine's, with no path. Both kinds of indexing are `index`.
    pub(crate) name: String,
    pub(crate) uses_elements: bool,
}

impl Lowering {
    /// Notes a call whose statements are those of the open block from `first` on.
    pub(super) fn note_call(&mut self, name: &str, first: usize) {
        let Effects { loads, stores, .. } = Effects::of(&self.block[first..], &self.kernel);
        let uses_elements = (loads.union(&stores))
            .any(|array| matches!(self.kernel.arrays[array.index()].home, Home::Column { .. }));
        let name = if name == "index_mut" { "index" } else { name }.to_owned();
        self.called.push(Called { line: self.line, name, uses_elements });
    }
}
