//! The way back to the host of the captured scalars that a launch assigns.

use super::input::Captured;
use crate::data::{self, Home, Parts, Raw, Seq};
use crate::device::Device;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::lower::Assigned;
use crate::kernel::scalar::Value;
use std::ops::Range;

/// The memory of the sequences that carry them, which is mapped for this launch alone.
pub(super) struct Staging<'a> {
    assigned: &'a [Assigned],
    device: &'a Device,
    /// Each with room for any scalar.
    rooms: Vec<Vec<u128>>,
    /// The parts of mapped elements that are assigned, each with its capture and its leaves.
    /// A [`Home`] is not kept, since the launch may have to follow a swap in the same mapping.
    homes: Vec<(usize, Range<usize>, Raw)>,
}

impl<'a> Staging<'a> {
    #[inline]
    pub(super) fn new(assigned: &'a [Assigned], device: &'a Device) -> Self {
        Self { assigned, device, rooms: Vec::new(), homes: Vec::new() }
    }

    /// Puts the sequences ahead of those in `parts`, which has the captures' own.
    ///
    /// # Safety
    /// The captures are live, and the scalars were lowered for them.
    pub(super) unsafe fn add_sequences(
        &mut self,
        captures: &[Captured],
        parts: &mut Parts,
    ) -> Result<()> {
        let assigned = self.assigned;
        // SAFETY: the caller's.
        let leaves: Vec<_> = captures.iter().map(|each| unsafe { each.place.leaves() }).collect();
        for each in assigned {
            check_sole(each, captures, &leaves, &parts.sequences)?;
            self.find_home(each, &leaves[each.capture])?;
            if each.position == 0 {
                let len = assigned.iter().filter(|other| other.sequence == each.sequence).count();
                self.rooms.push(vec![0; len]);
                let start = self.rooms[each.sequence].as_mut_ptr().cast();
                parts.sequences.insert(each.sequence, Seq::of_scalars(each.ty, start, len));
            }
            // SAFETY: the element lies in its room, and is aligned as that is.
            unsafe { parts.params[each.param].write(element(each, parts)) };
        }
        Ok(())
    }

    /// How many sequences it added.
    pub(super) fn len(&self) -> usize {
        self.rooms.len()
    }

    /// Whether any of the scalars lies in mapped data.
    pub(super) fn is_mapped(&self) -> bool {
        !self.homes.is_empty()
    }

    /// A variant's fields are not found by themselves. They come with their tag.
    fn find_home(&mut self, each: &Assigned, leaves: &[Raw]) -> Result<()> {
        let device = self.device;
        if self.homes.iter().any(|known| known.0 == each.capture && known.1.contains(&each.leaf)) {
            return Ok(());
        }
        let found = leaves[..=each.leaf].iter().enumerate().find_map(|(first, &leaf)| {
            let whole = first..first + Home::find(device, leaf, &each.name).ok()??.len();
            whole.contains(&each.leaf).then_some((each.capture, whole, leaf))
        });
        match found {
            Some(home) => self.homes.push(home),
            None => drop(Home::find(device, leaves[each.leaf], &each.name)?),
        }
        Ok(())
    }

    /// After a launch on a device, gives the variables their new values.
    ///
    /// # Safety
    /// The arguments are those of `add_sequences`, and the user's code assigns what the launch did.
    pub(super) unsafe fn write_back(&self, captures: &[Captured], parts: &Parts) -> Result<()> {
        for own in self.assigned.chunk_by(|a, b| a.capture == b.capture) {
            let (capture, before) = (own[0].capture, &parts.params[own[0].param - own[0].leaf..]);
            let mut after = vec![None; before.len()];
            for each in own {
                // SAFETY: `add_sequences` wrote the element, and a download leaves only valid values.
                after[each.leaf] = Some(unsafe { Value::read(each.ty, element(each, parts)) });
            }
            // Both copies of a mapped enum get the whole of it, since their variants may differ.
            for (_, whole, key) in self.homes.iter().filter(|home| home.0 == capture) {
                let values = whole.clone().map(|leaf| *after[leaf].get_or_insert(before[leaf]));
                if let Some(home) = Home::find(self.device, *key, &own[0].name)? {
                    home.store_all(&values.collect::<Vec<_>>())?;
                }
            }
            // SAFETY: the caller's; `check_sole` has seen to the pointers.
            unsafe { data::assign(captures[capture].place, &after) }?;
        }
        Ok(())
    }
}

fn element(each: &Assigned, parts: &Parts) -> *mut u8 {
    parts.sequences[each.sequence].start.wrapping_add(each.position * each.ty.bytes())
}

/// As for a sequence, writing needs a `&mut` to have been lent, and no second way to the same data.
fn check_sole(
    each: &Assigned,
    captures: &[Captured],
    leaves: &[Vec<Raw>],
    sequences: &[Seq],
) -> Result<()> {
    let extent = |leaf: &Raw| leaf.at.addr()..leaf.at.addr() + leaf.repr.size;
    let own = extent(&leaves[each.capture][each.leaf]);
    let others = leaves.iter().enumerate().filter(|&(capture, _)| capture != each.capture);
    let mut reached = (others.flat_map(|(_, leaves)| leaves).map(extent))
        .chain(sequences.iter().map(Seq::addresses))
        .chain(captures.iter().map(Captured::read_only));
    if own.start == 0 || !reached.any(|other| data::overlap(&own, &other)) {
        return Ok(());
    }
    let what = format!("`{}` is written in a way that acc cannot borrow it for", each.name);
    let help = "borrow it before the construct, as in `let x = &mut x;`, and use only that inside";
    Err(Error::new(ErrorKind::Unsupported, what).help(help))
}
