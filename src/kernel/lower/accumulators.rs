//! The reductions of a construct, and the variables in which they gather.

use super::Lowering;
use super::elements::{ReducedArray, Totals};
use crate::kernel::ir::{Binary, Op, Reduction, Var};
use crate::kernel::scalar::{Scalar, Value};
use std::rc::Rc;

/// One reduction variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduced {
    pub(crate) ty: Scalar,
    pub(crate) op: Binary,
    /// Whether an `F64` reduction, next in the kernel's list, repeats it approximately.
    /// Partial results wrap, and the shadow tells whether the whole one overflowed.
    pub(crate) shadowed: bool,
    /// Whether it is a sum of complex numbers. A variable's imaginary part is next in the kernel's
    /// list, with the same seed. An array has the parts as its last axis.
    pub(crate) is_complex: bool,
}

impl Reduced {
    /// `None` unless the operator works on such numbers. `checked` says whether an integer result
    /// that overflows panics.
    pub(crate) fn new(ty: Scalar, is_complex: bool, op: Binary, checked: bool) -> Option<Self> {
        let works = if is_complex { op == Binary::Add } else { op.reduces(ty) };
        let shadowed = checked && ty.is_int() && matches!(op, Binary::Add | Binary::Mul);
        works.then_some(Self { ty, op, shadowed, is_complex })
    }

    /// Whether a variable has a second total: a shadow, or an imaginary part.
    pub(crate) fn has_second(self) -> bool {
        self.shadowed || self.is_complex
    }
}

/// Where a reduction gathers.
#[derive(Clone)]
pub(super) enum Accumulator {
    Scalar { var: Var, shadow: Option<Var> },
    Complex([Var; 2]),
    Array(Rc<Totals>),
}

impl Lowering {
    /// Takes the seeds as params, in this order.
    pub(super) fn start_accumulators(&mut self, reductions: &[Reduced], arrays: &[ReducedArray]) {
        for reduced in reductions {
            self.kernel.params.push(reduced.ty);
            let param = self.kernel.params.len() - 1;
            let var = self.reduction(reduced.ty, reduced.op, Op::Param(param));
            if reduced.is_complex {
                let imaginary = self.reduction(reduced.ty, reduced.op, Op::Param(param));
                self.frame.accumulators.push(Accumulator::Complex([var, imaginary]));
                continue;
            }
            let seed = if reduced.op == Binary::Mul { 1.0 } else { 0.0 };
            let shadow = reduced.shadowed.then(|| {
                self.reduction(Scalar::F64, reduced.op, Op::Copy(Value::from(seed).into()))
            });
            self.frame.accumulators.push(Accumulator::Scalar { var, shadow });
        }
        arrays.iter().for_each(|array| self.reduced_array(array));
        let each = reductions.iter().chain(arrays.iter().map(|array| &array.each));
        self.frame.combined = each.map(|reduced| Some(reduced.op)).collect();
    }

    pub(super) fn reduction(&mut self, ty: Scalar, op: Binary, seed: Op) -> Var {
        let var = self.var(ty);
        self.kernel.reductions.push(Reduction { var, op, seed });
        var
    }
}
