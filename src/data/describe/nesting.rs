//! Whether one place is a part of what a sequence owns, which only a user's `Deref` can hide.
//!
//! A launch asks this of every capture, so the types decide how far it looks. Such a capture is a
//! field, and most elements have no field of its type behind a pointer.

use super::parts::{Part, Raw, Seq, Way};
use super::pointer::Ownership;
use super::repr::{Field, Kind, Repr};
use std::ops::Range;

/// Whether some address is in both.
pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Seq {
    /// Whether `field` lies in the elements, or is a field of something that they own.
    ///
    /// # Safety
    ///
    /// Both are live.
    pub(crate) unsafe fn owns(&self, field: Raw) -> bool {
        let is_self =
            |own: &Self| own.addresses() == self.addresses() && own.element.is(self.element);
        // SAFETY: the caller's.
        unsafe { self.covers(field) && !field.sequences().iter().any(|own| is_self(&own.seq)) }
    }

    /// As `owns`, or `field` is this very array, or a struct that starts with it.
    ///
    /// # Safety
    ///
    /// The sequence is live.
    unsafe fn covers(&self, field: Raw) -> bool {
        if field.repr.size == 0 || self.is_void() {
            return false;
        }
        let element = |k| Raw { at: self.slice(k..k + 1).start, len: 1, repr: self.element };
        self.addresses().contains(&field.at.addr())
            || (may_point_to(self.element, field.repr, false)
                // SAFETY: the caller's.
                && (0..self.len).any(|k| unsafe { points_to(element(k), field) }))
    }
}

impl Raw {
    /// Whether any of the value's parts is, or owns, some of the numbers of the variable `field`.
    ///
    /// # Safety
    ///
    /// Both are live.
    pub(crate) unsafe fn reaches(self, field: Self) -> bool {
        // SAFETY: the caller's.
        let numbers = unsafe { field.target() }.0.addresses();
        let meets = |seq: Seq| !seq.start.is_null() && overlap(&seq.addresses(), &numbers);
        let mut found = false;
        // SAFETY: the caller's.
        unsafe {
            self.visit(Way::START, &mut |part| {
                found |= match part {
                    Part::Scalar(_, Raw { at, repr, .. }) => {
                        meets(Seq { start: at, len: 1, element: repr })
                    }
                    Part::Sequence(seq, _) => meets(seq) || seq.element.is_deep && seq.owns(field),
                }
            });
        }
        found
    }
}

/// Whether a value may own a field of the type `wanted` behind a pointer, given whether it is
/// behind one itself.
fn may_point_to(repr: &Repr, wanted: &Repr, is_behind: bool) -> bool {
    let any = |fields: &[Field]| {
        let mut types = fields.iter().filter_map(|field| field.repr);
        types.any(|ty| (is_behind && ty.is(wanted)) || may_point_to(ty, wanted, is_behind))
    };
    match &repr.kind {
        Kind::Scalar(_) => false,
        Kind::Tuple(fields) | Kind::Struct(_, fields) => any(fields),
        Kind::Enum(adt) => adt.variants.iter().any(|variant| any(variant.fields)),
        Kind::Array(element, _) | Kind::Slice(element) => may_point_to(element, wanted, is_behind),
        Kind::Pointer(pointer) => {
            pointer.ownership != Ownership::Shared && may_point_to(pointer.target, wanted, true)
        }
    }
}

/// Whether `field` lies behind one of the live value's pointers. Nothing is written through a `&`.
unsafe fn points_to(value @ Raw { at, repr, .. }: Raw, field: Raw) -> bool {
    // SAFETY: `repr` describes the value, and so each of its parts.
    unsafe {
        let any = |fields: &[Field]| {
            let mut parts = fields.iter().filter_map(|part| part.of(at));
            parts.any(|part| part.repr.is_deep && points_to(part, field))
        };
        match &repr.kind {
            Kind::Tuple(fields) | Kind::Struct(_, fields) => any(fields),
            Kind::Enum(adt) => any(adt.variants[(adt.tag)(at)].fields),
            Kind::Array(..) | Kind::Slice(_) => value.target().0.covers(field),
            Kind::Pointer(pointer) if pointer.ownership != Ownership::Shared => {
                let (at, len) = (pointer.follow)(at);
                let repr = pointer.target;
                let target = match repr.kind {
                    Kind::Slice(element) => Seq { start: at, len, element },
                    _ => Seq { start: at, len: 1, element: repr },
                };
                target.covers(field)
            }
            Kind::Pointer(_) | Kind::Scalar(_) => false,
        }
    }
}
