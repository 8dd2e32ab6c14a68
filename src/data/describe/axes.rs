//! Finds the `ndarray` arrays in a value, and reads their shapes.
//!
//! To the rest of the data layer such an array is a pointer to a slice: its memory, from the lowest
//! address. One that is not contiguous has no such slice, and points to an empty one. So every way
//! in refuses it first.

use super::parts::{Raw, Seq};
use super::pointer::Pointer;
use super::repr::{Field, Kind, Offset, Repr, Variant};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::arrangement::Order;
use smallvec::SmallVec;

/// What an array has besides its slice.
#[derive(Debug)]
pub(crate) struct Axes {
    pub(crate) rank: usize,
    /// Where the live array at an address keeps its shape and its strides.
    pub(crate) find: unsafe fn(*const u8) -> (*const usize, *const isize),
    /// Whether so many live arrays, a stride apart from an address on, have one shape and the same
    /// strides. A launch asks it of every member, which is too many for a call each.
    pub(crate) all_alike: unsafe fn(*const u8, usize, usize) -> bool,
}

impl Kind {
    /// See `Repr::ndarrays`.
    pub(super) const fn ndarrays(&self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            Self::Tuple(fields) | Self::Struct(_, fields) => in_fields(fields),
            Self::Enum(adt) => in_variants(adt.variants),
            Self::Array(element, _) | Self::Slice(element) => element.ndarrays,
            Self::Pointer(pointer) => pointer.axes.is_some() as usize + pointer.target.ndarrays,
        }
    }
}

const fn in_fields(mut fields: &[Field]) -> usize {
    let mut count = 0;
    while let [field, rest @ ..] = fields {
        if let Some(repr) = field.repr {
            count += repr.ndarrays;
        }
        fields = rest;
    }
    count
}

const fn in_variants(mut variants: &[Variant]) -> usize {
    let mut count = 0;
    while let [variant, rest @ ..] = variants {
        (count, variants) = (count + in_fields(variant.fields), rest);
    }
    count
}

/// One array in a value.
pub(crate) struct NdArray<'a> {
    /// Which of the type's arrays it is, in depth-first order.
    pub(crate) number: usize,
    /// Its position in each sequence above it.
    pub(crate) indices: &'a [usize],
    pub(crate) shape: &'a [usize],
    pub(crate) strides: &'a [isize],
}

impl NdArray<'_> {
    /// Its order, or else the end of a message.
    #[inline]
    pub(crate) fn order(&self) -> Result<Order, Refusal> {
        let Self { number, shape, strides, .. } = *self;
        Order::of(shape, strides).ok_or_else(|| Refusal {
            number,
            path: String::new(),
            layout: format!("the shape {shape:?} and the strides {strides:?}"),
        })
    }
}

/// An array that is not contiguous.
pub(crate) struct Refusal {
    pub(crate) number: usize,
    /// The way to it, such as `[3].u`.
    pub(crate) path: String,
    layout: String,
}

impl Refusal {
    pub(crate) fn about(&self, subject: &str) -> Error {
        let what = format!("{subject} is not contiguous in memory: it has {}", self.layout);
        Error::new(ErrorKind::Unsupported, what).help(
            "use the whole array and index the part that you need, or make a contiguous copy with \
             `as_standard_layout().into_owned()`",
        )
    }

    fn below(self, step: impl std::fmt::Display) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

/// Visits the arrays of one value after another, and numbers them throughout.
pub(crate) struct Walk<F> {
    next: usize,
    indices: SmallVec<[usize; 4]>,
    /// Whether the first and the last element may stand for a sequence whose arrays are all alike.
    may_skip: bool,
    visit: F,
}

impl<F: FnMut(&NdArray<'_>) -> Result<(), Refusal>> Walk<F> {
    pub(crate) fn new(may_skip: bool, visit: F) -> Self {
        Self { next: 0, indices: SmallVec::new(), may_skip, visit }
    }

    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn value(&mut self, value: Raw) -> Result<(), Refusal> {
        let (Raw { at, repr, .. }, end) = (value, self.next + value.repr.ndarrays);
        // SAFETY: `repr` describes the value, and so each of its parts.
        unsafe {
            match &repr.kind {
                _ if repr.ndarrays == 0 => {}
                Kind::Scalar(_) => {}
                Kind::Tuple(fields) | Kind::Struct(_, fields) => self.fields(at, fields)?,
                Kind::Enum(adt) => {
                    let (before, rest) = adt.variants.split_at((adt.tag)(at));
                    self.next += in_variants(before);
                    self.fields(at, rest[0].fields)?;
                }
                Kind::Array(..) | Kind::Slice(_) => self.elements(value.target().0)?,
                Kind::Pointer(pointer) => {
                    if let Some(Axes { rank, find, .. }) = pointer.axes {
                        let (shape, strides) = find(at);
                        (self.visit)(&NdArray {
                            number: self.next,
                            indices: &self.indices,
                            shape: std::slice::from_raw_parts(shape, rank),
                            strides: std::slice::from_raw_parts(strides, rank),
                        })?;
                        self.next += 1;
                    }
                    if pointer.target.ndarrays > 0 {
                        let (at, len) = (pointer.follow)(at);
                        self.value(Raw { at, len, repr: pointer.target })?;
                    }
                }
            }
        }
        self.next = end;
        Ok(())
    }

    /// # Safety
    ///
    /// The sequence is live.
    pub(crate) unsafe fn elements(&mut self, seq: Seq) -> Result<(), Refusal> {
        let (first, repr) = (self.next, seq.element);
        // SAFETY: the caller's.
        let skips = self.may_skip && seq.len > 2 && unsafe { all_alike(repr, seq.start, seq) };
        let step = if skips { seq.len - 1 } else { 1 };
        for k in (0..if repr.ndarrays > 0 { seq.len } else { 0 }).step_by(step) {
            self.next = first;
            self.indices.push(k);
            // SAFETY: the caller's.
            unsafe { self.value(Raw { at: seq.start.add(k * repr.size), len: 1, repr }) }
                .map_err(|refusal| refusal.below(format_args!("[{k}]")))?;
            self.indices.pop();
        }
        self.next = first + repr.ndarrays;
        Ok(())
    }

    unsafe fn fields(&mut self, at: *mut u8, fields: &[Field]) -> Result<(), Refusal> {
        for field in fields.iter().filter(|field| field.repr.is_some_and(|repr| repr.ndarrays > 0))
        {
            // SAFETY: the value at `at` has these fields.
            unsafe { field.of(at).map_or(Ok(()), |part| self.value(part)) }
                .map_err(|refusal| refusal.below(format_args!(".{}", field.name)))?;
        }
        Ok(())
    }
}

/// Whether the arrays in a part of each element of `seq` are like the first's, which is at `first`.
/// It looks only at those that have a fixed offset.
unsafe fn all_alike(part: &Repr, first: *const u8, seq: Seq) -> bool {
    // SAFETY: every element has the part at the same offset.
    unsafe {
        match &part.kind {
            _ if part.ndarrays == 0 => true,
            Kind::Tuple(fields) | Kind::Struct(_, fields) => {
                fields.iter().all(|field| match (field.repr, field.offset) {
                    (Some(repr), Offset::Fixed(offset)) => all_alike(repr, first.add(offset), seq),
                    (repr, _) => repr.is_none(),
                })
            }
            Kind::Pointer(Pointer { axes: Some(axes), .. }) if part.ndarrays == 1 => {
                (axes.all_alike)(first, seq.element.size, seq.len)
            }
            _ => false,
        }
    }
}

impl Raw {
    /// Finds the first array in the value that is not contiguous.
    ///
    /// # Safety
    ///
    /// The value is live.
    #[inline]
    pub(crate) unsafe fn check_contiguous(self) -> Result<(), Refusal> {
        if self.repr.ndarrays == 0 {
            return Ok(());
        }
        // SAFETY: the caller's.
        unsafe { Walk::new(true, |array: &NdArray<'_>| array.order().map(drop)).value(self) }
    }
}
