//! A value taken apart: the scalars that travel with each launch, and the sequences that are mapped.

use super::DeepCopy;
use super::pointer::Ownership;
use super::repr::{Field, Kind, Offset, Repr};
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::types::{Policy, TAG};
use smallvec::SmallVec;
use std::ops::Range;
use std::ptr;

/// A launch with no more sequences than this keeps its lists on the stack.
pub(crate) const INLINE_SEQUENCES: usize = 16;

/// The parts of some values, in the order of their types.
///
/// A scalar is a param. A tuple or struct is its fields, without the skipped ones. An enum is its
/// tag and then every variant's fields, with zeros and empty sequences for those not in use.
/// A box or a reference is its target. An array or a slice is one sequence.
#[derive(Debug, Default)]
pub struct Parts {
    pub(crate) params: SmallVec<[Value; 32]>,
    pub(crate) sequences: SmallVec<[Seq; INLINE_SEQUENCES]>,
}

impl Parts {
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn push(&mut self, value: Raw) {
        // SAFETY: the caller's.
        let value = unsafe { value.pointee() };
        if let Kind::Slice(element) = value.repr.kind {
            return self.sequences.push(Seq { start: value.at, len: value.len, element });
        }
        // SAFETY: the caller's.
        unsafe {
            value.visit(Way::START, &mut |part| match part {
                Part::Scalar(value, _) => self.params.push(value),
                Part::Sequence(seq, _) => self.sequences.push(seq),
            });
        }
    }
}

/// A host sequence with its element type erased.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seq {
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
    pub(crate) element: &'static Repr,
}

impl Seq {
    pub(crate) fn of_scalars(ty: Scalar, start: *mut u8, len: usize) -> Self {
        macro_rules! among {
            ($($ty:ty)*) => { [$(<$ty>::__REPR),*] };
        }
        let all = among!(bool char i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64);
        let element = all.into_iter().find(|repr| repr.flat() == Some((ty, 1)));
        Self { start, len, element: element.expect("each scalar has a type") }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn addresses(&self) -> Range<usize> {
        self.start.addr()..self.start.addr() + self.len * self.element.size
    }

    /// Whether it takes no host memory, and so has no address of its own.
    pub(crate) fn is_void(&self) -> bool {
        self.len == 0 || self.element.size == 0
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let start = self.start.wrapping_add(range.start * self.element.size);
        Self { start, len: range.len(), element: self.element }
    }

    /// The values of each of the element's scalars in row-major order, for constant tables. `None` if
    /// the element has heap members.
    ///
    /// # Safety
    ///
    /// The sequence is live.
    pub(crate) unsafe fn columns(&self) -> Option<Vec<Vec<Value>>> {
        if self.element.is_deep {
            return None;
        }
        let mut columns = vec![Vec::new(); leaves(self.element)];
        // SAFETY: the caller's.
        unsafe { self.append(&mut columns) };
        Some(columns)
    }

    /// Appends to the first of `columns`, and returns how many of them an element has.
    unsafe fn append(&self, columns: &mut [Vec<Value>]) -> usize {
        if self.len == 0 {
            return leaves(self.element);
        }
        let mut next = 0;
        for k in 0..self.len {
            next = 0;
            let offset = if self.start.is_null() { 0 } else { k * self.element.size };
            let element = Raw { at: self.start.wrapping_add(offset), len: 1, repr: self.element };
            // SAFETY: the element, and so any array in it, is live or null.
            unsafe {
                element.visit(Way::START, &mut |part| match part {
                    Part::Scalar(value, _) => {
                        columns[next].push(value);
                        next += 1;
                    }
                    Part::Sequence(seq, way) => {
                        next += Self { len: way.declared_len, ..seq }.append(&mut columns[next..]);
                    }
                });
            }
        }
        next
    }
}

/// How many scalars a type without pointers has, with an array counted as one element.
fn leaves(repr: &Repr) -> usize {
    let all = |fields: &[Field]| fields.iter().filter_map(|field| field.repr).map(leaves).sum();
    match &repr.kind {
        Kind::Tuple(fields) | Kind::Struct(_, fields) => all(fields),
        Kind::Enum(adt) => adt.variants.iter().fold(1, |sum, variant| sum + all(variant.fields)),
        Kind::Array(element, _) => leaves(element),
        _ => 1,
    }
}

/// A value with its type erased. It is null in a variant that is not in use.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    pub(crate) at: *mut u8,
    /// `DeepCopy::__len`.
    pub(crate) len: usize,
    pub(crate) repr: &'static Repr,
}

/// One of the sequences of a value.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub(crate) seq: Seq,
    pub(crate) policy: Policy,
    /// Whether it is behind a `&`, and so must not be written.
    pub(crate) is_shared: bool,
    /// The address of the `Vec`, box or reference that points to it, or 0.
    pub(crate) owner: usize,
}

pub(crate) enum Part<'a> {
    /// With the scalar that has the value, or the enum whose tag it is.
    Scalar(Value, Raw),
    Sequence(Seq, Way<'a>),
}

/// How a part is reached from the whole.
#[derive(Clone, Copy)]
pub(crate) struct Way<'a> {
    policy: Policy,
    ownership: Ownership,
    /// The address of the last pointer on the way, or 0.
    owner: usize,
    /// The length of an array, even in a variant that is not in use.
    declared_len: usize,
    /// The last field on the way, and the way to what has it.
    field: Option<(&'static str, &'a Way<'a>)>,
}

impl Way<'_> {
    pub(crate) const START: Self = Self {
        policy: Policy::Copy,
        ownership: Ownership::Owned,
        owner: 0,
        declared_len: 0,
        field: None,
    };

    /// Such as `.grid.u`.
    pub(crate) fn path(&self) -> String {
        self.field.map_or_else(String::new, |(name, before)| format!("{}.{name}", before.path()))
    }
}

impl Raw {
    #[inline]
    pub(crate) fn new<T: DeepCopy + ?Sized>(value: *const T) -> Self {
        Self { at: value.cast::<u8>().cast_mut(), len: T::__len(value), repr: T::__REPR }
    }

    /// What is left when the pointers around the value are followed, as a sequence: the elements
    /// of an array or a slice, or else the one value.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn target(self) -> (Seq, Ownership) {
        match &self.repr.kind {
            Kind::Pointer(pointer) => {
                // SAFETY: the pointer is live, and so its target is.
                let (seq, ownership) = unsafe {
                    let (at, len) = (pointer.follow)(self.at);
                    Self { at, len, repr: pointer.target }.target()
                };
                (seq, ownership.max(pointer.ownership))
            }
            &Kind::Array(element, len) => (Seq { start: self.at, len, element }, Ownership::Owned),
            Kind::Slice(element) => {
                (Seq { start: self.at, len: self.len, element }, Ownership::Owned)
            }
            _ => (Seq { start: self.at, len: 1, element: self.repr }, Ownership::Owned),
        }
    }

    /// The value that is left when the pointers around it are followed.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn pointee(mut self) -> Self {
        while let Kind::Pointer(pointer) = &self.repr.kind {
            // SAFETY: the pointer is live, and so its target is.
            let (at, len) = unsafe { (pointer.follow)(self.at) };
            self = Self { at, len, repr: pointer.target };
        }
        self
    }

    /// Whether the value is at `address`, or is a pointer that leads there.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn leads_to(self, address: usize) -> bool {
        match &self.repr.kind {
            _ if self.at.addr() == address => true,
            // SAFETY: the pointer is live, and so its target is.
            Kind::Pointer(pointer) => unsafe {
                let (at, len) = (pointer.follow)(self.at);
                Self { at, len, repr: pointer.target }.leads_to(address)
            },
            _ => false,
        }
    }

    /// The sequences among the parts, in order.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn sequences(self) -> SmallVec<[Piece; 4]> {
        let mut pieces = SmallVec::new();
        // SAFETY: the caller's.
        unsafe {
            self.visit(Way::START, &mut |part| {
                if let Part::Sequence(seq, Way { policy, ownership, owner, .. }) = part {
                    let is_shared = ownership == Ownership::Shared;
                    pieces.push(Piece { seq, policy, is_shared, owner });
                }
            });
        }
        pieces
    }

    /// What has each of the scalars among the parts, in order.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn leaves(self) -> Vec<Self> {
        let mut leaves = Vec::new();
        // SAFETY: the caller's.
        unsafe {
            self.visit(Way::START, &mut |part| {
                if let Part::Scalar(_, leaf) = part {
                    leaves.push(leaf);
                }
            });
        }
        leaves
    }

    /// The addresses of the enums among the parts.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn enums(self) -> Vec<Range<usize>> {
        let mut enums = Vec::new();
        // SAFETY: the caller's.
        unsafe {
            self.visit(Way::START, &mut |part| {
                if let Part::Scalar(
                    _,
                    Raw { at, repr: Repr { kind: Kind::Enum(_), size, .. }, .. },
                ) = part
                {
                    enums.push(at.addr()..at.addr() + size);
                }
            });
        }
        enums
    }

    /// Calls `each` on the parts, in order.
    ///
    /// # Safety
    ///
    /// The value is live or null.
    pub(crate) unsafe fn visit(self, way: Way<'_>, each: &mut impl FnMut(Part<'_>)) {
        let Self { at, len, repr } = self;
        let sequence =
            |element, len| Seq { start: at, len: if at.is_null() { 0 } else { len }, element };
        // SAFETY: `repr` describes the value, which is read only where it is not null.
        unsafe {
            match &repr.kind {
                &Kind::Scalar(ty) if at.is_null() => each(Part::Scalar(Value::zero(ty), self)),
                &Kind::Scalar(ty) => each(Part::Scalar(Value::read(ty, at), self)),
                Kind::Tuple(fields) | Kind::Struct(_, fields) => {
                    visit_fields(at, fields, way, each)
                }
                Kind::Enum(adt) => {
                    let tag = || if at.is_null() { 0 } else { (adt.tag)(at) };
                    each(Part::Scalar(Value::from_bits(TAG, tag() as u128), self));
                    // `each` may have given it another variant.
                    let tag = tag();
                    for (position, variant) in adt.variants.iter().enumerate() {
                        let at = if position == tag { at } else { ptr::null_mut() };
                        visit_fields(at, variant.fields, way, each);
                    }
                }
                &Kind::Array(element, len) => {
                    each(Part::Sequence(sequence(element, len), Way { declared_len: len, ..way }));
                }
                Kind::Slice(element) => each(Part::Sequence(sequence(element, len), way)),
                Kind::Pointer(pointer) => {
                    let ownership = way.ownership.max(pointer.ownership);
                    let way = Way { ownership, owner: at.addr(), ..way };
                    let (at, len) = if at.is_null() { (at, 0) } else { (pointer.follow)(at) };
                    Self { at, len, repr: pointer.target }.visit(way, each);
                }
            }
        }
    }
}

unsafe fn visit_fields(
    at: *mut u8,
    fields: &[Field],
    way: Way<'_>,
    each: &mut impl FnMut(Part<'_>),
) {
    for field in fields {
        let way =
            Way { policy: way.policy.max(field.policy), field: Some((field.name, &way)), ..way };
        // SAFETY: `at` is null, or a live value that has these fields.
        unsafe {
            if let Some(part) = field.of(at) {
                part.visit(way, each);
            }
        }
    }
}

impl Field {
    /// This field of the value at `whole`, unless it is skipped. It is null if that is.
    ///
    /// # Safety
    ///
    /// `whole` is null, or a live value that has the field.
    #[inline]
    pub(super) unsafe fn of(&self, whole: *mut u8) -> Option<Raw> {
        let repr = self.repr?;
        // SAFETY: the caller's.
        let at = unsafe {
            match self.offset {
                _ if whole.is_null() => whole,
                Offset::Fixed(offset) => whole.add(offset),
                Offset::Live(offset) => whole.add(offset(whole)),
            }
        };
        Some(Raw { at, len: 1, repr })
    }
}
