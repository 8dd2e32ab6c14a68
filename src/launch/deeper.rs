//! Runs a loop's inner sequential loop in parallel too, on a GPU, at launches that prove it may.

use super::site::Site;
use crate::device::Launch;
use crate::kernel::analyse::Proof;
use crate::kernel::ir::{Arguments, CheckSet};
use crate::kernel::layout::{AxisLayout, Form};
use crate::kernel::passes::deepen::{Count, deepen};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::WARP;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A loop with its inner loop collapsed into it.
pub(super) struct Deeper {
    site: &'static Site,
    count: Count,
    /// Saves trying the proof again at every new set of arguments.
    has_raced: AtomicBool,
}

impl Deeper {
    fn of(outer: &Site) -> Option<Self> {
        let (kernel, count) = deepen(&outer.kernel)?;
        let site = outer.with_kernel(kernel);
        // A launch that repeats an earlier one in these takes over its proof.
        let known = &outer.summary.deciding_params;
        let is_known = |param: &usize| *param == outer.kernel.params.len() || known.contains(param);
        let is_decided = site.summary.deciding_params.iter().all(is_known);
        is_decided.then(|| Self { site: Box::leak(Box::new(site)), count, has_raced: false.into() })
    }
}

/// What a launch has found of the loops that it collapses.
pub(super) struct Deepened {
    /// Their trip counts, outermost first.
    counts: SmallVec<[u64; 2]>,
    proof: Arc<Proof>,
    with_members: Option<Arc<CheckSet>>,
}

/// Calls `run` with the arguments of a loop that has these further trip counts.
fn extended<R>(outer: Arguments<'_>, counts: &[u64], run: impl FnOnce(Arguments<'_>) -> R) -> R {
    let mut params = SmallVec::<[Value; 36]>::from_slice(outer.params);
    let mut trips = SmallVec::<[_; 4]>::from_slice(outer.trips);
    params.extend(counts.iter().copied().map(Value::from));
    trips.extend_from_slice(counts);
    run(Arguments { params: &params, trips: &trips, ..outer })
}

impl Deepened {
    /// The loop to run, unless not even one more loop can be collapsed. `layout` is by sequence and axis.
    pub(super) fn of(
        outer: &'static Site,
        arguments: Arguments<'_>,
        layout: impl Fn(usize, usize) -> Option<AxisLayout> + Copy,
    ) -> Option<(&'static Site, Self)> {
        let deeper = outer.deeper.get_or_init(|| Deeper::of(outer)).as_ref();
        let Deeper { site, count, has_raced } = deeper.filter(|d| !d.has_raced.load(Relaxed))?;
        let uniform = |sequence, axis| layout(sequence, axis).filter(|a| a.form != Form::Ragged);
        // A shorter loop would not fill a warp, and is better unrolled.
        let count = count.at(arguments, |sequence, axis| Some(uniform(sequence, axis)?.len));
        let count = count.filter(|&count| count >= WARP)?;
        arguments.trips.iter().try_fold(count, |total, &trips| total.checked_mul(trips))?;

        extended(arguments, &[count], |arguments| {
            let Ok(proof) = site.prove(arguments) else {
                // The order of a reduction must not depend on earlier launches.
                has_raced.store(site.kernel.reductions.is_empty(), Relaxed);
                return None;
            };
            let with_members = site.prove_members(&proof, arguments, layout);
            let own = Self { counts: SmallVec::new(), proof: proof.into_owned(), with_members };
            if !own.proved().allows(&site.checks) {
                return None;
            }
            let (site, mut deepest) = Self::of(site, arguments, layout).unwrap_or((site, own));
            deepest.counts.insert(0, count);
            Some((site, deepest))
        })
    }

    pub(super) fn proved(&self) -> &CheckSet {
        self.with_members.as_deref().unwrap_or(&self.proof.proved)
    }

    /// Calls `run` with what a launch of the user's loop is to the collapsed one.
    pub(super) fn with<R>(&self, launch: &Launch<'_>, run: impl FnOnce(&Launch<'_>) -> R) -> R {
        extended(launch.arguments, &self.counts, |arguments| {
            run(&Launch { arguments, proved: self.proved(), ..*launch })
        })
    }
}
