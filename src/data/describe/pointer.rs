//! The description of a type that leads to memory elsewhere.

use super::axes::Axes;
use super::duplicate::Duplicate;
use super::repr::Repr;

/// Reads the live pointer at an address: where its target is, and the target's `__len`.
pub(crate) type Follow = unsafe fn(*const u8) -> (*mut u8, usize);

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
