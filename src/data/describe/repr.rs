//! How a type lies in host memory.

use super::pointer::Pointer;
use crate::kernel::scalar::Scalar;
use crate::kernel::types::Policy;
use std::any::TypeId;
use std::mem::{MaybeUninit, transmute};

/// Reads a number from the live value at an address.
pub(crate) type Probe = unsafe fn(*const u8) -> usize;

/// The description of one type.
#[derive(Debug)]
pub struct Repr {
    pub(crate) id: fn() -> TypeId,
    pub(crate) name: fn() -> &'static str,
    /// 0 for a slice.
    pub(crate) size: usize,
    pub(crate) kind: Kind,
    /// Whether [`blank`](super::blank::blank) can make one: no variant of it has a pointer or a skipped field.
    pub(crate) has_blank: bool,
    /// Whether part of a value may lie behind a pointer.
    pub(crate) is_deep: bool,
    /// How many places in the type have an array of `ndarray`.
    pub(crate) ndarrays: usize,
    pub(super) derives: &'static [&'static str],
}

#[derive(Debug)]
pub(crate) enum Kind {
    Scalar(Scalar),
    Tuple(&'static [Field]),
    Struct(&'static str, &'static [Field]),
    Enum(Enum),
    Array(&'static Repr, usize),
    Slice(&'static Repr),
    Pointer(Pointer),
}

#[derive(Debug)]
pub(crate) struct Enum {
    pub(crate) name: &'static str,
    /// Gives the position of the variant in use.
    pub(crate) tag: Probe,
    pub(crate) variants: &'static [Variant],
}

/// One form of an enum.
#[derive(Debug)]
pub struct Variant {
    pub(crate) name: &'static str,
    pub(super) discriminant: Option<i128>,
    pub(crate) fields: &'static [Field],
    /// Overwrites an enum with this variant and blank fields. `None` if a field has no blank.
    pub(crate) set: Option<unsafe fn(*mut u8)>,
}

/// A field of a tuple, a struct or a variant.
#[derive(Debug)]
pub struct Field {
    pub(crate) name: &'static str,
    /// `None` if it is skipped.
    pub(crate) repr: Option<&'static Repr>,
    pub(crate) policy: Policy,
    pub(crate) offset: Offset,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Offset {
    Fixed(usize),
    /// Stable Rust tells where a variant's field lies only for a value that has that variant.
    Live(Probe),
}

impl Repr {
    pub(crate) const fn new<T>(kind: Kind) -> Self {
        Self::with_size::<T>(size_of::<T>(), kind)
    }

    pub(crate) const fn with_size<T: ?Sized>(size: usize, kind: Kind) -> Self {
        let (has_blank, is_deep) = match &kind {
            Kind::Scalar(_) => (true, false),
            Kind::Tuple(fields) | Kind::Struct(_, fields) => summarise(fields),
            Kind::Enum(Enum { variants, .. }) => {
                let (mut has_blank, mut is_deep, mut next) = (!variants.is_empty(), false, 0);
                while next < variants.len() {
                    has_blank &= variants[next].set.is_some();
                    is_deep |= summarise(variants[next].fields).1;
                    next += 1;
                }
                (has_blank, is_deep)
            }
            Kind::Array(element, _) => (element.has_blank, element.is_deep),
            Kind::Slice(element) => (false, element.is_deep),
            Kind::Pointer(_) => (false, true),
        };
        Self {
            id: typeid::of::<T>,
            name: std::any::type_name::<T>,
            size,
            ndarrays: kind.ndarrays(),
            kind,
            has_blank,
            is_deep,
            derives: &[],
        }
    }

    /// Names the standard traits that the type derives.
    pub const fn deriving(self, derives: &'static [&'static str]) -> Self {
        Self { derives, ..self }
    }

    /// For a type with memory that is not described, and so cannot be made from zeros.
    pub(crate) const fn without_blank(self) -> Self {
        Self { has_blank: false, ..self }
    }

    /// The struct `T`.
    pub const fn of_struct<T>(name: &'static str, fields: &'static [Field]) -> Self {
        Self::new::<T>(Kind::Struct(name, fields))
    }

    /// The enum `T`. `tag` gives the position of a value's variant.
    pub const fn of_enum<T>(
        name: &'static str,
        tag: fn(&T) -> usize,
        variants: &'static [Variant],
    ) -> Self {
        Self::new::<T>(Kind::Enum(Enum { name, tag: probe(tag), variants }))
    }

    /// Whether the two describe one type, lifetimes aside.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.id)() == (other.id)()
    }
}

impl Variant {
    /// A variant of the enum `T`. `set` writes it with [`blank`](super::blank::blank) fields, and is called only if
    /// they all have one.
    pub const fn new<T>(
        name: &'static str,
        discriminant: Option<i128>,
        set: fn(&mut MaybeUninit<T>),
        fields: &'static [Field],
    ) -> Self {
        // SAFETY: a reference to a sized type is passed as a raw pointer is.
        let set = unsafe { transmute::<fn(&mut MaybeUninit<T>), unsafe fn(*mut u8)>(set) };
        Self { name, discriminant, fields, set: if summarise(fields).0 { Some(set) } else { None } }
    }
}

impl Field {
    /// A field of a struct or a tuple.
    pub const fn at(name: &'static str, repr: &'static Repr, policy: Policy, at: usize) -> Self {
        Self { name, repr: Some(repr), policy, offset: Offset::Fixed(at) }
    }

    /// A field of a variant of `T`. `offset` is called only on values of that variant.
    pub const fn of_variant<T>(
        name: &'static str,
        repr: &'static Repr,
        policy: Policy,
        offset: fn(&T) -> usize,
    ) -> Self {
        Self { name, repr: Some(repr), policy, offset: Offset::Live(probe(offset)) }
    }

    /// A field that stays on the host.
    pub const fn skipped(name: &'static str) -> Self {
        Self { name, repr: None, policy: Policy::Copy, offset: Offset::Fixed(0) }
    }
}

/// How many bytes into `whole` its field `part` lies.
#[inline]
pub fn offset_in<T, F>(whole: &T, part: &F) -> usize {
    std::ptr::from_ref(part).addr() - std::ptr::from_ref(whole).addr()
}

const fn probe<T>(read: fn(&T) -> usize) -> Probe {
    // SAFETY: a reference to a sized type is passed as a raw pointer is.
    unsafe { transmute::<fn(&T) -> usize, Probe>(read) }
}

/// Whether all of the fields have a blank, and whether any is deep.
const fn summarise(fields: &[Field]) -> (bool, bool) {
    let (mut has_blank, mut is_deep, mut next) = (true, false, 0);
    while next < fields.len() {
        match fields[next].repr {
            Some(repr) => {
                has_blank &= repr.has_blank;
                is_deep |= repr.is_deep;
            }
            None => has_blank = false,
        }
        next += 1;
    }
    (has_blank, is_deep)
}
