//! The parts of the standard library that device code can call.
//!
//! Each is one method of a trait under `#[builtins]`, with the real method's signature and, as its
//! body, the code that lowers it. The attribute turns that into the method's twin and a
//! [`Builtin`]. In the body, `cx` is the [`Lowering`], `callee` the [`Callee`], `this` the
//! receiver, and each parameter a [`Node`].

mod convert;
mod enums;
mod float;
mod functions;
mod iter;
mod slice;

pub use enums::outline;
pub(crate) use functions::std_function;

use super::lower::{Lowered, Lowering, Node};
use super::unit::{Callee, Code};
use super::witness::Describe;
use std::marker::PhantomData;

/// The twins, for a witness to import.
pub mod twins {
    pub use super::float::Float as _;
    pub use super::slice::Slice as _;
}

/// Lowers a call from its arguments, the receiver first.
pub(crate) type Lower = fn(&mut Lowering, &Callee, Vec<Node>) -> Lowered;

/// One method of the standard library.
#[derive(Debug)]
pub struct Builtin {
    pub(crate) receiver: Receiver,
    pub(crate) lower: Lower,
}

/// What a built-in is given for the receiver of a method call.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Receiver {
    /// `self`: the value behind any references.
    Value,
    /// `self` under `#[as_written]`: the value, which may be a reference.
    AsWritten,
    /// `&self` or `&mut self`: one reference to what is behind any others.
    Reference,
    /// `&self` under `#[length]`: a reference that counts as no access to the elements.
    Length,
}

/// The built-ins of one trait.
pub trait Family {
    /// In the order of the trait's methods.
    const BUILTINS: &'static [Builtin];
}

/// The built-in at one position in a family.
#[derive(Debug)]
pub struct Member<F, const POSITION: usize>(PhantomData<F>);

impl<F: Family, const POSITION: usize> Describe for Member<F, POSITION> {
    fn code() -> Code {
        Code::Builtin(&F::BUILTINS[POSITION])
    }
}
