//! Takes a loop's heads, captures and reductions apart into the numbers and sequences of its kernel.

use super::array_reduction::ArrayReduction;
use super::assigned::Staging;
use super::code::Code;
use super::host::private::Privates;
use super::input::Captured;
use super::launcher::Launcher;
use super::reduction::Reduction;
use super::shapes::Shapes;
use super::site::Site;
use super::space::Extent;
use crate::data::{self, Declared, INLINE_SEQUENCES, Need, Parts};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::analyse::Proof;
use crate::kernel::ir::Arguments;
use crate::kernel::lower::{Nest, Sharing};
use crate::kernel::scalar::Value;
use smallvec::SmallVec;
use std::ops::Range;

/// What the macro gives for one loop.
pub(super) struct Given<'a> {
    pub(super) code: &'a dyn Code,
    pub(super) heads: &'a [&'a dyn Extent],
    pub(super) captures: &'a [Captured],
    pub(super) reductions: &'a mut [Reduction],
    pub(super) arrays: &'a mut [ArrayReduction],
    pub(super) sharing: Sharing,
}

impl Given<'_> {
    /// Describes the loop for lowering.
    pub(super) fn nest(&self, line: Line) -> Result<Nest> {
        Ok(Nest {
            unit: self.code.unit(line)?,
            line,
            heads: self.heads.iter().map(|head| head.head()).collect(),
            sharing: self.sharing,
            captures: self.captures.iter().map(|capture| (capture.ty)()).collect(),
            reductions: self.reductions.iter().map(Reduction::describe).collect::<Result<_>>()?,
            arrays: self.arrays.iter().map(ArrayReduction::describe).collect::<Result<_>>()?,
            arrangements: Vec::new(),
        })
    }

    /// Fills in each loop's count, and says whether there is any iteration. It fails unless they
    /// can all be counted in 64 bits.
    #[inline]
    pub(super) fn count(&self, trips: &mut SmallVec<[u64; 4]>) -> Result<bool> {
        let mut total = 1_u128;
        for count in self.heads.iter().map(|head| head.count()) {
            total = total.saturating_mul(count);
            trips.push(count as u64);
        }
        if total > u64::MAX.into() {
            let what = "this loop has 2^64 iterations or more";
            return Err(Error::new(ErrorKind::Unsupported, what).help("give its range an end"));
        }
        Ok(total > 0)
    }
}

pub(super) type Needs = SmallVec<[Need<'static>; INLINE_SEQUENCES]>;

/// The arguments of one launch.
///
/// The sequences are those of assigned scalars, the user's, those of reductions into arrays, the
/// tables of shapes, and then those of `Declare` variables.
pub(super) struct Gathered<'a> {
    /// Those of all the loops, of which the first `parallel` are.
    pub(super) trips: &'a [u64],
    parallel: usize,
    pub(super) parts: &'a mut Parts,
    lens: SmallVec<[u64; INLINE_SEQUENCES]>,
    /// Where the reductions' seeds are among the params.
    seeds: Range<usize>,
    /// Where the user's sequences end, where those of reductions do, and where the tables do.
    users: usize,
    pub(super) reduced: usize,
    captured: usize,
    shapes: Shapes,
    pub(super) staging: Staging<'a>,
    pub(super) privates: Privates,
    pub(super) declared: Declared,
    /// Whether a scalar that it reads or assigns lies in mapped data.
    pub(super) has_mapped_scalars: bool,
}

impl<'a> Gathered<'a> {
    /// It is too large to move at each launch, so it starts empty and is filled where it stays.
    #[inline(always)]
    pub(super) fn new(
        launcher: &'a Launcher,
        site: &'a Site,
        trips: &'a [u64],
        parts: &'a mut Parts,
    ) -> Self {
        Self {
            trips,
            parallel: 0,
            parts,
            lens: SmallVec::new(),
            seeds: 0..0,
            users: 0,
            reduced: 0,
            captured: 0,
            shapes: Shapes::default(),
            staging: Staging::new(&site.assigned, &launcher.device),
            privates: Privates::default(),
            declared: Declared::now(&site.declared),
            has_mapped_scalars: false,
        }
    }

    /// It gives `site`, or the same loop as it is lowered for the order of these `ndarray` arrays.
    ///
    /// # Safety
    /// The captures are live, and `site` was lowered for them.
    #[inline]
    pub(super) unsafe fn fill(
        &mut self,
        launcher: &Launcher,
        mut site: &'static Site,
        given: &mut Given<'_>,
    ) -> Result<&'static Site> {
        let (device, parts) = (&launcher.device, &mut *self.parts);
        given.heads.iter().for_each(|head| head.parts(parts));
        self.parallel = given.sharing.loops();
        self.trips[self.parallel..].iter().for_each(|&count| parts.params.push(count.into()));
        for (number, capture) in given.captures.iter().enumerate() {
            let (first, first_sequence) = (parts.params.len(), parts.sequences.len());
            // SAFETY: the caller's.
            unsafe {
                capture.check_borrow()?;
                capture.parts(parts);
                self.has_mapped_scalars |=
                    data::refresh(device, capture.place, &mut parts.params[first..])?;
            }
            self.privates.note(site, number, capture, first_sequence..parts.sequences.len());
        }
        if !site.assigned.is_empty() {
            // SAFETY: the caller's.
            unsafe { self.staging.add_sequences(given.captures, parts) }?;
            self.has_mapped_scalars |= self.staging.is_mapped();
        }

        let first_seed = parts.params.len();
        for reduction in &mut *given.reductions {
            reduction.load(device)?;
            parts.params.push(reduction.seed());
        }
        self.seeds = first_seed..parts.params.len();
        self.users = parts.sequences.len();
        for array in &mut *given.arrays {
            array.start(device, launcher.offload, parts)?;
        }
        self.reduced = parts.sequences.len();
        if !site.ndarrays.is_empty() {
            // SAFETY: the caller's.
            site = unsafe { self.shapes.supply(site, given, parts) }?;
        }
        self.captured = parts.sequences.len();
        self.declared.values().for_each(|value| value.parts(parts));
        parts.sequences.iter().for_each(|seq| self.lens.push(seq.len() as u64));
        Ok(site)
    }

    #[inline(always)]
    pub(super) fn arguments(&self) -> Arguments<'_> {
        let trips = &self.trips[..self.parallel];
        Arguments { params: &self.parts.params, lens: &self.lens, trips }
    }

    #[inline]
    pub(super) fn seeds(&self) -> &[Value] {
        &self.parts.params[self.seeds.clone()]
    }

    /// Whether its sequences are all the user's, and have no heap members.
    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        let sequences = &self.parts.sequences;
        self.staging.len() == 0
            && self.users == sequences.len()
            && !sequences.iter().any(|seq| seq.element.is_deep)
    }

    /// Whether a sequence is data that the user could have mapped.
    pub(super) fn is_users(&self, sequence: usize) -> bool {
        (self.staging.len()..self.users).contains(&sequence) && !self.privates.has(sequence)
    }

    /// Adds what the launch does with each sequence but those of `Declare` variables.
    pub(super) fn list_needs(
        &self,
        (site, proof): (&'static Site, &Proof),
        require_present: bool,
        needs: &mut Needs,
    ) {
        for (position, &seq) in self.parts.sequences[..self.captured].iter().enumerate() {
            let footprint = &proof.footprints[position];
            needs.push(Need {
                seq,
                name: &site.kernel.sequences[position].name,
                touched: footprint.touched.start as usize..footprint.touched.end as usize,
                written: site.summary.sequences[position].written,
                stored: site.stored[position],
                overwritten: footprint.overwritten,
                must_be_present: require_present && self.is_users(position),
            });
        }
    }
}
