//! A loop's last few launches. One that repeats any of them needs no proof and no look-up.
//!
//! See `design/devices.md`.

use super::execute::Prepared;
use super::gather::Gathered;
use super::input::Captured;
use super::launcher::Launcher;
use super::site::Site;
use crate::data::{self, Binding, Need, Rebinding};
use crate::kernel::analyse::Proof;
use crate::kernel::scalar::Value;
use std::sync::Arc;

/// Enough for arrays that take turns, or for a function that is called on several.
const KEPT: usize = 8;

/// After this many launches in a row that repeat nothing, a loop stops trying for the rest of a period.
const PATIENCE: u32 = 2 * KEPT as u32;
const PERIOD: u32 = 256;

/// All that decides a launch's proof, its checks of the captures, its binding and its program.
pub(super) struct Key<'a> {
    generation: u64,
    launcher: &'a Launcher,
    site: &'a Site,
    captures: &'a [Captured],
    gathered: &'a Gathered<'a>,
}

impl<'a> Key<'a> {
    /// It comes before any look-up that is kept with it.
    #[inline(always)]
    pub(super) fn new(
        launcher: &'a Launcher,
        site: &'a Site,
        captures: &'a [Captured],
        gathered: &'a Gathered<'a>,
    ) -> Self {
        Self { generation: data::generation(), launcher, site, captures, gathered }
    }

    /// Whether `test` holds for each pair of its words. A loop's keys all have as many.
    #[inline(always)]
    fn all(&self, mut test: impl FnMut([u64; 2]) -> bool) -> bool {
        let &Self { generation, launcher, site, captures, gathered } = self;
        let manner = u64::from(launcher.offload) << 1 | u64::from(launcher.require_present);
        // A size is never 0.
        let sizes = |a: Option<u64>, b: Option<u64>| [a.unwrap_or(0), b.unwrap_or(0)];
        let halves = |bits: u128| [bits as u64, (bits >> 64) as u64];
        let (params, sequences) = (&gathered.parts.params[..], &gathered.parts.sequences[..]);
        let mut read_only = captures.iter().map(Captured::read_only);
        test([generation, (launcher.device.index() as u64) << 2 | manner])
            && sequences.iter().all(|seq| test([seq.start.addr() as u64, seq.len as u64]))
            && gathered.trips.iter().all(|&count| test([count, 0]))
            && site.summary.deciding_params.iter().all(|&param| test(halves(params[param].bits())))
            && read_only.all(|range| test([range.start as u64, range.end as u64]))
            && test(sizes(launcher.gangs, launcher.tile[0]))
            && test(sizes(launcher.workers, launcher.tile[1]))
            && test(sizes(launcher.vector_length, launcher.tile[2]))
    }

    #[inline(always)]
    fn is(&self, words: &[[u64; 2]]) -> bool {
        let mut words = words.iter();
        self.all(|pair| words.next() == Some(&pair))
    }

    fn write(&self, words: &mut Vec<[u64; 2]>) {
        words.clear();
        self.all(|pair| {
            words.push(pair);
            true
        });
    }
}

/// A launch that ran, and left nothing to do before or after the same one runs again.
pub(super) struct Known {
    key: Vec<[u64; 2]>,
    pub(super) proof: Arc<Proof>,
    pub(super) binding: Rebinding,
    /// `None` on the host.
    pub(super) prepared: Option<Prepared>,
    /// Those of its last run.
    params: Vec<Value>,
    /// Its [`Launch::serial`](crate::device::Launch::serial).
    pub(super) serial: u64,
}

#[derive(Default)]
pub(super) struct Recent {
    /// All are made at the first launch, so that no later one allocates. A blank one's key is empty.
    known: Vec<Known>,
    /// The next to be replaced.
    oldest: usize,
    serials: u64,
    /// The launches since the last that was found.
    misses: u32,
}

impl Recent {
    /// Comes once for each launch. `None` says not to look for it, and not to keep it.
    #[inline]
    pub(super) fn if_worth_trying(&mut self) -> Option<&mut Self> {
        self.misses = (self.misses + 1) % PERIOD;
        (self.misses <= PATIENCE).then_some(self)
    }

    /// The launch that has this key, with a new serial number unless it had the same params too.
    #[inline]
    pub(super) fn find(&mut self, key: &Key<'_>) -> Option<&Known> {
        let known = self.known.iter_mut().find(|known| key.is(&known.key))?;
        let params = &key.gathered.parts.params[..];
        if known.params != params {
            self.serials += 1;
            known.serial = self.serials;
            params.clone_into(&mut known.params);
        }
        self.misses = 0;
        Some(known)
    }

    /// Keeps a launch that has just finished, if it can be repeated.
    pub(super) fn add(
        &mut self,
        key: &Key<'_>,
        proof: &Arc<Proof>,
        (binding, needs): (&Binding, &[Need<'_>]),
        prepared: Option<Prepared>,
    ) {
        let params = &key.gathered.parts.params[..];
        if self.known.is_empty() {
            let mut words = Vec::new();
            key.write(&mut words);
            self.known.resize_with(KEPT, || Known {
                key: Vec::with_capacity(words.len()),
                proof: proof.clone(),
                binding: Rebinding::with_capacity(needs.len()),
                prepared: None,
                params: Vec::with_capacity(params.len()),
                serial: 0,
            });
        }
        let known = &mut self.known[self.oldest];
        if !binding.keep(needs, &mut known.binding) {
            return;
        }
        self.oldest = (self.oldest + 1) % KEPT;
        self.serials += 1;
        (known.prepared, known.serial) = (prepared, self.serials);
        key.write(&mut known.key);
        params.clone_into(&mut known.params);
        if !Arc::ptr_eq(&known.proof, proof) {
            known.proof = proof.clone();
        }
    }
}
