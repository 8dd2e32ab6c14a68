//! Runs another loop nest in place of the user's on a GPU, at launches that prove it does the same.

use super::site::Site;
use crate::device::Launch;
use crate::kernel::analyse::Proof;
use crate::kernel::ir::{Arguments, CheckSet};
use crate::kernel::layout::{AxisLayout, Form};
use crate::kernel::passes::reshape::{Guess, Reshaping};
use crate::kernel::scalar::Value;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// One other shape of a loop.
pub(super) struct Alternative {
    reshaping: Reshaping,
    site: &'static Site,
    guess: Guess,
    /// Saves trying the proof again at every new set of arguments.
    has_raced: AtomicBool,
}

impl Alternative {
    fn all(original: &Site) -> Vec<Self> {
        let known = &original.summary.deciding_params;
        let is_known =
            |param: &usize| *param == original.kernel.params.len() || known.contains(param);
        let alternative = |reshaping: Reshaping| {
            let (kernel, guess) = reshaping.of(&original.kernel)?;
            let site = original.with_kernel(kernel);
            // A launch that repeats an earlier one in these takes over its proof.
            site.summary.deciding_params.iter().all(is_known).then(|| Self {
                reshaping,
                site: Box::leak(Box::new(site)),
                guess,
                has_raced: false.into(),
            })
        };
        Reshaping::ALL.into_iter().filter_map(alternative).collect()
    }
}

/// The shape that one launch takes.
pub(super) struct Reshaped {
    pub(super) site: &'static Site,
    /// What leads there from the user's loop, each with its number.
    steps: SmallVec<[(Reshaping, u64); 3]>,
    proof: Arc<Proof>,
    with_members: Option<Arc<CheckSet>>,
}

/// Calls `run` with the arguments that these steps make of the `original` ones.
fn after<R>(
    steps: &[(Reshaping, u64)],
    original: Arguments<'_>,
    run: impl FnOnce(Arguments<'_>) -> R,
) -> R {
    let mut params = SmallVec::<[Value; 36]>::from_slice(original.params);
    let mut trips = SmallVec::from_slice(original.trips);
    for &(reshaping, number) in steps {
        params.push(number.into());
        reshaping.recount(number, &mut trips);
    }
    run(Arguments { params: &params, trips: &trips, ..original })
}

impl Reshaped {
    /// `None` if the loop stays as it is. `layout` is by sequence and axis.
    pub(super) fn of(
        original: &'static Site,
        arguments: Arguments<'_>,
        layout: impl Fn(usize, usize) -> Option<AxisLayout> + Copy,
    ) -> Option<Self> {
        let uniform = |sequence, axis| layout(sequence, axis).filter(|a| a.form != Form::Ragged);
        let alternatives = original.alternatives.get_or_init(|| Alternative::all(original));
        alternatives.iter().find_map(
            |&Alternative { reshaping, site, ref guess, ref has_raced }| {
                let number =
                    guess.at(arguments, |sequence, axis| Some(uniform(sequence, axis)?.len))?;
                if has_raced.load(Relaxed) || !reshaping.suits(number, arguments.trips) {
                    return None;
                }
                after(&[(reshaping, number)], arguments, |arguments| {
                    // The order of a reduction must not depend on earlier launches.
                    let give_up =
                        |_: &_| has_raced.store(site.kernel.reductions.is_empty(), Relaxed);
                    let proof = site.prove(arguments).inspect_err(give_up).ok()?.into_owned();
                    let with_members = site.prove_members(&proof, arguments, layout);
                    let own = Self { site, steps: SmallVec::new(), proof, with_members };
                    own.proved().allows(&site.checks).then(|| {
                        let mut last = Self::of(site, arguments, layout).unwrap_or(own);
                        last.steps.insert(0, (reshaping, number));
                        last
                    })
                })
            },
        )
    }

    pub(super) fn proved(&self) -> &CheckSet {
        self.with_members.as_deref().unwrap_or(&self.proof.proved)
    }

    /// Calls `run` with what a launch of the user's loop is to this one.
    pub(super) fn with<R>(&self, launch: &Launch<'_>, run: impl FnOnce(&Launch<'_>) -> R) -> R {
        after(&self.steps, launch.arguments, |arguments| {
            run(&Launch { arguments, proved: self.proved(), ..*launch })
        })
    }
}
