//! Module data that the host can change: OpenACC's `declare create`.

use super::describe::repr::Repr;
use super::describe::unwrap::Itself;
use super::{Binding, ColumnSet, DeepCopy, Need, Parts};
use crate::device::Device;
use crate::error::{Line, Result};
use arc_swap::ArcSwap;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::ptr;
use std::sync::{Arc, OnceLock};

/// A `static` that loops and routines read, and that the host may set between launches.
///
/// Each value goes to a device once, with the first launch there that reads it.
///
/// ```
/// static RATES: acc::Declare<[f64; 2]> = acc::Declare::new([0.0; 2]);
///
/// #[acc::routine]
/// fn decay(y: f64) -> f64 {
///     y - RATES.get()[1] * y
/// }
///
/// RATES.set([0.25, 0.5])?;
/// let mut y = vec![8.0; 4];
/// acc::parallel_loop!(for i in 0..4 { y[i] = decay(y[i]); })?;
/// assert_eq!(y, [4.0; 4]);
/// # acc::Result::Ok(())
/// ```
pub struct Declare<T> {
    initial: T,
    /// Never freed, because the kernels that read it are not.
    state: OnceLock<&'static State>,
}

impl<T> Declare<T> {
    /// A variable that starts as `value`.
    pub const fn new(value: T) -> Self {
        Self { initial: value, state: OnceLock::new() }
    }
}

impl<T: DeepCopy + Copy + Send + Sync + 'static> Declare<T> {
    /// Sets the value for every later launch, on every device. Launches that are already queued
    /// or running keep the value that they had.
    pub fn set(&self, value: T) -> Result<()> {
        self.state().0.store(Snapshot::new(value));
        Ok(())
    }

    /// The value, on the host or in device code.
    #[inline]
    pub fn get(&self) -> T {
        let Some(state) = self.state.get() else { return self.initial };
        let value = |snapshot: &Snapshot| {
            *(&*snapshot.value as &dyn Any).downcast_ref().expect("a variable keeps its type")
        };
        // SAFETY: the pointer is set only while `Declared::pinned` has the borrow.
        match unsafe { PINNED.get().as_ref() }.and_then(|declared| declared.of(state)) {
            Some(snapshot) => value(snapshot),
            None => value(&state.0.load()),
        }
    }

    pub(crate) fn state(&self) -> &'static State {
        self.state.get_or_init(|| {
            let state = Box::leak(Box::new(State(ArcSwap::new(Snapshot::new(self.initial)))));
            VARIABLES.lock().push(state);
            state
        })
    }
}

impl<T: DeepCopy + Copy + Send + Sync + fmt::Debug + 'static> fmt::Debug for Declare<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Declare").field(&self.get()).finish()
    }
}

// SAFETY: it describes no memory, and none is ever made. A loop captures the static by name, and
// reads it by `Snapshot`.
unsafe impl<T> DeepCopy for Declare<T> {
    type __Unwrap = Itself;
    const __REPR: &'static Repr = &Repr::of_struct::<Self>("Declare", &[]).without_blank();
}

/// The current value of one variable.
pub(crate) struct State(ArcSwap<Snapshot>);

/// Every variable that has been set or read by a loop.
static VARIABLES: Mutex<Vec<&'static State>> = Mutex::new(Vec::new());

/// Frees the variables' copies on `device`. A launch that needs one sends it again.
pub(super) fn drop_copies(device: &Device) {
    for state in VARIABLES.lock().iter() {
        state.0.load().copies.lock().retain(|copy| copy.0 != device.index());
    }
}

/// The variables that one launch reads, as they were when it began.
pub(crate) struct Declared(SmallVec<[(&'static State, Arc<Snapshot>); 4]>);

thread_local!(static PINNED: Cell<*const Declared> = const { Cell::new(ptr::null()) });

impl Declared {
    #[inline]
    pub(crate) fn now(variables: &[&'static State]) -> Self {
        let mut values = SmallVec::new();
        variables.iter().for_each(|&state| values.push((state, state.0.load_full())));
        Self(values)
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Snapshot> {
        self.0.iter().map(|(_, value)| &**value)
    }

    /// Makes `get` give these values in `body`. The launch's proof holds for no others, and another
    /// thread may call `set` at any time.
    pub(crate) fn pinned<R>(&self, body: impl FnOnce() -> R) -> R {
        struct Restore(*const Declared);

        impl Drop for Restore {
            fn drop(&mut self) {
                PINNED.set(self.0);
            }
        }

        let _restore = Restore(PINNED.replace(self));
        body()
    }

    #[inline]
    fn of(&self, variable: &State) -> Option<&Snapshot> {
        self.0.iter().find(|(state, _)| ptr::eq(*state, variable)).map(|(_, value)| &**value)
    }
}

impl fmt::Debug for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Declared({})", self.0.len())
    }
}

trait Stored: Any + Send + Sync {
    fn parts(&self, out: &mut Parts);
}

impl<T: DeepCopy + Send + Sync + 'static> Stored for T {
    fn parts(&self, out: &mut Parts) {
        // SAFETY: `self` is live.
        unsafe { T::__parts(self, out) }
    }
}

/// One value, which never changes, and its copies on devices. They are outside the present table.
pub(crate) struct Snapshot {
    value: Box<dyn Stored>,
    copies: Mutex<Vec<(usize, Arc<Binding>)>>,
}

impl Snapshot {
    fn new(value: impl Stored) -> Arc<Self> {
        Arc::new(Self { value: Box::new(value), copies: Mutex::default() })
    }

    /// Appends its scalars and sequences, which live as long as it does.
    pub(crate) fn parts(&self, out: &mut Parts) {
        Stored::parts(&*self.value, out);
    }

    /// Its sequences on a device, in order, and how many there are.
    pub(crate) fn on(&self, device: &Device, line: Line) -> Result<(Arc<Binding>, usize)> {
        let mut parts = Parts::default();
        self.parts(&mut parts);
        let known = self
            .copies
            .lock()
            .iter()
            .find(|copy| copy.0 == device.index())
            .map(|copy| copy.1.clone());
        if let Some(binding) = known {
            return Ok((binding, parts.sequences.len()));
        }
        let whole = |&seq: &super::Seq| Need {
            seq,
            name: "Declare",
            touched: 0..seq.len(),
            written: false,
            stored: ColumnSet::default(),
            overwritten: false,
            must_be_present: false,
        };
        let needs: Vec<_> = parts.sequences.iter().map(whole).collect();
        let mut binding = Binding::new(device, line);
        // SAFETY: the value outlives the binding, and is only read.
        unsafe { binding.bind(&needs) }?;
        let binding = Arc::new(binding);
        self.copies.lock().push((device.index(), binding.clone()));
        Ok((binding, needs.len()))
    }
}
