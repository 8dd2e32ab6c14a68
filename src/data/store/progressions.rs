//! Addresses that rise in equal steps, as those of members that were allocated one after another do.
//!
//! The look for swaps is limited by the host's memory, and works such addresses out faster than it reads them.

use super::walk::BLOCK;

/// For each whole [`BLOCK`] of some addresses, the first and the step, if those give all the rest.
#[derive(Debug, Default)]
pub(super) struct Progressions(Vec<Option<(usize, usize)>>);

impl Progressions {
    pub(super) fn of(addresses: &[usize]) -> Self {
        let of_block = |block: &[usize; BLOCK]| {
            let step = block[1].wrapping_sub(block[0]);
            block.is_sorted_by(|a, b| b.wrapping_sub(*a) == step).then_some((block[0], step))
        };
        Self(addresses.as_chunks().0.iter().map(of_block).collect())
    }

    /// The block of addresses that begins at `start`, if there is one and it is a progression.
    #[inline]
    pub(super) fn block(&self, start: usize) -> Option<[usize; BLOCK]> {
        let (mut next, step) =
            (*self.0.get(start / BLOCK).filter(|_| start.is_multiple_of(BLOCK))?)?;
        Some(std::array::from_fn(|_| {
            let address = next;
            next = next.wrapping_add(step);
            address
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_given_exactly_or_not_at_all() {
        let mut addresses: Vec<_> = (0..3 * BLOCK + 5).map(|k| (1 << 20) - 48 * k).collect();
        addresses[2 * BLOCK - 1] += 16;
        let progressions = Progressions::of(&addresses);
        for start in 0..addresses.len() {
            let expected = [0, 2 * BLOCK].contains(&start).then(|| &addresses[start..][..BLOCK]);
            assert_eq!(progressions.block(start).as_ref().map(|block| &block[..]), expected);
        }
    }
}
