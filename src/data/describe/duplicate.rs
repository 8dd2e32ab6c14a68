//! A deep copy of a value on the host, made from its description, so that it needs no `Clone`.

use super::DeepCopy;
use super::parts::Raw;
use super::pointer::Ownership;
use super::repr::{Field, Kind, Repr};
use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

/// Keeps two threads' copies off each other's cache lines.
const GAP: usize = 128;

/// Owns the memory of a copy. The copy is never dropped, so it must not be moved out of, and its
/// `Vec`s must not be resized. It shares skipped fields and what is behind a `&` with the original.
#[derive(Debug, Default)]
pub(crate) struct Duplicate {
    /// The bytes in use, and the layout of the allocation that they start. The value's own come
    /// first, unless there are none.
    blocks: Vec<(Range<*mut u8>, Layout)>,
}

impl Duplicate {
    /// Copies `value`, and gives the copy's address.
    ///
    /// # Safety
    ///
    /// The value is live.
    pub(crate) unsafe fn of(&mut self, value: Raw) -> *mut u8 {
        let (size, bytes) = match value.repr.kind {
            Kind::Slice(element) => (element.size, element.size * value.len),
            _ => (value.repr.size, value.repr.size),
        };
        if bytes == 0 {
            return value.at;
        }
        // A type's alignment divides both its size and its address.
        let alignment = (1 << (size | value.at.addr()).trailing_zeros()).max(GAP);
        let layout = Layout::from_size_align(bytes, alignment).expect("the original is as large");
        // SAFETY: the caller's.
        unsafe { self.allocated(value, bytes, layout) }
    }

    /// Copies `len` elements into a `Vec`, whose memory stays this one's.
    ///
    /// # Safety
    ///
    /// They are live `T`s.
    pub(super) unsafe fn vec<T: DeepCopy>(
        &mut self,
        (at, len): (*mut u8, usize),
    ) -> ManuallyDrop<Vec<T>> {
        let (mut copy, mut capacity) = (at, len);
        let bytes = len * size_of::<T>();
        if bytes > 0 {
            // A `Vec`'s memory has just its elements' alignment, so the gap follows them.
            capacity += GAP.div_ceil(size_of::<T>());
            let layout = Layout::array::<T>(capacity).expect("the original is about as large");
            // SAFETY: the caller's.
            copy = unsafe { self.allocated(Raw { at, len, repr: <[T]>::__REPR }, bytes, layout) };
        }
        // SAFETY: it takes no memory, or the global allocator gave it that of `capacity` elements.
        ManuallyDrop::new(unsafe { Vec::from_raw_parts(copy.cast(), len, capacity) })
    }

    /// The live value has so many `bytes`, which is not 0, and `layout` has room for it.
    unsafe fn allocated(&mut self, value: Raw, bytes: usize, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's.
        unsafe {
            let at = alloc::alloc(layout);
            if at.is_null() {
                alloc::handle_alloc_error(layout);
            }
            self.blocks.push((at..at.add(bytes), layout));
            ptr::copy_nonoverlapping(value.at, at, bytes);
            self.detach(Raw { at, ..value });
            at
        }
    }

    /// Points each pointer in a bitwise copy at a copy of its target.
    unsafe fn detach(&mut self, Raw { at, len, repr }: Raw) {
        // SAFETY: `repr` describes the value, which is a bitwise copy of a live one.
        unsafe {
            match &repr.kind {
                _ if !repr.is_deep => {}
                Kind::Tuple(fields) | Kind::Struct(_, fields) => self.detach_fields(at, fields),
                Kind::Enum(adt) => self.detach_fields(at, adt.variants[(adt.tag)(at)].fields),
                kind @ (Kind::Array(element, _) | Kind::Slice(element)) => {
                    for k in 0..if let Kind::Array(_, len) = kind { *len } else { len } {
                        self.detach(Raw { at: at.add(k * element.size), len: 1, repr: element });
                    }
                }
                Kind::Pointer(pointer) if pointer.ownership != Ownership::Shared => {
                    (pointer.detach)(at, self)
                }
                Kind::Pointer(_) | Kind::Scalar(_) => {}
            }
        }
    }

    unsafe fn detach_fields(&mut self, at: *mut u8, fields: &[Field]) {
        // SAFETY: the value at `at` has these fields.
        unsafe { fields.iter().filter_map(|field| field.of(at)).for_each(|part| self.detach(part)) }
    }

    /// Replaces the box or the reference at `at` with one to a copy of its target.
    ///
    /// # Safety
    ///
    /// It is part of a copy that this is making, and the rest describes its target.
    pub(super) unsafe fn repoint(
        &mut self,
        at: *mut u8,
        (target, len): (*mut u8, usize),
        repr: &'static Repr,
    ) {
        // SAFETY: a box or a reference has the layout of a raw pointer, and only a slice is unsized.
        unsafe {
            let copy = self.of(Raw { at: target, len, repr });
            match repr.kind {
                Kind::Slice(_) => {
                    at.cast::<*mut [u8]>().write(ptr::slice_from_raw_parts_mut(copy, len))
                }
                _ => at.cast::<*mut u8>().write(copy),
            }
        }
    }

    /// As [`repoint`](Self::repoint), for a `Vec<T>`.
    pub(super) unsafe fn repoint_vec<T: DeepCopy>(
        &mut self,
        at: *mut u8,
        target: (*mut u8, usize),
        _: &'static Repr,
    ) {
        // SAFETY: the caller's. A `ManuallyDrop` has the layout of what it holds.
        unsafe { at.cast::<ManuallyDrop<Vec<T>>>().write(self.vec(target)) }
    }

    /// All of the copy's bytes.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = Range<*mut u8>> {
        self.blocks.iter().map(|(bytes, _)| bytes.clone())
    }
}

impl Drop for Duplicate {
    fn drop(&mut self) {
        for (bytes, layout) in &self.blocks {
            // SAFETY: it was allocated so.
            unsafe { alloc::dealloc(bytes.start, *layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_vec_has_the_allocation_that_its_capacity_says() {
        let (rows, mut memory) = (vec![vec![1_u16, 2, 3], vec![]], Duplicate::default());
        // SAFETY: the rows are borrowed, and the memory outlives the copy.
        let copy = unsafe { &*memory.of(Raw::new(&rows)).cast::<Vec<Vec<u16>>>() };
        assert_eq!(*copy, rows);
        let layouts: Vec<_> = memory.blocks[1..].iter().map(|block| Ok(block.1)).collect();
        let outer = Layout::array::<Vec<u16>>(copy.capacity());
        assert_eq!(layouts, [outer, Layout::array::<u16>(copy[0].capacity())]);
        assert_eq!(copy[1].capacity(), 0);
    }
}
