//! A binding that is kept for the next launch with the same needs, and keeps nothing on the device.

use super::INLINE_SEQUENCES;
use super::store::Placement;
use crate::device::Buffer;
use crate::kernel::layout::Layout;
use std::sync::Weak;

/// For each of at most [`INLINE_SEQUENCES`] needs, its placement if it has one on a device, and its layout unless that is the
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
