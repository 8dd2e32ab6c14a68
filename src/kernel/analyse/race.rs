//! Looks among the uses of one array for two that different workers may make of the same element.

use super::region::Region;
use crate::error::{Error, ErrorKind, Line};
use crate::kernel::ir::{ArrayId, Home, Kernel, Manner};
use std::borrow::Cow;

/// A claim, a load or a store.
pub(super) struct Use {
    pub(super) region: Region,
    pub(super) exclusive: bool,
    pub(super) manner: Manner,
    pub(super) line: Line,
}

/// Two uses, perhaps the same one, that could not be kept apart. The first is exclusive.
pub(super) struct Conflict<'a>(&'a Use, &'a Use);

/// `workers` is how many symbols tell two workers apart. Two uses whose manners are among `atomic`
/// may meet.
pub(super) fn find<'a>(
    uses: impl Iterator<Item = &'a Use>,
    workers: usize,
    atomic: &[Manner],
) -> Option<Conflict<'a>> {
    let (atomic, plain): (Vec<_>, Vec<_>) = uses.partition(|used| atomic.contains(&used.manner));
    let mut search = Search { workers, tests: 4096 + 16 * (atomic.len() + plain.len()) };
    let ([exclusive, shared], [updates, reads]) = (groups(plain), groups(atomic));
    let pairs =
        [(&exclusive, &shared), (&exclusive, &updates), (&exclusive, &reads), (&updates, &shared)];
    exclusive
        .as_ref()
        .and_then(|exclusive| search.within(exclusive))
        .or_else(|| pairs.into_iter().find_map(|(a, b)| search.between(a.as_ref()?, b.as_ref()?)))
}

/// The exclusive uses, and the others that none of those repeats.
fn groups(uses: Vec<&Use>) -> [Option<Group<'_>>; 2] {
    let (mut exclusive, mut shared): (Vec<_>, Vec<_>) =
        uses.into_iter().partition(|used| used.exclusive);
    for uses in [&mut exclusive, &mut shared] {
        uses.sort_by(|a, b| a.region.cmp(&b.region));
        uses.dedup_by(|a, b| a.region == b.region);
    }
    shared.retain(|used| exclusive.binary_search_by(|e| e.region.cmp(&used.region)).is_err());
    [Group::of(&exclusive), Group::of(&shared)]
}

/// A tree of uses with a region that covers them all. Whole groups are tested first, and split
/// only if that fails, so a long unrolled kernel does not cost a test for each pair.
struct Group<'a> {
    region: Cow<'a, Region>,
    first: &'a Use,
    len: usize,
    halves: Option<Box<[Group<'a>; 2]>>,
}

impl<'a> Group<'a> {
    fn of(uses: &[&'a Use]) -> Option<Self> {
        let (first, len) = (*uses.first()?, uses.len());
        if len == 1 {
            return Some(Self { region: Cow::Borrowed(&first.region), first, len, halves: None });
        }
        let (low, high) = (Self::of(&uses[..len / 2])?, Self::of(&uses[len / 2..])?);
        let region = Cow::Owned(low.region.union(&high.region));
        Some(Self { region, first, len, halves: Some(Box::new([low, high])) })
    }
}

struct Search {
    workers: usize,
    /// How many more tests may be made. After that, whatever is left may race.
    tests: usize,
}

impl Search {
    fn may_meet(&mut self, a: &Group<'_>, b: &Group<'_>) -> bool {
        self.tests = self.tests.saturating_sub(1);
        self.tests == 0 || a.region.may_meet(&b.region, self.workers)
    }

    fn within<'a>(&mut self, group: &Group<'a>) -> Option<Conflict<'a>> {
        if !self.may_meet(group, group) {
            return None;
        }
        let Some([low, high]) = group.halves.as_deref() else {
            return Some(Conflict(group.first, group.first));
        };
        self.within(low).or_else(|| self.within(high)).or_else(|| self.between(low, high))
    }

    fn between<'a>(&mut self, a: &Group<'a>, b: &Group<'a>) -> Option<Conflict<'a>> {
        if !self.may_meet(a, b) {
            return None;
        }
        match (a.halves.as_deref(), b.halves.as_deref()) {
            (Some(halves), _) if a.len >= b.len => halves.iter().find_map(|a| self.between(a, b)),
            (_, Some(halves)) => halves.iter().find_map(|b| self.between(a, b)),
            _ => Some(Conflict(a.first, b.first)),
        }
    }
}

/// A column as the user would write it, in backticks.
pub(super) fn column_name(kernel: &Kernel, array: ArrayId) -> String {
    let Home::Column { sequence, column } = kernel.arrays[array.index()].home else {
        unreachable!("the array is a column");
    };
    let sequence = &kernel.sequences[sequence];
    let path = &sequence.shape.columns[column].path;
    format!("`{}{}`", sequence.name, if path == "[]" { "" } else { path })
}

impl Conflict<'_> {
    /// Words a conflict between a store and a load or store, on the array that `name` describes.
    pub(super) fn error(&self, name: &str) -> Error {
        self.worded(name).help(
            "give each iteration its own elements, or make a shared update `atomic` (with `#[acc(atomic)]`) or a \
             `reduction`; if you know that the iterations never meet, say so with `independent`",
        )
    }

    /// Words one that needs an index to overflow.
    pub(super) fn error_if_wrapped(&self, name: &str) -> Error {
        self.worded(name).help(
            "that needs an index to wrap, as it can here without an overflow check: bound the numbers that the loop \
             loads with an `assert!`, or read them before the loop; or else use `atomic`, a `reduction` or `independent`",
        )
    }

    fn worded(&self, name: &str) -> Error {
        let Self(store, other) = self;
        let verb = if other.exclusive { "write" } else { "read" };
        let what = if other.line != store.line {
            format!(
                "one iteration may {verb} an element of {name} ({}) that another writes",
                other.line
            )
        } else if other.exclusive {
            format!("two iterations may write the same element of {name}")
        } else {
            format!("one iteration may read an element of {name} that another writes")
        };
        Error::new(ErrorKind::MayRace, what).at(store.line)
    }
}
