//! Loads and stores under an `independent` that has no proof. Numbers are moved atomically, so a
//! wrong word is no data race. Anything else is used in place, and the proof must keep it apart.

use super::elements::{Container, at};
use crate::data::DeepCopy;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering};

/// Stands in for a place until the end of the statement. A number is a copy, stored back if it was
/// borrowed mutably.
#[derive(Debug)]
pub struct Relaxed<T: DeepCopy + ?Sized> {
    place: *mut T,
    /// Starts with the number's bytes.
    copy: [u64; 2],
    changed: bool,
}

/// Evaluates `$code` for each part `$k` of the number at `$place`, with `$cell` as the atomic integer
/// there and `$bits` as its integer.
macro_rules! by_size {
    ($place:expr, $k:ident: $cell:ident of $bits:ident => $code:expr) => {
        by_size!($place, $k, $cell, $bits, $code, 1 u8 AtomicU8, 2 u16 AtomicU16, 4 u32 AtomicU32, 8 u64 AtomicU64)
    };
    ($place:expr, $k:ident, $cell:ident, $bits:ident, $code:expr, $($size:literal $int:ident $atomic:ident),*) => {
        match Self::BYTES {
            $($size => for $k in 0..Self::PARTS {
                type $bits = $int;
                let $cell = &*$place.cast::<$atomic>().add($k);
                $code
            },)*
            _ => {}
        }
    };
}

impl<T: DeepCopy + ?Sized> Relaxed<T> {
    /// The size of a scalar or a complex number's part that the host can move atomically, and otherwise 0.
    const BYTES: usize = match (T::__SCALAR, T::__COMPLEX) {
        (Some(ty), _) | (_, Some(ty)) if ty.bytes() <= 8 => ty.bytes(),
        _ => 0,
    };

    /// How many of those it has.
    const PARTS: usize = if T::__COMPLEX.is_some() { 2 } else { 1 };

    /// For a place that is about to be assigned.
    ///
    /// # Safety
    /// The place is live while the result is, and writable if that is borrowed mutably. Other
    /// threads use a number there only atomically, and anything else as a reference would allow.
    #[inline]
    pub unsafe fn blank(place: *const T) -> Self {
        Self { place: place.cast_mut(), copy: [0; 2], changed: false }
    }

    /// For a place that is read.
    ///
    /// # Safety
    /// As for [`Self::blank`].
    #[inline]
    pub unsafe fn load(place: *const T) -> Self {
        let mut bytes = [0_u64; 2];
        let copy = &raw mut bytes;
        // SAFETY: the caller's. A scalar has the size and the alignment of its atomic integer.
        unsafe {
            by_size!(place, k: cell of Bits => copy.cast::<Bits>().add(k).write(cell.load(Ordering::Relaxed)))
        }
        Self { place: place.cast_mut(), copy: bytes, changed: false }
    }

    /// The copy of a number, or else the place. A number may only be read through it.
    #[inline]
    pub fn place(&self) -> *mut T {
        self.choose((&raw const self.copy).cast_mut())
    }

    #[inline]
    fn choose(&self, copy: *mut [u64; 2]) -> *mut T {
        // SAFETY: a pointer to a number is thin.
        if Self::BYTES == 0 { self.place } else { unsafe { std::mem::transmute_copy(&copy) } }
    }
}

impl<T: DeepCopy + ?Sized> Deref for Relaxed<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `blank`'s. Each scalar in the copy is one that was stored, or zero, which every scalar has.
        unsafe { &*self.place() }
    }
}

impl<T: DeepCopy + ?Sized> DerefMut for Relaxed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.changed = true;
        let copy = &raw mut self.copy;
        // SAFETY: as above.
        unsafe { &mut *self.choose(copy) }
    }
}

impl<T: DeepCopy + ?Sized> Drop for Relaxed<T> {
    #[inline]
    fn drop(&mut self) {
        let copy = &raw const self.copy;
        if self.changed {
            // SAFETY: as in `load`.
            unsafe {
                by_size!(self.place, k: cell of Bits => cell.store(copy.cast::<Bits>().add(k).read(), Ordering::Relaxed))
            }
        }
    }
}

/// The receiver of `swap`. Any type but a container's is borrowed as usual.
#[derive(Debug)]
pub struct Swapped<T: ?Sized>(*mut T);

impl<T: ?Sized> Swapped<T> {
    /// Wraps a place.
    ///
    /// # Safety
    /// What [`Relaxed::blank`] asks holds of the two elements that are swapped, or of the whole of
    /// a place that is no container.
    #[inline]
    pub unsafe fn new(place: *mut T) -> Self {
        Self(place)
    }
}

impl<C: Container<Element: DeepCopy> + ?Sized> Swapped<C> {
    /// The slice method.
    #[inline]
    #[track_caller]
    pub fn swap(self, a: usize, b: usize) {
        // SAFETY: `new`'s. The elements are borrowed together only if they are two.
        unsafe {
            let slice = C::elements(self.0);
            let (a, b) = (at(slice, a, false), at(slice, b, false));
            if a != b {
                std::mem::swap(&mut *Relaxed::load(a), &mut *Relaxed::load(b));
            }
        }
    }
}

impl<T: ?Sized> Deref for Swapped<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `new`'s. The proof counts this borrow, as it does any receiver's.
        unsafe { &*self.0 }
    }
}

impl<T: ?Sized> DerefMut for Swapped<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { &mut *self.0 }
    }
}
