//! A thread's own copy of a capture that is only read.

use std::mem::MaybeUninit;
use std::ptr;

/// `place`, or a bitwise copy of it if it is small. The optimiser can keep a copy's numbers and
/// pointers in registers, since it sees that no store reaches them.
///
/// # Safety
/// `T` has no interior mutability that is used while the result is.
#[inline]
pub unsafe fn hoist<'a, T>(place: &'a T, scratch: &'a mut Scratch) -> &'a T {
    if const { size_of::<T>() > size_of::<Scratch>() || align_of::<T>() > align_of::<Scratch>() } {
        return place;
    }
    let copy = ptr::from_mut(scratch).cast();
    // SAFETY: the scratch has room, and its copy is only read and never dropped.
    unsafe {
        ptr::copy_nonoverlapping(place, copy, 1);
        &*copy
    }
}

/// Room for [`hoist`].
#[derive(Debug)]
pub struct Scratch(
    #[expect(dead_code, reason = "it is used through a cast")] MaybeUninit<[u128; 8]>,
);

impl Scratch {
    /// Empty room.
    pub const NEW: Self = Self(MaybeUninit::uninit());
}
