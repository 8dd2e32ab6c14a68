//! The parts of the standard library that device code can call.
//!
//! Each is one method of a trait under `#[builtins]`, with the real method's signature and, as its
//! body, the code that lowers it. The attribute turns that into the method's twin and a
//! [`Builtin`]. In the body, `cx` is the [`Lowering`], `callee` the [`Callee`], `this` the
//! receiver, and each parameter a [`Node`]. Under `#[numbers]` on the trait they are operands
//! instead, and the body gives an operand or a node. `#[types(A, B)]` on a method fills
//! [`Callee::types`].

mod array;
mod bits;
mod character;
mod clone;
mod convert;
mod default;
mod enums;
mod float;
mod functions;
mod integer;
mod iter;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operators;
mod option;
mod order;
mod overflow;
mod range;
mod result;
mod slice;
mod wrapped;

pub(crate) use convert::Cast;
pub use enums::outline;
pub use float::Float;
pub use functions::on_device;
pub(crate) use functions::{constructor, std_function};

pub(crate) use iter::{Items, Run};

use super::lower::{Lowered, Lowering, Node};
use super::unit::{Callee, Code, TypeInfo};
use super::witness::Describe;
use std::marker::PhantomData;

/// The twins, for a witness to import.
pub(crate) mod twins {
    pub use super::array::{Array as _, AsSlice as _};
    pub use super::bits::{Bits as _, Bytes as _, FloatBits as _};
    pub use super::character::{Ascii as _, Char as _};
    pub use super::float::Float as _;
    pub use super::integer::{Integer as _, Signed as _, Unsigned as _};
    pub use super::iter::{IntoIter as _, Iter as _, OptionIter as _, Peek as _};
    #[cfg(feature = "ndarray")]
    pub use super::ndarray::{Matrix as _, Shaped as _, Views as _};
    pub use super::option::{Bool as _, NestedOption as _, OptionOfReference as _, Optional as _};
    pub use super::order::Order as _;
    pub use super::overflow::{Overflow as _, SignedOverflow as _, UnsignedOverflow as _};
    pub use super::range::{AnyRange as _, Bounded as _, Inclusive as _};
    pub use super::result::{Fallible as _, NestedResult as _, ResultOfReference as _};
    pub use super::slice::{
        Change as _, Exact as _, ExactMut as _, Order as _, Parts as _, Rest as _,
    };
    pub use super::traits::{
        Clone as _, Default as _, From as _, Into as _, Ord as _, PartialEq as _, PartialOrd as _,
        TryFrom as _, TryInto as _,
    };
}

/// The twins of standard traits, under the names of those, for a path such as `Ord::max`.
pub mod traits {
    pub use super::clone::Clone;
    pub use super::convert::{From, Into, TryFrom, TryInto};
    pub use super::default::Default;
    pub use super::iter::{IntoIter as IntoIterator, Iter as Iterator};
    pub use super::operators::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Sub};
    pub use super::order::{Ord, PartialEq, PartialOrd};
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
    /// `self` under `#[as_written]`: the value, which may be a reference. A method that a slice can
    /// reach by an automatic borrow also needs `#[types(Self)]`.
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

/// The built-in at one position in a family, with the types that it asks about.
#[derive(Debug)]
pub struct Member<F, const POSITION: usize, A = (), B = ()>(PhantomData<(F, A, B)>);

#[diagnostic::do_not_recommend]
impl<F: Family, const POSITION: usize, A, B> Describe for Member<F, POSITION, A, B> {
    fn code() -> Code {
        Code::Builtin(&F::BUILTINS[POSITION])
    }

    fn types() -> [TypeInfo; 2] {
        [TypeInfo::of::<A>(), TypeInfo::of::<B>()]
    }
}
