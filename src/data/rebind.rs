//! A binding that is kept for the next launch with the same needs, and keeps nothing on the device.

use super::bind::{Binding, Bound};
use super::store::Placement;
use super::{INLINE_SEQUENCES, Need};
use crate::device::Buffer;
use crate::kernel::layout::Layout;
use std::sync::{Arc, Weak};

/// For each of at most [`INLINE_SEQUENCES`] needs, its placement if it has one on a device, and its
/// layout unless that is the placement's own. It is right while the table's
/// [generation](super::generation) stays the same.
#[derive(Default)]
pub(crate) struct Rebinding(Vec<Option<(Weak<Placement>, Option<Layout>)>>);

impl Rebinding {
    pub(crate) fn with_capacity(needs: usize) -> Self {
        Self(Vec::with_capacity(needs))
    }

    /// Calls `launch` with each need's buffer, unless another thread has just unmapped one.
    #[inline]
    pub(crate) fn with<R>(
        &self,
        launch: impl FnOnce(&[Option<(&Buffer, &Layout)>]) -> R,
    ) -> Option<R> {
        let mut placements = [const { None }; INLINE_SEQUENCES];
        let mut sequences = [None; INLINE_SEQUENCES];
        for ((bound, placement), sequence) in self.0.iter().zip(&mut placements).zip(&mut sequences)
        {
            if let Some((weak, layout)) = bound {
                let placement: &Placement = placement.insert(weak.upgrade()?);
                *sequence =
                    Some((placement.buffer()?, layout.as_ref().unwrap_or(&placement.layout)));
            }
        }
        Some(launch(&sequences[..self.0.len()]))
    }
}

impl Binding {
    /// After `finish`, records where the data is, if neither binding nor finishing the same needs
    /// again would do anything. Otherwise it is false, and changes nothing.
    pub(crate) fn keep(&self, needs: &[Need<'_>], kept: &mut Rebinding) -> bool {
        // Only a swap of members gives a mapping another placement.
        let stays = |bound: &Bound| bound.mapping.as_ref().is_some_and(|m| !m.key.element.is_deep);
        if needs.len() > INLINE_SEQUENCES
            || self.must_wait(needs)
            || !self.bound.iter().flatten().all(stays)
        {
            return false;
        }
        kept.0.clear();
        kept.0.extend(self.bound.iter().map(|bound| {
            let bound = bound.as_ref().filter(|bound| bound.placement.buffer().is_some())?;
            Some((
                Arc::downgrade(&bound.placement),
                bound.layout.map(|at| self.layouts[at].clone()),
            ))
        }));
        true
    }
}
