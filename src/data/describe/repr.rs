//! How a type lies in host memory.

use super::axes::Axes;
use super::duplicate::Duplicate;
use crate::kernel::complex;
use crate::kernel::scalar::Scalar;
use crate::kernel::types::{self, Adt, Policy, Ty};
use std::any::TypeId;
use std::mem::{MaybeUninit, transmute};
use std::sync::Arc;

/// Reads a number from the live value at an address.
pub(crate) type Probe = unsafe fn(*const u8) -> usize;

/// Reads the live pointer at an address: where its target is, and the target's `__len`.
pub(crate) type Follow = unsafe fn(*const u8) -> (*mut u8, usize);

/// The description of one type.
#[derive(Debug)]
pub struct Repr {
    pub(crate) id: fn() -> TypeId,
    pub(crate) name: fn() -> &'static str,
    /// 0 for a slice.
    pub(crate) size: usize,
    pub(crate) kind: Kind,
    /// Whether [`blank`] can make one: no variant of it has a pointer or a skipped field.
    pub(crate) has_blank: bool,
    /// Whether part of a value may lie behind a pointer.
    pub(crate) is_deep: bool,
    /// How many places in the type have an array of `ndarray`.
    pub(crate) ndarrays: usize,
    derives: &'static [&'static str],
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

#[derive(Debug)]
pub(crate) struct Pointer {
    pub(crate) ownership: Ownership,
    pub(crate) target: &'static Repr,
    pub(crate) follow: Follow,
    /// See [`Points::detach`].
    pub(crate) detach: unsafe fn(*mut u8, &mut Duplicate),
    /// Whether the live pointers that start at an address, a stride apart, have these addresses
    /// and this length. A launch asks it of every member, which is too many for a call each.
    pub(crate) all_point_to: unsafe fn(*const u8, usize, &[usize], usize) -> bool,
    /// Set for an array of `ndarray`.
    pub(crate) axes: Option<Axes>,
}

/// A type whose `Repr` is a [`Pointer`].
pub(crate) trait Points {
    /// See [`Follow`].
    unsafe fn follow(at: *const u8) -> (*mut u8, usize);

    /// Points the bitwise copy of a live pointer at a copy of its target.
    unsafe fn detach(at: *mut u8, memory: &mut Duplicate);
}

impl Pointer {
    pub(crate) const fn new<P: Points>(ownership: Ownership, target: &'static Repr) -> Self {
        let all_point_to = |first: *const u8, stride, addresses: &[usize], len| {
            let differences = addresses.iter().enumerate().fold(0, |differences, (k, address)| {
                prefetch(first.wrapping_add((k + addresses.len()) * stride));
                // SAFETY: the pointers are live.
                let live = unsafe { P::follow(first.add(k * stride)) };
                differences | (live.0.addr() ^ address) | (live.1 ^ len)
            });
            differences == 0
        };
        Self { ownership, target, follow: P::follow, detach: P::detach, all_point_to, axes: None }
    }
}

/// The hardware's own prefetch stops at the end of each page.
#[inline(always)]
fn prefetch(_at: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, and it may name any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_at.cast());
    }
}

/// What a pointer may do with its target. A path of several has the greatest of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ownership {
    Owned,
    Exclusive,
    Shared,
}

/// One form of an enum.
#[derive(Debug)]
pub struct Variant {
    pub(crate) name: &'static str,
    discriminant: Option<i128>,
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

    /// The description of both parts, if it is a complex number.
    #[inline]
    pub(crate) fn complex_part(&self) -> Option<&'static Self> {
        let Kind::Struct(_, [re, _]) = self.kind else { return None };
        complex::part_of((self.id)()).and(re.repr)
    }

    /// For a scalar, a complex number or nested arrays of either, the scalar and how many there
    /// are: at least 1.
    pub(crate) fn flat(&self) -> Option<(Scalar, usize)> {
        match self.kind {
            Kind::Scalar(scalar) => Some((scalar, 1)),
            Kind::Array(element, len @ 1..) => element.flat().map(|(ty, count)| (ty, count * len)),
            _ => self.complex_part()?.flat().map(|(ty, _)| (ty, 2)),
        }
    }

    /// What is inside any nested arrays, and the lengths of those. A complex number adds a length
    /// of 2, since it lies as such an array does.
    pub(crate) fn nested_arrays(&self) -> (&Self, Vec<u64>) {
        let (mut repr, mut lens) = (self, Vec::new());
        while let Kind::Array(element, len) = repr.kind {
            lens.push(len as u64);
            repr = element;
        }
        lens.extend(repr.complex_part().map(|_| 2));
        (repr, lens)
    }

    /// The length of the array that this is or points to.
    pub(crate) const fn fixed_len(&self) -> Option<usize> {
        match &self.kind {
            Kind::Array(_, len) => Some(*len),
            Kind::Pointer(pointer) => pointer.target.fixed_len(),
            _ => None,
        }
    }

    /// Whether memory of this type is, or has inline, memory of the type `part` or arrays of it.
    pub(crate) fn includes(&self, part: &Self) -> bool {
        let any = |fields: &[Field]| fields.iter().filter_map(|f| f.repr).any(|f| f.includes(part));
        match (&self.kind, &part.kind) {
            _ if self.is(part) => true,
            (_, Kind::Array(element, _)) => self.includes(element),
            (Kind::Array(element, _), _) => element.includes(part),
            (Kind::Scalar(ours), Kind::Scalar(theirs)) => ours == theirs,
            (Kind::Tuple(fields) | Kind::Struct(_, fields), _) => any(fields),
            (Kind::Enum(adt), _) => adt.variants.iter().any(|variant| any(variant.fields)),
            _ => false,
        }
    }

    /// Whether the same bytes can be seen as both types in safe code.
    pub(crate) fn may_alias(&self, other: &Self) -> bool {
        self.includes(other) || other.includes(self)
    }

    /// Whether the byte at `offset` of a value goes to a device, as those of a skipped field do not.
    pub(crate) fn describes(&self, offset: usize) -> bool {
        let has_it = |field: &Field| match (field.repr, field.offset) {
            (Some(repr), Offset::Fixed(start)) => {
                (start..start + repr.size).contains(&offset) && repr.describes(offset - start)
            }
            _ => false,
        };
        match &self.kind {
            Kind::Tuple(fields) | Kind::Struct(_, fields) => fields.iter().any(has_it),
            Kind::Array(element, _) => element.describes(offset % element.size),
            _ => self.has_blank,
        }
    }

    pub(crate) fn ty(&self) -> Ty {
        let variant = |name, discriminant, fields: &[Field]| types::Variant {
            name,
            discriminant,
            fields: (fields.iter())
                .map(|f| types::Field { name: f.name, ty: f.repr.map(Self::ty), policy: f.policy })
                .collect(),
        };
        let adt = |name, is_enum, variants| {
            Ty::Adt(Arc::new(Adt {
                name,
                id: (self.id)(),
                is_enum,
                variants,
                derives: self.derives,
            }))
        };
        match &self.kind {
            Kind::Scalar(scalar) => Ty::Scalar(*scalar),
            Kind::Tuple(fields) => {
                Ty::Tuple(fields.iter().filter_map(|field| field.repr).map(Self::ty).collect())
            }
            Kind::Struct(name, fields) => adt(name, false, vec![variant(name, None, fields)]),
            Kind::Enum(Enum { name, variants, .. }) => {
                let variants = variants.iter().map(|v| variant(v.name, v.discriminant, v.fields));
                adt(name, true, variants.collect())
            }
            Kind::Array(element, len) => Ty::Array(Box::new(element.ty()), *len),
            Kind::Slice(element) => Ty::Slice(Box::new(element.ty())),
            Kind::Pointer(Pointer { ownership, target, axes, .. }) => {
                let around = if *ownership == Ownership::Owned { Ty::Box } else { Ty::Ref };
                let pointer = around(Box::new(target.ty()));
                match axes {
                    Some(axes) => Ty::NdArray(axes.rank, Box::new(pointer)),
                    None => pointer,
                }
            }
        }
    }

    /// Makes zeroed memory a valid value, by giving each enum in it a variant.
    ///
    /// # Safety
    ///
    /// `at` is writable zeroed memory for this type, which has a blank.
    unsafe fn choose_variants(&self, at: *mut u8) {
        // SAFETY: every part of a type with a blank has one, and lies within the value.
        unsafe {
            match &self.kind {
                Kind::Tuple(fields) | Kind::Struct(_, fields) => {
                    for field in *fields {
                        if let (Some(repr), Offset::Fixed(offset)) = (field.repr, field.offset) {
                            repr.choose_variants(at.add(offset));
                        }
                    }
                }
                Kind::Enum(Enum { variants, .. }) => {
                    if let Some(set) = variants[0].set {
                        set(at);
                    }
                }
                Kind::Array(element, len) => {
                    (0..*len).for_each(|k| element.choose_variants(at.add(k * element.size)));
                }
                Kind::Scalar(_) | Kind::Slice(_) | Kind::Pointer(_) => {}
            }
        }
    }
}

impl Variant {
    /// A variant of the enum `T`. `set` writes it with [`blank`] fields, and is called only if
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

/// A value of zeros and first variants, for a download to fill in.
///
/// # Safety
///
/// `repr` is `T`'s own.
pub unsafe fn blank<T>(repr: &Repr) -> T {
    assert!(repr.has_blank, "`{}` has no blank value", (repr.name)());
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: it holds only scalars, for which zero is valid, and enums, which get a variant.
    unsafe {
        repr.choose_variants(value.as_mut_ptr().cast());
        value.assume_init()
    }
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
