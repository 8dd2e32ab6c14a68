//! Indexing that makes no reference to the whole slice, for data that other threads are writing.

use crate::data::{DeepCopy, Resident};
use std::mem::ManuallyDrop;
use std::ops::{
    Bound, Deref, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo,
    RangeToInclusive,
};
use std::ptr;

/// A slice, or one of the library's own owners of one.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot index `{Self}` in this way",
    label = "not a slice, an array or a `Vec`",
    note = "borrow a slice of it before the loop, as in `let u = &mut u[..];` or, for `ndarray`, `u.as_slice_mut().unwrap()`; if its `Index` is your own, index the field that it leads to"
)]
pub trait Container {
    /// What it holds.
    type Element;

    /// Its elements, with whatever right to write them it has.
    ///
    /// # Safety
    /// `this` is live.
    unsafe fn elements(this: *mut Self) -> *mut [Self::Element];
}

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty => $element:ty, |$this:ident| $elements:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Container for $ty {
            type Element = $element;

            #[inline]
            unsafe fn elements($this: *mut Self) -> *mut [$element] {
                #[allow(unused_unsafe, reason = "some need no read")]
                // SAFETY: only the owner's own bytes are read, and the copy of it is not dropped.
                // A reference or a box has the layout of a raw pointer.
                unsafe { $elements }
            }
        }
    )*};
}

containers! {
    [T] [T] => T, |this| this;
    [T, const N: usize] [T; N] => T, |this| this as *mut [T];
    [T] Vec<T> => T, |this| {
        let mut header = ManuallyDrop::new(this.read());
        ptr::slice_from_raw_parts_mut(header.as_mut_ptr(), header.len())
    };
    [C: Container + ?Sized] &C => C::Element, |this| C::elements(this.cast::<*mut C>().read());
    [C: Container + ?Sized] &mut C => C::Element, |this| C::elements(this.cast::<*mut C>().read());
    [C: Container + ?Sized] Box<C> => C::Element, |this| C::elements(this.cast::<*mut C>().read());
    [C: Container + DeepCopy] Resident<C> => C::Element, |this| C::elements(Resident::address(&*this));
}

/// What a loop may write by index.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot index `{Self}` in this way",
    label = "not a slice, an array or a `Vec`",
    note = "borrow a slice of it before the loop, as in `let u = &mut u[..];`; if its `Index` is your own, index the field that it leads to"
)]
pub trait Indexable {
    /// What [`at`] takes.
    type Handle: Copy;

    /// Its elements, with whatever right to write them it has.
    ///
    /// # Safety
    /// `this` is live.
    unsafe fn handle(this: *mut Self) -> Self::Handle;
}

macro_rules! indexables {
    ($([$($generics:tt)*] $ty:ty => $handle:ty, |$this:ident| $elements:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Indexable for $ty {
            type Handle = $handle;

            #[inline]
            unsafe fn handle($this: *mut Self) -> $handle {
                // SAFETY: as for a `Container`.
                unsafe { $elements }
            }
        }
    )*};
}

indexables! {
    [T] [T] => *mut [T], |this| Self::elements(this);
    [T, const N: usize] [T; N] => *mut [T], |this| Self::elements(this);
    [T] Vec<T> => *mut [T], |this| Self::elements(this);
    [C: Indexable + ?Sized] &C => C::Handle, |this| C::handle(this.cast::<*mut C>().read());
    [C: Indexable + ?Sized] &mut C => C::Handle, |this| C::handle(this.cast::<*mut C>().read());
    [C: Indexable + ?Sized] Box<C> => C::Handle, |this| C::handle(this.cast::<*mut C>().read());
    [C: Indexable + DeepCopy] Resident<C> => C::Handle, |this| C::handle(Resident::address(&*this));
}

/// The handle of an [`Indexable`] that a `P` indexes.
pub trait Locate<P> {
    /// An element or a slice.
    type Output: ?Sized;

    /// The place at this position, or the panic of the type's own `Index`.
    ///
    /// # Safety
    /// The elements are live, and if `proved`, the position is in bounds.
    unsafe fn locate(self, position: P, proved: bool) -> *mut Self::Output;
}

impl<T, P: Position<T>> Locate<P> for *mut [T] {
    type Output = P::Output;

    #[inline(always)]
    #[track_caller]
    unsafe fn locate(self, position: P, proved: bool) -> *mut P::Output {
        // SAFETY: the caller's.
        unsafe { position.of(self, proved) }
    }
}

/// An index or a range.
pub trait Position<T> {
    /// An element or a slice.
    type Output: ?Sized;

    /// The place at this position, or Rust's panic.
    ///
    /// # Safety
    /// If `proved`, the position is in bounds. For an index, the slice is live.
    unsafe fn of(self, slice: *mut [T], proved: bool) -> *mut Self::Output;
}

/// `&raw mut (*elements)[position]`.
///
/// # Safety
/// The elements are live, and if `proved`, the position is in bounds.
#[inline]
#[track_caller]
pub unsafe fn at<H: Locate<P>, P>(elements: H, position: P, proved: bool) -> *mut H::Output {
    // SAFETY: the caller's.
    unsafe { elements.locate(position, proved) }
}

/// A slice as long as `slice` that covers no memory, on which Rust makes its own checks.
#[inline]
fn stand_in<'a, T>(slice: *mut [T]) -> &'a [()] {
    // SAFETY: zero-sized elements need no memory.
    unsafe { std::slice::from_raw_parts(ptr::dangling(), slice.len()) }
}

impl<T> Position<T> for usize {
    type Output = T;

    #[inline]
    #[track_caller]
    unsafe fn of(self, slice: *mut [T], proved: bool) -> *mut T {
        if !proved {
            let () = stand_in(slice)[self];
        }
        // SAFETY: the index is in bounds.
        unsafe { slice.cast::<T>().add(self) }
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<T> Position<T> for $range {
            type Output = [T];

            #[inline]
            #[track_caller]
            unsafe fn of(self, slice: *mut [T], proved: bool) -> *mut [T] {
                let start = if let Bound::Included(&start) = RangeBounds::<usize>::start_bound(&self) { start } else { 0 };
                // SAFETY: the caller's.
                let part = if proved { unsafe { stand_in(slice).get_unchecked(self) } } else { &stand_in(slice)[self] };
                ptr::slice_from_raw_parts_mut(slice.cast::<T>().wrapping_add(start), part.len())
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

/// The receiver of `len` or `is_empty`. Any type but a container's is borrowed as usual.
#[derive(Debug)]
pub struct Measured<T: ?Sized>(*mut T);

impl<T: ?Sized> Measured<T> {
    /// Wraps a place.
    ///
    /// # Safety
    /// It is live for as long as the result.
    #[inline]
    pub unsafe fn new(place: *mut T) -> Self {
        Self(place)
    }
}

impl<C: Container + ?Sized> Measured<C> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        // SAFETY: `new`'s.
        unsafe { C::elements(self.0) }.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T: ?Sized> Deref for Measured<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `new`'s. The proof counts this borrow, as it does any receiver's.
        unsafe { &*self.0 }
    }
}
