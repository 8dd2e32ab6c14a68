//! The data of a construct that makes several launches. What nothing holds is mapped once for them all.

use super::describe::parts::Piece;
use super::observed::crossed;
use super::present::{self, Access, Ending, Intent, Key};
use super::report::{self, Name};
use super::scope::{Clause, Hold};
use super::store::{Columns, Placement};
use super::{DeepCopy, Holds, Need, Seq};
use crate::error::{ErrorKind, Result};
use crate::kernel::types::Policy;
use crate::observe::{Command, What};

impl Holds {
    /// Checks `default(present)`, and holds the whole sequence if it is `worth_holding` and no part
    /// of it is present. Whatever else stands in the way is left for the launches to report.
    ///
    /// # Safety
    ///
    /// The sequence is live.
    pub(crate) unsafe fn anticipate(
        &mut self,
        need: &Need<'static>,
        worth_holding: bool,
    ) -> Result<()> {
        let (device, seq) = (&self.scope.device, need.seq);
        if need.must_be_present {
            return match need.find(device) {
                Err(error) if error.kind() == ErrorKind::NotPresent => Err(error),
                _ => Ok(()),
            };
        }
        let is_wanted =
            worth_holding && !(device.is_host() || need.touched.is_empty() || seq.is_void());
        if !is_wanted || !matches!(present::find(device, seq, Intent::Require), Ok(None)) {
            return Ok(());
        }
        let (clause, access) = match need.written {
            true if need.overwritten && need.touched.len() == seq.len => {
                (Clause::CopyOut, Access::Writable)
            }
            true => (Clause::Copy, Access::Writable),
            false => (Clause::CopyIn, Access::Frozen),
        };
        let piece = Piece { seq, policy: Policy::Copy, is_shared: !need.written, owner: 0 };
        let name = Name::new(Some(need.name), <()>::__REPR, self.line);
        let _name = need.moves();
        // SAFETY: the caller's.
        if let Ok(Some(mapping)) = unsafe { self.scope.hold(clause, access, &piece, name) } {
            let variable = self.scope.variables.len();
            self.scope.variables.push((clause, name));
            let (key, may_return) = (Key::of(seq), need.written);
            self.scope.holds.push(Hold { variable, ordinal: 0, key, mapping, may_return });
        }
        Ok(())
    }

    /// Copies back what was held to be written, and unmaps. Unless the launches `are_complete`,
    /// data that was never sent keeps its values.
    ///
    /// # Safety
    ///
    /// `sequences` are live, and those that were anticipated as written are exclusively borrowed.
    pub(crate) unsafe fn finish_anticipated(
        mut self,
        sequences: &[Seq],
        are_complete: bool,
    ) -> Result<()> {
        let _stream = self.scope.stream.enter();
        let _step = self.scope.device.resume(What::Loop, self.line);
        if self.scope.variables.iter().any(|(clause, _)| clause.copies_out()) {
            self.exit.look(&self.scope);
        }
        let comes_back = |hold: &&Hold| match self.scope.variables[hold.variable].0 {
            _ if self.exit.ending == Ending::Failed => false,
            Clause::CopyOut => are_complete,
            clause => clause.copies_out(),
        };
        let returning = || self.scope.holds.iter().filter(comes_back);
        let early = Placement::read_together(returning().map(|hold| hold.mapping.placement()));
        let result = returning().try_for_each(|hold| {
            let early = early.as_ref().map_err(Clone::clone)?;
            let seq = sequences.iter().find(|&&seq| Key::of(seq) == hold.key);
            // Device code moves no sequence, but a user's `DerefMut` can.
            let seq = *seq.ok_or_else(|| report::reallocated(&hold.mapping.name.member("")))?;
            let placement = hold.mapping.placement();
            let _name = hold.mapping.name.moves(None);
            // SAFETY: the caller's.
            unsafe {
                let columns = &Columns::outward(placement.plan);
                placement.download_with(early, &placement.whole(), seq, columns)?;
                crossed(Command::Download, seq, false);
            }
            Ok(())
        });
        self.finish(result)
    }
}
