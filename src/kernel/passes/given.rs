//! Drops the checks that a variant omits, and puts in the numbers that it is built for.

use super::Setting;
use crate::kernel::ir::{Kernel, Op, Size, Stmt};
use crate::kernel::layout::Form;
use crate::kernel::scalar::Value;

/// Leaves the folding to `simplify`.
pub(super) fn apply(kernel: &mut Kernel, setting: Setting<'_>) {
    let types = kernel.vars.clone();
    kernel.visit_mut(|stmt| match stmt {
        Stmt::Check { holds, message, .. } if setting.omitted.contains(*message) => {
            *holds = true.into()
        }
        Stmt::Set(var, op) => {
            if let Some(number) = number(op, setting) {
                *op = Op::Copy(Value::int(types[var.index()], number).into());
            }
        }
        _ => {}
    });
}

fn number(op: &Op, Setting { omitted, forms, .. }: Setting<'_>) -> Option<i128> {
    match *op {
        Op::Param(param) => omitted.size(Size::Param(param)).map(i128::from),
        Op::Len { sequence, axis, .. } => match forms[sequence][axis] {
            Form::Fixed { len, .. } => Some(len.into()),
            _ => omitted.size(Size::Len { sequence, axis }).map(i128::from),
        },
        _ => None,
    }
}
