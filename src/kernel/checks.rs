//! What a launch's proof lets a kernel do without.

use super::ir::{ArrayId, MessageId};
use smallvec::SmallVec;

/// A set of precautions: checks, named by their messages, and the guarding of arrays on which
/// iterations may meet under `independent`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CheckSet {
    checks: Bits,
    guards: Bits,
}

impl CheckSet {
    pub(crate) fn insert(&mut self, check: MessageId) {
        self.checks.insert(check.index());
    }

    pub(crate) fn contains(&self, check: MessageId) -> bool {
        self.checks.contains(check.index())
    }

    pub(crate) fn insert_guard(&mut self, array: ArrayId) {
        self.guards.insert(array.index());
    }

    pub(crate) fn contains_guard(&self, array: ArrayId) -> bool {
        self.guards.contains(array.index())
    }

    /// These checks, with the guards of `other`.
    pub(crate) fn with_guards_of(self, other: &Self) -> Self {
        Self { guards: other.guards.clone(), ..self }
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        self.checks.is_subset(&other.checks) && self.guards.is_subset(&other.guards)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Bits(SmallVec<[u64; 2]>);

impl Bits {
    fn insert(&mut self, bit: usize) {
        if self.0.len() <= bit / 64 {
            self.0.resize(bit / 64 + 1, 0);
        }
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    fn contains(&self, bit: usize) -> bool {
        self.0.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 != 0)
    }

    fn is_subset(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len()
            && self.0.iter().zip(&other.0).all(|(ours, theirs)| ours & !theirs == 0)
    }
}
