//! What is kept of a loop between launches: its IR, its proofs and its programs.

use super::input::Captured;
use super::recent::Recent;
use super::reshaped::Alternative;
use crate::data::{ColumnSet, Seq, State};
use crate::device::{Device, Program, remark};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::analyse::{self, MemberLen, Proof, Summary};
use crate::kernel::arrangement::Arrangement;
use crate::kernel::ir::message::Raise;
use crate::kernel::ir::{Arguments, CheckSet, Home, Kernel, Op, Stmt};
use crate::kernel::layout::{AxisLayout, Form};
use crate::kernel::limits::PrivateBytes;
use crate::kernel::lower::{Assigned, Called, Compiled, NdInput, Nest, Reduced, Sharing};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::strides::{Strides, Units};
use crate::kernel::scratch;
use crate::observe::Kind;
use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

/// How many sets of arguments a loop remembers its proof for: the levels of a multigrid cycle, say.
const PROOFS_KEPT: usize = 16;

/// How many of a loop's programs may have their layout's numbers built in. Later ones take any.
const CLOSE_BUILDS: usize = 3;

/// How many loops a thread finds again with no hash and no lock.
const RECENT_SITES: usize = 128;

type Key = (TypeId, Sharing);

/// A failure is kept too, since an `auto` loop goes on after it.
type Outcome = Result<Arc<Proof>>;

/// One loop, for one choice of types and of what runs in parallel. It lives as long as the process.
pub(super) struct Site {
    pub(super) kernel: Kernel,
    pub(super) summary: Summary,
    pub(super) private_bytes: PrivateBytes,
    /// All of the kernel's.
    pub(super) checks: CheckSet,
    /// The columns that it stores to, for each sequence.
    pub(super) stored: Vec<ColumnSet>,
    /// For each sequence that has scratch copies, whether it stores to those.
    pub(super) scratch: Vec<Option<bool>>,
    pub(super) reductions: Vec<Reduced>,
    pub(super) declared: Vec<&'static State>,
    pub(super) assigned: Vec<Assigned>,
    /// The checks that, in sequence, the value of a reduction variable might skip.
    pub(super) undecided: CheckSet,
    pub(super) called: Vec<Called>,
    pub(super) ndarrays: Vec<NdInput>,
    pub(super) prints: bool,
    pub(super) has_loops: bool,
    /// Whether a run on the wrong values would end, and leave nothing but its stores and a fault.
    pub(super) can_be_undone: bool,
    /// Whether it asks where it runs.
    pub(super) asks_device: bool,
    pub(super) raise: Raise,
    /// No one waits for it: a thread that finds it taken works its launch out afresh.
    pub(super) recent: Mutex<Recent>,
    /// Made at its first launch on a GPU.
    pub(super) alternatives: OnceLock<Vec<Alternative>>,
    /// The nested loops that it was lowered not to spread.
    in_sequence: Vec<Line>,
    /// With the arguments that decided it. Most loops never have others, and this needs no lock.
    first_proof: OnceLock<(Vec<u128>, Outcome)>,
    /// The others, the latest first.
    proofs: Mutex<VecDeque<(Vec<u128>, Outcome)>>,
    member_proofs: Mutex<VecDeque<MemberProof>>,
    strides: Strides,
    /// A list that only grows, so finding one takes no lock.
    programs: OnceLock<Box<Built>>,
    /// The same loop, with the nested loops on these lines in sequence.
    variants: RwLock<Vec<(Vec<Line>, &'static Site)>>,
    /// The same loop, for `ndarray` arrays that lie otherwise.
    arranged: RwLock<Vec<&'static Site>>,
    /// Held while building, so that threads that arrive together build once.
    building: Mutex<()>,
}

/// The checks that cannot fail at the arguments of `proof`, given these lengths too.
struct MemberProof {
    proof: Arc<Proof>,
    lens: SmallVec<[MemberLen; 8]>,
    proved: Arc<CheckSet>,
}

struct Built {
    device: usize,
    forms: Vec<Vec<Form>>,
    units: Units,
    program: Program,
    next: OnceLock<Box<Built>>,
}

impl Site {
    /// The loop's `line` only says where to look first.
    #[inline]
    pub(super) fn find(
        key: Key,
        line: Line,
        nest: impl FnOnce() -> Result<Nest>,
    ) -> Result<&'static Self> {
        thread_local! {
            static RECENT: [Cell<Option<(Key, &'static Site)>>; RECENT_SITES] =
                const { [const { Cell::new(None) }; RECENT_SITES] };
        }
        let slot = line.line as usize % RECENT_SITES;
        match RECENT.with(|recent| recent[slot].get()) {
            Some((known, site)) if known == key => Ok(site),
            _ => Self::find_or_lower(key, nest)
                .inspect(|&site| RECENT.with(|recent| recent[slot].set(Some((key, site))))),
        }
    }

    #[cold]
    fn find_or_lower(key: Key, nest: impl FnOnce() -> Result<Nest>) -> Result<&'static Self> {
        type Sites = DashMap<Key, Result<&'static Site>>;
        static SITES: LazyLock<Sites> = LazyLock::new(DashMap::new);
        if let Some(site) = SITES.get(&key) {
            return site.clone();
        }
        // No lock is held, since describing a loop evaluates the user's constants.
        let site = nest().and_then(|nest| Self::lower(nest, &[]));
        SITES.entry(key).or_insert_with(|| site.map(|site| &*Box::leak(Box::new(site)))).clone()
    }

    /// The loop to run, with its proof. That is this one, unless the proof wants nested loops in sequence.
    pub(super) fn choose(
        &'static self,
        arguments: Arguments<'_>,
        nest: impl Fn() -> Result<Nest>,
    ) -> Result<(&'static Self, Cow<'static, Arc<Proof>>)> {
        let proof = self.prove(arguments)?;
        let lines = &proof.in_sequence;
        if lines.is_empty() {
            return Ok((self, proof));
        }
        let known =
            self.variants.read().iter().find(|known| known.0 == *lines).map(|known| known.1);
        let variant = match known {
            Some(variant) => variant,
            None => {
                for line in lines {
                    let reason = || format!("the iterations of the one at {line} may meet");
                    remark(Kind::InSequence, self.kernel.line, reason);
                    tracing::info!(target: "acc", %line, "this nested loop runs in sequence, because its iterations may meet");
                }
                let variant = &*Box::leak(Box::new(Self::lower(
                    Nest { arrangements: self.arrangements().collect(), ..nest()? },
                    &[&self.in_sequence, &lines[..]].concat(),
                )?));
                self.variants.write().push((lines.clone(), variant));
                variant
            }
        };
        variant.choose(arguments, nest)
    }

    /// The loop for `ndarray` arrays that lie like this.
    pub(super) fn arranged(
        &'static self,
        wanted: impl Iterator<Item = Arrangement> + Clone,
        nest: &dyn Fn() -> Result<Nest>,
    ) -> Result<&'static Self> {
        let suits = |site: &&Self| site.arrangements().eq(wanted.clone());
        let known = || self.arranged.read().iter().copied().find(suits);
        if let Some(site) = Some(self).filter(suits).or_else(known) {
            return Ok(site);
        }
        let site = Self::lower(Nest { arrangements: wanted.collect(), ..nest()? }, &[])?;
        let site = &*Box::leak(Box::new(site));
        self.arranged.write().push(site);
        Ok(site)
    }

    fn arrangements(&self) -> impl Iterator<Item = Arrangement> {
        self.ndarrays.iter().map(|array| array.arrangement)
    }

    fn lower(nest: Nest, in_sequence: &[Line]) -> Result<Self> {
        let _span = tracing::debug_span!(target: "acc", "lower", line = %nest.line).entered();
        let (reductions, raise) = (nest.reductions.clone(), nest.unit.raise);
        Ok(Self::new(nest.lower(in_sequence)?, reductions, raise, in_sequence))
    }

    /// A loop that only proves and builds `kernel`, for a device to run in place of this one's.
    pub(super) fn with_kernel(&self, kernel: Kernel) -> Self {
        let (declared, assigned, undecided, called, ndarrays) = Default::default();
        let compiled = Compiled { kernel, declared, assigned, undecided, called, ndarrays };
        Self::new(compiled, Vec::new(), self.raise, &[])
    }

    fn new(
        compiled: Compiled,
        reductions: Vec<Reduced>,
        raise: Raise,
        in_sequence: &[Line],
    ) -> Self {
        let Compiled { kernel, declared, assigned, undecided, called, ndarrays } = compiled;
        let declared =
            declared.into_iter().filter_map(|handle| (handle as &dyn Any).downcast_ref()).collect();
        let summary = Summary::of(&kernel);
        let mut checks = CheckSet::default();
        let mut stored = vec![ColumnSet::default(); kernel.sequences.len()];
        let (mut prints, mut asks_device, mut has_loops) = (false, false, false);
        kernel.visit(|stmt| {
            has_loops |= matches!(stmt, Stmt::Loop(_) | Stmt::For { .. });
            prints |= matches!(stmt, Stmt::Print { .. });
            asks_device |= matches!(stmt, Stmt::Set(_, Op::OnDevice));
            if let Stmt::Check { message, .. } = stmt {
                checks.insert(*message);
            }
            if let Stmt::Store { array, .. } = stmt
                && let Home::Column { sequence, column } = kernel.arrays[array.index()].home
            {
                stored[sequence].insert(column);
            }
        });
        let scratch = scratch::written(&kernel);
        let reduces = !kernel.reductions.is_empty() || kernel.totals().next().is_some();
        let can_be_undone = !(prints || reduces) && kernel.ends_on_any_data();
        Self {
            alternatives: OnceLock::new(),
            private_bytes: PrivateBytes::of(&kernel),
            can_be_undone,
            strides: Strides::of(&kernel),
            kernel,
            summary,
            checks,
            stored,
            scratch,
            reductions,
            declared,
            assigned,
            undecided,
            called,
            ndarrays,
            prints,
            has_loops,
            asks_device,
            raise,
            recent: Mutex::default(),
            in_sequence: in_sequence.to_vec(),
            first_proof: OnceLock::new(),
            proofs: Mutex::default(),
            member_proofs: Mutex::default(),
            programs: OnceLock::new(),
            variants: RwLock::default(),
            arranged: RwLock::default(),
            building: Mutex::new(()),
        }
    }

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
        if let Some((_, proof)) = self.first_proof.get().filter(is_same) {
            return proof.as_ref().map(Cow::Borrowed).map_err(Error::clone);
        }
        if let Some((_, proof)) = self.proofs.lock().iter().find(is_same) {
            return proof.clone().map(Cow::Owned);
        }
        let proof = analyse::prove(&self.kernel, &self.summary, arguments).map(Arc::new);
        if proof.as_ref().is_ok_and(|proof| !proof.trusted.is_empty()) {
            tracing::debug!(target: "acc", line = %self.kernel.line, "no proof: taking `independent` on trust");
        }
        if let Err(later) = self.first_proof.set((key().collect(), proof.clone())) {
            let mut proofs = self.proofs.lock();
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
        if let Some(known) = self.member_proofs.lock().iter().find(is_same) {
            return Some(known.proved.clone());
        }
        let proved = analyse::prove_checks(&self.kernel, &self.summary, arguments, &lens);
        let proved = Arc::new(proved.with_guards_of(&proof.proved));
        let mut proofs = self.member_proofs.lock();
        proofs.truncate(PROOFS_KEPT - 1);
        proofs.push_front(MemberProof { proof: proof.clone(), lens, proved: proved.clone() });
        Some(proved)
    }

    /// The proof takes different captures for different data, and writing needs a `&mut` to have
    /// been lent. A user's `Deref` can defeat the first, and an unusual place the second.
    /// Addresses are no part of a proof's key, so every launch asks.
    pub(super) fn check_writable(&self, sequences: &[Seq], captures: &[Captured]) -> Result<()> {
        let overlap = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start) < a.end.min(b.end);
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

    /// The program for a device, and for the axes that `layout(sequence, axis)` gives.
    /// `None` says that the launch does not touch the sequence, so any form will do.
    pub(super) fn program(
        &'static self,
        device: &Device,
        (proved, params): (&CheckSet, &[Value]),
        layout: impl Fn(usize, usize) -> Option<AxisLayout>,
    ) -> Result<&'static Program> {
        let units = self.strides.units(params);
        let suits = |built: &&Built| {
            let agrees = |(sequence, forms): (usize, &Vec<Form>)| {
                forms.iter().enumerate().all(|(axis, &form)| {
                    layout(sequence, axis).is_none_or(|axis| axis.has_form(form))
                })
            };
            (built.device, built.units) == (device.index(), units)
                && built.forms.iter().enumerate().all(agrees)
        };
        let all = || std::iter::successors(self.programs.get(), |built| built.next.get());
        let find = || all().map(|built| &**built).find(suits).map(|built| &built.program);
        if let Some(program) = find() {
            return Ok(program);
        }
        let _building = self.building.lock();
        if let Some(program) = find() {
            return Ok(program);
        }
        let built = all().filter(|b| b.device == device.index()).count();
        let form =
            |axis: AxisLayout| if built < CLOSE_BUILDS { axis.closest_form() } else { axis.form };
        let forms: Vec<Vec<_>> = (self.kernel.sequences.iter().enumerate())
            .map(|(position, sequence)| {
                (0..sequence.shape.axes.len())
                    .map(|axis| layout(position, axis).map(form).unwrap_or_default())
                    .collect()
            })
            .collect();
        let special = self.strides.specialise(&self.kernel, units);
        let kernel = special.map_or(&self.kernel, |kernel| Box::leak(Box::new(kernel)));
        let program = device.build(kernel, &forms, proved)?;
        let new = Built { device: device.index(), forms, units, program, next: OnceLock::new() };
        // Only the holder of `building` adds one, so the end is still empty.
        let end = all().last().map_or(&self.programs, |last| &last.next);
        Ok(&end.get_or_init(|| Box::new(new)).program)
    }
}
