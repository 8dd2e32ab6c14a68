//! Finds a method of the user's that a call reaches ahead of the built-in or routine of the same name.
//!
//! A slice's methods come late in method lookup on an array or a `Vec`, as a number's do on a
//! reference to it, and a routine that takes `&self` comes after a method that takes `self`. So a
//! trait of the user's can come first. Its method has no twin, and the twin's lookup would go on.
//! The witness therefore declares a decoy trait with the method's name at those early steps, and
//! calls it: rustc finds the call ambiguous, or finds the wrong result.

use super::builtins::Member;
use super::scalar::Primitive;
use super::witness::{Call, Slot, Takes, dead};
use std::ops::{Deref, DerefMut};

/// The types at which lookup passes before it finds an inherent method. Decoys are for these.
pub trait Early {}

impl<T, const N: usize> Early for [T; N] {}
impl<T> Early for Vec<T> {}
impl<T> Early for Box<[T]> {}

/// What a decoy returns.
#[derive(Debug)]
pub struct Unshadowed;

/// The result of a call that should have reached a decoy.
#[diagnostic::on_unimplemented(
    message = "this call reaches a trait's method that is not a routine, and not the built-in or the routine of that name",
    label = "called in device code here",
    note = "put `#[acc::routine]` on the trait and its impl, or rename the method"
)]
pub trait ReachedDecoy {}

#[diagnostic::do_not_recommend]
impl ReachedDecoy for Unshadowed {}

/// Checks the result.
pub fn unshadowed(_: impl ReachedDecoy) {}

/// A call and its receiver, and whether `Vec` has the method itself.
#[derive(Debug)]
pub struct Suspect<C, R: ?Sized, const VEC_HAS: bool>(pub Slot<C>, pub Slot<R>);

impl<R: ?Sized> Slot<R> {
    /// Notes a receiver, and stands for it.
    #[allow(clippy::mut_from_ref, reason = "only its type is used")]
    pub fn receiver(self, _: &R) -> &mut R {
        dead()
    }
}

/// A receiver that leads to a slice by way of an early type.
pub trait Sequence<const VEC_HAS: bool> {}

impl<T, const N: usize, const VEC_HAS: bool> Sequence<VEC_HAS> for [T; N] {}
impl<T> Sequence<false> for Vec<T> {}
impl<T, const VEC_HAS: bool> Sequence<VEC_HAS> for Box<[T]> {}
impl<S: Sequence<VEC_HAS>, const VEC_HAS: bool> Sequence<VEC_HAS> for &S {}
impl<S: Sequence<VEC_HAS>, const VEC_HAS: bool> Sequence<VEC_HAS> for &mut S {}

macro_rules! numbers {
    ($($ty:ty)*) => {$(impl Early for $ty {})*};
}

numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

/// Method lookup tries this first, and takes it for a built-in on a sequence.
///
/// Each choice gives the receivers to try a `&self` decoy, a `&mut self` decoy and two `self` decoys on.
/// `H` stands where nothing can come first. It is one method, since its lookup is most of what a decoy costs rustc.
pub trait OnSequence {
    /// The receiver's type.
    type Receiver;

    /// The receivers.
    fn __acc_receivers<H>(&self, _: H) -> (Self::Receiver, Self::Receiver, H, H) {
        dead()
    }
}

impl<T, F, const N: usize, M, R: Sequence<V>, const V: bool> OnSequence
    for &&Suspect<Call<T, Member<F, N>, M>, R, V>
{
    type Receiver = R;
}

/// The next choice: a built-in on a reference to a number.
pub trait OnNumber {
    /// The receiver's type.
    type Receiver;

    /// The receivers.
    fn __acc_receivers<H>(&self, _: H) -> (Self::Receiver, H, H, H) {
        dead()
    }
}

impl<'a, T, F, const N: usize, M, R: Primitive + Early, const V: bool> OnNumber
    for &Suspect<Call<T, Member<F, N>, M>, &'a R, V>
{
    type Receiver = &'a R;
}

/// The choice for a routine whose receiver is borrowed or dereferenced on the way to it.
pub trait OnRoutine {
    /// A type of `self` that lookup tries earlier.
    type First;
    /// Another, or the same.
    type Second;

    /// The receivers.
    fn __acc_receivers<H>(&self, _: H) -> (H, H, Self::First, Self::Second) {
        dead()
    }
}

macro_rules! earlier {
    ($($receiver:ty, $takes:ty => $first:ty, $second:ty;)*) => {$(
        impl<'a, 'b, T: 'a + 'b, R, D, M, const V: bool> OnRoutine
            for &&Suspect<Call<R, Takes<$takes, D>, M>, $receiver, V>
        {
            type First = $first;
            type Second = $second;
        }
    )*};
}

earlier! {
    T, &'b T => T, T;
    Box<T>, &'b T => T, Box<T>;
    &'a mut T, &'b T => T, &'a mut T;
    T, &'b mut T => T, &'b T;
    Box<T>, &'b mut T => T, &'b T;
    &'a T, T => &'a T, &'a T;
    &'a &'b T, T => &'b T, &'a &'b T;
    &'a mut T, T => &'a mut T, &'a mut T;
}

/// The last choice.
pub trait OnOther {
    /// Nothing to try.
    fn __acc_receivers<H>(&self, _: H) -> (H, H, H, H) {
        dead()
    }
}

impl<C, R: ?Sized, const V: bool> OnOther for Suspect<C, R, V> {}

/// A receiver with one step of method lookup ahead of it, at which a float has its twins as inherent
/// methods. So they win over a routine trait's of the same name, as the real methods do.
#[derive(Debug)]
pub struct Ahead<R: ?Sized>(Slot<R>);

impl<R: ?Sized> Ahead<R> {
    /// Stands for a receiver.
    pub fn of(_: &R) -> Self {
        dead()
    }
}

impl<R: ?Sized> Deref for Ahead<R> {
    type Target = R;

    fn deref(&self) -> &R {
        dead()
    }
}

impl<R: ?Sized> DerefMut for Ahead<R> {
    fn deref_mut(&mut self) -> &mut R {
        dead()
    }
}

/// A float, or a reference to one.
pub trait FloatBehind {
    /// The float.
    type Float;
}

macro_rules! floats {
    ($($ty:ty => $float:ty),*) => {$(
        impl FloatBehind for $ty {
            type Float = $float;
        }
    )*};
}

floats!(f32 => f32, &f32 => f32, &mut f32 => f32, f64 => f64, &f64 => f64, &mut f64 => f64);
