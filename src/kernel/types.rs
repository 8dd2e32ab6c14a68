//! The types of data that reaches a device, as `DeepCopy` describes them.

use super::scalar::Scalar;
use std::any::TypeId;
use std::sync::Arc;

/// The type of an enum's tag, which holds the variant's position in its declaration.
pub(crate) const TAG: Scalar = Scalar::U32;

/// A Rust type.
#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    /// A number, `bool` or `char`.
    Scalar(Scalar),
    /// A tuple, or `()`.
    Tuple(Vec<Ty>),
    /// A struct or an enum; `Option` and `Result` are enums like any other.
    Adt(Arc<Adt>),
    /// `[T; N]`.
    Array(Box<Ty>, usize),
    /// `[T]`, behind a `Ref` or a `Box`. `Vec<T>` is `Box(Slice(T))`.
    Slice(Box<Ty>),
    /// An owner of heap memory that dereferences to its contents: `Box`, `Vec`, `Resident`.
    Box(Box<Ty>),
    /// `&T` or `&mut T`.
    Ref(Box<Ty>),
    /// An array of `ndarray`: its number of axes, and the `Box` or `Ref` of its slice.
    NdArray(usize, Box<Ty>),
}

/// A struct or an enum.
#[derive(Clone, Debug, PartialEq)]
pub struct Adt {
    /// The name in its declaration, without path or arguments; `std::` precedes the library's own.
    pub name: &'static str,
    /// `typeid::of` the type.
    pub id: TypeId,
    /// An enum has a tag; a struct has none, and one variant with its own name.
    pub is_enum: bool,
    /// In the order of declaration.
    pub variants: Vec<Variant>,
    /// The standard traits that it is known to derive.
    pub derives: &'static [&'static str],
}

impl Adt {
    /// Whether its impl of a standard trait goes field by field, as the trait's derive does.
    pub(crate) fn derives(&self, name: &str) -> bool {
        self.is_std() || self.derives.contains(&name)
    }

    /// Whether it is one of the standard library's enums, whose trait impls are known.
    pub(crate) fn is_std(&self) -> bool {
        self.name.starts_with("std::")
    }
}

/// One form of an [`Adt`].
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    /// The name, without any `r#`.
    pub name: &'static str,
    /// What `as i128` gives, in an enum that has no fields at all.
    pub discriminant: Option<i128>,
    /// In the order of declaration.
    pub fields: Vec<Field>,
}

/// A field of a [`Variant`].
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The name without any `r#`, or the position in a tuple struct.
    pub name: &'static str,
    /// `None` for an `#[acc(skip)]` field.
    pub ty: Option<Ty>,
    /// Which way its data travels.
    pub policy: Policy,
}

/// Which way a field's data may travel. A field inside a field takes the stricter of the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Policy {
    /// As the clause says.
    Copy,
    /// Never back to the host.
    CopyIn,
    /// Neither way.
    Create,
}
