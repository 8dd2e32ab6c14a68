//! The mappings that have heap members, by the bounds of those, which may overlap in any way.

use super::mapping::Mapping;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// Bounds are in classes by their length, which limits how far before an address they can start.
#[derive(Debug, Default)]
pub(super) struct ByBounds(BTreeMap<usize, Class>);

/// By the start of the bounds, and then the mapping's own address.
type Class = BTreeMap<(usize, usize), Arc<Mapping>>;

/// The greatest length in its class, and its key there. `None` if it has no members.
fn place(mapping: &Arc<Mapping>) -> Option<(usize, (usize, usize))> {
    let bounds = &mapping.member_bounds;
    let key = (bounds.start, Arc::as_ptr(mapping).addr());
    (!bounds.is_empty()).then(|| (usize::MAX >> bounds.len().leading_zeros(), key))
}

impl ByBounds {
    pub(super) fn insert(&mut self, mapping: &Arc<Mapping>) {
        if let Some((longest, key)) = place(mapping) {
            self.0.entry(longest).or_default().insert(key, mapping.clone());
        }
    }

    pub(super) fn remove(&mut self, mapping: &Arc<Mapping>) {
        if let Some((longest, key)) = place(mapping) {
            self.0.get_mut(&longest).and_then(|class| class.remove(&key));
            self.0.retain(|_, class| !class.is_empty());
        }
    }

    /// Those whose bounds share memory with `range`.
    pub(super) fn meeting(&self, range: Range<usize>) -> impl Iterator<Item = &Arc<Mapping>> {
        let Range { start, end } = range;
        let near = self.0.iter().flat_map(move |(&longest, class)| {
            class.range((start.saturating_sub(longest), 0)..(end, 0))
        });
        near.map(|(_, mapping)| mapping).filter(move |mapping| start < mapping.member_bounds.end)
    }
}
