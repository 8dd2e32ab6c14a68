//! The operators of complex numbers. Each takes the steps that `num-complex` takes, in its order,
//! so that every rounding and every zero's sign is the host's.

use super::{Kind, Lowered, Lowering, Node, Place};
use crate::kernel::complex::part_of;
use crate::kernel::ir::{ArrayId, Binary, Operand, Unary};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::syntax::BinOp;
use crate::kernel::types::Adt;
use crate::kernel::unit::TypeInfo;
use std::sync::Arc;

/// The real part and the imaginary part.
type Parts = [Operand; 2];

impl Node {
    /// The type of both parts, if it is a complex number.
    pub(crate) fn complex_part(&self) -> Option<Scalar> {
        self.adt()?.complex_part()
    }

    /// Complex numbers whose parts alternate along the last axis of `array`.
    pub(super) fn complex_in(adt: Arc<Adt>, array: ArrayId) -> Self {
        Self::record(Kind::Struct(adt), vec![Self::Part(array, 0), Self::Part(array, 1)])
    }

    /// `re + 0i`, as a `ty`.
    pub(crate) fn complex_from(ty: TypeInfo, re: Operand) -> Self {
        let part = part_of(ty.id).expect("it is a complex number");
        complex(&Arc::new(Adt::complex(ty.id)), [re, Value::zero(part).into()])
    }
}

fn complex(adt: &Arc<Adt>, parts: Parts) -> Node {
    Node::record(Kind::Struct(adt.clone()), parts.map(Node::from).to_vec())
}

impl Lowering {
    /// The complex type that an operator on these gives, if they are numbers and one is complex.
    pub(super) fn complex_among(&self, operands: [&Node; 2]) -> Option<Arc<Adt>> {
        let operands = operands.map(|operand| self.peel(operand).1);
        let complex = operands.iter().find(|operand| operand.complex_part().is_some())?;
        let is_number = |operand: &Node| operand.is_scalar() || operand.complex_part().is_some();
        complex.adt().filter(|_| operands.iter().all(is_number)).cloned()
    }

    /// The two parts of a complex number, or else the one place.
    pub(super) fn part_places(&mut self, place: Place) -> Lowered<Vec<Place>> {
        match place.sample().complex_part() {
            Some(_) => (0..2).map(|part| self.field(&place, part)).collect(),
            None => Ok(vec![place]),
        }
    }

    /// The scalars of the real or complex number that `value` is, or refers to.
    pub(super) fn parts(&mut self, value: &Node) -> Lowered<Vec<Operand>> {
        if self.peel(value).1.complex_part().is_none() {
            return Ok(vec![self.scalar(value)?]);
        }
        let whole = self.target(value).and_then(|place| self.load(&place))?;
        let places = self.part_places(Place::of(&whole))?;
        places.iter().map(|part| self.load_scalar(part)).collect()
    }

    /// `-z`.
    pub(super) fn negate_complex(&mut self, adt: &Arc<Adt>, z: &Node) -> Lowered {
        let parts = self.parts(z)?;
        Ok(complex(adt, [0, 1].map(|part| self.unary(Unary::Neg, parts[part]))))
    }

    /// `left op right`, of which one or both are an `adt`.
    pub(super) fn apply_complex(
        &mut self,
        adt: &Arc<Adt>,
        op: BinOp,
        left: &Node,
        right: &Node,
    ) -> Lowered {
        let op = match op {
            BinOp::Add => Binary::Add,
            BinOp::Sub => Binary::Sub,
            BinOp::Mul => Binary::Mul,
            BinOp::Div => Binary::Div,
            BinOp::Rem => Binary::Rem,
            _ => unreachable!("rustc found the operator"),
        };
        let parts = match (&self.parts(left)?[..], &self.parts(right)?[..]) {
            (&[a, b], &[c, d]) => self.complex_with_complex(op, [a, b], [c, d]),
            (&[x], &[c, d]) => self.real_with_complex(op, x, [c, d]),
            (&[a, b], &[x]) if matches!(op, Binary::Add | Binary::Sub) => {
                [self.binary(op, a, x), b]
            }
            (&[a, b], &[x]) => [a, b].map(|part| self.binary(op, part, x)),
            _ => unreachable!("one of them is complex"),
        };
        Ok(complex(adt, parts))
    }

    fn complex_with_complex(&mut self, op: Binary, z: Parts, w: Parts) -> Parts {
        let ([a, b], [c, d]) = (z, w);
        match op {
            Binary::Mul => [
                self.products(Binary::Sub, [a, c], [b, d]),
                self.products(Binary::Add, [a, d], [b, c]),
            ],
            Binary::Div => {
                let square = self.products(Binary::Add, [c, c], [d, d]);
                let re = self.products(Binary::Add, [a, c], [b, d]);
                let im = self.products(Binary::Sub, [b, c], [a, d]);
                [re, im].map(|part| self.binary(Binary::Div, part, square))
            }
            Binary::Rem => {
                let one = Value::float(self.type_of(a), 1.0).into();
                let whole = self.complex_with_complex(Binary::Div, z, w).map(|part| {
                    let fraction = self.binary(Binary::Rem, part, one);
                    self.binary(Binary::Sub, part, fraction)
                });
                let multiple = self.complex_with_complex(Binary::Mul, w, whole);
                self.complex_with_complex(Binary::Sub, z, multiple)
            }
            _ => [self.binary(op, a, c), self.binary(op, b, d)],
        }
    }

    fn real_with_complex(&mut self, op: Binary, x: Operand, w @ [c, d]: Parts) -> Parts {
        let zero = Value::zero(self.type_of(x)).into();
        match op {
            Binary::Add => [self.binary(op, x, c), d],
            Binary::Sub => [self.binary(op, x, c), self.binary(op, zero, d)],
            Binary::Mul => w.map(|part| self.binary(op, x, part)),
            Binary::Div => {
                let square = self.products(Binary::Add, [c, c], [d, d]);
                let scaled = self.real_with_complex(Binary::Mul, x, w);
                let [re, im] = scaled.map(|part| self.binary(op, part, square));
                [re, self.binary(Binary::Sub, zero, im)]
            }
            _ => self.complex_with_complex(op, [x, zero], w),
        }
    }

    /// `a * b op c * d`.
    fn products(&mut self, op: Binary, [a, b]: [Operand; 2], [c, d]: [Operand; 2]) -> Operand {
        let (first, second) = (self.binary(Binary::Mul, a, b), self.binary(Binary::Mul, c, d));
        self.binary(op, first, second)
    }
}
