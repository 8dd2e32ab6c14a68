//! One compute construct, from its clauses to its result.

use super::host::{Body, Totals, Work};
use super::input::Captured;
use super::reduction::Reduction;
use super::site::{Described, Site};
use super::space::Extent;
use crate::data::{self, Clause, DeepCopy, Holds, Need, Parts};
use crate::device::{Device, Launch, current_device};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::analyse::Proof;
use crate::kernel::ir::Arguments;
use crate::kernel::lower::Nest;
use crate::kernel::scalar::Value;
use smallvec::SmallVec;
use std::fmt::{self, Display};
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// Takes a construct's steps in order. After an error it skips the rest, and `finish` returns that.
pub struct Launcher {
    device: Device,
    /// False under `if(false)`.
    offload: bool,
    line: Line,
    gangs: Option<u64>,
    vector_length: Option<u64>,
    require_present: bool,
    /// `None` until there is a data clause.
    holds: Option<Holds>,
    /// How many clauses were entered and are not left yet.
    entered: usize,
    result: Result<()>,
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Launcher({})", self.line)
    }
}

impl Launcher {
    /// Starts a construct on the current device or, under `if(false)`, on the host.
    #[track_caller]
    pub fn new(offload: bool) -> Self {
        let line = Location::caller().into();
        let (device, result) = match offload.then(current_device) {
            Some(Ok(device)) => (device, Ok(())),
            Some(Err(error)) => (Device::host(), Err(error.at(line))),
            None => (Device::host(), Ok(())),
        };
        Self {
            device,
            offload,
            line,
            gangs: None,
            vector_length: None,
            require_present: false,
            holds: None,
            entered: 0,
            result,
        }
    }

    /// `num_gangs`.
    pub fn gangs(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.gangs = self.size("num_gangs", count);
    }

    /// `vector_length`.
    pub fn vector_length(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.vector_length = self.size("vector_length", count);
    }

    fn size(&mut self, clause: &str, count: impl TryInto<u64> + Display + Copy) -> Option<u64> {
        let size = count.try_into().ok().filter(|&size| size > 0);
        if size.is_none() && self.result.is_ok() {
            let error = Error::new(ErrorKind::Config, format!("`{clause}` is {count}"));
            self.result = Err(error.at(self.line).help("give 1 or more, or leave the clause out"));
        }
        size
    }

    /// `default(present)`.
    pub fn require_present(&mut self) {
        self.require_present = true;
    }

    /// Enters one variable of a data clause.
    pub fn enter<T: DeepCopy + ?Sized>(&mut self, clause: Clause, name: &'static str, value: &T) {
        if self.result.is_ok() {
            self.result = self
                .holds
                .get_or_insert_with(|| Holds::new(&self.device, self.line))
                .enter(clause, name, value);
            self.entered += usize::from(self.result.is_ok());
        }
    }

    /// Leaves the next variable, which may be copied back.
    pub fn exit<T: DeepCopy + ?Sized>(&mut self, value: &mut T) {
        if let Some(holds) = self.next_exit() {
            holds.exit(value);
        }
    }

    /// Leaves the next variable, which is not copied back.
    pub fn exit_shared(&mut self) {
        if let Some(holds) = self.next_exit() {
            holds.exit_shared();
        }
    }

    fn next_exit(&mut self) -> Option<&mut Holds> {
        self.entered = self.entered.checked_sub(1)?;
        let holds = self.holds.as_mut()?;
        if self.result.is_err() {
            holds.loop_failed();
        }
        Some(holds)
    }

    /// The construct's value.
    pub fn finish(self) -> Result<()> {
        match self.holds {
            Some(holds) => holds.finish(self.result),
            None => self.result,
        }
    }

    /// Runs the loop.
    ///
    /// # Safety
    /// The arguments are what `parallel_loop!` made of one loop, and that loop passes the borrow
    /// checker at this point of the program.
    pub unsafe fn run(
        &mut self,
        site: &dyn Described,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
        host: Body<'_>,
    ) {
        if self.result.is_ok() {
            // SAFETY: the caller's.
            self.result = unsafe { self.try_run(site, heads, captures, reductions, host) }
                .map_err(|error| error.at(self.line));
        }
    }

    /// # Safety
    /// As for `run`.
    unsafe fn try_run(
        &self,
        described: &dyn Described,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
        host: Body<'_>,
    ) -> Result<()> {
        let Some(trips) = trips(heads)? else {
            self.device.counters().launches.fetch_add(1, Ordering::Relaxed);
            return Ok(());
        };
        let site = Site::find(described.key(), || {
            Ok(Nest {
                unit: described.unit(),
                line: self.line,
                heads: heads.iter().map(|head| head.head()).collect(),
                captures: captures.iter().map(|capture| (capture.ty)()).collect(),
                reductions: reductions.iter().map(Reduction::describe).collect::<Result<_>>()?,
            })
        })?;
        let _span = tracing::debug_span!(target: "acc", "launch", line = %self.line, device = self.device.name(), ?trips).entered();

        let mut parts = Parts::default();
        heads.iter().for_each(|head| head.parts(&mut parts));
        // SAFETY: the captures are live throughout the loop.
        captures.iter().for_each(|capture| unsafe { capture.parts(&mut parts) });
        parts.params.extend(reductions.iter().map(Reduction::seed));
        let lens: SmallVec<[_; 8]> = parts.sequences.iter().map(|seq| seq.len() as u64).collect();
        let arguments = Arguments { params: &parts.params, lens: &lens, trips: &trips };
        let proof = site.prove(arguments, || {
            site.check_writable(
                &parts.sequences,
                &captures.iter().map(Captured::read_only).collect::<Vec<_>>(),
            )
        })?;

        let needs: SmallVec<[_; 8]> = (parts.sequences.iter().enumerate())
            .map(|(position, &seq)| {
                let footprint = &proof.footprints[position];
                Need {
                    seq,
                    name: &site.kernel.sequences[position].name,
                    touched: footprint.touched.start as usize..footprint.touched.end as usize,
                    written: site.summary.sequences[position].written,
                    overwritten: footprint.overwritten,
                    must_be_present: self.require_present,
                }
            })
            .collect();
        // SAFETY: what the IR stores to, the user's loop writes, so the borrow checker has seen to it
        // that nothing else can reach it; `check_writable` has seen to the pointers.
        let totals = unsafe { self.execute(site, &proof, arguments, &needs, host) }?;

        let mut totals = totals.into_iter();
        for (reduction, reduced) in reductions.iter_mut().zip(&site.reductions) {
            let total = totals.next().expect("each reduction has a total");
            if let Err(overflow) =
                reduction.finish(total, reduced.shadowed.then(|| totals.next()).flatten())
            {
                (site.raise)(reduction.line, overflow.to_owned());
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`data::bind`].
    unsafe fn execute(
        &self,
        site: &'static Site,
        proof: &Arc<Proof>,
        arguments: Arguments<'_>,
        needs: &[Need<'_>],
        host: Body<'_>,
    ) -> Result<Totals> {
        if !self.offload {
            data::refuse_held(needs, self.line)?;
        }
        // SAFETY: the caller's.
        let binding = unsafe { data::bind(&self.device, needs, self.line) }?;
        let announce = || {
            self.device.counters().launches.fetch_add(1, Ordering::Relaxed);
            tracing::debug!(target: "acc", line = %self.line, device = self.device.name(), "launch");
        };
        let totals = if self.device.is_host() {
            if !proof.borrows_disjoint {
                tracing::warn!(target: "acc", line = %self.line, "this loop runs on one thread, because its iterations borrow the same slice as a whole");
            }
            announce();
            let seeds = &arguments.params[arguments.params.len() - site.reductions.len()..];
            Work {
                trips: arguments.trips,
                reductions: &site.reductions,
                seeds,
                cost: site.summary.cost,
                in_parallel: proof.borrows_disjoint,
                cannot_fault: site.checks.is_subset(&proof.proved),
            }
            .run(host)
        } else {
            let sequences: SmallVec<[_; 8]> =
                (0..needs.len()).map(|need| binding.get(need)).collect();
            let layout = |sequence: usize, axis: usize| Some(sequences[sequence]?.1.axes[axis]);
            let proved = site.prove_members(proof, arguments, layout);
            let proved = proved.as_deref().unwrap_or(&proof.proved);
            let program = site.program(&self.device, proved, layout)?;
            let launch = Launch {
                arguments,
                sequences: &sequences,
                proved,
                gangs: self.gangs,
                vector_length: self.vector_length,
            };
            let mut totals: Totals = site
                .kernel
                .reductions
                .iter()
                .map(|reduction| Value::zero(site.kernel.vars[reduction.var.index()]))
                .collect();
            announce();
            if let Some(fault) = program.launch(&launch, &mut totals)? {
                fault.raise();
            }
            totals
        };
        // SAFETY: the caller's.
        if let Some(fault) = unsafe { binding.finish(needs) }? {
            fault.raise();
        }
        Ok(totals)
    }
}

/// Each loop's trip count, or `None` if there is nothing to do.
fn trips(heads: &[&dyn Extent]) -> Result<Option<SmallVec<[u64; 4]>>> {
    let total = heads.iter().fold(1, |total: u128, head| total.saturating_mul(head.count()));
    if total > u64::MAX.into() {
        return Err(Error::new(ErrorKind::Unsupported, "this loop has 2^64 iterations or more")
            .help("give its range an end"));
    }
    Ok((total > 0).then(|| heads.iter().map(|head| head.count() as u64).collect()))
}
