//! A binding that is kept for the next launch with the same needs, and keeps nothing on the device.

use super::INLINE_SEQUENCES;
use super::store::Placement;
use crate::device::Buffer;
use crate::kernel::layout::Layout;
use smallvec::SmallVec;
use std::sync::{Arc, Weak};

/// For each need, its placement if it has one on a device, and its layout unless that is the
/// placement's own. It is right while the table's [generation](super::generation) stays the same.
#[derive(Default)]
pub(crate) struct Rebinding(pub(super) Vec<Option<(Weak<Placement>, Option<Layout>)>>);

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
        let mut placements = SmallVec::<[Arc<Placement>; INLINE_SEQUENCES]>::new();
        for (placement, _) in self.0.iter().flatten() {
            placements.push(placement.upgrade()?);
        }
        let mut placements = placements.iter();
        let mut sequences = SmallVec::<[_; INLINE_SEQUENCES]>::new();
        for bound in &self.0 {
            sequences.push(bound.as_ref().and_then(|(_, layout)| {
                let placement = placements.next()?;
                Some((placement.buffer()?, layout.as_ref().unwrap_or(&placement.layout)))
            }));
        }
        Some(launch(&sequences))
    }
}
