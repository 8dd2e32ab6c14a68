//! What a launch's proof lets a kernel do without, or take as given.

use super::{ArrayId, MessageId, Var};
use smallvec::SmallVec;

/// A set of precautions that can be dropped: checks, named by their messages; the guarding of arrays
/// on which iterations may meet under `independent`; the upper halves of 64-bit integers; and the
/// reading of sizes that are known.
///
/// A launch has all that its proof found, and a variant those that it is built without.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CheckSet {
    checks: Bits,
    guards: Bits,
    narrow: Bits,
    natural: Bits,
    /// In ascending order.
    sizes: SmallVec<[(Size, u8); 2]>,
    /// The checks that the launch does not reach.
    unreached: Bits,
    /// The variables that it does not set.
    unset: Bits,
    work: u64,
}

/// An integer that is the same for all of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Size {
    Param(usize),
    /// The length of a sequence, or that of all its members on an axis.
    Len {
        sequence: usize,
        axis: usize,
    },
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

    pub(crate) fn insert_narrow(&mut self, var: Var, is_natural: bool) {
        self.narrow.insert(var.index());
        if is_natural {
            self.natural.insert(var.index());
        }
    }

    /// Whether each value of this 64-bit variable is an `i32`, extended by its sign.
    pub(crate) fn is_narrow(&self, var: Var) -> bool {
        self.narrow.contains(var.index())
    }

    /// Whether it is narrow, and never negative. Only a division needs to know.
    pub(crate) fn is_natural(&self, var: Var) -> bool {
        self.natural.contains(var.index())
    }

    pub(crate) fn insert_size(&mut self, size: Size, value: u8) {
        if let Err(position) = self.sizes.binary_search(&(size, value)) {
            self.sizes.insert(position, (size, value));
        }
    }

    pub(crate) fn size(&self, size: Size) -> Option<u8> {
        self.sizes.iter().find(|known| known.0 == size).map(|known| known.1)
    }

    pub(crate) fn sizes(&self) -> impl Iterator<Item = Size> {
        self.sizes.iter().map(|known| known.0)
    }

    pub(crate) fn insert_unreached(&mut self, check: MessageId) {
        self.unreached.insert(check.index());
    }

    pub(crate) fn insert_unset(&mut self, var: Var) {
        self.unset.insert(var.index());
    }

    /// Roughly how many statements the launch runs.
    pub(crate) fn work(&self) -> u64 {
        self.work
    }

    pub(crate) fn with_work(self, work: u64) -> Self {
        Self { work, ..self }
    }

    /// All this, with the guards of `other`.
    pub(crate) fn with_guards_of(self, other: &Self) -> Self {
        Self { guards: other.guards.clone(), ..self }
    }

    /// What a variant that is built for this launch can do without.
    pub(crate) fn for_variant(&self) -> Self {
        Self { unreached: Bits::default(), unset: Bits::default(), work: 0, ..self.clone() }
    }

    pub(crate) fn without_sizes(self) -> Self {
        Self { sizes: SmallVec::new(), ..self }
    }

    pub(crate) fn without_narrowing(self) -> Self {
        Self { narrow: Bits::default(), natural: Bits::default(), ..self }
    }

    /// The checks and the guards.
    pub(crate) fn only_precautions(&self) -> Self {
        self.for_variant().without_sizes().without_narrowing()
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        self.is_within(other, &Bits::default(), &Bits::default())
    }

    /// Whether this launch may run a variant that omits these. Of code that it does not reach,
    /// anything is true.
    pub(crate) fn allows(&self, omitted: &Self) -> bool {
        omitted.is_within(self, &self.unreached, &self.unset)
    }

    /// Whether a variant for this launch would be faster by more than the width of its integers.
    pub(crate) fn gains_on(&self, omitted: &Self) -> bool {
        let none = Bits::default();
        !(self.checks.is_within(&omitted.checks, &none)
            && self.guards.is_within(&omitted.guards, &none)
            && self.sizes.iter().all(|size| omitted.sizes.contains(size)))
    }

    /// How much it holds of each kind, the one that gains most first.
    pub(crate) fn counts(&self) -> [u32; 3] {
        [self.checks.count() + self.guards.count(), self.sizes.len() as u32, self.narrow.count()]
    }

    fn is_within(&self, other: &Self, checks: &Bits, vars: &Bits) -> bool {
        self.checks.is_within(&other.checks, checks)
            && self.guards.is_within(&other.guards, &Bits::default())
            && self.narrow.is_within(&other.narrow, vars)
            && self.natural.is_within(&other.natural, vars)
            && self.sizes.iter().all(|size| other.sizes.contains(size))
    }

    /// Makes this stand for `other` too: it keeps what both allow, and adds up their work.
    pub(crate) fn include(&mut self, other: &Self) {
        let none = Bits::default();
        self.checks.merge(&self.unreached, &other.checks, &other.unreached);
        self.guards.merge(&none, &other.guards, &none);
        self.narrow.merge(&self.unset, &other.narrow, &other.unset);
        self.natural.merge(&self.unset, &other.natural, &other.unset);
        self.unreached.merge(&none, &other.unreached, &none);
        self.unset.merge(&none, &other.unset, &none);
        self.sizes.retain(|size| other.sizes.contains(size));
        self.work = self.work.saturating_add(other.work);
    }
}

/// The last word is never 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Bits(SmallVec<[u64; 2]>);

impl Bits {
    fn insert(&mut self, bit: usize) {
        if self.0.len() <= bit / 64 {
            self.0.resize(bit / 64 + 1, 0);
        }
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    fn word(&self, position: usize) -> u64 {
        self.0.get(position).copied().unwrap_or(0)
    }

    fn contains(&self, bit: usize) -> bool {
        self.word(bit / 64) >> (bit % 64) & 1 != 0
    }

    fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Whether each member is in one of the two.
    fn is_within(&self, first: &Self, second: &Self) -> bool {
        self.0.iter().enumerate().all(|(n, ours)| ours & !(first.word(n) | second.word(n)) == 0)
    }

    /// Keeps what is in both sets, or is in one and is moot for the other.
    fn merge(&mut self, moot: &Self, other: &Self, other_moot: &Self) {
        for n in 0..self.0.len().max(other.0.len()) {
            let (ours, theirs) = (self.word(n), other.word(n));
            let word = ours & (theirs | other_moot.word(n)) | theirs & moot.word(n);
            if word != ours {
                self.0.resize(self.0.len().max(n + 1), 0);
                self.0[n] = word;
            }
        }
        while self.0.last() == Some(&0) {
            self.0.pop();
        }
    }
}
