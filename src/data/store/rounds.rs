//! Which levels of a download arrive before any of them is stored, so that a transfer that fails
//! leaves no value half new.

use super::plan::Plan;

/// A download of up to this size is stored whole or not at all. A larger one is not staged at once.
const MOST_AT_ONCE: usize = 64 << 20;

/// The levels of each round, parents first, given the bytes that each level moves.
///
/// An inline array is always in the round of what holds it: a variant's tag and its fields are one value.
pub(super) fn rounds(plan: &Plan, bytes: &[usize]) -> Vec<Vec<usize>> {
    let is_split = bytes.iter().sum::<usize>() > MOST_AT_ONCE;
    let (mut rounds, mut round_of) = (vec![vec![0]], vec![0]);
    for (index, level) in plan.levels.iter().enumerate().skip(1) {
        let round = if is_split && level.is_heap() { rounds.len() } else { round_of[level.parent] };
        rounds.resize(rounds.len().max(round + 1), Vec::new());
        rounds[round].push(index);
        round_of.push(round);
    }
    rounds
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeepCopy;

    #[test]
    fn only_heap_members_of_a_large_download_are_stored_apart() {
        type Element = (Vec<(u8, [u16; 2])>, Option<[f64; 3]>);
        let plan = Plan::of(Element::__REPR);
        assert_eq!(rounds(plan, &[MOST_AT_ONCE / 4; 4]), [[0, 1, 2, 3]]);
        assert_eq!(rounds(plan, &[MOST_AT_ONCE; 4]), [[0, 3], [1, 2]]);
    }
}
