//! The steps of one launch, in order: gather, prove, run, and hand the results back.

use super::execute::{Occasion, Proved};
use super::gather::{Gathered, Given, Needs};
use super::host::Outcome;
use super::launcher::Launcher;
use super::order::{Attempt, Planned, Verdict};
use super::recent::{Key, Recent};
use super::site::Site;
use crate::data::{Binding, Parts};
use crate::device::{DeviceKind, is_observed};
use crate::error::Result;
use crate::observe::What;
use smallvec::SmallVec;

impl Launcher {
    /// # Safety
    /// As for [`run`](Self::run).
    pub(super) unsafe fn launch(
        &self,
        given: &mut Given<'_>,
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        let mut trips = SmallVec::new();
        if !given.count(&mut trips)? {
            let _call = self.device.call(What::Loop, self.line);
            self.device.count_launch();
            return Ok(());
        }
        let key = (given.code.key(), given.sharing);
        let site = Site::find(key, self.line, || given.nest(self.line))?;
        let _span = tracing::debug_span!(target: "acc", "launch", name = site.kernel.options.name, line = %self.line, device = self.device.name(), ?trips).entered();
        let _call =
            self.device.named_call(What::Loop, self.line, site.kernel.options.name.as_deref());

        let mut parts = Parts::default();
        let mut gathered = Gathered::new(self, site, &trips, &mut parts);
        let mut outcome = Outcome::default();
        // SAFETY: the captures are live throughout the loop, and the rest is the caller's.
        unsafe {
            let site = gathered.fill(self, site, given)?;
            self.repeat_or_prove(site, given, &gathered, attempt, &mut outcome)?;
        }
        if !attempt.has_begun {
            return Ok(());
        }
        if !self.device.is_host() && !site.assigned.is_empty() {
            // SAFETY: the user's code assigns what the IR does.
            unsafe { gathered.staging.write_back(given.captures, gathered.parts) }?;
        }
        if given.reductions.is_empty() && given.arrays.is_empty() {
            return Ok(());
        }
        self.deliver_totals(site, given, outcome)
    }

    /// # Safety
    /// As for `launch`, and `gathered` was filled from `given`.
    #[inline]
    unsafe fn repeat_or_prove(
        &self,
        site: &'static Site,
        given: &Given<'_>,
        gathered: &Gathered<'_>,
        attempt: &mut Attempt<'_>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        // The others have work to do at each launch, whatever the last one found.
        let may_repeat = attempt.review.is_none()
            && gathered.is_plain()
            && self.device.kind() != DeviceKind::Check
            && !is_observed();
        let mut recent = may_repeat.then(|| site.recent.try_lock()).flatten();
        let Some(recent) = recent.as_deref_mut().and_then(Recent::if_worth_trying) else {
            // SAFETY: the caller's.
            return unsafe { self.prove_and_run(site, (given, gathered), attempt, None, outcome) };
        };
        let key = Key::new(self, site, given.captures, gathered);
        if let Some(known) = recent.find(&key) {
            let proved = Proved::new(self, (site, &known.proof), given, gathered);
            let Some(prepared) = &known.prepared else {
                self.sizes(&proved)?;
                attempt.has_begun = true;
                self.run_here(&proved, outcome);
                return Ok(());
            };
            let (sizes, occasion) = (self.sizes(&proved)?, Occasion::Repeat(known.serial));
            let ran = known.binding.with(|sequences| {
                attempt.has_begun = true;
                self.offload((&proved, prepared), sizes, sequences, occasion, outcome)
            });
            if let Some(result) = ran {
                return result;
            }
        }
        let recent = Some((recent, &key));
        // SAFETY: the caller's.
        unsafe { self.prove_and_run(site, (given, gathered), attempt, recent, outcome) }
    }

    /// # Safety
    /// As for `repeat_or_prove`.
    #[inline(never)]
    unsafe fn prove_and_run(
        &self,
        own: &'static Site,
        (given, gathered): (&Given<'_>, &Gathered<'_>),
        attempt: &mut Attempt<'_>,
        recent: Option<(&mut Recent, &Key<'_>)>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let (site, proof) = own.choose(gathered.arguments(), || given.nest(self.line))?;
        let sequences = &gathered.parts.sequences;
        site.check_writable(sequences, given.captures)?;
        if sequences.iter().any(|seq| seq.element.is_deep) {
            // SAFETY: the caller's.
            unsafe { site.check_nested(sequences, given.captures) }?;
        }
        let mut needs = Needs::new();
        gathered.list_needs((site, &proof), self.require_present, &mut needs);
        let proved = Proved::new(self, (site, &proof), given, gathered);
        if let Some(review) = &mut attempt.review {
            let (needs, has_mapped_scalars) =
                (&needs[gathered.staging.len()..gathered.reduced], gathered.has_mapped_scalars);
            match review(&Planned { site, proof: &proof, needs, has_mapped_scalars })? {
                Verdict::Run => {}
                Verdict::RunOnHost => {
                    proved.run_on_host();
                    return Ok(());
                }
                Verdict::Skip => return Ok(()),
            }
        }
        attempt.has_begun = true;
        let mut binding = Binding::new(&self.device, self.line);
        // SAFETY: what the IR stores to, the user's loop writes, so the borrow checker has seen to it
        // that nothing else can reach it; `check_writable` has seen to the pointers.
        let prepared = unsafe {
            self.execute(&proved, (&mut binding, &needs), |at| gathered.is_users(at), outcome)
        }?;
        // A variant of the loop may depend on params that the key leaves out.
        if let Some((recent, key)) = recent.filter(|_| std::ptr::eq(site, own)) {
            recent.add(key, &proof, (&binding, &needs), prepared);
        }
        Ok(())
    }

    /// Folds the loop's totals into the variables and the arrays that it reduces into.
    fn deliver_totals(&self, site: &Site, given: &mut Given<'_>, outcome: Outcome) -> Result<()> {
        let (mut totals, on_host) = (outcome.0.iter().copied(), outcome.1);
        for (reduction, reduced) in given.reductions.iter_mut().zip(&site.reductions) {
            let total = totals.next().expect("each reduction has a total");
            if let Err(overflow) =
                reduction.finish(total, reduced.has_second().then(|| totals.next()).flatten())
            {
                (site.raise)(reduction.line, overflow);
            }
            reduction.store(&self.device)?;
        }
        given.arrays.iter_mut().zip(on_host).for_each(|(array, totals)| array.totals = totals);
        for array in &mut *given.arrays {
            array.take_variables(&mut totals);
            array.finish().unwrap_or_else(|overflow| (site.raise)(array.line, overflow));
            array.store(&self.device)?;
        }
        Ok(())
    }
}
