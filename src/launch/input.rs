//! A loop's captures, as raw pointers.
//!
//! No borrow is held: the user's own copy of the loop is what shows rustc that each may be read or
//! written here. Memory behind a `Vec`, `Box` or `&mut` is written through the pointer stored in
//! it. An array in the capture's own bytes needs the capture itself lent through `&mut`.

use crate::data::{DeepCopy, Parts, Raw};
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::types::Ty;
use crate::kernel::witness::{Call, Exclusive, Mode, Shared, Slot};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{BitOr, Index, IndexMut, Range};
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

/// An index that borrows a slice in the mode `M`, as `x[i].method()` does. Only indexing lets a
/// type, and not syntax, decide between `&` and `&mut`.
#[derive(Debug)]
pub struct Lend<M>(PhantomData<M>);

impl<R, D, M> Slot<Call<R, D, M>> {
    /// How the call that was noted borrows its receiver.
    pub fn mode(self) -> Lend<M> {
        Lend(PhantomData)
    }
}

impl<M: Mode> Lend<M> {
    /// The exclusive borrow that `closure` holds, if the mode is that and it is of a sized place.
    ///
    /// # Safety
    /// The closure captures one place, by reference, and mutably if the mode is `Exclusive`.
    #[inline]
    pub unsafe fn borrow_of<S, F: FnOnce(S)>(self, _: S, closure: F) -> Option<*mut u8> {
        let is_thin = size_of::<F>() == size_of::<*mut u8>();
        // SAFETY: a value with a pointer in it and no room for more is that pointer.
        (M::MUTATES && is_thin).then(|| unsafe { std::mem::transmute_copy(&closure) })
    }
}

impl<M> BitOr<Lend<M>> for Lend<Shared> {
    type Output = Lend<M>;

    fn bitor(self, other: Lend<M>) -> Lend<M> {
        other
    }
}

impl<M> BitOr<Lend<M>> for Lend<Exclusive> {
    type Output = Self;

    fn bitor(self, _: Lend<M>) -> Self {
        self
    }
}

/// A slice that was indexed with a [`Lend`].
#[derive(Debug)]
#[repr(transparent)]
pub struct Lent<M, T>(PhantomData<M>, [T]);

impl<M, T> Index<Lend<M>> for [T] {
    type Output = Lent<M, T>;

    fn index(&self, _: Lend<M>) -> &Lent<M, T> {
        // SAFETY: `Lent` is a transparent wrapper.
        unsafe { &*(ptr::from_ref(self) as *const Lent<M, T>) }
    }
}

impl<M, T> IndexMut<Lend<M>> for [T] {
    fn index_mut(&mut self, _: Lend<M>) -> &mut Lent<M, T> {
        // SAFETY: as above.
        unsafe { &mut *(ptr::from_mut(self) as *mut Lent<M, T>) }
    }
}

// Indexing looks no further than the first type that has any `Index`.
impl<M, T> Index<Lend<M>> for Vec<T> {
    type Output = Lent<M, T>;

    fn index(&self, lend: Lend<M>) -> &Lent<M, T> {
        &self.as_slice()[lend]
    }
}

impl<M, T> IndexMut<Lend<M>> for Vec<T> {
    fn index_mut(&mut self, lend: Lend<M>) -> &mut Lent<M, T> {
        &mut self.as_mut_slice()[lend]
    }
}

impl<T> Lent<Shared, T> {
    /// Nothing to write through.
    pub fn address(&self) -> Option<*mut u8> {
        None
    }
}

impl<T> Lent<Exclusive, T> {
    /// The address to write through.
    pub fn address(&mut self) -> Option<*mut u8> {
        Some(self.1.as_mut_ptr().cast())
    }
}
