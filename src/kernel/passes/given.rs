//! Drops the checks that a variant omits, and puts in the numbers that it is built for.

use super::Setting;
use crate::kernel::ir::{Kernel, Op, Operand, Stmt, visit_block_mut};
use crate::kernel::layout::Form;

/// Leaves the folding to `simplify`.
pub(super) fn apply(kernel: &mut Kernel, Setting { omitted, forms }: Setting<'_>) {
    for block in kernel.procedures.iter_mut().chain([&mut kernel.body]) {
        visit_block_mut(block, &mut |stmt| match stmt {
            Stmt::Check { holds, message, .. } if omitted.contains(*message) => {
                *holds = true.into()
            }
            Stmt::Set(_, op) => {
                if let Op::Len { sequence, axis, .. } = *op
                    && let Form::Fixed { len, .. } = forms[sequence][axis]
                {
                    *op = Op::Copy(Operand::from(u64::from(len)));
                }
            }
            _ => {}
        });
    }
}
