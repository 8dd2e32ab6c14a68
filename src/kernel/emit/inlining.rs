//! Which procedures must stay functions.
//!
//! GPU compilers inline every call. Recursion with two calls on each of a dozen levels would become
//! thousands of copies, which take minutes to compile.

use crate::kernel::ir::{Kernel, Stmt, visit_block};

/// The most statements that inlining may add by copying one procedure.
const MOST_COPIED: usize = 1000;

/// For each procedure, whether to keep the compiler from inlining it.
pub(super) fn kept_apart(kernel: &Kernel) -> Vec<bool> {
    let mut calls = vec![0_usize; kernel.procedures.len()];
    kernel.visit(|stmt| {
        if let Stmt::Call(callee) = stmt {
            calls[*callee] += 1;
        }
    });
    // What a call of each becomes. Procedures call only those before them.
    let mut inlined = Vec::new();
    let decide = |(block, calls): (&Vec<Stmt>, usize)| {
        let mut size = 0;
        visit_block(block, &mut |stmt| {
            size += if let Stmt::Call(callee) = stmt { inlined[*callee] } else { 1 };
        });
        let apart = size * calls.saturating_sub(1) > MOST_COPIED;
        inlined.push(if apart { 1 } else { size });
        apart
    };
    kernel.procedures.iter().zip(calls).map(decide).collect()
}
