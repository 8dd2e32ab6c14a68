//! The closure that `parallel_loop!` writes. It has two jobs, because each closure costs build time.

use super::host::Chunk;
use crate::error::{Line, Result};
use crate::kernel::limits::on_large_stack;
use crate::kernel::unit::Unit;
use std::any::TypeId;

/// A loop's code. Given a chunk it runs that on the host; given none it describes itself.
pub trait Code {
    /// Its type, which differs with every choice of generic arguments.
    fn key(&self) -> TypeId;

    /// Does one of the two jobs.
    fn call(&self, chunk: Option<&mut Chunk<'_>>, unit: &mut Option<Unit>);
}

/// The `bool` says that no index of the chunk is out of bounds.
impl<F: Fn(Option<&mut Chunk<'_>>, bool, &mut Option<Unit>)> Code for F {
    fn key(&self) -> TypeId {
        typeid::of::<F>()
    }

    fn call(&self, chunk: Option<&mut Chunk<'_>>, unit: &mut Option<Unit>) {
        self(chunk, false, unit);
    }
}

impl dyn Code + '_ {
    /// The closure's frame has the body's local arrays for either job, and those may be of any size.
    pub(super) fn unit(&self, line: Line) -> Result<Unit> {
        struct Lent<'a>(&'a dyn Code);
        // SAFETY: this thread waits meanwhile, and the description uses only the captures' types.
        unsafe impl Sync for Lent<'_> {}

        let (code, mut unit) = (&Lent(self), None);
        on_large_stack(line, || { code }.0.call(None, &mut unit))?;
        Ok(unit.expect("the closure describes itself"))
    }

    pub(super) fn run(&self, chunk: &mut Chunk<'_>) {
        self.call(Some(chunk), &mut None);
    }
}

/// Hands the description over.
pub fn describe(out: &mut Option<Unit>, unit: Unit) {
    *out = Some(unit);
}
