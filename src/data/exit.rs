//! The end of a scope: its variables are walked again as they are now, and copied back.

use super::DeepCopy;
use super::audit::Scrutiny;
use super::describe::parts::{Piece, Raw};
use super::observed::crossed;
use super::present::{self, Ending, Intent, Key, Mapping};
use super::report::{self, Name};
use super::scope::{Clause, Scope};
use super::store::Columns;
use crate::device::{Fault, Prefetched};
use crate::error::{Error, Result};
use crate::kernel::types::Policy;
use crate::observe::Command;
use smallvec::SmallVec;
use std::sync::Arc;

/// Takes each variable once, in the order of entry, and then [`finish`](Self::finish).
#[derive(Debug)]
pub(super) struct Exit {
    pub(super) ending: Ending,
    /// False where the data is being thrown away.
    pub(super) checks_members: bool,
    next: usize,
    /// What the walk has seen of each of the scope's holds.
    seen: SmallVec<[Seen; 8]>,
    /// Sequences that were swapped in from other scopes, with the mapping if it can change hands.
    strangers: Vec<(Name, Key, Option<Arc<Mapping>>)>,
    /// The small results, from the first copy-back on.
    early: Option<Prefetched>,
    error: Option<Error>,
    fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    /// Some variable still has its sequence.
    is_kept: bool,
    /// The field that had it has another now, or is empty.
    is_replaced: bool,
    is_emptied: bool,
}

impl Exit {
    pub(super) fn new(ending: Ending) -> Self {
        let (next, seen, strangers, early, error, fault) = Default::default();
        Self { ending, checks_members: true, next, seen, strangers, early, error, fault }
    }

    /// Takes the fault, if there is one, that the scope's results would bring to light.
    pub(super) fn look(&mut self, scope: &Scope) {
        self.look_at(scope, scope.holds.iter().map(|hold| hold.mapping.latest()));
    }

    fn look_at<'a>(&mut self, scope: &Scope, mappings: impl Iterator<Item = &'a Arc<Mapping>>) {
        // A fault that could not be raised is left for whoever looks next.
        if self.fault.is_some() || std::thread::panicking() || scope.device.is_host() {
            return;
        }
        let placements: SmallVec<[_; 8]> = mappings.map(|mapping| mapping.placement()).collect();
        let buffers: SmallVec<[_; 8]> = placements.iter().filter_map(|p| p.buffer()).collect();
        match scope.device.look(&buffers) {
            Ok(None) => return,
            Ok(fault) => self.fault = fault,
            Err(error) => self.fail(error),
        }
        self.ending = Ending::Failed;
    }

    /// Passes over a variable that cannot have changed, or is not to be copied back.
    pub(super) fn skip(&mut self) {
        self.next += 1;
    }

    /// Follows the swaps of the next variable, whose clause copies nothing back.
    pub(super) fn settle_shared<T: DeepCopy + ?Sized>(&mut self, scope: &mut Scope, value: &T) {
        assert!(scope.variables.get(self.next).is_none_or(|(clause, _)| !clause.copies_out()));
        // SAFETY: the value is borrowed, and under such a clause it is only read.
        unsafe { self.settle(scope, Raw::new(value)) }
    }

    /// Copies the next variable back if its clause says so and this is its last holder.
    ///
    /// # Safety
    ///
    /// `value` is live, and exclusively borrowed if its clause copies back.
    pub(super) unsafe fn settle(&mut self, scope: &mut Scope, value: Raw) {
        let variable = self.next;
        self.next += 1;
        let Some(&(clause, name)) = scope.variables.get(variable) else { return };
        let _stream = scope.stream.enter();
        self.seen.resize(scope.holds.len(), Seen::default());
        for hold in &mut scope.holds {
            if !Arc::ptr_eq(hold.mapping.latest(), &hold.mapping) {
                hold.mapping = hold.mapping.latest().clone();
                hold.key = hold.mapping.key;
            }
        }
        // SAFETY: the caller's.
        for (ordinal, piece) in unsafe { value.sequences() }.iter().enumerate() {
            // Nothing comes back through a `&`, so it may point anywhere by now.
            if piece.is_shared {
                continue;
            }
            let (key, mut held) = (Key::of(piece.seq), None);
            for (hold, seen) in scope.holds.iter().zip(&mut self.seen) {
                if hold.key == key {
                    (seen.is_kept, held) = (true, Some(&hold.mapping));
                } else if (hold.variable, hold.ordinal) == (variable, ordinal) {
                    (seen.is_replaced, seen.is_emptied) = (true, piece.seq.is_void());
                }
            }
            let mapping = match held {
                Some(mapping) => scope.is_last(mapping).then(|| mapping.clone()),
                None if piece.seq.is_void() || clause == Clause::NoCreate => None,
                None => self.adopt(scope, piece, name.sequence(ordinal)),
            };
            if let Some(mapping) = mapping {
                let _name = name.sequence(ordinal).moves(Some(variable));
                // SAFETY: the caller's.
                let result = unsafe { self.copy_back(scope, clause, piece, &mapping) };
                result.unwrap_or_else(|error| self.fail(error.at(name.line)));
            }
        }
    }

    /// Deals with a sequence that the scope does not hold, and gives its mapping if that is to end.
    fn adopt(&mut self, scope: &Scope, piece: &Piece, name: Name) -> Option<Arc<Mapping>> {
        let Ok(Some(hit)) = present::find(&scope.device, piece.seq, Intent::Require) else {
            self.fail(report::reallocated(&name.member("")).at(name.line));
            return None;
        };
        let key = Key::of(piece.seq);
        let mapping =
            Some(hit.mapping).filter(|mapping| mapping.key == key && mapping.holders() == 1);
        self.strangers.push((name, key, mapping.clone()));
        mapping
    }

    /// The piece is live, exclusively borrowed, and not behind a `&`.
    unsafe fn copy_back(
        &mut self,
        scope: &Scope,
        clause: Clause,
        piece: &Piece,
        mapping: &Arc<Mapping>,
    ) -> Result<()> {
        let seq = piece.seq;
        if !clause.copies_out() || piece.policy != Policy::Copy {
            if self.checks_members && seq.element.is_deep {
                // SAFETY: the caller's.
                unsafe { mapping.synchronised(seq) }?;
            }
            return Ok(());
        }
        self.look_at(scope, std::iter::once(mapping));
        let scrutiny = if self.ending == Ending::Failed { Scrutiny::None } else { Scrutiny::Full };
        if self.early.is_none() && self.ending != Ending::Failed {
            self.early = Some(scope.read_results().unwrap_or_else(|error| {
                self.fail(error.at(mapping.name.line));
                Prefetched::default()
            }));
        }
        let early = self.early.get_or_insert_default();
        for range in mapping.results(seq, self.ending) {
            let seq = seq.slice(range);
            // SAFETY: the caller's.
            unsafe {
                let hit = mapping.synchronised(seq)?;
                hit.download(
                    early,
                    seq,
                    &Columns::outward(hit.view.plan),
                    scrutiny,
                    mapping.name.line,
                )?;
                crossed(Command::Download, seq, false);
            }
        }
        Ok(())
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Releases everything, and then raises a fault or gives the first error.
    pub(super) fn finish(mut self, scope: &mut Scope) -> Result<()> {
        self.seen.resize(scope.holds.len(), Seen::default());
        for (name, key, theirs) in std::mem::take(&mut self.strangers) {
            if !self.give_in_exchange(scope, key, theirs) {
                self.fail(report::reallocated(&name.member("")).at(name.line));
            }
        }
        let lost =
            scope.holds.iter().zip(&self.seen).find(|(_, seen)| seen.is_emptied && !seen.is_kept);
        if let Some((hold, _)) = lost {
            let name = scope.variables[hold.variable].1.sequence(hold.ordinal);
            self.fail(report::reallocated(&name.member("")).at(name.line));
        }
        scope.release();
        match self.fault {
            Some(fault) => fault.raise(),
            None => self.error.map_or(Ok(()), Err),
        }
    }

    /// Finds the sequence that went the other way in a swap, and sees that it stays mapped.
    fn give_in_exchange(
        &mut self,
        scope: &mut Scope,
        key: Key,
        theirs: Option<Arc<Mapping>>,
    ) -> bool {
        let is_gone = |&index: &usize| {
            let (hold, seen) = (&scope.holds[index], self.seen[index]);
            seen.is_replaced && !seen.is_kept && hold.key.element.is(key.element)
        };
        let Some(index) = (0..scope.holds.len()).find(is_gone) else { return false };
        let ours = &scope.holds[index].mapping;
        if !scope.is_last(ours) {
            self.seen[index].is_kept = true;
            return true;
        }
        if !theirs.is_some_and(|theirs| scope.table.trade(ours, &theirs)) {
            return false;
        }
        scope.holds.remove(index);
        self.seen.remove(index);
        true
    }
}
