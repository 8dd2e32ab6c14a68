//! One device's mappings, by host address.

use super::bounds::ByBounds;
use super::generation;
use super::mapping::{Key, Mapping};
use crate::data::describe::parts::Piece;
use crate::device::Device;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

#[derive(Debug)]
pub(in crate::data) struct Table {
    pub(in crate::data) device: Device,
    entries: Mutex<Entries>,
    next: OnceLock<Box<Table>>,
}

/// The tables are a list that only grows, so finding one takes no lock.
static FIRST: OnceLock<Box<Table>> = OnceLock::new();

#[derive(Debug, Default)]
pub(super) struct Entries {
    /// Mappings by their first address. They may overlap, but not within one layer.
    layers: Vec<BTreeMap<usize, Arc<Mapping>>>,
    /// Those that have heap members.
    pub(super) deep: ByBounds,
}

impl Entries {
    /// The mappings whose own elements share memory with `range`.
    pub(super) fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = &Arc<Mapping>> {
        self.layers.iter().flat_map(move |layer| overlapping(layer, range.clone()))
    }

    /// Whether `range` may share memory with a mapping's elements or members.
    #[inline(never)]
    pub(super) fn are_near(&self, range: Range<usize>) -> bool {
        self.overlapping(range.clone()).next().is_some()
            || self.deep.meeting(range).next().is_some()
    }

    /// The mapping whose first elements are `key`, if no mappings overlap at all.
    #[inline]
    pub(super) fn sole_prefix(&self, key: Key) -> Option<&Arc<Mapping>> {
        let [layer] = &self.layers[..] else { return None };
        let mapping = layer.get(&key.address)?;
        (key.len <= mapping.key.len && key.element.is(mapping.key.element)).then_some(mapping)
    }

    fn insert(&mut self, mapping: &Arc<Mapping>) {
        let is_free = |layer| overlapping(layer, mapping.key.addresses()).next().is_none();
        let free = self.layers.iter().position(is_free).unwrap_or(self.layers.len());
        self.layers.resize_with(self.layers.len().max(free + 1), BTreeMap::new);
        self.layers[free].insert(mapping.key.address, mapping.clone());
        self.deep.insert(mapping);
        let counters = mapping.device.counters();
        counters.mappings.fetch_add(1, Relaxed);
        counters.bytes_mapped.fetch_add(mapping.bytes, Relaxed);
        generation::advance();
    }

    /// Takes one holder away, and says whether it was the last.
    fn release(&mut self, mapping: &Arc<Mapping>) -> bool {
        if mapping.holders.fetch_sub(1, Relaxed) > 1 {
            return false;
        }
        let (address, is_it) = (mapping.key.address, |other: &_| Arc::ptr_eq(other, mapping));
        if let Some(layer) = self.layers.iter_mut().find(|l| l.get(&address).is_some_and(is_it)) {
            layer.remove(&address);
        }
        self.layers.retain(|layer| !layer.is_empty());
        self.deep.remove(mapping);
        let counters = mapping.device.counters();
        counters.mappings.fetch_sub(1, Relaxed);
        counters.bytes_mapped.fetch_sub(mapping.bytes, Relaxed);
        generation::advance();
        true
    }
}

fn overlapping(
    layer: &BTreeMap<usize, Arc<Mapping>>,
    range: Range<usize>,
) -> impl Iterator<Item = &Arc<Mapping>> {
    let before_end = layer.range(..range.end).rev().map(|(_, mapping)| mapping);
    before_end.take_while(move |mapping| mapping.key.addresses().end > range.start)
}

impl Table {
    pub(in crate::data) fn of(device: &Device) -> &'static Self {
        let new =
            || Self { device: device.clone(), entries: Mutex::default(), next: OnceLock::new() };
        let mut link = &FIRST;
        loop {
            let table = link.get_or_init(|| Box::new(new()));
            if table.device == *device {
                return table;
            }
            link = &table.next;
        }
    }

    /// The tables that have any mapping. What the caller has borrowed was mapped before the borrow
    /// began, so the count that it sees includes that.
    pub(in crate::data) fn occupied() -> impl Iterator<Item = &'static Self> {
        std::iter::successors(FIRST.get(), |table| table.next.get())
            .map(|table| &**table)
            .filter(|table| table.device.counters().mappings.load(Relaxed) > 0)
    }

    pub(in crate::data) fn mappings(&self) -> Vec<Arc<Mapping>> {
        self.read(|all| all.layers.iter().flat_map(BTreeMap::values).cloned().collect())
    }

    /// `read` must be brief, and must not call out.
    #[inline]
    pub(super) fn read<R>(&self, read: impl FnOnce(&Entries) -> R) -> R {
        read(&self.entries.lock())
    }

    /// Enters a filled mapping with its one holder. If another thread has mapped the same data
    /// meanwhile, it joins and returns that one instead: no one ever waits for an upload.
    pub(in crate::data) fn insert(&self, mapping: Arc<Mapping>) -> Arc<Mapping> {
        let mut entries = self.entries.lock();
        let same =
            entries.overlapping(mapping.key.addresses()).find(|other| other.key == mapping.key);
        if let Some(same) = same.cloned() {
            same.holders.fetch_add(1, Relaxed);
            drop(entries);
            return same;
        }
        entries.insert(&mapping);
        drop(entries);
        self.trace("mapped", &mapping);
        mapping
    }

    /// Adds a holder, unless the last one has left since the mapping was found.
    pub(in crate::data) fn join(&self, mapping: &Mapping) -> bool {
        let _entries = self.entries.lock();
        mapping
            .holders
            .fetch_update(Relaxed, Relaxed, |count| (count > 0).then(|| count + 1))
            .is_ok()
    }

    pub(in crate::data) fn release(&self, mapping: &Arc<Mapping>) {
        let mut entries = self.entries.lock();
        let mapping = mapping.latest();
        let was_last = entries.release(mapping);
        drop(entries);
        if was_last {
            self.trace("unmapped", mapping);
        }
    }

    /// Releases `theirs` in place of `ours`, which goes to the one holder of `theirs`. It is false,
    /// and nothing happens, if that has other holders.
    pub(in crate::data) fn trade(&self, ours: &Arc<Mapping>, theirs: &Arc<Mapping>) -> bool {
        let mut entries = self.entries.lock();
        if theirs.holders() != 1 {
            return false;
        }
        if !Arc::ptr_eq(ours.latest(), theirs) {
            theirs.successor.get_or_init(|| ours.latest().clone());
        }
        entries.release(theirs);
        drop(entries);
        self.trace("unmapped", theirs);
        true
    }

    /// Whether the `Vec` that points to `piece` pointed to something else when it was mapped.
    pub(in crate::data) fn had_other_contents(&self, piece: &Piece) -> bool {
        let key = Key::of(piece.seq);
        let was_it = |mapping: &Arc<Mapping>| {
            mapping.owner == piece.owner
                && mapping.key.element.is(key.element)
                && mapping.key != key
        };
        piece.owner != 0
            && self.read(|all| all.layers.iter().flat_map(BTreeMap::values).any(was_it))
    }

    fn trace(&self, what: &str, mapping: &Mapping) {
        let (device, name) = (&self.device, &mapping.name);
        tracing::debug!(target: "acc", %device, %name, bytes = mapping.bytes, "{what}");
    }
}
