//! How host threads index the arrays of `ndarray`: through a copy of the shape and the strides,
//! which stays in registers, and with no reference to the array that another thread could have too.

use super::elements::{Indexable, Locate};
use crate::data::{DeepCopy, Raw, Storage};
use crate::launch::lend::{Lend, Lent};
use ndarray::{ArrayBase, ArrayRef, Dim, Dimension};
use std::fmt::Debug;
use std::ops::{Index, IndexMut};
use std::ptr;

type Ix<const N: usize> = Dim<[usize; N]>;

/// The elements of an array with `N` axes.
#[derive(Debug)]
pub struct Strided<A, const N: usize> {
    first: *mut A,
    shape: [usize; N],
    strides: [isize; N],
}

impl<A, const N: usize> Clone for Strided<A, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, const N: usize> Copy for Strided<A, N> {}

#[diagnostic::do_not_recommend]
impl<A, const N: usize> Indexable for ArrayRef<A, Ix<N>>
where
    Ix<N>: Dimension,
{
    type Handle = Strided<A, N>;

    #[inline]
    unsafe fn handle(this: *mut Self) -> Strided<A, N> {
        // SAFETY: the caller's. This borrows no element, and the stored pointer keeps its rights.
        let array = unsafe { &*this };
        Strided {
            first: array.as_ptr().cast_mut(),
            shape: *array.shape().first_chunk().expect("it has `N` axes"),
            strides: *array.strides().first_chunk().expect("it has `N` axes"),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<S: Storage<Elem = A>, A, const N: usize> Indexable for ArrayBase<S, Ix<N>, A>
where
    Ix<N>: Dimension,
{
    type Handle = Strided<A, N>;

    #[inline]
    unsafe fn handle(this: *mut Self) -> Strided<A, N> {
        // SAFETY: the caller's, and the pointer is only read through.
        unsafe { Indexable::handle(ptr::from_ref::<ArrayRef<A, Ix<N>>>(&*this).cast_mut()) }
    }
}

/// An index with a number for each of `N` axes.
#[diagnostic::on_unimplemented(
    message = "device code cannot index an array of {N} axes with `{Self}`",
    note = "give a `usize` for each axis, as in `a[[j, i]]` or `a[(j, i)]`"
)]
pub trait Indices<const N: usize>: Copy + Debug {
    /// Those numbers.
    fn each(self) -> [usize; N];
}

macro_rules! indices {
    ($([$($generics:tt)*] $rank:tt $ty:ty, |$this:ident| $each:expr;)*) => {$(
        impl<$($generics)*> Indices<$rank> for $ty {
            #[inline]
            fn each(self) -> [usize; $rank] {
                let $this = self;
                $each
            }
        }
    )*};
}

indices! {
    [const N: usize] N [usize; N], |this| this;
    [] 0 (), |_this| [];
    [] 1 usize, |this| [this];
    [] 2 (usize, usize), |this| this.into();
    [] 3 (usize, usize, usize), |this| this.into();
    [] 4 (usize, usize, usize, usize), |this| this.into();
    [] 5 (usize, usize, usize, usize, usize), |this| this.into();
    [] 6 (usize, usize, usize, usize, usize, usize), |this| this.into();
}

impl<A, I: Indices<N>, const N: usize> Locate<I> for Strided<A, N> {
    type Output = A;

    #[inline]
    #[track_caller]
    unsafe fn locate(self, index: I, proved: bool) -> *mut A {
        let (each, mut offset) = (index.each(), 0);
        #[expect(clippy::needless_range_loop, reason = "iterators are slow in a debug build")]
        for axis in 0..N {
            if !proved && each[axis] >= self.shape[axis] {
                out_of_bounds(&index, &self.shape);
            }
            offset += each[axis] as isize * self.strides[axis];
        }
        // SAFETY: each index is within its axis, so ndarray has an element there.
        unsafe { self.first.offset(offset) }
    }
}

/// ndarray's own panic.
#[inline(always)]
#[track_caller]
fn out_of_bounds(index: &dyn Debug, shape: &[usize]) -> ! {
    if cfg!(debug_assertions) {
        panic!("ndarray: index {index:?} is out of bounds for array of shape {shape:?}");
    }
    panic!("ndarray: index out of bounds")
}

/// No element is in an array's own bytes, so it lends none: only where they start.
macro_rules! lenders {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<M, A, const N: usize, $($generics)*> Index<Lend<M>> for $ty
        where
            Self: DeepCopy,
        {
            type Output = Lent<M, ()>;

            fn index(&self, lend: Lend<M>) -> &Lent<M, ()> {
                // SAFETY: the array is borrowed, and an empty slice needs only an address.
                let none = unsafe { std::slice::from_raw_parts(start(self), 0) };
                &none[lend]
            }
        }

        impl<M, A, const N: usize, $($generics)*> IndexMut<Lend<M>> for $ty
        where
            Self: DeepCopy,
        {
            fn index_mut(&mut self, lend: Lend<M>) -> &mut Lent<M, ()> {
                // SAFETY: as above.
                let none = unsafe { std::slice::from_raw_parts_mut(start(self), 0) };
                &mut none[lend]
            }
        }
    )*};
}

lenders! {
    [] ArrayRef<A, Ix<N>>;
    [S: Storage<Elem = A>] ArrayBase<S, Ix<N>, A>;
}

fn start<T: DeepCopy + ?Sized>(array: &T) -> *mut () {
    // SAFETY: the array is borrowed.
    unsafe { Raw::new(array).pointee() }.at.cast()
}
