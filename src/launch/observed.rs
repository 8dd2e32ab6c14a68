//! Tells the profile what a launch does.

use super::site::Site;
use crate::data::{Binding, Need};
use crate::observe::Command;

impl Site {
    /// What [`Device::launching`](crate::device::Device::launching) asks for.
    pub(super) fn size(&self, trips: &[u64]) -> (u64, u64, bool) {
        let iterations: u64 = trips.iter().product();
        (iterations, iterations.saturating_mul(self.summary.cost), self.has_loops)
    }
}

/// The program's arrays that are copied for one launch alone. The runtime's own are left out, since
/// no region could keep them.
pub(super) struct Implicit<'a>(Vec<&'a Need<'a>>);

impl<'a> Implicit<'a> {
    /// Says which have been sent.
    ///
    /// # Safety
    /// The sequences are live until `fetched` is called.
    pub(super) unsafe fn sent(
        binding: &Binding,
        needs: &'a [Need<'a>],
        is_users: impl Fn(usize) -> bool,
    ) -> Self {
        let is_implicit = |&position: &usize| is_users(position) && !binding.is_held(position);
        let all: Vec<_> = (0..needs.len()).filter(is_implicit).map(|at| &needs[at]).collect();
        for need in all.iter().filter(|need| !(need.written && need.overwritten)) {
            // SAFETY: the caller's.
            unsafe { need.crossed(Command::Upload) };
        }
        Self(all)
    }

    /// Says which have come back.
    pub(super) fn fetched(self) {
        for need in self.0.iter().filter(|need| need.written) {
            // SAFETY: that of `sent`.
            unsafe { need.crossed(Command::Download) };
        }
    }
}
