//! A placement's memory, seen as a type that its description does not have, as `bytemuck` can show it.

use super::placement::Placement;
use crate::data::Seq;
use crate::error::Result;
use std::ops::Range;

/// Host memory of a placement that a sequence of another type has too.
pub(in crate::data) struct Retyped {
    addresses: Range<usize>,
    /// Where it starts in the buffer, if that keeps the host's bytes.
    offset: Option<usize>,
}

impl Placement {
    /// What `seq` has of the elements or of a member, unless that is of a type that look-ups find.
    pub(in crate::data) fn retyped(&self, seq: Seq) -> Option<Retyped> {
        let wanted = seq.addresses();
        let levels = self.plan.levels.iter().zip(&self.spreads).enumerate();
        levels.filter(|(_, (level, _))| !level.item.may_alias(seq.element)).find_map(
            |(index, (level, spread))| {
                let (extent, position, step) = match index {
                    0 => (self.addresses(), 0, 1),
                    _ if !level.is_owned_member() => return None,
                    _ => {
                        let parent = spread.find(level, &wanted)?;
                        (spread.extent(level, parent)?, spread.start(parent), spread.step())
                    }
                };
                let addresses = wanted.start.max(extent.start)..wanted.end.min(extent.end);
                let into = addresses.start - extent.start;
                let is_described =
                    !addresses.is_empty() && level.item.describes(into % level.item.size);
                is_described.then(|| {
                    let start = |_| self.columns[level.first_column] + position * level.stride;
                    let offset = level.flat.filter(|_| step == 1).map(start);
                    Retyped { addresses, offset: offset.map(|start| start + into) }
                })
            },
        )
    }

    /// Whether the host is known to have the device's values there.
    ///
    /// # Safety
    ///
    /// `seq` is live, and `part` was found for it.
    pub(in crate::data) unsafe fn agrees_on(&self, part: &Retyped, seq: Seq) -> Result<bool> {
        let Some(buffer) = self.buffer() else { return Ok(true) };
        let (Some(offset), Some(_)) = (part.offset, seq.element.flat()) else { return Ok(false) };
        let (start, len) = (seq.start.with_addr(part.addresses.start), part.addresses.len());
        let mut theirs = vec![0; len];
        buffer.read(offset, &mut theirs)?;
        // SAFETY: the caller's. The elements are scalars, with no padding between them.
        Ok(theirs == unsafe { std::slice::from_raw_parts(start, len) })
    }
}
