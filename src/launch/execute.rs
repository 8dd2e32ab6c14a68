//! Runs a launch that the proof has allowed, on the host or on a device.

use super::array_reduction::ArrayReduction;
use super::gather::{Gathered, Given};
use super::host::private::Privates;
use super::host::{Body, Outcome, Work};
use super::launcher::Launcher;
use super::observed::Implicit;
use super::reshaped::Reshaped;
use super::site::Site;
use crate::data::{self, Binding, Declared, INLINE_SEQUENCES, Need};
use crate::device::{Buffer, Launch, Program, is_observed, remark};
use crate::error::Result;
use crate::kernel::analyse::Proof;
use crate::kernel::ir::{Arguments, CheckSet};
use crate::kernel::layout::Layout;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::tile::Tile;
use crate::observe::{Kind, Step};
use smallvec::SmallVec;
use std::sync::Arc;

impl Launcher {
    /// Binds the data, runs the loop, and fills `outcome`. That and the binding start empty.
    /// It gives what it ran, unless the device is the host.
    ///
    /// # Safety
    /// As for [`Binding::bind`].
    pub(super) unsafe fn execute(
        &self,
        proved: &Proved<'_>,
        (binding, needs): (&mut Binding, &[Need<'_>]),
        is_users: impl Fn(usize) -> bool,
        outcome: &mut Outcome,
    ) -> Result<Option<Prepared>> {
        let sizes = self.sizes(proved)?;
        let private_bytes = proved.site.private_bytes;
        private_bytes.check(self.device.is_host()).map_err(|error| error.at(self.line))?;
        if !self.offload {
            data::refuse_held(needs, self.line)?;
        }
        if proved.site.can_be_undone
            // SAFETY: the caller's.
            && let Some(prepared) = unsafe { self.run_ahead(proved, sizes, (binding, needs)) }?
        {
            return Ok(Some(prepared));
        }
        // SAFETY: the caller's.
        unsafe { binding.bind(needs) }?;
        let tells = is_observed() && self.offload && !(self.is_inner && self.device.is_host());
        // SAFETY: the caller's.
        let implicit = tells.then(|| unsafe { Implicit::sent(binding, needs, is_users) });
        let mut prepared = None;
        if self.device.is_host() {
            self.run_here(proved, outcome);
        } else {
            prepared = Some(self.start(proved, sizes, (binding, needs), Occasion::New, outcome)?);
        }
        // SAFETY: the caller's.
        if let Some(fault) = unsafe { binding.finish(needs) }? {
            fault.raise();
        }
        if let Some(implicit) = implicit {
            implicit.fetched();
        }
        Ok(prepared)
    }

    /// Runs the loop while the host looks for swapped members, if that pays. It gives `None`, and
    /// nothing has happened, if it does not or if there was a swap.
    ///
    /// # Safety
    /// As for `execute`.
    unsafe fn run_ahead(
        &self,
        proved: &Proved<'_>,
        sizes: [Option<u64>; 3],
        (binding, needs): (&mut Binding, &[Need<'_>]),
    ) -> Result<Option<Prepared>> {
        // SAFETY: the caller's.
        let Some(backup) = (unsafe { binding.bind_ahead(needs) })? else { return Ok(None) };
        let outcome = &mut Outcome::default();
        let started = self.start(proved, sizes, (binding, needs), Occasion::Ahead, outcome);
        // SAFETY: the caller's.
        if !unsafe { binding.confirm(needs, backup) }? {
            return started.map(|_| None);
        }
        let prepared = started?;
        let _launch = self.announce(proved);
        // SAFETY: the caller's.
        unsafe { binding.finish(needs) }?.map_or(Ok(Some(prepared)), |fault| fault.raise())
    }

    /// Runs the loop on a device that has its data, and gives what it ran.
    fn start(
        &self,
        proved: &Proved<'_>,
        sizes: [Option<u64>; 3],
        (binding, needs): (&Binding, &[Need<'_>]),
        occasion: Occasion,
        outcome: &mut Outcome,
    ) -> Result<Prepared> {
        let mut tables = SmallVec::<[_; 4]>::new();
        for value in proved.declared.values() {
            tables.push(value.on(&self.device, self.line)?);
        }
        let mut sequences = SmallVec::<[_; INLINE_SEQUENCES]>::new();
        (0..needs.len()).for_each(|need| sequences.push(binding.get(need)));
        for (table, count) in &tables {
            (0..*count).for_each(|need| sequences.push(table.get(need)));
        }
        let prepared = self.prepare(proved, sizes, &sequences)?;
        self.offload((proved, &prepared), sizes, &sequences, occasion, outcome)?;
        Ok(prepared)
    }

    /// The numbers of gangs, of workers and of lanes that are asked for.
    #[inline(always)]
    pub(super) fn sizes(&self, proved: &Proved<'_>) -> Result<[Option<u64>; 3]> {
        let own = [self.gangs, self.workers, self.vector_length];
        super::nested::sizes(own, &proved.site.kernel, proved.arguments.params)
    }

    fn prepare(
        &self,
        proved: &Proved<'_>,
        sizes: [Option<u64>; 3],
        sequences: &Sequences<'_>,
    ) -> Result<Prepared> {
        let Proved { site, proof, arguments, .. } = *proved;
        let layout = |sequence: usize, axis: usize| Some(sequences[sequence]?.1.axes[axis]);
        if self.device.has_lanes()
            && sizes == [None; 3]
            && let Some(reshaped) = Reshaped::of(site, arguments, layout)
        {
            let program = reshaped.site.program(
                &self.device,
                (reshaped.proved(), arguments.params),
                layout,
            )?;
            return Ok(Prepared { program, checks: None, reshaped: Some(reshaped) });
        }
        let checks = site.prove_members(proof, arguments, layout);
        let proved = checks.as_deref().unwrap_or(&proof.proved);
        Ok(Prepared {
            program: site.program(&self.device, (proved, arguments.params), layout)?,
            checks,
            reshaped: None,
        })
    }

    #[inline(always)]
    fn announce(&self, &Proved { site, trips, .. }: &Proved<'_>) -> Step {
        let step = self.device.launching(|| site.size(trips));
        self.device.count_launch();
        tracing::debug!(target: "acc", name = site.kernel.options.name, line = %self.line, device = self.device.name(), "launch");
        step
    }

    /// Runs the loop where the device is the host.
    pub(super) fn run_here(&self, proved: &Proved<'_>, outcome: &mut Outcome) {
        let _launch = self.announce(proved);
        *outcome = proved.run_on_host();
    }

    /// Runs the loop on any other device.
    #[inline(always)]
    pub(super) fn offload(
        &self,
        (whole, Prepared { program, checks, reshaped }): (&Proved<'_>, &Prepared),
        [gangs, workers, vector_length]: [Option<u64>; 3],
        sequences: &Sequences<'_>,
        occasion: Occasion,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let Proved { site, proof, arguments, tile, .. } = *whole;
        let proved = checks.as_deref().unwrap_or(&proof.proved);
        let launch = Launch {
            arguments,
            sequences,
            footprints: &proof.footprints,
            proved,
            gangs,
            workers,
            vector_length,
            tile,
            serial: if let Occasion::Repeat(serial) = occasion { Some(serial) } else { None },
        };
        for reduction in &site.kernel.reductions {
            outcome.0.push(Value::zero(site.kernel.vars[reduction.var.index()]));
        }
        let mut run = |launch: &Launch<'_>| {
            program.prepare(launch)?;
            let _launch = (occasion != Occasion::Ahead).then(|| self.announce(whole));
            if let Some(fault) = program.launch(launch, &mut outcome.0)? {
                fault.raise();
            }
            Ok(())
        };
        match reshaped {
            Some(reshaped) => reshaped.with(&launch, run),
            None => run(&launch),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    New,
    /// With the serial number of a [`Launch`].
    Repeat(u64),
    /// It may yet be taken back, so it does not count.
    Ahead,
}

type Sequences<'a> = [Option<(&'a Buffer, &'a Layout)>];

/// What a device runs, once the layout of a launch's data is known.
pub(super) struct Prepared {
    program: &'static Program,
    /// Those that cannot fail, if the layout has more to say than the proof.
    checks: Option<Arc<CheckSet>>,
    /// If the program is that of another nest than the user's.
    reshaped: Option<Reshaped>,
}

/// A launch that the proof has allowed.
pub(super) struct Proved<'a> {
    pub(super) site: &'static Site,
    pub(super) proof: &'a Arc<Proof>,
    pub(super) arguments: Arguments<'a>,
    /// Those of all the loops, parallel or not.
    pub(super) trips: &'a [u64],
    pub(super) tile: Option<Tile>,
    pub(super) seeds: &'a [Value],
    pub(super) declared: &'a Declared,
    pub(super) arrays: &'a [ArrayReduction],
    pub(super) privates: &'a Privates,
    pub(super) host: Body<'a>,
}

impl<'a> Proved<'a> {
    #[inline(always)]
    pub(super) fn new(
        launcher: &Launcher,
        (site, proof): (&'static Site, &'a Arc<Proof>),
        given: &'a Given<'_>,
        gathered: &'a Gathered<'_>,
    ) -> Self {
        let arguments = gathered.arguments();
        Self {
            site,
            proof,
            arguments,
            trips: gathered.trips,
            tile: Tile::of(&site.kernel, &launcher.tile, arguments.trips),
            seeds: gathered.seeds(),
            declared: &gathered.declared,
            arrays: given.arrays,
            privates: &gathered.privates,
            host: given.code,
        }
    }

    pub(super) fn run_on_host(&self) -> Outcome {
        let &Self { site, proof, arguments, trips, tile, seeds, declared, arrays, privates, host } =
            self;
        let in_parallel = proof.borrows_disjoint || proof.relaxed_disjoint;
        if !in_parallel && !arguments.trips.is_empty() {
            remark(Kind::OneThread, site.kernel.line, || "");
            tracing::warn!(target: "acc", line = %site.kernel.line, "this loop runs on one thread, because its iterations borrow the same slice as a whole");
        }
        Work {
            trips,
            parallel: arguments.trips.len(),
            tile,
            reductions: &site.reductions,
            seeds,
            arrays,
            privates,
            declared,
            cost: proof.cost,
            has_large_locals: site.private_bytes.is_large(),
            in_parallel,
            relaxed: proof.relaxed_disjoint,
            cannot_fault: site.checks.is_subset(&proof.proved),
        }
        .run(host)
    }
}
