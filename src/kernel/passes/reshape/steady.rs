//! Gives an inner loop one trip count for the whole launch, so that iterations can share it.
//!
//! The length of a chunk, of a row or of a `zip` is computed from the counters, and is seldom changed by them.

use super::{Guess, assume};
use crate::kernel::ir::{Compare, Kernel, Stmt};

pub(super) fn steady(original: &Kernel) -> Option<(Kernel, Guess)> {
    let (at, end, guess) = original.body.iter().enumerate().find_map(|(at, stmt)| {
        let Stmt::For { end, .. } = *stmt else { return None };
        let guess = Guess::of(original, &original.body[..at], end)?;
        guess.may_vary().then_some((at, end, guess))
    })?;
    let (mut kernel, mut added) = (original.clone(), Vec::new());
    let common = kernel.add_param(&mut added);
    assume(&mut kernel, &mut added, Compare::Eq, end, common);
    if let Stmt::For { end, .. } = &mut kernel.body[at] {
        *end = common;
    }
    kernel.body.splice(at..at, added);
    Some((kernel, guess))
}
