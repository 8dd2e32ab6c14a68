//! The clauses of one region, loop or `Resident`, and what they hold in the present table.

use super::describe::parts::{Piece, Raw};
use super::observed::crossed;
use super::present::{self, Access, Intent, Key, Mapping, Table};
use super::report::{self, Name};
use super::store::{Columns, Fill, Placement};
use crate::device::{Device, Prefetched, Stream};
use crate::error::{Error, Line, Result};
use crate::kernel::types::Policy;
use crate::observe::Command;
use smallvec::SmallVec;
use std::sync::Arc;

/// A data clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant is the OpenACC clause of that name")]
pub enum Clause {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
}

impl Clause {
    pub(super) fn copies_in(self) -> bool {
        matches!(self, Self::Copy | Self::CopyIn)
    }

    /// The access to a variable that a macro has named, and does not keep borrowed.
    pub(super) fn access(self) -> Access {
        match self {
            Self::Copy | Self::CopyOut | Self::Create => Access::Writable,
            Self::CopyIn | Self::Present | Self::NoCreate => Access::Reading,
        }
    }

    pub(super) fn copies_out(self) -> bool {
        matches!(self, Self::Copy | Self::CopyOut)
    }
}

/// It has no borrow and no pointer. Dropping it only unmaps.
#[derive(Debug)]
pub(super) struct Scope {
    pub(super) device: Device,
    /// Where its transfers go.
    pub(super) stream: Stream,
    pub(super) table: &'static Table,
    pub(super) variables: SmallVec<[(Clause, Name); 4]>,
    pub(super) holds: SmallVec<[Hold; 4]>,
}

// A panic leaves nothing half done: the counts change under the table's lock, with no user code.
impl std::panic::UnwindSafe for Scope {}
impl std::panic::RefUnwindSafe for Scope {}

/// One count on a mapping, taken for one sequence of one variable.
#[derive(Debug)]
pub(super) struct Hold {
    pub(super) variable: usize,
    pub(super) ordinal: usize,
    /// The sequence, which may be only a part of the mapping.
    pub(super) key: Key,
    pub(super) mapping: Arc<Mapping>,
    /// Whether its field lets it be copied back.
    pub(super) may_return: bool,
}

impl Scope {
    pub(super) fn new(device: &Device) -> Self {
        let (variables, holds) = Default::default();
        Self {
            device: device.clone(),
            stream: Stream::MAIN,
            table: Table::of(device),
            variables,
            holds,
        }
    }

    /// Applies a clause to each sequence of a variable.
    ///
    /// # Safety
    ///
    /// `value` is live.
    pub(super) unsafe fn enter(
        &mut self,
        clause: Clause,
        access: Access,
        label: Option<&'static str>,
        value: Raw,
        line: Line,
    ) -> Result<()> {
        let (variable, name) = (self.variables.len(), Name::new(label, value.repr, line));
        self.variables.push((clause, name));
        // SAFETY: the caller's.
        unsafe { name.check_contiguous(value) }?;
        let _stream = self.stream.enter();
        // SAFETY: the caller's.
        for (ordinal, piece) in unsafe { value.sequences() }.iter().enumerate() {
            if piece.seq.is_void() {
                continue;
            }
            let access = if piece.is_shared { Access::Frozen } else { access };
            let name = name.sequence(ordinal);
            let _name = name.moves(Some(variable));
            // SAFETY: a sequence of a live value is live.
            let mapping = unsafe { self.hold(clause, access, piece, name) }.map_err(|error| {
                report::unless_reallocated(error, &self.device, piece, &name).at(line)
            })?;
            let (key, may_return) =
                (Key::of(piece.seq), piece.policy == Policy::Copy && !piece.is_shared);
            self.holds.extend(mapping.map(|mapping| Hold {
                variable,
                ordinal,
                key,
                mapping,
                may_return,
            }));
        }
        Ok(())
    }

    /// Counts one more holder of the piece, and maps it if it is the first.
    pub(super) unsafe fn hold(
        &self,
        clause: Clause,
        access: Access,
        piece: &Piece,
        name: Name,
    ) -> Result<Option<Arc<Mapping>>> {
        let (device, seq) = (&self.device, piece.seq);
        let intent = match (access, clause) {
            (Access::Writable, _) => Intent::Write,
            (_, Clause::Present) => Intent::Require,
            _ => Intent::Read,
        };
        // What is behind a `&` can only be an input, and other threads may come to share it.
        let is_sent = (clause.copies_in() || piece.is_shared) && piece.policy != Policy::Create;
        let conflict =
            |path: &str, conflict| report::conflict(&name.member(path), device, conflict);

        while let Some(hit) =
            present::find(device, seq, intent).map_err(|found| conflict("", found))?
        {
            // `copyout(a), copyin(a)` on one construct means `copy(a)`.
            if is_sent && !hit.mapping.was_uploaded && self.is_last(&hit.mapping) {
                // SAFETY: the caller's.
                unsafe { hit.upload(seq, &Columns::inward(hit.view.plan), name.line) }?;
            }
            if self.table.join(&hit.mapping) {
                if access == Access::Writable {
                    hit.mapping.make_writable();
                }
                return Ok(Some(hit.mapping));
            }
        }
        match clause {
            Clause::Present => return Err(self.not_present(&name)),
            Clause::NoCreate => return Ok(None),
            _ => {}
        }

        let fill = if is_sent { Fill::Values } else { Fill::Zeros };
        // SAFETY: the caller's.
        let mut placement = unsafe { Placement::measure(device, seq) };
        present::check_members(device, &placement, access == Access::Writable)
            .map_err(|(path, found)| conflict(&path, found))?;
        // SAFETY: the caller's.
        unsafe { placement.fill(device, seq, fill) }
            .map_err(|error| error.context(format_args!("cannot map {name}")))?;
        // SAFETY: the caller's.
        unsafe { placement.remember_all(seq, name.line) };
        if is_sent {
            // SAFETY: the caller's.
            unsafe { crossed(Command::Upload, seq, false) };
        }
        let mapping = Mapping::new(device, seq, name, piece.owner, placement, fill, access);
        Ok(Some(self.table.insert(mapping)))
    }

    fn not_present(&self, name: &Name) -> Error {
        let help = match name.label {
            Some(label) => format!(
                "add it to an enclosing data region, or drop `present({label})` to copy it for this loop"
            ),
            None => "add it to an enclosing data region, or use `copy` or `copyin` here".to_owned(),
        };
        report::not_present(&name.member(""), &self.device, &help)
    }

    /// Whether this holds the mapping, and nothing else does.
    pub(super) fn is_last(&self, mapping: &Arc<Mapping>) -> bool {
        let ours = self.holds.iter().filter(|hold| Arc::ptr_eq(&hold.mapping, mapping)).count();
        ours > 0 && ours == mapping.holders()
    }

    /// Reads the small mappings that its end is about to copy back.
    pub(super) fn read_results(&self) -> Result<Prefetched> {
        let returns = |Hold { variable, key, mapping, may_return, .. }: &&Hold| {
            let is_all_ours = mapping.key == *key && mapping.holders() == 1;
            *may_return && self.variables[*variable].0.copies_out() && is_all_ours
        };
        let holds = self.holds.iter().filter(|_| !self.device.is_host()).filter(returns);
        Placement::read_together(holds.map(|hold| hold.mapping.placement()))
    }

    pub(super) fn release(&mut self) {
        for hold in self.holds.drain(..) {
            self.table.release(&hold.mapping);
        }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.release();
    }
}
