//! The methods of `ndarray`'s arrays.

use super::enums::outline;
use crate::kernel::ir::{Binary, Compare, Operand};
use crate::kernel::lower::{Lowered, Lowering, Node, Place};
use crate::kernel::types::Adt;
use crate::kernel::witness::Outline;
use ndarray::{ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, Dimension, Ix2, RawData};

#[acc_offload_macros::builtins(
    impl<S: RawData, D: Dimension> ArrayBase<S, D>,
    impl<A, D: Dimension> ArrayRef<A, D>
)]
trait Shaped<D: Dimension> {
    #[length]
    fn len(&self) -> usize {
        len(cx, &this).map(Node::from)
    }

    #[length]
    fn is_empty(&self) -> bool {
        let len = len(cx, &this)?;
        Ok(cx.compare(Compare::Eq, len, 0_u64.into()).into())
    }

    #[length]
    fn ndim(&self) -> usize {
        Ok(Node::constant(lens(cx, &this)?.len()))
    }

    #[length]
    fn dim(&self) -> D::Pattern {
        let mut lens: Vec<_> = lens(cx, &this)?.into_iter().map(Node::from).collect();
        Ok(if lens.len() == 1 { lens.remove(0) } else { Node::tuple(lens) })
    }

    #[length]
    fn shape(&self) -> &[usize] {
        shape(cx, &this).and_then(|shape| cx.refer(&shape))
    }

    #[length]
    fn len_of(&self, axis: Axis) -> usize {
        let shape = shape(cx, &this)?;
        let axis = cx.field(&Place::of(&axis), 0).and_then(|axis| cx.load(&axis))?;
        cx.index(&shape, &axis).and_then(|len| cx.load(&len))
    }
}

#[acc_offload_macros::builtins(impl<S: RawData> ArrayBase<S, Ix2>, impl<A> ArrayRef<A, Ix2>)]
trait Matrix {
    #[length]
    fn nrows(&self) -> usize {
        Ok(lens(cx, &this)?[0].into())
    }

    #[length]
    fn ncols(&self) -> usize {
        Ok(lens(cx, &this)?[1].into())
    }
}

#[acc_offload_macros::builtins(impl<A, D: Dimension> ArrayRef<A, D>)]
trait Views<A, D> {
    fn view(&self) -> ArrayView<'_, A, D> {
        view(cx, &this)
    }

    fn view_mut(&mut self) -> ArrayViewMut<'_, A, D> {
        view(cx, &this)
    }
}

impl Outline for Axis {
    fn outline() -> Adt {
        outline::<Self>("Axis", false, &[("Axis", None, &["0"])])
    }

    fn variant(&self) -> usize {
        0
    }
}

fn lens(cx: &mut Lowering, this: &Node) -> Lowered<Vec<Operand>> {
    cx.target(this).and_then(|array| cx.ndarray_shape(&array))
}

fn len(cx: &mut Lowering, this: &Node) -> Lowered<Operand> {
    let product = lens(cx, this)?.into_iter().reduce(|a, b| cx.binary(Binary::Mul, a, b));
    Ok(product.unwrap_or(1_u64.into()))
}

fn shape(cx: &mut Lowering, this: &Node) -> Lowered<Place> {
    let lens = lens(cx, this)?.into_iter().map(Node::from).collect();
    let shape = cx.array_of(lens)?;
    cx.note_small(&shape);
    Ok(Place::of(&shape))
}

fn view(cx: &mut Lowering, this: &Node) -> Lowered {
    let elements = cx.target(this).and_then(|array| cx.ndarray_elements(&array))?;
    cx.refer(&elements).map(Node::ndarray)
}
