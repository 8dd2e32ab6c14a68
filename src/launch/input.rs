//! A loop's captures, as raw pointers.
//!
//! No borrow is held: the user's own copy of the loop is what shows rustc that each may be read or
//! written here. Memory behind a `Vec`, `Box` or `&mut` is written through the pointer stored in
//! it. An array in the capture's own bytes needs the capture itself lent through `&mut`.

use crate::data::{DeepCopy, Parts, Raw};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::types::Ty;
use std::ops::Range;
use std::ptr;

/// `&mut x`, or `&mut *x` if `x` is a mutable reference, whose variable need not be `mut`.
pub trait Reborrow {
    /// Method lookup makes the choice.
    #[inline]
    fn __acc_reborrow(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// One capture.
#[derive(Debug)]
pub struct Input<T> {
    at: *mut T,
    /// Whether its own bytes may be written.
    lent: bool,
    /// The address of an exclusive borrow that was not of its own bytes.
    borrowed: Option<usize>,
}

impl<T> Input<T> {
    /// Takes the address of a place.
    #[inline]
    pub fn new(place: &T) -> Self {
        Self { at: ptr::from_ref(place).cast_mut(), lent: false, borrowed: None }
    }

    /// Takes the right to write from `borrow`, if that is of the capture's own bytes.
    #[inline]
    pub fn lent<U: ?Sized>(self, borrow: &mut U) -> Self {
        self.lent_if(Some(ptr::from_mut(borrow).cast()))
    }

    /// As `lent`, for a borrow that may have been shared.
    #[inline]
    pub fn lent_if(self, borrow: Option<*mut u8>) -> Self {
        match borrow {
            Some(at) if at.addr() == self.at.addr() => Self { at: at.cast(), lent: true, ..self },
            _ => Self { borrowed: borrow.map(|at| at.addr()), ..self },
        }
    }

    /// Takes the address of the place once every capture is borrowed, since a user's `DerefMut`
    /// may move it each time.
    #[inline]
    pub fn again(self, place: *const T) -> Self {
        match self.lent {
            true if place.addr() == self.at.addr() => self,
            true => Self { at: place.cast_mut(), lent: false, borrowed: Some(self.at.addr()) },
            false => Self { at: place.cast_mut(), ..self },
        }
    }

    /// The place.
    #[inline]
    pub fn pointer(&self) -> *mut T {
        self.at
    }

    /// Forgets the type.
    #[inline]
    pub fn erase(&self) -> Captured
    where
        T: DeepCopy,
    {
        Captured { lent: self.lent, borrowed: self.borrowed, ..Captured::at(self.at) }
    }
}

/// A capture of any type.
#[derive(Debug)]
pub struct Captured {
    pub(super) place: Raw,
    lent: bool,
    borrowed: Option<usize>,
    pub(super) privacy: Option<Privacy>,
    pub(super) ty: fn() -> Ty,
    parts: unsafe fn(*mut u8, &mut Parts),
}

/// What a `private` or `firstprivate` clause makes of a capture.
#[derive(Clone, Copy, Debug)]
pub(super) struct Privacy {
    pub(super) first: bool,
    /// Whether the host's copy of the body may write it.
    pub(super) copied: bool,
}

impl Captured {
    /// Says that iterations have their own copies, and whether by `firstprivate`.
    #[inline]
    pub fn private(self, first: bool, copied: bool) -> Self {
        Self { privacy: Some(Privacy { first, copied }), ..self }
    }

    /// A capture that is only read.
    #[inline]
    pub fn shared<T: DeepCopy>(place: &T) -> Self {
        Self::at(place)
    }

    #[inline]
    fn at<T: DeepCopy>(at: *const T) -> Self {
        // SAFETY: the caller of `parts` passes this capture's own address, while it is live.
        let parts = |at: *mut u8, out: &mut Parts| unsafe { T::__parts(at.cast::<T>(), out) };
        Self { place: Raw::new(at), lent: false, borrowed: None, privacy: None, ty: T::__ty, parts }
    }

    /// # Safety
    /// The place is live.
    pub(super) unsafe fn parts(&self, out: &mut Parts) {
        // SAFETY: the caller's.
        unsafe { (self.parts)(self.place.at, out) }
    }

    /// Refuses a place that is one thing when it is read and another when it is written.
    ///
    /// # Safety
    /// The place is live.
    pub(super) unsafe fn check_borrow(&self) -> Result<()> {
        // SAFETY: the caller's.
        if self.borrowed.is_none_or(|address| unsafe { self.place.leads_to(address) }) {
            return Ok(());
        }
        let what =
            "this loop writes through a type whose `Deref` and `DerefMut` give different data";
        Err(Error::new(ErrorKind::Unsupported, what)
            .help("borrow it before the loop, as in `let x = &mut *x;`"))
    }

    pub(super) fn is_lent(&self) -> bool {
        self.lent
    }

    /// The addresses that must not be written through this capture.
    pub(super) fn read_only(&self) -> Range<usize> {
        let Raw { at, repr, .. } = self.place;
        at.addr()..at.addr() + if self.lent { 0 } else { repr.size }
    }
}
