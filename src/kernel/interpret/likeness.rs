//! How closely another device's results must match the interpreter's.

use super::memory::{Image, Route};
use super::{Element, Outcome, Placed, column_of};
use crate::kernel::ir::eval;
use crate::kernel::ir::{ArrayId, Binary, Kernel, Op, Operand, Stmt, visit_block};
use crate::kernel::scalar::{Scalar, Value};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// What a kernel's stores promise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Likeness {
    Exact,
    /// Floats may be rounded differently.
    Close,
    /// They depend on the order of its atomic steps.
    Any,
}

impl Likeness {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        if depends_on_order(kernel) {
            return Self::Any;
        }
        let sums_floats = |(array, _): (ArrayId, _)| kernel.arrays[array.index()].ty.is_float();
        let mut rounds = kernel.options.fast_math || kernel.totals().any(sums_floats);
        kernel.visit(|stmt| match stmt {
            Stmt::Set(_, Op::Math(function, _)) => rounds |= !eval::is_exact(*function),
            Stmt::For { spread: Some(spread), .. } => {
                rounds |=
                    spread.reductions.iter().any(|(var, _)| kernel.vars[var.index()].is_float());
            }
            Stmt::Atomic(step) => visit_block(step, &mut |stmt| {
                rounds |=
                    matches!(stmt, &Stmt::Store { value, .. } if kernel.type_of(value).is_float());
            }),
            _ => {}
        });
        if rounds { Self::Close } else { Self::Exact }
    }

    /// Whether two values agree, where the largest that they were made from is about `scale`.
    pub(crate) fn allows(self, expected: Value, actual: Value, scale: f64) -> bool {
        if !expected.ty().is_float() {
            return expected == actual;
        }
        let (a, b) = (expected.as_f64(), actual.as_f64());
        let tolerance = if expected.ty() == Scalar::F32 { 1e-3 } else { 1e-9 };
        let is_close = a.is_finite() && (a - b).abs() <= tolerance * scale.max(a.abs());
        a == b || (a.is_nan() && b.is_nan()) || (self != Self::Exact && is_close)
    }
}

/// Atomic steps commute if each array has one operator, and what they load decides nothing else.
fn depends_on_order(kernel: &Kernel) -> bool {
    use Binary::{Add, And, Max, Min, Mul, Or, Sub, Xor};
    let (mut loaded, mut operators, mut depends) = (BTreeSet::new(), HashMap::new(), false);
    let mut own = BTreeSet::new();
    kernel.visit(|stmt| {
        let Stmt::Atomic(step) = stmt else { return };
        match &step[..] {
            [
                Stmt::Set(old, Op::Load { .. }),
                Stmt::Set(_, Op::Binary(op, first, _)),
                Stmt::Store { array, .. },
            ] if matches!(op, Add | Mul | Min | Max | And | Or | Xor)
                || (*op, *first) == (Sub, Operand::Var(*old)) =>
            {
                let op = if *op == Sub { Add } else { *op };
                depends |= *operators.entry(*array).or_insert(op) != op;
                loaded.insert(*old);
                own.extend(step.iter().map(std::ptr::from_ref));
            }
            _ => depends = true,
        }
    });
    kernel.visit(|stmt| {
        let only_checks = matches!(stmt, Stmt::Set(_, Op::Fits(..)) | Stmt::Check { .. });
        if !only_checks && !own.contains(&std::ptr::from_ref(stmt)) {
            stmt.each_operand(|operand| {
                depends |= matches!(operand, Operand::Var(var) if loaded.contains(var))
            });
        }
    });
    depends
}

/// The two sides of a launch: the interpreter's buffers, and another device's.
pub(crate) struct Sides<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) likeness: Likeness,
    pub(crate) images: [&'a [Image]; 2],
    pub(crate) sequences: &'a [Placed<'a>],
}

impl Sides<'_> {
    /// The first stored element on which they differ, with its two values.
    pub(crate) fn first_difference(
        &self,
        touched: impl Fn(usize) -> Range<u64>,
    ) -> Option<(Element, [Value; 2])> {
        let mut stored = BTreeSet::new();
        self.kernel.visit(|stmt| {
            if let Stmt::Store { array, .. } = stmt {
                stored.insert(*array);
            }
        });
        let differences = stored.into_iter().filter_map(|array| self.first_in(array, &touched));
        differences.min_by(|a, b| a.0.indices.cmp(&b.0.indices))
    }

    fn first_in(
        &self,
        array: ArrayId,
        touched: &impl Fn(usize) -> Range<u64>,
    ) -> Option<(Element, [Value; 2])> {
        let (kernel, ty) = (self.kernel, self.kernel.arrays[array.index()].ty);
        let (sequence, column) = column_of(&kernel.arrays[array.index()].home)?;
        let ((image, layout), shape) =
            (self.sequences[sequence]?, &kernel.sequences[sequence].shape);
        let route = |axis| Route::to_axis(kernel, sequence, axis, image, layout);
        let routes: Vec<_> =
            shape.lineage(shape.columns[column].axis).into_iter().map(route).collect();
        let each = |visit: &mut dyn FnMut(&[u128], [Value; 2])| {
            let mut visit = |indices: &[u128], position: u64| {
                let offset =
                    layout.columns[column].wrapping_add(position.wrapping_mul(ty.bytes() as u64));
                let read = |images: &[Image]| {
                    Value::from_bits(ty, images[image].read(offset as usize, ty.bytes()))
                };
                visit(indices, self.images.map(read));
            };
            walk(&routes, &self.images[0][image], &mut Vec::new(), touched(sequence), &mut visit);
        };
        // Cancellation leaves an error that is small only beside the other elements.
        let (mut scale, mut first) = (0.0_f64, None);
        if self.likeness == Likeness::Close && ty.is_float() {
            let size = |value: Value| Some(value.as_f64().abs()).filter(|size| size.is_finite());
            each(&mut |_, [expected, _]| scale = scale.max(size(expected).unwrap_or(0.0)));
        }
        each(&mut |indices, [expected, actual]| {
            if first.is_none() && !self.likeness.allows(expected, actual, scale) {
                let indices = indices.iter().map(|&index| index as u64).collect();
                first = Some((Element { array, indices }, [expected, actual]));
            }
        });
        first
    }
}

/// Visits the indices and the position of every element under `indices`.
fn walk(
    routes: &[Route],
    image: &Image,
    indices: &mut Vec<u128>,
    range: Range<u64>,
    visit: &mut dyn FnMut(&[u128], u64),
) {
    let registers: Vec<_> = (0..=indices.len() as u32).collect();
    for index in range {
        indices.push(index.into());
        match routes.get(indices.len()) {
            Some(below) => {
                walk(routes, image, indices, 0..below.len(image, &registers, indices), visit)
            }
            None => visit(indices, routes[indices.len() - 1].position(image, &registers, indices)),
        }
        indices.pop();
    }
}

impl Outcome {
    /// The first reduction's total that is not like the one in `actual`, and that one.
    pub(crate) fn first_other_total(&self, actual: &[Value]) -> Option<[Value; 2]> {
        let mut all = self.totals.iter().zip(actual).zip(&self.magnitudes);
        all.find_map(|((&expected, &actual), &scale)| {
            (!Likeness::Close.allows(expected, actual, scale)).then_some([expected, actual])
        })
    }
}
