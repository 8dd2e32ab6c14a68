//! Which types a region or a `Resident` shows as a slice, so that they cannot be resized.

use super::DeepCopy;

/// How a `T` is handed back to the user.
pub trait Unwrap<T: ?Sized> {
    /// What a region's body gets a reference to.
    type Var: DeepCopy + ?Sized;
    /// What a `Resident` dereferences to.
    type Target: DeepCopy + ?Sized;

    /// The value as a region's body sees it.
    fn var(value: &T) -> &Self::Var;

    /// The value as a region's body sees it.
    fn var_mut(value: &mut T) -> &mut Self::Var;

    /// The value as a `Resident` shows it, with whatever right to write the value itself has.
    ///
    /// # Safety
    ///
    /// `value` points to a live `T`.
    unsafe fn target(value: *const T) -> *const Self::Target;
}

/// Hands a value back as it is.
#[derive(Debug)]
pub enum Itself {}

/// Hands a `Vec` or a boxed slice back as a slice.
#[derive(Debug)]
pub enum Elements {}

impl<T: DeepCopy + ?Sized> Unwrap<T> for Itself {
    type Var = T;
    type Target = T;

    fn var(value: &T) -> &T {
        value
    }

    fn var_mut(value: &mut T) -> &mut T {
        value
    }

    unsafe fn target(value: *const T) -> *const T {
        value
    }
}

impl<T: DeepCopy> Unwrap<Vec<T>> for Elements {
    type Var = [T];
    type Target = [T];

    fn var(value: &Vec<T>) -> &[T] {
        value
    }

    fn var_mut(value: &mut Vec<T>) -> &mut [T] {
        value
    }

    unsafe fn target(value: *const Vec<T>) -> *const [T] {
        // SAFETY: the caller's. This borrows the header, and not the elements.
        let vec = unsafe { &*value };
        std::ptr::slice_from_raw_parts(vec.as_ptr(), vec.len())
    }
}

impl<T: DeepCopy> Unwrap<Box<[T]>> for Elements {
    type Var = [T];
    type Target = Box<[T]>;

    fn var(value: &Box<[T]>) -> &[T] {
        value
    }

    fn var_mut(value: &mut Box<[T]>) -> &mut [T] {
        value
    }

    unsafe fn target(value: *const Box<[T]>) -> *const Box<[T]> {
        value
    }
}
