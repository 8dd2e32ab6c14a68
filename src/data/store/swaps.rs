//! Follows members of elements that the host has swapped since they were mapped.
//!
//! A device finds a member by its field and its element, and the host by its address. After a
//! swap, the device's data must go where the allocation went.

use super::geometry::{ABSENT, Spread, VOID, address_of};
use super::placement::Placement;
use super::plan::{Level, Plan};
use super::view::View;
use super::walk::Segment;
use crate::data::Seq;
use crate::device::{Buffer, Device};
use crate::error::Result;
use smallvec::SmallVec;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Up to this many contiguous members of a level are moved on the device, one by one.
const FEW_MEMBERS: usize = 256;

/// One member: its level, and its parent's position.
type Slot = (usize, usize);

/// For each slot that changed, the slot that had its allocation. `None` is an empty member.
pub(in crate::data) struct Moves(HashMap<Slot, Option<Slot>>);

impl Placement {
    /// Whether every heap member of `seq` is the one that was recorded.
    ///
    /// # Safety
    ///
    /// `seq` is live, and `view` was found for it.
    pub(in crate::data) unsafe fn is_in_step(&self, view: &View, seq: Seq) -> bool {
        let (walker, plan) = (self.walker(view, seq), view.plan);
        let differs = AtomicBool::new(false);
        for parent in (0..plan.levels.len()).filter(|&level| plan.members(level).next().is_some()) {
            let members: SmallVec<[_; 32]> = plan
                .members(parent)
                .map(|child| (&plan.levels[child], walker.spread(child)))
                .collect();
            let stride = plan.levels[parent].stride;
            let compare = |segments: &[Segment]| {
                let is_same = |(level, spread): &(&Level, &Spread)| {
                    // SAFETY: the walk gives live units.
                    segments
                        .iter()
                        .all(|&units| unsafe { spread.records_all(level, units, stride) })
                };
                if !differs.load(Relaxed) && !members.iter().all(is_same) {
                    differs.store(true, Relaxed);
                }
            };
            // SAFETY: the caller's. This only reads.
            unsafe { walker.segments(parent, members.len(), &compare) };
        }
        !differs.into_inner()
    }

    /// If `seq` is the whole sequence and all of its elements swapped the same fields, the same
    /// buffer with those fields' columns exchanged.
    ///
    /// # Safety
    ///
    /// `seq` is live, and `view` was found for it.
    pub(in crate::data) unsafe fn relabelled(&self, view: &View, seq: Seq) -> Option<Self> {
        if !view.is_whole_of(self) || seq.len != self.spreads[0].positions {
            return None;
        }
        // SAFETY: the caller's.
        let mut next = unsafe { Self::measure_with(seq, self.may_interleave) };
        let levels = &self.plan.levels;
        let mut sources = vec![0];
        for (index, level) in levels.iter().enumerate().skip(1) {
            let parent = sources[level.parent];
            let own = parent + index - level.parent;
            // The tag above a member does not move with it, so the two must be absent alike.
            let presence = |at: usize| self.spreads[at].addresses.iter().map(|&at| at == ABSENT);
            let others = (self.plan.members(parent))
                .filter(|&other| level.can_swap_with(&levels[other]))
                .filter(|&other| presence(own).eq(presence(other)));
            let is_source = |source: &usize| {
                !sources.contains(source)
                    && self.spreads[*source].has_same_members(&next.spreads[index])
            };
            sources.push(std::iter::once(own).chain(others).find(is_source)?);
        }
        for (index, source) in sources.into_iter().enumerate() {
            next.spreads[index] = self.spreads[source].clone();
            next.tables[index] = self.tables[source];
            for (&to, &from) in levels[index].columns.iter().zip(&levels[source].columns) {
                next.columns[to] = self.columns[from];
            }
        }
        next.buffer = self.buffer.clone();
        next.layout = next.layout_of(&next.whole(), 0);
        Some(next)
    }

    /// Where the members of `seq` came from, or the path of one that was reallocated.
    ///
    /// # Safety
    ///
    /// `seq` is live, and `view` was found for it.
    pub(in crate::data) unsafe fn moves(&self, view: &View, seq: Seq) -> Result<Moves, String> {
        let mut moves = Moves(HashMap::new());
        let path = |(level, parent): Slot| self.path(level, parent);
        // SAFETY: the caller's.
        unsafe {
            self.trace(view.plan, 0, view.first_level - 1, self.walker(view, seq).root, &mut moves)
        }
        .map_err(path)?;

        // What was swapped out of the view is somewhere in the rest. Any vacated slot can keep it
        // until a later view shows which.
        let taken: HashSet<Slot> = moves.0.values().flatten().copied().collect();
        let mut vacated: Vec<_> =
            taken.iter().filter(|slot| !moves.0.contains_key(slot)).copied().collect();
        let mut displaced: Vec<_> = (moves.0.keys().copied())
            .filter(|&(level, parent)| self.spreads[level].addresses[parent] > VOID)
            .filter(|slot| !taken.contains(slot))
            .collect();
        displaced.sort_unstable();
        vacated.sort_unstable();
        let levels = &self.plan.levels;
        for slot in displaced.into_iter().rev() {
            let fits = |other: &Slot| levels[other.0].can_swap_with(&levels[slot.0]);
            let home = vacated.iter().rposition(fits).ok_or_else(|| path(slot))?;
            moves.0.insert(vacated.remove(home), Some(slot));
        }
        moves.0.extend(vacated.into_iter().map(|slot| (slot, None)));
        Ok(moves)
    }

    /// Looks at the members under `units`, which are of `level` in `plan`, and were recorded under
    /// `recorded` here.
    unsafe fn trace(
        &self,
        plan: &Plan,
        level: usize,
        recorded: usize,
        units: Segment,
        moves: &mut Moves,
    ) -> Result<(), Slot> {
        for k in 0..if plan.levels[level].item.is_deep { units.len } else { 0 } {
            for &child in &plan.levels[level].children {
                let slot = (recorded + child - level, units.position + k * units.step);
                // SAFETY: the units are live.
                let live = unsafe {
                    plan.levels[child].live(units.start.add(k * plan.levels[level].stride))
                };
                let member = &self.plan.levels[slot.0];
                let mut source = Some(slot);
                if member.is_heap() && !self.spreads[slot.0].records(member, slot.1, live) {
                    source = self.source_of(slot, live).ok_or(slot)?;
                    moves.0.insert(slot, source);
                }
                if let Some((from, parent)) = source {
                    let (position, step) =
                        (self.spreads[from].start(parent), self.spreads[from].step());
                    let units = Segment { start: live.0, len: live.1, position, step };
                    // SAFETY: a member of a live unit is live.
                    unsafe { self.trace(plan, child, from, units, moves) }?;
                }
            }
        }
        Ok(())
    }

    /// The slot that had the allocation that `slot` has now. `None` if there is no such thing.
    fn source_of(&self, slot: Slot, live: (*mut u8, usize)) -> Option<Option<Slot>> {
        let member = &self.plan.levels[slot.0];
        match (self.spreads[slot.0].addresses[slot.1], address_of(member, live)) {
            (ABSENT, _) | (_, ABSENT) => None,
            (_, VOID) => (member.stride > 0).then_some(None),
            (_, address) => (self.plan.levels.iter().zip(&self.spreads).enumerate())
                .filter(|(_, (level, _))| level.can_swap_with(member))
                .find_map(|(index, (level, spread))| {
                    let parent = spread.find(level, &(address..address + 1))?;
                    spread.records(level, parent, live).then_some(Some((index, parent)))
                }),
        }
    }

    /// The same data in a new buffer, after `moves`.
    pub(in crate::data) fn moved(&self, device: &Device, moves: &Moves) -> Result<Self> {
        let levels = &self.plan.levels;
        let changed: HashSet<_> = moves.0.keys().map(|slot| slot.0).collect();
        let mut spreads = self.spreads.clone();
        // For each level that changes, the old slot of each new one.
        let mut sources: Vec<Option<Vec<Option<Slot>>>> = vec![None; levels.len()];
        for (index, level) in levels.iter().enumerate().skip(1) {
            let (above, parents) = (level.parent, spreads[level.parent].positions);
            let mut slots: Vec<_> = match &sources[above] {
                None if !changed.contains(&index) => continue,
                None => (0..parents).map(|parent| Some((index, parent))).collect(),
                Some(slots) => {
                    let mut below = vec![None; parents];
                    self.pair(&spreads[above], slots, |to, (from, position)| {
                        below[to] = Some((from + index - above, position));
                    });
                    below
                }
            };
            let mut addresses = vec![ABSENT; if level.is_heap() { parents } else { 0 }];
            for (slot, address) in slots.iter_mut().zip(&mut addresses) {
                let Some(old) = *slot else { continue };
                *slot = moves.0.get(&old).copied().unwrap_or(*slot);
                *address = slot.map_or(VOID, |(from, parent)| self.spreads[from].addresses[parent]);
            }
            let len = |slot: &Option<Slot>| {
                slot.map_or(0, |(from, parent)| self.spreads[from].len(parent))
            };
            let lens = slots.iter().map(len).collect();
            spreads[index] =
                Arc::new(Spread::new(level, parents, lens, addresses, self.may_interleave));
            sources[index] = Some(slots);
        }

        let mut next = Self::arrange(self.plan, self.address, self.may_interleave, spreads);
        if let Some(old) = self.buffer() {
            next.allocate(device)?;
            for (index, slots) in sources.iter().enumerate() {
                for ordinal in 0..levels[index].columns.len() {
                    self.move_column(old, &next, index, ordinal, slots.as_deref())?;
                }
            }
        }
        Ok(next)
    }

    /// Calls `each` with the new position of every unit, and its old level and position.
    fn pair(&self, spread: &Spread, slots: &[Option<Slot>], mut each: impl FnMut(usize, Slot)) {
        for (parent, slot) in slots.iter().enumerate() {
            let Some((level, old_parent)) = *slot else { continue };
            let old = &self.spreads[level];
            for k in 0..spread.len(parent) {
                let from = old.start(old_parent) + k * old.step();
                each(spread.start(parent) + k * spread.step(), (level, from));
            }
        }
    }

    /// Fills the column that is number `ordinal` among those of `level` in `next`.
    fn move_column(
        &self,
        old: &Buffer,
        next: &Self,
        level: usize,
        ordinal: usize,
        slots: Option<&[Option<Slot>]>,
    ) -> Result<()> {
        let Some(new) = next.buffer() else { return Ok(()) };
        let column = |level: usize| self.plan.levels[level].columns[ordinal];
        let (size, spread) = (self.plan.columns[column(level)].ty.bytes(), &next.spreads[level]);
        let offset = next.columns[column(level)];
        let Some(slots) = slots else {
            return carry(new, offset, old, self.columns[column(level)], spread.positions * size);
        };
        let origins: HashSet<_> = slots.iter().flatten().map(|slot| slot.0).collect();
        let is_interleaved =
            spread.is_interleaved || origins.iter().any(|&from| self.spreads[from].is_interleaved);
        if (slots.len() <= FEW_MEMBERS || new.shadow().is_some()) && !is_interleaved {
            for (parent, slot) in slots.iter().enumerate() {
                let Some((from, old_parent)) = *slot else { continue };
                let source =
                    self.columns[column(from)] + self.spreads[from].start(old_parent) * size;
                carry(
                    new,
                    offset + spread.start(parent) * size,
                    old,
                    source,
                    spread.len(parent) * size,
                )?;
            }
            return Ok(());
        }
        let mut gathered = vec![0; spread.positions * size];
        for origin in origins {
            let mut bytes = vec![0; self.spreads[origin].positions * size];
            old.read(self.columns[column(origin)], &mut bytes)?;
            self.pair(spread, slots, |to, (from, position)| {
                if from == origin {
                    gathered[to * size..][..size]
                        .copy_from_slice(&bytes[position * size..][..size]);
                }
            });
        }
        new.inherit(old);
        new.write(offset, &gathered)
    }
}

/// Copies `len` bytes, and on the check device what it knows of them.
fn carry(new: &Buffer, offset: usize, old: &Buffer, source: usize, len: usize) -> Result<()> {
    new.copy_from(offset, old, source, len)?;
    if let (Some(mut new), Some(old), 1..) = (new.shadow(), old.shadow(), len) {
        new.inherit(offset, &old, source..source + len);
    }
    Ok(())
}
