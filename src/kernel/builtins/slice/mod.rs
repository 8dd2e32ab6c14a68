//! The methods of slices, which arrays and `Vec`s have too.

mod change;
mod order;
mod parts;

pub use change::Change;
pub use order::Order;
pub use parts::{Exact, ExactMut, Parts, Rest};

use crate::kernel::ir::{Binary, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};

/// A slice, with its length.
struct Slice {
    place: Place,
    len: Operand,
}

impl Slice {
    /// The slice behind a reference.
    fn of(cx: &mut Lowering, reference: &Node) -> Lowered<Self> {
        let place = cx.target(reference)?;
        Ok(Self { len: cx.len(&place)?, place })
    }

    /// The element at an index, which is in bounds wherever the place is used.
    fn at(&self, cx: &mut Lowering, index: Operand) -> Lowered<Place> {
        cx.element(&self.place, index)
    }

    /// A reference to that element.
    fn lend(&self, cx: &mut Lowering, index: Operand) -> Lowered {
        self.at(cx, index).and_then(|element| cx.refer(&element))
    }

    /// The part `start..end`, which is in bounds wherever it is used.
    fn part(&self, cx: &mut Lowering, start: Operand, end: Operand) -> Lowered<Self> {
        let len = cx.binary(Binary::Sub, end, start);
        Ok(Self { place: cx.subslice(&self.place, start, len)?, len })
    }

    /// A reference to that part.
    fn lend_part(&self, cx: &mut Lowering, start: Operand, end: Operand) -> Lowered {
        self.part(cx, start, end).and_then(|part| cx.refer(&part.place))
    }

    /// Gives `body` each index, and the element there.
    fn each(
        &self,
        cx: &mut Lowering,
        mut body: impl FnMut(&mut Lowering, Operand, &Place) -> Lowered<()>,
    ) -> Lowered {
        cx.count(ZERO, self.len, |cx, k| self.at(cx, k).and_then(|element| body(cx, k, &element)))?;
        Ok(Node::unit())
    }

    fn swap(&self, cx: &mut Lowering, a: Operand, b: Operand) -> Lowered<()> {
        let (a, b) = (self.at(cx, a)?, self.at(cx, b)?);
        exchange(cx, &a, &b)
    }
}

const ZERO: Operand = index(0);
const ONE: Operand = index(1);

const fn index(value: i128) -> Operand {
    use crate::kernel::scalar::{Scalar, Value};
    Operand::Const(Value::int(Scalar::U64, value))
}

fn exchange(cx: &mut Lowering, a: &Place, b: &Place) -> Lowered<()> {
    let (first, second) = (cx.load(a)?, cx.load(b)?);
    cx.store(a, second)?;
    cx.store(b, first)
}
