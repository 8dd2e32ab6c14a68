//! Rewrites of the IR. The lowering ends with `simplify`, `scalarise` and `fast_math`. The others are
//! for one variant, with what that variant may take as given.
//!
//! Each of those keeps every result, every print, and the fault of each iteration. It keeps the numbers of
//! the kernel's variables, arrays and messages, and may add variables and private arrays. It gives
//! no variable a value that the source could not, since the proof's claims about it must stay true.

mod copier;
mod edit;
mod ends;
pub(super) mod fast_math;
mod given;
pub(crate) mod jam;
mod locals;
mod registers;
pub(crate) mod reshape;
pub(super) mod scalarise;
pub(super) mod simplify;
mod temporaries;
mod versions;

use super::ir::{CheckSet, Kernel};
use super::layout::Form;
use super::schedule::Schedule;
use simplify::simplify;

/// What a variant is written for.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub(crate) omitted: &'a CheckSet,
    /// For each axis of each sequence.
    pub(crate) forms: &'a [Vec<Form>],
    pub(crate) schedule: Schedule,
}

/// The kernel as this variant runs it.
pub(crate) fn optimise(kernel: &Kernel, setting: Setting<'_>) -> Kernel {
    let mut kernel = kernel.clone();
    given::apply(&mut kernel, setting);
    simplify(&mut kernel);
    if setting.schedule == Schedule::Lanes {
        locals::apply(&mut kernel, setting);
    }
    versions::apply(&mut kernel);
    simplify(&mut kernel);
    registers::apply(&mut kernel, setting.omitted);
    kernel
}
