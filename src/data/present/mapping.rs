//! One entry of the present table.

use super::generation;
use super::writes::{ColumnSet, Ending, SharedColumns, Writes};
use crate::data::Seq;
use crate::data::describe::repr::Repr;
use crate::data::report::{self, Name};
use crate::data::store::{Fill, Place, Placement, View};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Once, OnceLock};
use std::thread::ThreadId;
use std::time::Duration;

/// What identifies a sequence. It gives no access to the memory.
#[derive(Clone, Copy, Debug)]
pub(in crate::data) struct Key {
    pub(in crate::data) address: usize,
    pub(in crate::data) len: usize,
    pub(in crate::data) element: &'static Repr,
}

impl Key {
    pub(in crate::data) fn of(seq: Seq) -> Self {
        Self { address: seq.start.addr(), len: seq.len, element: seq.element }
    }

    pub(in crate::data) fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.len * self.element.size
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        (self.address, self.len) == (other.address, other.len) && self.element.is(other.element)
    }
}

/// What may happen to data while it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Access {
    /// A shared borrow keeps it as it is.
    Frozen,
    /// The clause is for reading, but nothing stops a write.
    Reading,
    Writable,
}

#[derive(Debug)]
pub(in crate::data) struct Mapping {
    pub(in crate::data) device: Device,
    pub(in crate::data) key: Key,
    pub(in crate::data) name: Name,
    /// The address of the `Vec` that pointed to it, to tell a reallocated member from an absent one.
    pub(super) owner: usize,
    /// Swaps only move allocations around, so this never changes.
    pub(super) member_bounds: Range<usize>,
    pub(in crate::data) bytes: u64,
    /// Whether it started with the host's values.
    pub(in crate::data) was_uploaded: bool,
    /// Changes only under the table's lock. It is out of the table for good at 0.
    pub(super) holders: AtomicUsize,
    /// What its holder has instead, since another region took this one in a swap.
    pub(super) successor: OnceLock<Arc<Mapping>>,
    is_frozen: AtomicBool,
    is_writable: AtomicBool,
    /// Keeps a second writer back until the generation tells of the first.
    thawing: Once,
    was_swapped: AtomicBool,
    placement: Mutex<Arc<Placement>>,
    writes: Mutex<Writes>,
    /// Covers the columns that loops have stored to.
    stored: SharedColumns,
    /// The threads that run the user's code with a [`Hit`] on it, once for each.
    lenders: Mutex<Vec<ThreadId>>,
}

/// See [`Mapping::lend`].
pub(crate) struct Loan<'a>(&'a Mapping, ThreadId);

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut lenders = self.0.lenders.lock();
        let position = lenders.iter().position(|&lender| lender == self.1);
        lenders.swap_remove(position.expect("`lend` added it"));
    }
}

/// Where a present sequence is. While this lives, its buffer stays the mapping's.
#[derive(Debug)]
pub(in crate::data) struct Hit {
    pub(in crate::data) mapping: Arc<Mapping>,
    pub(in crate::data) placement: Arc<Placement>,
    pub(in crate::data) view: View,
}

impl Mapping {
    pub(in crate::data) fn new(
        device: &Device,
        seq: Seq,
        name: Name,
        owner: usize,
        placement: Placement,
        fill: Fill,
        access: Access,
    ) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            key: Key::of(seq),
            name,
            owner,
            member_bounds: placement.member_bounds(),
            bytes: placement.bytes as u64,
            was_uploaded: fill == Fill::Values,
            holders: AtomicUsize::new(1),
            successor: OnceLock::new(),
            is_frozen: AtomicBool::new(access == Access::Frozen),
            is_writable: AtomicBool::new(access == Access::Writable),
            thawing: Once::new(),
            was_swapped: AtomicBool::new(false),
            placement: Mutex::new(Arc::new(placement)),
            writes: Mutex::default(),
            stored: SharedColumns::default(),
            lenders: Mutex::default(),
        })
    }

    pub(in crate::data) fn holders(&self) -> usize {
        self.holders.load(Relaxed)
    }

    pub(in crate::data) fn is_frozen(&self) -> bool {
        self.is_frozen.load(Relaxed)
    }

    /// Whether the device's values may be newer than the host's.
    pub(super) fn is_writable(&self) -> bool {
        self.is_writable.load(Relaxed)
    }

    pub(in crate::data) fn make_writable(&self) {
        self.thawing.call_once(|| {
            self.is_frozen.store(false, Relaxed);
            if !self.is_writable.swap(true, Relaxed) {
                generation::advance();
            }
        });
    }

    /// Whether its members have ever been found out of step.
    pub(in crate::data) fn was_swapped(&self) -> bool {
        self.was_swapped.load(Relaxed)
    }

    pub(in crate::data) fn placement(&self) -> Arc<Placement> {
        self.placement.lock().clone()
    }

    /// Itself, or what its holder was given for it.
    pub(in crate::data) fn latest(self: &Arc<Self>) -> &Arc<Self> {
        self.successor.get().map_or(self, Self::latest)
    }

    /// Says that this thread keeps a [`Hit`] while the user's code runs, and must not wait for it.
    pub(in crate::data) fn lend(&self) -> Loan<'_> {
        let thread = std::thread::current().id();
        self.lenders.lock().push(thread);
        Loan(self, thread)
    }

    /// Finds `seq` here, after following any swaps of its members. The caller has no other [`Hit`]
    /// without a [`Loan`].
    ///
    /// # Safety
    ///
    /// `seq` is live.
    pub(in crate::data) unsafe fn synchronised(self: &Arc<Self>, seq: Seq) -> Result<Hit> {
        let hit = |placement: Arc<Placement>| {
            let view = self.view(&placement, seq)?;
            Ok(Hit { mapping: self.clone(), placement, view })
        };
        let first = hit(self.placement())?;
        // SAFETY: the caller's.
        if unsafe { first.placement.is_in_step(&first.view, seq) } {
            return Ok(first);
        }
        drop(first);
        self.was_swapped.store(true, Relaxed);
        loop {
            let mut placement = self.placement.lock();
            let view = self.view(&placement, seq)?;
            // SAFETY: the caller's.
            if let Some(next) = unsafe { placement.relabelled(&view, seq) } {
                *placement = Arc::new(next);
                return hit(placement.clone());
            }
            // Another thread, at work on other elements, would write to the buffer left behind.
            if Placement::is_in_use(&placement) {
                drop(placement);
                if self.lenders.lock().contains(&std::thread::current().id()) {
                    let what = format!(
                        "members of {} were swapped, and cannot move while `host_data` lends a part of it",
                        self.name
                    );
                    return Err(Error::new(ErrorKind::InUse, what)
                        .help("use the swapped elements before or after `host_data`"));
                }
                std::thread::sleep(Duration::from_micros(50));
                continue;
            }
            // SAFETY: the caller's.
            let moves = unsafe { placement.moves(&view, seq) }
                .map_err(|path| report::reallocated_in_element(&self.name.member(&path)))?;
            *placement = Arc::new(placement.moved(&self.device, &moves)?);
            return hit(placement.clone());
        }
    }

    fn view(&self, placement: &Placement, seq: Seq) -> Result<View> {
        match placement.place_in_elements(seq).or_else(|| placement.place_in_members(seq)) {
            Some(Place::Within(view)) => Ok(view),
            _ => Err(report::reallocated(&self.name.member(""))),
        }
    }

    /// Notes that `seq` may have changed on the device, and whether all of it has.
    pub(in crate::data) fn note_write(&self, seq: Seq, is_overwritten: bool) {
        let mut writes = self.writes.lock();
        if !self.has_in_elements(seq) {
            return writes.touched.insert(self.key.addresses());
        }
        writes.touched.insert(seq.addresses());
        if is_overwritten {
            writes.overwritten.insert(seq.addresses());
        }
    }

    /// Notes that a loop stores to these columns of a part whose own start at `first`.
    pub(in crate::data) fn note_stores(&self, columns: ColumnSet, first: usize) {
        self.stored.add(columns, first);
    }

    /// Whether a loop may have stored to `view`. A swap takes members' values to other columns.
    pub(in crate::data) fn was_stored(&self, view: &View) -> bool {
        let stored = self.stored.get();
        match view.is_outermost() {
            true => view.columns().any(|column| stored.has(column)),
            false => stored != ColumnSet::default(),
        }
    }

    /// The elements of `seq` to copy back. Unless the region ended normally, zeros that stand for
    /// nothing must not replace the host's values.
    pub(in crate::data) fn results(&self, seq: Seq, ending: Ending) -> SmallVec<[Range<usize>; 1]> {
        let (writes, size) = (self.writes.lock(), seq.element.size);
        let (set, is_certain) = match (ending, self.was_uploaded) {
            (Ending::Normal, _) | (Ending::Dropped, true) => return smallvec![0..seq.len],
            (Ending::Failed, false) => (&writes.overwritten, true),
            _ => (&writes.touched, false),
        };
        if !self.has_in_elements(seq) {
            return (!is_certain && !set.is_empty()).then_some(0..seq.len).into_iter().collect();
        }
        let elements = set.within(seq.addresses()).map(|bytes| match is_certain {
            true => bytes.start.div_ceil(size)..bytes.end / size,
            false => bytes.start / size..bytes.end.div_ceil(size),
        });
        elements.filter(|range| !range.is_empty()).collect()
    }

    /// Whether anything in it may have changed on the device.
    pub(in crate::data) fn was_written(&self) -> bool {
        !self.writes.lock().touched.is_empty()
    }

    fn has_in_elements(&self, seq: Seq) -> bool {
        self.key.addresses().contains(&seq.start.addr())
    }
}
