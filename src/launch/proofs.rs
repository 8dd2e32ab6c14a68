//! The proofs that a loop remembers, by the arguments that decided them.

use super::site::Site;
use crate::error::{Error, Result};
use crate::kernel::analyse::{self, MemberLen, Proof};
use crate::kernel::ir::{Arguments, CheckSet};
use crate::kernel::layout::{AxisLayout, Form};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

/// How many sets of arguments a loop remembers its proof for: the levels of a multigrid cycle, say.
const PROOFS_KEPT: usize = 16;

/// A failure is kept too, since an `auto` loop goes on after it.
type Outcome = Result<Arc<Proof>>;

#[derive(Default)]
pub(super) struct Proofs {
    /// Most loops never have other arguments, and this needs no lock.
    first: OnceLock<(Vec<u128>, Outcome)>,
    /// The latest first.
    later: Mutex<VecDeque<(Vec<u128>, Outcome)>>,
    of_members: Mutex<VecDeque<MemberProof>>,
}

/// The checks that cannot fail at the arguments of `proof`, given these lengths too.
struct MemberProof {
    proof: Arc<Proof>,
    lens: SmallVec<[MemberLen; 8]>,
    proved: Arc<CheckSet>,
}

impl Site {
    pub(super) fn prove(&self, arguments: Arguments<'_>) -> Result<Cow<'_, Arc<Proof>>> {
        let Arguments { trips, lens, .. } = arguments;
        let params =
            || self.summary.deciding_params.iter().map(|&param| arguments.params[param].bits());
        let key = || trips.iter().chain(lens).map(|&size| u128::from(size)).chain(params());
        // A loop's keys are all of one length.
        let is_same = |(known, _): &&(Vec<u128>, Outcome)| {
            let (known_trips, rest) = known.split_at(trips.len());
            let (known_lens, known_params) = rest.split_at(lens.len());
            let are = |known: &[u128], sizes: &[u64]| {
                known.iter().zip(sizes).all(|(&known, &size)| known == u128::from(size))
            };
            are(known_trips, trips)
                && are(known_lens, lens)
                && known_params.iter().copied().eq(params())
        };
        if let Some((_, proof)) = self.proofs.first.get().filter(is_same) {
            return proof.as_ref().map(Cow::Borrowed).map_err(Error::clone);
        }
        if let Some((_, proof)) = self.proofs.later.lock().iter().find(is_same) {
            return proof.clone().map(Cow::Owned);
        }
        let proof = analyse::prove(&self.kernel, &self.summary, arguments).map(Arc::new);
        if proof.as_ref().is_ok_and(|proof| !proof.trusted.is_empty()) {
            tracing::debug!(target: "acc", line = %self.kernel.line, "no proof: taking `independent` on trust");
        }
        if let Err(later) = self.proofs.first.set((key().collect(), proof.clone())) {
            let mut proofs = self.proofs.later.lock();
            proofs.truncate(PROOFS_KEPT - 1);
            proofs.push_front(later);
        }
        proof.map(Cow::Owned)
    }

    /// Proves the checks again, if mapping the data has shown that all the members on some axis
    /// have one length. `proof` is that of `arguments`.
    pub(super) fn prove_members(
        &self,
        proof: &Arc<Proof>,
        arguments: Arguments<'_>,
        layout: impl Fn(usize, usize) -> Option<AxisLayout>,
    ) -> Option<Arc<CheckSet>> {
        let len = |&(sequence, axis): &(usize, usize)| {
            let uniform = layout(sequence, axis).filter(|axis| axis.form != Form::Ragged)?;
            Some(MemberLen { sequence, axis, len: uniform.len })
        };
        let mut lens = SmallVec::new();
        self.summary.measured_axes.iter().filter_map(len).for_each(|len| lens.push(len));
        if lens.is_empty() {
            return None;
        }
        let is_same = |known: &&MemberProof| Arc::ptr_eq(&known.proof, proof) && known.lens == lens;
        if let Some(known) = self.proofs.of_members.lock().iter().find(is_same) {
            return Some(known.proved.clone());
        }
        let proved = analyse::prove_checks(&self.kernel, &self.summary, arguments, &lens);
        let proved = Arc::new(proved.with_guards_of(&proof.proved));
        let mut proofs = self.proofs.of_members.lock();
        proofs.truncate(PROOFS_KEPT - 1);
        proofs.push_front(MemberProof { proof: proof.clone(), lens, proved: proved.clone() });
        Some(proved)
    }
}
