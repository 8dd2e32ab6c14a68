//! Data with an unstructured lifetime on a device.

use super::DeepCopy;
use super::describe::duplicate::Duplicate;
use super::describe::parts::Raw;
use super::describe::pointer::{Ownership, Pointer, Points};
use super::describe::repr::{Kind, Repr};
use super::describe::unwrap::{Itself, Unwrap};
use super::exit::Exit;
use super::present::{Access, Ending};
use super::scope::{Clause, Scope};
use crate::device::current_device;
use crate::error::{Error, ErrorKind, Line};
use crate::observe::What;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{Location, UnwindSafe};
use std::ptr::NonNull;

type Target<T> = <<T as DeepCopy>::__Unwrap as Unwrap<T>>::Target;

/// Copies `value` to the current device, where it stays for as long as the handle lives.
///
/// ```
/// let mut rho = acc::enter_data_copyin(vec![1.0; 100])?;
/// rho[0] = 2.0;
/// acc::update_device(&rho[..1])?;
/// let rho: Vec<f64> = rho.exit_copyout()?;
/// assert_eq!(rho[0], 2.0);
/// # Ok::<(), acc::Error>(())
/// ```
#[track_caller]
pub fn enter_data_copyin<T: DeepCopy>(value: T) -> Result<Resident<T>, ResidentError<T>> {
    Resident::enter(value, Clause::CopyIn, Location::caller().into())
}

/// Makes room for `value` on the current device, for as long as the handle lives.
///
/// ```
/// let scratch = acc::enter_data_create(vec![0_u32; 100])?;
/// assert!(acc::is_present(&scratch));
/// let scratch = scratch.exit_delete()?;
/// assert!(!acc::is_present(&scratch));
/// # Ok::<(), acc::Error>(())
/// ```
#[track_caller]
pub fn enter_data_create<T: DeepCopy>(value: T) -> Result<Resident<T>, ResidentError<T>> {
    Resident::enter(value, Clause::Create, Location::caller().into())
}

/// Owns a value and its copy on a device. See [`enter_data_copyin`].
///
/// It dereferences to the host's copy: to `[T]` for a `Vec<T>`, and otherwise to the value.
/// Dropping it deletes the device's copy. Unless a panic is unwinding already, that raises the fault
/// of a loop that nothing has waited for yet.
///
/// ```
/// struct Solver {
///     u: acc::Resident<Vec<f64>>,
/// }
///
/// let mut solver = Solver { u: acc::enter_data_copyin(vec![1.0; 100])? };
/// for _ in 0..3 {
///     acc::parallel_loop!(for i in 0..100 { solver.u[i] *= 2.0; })?;
/// }
/// assert_eq!(solver.u.exit_copyout()?, [8.0; 100]);
/// # acc::Result::Ok(())
/// ```
pub struct Resident<T> {
    /// A `Box`, so that arrays in the value keep their addresses when the handle moves. It is raw
    /// because a loop writes through it while it has only the handle's address.
    value: NonNull<T>,
    /// `T`'s, for `drop`, which cannot ask for a bound that the type does not have.
    repr: &'static Repr,
    scope: Box<Scope>,
}

// SAFETY: it owns its value as a `Box` does, and a scope is `Send` and `Sync`.
unsafe impl<T: Send> Send for Resident<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync> Sync for Resident<T> {}
impl<T: UnwindSafe> UnwindSafe for Resident<T> {}

impl<T: DeepCopy> Resident<T> {
    fn enter(value: T, clause: Clause, line: Line) -> Result<Self, ResidentError<T>> {
        let scope = match current_device() {
            Ok(device) => Box::new(Scope::new(&device)),
            Err(error) => {
                return Err(ResidentError { error: error.at(line), value: Box::new(value) });
            }
        };
        let _span =
            tracing::debug_span!(target: "acc", "enter data", device = %scope.device, %line)
                .entered();
        let _call = scope.device.call(What::EnterData, line);
        let mut resident =
            Self { value: Box::leak(Box::new(value)).into(), repr: T::__REPR, scope };
        let raw = resident.raw();
        // SAFETY: the handle owns the value.
        match unsafe { resident.scope.enter(clause, Access::Writable, None, raw, line) } {
            Ok(()) => Ok(resident),
            Err(error) => Err(ResidentError { error, value: resident.into_value() }),
        }
    }

    /// Copies the value back, deletes it from the device, and returns it.
    ///
    /// # Errors
    ///
    /// If a member was reallocated, or a transfer fails. The value is unmapped all the same.
    ///
    /// # Panics
    ///
    /// With the fault of a loop that nothing has waited for yet.
    #[track_caller]
    pub fn exit_copyout(self) -> Result<T, ResidentError<T>> {
        self.exit(Clause::CopyOut, Location::caller().into())
    }

    /// Deletes the value from the device, and returns it as the host has it. It fails and panics
    /// as [`exit_copyout`](Self::exit_copyout) does.
    #[track_caller]
    pub fn exit_delete(self) -> Result<T, ResidentError<T>> {
        self.exit(Clause::Create, Location::caller().into())
    }

    fn exit(mut self, clause: Clause, line: Line) -> Result<T, ResidentError<T>> {
        let (raw, scope) = (self.raw(), &mut *self.scope);
        let _span = tracing::debug_span!(target: "acc", "exit data", device = %scope.device, %line)
            .entered();
        let _call = scope.device.call(What::ExitData, line);
        (scope.variables[0].0, scope.variables[0].1.line) = (clause, line);
        let mut exit = Exit::new(Ending::Normal);
        exit.look(scope);
        // SAFETY: the handle owns the value.
        unsafe { exit.settle(scope, raw) };
        match exit.finish(scope) {
            Ok(()) => Ok(*self.into_value()),
            Err(error) => Err(ResidentError { error: error.at(line), value: self.into_value() }),
        }
    }

    /// Unmaps whatever is still held.
    fn into_value(self) -> Box<T> {
        let this = ManuallyDrop::new(self);
        // SAFETY: each field is moved out once, and the value came from a box.
        unsafe {
            drop(std::ptr::read(&this.scope));
            Box::from_raw(this.value.as_ptr())
        }
    }
}

impl<T> Resident<T> {
    fn raw(&self) -> Raw {
        Raw { at: self.value.as_ptr().cast(), len: 1, repr: self.repr }
    }
}

impl<T> Drop for Resident<T> {
    fn drop(&mut self) {
        // SAFETY: the value came from a box, and the handle is not used again.
        let mut value = unsafe { Box::from_raw(self.value.as_ptr()) };
        let raw = Raw { at: (&raw mut *value).cast(), ..self.raw() };
        // The walk only learns which mappings are this value's, in case of swaps with another.
        let mut exit = Exit::new(Ending::Dropped);
        exit.checks_members = false;
        exit.look(&self.scope);
        self.scope.variables[0].0 = Clause::Create;
        // SAFETY: the handle owns the value.
        unsafe { exit.settle(&mut self.scope, raw) };
        // A reallocated member loses nothing when the whole value is thrown away.
        let _ = exit.finish(&mut self.scope);
    }
}

impl<T: DeepCopy> Deref for Resident<T> {
    type Target = Target<T>;

    #[inline]
    fn deref(&self) -> &Target<T> {
        // SAFETY: the handle owns the value, and is borrowed.
        unsafe { &*T::__Unwrap::target(self.value.as_ptr()) }
    }
}

impl<T: DeepCopy> DerefMut for Resident<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Target<T> {
        // SAFETY: the handle owns the value, and is exclusively borrowed.
        unsafe { &mut *T::__Unwrap::target(self.value.as_ptr()).cast_mut() }
    }
}

// SAFETY: it owns its target, and `follow` gives the pointer that it stores.
unsafe impl<T: DeepCopy> DeepCopy for Resident<T> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::new::<Self>(Kind::Pointer(Pointer::new::<Self>(
        Ownership::Owned,
        Target::<T>::__REPR,
    )));
}

impl<T: DeepCopy> Points for Resident<T> {
    unsafe fn follow(at: *const u8) -> (*mut u8, usize) {
        // SAFETY: it is called on live values.
        let target = unsafe { T::__Unwrap::target((*at.cast::<Self>()).value.as_ptr()) };
        (target.cast::<u8>().cast_mut(), Target::<T>::__len(target))
    }

    unsafe fn detach(at: *mut u8, memory: &mut Duplicate) {
        // SAFETY: the caller's. A copy has an address.
        unsafe {
            let value = &mut (*at.cast::<Self>()).value;
            *value = NonNull::new_unchecked(memory.of(Raw::new(value.as_ptr())).cast());
        }
    }
}

impl<T> Resident<T> {
    /// The value, with the right to write it that the handle's owner has.
    pub(crate) fn address(this: &Self) -> *mut T {
        this.value.as_ptr()
    }
}

impl<T: fmt::Debug> fmt::Debug for Resident<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle owns the value, and is borrowed.
        let host = unsafe { self.value.as_ref() };
        f.debug_struct("Resident").field("device", &self.scope.device).field("host", host).finish()
    }
}

/// The failure of an `enter_data_*` or an `exit_*`, with the value, which is not mapped.
/// `?` turns it into an [`Error`].
///
/// ```
/// let mut rows = acc::enter_data_copyin(vec![vec![1.0; 4]; 2])?;
/// rows[0].push(5.0);
/// let error = rows.exit_copyout().unwrap_err();
/// assert_eq!(error.kind(), acc::ErrorKind::Reallocated);
/// assert_eq!(error.into_inner()[0].len(), 5);
/// # acc::Result::Ok(())
/// ```
pub struct ResidentError<T> {
    error: Error,
    value: Box<T>,
}

impl<T> ResidentError<T> {
    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.error.kind()
    }

    /// Gives the value back.
    pub fn into_inner(self) -> T {
        *self.value
    }
}

impl<T> From<ResidentError<T>> for Error {
    fn from(failure: ResidentError<T>) -> Self {
        failure.error
    }
}

impl<T> fmt::Debug for ResidentError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> fmt::Display for ResidentError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> std::error::Error for ResidentError<T> {}
