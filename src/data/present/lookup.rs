//! Decides whether a sequence is present, absent, or in a state that is an error.

use super::mapping::{Hit, Key, Mapping};
use super::table::Table;
use crate::data::Seq;
use crate::data::store::{Place, Placement};
use crate::device::Device;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::Arc;

/// What the sequence is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Intent {
    /// Another copy would do, so overlapping read-only data counts as absent.
    Read,
    /// It has to be the mapped copy.
    Require,
    /// The device's copy changes, so it has to be the only one.
    Write,
}

/// The mapping that is in the way.
#[derive(Debug)]
pub(in crate::data) enum Conflict {
    Partly(Arc<Mapping>),
    /// See [`Place::Hidden`].
    Hidden(Arc<Mapping>),
    /// A member of an element is present, and the element is not.
    Apart(Arc<Mapping>),
    /// It is writable data of another device.
    Stale(Arc<Mapping>),
}

struct Overlap {
    mapping: Arc<Mapping>,
    placement: Arc<Placement>,
    place: Place,
}

impl Overlap {
    fn is_within(&self) -> bool {
        matches!(self.place, Place::Within(_))
    }

    fn into_conflict(self) -> Conflict {
        match self.place {
            Place::Hidden => Conflict::Hidden(self.mapping),
            _ => Conflict::Partly(self.mapping),
        }
    }
}

/// Finds a sequence that is not void. It uses only the address, the length and the element type.
#[inline]
pub(in crate::data) fn find(
    device: &Device,
    seq: Seq,
    intent: Intent,
) -> Result<Option<Hit>, Conflict> {
    let mut own = None;
    for table in Table::occupied() {
        if table.device == *device {
            own = Some(table);
        } else if let Some(mapping) = writable(table, seq) {
            return Err(Conflict::Stale(mapping));
        }
    }
    let Some(table) = own else { return Ok(None) };
    // Nearly every launch asks for the start of a mapping that nothing overlaps, or for a scalar
    // that is nowhere near one.
    let (prefix, is_near) = table.read(|entries| match entries.sole_prefix(Key::of(seq)) {
        Some(mapping) => (Some(mapping.clone()), true),
        None => (None, entries.are_near(seq.addresses())),
    });
    match prefix {
        Some(mapping) => {
            let placement = mapping.placement();
            Ok(Some(Hit { view: placement.whole(), mapping, placement }))
        }
        None if is_near => find_among_overlaps(table, seq, intent),
        None => Ok(None),
    }
}

#[inline(never)]
fn find_among_overlaps(table: &Table, seq: Seq, intent: Intent) -> Result<Option<Hit>, Conflict> {
    let mut found = overlaps(table, seq);
    // Writable data has the newest values, so no other copy will do.
    let rank = |o: &Overlap| (o.mapping.is_writable(), o.is_within(), !o.mapping.is_frozen());
    let Some(best) = (0..found.len()).max_by_key(|&index| rank(&found[index])) else {
        return Ok(None);
    };
    let best = found.swap_remove(best);
    let Place::Within(view) = best.place else {
        let is_harmless = intent == Intent::Read && !best.mapping.is_writable();
        return if is_harmless { Ok(None) } else { Err(best.into_conflict()) };
    };
    let is_rival = |other: &Overlap| {
        other.mapping.is_writable() || (intent == Intent::Write && !other.mapping.is_frozen())
    };
    match found.into_iter().find(is_rival) {
        Some(rival) => Err(Conflict::Partly(rival.mapping)),
        None => Ok(Some(Hit { mapping: best.mapping, placement: best.placement, view })),
    }
}

/// A writable mapping, on any device, that shares memory with `seq`.
pub(in crate::data) fn find_writable(seq: Seq) -> Option<Arc<Mapping>> {
    Table::occupied().find_map(|table| writable(table, seq))
}

#[inline(never)]
fn writable(table: &Table, seq: Seq) -> Option<Arc<Mapping>> {
    overlaps(table, seq).into_iter().map(|o| o.mapping).find(|mapping| mapping.is_writable())
}

fn overlaps(table: &Table, seq: Seq) -> SmallVec<[Overlap; 2]> {
    type Mappings = SmallVec<[Arc<Mapping>; 4]>;
    let range = seq.addresses();
    let placed = |mappings: Mappings, place: fn(&Placement, Seq) -> Option<Place>| {
        mappings.into_iter().filter_map(move |mapping| {
            let placement = mapping.placement();
            Some(Overlap { place: place(&placement, seq)?, mapping, placement })
        })
    };
    let near = table.read(|entries| entries.overlapping(range.clone()).cloned().collect());
    let mut found: SmallVec<[_; 2]> = placed(near, Placement::place_in_elements).collect();
    if !found.iter().any(Overlap::is_within) {
        let deep = table.read(|entries| entries.deep.meeting(range).cloned().collect());
        found.extend(placed(deep, Placement::place_in_members));
    }
    found
}

/// Refuses to make a second copy of a member that is mapped already, if either copy can change.
/// The error has the member's path.
pub(in crate::data) fn check_members(
    device: &Device,
    placement: &Placement,
    is_writable: bool,
) -> Result<(), (String, Conflict)> {
    let bounds = placement.member_bounds();
    if bounds.is_empty() {
        return Ok(());
    }
    // A look-up for each of a million members is too slow, so only those near a mapping get one.
    // An owned member has one owner, so only a borrowed one can be a member of another mapping.
    let (mut near, mut is_near_members) = (Vec::new(), false);
    for table in Table::occupied() {
        table.read(|entries| {
            let mappings = entries.overlapping(bounds.clone());
            near.extend(
                mappings.filter(|m| is_writable || m.is_writable()).map(|m| m.key.addresses()),
            );
            is_near_members |= entries.deep.meeting(bounds.clone()).next().is_some();
        });
    }
    near.sort_unstable_by_key(|range| range.start);
    for index in 1..near.len() {
        near[index].end = near[index].end.max(near[index - 1].end);
    }
    let is_suspect = |range: &Range<usize>, is_borrowed| {
        let before = &near[..near.partition_point(|other| other.start < range.end)];
        (is_borrowed && is_near_members) || before.last().is_some_and(|last| last.end > range.start)
    };
    placement.try_members(is_suspect, |seq, is_shared| {
        for Overlap { mapping, .. } in Table::occupied().flat_map(|table| overlaps(table, seq)) {
            match (mapping.device == *device, mapping.is_writable()) {
                (false, true) => return Err(Conflict::Stale(mapping)),
                (true, theirs) if theirs || (is_writable && !is_shared) => {
                    return Err(Conflict::Apart(mapping));
                }
                _ => {}
            }
        }
        Ok(())
    })
}
