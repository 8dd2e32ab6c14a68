//! What a type's own bytes hold: which numbers, and which other types.

use super::repr::{Field, Kind, Repr};
use crate::kernel::complex;
use crate::kernel::scalar::Scalar;

impl Repr {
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
}
