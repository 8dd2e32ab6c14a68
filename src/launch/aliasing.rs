//! Refuses a launch whose variables turn out to be the same data, which a user's `Deref` can hide.

use super::input::Captured;
use super::launcher::Launcher;
use super::site::Site;
use crate::data::{DeepCopy, Raw, Seq, overlap};
use crate::error::{Error, ErrorKind, Result};

impl Site {
    /// The proof takes different captures for different data, and writing needs a `&mut` to have
    /// been lent. A user's `Deref` can defeat the first, and an unusual place the second.
    /// Addresses are no part of a proof's key, so each launch that is no repeat asks.
    pub(super) fn check_writable(&self, sequences: &[Seq], captures: &[Captured]) -> Result<()> {
        for (position, seq) in sequences
            .iter()
            .enumerate()
            .filter(|(position, _)| self.summary.sequences[*position].written)
        {
            let (name, addresses) = (&self.kernel.sequences[position].name, seq.addresses());
            let twin = (0..sequences.len()).find(|&other| {
                other != position && overlap(&addresses, &sequences[other].addresses())
            });
            let what = match twin {
                Some(twin) => {
                    format!("`{name}` and `{}` are the same data", self.kernel.sequences[twin].name)
                }
                None if captures
                    .iter()
                    .any(|capture| overlap(&capture.read_only(), &addresses)) =>
                {
                    format!("`{name}` is written in a way that acc cannot borrow it for")
                }
                None => continue,
            };
            let help =
                "borrow it before the loop, as in `let x = &mut x;`, and use only that in the loop";
            return Err(Error::new(ErrorKind::Unsupported, what).at(self.kernel.line).help(help));
        }
        Ok(())
    }

    /// As above, for a capture that a user's `Deref` finds among the elements of a sequence, so that
    /// its own sequences are that one's heap members.
    ///
    /// # Safety
    /// The sequences and the captures are live.
    pub(super) unsafe fn check_nested(
        &self,
        sequences: &[Seq],
        captures: &[Captured],
    ) -> Result<()> {
        let is_written = |position: usize| self.summary.sequences[position].written;
        let leads_to_written = |capture: &Captured| {
            // SAFETY: the caller's.
            let own = unsafe { capture.place.sequences() };
            let mut written =
                (0..sequences.len()).filter(|&at| is_written(at) && !sequences[at].is_void());
            written.any(|at| own.iter().any(|own| own.seq.addresses() == sequences[at].addresses()))
        };
        for (position, seq) in sequences.iter().enumerate().filter(|(_, seq)| seq.element.is_deep) {
            let meets = |capture: &Captured| {
                // SAFETY: the caller's.
                (is_written(position) || capture.is_lent() || leads_to_written(capture))
                    && unsafe { seq.owns(capture.place) }
            };
            if captures.iter().any(meets) {
                let name = &self.kernel.sequences[position].name;
                let what = format!("`{name}` and another variable of this loop are the same data");
                let help = format!("reach it only through `{name}`, and not through a `Deref`");
                return Err(Error::new(ErrorKind::Unsupported, what)
                    .at(self.kernel.line)
                    .help(help));
            }
        }
        Ok(())
    }
}

impl Launcher {
    /// Refuses the loop if its other variable has a part of the one that it reduces into.
    #[inline]
    pub fn keep_apart<A: DeepCopy + ?Sized, B: DeepCopy + ?Sized>(
        &mut self,
        names: &[&str; 2],
        reduced: &A,
        other: &B,
    ) {
        // SAFETY: both are borrowed.
        if unsafe { Raw::new(other).reaches(Raw::new(reduced)) } {
            self.refuse_twins(names);
        }
    }

    #[cold]
    fn refuse_twins(&mut self, [reduced, other]: &[&str; 2]) {
        let what = format!("the reduction variable `{reduced}` and `{other}` are the same data");
        let help = format!("use it only as `{reduced}`, and not through a `Deref` too");
        self.take(Err(Error::new(ErrorKind::Unsupported, what).help(help)));
    }
}
