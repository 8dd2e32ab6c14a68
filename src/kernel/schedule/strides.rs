//! Nests in which only a launch can tell which loop has the unit stride, as in `a[i * sx + j * sy]`.

use super::motion::{self, Step};
use crate::kernel::ir::{Kernel, Op, Stmt};
use crate::kernel::layout::dense_forms;
use crate::kernel::passes::simplify::simplify;
use crate::kernel::scalar::Value;

/// Each can double the number of a loop's programs, though few launches mix their orders so.
const MOST_STRIDES: usize = 4;

/// The parameters that are strides in an access that has several, and no constant one.
#[derive(Debug, Default)]
pub(crate) struct Strides(Vec<usize>);

/// Which of some [`Strides`] are 1, a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Units(u8);

impl Strides {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut strides = Vec::new();
        if kernel.counters.len() > 1 {
            for access in motion::accesses(kernel, &dense_forms(kernel)) {
                let moving = || access.steps.iter().filter(|&&step| step != Step::STILL);
                if moving().count() > 1 && !moving().any(|step| matches!(step, Step::By(_))) {
                    strides.extend(moving().filter_map(|step| match *step {
                        Step::Param(param) if kernel.params[param].is_int() => Some(param),
                        _ => None,
                    }));
                }
            }
        }
        strides.sort_unstable();
        strides.dedup();
        strides.truncate(MOST_STRIDES);
        Self(strides)
    }

    /// Any that lie beyond `params` count as longer.
    pub(crate) fn units(&self, params: &[Value]) -> Units {
        let is_unit = |param| params.get(param).is_some_and(|value: &Value| value.bits() == 1);
        Units(self.0.iter().rfold(0, |bits, &param| bits << 1 | u8::from(is_unit(param))))
    }

    /// `kernel` for the launches with these `units`, if there are any.
    pub(crate) fn specialise(&self, kernel: &Kernel, Units(units): Units) -> Option<Kernel> {
        let mut kernel = (units != 0).then(|| kernel.clone())?;
        let is_unit =
            |param| self.0.iter().position(|&p| p == param).is_some_and(|n| units >> n & 1 == 1);
        let params = kernel.params.clone();
        kernel.visit_mut(|stmt| {
            if let Stmt::Set(_, op) = stmt
                && let Op::Param(param) = *op
                && is_unit(param)
            {
                *op = Op::Copy(Value::int(params[param], 1).into());
            }
        });
        simplify(&mut kernel);
        Some(kernel)
    }
}
