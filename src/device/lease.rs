//! What keeps a device open, and what is made again after it was shut down.

use super::Device;
use crate::error::Result;
use arc_swap::{ArcSwapOption, Guard};
use parking_lot::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Weak};

const CLOSING: usize = 1 << (usize::BITS - 1);

#[derive(Default)]
pub(super) struct Leases {
    /// Their number, and [`CLOSING`].
    count: AtomicUsize,
    /// Held for as long as that bit is set.
    closing: Mutex<()>,
    remade: Mutex<Vec<Weak<dyn Forget>>>,
}

/// While there is one, the device cannot be shut down. Whatever holds its memory has one, and so
/// has any call that uses the back end without holding memory. It may be taken again and again.
pub(super) struct Lease(&'static Leases);

impl Drop for Lease {
    #[inline]
    fn drop(&mut self) {
        self.0.count.fetch_sub(1, Release);
    }
}

impl Device {
    /// Waits for a shutdown that is under way.
    #[inline]
    pub(super) fn lease(&self) -> Lease {
        let leases = &self.0.leases;
        if leases.count.fetch_add(1, Acquire) & CLOSING != 0 {
            drop(leases.closing.lock());
        }
        Lease(leases)
    }
}

impl Leases {
    /// Runs `close`, which must take no lease, unless there is one. Nobody gets one meanwhile.
    pub(super) fn if_none<R>(&self, close: impl FnOnce() -> R) -> Option<R> {
        struct Reopen<'a>(&'a AtomicUsize);

        impl Drop for Reopen<'_> {
            fn drop(&mut self) {
                self.0.fetch_and(!CLOSING, Release);
            }
        }

        let _closing = self.closing.lock();
        self.count.compare_exchange(0, CLOSING, Acquire, Relaxed).ok()?;
        let _reopen = Reopen(&self.count);
        Some(close())
    }

    /// Empties every [`Remade`].
    pub(super) fn forget_remade(&self) {
        let slots: Vec<_> = self.remade.lock().iter().filter_map(Weak::upgrade).collect();
        slots.iter().for_each(|slot| slot.forget());
    }
}

/// A value that is made when it is first needed, and may be dropped to be made again.
pub(super) struct Slot<T> {
    value: ArcSwapOption<T>,
    making: Mutex<()>,
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self { value: ArcSwapOption::empty(), making: Mutex::new(()) }
    }
}

impl<T> Slot<T> {
    pub(super) fn get(&self) -> Option<Arc<T>> {
        self.value.load_full()
    }

    /// As `get`, for the length of one call. It changes no count that other threads share.
    #[inline]
    pub(super) fn peek(&self) -> Guard<Option<Arc<T>>> {
        self.value.load()
    }

    /// A failure is not remembered: the device may only have been full.
    #[inline]
    pub(super) fn get_or_make(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(value) = self.get() {
            return Ok(value);
        }
        let _making = self.making.lock();
        let store = |value: &Arc<T>| self.value.store(Some(value.clone()));
        self.get().map_or_else(|| make().map(Arc::new).inspect(store), Ok)
    }

    pub(super) fn clear(&self) {
        self.value.store(None);
    }
}

trait Forget: Send + Sync {
    fn forget(&self);
}

impl<T: Send + Sync> Forget for Slot<T> {
    fn forget(&self) {
        self.clear();
    }
}

/// A slot that its device's shutdown empties, for a driver's object whose owner outlives that.
/// It is filled and used under a [`Lease`].
pub(super) type Remade<T> = Arc<Slot<T>>;

impl Device {
    pub(super) fn remade<T: Send + Sync + 'static>(&self) -> Remade<T> {
        let (slot, mut all) = (Remade::<T>::default(), self.0.leases.remade.lock());
        if all.len() == all.capacity() {
            all.retain(|slot| slot.strong_count() > 0);
        }
        all.push(Arc::downgrade(&slot) as _);
        slot
    }
}
