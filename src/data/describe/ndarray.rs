//! `DeepCopy` for the arrays of `ndarray`.

use super::DeepCopy;
use super::axes::Axes;
use super::duplicate::Duplicate;
use super::pointer::{Ownership, Pointer, Points};
use super::repr::{Kind, Repr};
use super::unwrap::Itself;
use crate::kernel::arrangement::{Order, origin};
use ndarray::{
    Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, Dim, Dimension, OwnedRepr,
    ShapeBuilder, ViewRepr,
};
use std::mem::ManuallyDrop;
use std::ptr;

/// `Ix0` to `Ix6`.
#[diagnostic::on_unimplemented(
    message = "an array with the dimension `{Self}` cannot be copied to a device",
    label = "its number of axes is not in its type",
    note = "use `Ix1` to `Ix6`, as in `a.view().into_dimensionality::<Ix2>()`"
)]
pub trait FixedRank: Dimension {
    /// The number of axes.
    const RANK: usize;
}

#[diagnostic::do_not_recommend]
impl<const N: usize> FixedRank for Dim<[usize; N]>
where
    Self: Dimension,
{
    const RANK: usize = N;
}

/// The storage of an `Array`, an `ArrayView` or an `ArrayViewMut`.
#[diagnostic::on_unimplemented(
    message = "an array with the storage `{Self}` cannot be copied to a device",
    label = "not an `Array`, an `ArrayView` or an `ArrayViewMut`",
    note = "an `ArcArray` or a `CowArray` may move its elements when it is written: take `view()` \
            or `view_mut()` of it first"
)]
pub trait Storage: Data {
    /// Whether it is a view, and if so whether a mutable one.
    const VIEW: Option<bool>;
}

#[diagnostic::do_not_recommend]
impl<A> Storage for OwnedRepr<A> {
    const VIEW: Option<bool> = None;
}

#[diagnostic::do_not_recommend]
impl<A> Storage for ViewRepr<&A> {
    const VIEW: Option<bool> = Some(false);
}

#[diagnostic::do_not_recommend]
impl<A> Storage for ViewRepr<&mut A> {
    const VIEW: Option<bool> = Some(true);
}

/// What the arrays have in common.
trait Header {
    type Element: DeepCopy;
    type Dim: FixedRank;

    /// This borrows the shape, the strides and the pointer, and no element.
    ///
    /// # Safety
    ///
    /// A live `Self` is at this address.
    unsafe fn at<'a>(at: *const u8) -> &'a ArrayRef<Self::Element, Self::Dim>;

    /// Gives the `Self` at this address other elements, in the same order.
    ///
    /// # Safety
    ///
    /// It is live and is never dropped. Its strides cover just the `elements`, which outlive it.
    unsafe fn replace(at: *mut u8, elements: ManuallyDrop<Vec<Self::Element>>);
}

const fn describe<H: Header + ?Sized>(size: usize, view: Option<bool>) -> Repr {
    let ownership = match view {
        None => Ownership::Owned,
        Some(true) => Ownership::Exclusive,
        Some(false) => Ownership::Shared,
    };
    let find = |at| {
        // SAFETY: it is called on live values.
        let array = unsafe { H::at(at) };
        (array.shape().as_ptr(), array.strides().as_ptr())
    };
    let all_alike = |first: *const u8, stride, count| {
        let layout = |k: usize| {
            // SAFETY: the arrays are live.
            let array = unsafe { H::at(first.add(k * stride)) };
            (array.shape(), array.strides())
        };
        (1..count).all(|k| layout(k) == layout(0))
    };
    let pointer = Pointer {
        axes: Some(Axes { rank: H::Dim::RANK, find, all_alike }),
        ..Pointer::new::<Memory<H>>(ownership, <[H::Element]>::__REPR)
    };
    Repr::with_size::<H>(size, Kind::Pointer(pointer))
}

/// Leads from an `H` to its elements.
struct Memory<H: ?Sized>(std::marker::PhantomData<H>);

impl<H: Header + ?Sized> Points for Memory<H> {
    #[inline]
    unsafe fn follow(at: *const u8) -> (*mut u8, usize) {
        // SAFETY: it is called on live values.
        let array = unsafe { H::at(at) };
        let (first, shape, strides) = (array.as_ptr().cast_mut(), array.shape(), array.strides());
        match Order::of(shape, strides).filter(|_| !array.is_empty()) {
            Some(_) => (first.wrapping_sub(origin(shape, strides)).cast(), array.len()),
            None => (first.cast(), 0),
        }
    }

    unsafe fn detach(at: *mut u8, memory: &mut Duplicate) {
        // SAFETY: the caller's. The copy holds as many elements, which the same strides cover.
        unsafe {
            if let target @ (_, 1..) = Self::follow(at) {
                H::replace(at, memory.vec(target));
            }
        }
    }
}

/// These `elements`, as `array` has its own.
fn view<'a, A, D: Dimension>(
    array: &ArrayRef<A, D>,
    elements: &'a mut [A],
) -> ArrayViewMut<'a, A, D> {
    ArrayViewMut::from_shape(layout(array), elements).expect("it is contiguous")
}

fn layout<A, D: Dimension>(array: &ArrayRef<A, D>) -> ndarray::StrideShape<D> {
    let mut strides = array.raw_dim();
    (0..array.ndim()).for_each(|axis| strides[axis] = array.strides()[axis].cast_unsigned());
    array.raw_dim().strides(strides)
}

// SAFETY: `follow` gives the stored pointer, and a length only if the elements fill that much memory.
// Those of an `ArrayView` alone have other users.
unsafe impl<S: Storage<Elem = A>, D: FixedRank, A: DeepCopy> DeepCopy for ArrayBase<S, D, A> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &describe::<Self>(size_of::<Self>(), S::VIEW);
}

impl<S: Storage<Elem = A>, D: FixedRank, A: DeepCopy> Header for ArrayBase<S, D, A> {
    type Element = A;
    type Dim = D;

    #[inline]
    unsafe fn at<'a>(at: *const u8) -> &'a ArrayRef<A, D> {
        // SAFETY: the caller's.
        unsafe { &*ptr::from_ref::<ArrayRef<A, D>>(&*at.cast::<Self>()) }
    }

    unsafe fn replace(at: *mut u8, mut elements: ManuallyDrop<Vec<A>>) {
        // SAFETY: the caller's. `VIEW` tells which of the three types this is.
        unsafe {
            let old = Self::at(at);
            match S::VIEW {
                Some(true) => at.cast::<ArrayViewMut<'_, A, D>>().write(view(old, &mut elements)),
                Some(false) => unreachable!("what is behind a `&` is not copied"),
                None => {
                    let elements = ManuallyDrop::into_inner(elements);
                    let new = Array::from_shape_vec_unchecked(layout(old), elements);
                    at.cast::<Array<A, D>>().write(new);
                }
            }
        }
    }
}

// SAFETY: as above. It is always behind a reference, which says who else may use the elements.
unsafe impl<A: DeepCopy, D: FixedRank> DeepCopy for ArrayRef<A, D> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &describe::<Self>(size_of::<ArrayView<'_, A, D>>(), None);
}

impl<A: DeepCopy, D: FixedRank> Header for ArrayRef<A, D> {
    type Element = A;
    type Dim = D;

    #[inline]
    unsafe fn at<'a>(at: *const u8) -> &'a Self {
        // SAFETY: the caller's. The type ends in a slice only to be unsized, and that is always empty.
        unsafe { &*(ptr::slice_from_raw_parts(at.cast::<usize>(), 0) as *const Self) }
    }

    unsafe fn replace(at: *mut u8, mut elements: ManuallyDrop<Vec<A>>) {
        // SAFETY: the caller's. Every value of the type has the same size.
        unsafe {
            let header: &Self = &view(Self::at(at), &mut elements);
            at.copy_from_nonoverlapping(ptr::from_ref(header).cast(), size_of_val(header))
        }
    }
}
