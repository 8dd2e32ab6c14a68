//! A loop as it is lowered, and the way to find it again.

use super::programs::Programs;
use super::proofs::Proofs;
use super::recent::Recent;
use super::reshaped::Alternative;
use crate::data::{ColumnSet, State};
use crate::device::remark;
use crate::error::{Line, Result};
use crate::kernel::analyse::{Proof, Summary};
use crate::kernel::arrangement::Arrangement;
use crate::kernel::ir::message::Raise;
use crate::kernel::ir::{Arguments, CheckSet, Home, Kernel, Op, Stmt};
use crate::kernel::limits::PrivateBytes;
use crate::kernel::lower::{Assigned, Called, Compiled, NdInput, Nest, Reduced, Sharing};
use crate::kernel::scratch;
use crate::observe::Kind;
use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::{Arc, LazyLock, OnceLock};

/// How many loops a thread finds again with no hash and no lock.
const RECENT_SITES: usize = 128;

type Key = (TypeId, Sharing);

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
    pub(super) proofs: Proofs,
    pub(super) programs: Programs,
    /// The nested loops that it was lowered not to spread.
    in_sequence: Vec<Line>,
    /// The same loop, with the nested loops on these lines in sequence.
    variants: RwLock<Vec<(Vec<Line>, &'static Site)>>,
    /// The same loop, for `ndarray` arrays that lie otherwise.
    arranged: RwLock<Vec<&'static Site>>,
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
            programs: Programs::of(&kernel),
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
            variants: RwLock::default(),
            arranged: RwLock::default(),
            proofs: Proofs::default(),
        }
    }
}
