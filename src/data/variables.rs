//! The tuple of references that a region borrows and lends to its body. None of these traits can be
//! named outside the crate.

use super::DeepCopy;
use super::describe::parts::Raw;
use super::describe::unwrap::Unwrap;

/// What a region's body sees of a `T`.
pub(super) type Var<T> = <<T as DeepCopy>::__Unwrap as Unwrap<T>>::Var;

/// What `copyin`, `present` and `no_create` take.
#[diagnostic::on_unimplemented(
    message = "a data clause takes a reference, and this is `{Self}`",
    label = "write `&` or `&mut` before it"
)]
pub trait Reference {
    /// The same borrow, of a slice if it was of a `Vec`.
    type Variable;

    fn into_variable(self) -> Self::Variable;
}

impl<'a, T: DeepCopy + ?Sized> Reference for &'a T {
    type Variable = &'a Var<T>;

    fn into_variable(self) -> Self::Variable {
        T::__Unwrap::var(self)
    }
}

impl<'a, T: DeepCopy + ?Sized> Reference for &'a mut T {
    type Variable = &'a mut Var<T>;

    fn into_variable(self) -> Self::Variable {
        T::__Unwrap::var_mut(self)
    }
}

/// Reborrows for `'r`. The second parameter limits `for<'r>` to the lifetimes that `Self` outlives.
pub trait Lend<'r, Outlives = &'r Self> {
    type Lent;

    fn lend(&'r mut self) -> Self::Lent;
}

/// A reference, or a tuple of them.
pub trait Variables: for<'r> Lend<'r> {
    /// Gives each target, and whether it is exclusively borrowed.
    fn each(&mut self, visit: &mut dyn FnMut(Raw, bool));
}

/// Makes a tuple one longer.
#[diagnostic::on_unimplemented(
    message = "a data region takes at most 32 variables",
    note = "nest a second region in it, or gather the variables in a struct that derives `DeepCopy`"
)]
pub trait Append<Last> {
    type Longer;

    fn append(self, last: Last) -> Self::Longer;
}

impl<'r, 'a, T: ?Sized> Lend<'r> for &'a T {
    type Lent = &'a T;

    fn lend(&'r mut self) -> &'a T {
        self
    }
}

impl<'r, T: ?Sized> Lend<'r> for &mut T {
    type Lent = &'r mut T;

    fn lend(&'r mut self) -> &'r mut T {
        self
    }
}

impl<T: DeepCopy + ?Sized> Variables for &T {
    fn each(&mut self, visit: &mut dyn FnMut(Raw, bool)) {
        visit(Raw::new::<T>(*self), false);
    }
}

impl<T: DeepCopy + ?Sized> Variables for &mut T {
    fn each(&mut self, visit: &mut dyn FnMut(Raw, bool)) {
        visit(Raw::new(std::ptr::from_mut::<T>(self)), true);
    }
}

macro_rules! tuples {
    ([$($ty:ident $index:tt)*] $($rest:tt)*) => {
        impl<'r, $($ty: Lend<'r>),*> Lend<'r> for ($($ty,)*) {
            type Lent = ($($ty::Lent,)*);

            #[allow(clippy::unused_unit, reason = "the empty tuple")]
            fn lend(&'r mut self) -> Self::Lent {
                ($(self.$index.lend(),)*)
            }
        }

        impl<$($ty: Variables),*> Variables for ($($ty,)*) {
            fn each(&mut self, _visit: &mut dyn FnMut(Raw, bool)) {
                $(self.$index.each(_visit);)*
            }
        }

        tuples!(@next [$($ty $index)*] $($rest)*);
    };
    (@next $done:tt) => {};
    (@next [$($ty:ident $index:tt)*] $last:ident $last_index:tt $($rest:tt)*) => {
        impl<$($ty,)* $last> Append<$last> for ($($ty,)*) {
            type Longer = ($($ty,)* $last,);

            fn append(self, last: $last) -> Self::Longer {
                ($(self.$index,)* last,)
            }
        }

        tuples!([$($ty $index)* $last $last_index] $($rest)*);
    };
}

tuples! {
    []
    V0 0 V1 1 V2 2 V3 3 V4 4 V5 5 V6 6 V7 7 V8 8 V9 9 V10 10 V11 11 V12 12 V13 13 V14 14 V15 15
    V16 16 V17 17 V18 18 V19 19 V20 20 V21 21 V22 22 V23 23 V24 24 V25 25 V26 26 V27 27 V28 28
    V29 29 V30 30 V31 31
}
