//! One compute construct, from its clauses to its result.

use super::array_reduction::ArrayReduction;
use super::assigned::Staging;
use super::code::Code;
use super::execute::Proved;
use super::host::Outcome;
use super::host::private::Privates;
use super::input::Captured;
use super::order::{Attempt, Planned, Verdict};
use super::reduction::Reduction;
use super::site::Site;
use super::space::Extent;
use crate::data::{self, Clause, Declared, DeepCopy, Holds, INLINE_SEQUENCES, Need, Parts};
use crate::device::{Device, Queue, Stream, current_device};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::ir::Arguments;
use crate::kernel::lower::{Nest, Sharing};
use crate::kernel::tile::{self, Tile};
use crate::observe::What;
use smallvec::SmallVec;
use std::cell::Cell;
use std::fmt::{self, Display};
use std::mem::ManuallyDrop;
use std::panic::Location;

/// Takes a construct's steps in order. After an error it skips the rest, and `finish` returns that.
pub struct Launcher {
    pub(super) device: Device,
    /// False under `if(false)`.
    pub(super) offload: bool,
    pub(super) line: Line,
    pub(super) gangs: Option<u64>,
    pub(super) workers: Option<u64>,
    pub(super) vector_length: Option<u64>,
    tile: tile::Request,
    require_present: bool,
    /// Whether it is a part of `kernels!`, which on the host holds no data for its parts.
    pub(super) is_inner: bool,
    stream: Stream,
    /// How many clauses were entered and are not left yet.
    entered: usize,
    /// Those that the next `run` reduces into, until each is delivered.
    arrays: ManuallyDrop<Cell<Vec<ArrayReduction>>>,
    /// Without a destructor, the user's function needs no clean-up code at each call in the construct.
    result: ManuallyDrop<Result<()>>,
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
            workers: None,
            vector_length: None,
            tile: [None; _],
            require_present: false,
            is_inner: false,
            stream: Stream::MAIN,
            entered: 0,
            arrays: ManuallyDrop::default(),
            result: ManuallyDrop::new(result),
        }
    }

    /// `num_gangs`.
    pub fn gangs(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.gangs = self.size("num_gangs", count);
    }

    /// `num_workers`.
    pub fn workers(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.workers = self.size("num_workers", count);
    }

    /// `vector_length`.
    pub fn vector_length(&mut self, count: impl TryInto<u64> + Display + Copy) {
        self.vector_length = self.size("vector_length", count);
    }

    /// One size of `tile`, by its position there.
    pub fn tile(&mut self, position: usize, count: impl TryInto<u64> + Display + Copy) {
        let size = self.size("tile", count);
        self.tile.iter_mut().skip(position).take(1).for_each(|slot| *slot = size);
    }

    fn size(&mut self, clause: &str, count: impl TryInto<u64> + Display + Copy) -> Option<u64> {
        let size = count.try_into().ok().filter(|&size| size > 0);
        if size.is_none() && self.result.is_ok() {
            let error = Error::new(ErrorKind::Config, format!("`{clause}` is {count}"));
            *self.result = Err(error.at(self.line).help("give 1 or more, or leave the clause out"));
        }
        size
    }

    /// `default(present)`.
    pub fn require_present(&mut self) {
        self.require_present = self.offload;
    }

    /// `async(queue)`, and `wait` for these queues, where `None` stands for all.
    pub fn queues(&mut self, queue: Queue, awaited: &[Option<Queue>]) {
        match self.device.after(awaited, queue) {
            Ok(stream) => self.stream = stream,
            Err(error) if self.result.is_ok() => *self.result = Err(error.at(self.line)),
            Err(_) => {}
        }
    }

    /// Starts the construct's data clauses.
    pub fn holds(&self) -> Holds {
        Holds::new(&self.device, self.line).on(self.stream)
    }

    /// Enters one variable of a data clause. Under `if(false)` the clauses do nothing.
    pub fn enter<T: DeepCopy + ?Sized>(
        &mut self,
        holds: &mut Holds,
        clause: Clause,
        name: &'static str,
        value: &T,
    ) {
        if self.offload && self.result.is_ok() {
            *self.result = holds.enter(clause, name, value);
            self.entered += usize::from(self.result.is_ok());
        }
    }

    /// Leaves the next variable, which may be copied back.
    pub fn exit<T: DeepCopy + ?Sized>(&mut self, holds: &mut Holds, value: &mut T) {
        if self.next_exit(holds) {
            holds.exit(value);
        }
    }

    /// Leaves the next variable, which is not copied back.
    pub fn exit_shared(&mut self, holds: &mut Holds) {
        if self.next_exit(holds) {
            holds.exit_shared();
        }
    }

    /// Whether the next variable was entered.
    fn next_exit(&mut self, holds: &mut Holds) -> bool {
        if self.result.is_err() {
            holds.loop_failed();
        }
        self.entered.checked_sub(1).inspect(|&left| self.entered = left).is_some()
    }

    /// Adds an array that the loop reduces into.
    pub fn reduce(&mut self, array: ArrayReduction) {
        self.arrays.get_mut().push(array);
    }

    /// After the loop, gives the first of those that are left its result.
    pub fn deliver<C: DeepCopy + ?Sized>(&mut self, array: &mut C) {
        self.arrays.get_mut().remove(0).deliver(array);
    }

    /// The loop's outcome.
    pub fn finish(self) -> Result<()> {
        drop(ManuallyDrop::into_inner(self.arrays));
        ManuallyDrop::into_inner(self.result)
    }

    /// Runs the loop.
    ///
    /// # Safety
    /// The arguments are what `parallel_loop!` made of one loop, and that loop passes the borrow
    /// checker at this point of the program.
    pub unsafe fn run(
        &mut self,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
    ) {
        let attempt = &mut Attempt::new(Sharing::Outer(heads.len()));
        // SAFETY: the caller's.
        self.unless_failed(|this| unsafe {
            this.try_run(code, heads, captures, reductions, attempt)
        });
    }

    pub(super) fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    /// One for a part of this construct, whose data is seen to already.
    pub(super) fn inner(&self, line: Line) -> Self {
        let (device, result, arrays) =
            (self.device.clone(), self.result.clone(), ManuallyDrop::default());
        Self {
            device,
            line,
            require_present: false,
            is_inner: true,
            entered: 0,
            arrays,
            result,
            ..*self
        }
    }

    pub(super) fn unless_failed(&mut self, step: impl FnOnce(&Self) -> Result<()>) {
        if self.result.is_ok() {
            let _stream = self.stream.enter();
            *self.result = step(self).map_err(|error| error.at(self.line));
        }
    }

    /// # Safety
    /// As for `run`.
    pub(super) unsafe fn try_run(
        &self,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        // Here they are dropped if the loop panics.
        let mut arrays = self.arrays.take();
        // SAFETY: the caller's.
        let result =
            unsafe { self.launch(code, heads, captures, (reductions, &mut arrays), attempt) };
        self.arrays.set(arrays);
        result
    }

    /// # Safety
    /// As for `run`.
    unsafe fn launch(
        &self,
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        (reductions, arrays): (&mut [Reduction], &mut [ArrayReduction]),
        attempt: &mut Attempt<'_>,
    ) -> Result<()> {
        if has_no_iterations(heads)? {
            let _call = self.device.call(What::Loop, self.line);
            self.device.count_launch();
            return Ok(());
        }
        // Lists are filled in place here, since collecting would move each with all its spare room.
        let mut trips = SmallVec::<[_; 4]>::new();
        heads.iter().for_each(|head| trips.push(head.count() as u64));
        let sharing = attempt.sharing;
        let nest = |reductions: &[Reduction], arrays: &[ArrayReduction]| {
            Ok(Nest {
                unit: code.unit(self.line)?,
                line: self.line,
                heads: heads.iter().map(|head| head.head()).collect(),
                sharing,
                captures: captures.iter().map(|capture| (capture.ty)()).collect(),
                reductions: reductions.iter().map(Reduction::describe).collect::<Result<_>>()?,
                arrays: arrays.iter().map(ArrayReduction::describe).collect::<Result<_>>()?,
            })
        };
        let site = Site::find((code.key(), sharing), self.line, || nest(reductions, arrays))?;
        let _span = tracing::debug_span!(target: "acc", "launch", name = site.kernel.options.name, line = %self.line, device = self.device.name(), ?trips).entered();
        let _call =
            self.device.named_call(What::Loop, self.line, site.kernel.options.name.as_deref());

        let mut parts = Parts::default();
        heads.iter().for_each(|head| head.parts(&mut parts));
        let (parallel, in_order) = trips.split_at(sharing.loops());
        in_order.iter().for_each(|&count| parts.params.push(count.into()));
        let mut has_mapped_scalars = false;
        let mut privates = Privates::default();
        for (number, capture) in captures.iter().enumerate() {
            let (first, first_sequence) = (parts.params.len(), parts.sequences.len());
            // SAFETY: the captures are live throughout the loop.
            unsafe {
                capture.check_borrow()?;
                capture.parts(&mut parts);
                has_mapped_scalars |=
                    data::refresh(&self.device, capture.place, &mut parts.params[first..])?;
            }
            privates.note(site, number, capture, first_sequence..parts.sequences.len());
        }
        // SAFETY: as above.
        let staging = unsafe { Staging::new(&site.assigned, &self.device, captures, &mut parts) }?;
        reductions.iter_mut().try_for_each(|reduction| reduction.load(&self.device))?;
        let first_seed = parts.params.len();
        reductions.iter().for_each(|reduction| parts.params.push(reduction.seed()));
        let seeds = first_seed..parts.params.len();
        let users = parts.sequences.len();
        arrays
            .iter_mut()
            .try_for_each(|array| array.start(&self.device, self.offload, &mut parts))?;
        let captured = parts.sequences.len();
        let declared = Declared::now(&site.declared);
        declared.values().for_each(|value| value.parts(&mut parts));
        let mut lens = SmallVec::<[_; INLINE_SEQUENCES]>::new();
        parts.sequences.iter().for_each(|seq| lens.push(seq.len() as u64));
        let arguments = Arguments { params: &parts.params, lens: &lens, trips: parallel };
        let (site, proof) = site.choose(arguments, || nest(reductions, arrays))?;
        site.check_writable(&parts.sequences, captures)?;
        if parts.sequences.iter().any(|seq| seq.element.is_deep) {
            // SAFETY: as above.
            unsafe { site.check_nested(&parts.sequences, captures) }?;
        }

        let is_users = |at| (staging.len()..users).contains(&at) && !privates.has(at);
        let mut needs = SmallVec::<[_; INLINE_SEQUENCES]>::new();
        for (position, &seq) in parts.sequences[..captured].iter().enumerate() {
            let footprint = &proof.footprints[position];
            needs.push(Need {
                seq,
                name: &site.kernel.sequences[position].name,
                touched: footprint.touched.start as usize..footprint.touched.end as usize,
                written: site.summary.sequences[position].written,
                stored: site.stored[position],
                overwritten: footprint.overwritten,
                must_be_present: self.require_present && is_users(position),
            });
        }
        let proved = Proved {
            site,
            proof: &proof,
            arguments,
            trips: &trips,
            tile: Tile::of(&site.kernel, &self.tile, parallel),
            seeds: &parts.params[seeds],
            declared: &declared,
            arrays,
            privates: &privates,
            host: code,
        };
        if let Some(review) = &mut attempt.review {
            has_mapped_scalars |= staging.is_mapped();
            let needs = &needs[staging.len()..];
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
        let mut outcome = Outcome::default();
        // SAFETY: what the IR stores to, the user's loop writes, so the borrow checker has seen to it
        // that nothing else can reach it; `check_writable` has seen to the pointers.
        unsafe { self.execute(&proved, &needs, is_users, &mut outcome) }?;
        if !self.device.is_host() && !site.assigned.is_empty() {
            // SAFETY: as above, for the scalars that it assigns.
            unsafe { staging.write_back(captures, &parts) }?;
        }

        if reductions.is_empty() && arrays.is_empty() {
            return Ok(());
        }
        let (mut totals, on_host) = (outcome.0.iter().copied(), outcome.1);
        for (reduction, reduced) in reductions.iter_mut().zip(&site.reductions) {
            let total = totals.next().expect("each reduction has a total");
            if let Err(overflow) =
                reduction.finish(total, reduced.shadowed.then(|| totals.next()).flatten())
            {
                (site.raise)(reduction.line, overflow);
            }
            reduction.store(&self.device)?;
        }
        arrays.iter_mut().zip(on_host).for_each(|(array, totals)| array.totals = totals);
        for array in arrays {
            array.take_variables(&mut totals);
            array.finish().unwrap_or_else(|overflow| (site.raise)(array.line, overflow));
            array.store(&self.device)?;
        }
        Ok(())
    }
}

/// It fails unless they can be counted in 64 bits.
fn has_no_iterations(heads: &[&dyn Extent]) -> Result<bool> {
    let total = heads.iter().fold(1, |total: u128, head| total.saturating_mul(head.count()));
    if total > u64::MAX.into() {
        return Err(Error::new(ErrorKind::Unsupported, "this loop has 2^64 iterations or more")
            .help("give its range an end"));
    }
    Ok(total == 0)
}
