//! Present arrays of plain numbers, which foreign code and device copies can take as they lie.

use super::describe::parts::Raw;
use super::present::{self, ColumnSet, Hit, Intent};
use super::report::{self, Name};
use super::{DeepCopy, Resident, Seq};
use crate::device::{Device, Part};
use crate::error::{Error, ErrorKind, Line, Result};

mod sealed {
    pub trait Sealed {}
}

/// A primitive integer of up to 64 bits, a float or, with the feature `num-complex`, a complex float.
pub trait Number: DeepCopy + Copy + Default + sealed::Sealed + 'static {}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl sealed::Sealed for $ty {}
        impl Number for $ty {}
    )*};
}

numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);
#[cfg(feature = "num-complex")]
numbers!(num_complex::Complex32 num_complex::Complex64);

/// A slice, an array or a `Vec` of [`Number`]s, or a reference to or a [`Resident`] of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of plain numbers",
    note = "give a slice of integers or floats; `as_flattened` makes one of nested arrays"
)]
pub trait Numbers: sealed::Sealed {
    /// The type of its elements.
    type Number: Number;

    #[doc(hidden)]
    fn __numbers(&self) -> &[Self::Number];
}

/// [`Numbers`] that a `&mut` to it may write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array of plain numbers that can be written"
)]
pub trait NumbersMut: Numbers {
    #[doc(hidden)]
    fn __numbers_mut(&mut self) -> &mut [Self::Number];
}

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: Number, $($generics)*> sealed::Sealed for $ty {}
        impl<T: Number, $($generics)*> NumbersMut for $ty {
            fn __numbers_mut(&mut self) -> &mut [T] {
                &mut self[..]
            }
        }

        impl<T: Number, $($generics)*> Numbers for $ty {
            type Number = T;

            fn __numbers(&self) -> &[T] {
                &self[..]
            }
        }
    )*};
}

containers! { [] [T]; [] Vec<T>; [const N: usize] [T; N]; }

containers! { [] Box<[T]>; [] Resident<Vec<T>>; [] Resident<Box<[T]>>; [const N: usize] Resident<[T; N]>; }

macro_rules! references {
    ($($ty:ty),*) => {$(
        impl<A: Numbers + ?Sized> sealed::Sealed for $ty {}
        impl<A: Numbers + ?Sized> Numbers for $ty {
            type Number = A::Number;

            fn __numbers(&self) -> &[A::Number] {
                A::__numbers(self)
            }
        }
    )*};
}

references!(&A, &mut A);

impl<A: NumbersMut + ?Sized> NumbersMut for &mut A {
    fn __numbers_mut(&mut self) -> &mut [A::Number] {
        A::__numbers_mut(self)
    }
}

/// An array that is wanted on a device. It is only a key.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub(super) seq: Seq,
    name: Name,
    writes: bool,
}

impl Wanted {
    /// If it `writes`, the caller has the array exclusively for as long as it uses this.
    pub(crate) fn new<A: Numbers + ?Sized>(array: &A, writes: bool, line: Line) -> Self {
        let value = Raw::new(array.__numbers());
        // SAFETY: the slice is borrowed.
        let seq = unsafe { value.target().0 };
        Self { seq, name: Name::new(None, value.repr, line), writes }
    }

    /// `None` if it is empty.
    pub(crate) fn find(self, device: &Device) -> Result<Option<Found>> {
        if self.seq.is_void() {
            return Ok(None);
        }
        let intent = if self.writes { Intent::Write } else { Intent::Require };
        match present::find(device, self.seq, intent) {
            Ok(Some(hit)) => Ok(Some(Found { wanted: self, hit })),
            Ok(None) => {
                let help = "hold it in a data region or an `acc::Resident`";
                Err(report::not_present(&self.name.member(""), device, help))
            }
            Err(conflict) => Err(report::conflict(&self.name.member(""), device, conflict)),
        }
    }
}

/// A present array. While this lives, it stays where it is.
pub(crate) struct Found {
    wanted: Wanted,
    pub(super) hit: Hit,
}

impl Found {
    /// Where it is in its buffer. `None` on the host, or if it has gaps.
    pub(super) fn contiguous(&self) -> Option<Part<'_>> {
        let (Hit { placement, view, .. }, Wanted { seq, writes, .. }) = (&self.hit, self.wanted);
        let (buffer, offset) = (placement.buffer()?, placement.offset_of(view)?);
        Some(Part { buffer, offset, len: seq.addresses().len(), writes })
    }

    /// The same, on a device with buffers, where gaps are an error.
    pub(crate) fn part(&self) -> Result<Part<'_>> {
        self.contiguous().ok_or_else(|| {
            let (name, mapping) = (self.wanted.name, &self.hit.mapping);
            let what = format!(
                "{name} is not contiguous on {}: it is interleaved with the same member of the \
                 other elements of {}, mapped at {}",
                mapping.device, mapping.name, mapping.name.line
            );
            Error::new(ErrorKind::Unsupported, what)
                .help("keep such data in one flat array, or `acc::copy_present` it to one")
        })
    }

    /// To be kept for as long as the user's code runs beside this.
    pub(crate) fn lend(&self) -> impl Drop {
        self.hit.mapping.lend()
    }

    /// On the check device, marks what the host has changed, and refuses to read that.
    ///
    /// # Safety
    ///
    /// The array is still borrowed.
    pub(super) unsafe fn audit(&self) -> Result<()> {
        // SAFETY: the caller's.
        unsafe {
            self.hit.placement.compare(&self.hit.view, self.wanted.seq);
            if self.wanted.writes { Ok(()) } else { self.hit.audit_source(self.wanted.seq) }
        }
    }

    /// Says that the device's values are about to be the newer ones, if it is wanted for writing.
    pub(crate) fn note_write(&self) {
        if self.wanted.writes {
            let (Hit { mapping, view, .. }, mut stored) = (&self.hit, ColumnSet::default());
            stored.insert(0);
            mapping.make_writable();
            mapping.note_stores(stored, view.columns().start);
            mapping.note_write(self.wanted.seq, false);
        }
    }
}
