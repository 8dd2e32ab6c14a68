//! A loop's last few launches. One that repeats any of them needs no proof and no look-up.
//!
//! See `design/devices.md`.

use super::execute::Prepared;
use super::gather::{Gathered, Given};
use super::launcher::Launcher;
use super::site::Site;
use crate::data::{self, Binding, Need, Rebinding};
use crate::kernel::analyse::Proof;
use crate::kernel::scalar::Value;
use std::sync::Arc;

/// Enough for arrays that take turns, or for a function that is called on several.
const KEPT: usize = 8;

/// All that decides a launch's proof, its checks of the captures, its binding and its program.
/// A loop's keys are all of one length.
#[derive(Default)]
struct Key {
    words: Vec<[u64; 2]>,
    /// Tells most keys apart at a glance.
    digest: u64,
}

impl Key {
    #[inline]
    fn set(&mut self, launcher: &Launcher, site: &Site, given: &Given<'_>, all: &Gathered<'_>) {
        self.words.clear();
        self.digest = 0;
        let manner = u64::from(launcher.offload) << 1 | u64::from(launcher.require_present);
        self.add(data::generation(), (launcher.device.index() as u64) << 2 | manner);
        let [x, y, z] = launcher.tile;
        // A size is never 0.
        self.add(launcher.gangs.unwrap_or(0), x.unwrap_or(0));
        self.add(launcher.workers.unwrap_or(0), y.unwrap_or(0));
        self.add(launcher.vector_length.unwrap_or(0), z.unwrap_or(0));
        all.trips.iter().for_each(|&count| self.add(count, 0));
        for seq in &all.parts.sequences {
            self.add(seq.start.addr() as u64, seq.len as u64);
        }
        for range in given.captures.iter().map(|capture| capture.read_only()) {
            self.add(range.start as u64, range.end as u64);
        }
        let params = &all.parts.params[..];
        for bits in site.summary.deciding_params.iter().map(|&param| params[param].bits()) {
            self.add(bits as u64, (bits >> 64) as u64);
        }
    }

    #[inline(always)]
    fn add(&mut self, first: u64, second: u64) {
        self.words.push([first, second]);
        self.digest = self.digest.rotate_left(1) ^ first;
    }
}

/// A launch that ran, and left nothing to do before or after the same one runs again.
pub(super) struct Known {
    key: Key,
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
    /// That of the launch in progress.
    key: Key,
    /// All are made at the first launch, so that no later one allocates. A blank one's key is empty.
    known: Vec<Known>,
    /// The next to be replaced.
    oldest: usize,
    serials: u64,
}

impl Recent {
    /// The launch that this one repeats, with a new serial number unless it had the same params too.
    #[inline]
    pub(super) fn find(
        &mut self,
        launcher: &Launcher,
        site: &Site,
        given: &Given<'_>,
        gathered: &Gathered<'_>,
    ) -> Option<&Known> {
        self.key.set(launcher, site, given, gathered);
        let (Key { words, digest }, params) = (&self.key, &gathered.parts.params[..]);
        let is_same = |known: &&mut Known| known.key.digest == *digest && known.key.words == *words;
        let known = self.known.iter_mut().find(is_same)?;
        if known.params != params {
            self.serials += 1;
            known.serial = self.serials;
            params.clone_into(&mut known.params);
        }
        Some(known)
    }

    /// Keeps the launch that `find` was asked about, which has finished, if it can be repeated.
    pub(super) fn add(
        &mut self,
        (proof, params): (&Arc<Proof>, &[Value]),
        (binding, needs): (&Binding, &[Need<'_>]),
        prepared: Option<Prepared>,
    ) {
        if self.known.is_empty() {
            self.known.resize_with(KEPT, || Known {
                key: Key { words: Vec::with_capacity(self.key.words.capacity()), digest: 0 },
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
        std::mem::swap(&mut known.key, &mut self.key);
        params.clone_into(&mut known.params);
        if !Arc::ptr_eq(&known.proof, proof) {
            known.proof = proof.clone();
        }
    }
}
