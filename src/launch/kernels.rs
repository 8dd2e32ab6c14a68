//! A `kernels` construct, whose block the macro has split into pieces that the host drives.
//!
//! The whole block is lowered first, as if it were `serial`. That refuses what no device can run,
//! and tells which data the pieces will need.

use super::code::Code;
use super::input::Captured;
use super::launcher::Launcher;
use super::order::{Attempt, Planned, Verdict, say_sequential};
use super::reduction::{Reduction, from_value, to_value};
use super::space::Extent;
use crate::data::derive::{Field, Policy, Repr};
use crate::data::{self, DeepCopy, Holds, Home, Kind, Parts, Raw};
use crate::error::{Error, ErrorKind, Line, Result};
use crate::kernel::lower::{Called, Sharing};
use crate::kernel::witness::Slot;

/// The iterations that make a launch of its own worth while.
const WIDE: u128 = 32;
/// How many trips without such a launch a loop gets before its trips run in batches.
const PATIENCE: usize = 8;

const READS_ELEMENTS: &str =
    "a method or an index of the user's, in a loop's head or a borrow, reads the device's data";

/// The lines and the names of the methods that the host is to call. Indexing is `index`.
type HostCalls = &'static [(u32, &'static str)];

/// The state of one construct.
#[derive(Debug)]
pub struct Kernels {
    is_split: bool,
    /// The data that nothing else holds.
    holds: Holds,
    /// The calls that would see old values on the host.
    for_device: Vec<&'static Called>,
    /// The iterations that the latest piece ran in parallel.
    width: Option<u128>,
    wide_launches: u64,
}

/// How a loop that the host drives is getting on.
#[derive(Debug, Default)]
pub struct Pace {
    /// Whether the host cannot drive any trip.
    is_one_batch: bool,
    trips: usize,
    /// The trips since the last wide launch.
    narrow_trips: usize,
    wide_launches: u64,
}

impl Launcher {
    /// Prepares for the pieces or, if they `cannot_split`, runs the block in their place. If there
    /// are `several`, their data is mapped once for them all.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    pub unsafe fn survey(
        &mut self,
        (mut cannot_split, several, calls): (bool, bool, HostCalls),
        code: &dyn Code,
        heads: &[&dyn Extent],
        captures: &[Captured],
        reductions: &mut [Reduction],
    ) -> Kernels {
        let (mut holds, mut for_device) = (self.holds(), Vec::new());
        self.unless_failed(|launcher| {
            let mut review = |planned: &Planned<'_>| {
                if cannot_split {
                    let reason =
                        "its loops share a variable of the block's that is more than plain data";
                    say_sequential(launcher.line, reason);
                    return Ok(Verdict::Run);
                }
                let called = planned.site.called.iter();
                for_device = called
                    .filter(|call| call.uses_elements || planned.has_mapped_scalars)
                    .collect();
                if let Some(line) = first_among(calls, &for_device) {
                    cannot_split = true;
                    say_sequential(Line { line, ..launcher.line }, READS_ELEMENTS);
                    return Ok(Verdict::Run);
                }
                for need in planned.needs {
                    // SAFETY: the captures are live.
                    unsafe { holds.anticipate(need, several) }?;
                }
                Ok(Verdict::Skip)
            };
            let review = Some(&mut review as _);
            let attempt = &mut Attempt { review, ..Attempt::new(Sharing::Once) };
            // SAFETY: the caller's.
            unsafe { launcher.try_run(code, heads, captures, reductions, attempt) }
        });
        let is_split = !cannot_split && !self.has_failed();
        Kernels { is_split, holds, for_device, width: None, wide_launches: 0 }
    }

    /// Ends what `survey` began.
    ///
    /// # Safety
    /// The captures are those of the survey, borrowed afresh.
    pub unsafe fn gather(&mut self, kernels: Kernels, captures: &[Captured]) {
        let mut parts = Parts::default();
        // SAFETY: the caller's. What was mapped to be written, the survey found to be lent.
        let result = unsafe {
            captures.iter().for_each(|capture| capture.parts(&mut parts));
            kernels.holds.finish_anticipated(&parts.sequences, !self.has_failed())
        };
        self.take(result);
    }

    /// The launcher of the piece at this line.
    pub fn piece(&self, line: u32) -> Self {
        self.inner(Line { line, ..self.line })
    }

    /// Takes a piece's outcome, and tells whether the construct goes on.
    pub fn take(&mut self, result: Result<()>) -> bool {
        self.unless_failed(|_| result);
        !self.has_failed()
    }

    /// An operand of a loop's bound, which the host computes, as the device has it.
    pub fn current<T: DeepCopy + Copy>(&mut self, operand: &T) -> T {
        let (mut number, place) = (to_value(operand), Raw::new(operand));
        self.unless_failed(|launcher| {
            if number.is_some() {
                let home = Home::find(&launcher.device, place, "a loop's bound")?;
                return home.map_or(Ok(()), |home| home.load(number.as_mut_slice()));
            }
            let mut parts = Parts::default();
            // SAFETY: the operand is borrowed.
            let is_mapped = unsafe {
                parts.push(place);
                data::refresh(&launcher.device, place, &mut parts.params)?
            };
            if !is_mapped && parts.sequences.is_empty() {
                return Ok(());
            }
            let what = "a loop's bound is computed from something other than numbers";
            let help = "write `*` before a reference, or compute the bound with `let` first";
            Err(Error::new(ErrorKind::Unsupported, what).help(help))
        });
        number.map_or(*operand, |number| from_value(number, *operand))
    }
}

impl Kernels {
    /// Whether the pieces are to run.
    pub fn is_split(&self) -> bool {
        self.is_split
    }

    /// Hears what [`Launcher::run_as`] gave.
    pub fn ran(&mut self, width: Option<u128>) {
        self.width = width;
        self.wide_launches += u64::from(width.is_some_and(|width| width >= WIDE));
    }

    /// Whether the latest piece was not parallel.
    pub fn declined(&self) -> bool {
        self.width.is_none()
    }

    /// Starts a loop that the host drives, in whose trips it would make these calls.
    pub fn pace(&self, calls: HostCalls) -> Pace {
        Pace { is_one_batch: first_among(calls, &self.for_device).is_some(), ..Pace::default() }
    }

    /// Comes before each trip that the host drives. Launches cost more than short loops do, so it
    /// may ask that some trips run in one piece first: how many are done, and how many to run.
    /// Batches double, and the trips between them show whether the inner loops have grown.
    pub fn batch(&self, pace: &mut Pace) -> Option<(usize, usize)> {
        if pace.is_one_batch {
            return Some((0, usize::MAX));
        }
        if std::mem::replace(&mut pace.wide_launches, self.wide_launches) != self.wide_launches {
            pace.narrow_trips = 0;
        }
        let batch = (pace.narrow_trips >= PATIENCE).then_some((pace.trips, pace.narrow_trips));
        let trips = 1 + batch.map_or(0, |(_, trips)| trips);
        pace.trips = pace.trips.saturating_add(trips);
        pace.narrow_trips = pace.narrow_trips.saturating_add(trips);
        batch
    }
}

impl Pace {
    /// Why it has batches.
    pub fn reason(&self) -> &'static str {
        if self.is_one_batch {
            READS_ELEMENTS
        } else {
            "the loops inside it are short, or not parallel"
        }
    }
}

/// The line of the first of `called` that is among `calls`.
fn first_among(calls: HostCalls, called: &[&Called]) -> Option<u32> {
    called
        .iter()
        .find(|call| calls.iter().any(|&(line, name)| line == call.line && name == call.name))
        .map(|call| call.line)
}

/// Whether a variable of this type can wait on the host for a piece to give it its value.
pub fn can_wait<T: DeepCopy>(_: Slot<T>) -> bool {
    comes_back_whole(T::__REPR, true)
}

/// Whether a nest can store to the variable as to an array of one element.
pub fn can_keep_last<T: DeepCopy>(_: &T) -> bool {
    T::__REPR.flat().is_some() || comes_back_whole(T::__REPR, false)
}

/// Whether a value is all in its own bytes, and a launch can assign all of it.
fn comes_back_whole(repr: &Repr, may_have_arrays: bool) -> bool {
    let all = |fields: &[Field], may_have_arrays| {
        fields.iter().all(|field| {
            field.policy == Policy::Copy
                && field.repr.is_some_and(|repr| comes_back_whole(repr, may_have_arrays))
        })
    };
    match &repr.kind {
        Kind::Scalar(_) => true,
        Kind::Tuple(fields) | Kind::Struct(_, fields) => all(fields, may_have_arrays),
        Kind::Enum(adt) => {
            repr.has_blank && adt.variants.iter().all(|each| all(each.fields, false))
        }
        Kind::Array(element, _) => may_have_arrays && comes_back_whole(element, true),
        Kind::Slice(_) | Kind::Pointer(_) => false,
    }
}

/// Such a variable's value until then.
pub fn blank<T: DeepCopy>(_: Slot<T>) -> T {
    // SAFETY: the description is the type's own.
    unsafe { data::derive::blank(T::__REPR) }
}

/// `value`, free of its lifetimes, so that a piece compiles even if it cannot hand the value on.
///
/// # Safety
/// `A` and `B` are one type, which has a blank and so no references.
#[inline]
pub unsafe fn detach<A, B>(value: A) -> B {
    // SAFETY: the caller's.
    unsafe { std::mem::transmute_copy(&std::mem::ManuallyDrop::new(value)) }
}
