//! Watches a loop whose trips the user has vouched for.

use crate::error::Line;
use crate::kernel::ir::ArrayId;
use std::collections::HashMap;

/// One access to an element.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// Counting from 0.
    pub(crate) trip: u64,
    pub(crate) writes: bool,
    pub(crate) is_atomic: bool,
    pub(crate) line: Line,
}

/// One run of one such loop.
#[derive(Debug)]
pub(super) struct Watch<'k> {
    /// In order.
    pub(super) arrays: &'k [ArrayId],
    /// Its line, unless it is the construct's own loop.
    pub(super) nested: Option<Line>,
    pub(super) trip: u64,
    /// The first access of each kind to each element. Trips run in order, so if that is the
    /// current trip's, no other trip has made one.
    firsts: HashMap<(ArrayId, usize, bool, bool), (u64, Line)>,
}

impl<'k> Watch<'k> {
    pub(super) fn new(arrays: &'k [ArrayId], nested: Option<Line>) -> Self {
        Self { arrays, nested, trip: 0, firsts: HashMap::new() }
    }

    /// Notes an access by the current trip. If that meets another trip's, gives both.
    pub(super) fn note(
        &mut self,
        (array, offset): (ArrayId, usize),
        (writes, is_atomic): (bool, bool),
        line: Line,
    ) -> Option<[Touch; 2]> {
        self.arrays.binary_search(&array).ok()?;
        let ours = Touch { trip: self.trip, writes, is_atomic, line };
        self.firsts.entry((array, offset, writes, is_atomic)).or_insert((self.trip, line));
        let kinds = [(true, false), (true, true), (false, false), (false, true)].into_iter();
        let mut rivals = kinds.filter(|kind| (writes || kind.0) && !(is_atomic && kind.1));
        rivals.find_map(|(writes, is_atomic)| {
            let &(trip, line) = self.firsts.get(&(array, offset, writes, is_atomic))?;
            (trip != self.trip).then_some([Touch { trip, writes, is_atomic, line }, ours])
        })
    }
}
