//! How rustc's types are caught on stable Rust.
//!
//! The macros write a *witness*: a copy of the body that is type-checked and never run, in which
//! each expression whose type matters passes through a [`Slot`]. Inference fixes the slot's type
//! parameter, and live code then asks the slot for a [`Fact`]. See `design/compiler.md`.

use super::types::Adt;
use super::unit::{Callee, Code, Fact, Returned, Routine, TypeInfo};
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Starts code that is type-checked, but neither borrow-checked nor run.
pub fn dead() -> ! {
    unreachable!("a witness is never run")
}

/// Panics at the caller's line.
#[track_caller]
#[cold]
pub fn raise(message: &str) -> ! {
    panic!("{message}")
}

/// Makes a value of a zero-sized closure type.
pub(crate) fn conjure<F: Copy>() -> Option<F> {
    // SAFETY: a zero-sized type has no bytes to get wrong. `F` is always a function item, or a
    // closure that the macros wrote and that holds only slots, so it is inhabited and guards no invariant.
    (size_of::<F>() == 0).then(|| unsafe { std::mem::zeroed() })
}

/// A type, as a zero-sized value.
pub struct Slot<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> fmt::Debug for Slot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(std::any::type_name::<Self>())
    }
}

impl<T: ?Sized> Slot<T> {
    /// A slot whose type is still open.
    pub const NEW: Self = Self(PhantomData);

    /// The slot of a value's type.
    pub fn of(_: &T) -> Self {
        Self::NEW
    }

    /// The type.
    pub fn info(self) -> TypeInfo {
        TypeInfo::of::<T>()
    }

    /// The type, as a fact.
    pub fn ty(self) -> fn() -> Fact {
        || Fact::Type(TypeInfo::of::<T>())
    }
}

impl<T> Slot<T> {
    /// Notes the type of a value.
    pub fn is(self, _: T) -> T {
        dead()
    }

    /// A value of the type.
    pub fn get(self) -> T {
        dead()
    }

    /// Notes the type of a place that is updated atomically.
    pub fn update<E>(self, _: E, _: &T, _: impl Fn(T, E) -> T) -> (T, T) {
        dead()
    }

    /// The type of a place under `atomic`.
    pub fn atomic(self) -> fn() -> Fact {
        const {
            assert!(
                super::lower::may_be_atomic::<T>(),
                "`atomic` needs a 32- or 64-bit integer or float"
            );
        }
        self.ty()
    }

    /// The struct or enum that was noted.
    pub fn adt(self) -> fn() -> Fact
    where
        T: Outline,
    {
        || Fact::Adt(Arc::new(T::outline()), std::mem::needs_drop::<T>())
    }
}

impl Slot<()> {
    /// Gives a fact that needs no inference.
    pub fn known(self, fact: fn() -> Fact) -> fn() -> Fact {
        fact
    }
}

impl<T, const N: usize> Slot<[T; N]> {
    /// The length of the array that was noted.
    pub fn array(self) -> fn() -> Fact {
        || Fact::Len(N as u64)
    }
}

/// A struct or enum that device code may build. Unlike `DeepCopy` it asks nothing of type
/// parameters, so generic routines need no extra bounds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be built in device code",
    label = "built here",
    note = "put `#[derive(acc::DeepCopy)]` on its definition"
)]
pub trait Outline {
    /// The names of its variants and fields, with no types.
    fn outline() -> Adt;

    /// The position of the value's variant.
    fn variant(&self) -> usize;
}

/// The receiver of a method that takes `self` or `&self`, or of a function with none.
#[derive(Clone, Copy, Debug)]
pub struct Shared;

/// The receiver of a method that takes `&mut self`.
#[derive(Clone, Copy, Debug)]
pub struct Exclusive;

/// [`Shared`] or [`Exclusive`].
pub trait Mode {
    /// Whether it is `Exclusive`.
    const MUTATES: bool;
}

impl Mode for Shared {
    const MUTATES: bool = false;
}

impl Mode for Exclusive {
    const MUTATES: bool = true;
}

/// What a function's twin returns: the real result `R`, the device code `D`, and the receiver `M`.
#[derive(Debug)]
pub struct Call<R, D, M = Shared>(Slot<(R, D, M)>);

impl<R, S, D: Fn() -> Routine + Copy, M> Call<R, Takes<S, D>, M> {
    /// Ties a routine's description to its twin.
    pub fn new(_: D) -> Self {
        dead()
    }
}

/// A type that stands for the device code of one function.
#[diagnostic::on_unimplemented(
    message = "this method is not an `#[acc::routine]`",
    label = "called in device code here",
    note = "put `#[acc::routine]` on it or on its impl block, or call it before the loop"
)]
pub trait Describe {
    /// That code.
    fn code() -> Code;

    /// The types that a built-in asks about.
    fn types() -> [TypeInfo; 2] {
        [TypeInfo::of::<()>(); 2]
    }
}

/// The description `D` of a routine whose `self` is an `S`, or `()` if it has none.
#[derive(Debug)]
pub struct Takes<S, D>(Slot<(S, D)>);

#[diagnostic::do_not_recommend]
impl<S, D: Describe> Describe for Takes<S, D> {
    fn code() -> Code {
        D::code()
    }
}

#[diagnostic::do_not_recommend]
impl<F: Fn() -> Routine + Copy> Describe for F {
    fn code() -> Code {
        Code::Routine(|| conjure::<F>().expect("a description captures only slots")())
    }
}

fn callee<R, D: Describe>(mutates: bool, item: Option<TypeInfo>) -> Fact {
    let (code, returns, result) = (D::code(), TypeInfo::of::<R>(), Returned::default());
    Fact::Call(Callee { code, returns, mutates, item, types: D::types, result })
}

impl<R, D, M> Slot<Call<R, D, M>> {
    /// Notes the call of a twin.
    pub fn call(self, _: Call<R, D, M>) -> R {
        dead()
    }

    /// The function that was noted.
    pub fn callee(self) -> fn() -> Fact
    where
        D: Describe,
        M: Mode,
    {
        || callee::<R, D>(M::MUTATES, None)
    }
}

/// A function item `F` with arguments `A` and result `R`, beside its twin `G`.
#[derive(Debug)]
pub struct Pair<F, G, A, R>(Slot<(F, G, A, R)>);

impl<F, G, A, R> Slot<Pair<F, G, A, R>> {
    /// Notes a function item and its twin, and gives the item back.
    pub fn pair(self, _: F, _: G) -> F
    where
        F: Function<A, R>,
    {
        dead()
    }

    /// The free function that was noted.
    pub fn function(self) -> fn() -> Fact
    where
        G: Twin<A, R>,
    {
        || callee::<R, G::Code>(false, Some(TypeInfo::of::<F>()))
    }

    /// The associated function that was noted.
    pub fn associated(self) -> fn() -> Fact
    where
        G: Twin<A, R>,
    {
        || {
            let is_builtin = matches!(G::Code::code(), Code::Builtin(_));
            callee::<R, G::Code>(false, is_builtin.then(TypeInfo::of::<F>))
        }
    }
}

/// A function of the tuple of arguments `A`.
pub trait Function<A, R> {}

/// The twin of a function from `A` to `R`.
#[diagnostic::on_unimplemented(
    message = "this function is not an `#[acc::routine]`",
    label = "called in device code here",
    note = "put `#[acc::routine]` on its definition, or call it before the loop"
)]
pub trait Twin<A, R> {
    /// Its device code.
    type Code: Describe;
}

macro_rules! arities {
    ($($first:ident $($rest:ident)*)?) => {
        impl<F: FnOnce($($first, $($rest),*)?) -> R, R, $($first, $($rest),*)?> Function<($($first, $($rest,)*)?), R> for F {}

        #[diagnostic::do_not_recommend]
        impl<G, R, D: Describe, M, $($first, $($rest),*)?> Twin<($($first, $($rest,)*)?), R> for G
        where
            G: FnOnce($($first, $($rest),*)?) -> Call<R, D, M>,
        {
            type Code = D;
        }

        $(arities!($($rest)*);)?
    };
}

arities!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 D0 D1);

/// Stands in for the twin of a function that has none.
#[derive(Debug)]
pub struct NotRoutine;

/// Stands in for the twin of a function that has none, and is named like one in `std`.
#[derive(Debug)]
pub struct MaybeStd;

#[allow(non_upper_case_globals, reason = "they stand where a twin's function would")]
mod stand_ins {
    impl super::NotRoutine {
        /// No twin.
        pub const as_acc_routine: Self = Self;
    }

    impl super::MaybeStd {
        /// No twin.
        pub const as_acc_routine: Self = Self;
    }
}

#[diagnostic::do_not_recommend]
impl<A, R> Twin<A, R> for MaybeStd {
    type Code = Self;
}

#[diagnostic::do_not_recommend]
impl Describe for MaybeStd {
    fn code() -> Code {
        Code::Std
    }
}

/// What `?` applies to.
pub trait Try {
    /// What it goes on with.
    type Output;
    /// What it returns early.
    type Residual;

    /// One or the other.
    fn branch(self) -> Result<Self::Output, Self::Residual>
    where
        Self: Sized,
    {
        dead()
    }
}

impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Result<Infallible, E>;
}

/// What `?` returns from a function whose result is `R`.
pub trait Residual<R> {
    /// The error types before and after.
    fn conversion() -> Fact;
}

impl<T> Residual<Option<T>> for Option<Infallible> {
    fn conversion() -> Fact {
        Fact::Conversion(TypeInfo::of::<()>(), TypeInfo::of::<()>())
    }
}

impl<T, E, F: From<E>> Residual<Result<T, F>> for Result<Infallible, E> {
    fn conversion() -> Fact {
        Fact::Conversion(TypeInfo::of::<E>(), TypeInfo::of::<F>())
    }
}

impl<S: Residual<R>, R> Slot<(S, R)> {
    /// Notes the early return of a `?`.
    pub fn back(self, _: S) -> R {
        dead()
    }

    /// The conversion that was noted.
    pub fn conversion(self) -> fn() -> Fact {
        S::conversion
    }
}
