//! A kernel that is ready to run on one device.

use super::compare::Comparison;
use super::jammed::Jams;
use super::log::Marks;
use super::order::{ALL, Access, Accesses, History, Manner};
use super::settings::SETTINGS;
use super::spans::spans;
use super::variants::{Build, Built, Variants};
use super::{Device, DeviceKind, Fault, Launch, Stream};
use crate::error::Result;
use crate::kernel::ir::{ArrayId, CheckSet, Home, Kernel, Op, Stmt};
use crate::kernel::layout::{Form, Layout};
use crate::kernel::scalar::Value;
use std::fmt;
use std::sync::Arc;

/// A kernel, compiled for one device and one form of each axis.
pub(crate) struct Program {
    device: Device,
    kernel: &'static Kernel,
    /// Names it in a log.
    number: u32,
    variants: Variants,
    sequences: Vec<SequenceUse>,
    comparison: Option<Comparison>,
    /// What large launches run in its place.
    jams: Option<Box<Jams>>,
}

struct SequenceUse {
    forms: Vec<Form>,
    loaded: bool,
    stored: bool,
}

impl Device {
    /// Compiles `kernel` for `forms[sequence][axis]`, both with and without the `proved` checks.
    pub(crate) fn build(
        &self,
        kernel: &'static Kernel,
        forms: &[Vec<Form>],
        proved: &CheckSet,
    ) -> Result<Program> {
        let program = Program {
            comparison: (SETTINGS.compare && self.kind() != DeviceKind::Check)
                .then(|| Comparison::of(kernel))
                .flatten(),
            jams: Jams::of(self, kernel, forms).map(Box::new),
            ..self.unbuilt(kernel, forms, proved)
        };
        if program.jams.is_none() {
            program.build()?;
        }
        // A number is kept for good, so a build that fails each time must not take one each time.
        Ok(program.numbered())
    }

    pub(super) fn unbuilt(
        &self,
        kernel: &'static Kernel,
        forms: &[Vec<Form>],
        proved: &CheckSet,
    ) -> Program {
        Program {
            device: self.clone(),
            kernel,
            number: 0,
            variants: Variants::new(self, kernel, forms, proved),
            sequences: SequenceUse::all(kernel, forms),
            comparison: None,
            jams: None,
        }
    }
}

impl SequenceUse {
    /// A mistake would compute with the wrong elements, and no driver would object.
    fn check_forms(&self, layout: &Layout) {
        let mut pairs = layout.axes.iter().zip(&self.forms);
        let agree = pairs.all(|(axis, &form)| axis.has_form(form));
        assert!(agree && layout.axes.len() == self.forms.len(), "built for other forms");
    }

    fn all(kernel: &Kernel, forms: &[Vec<Form>]) -> Vec<Self> {
        let unused =
            |forms: &Vec<Form>| Self { forms: forms.clone(), loaded: false, stored: false };
        let mut all: Vec<_> = forms.iter().map(unused).collect();
        let sequence_of = |array: &ArrayId| match kernel.arrays[array.index()].home {
            Home::Column { sequence, .. } => Some(sequence),
            _ => None,
        };
        kernel.visit(|stmt| match stmt {
            Stmt::Set(_, Op::Load { array, .. }) if let Some(sequence) = sequence_of(array) => {
                all[sequence].loaded = true
            }
            Stmt::Store { array, .. } if let Some(sequence) = sequence_of(array) => {
                all[sequence].stored = true
            }
            _ => {}
        });
        for (_, sequence) in kernel.totals() {
            (all[sequence].loaded, all[sequence].stored) = (true, true);
        }
        all
    }
}

impl Program {
    /// Queues the kernel on the current stream and returns, unless it has reductions or
    /// `ACC_SYNCHRONOUS` is on. Then it waits, writes each reduction's combined value to `totals`, and returns any fault.
    pub(crate) fn launch(
        &self,
        launch: &Launch<'_>,
        totals: &mut [Value],
    ) -> Result<Option<Fault>> {
        let result = match &self.comparison {
            None => self.run(launch, totals),
            Some(comparison) => {
                comparison.around(&self.device, launch, totals, |totals| self.run(launch, totals))
            }
        };
        result.map_err(|error| error.at(self.kernel.line))
    }

    /// Builds what `launch` will run, if only the launch could tell which that is.
    #[inline]
    pub(crate) fn prepare(&self, launch: &Launch<'_>) -> Result<()> {
        let Some(jams) = &self.jams else { return Ok(()) };
        jams.choose(&self.device, launch)?.map_or(self, |jammed| &jammed.program).build().map(drop)
    }

    pub(super) fn numbered(self) -> Self {
        Self { number: self.device.0.logs.register(self.kernel), ..self }
    }

    /// Builds the first variants if need be, and gives the most lanes that their groups may have.
    pub(super) fn build(&self) -> Result<u64> {
        let (first, lanes) = (&self.variants.first, |built: &Built| built.executable.most_lanes());
        if let Some(built) = first.built.peek().as_deref() {
            return Ok(lanes(built));
        }
        let _lease = self.device.lease();
        self.built(first).map(|built| lanes(&built)).map_err(|error| error.at(self.kernel.line))
    }

    /// It is built again after a shutdown.
    fn built(&self, build: &Build) -> Result<Arc<Built>> {
        build.built.get_or_make(|| {
            let Self { device, kernel, .. } = self;
            let _span =
                tracing::info_span!(target: "acc", "build", %device, line = %kernel.line).entered();
            let forms: Vec<_> = self.sequences.iter().map(|usage| usage.forms.clone()).collect();
            let omitted: Vec<_> = build.variants.iter().map(|variant| &variant.omitted).collect();
            let _step = device.building(kernel.line, self.number);
            let started = std::time::Instant::now();
            let executable = device.backend().build(device, kernel, &forms, &omitted)?;
            device.look_at_exit();
            tracing::info!(target: "acc", elapsed = ?started.elapsed(), "built");
            Ok(Built { history: executable.has_own_memory().then(History::default), executable })
        })
    }

    fn run(&self, launch: &Launch<'_>, totals: &mut [Value]) -> Result<Option<Fault>> {
        if let Some(jams) = &self.jams
            && let Some(jammed) = jams.choose(&self.device, launch)?
        {
            return jammed.with(launch, |launch| jammed.program.run(launch, totals));
        }
        let synchronous = SETTINGS.synchronous.clone()?;
        // A buffer has a lease of its own.
        let _lease = launch.sequences.iter().all(Option::is_none).then(|| self.device.lease());
        // On other grids, a later build would change the order of a reduction.
        let lanes = |build: &Build| self.built(build).map(|built| built.executable.most_lanes());
        let compile = |build: &Build| Ok(lanes(build)? == lanes(&self.variants.first)?);
        let (build, variant) =
            self.variants.choose((&self.device, self.kernel), launch, compile)?;
        let known = build.built.peek();
        let rebuilt;
        let Built { executable, history: own } = match known.as_deref() {
            Some(built) => built,
            None => {
                rebuilt = self.built(build)?;
                &*rebuilt
            }
        };
        let bound = || {
            let pairs = self.sequences.iter().zip(launch.sequences);
            pairs.filter_map(|(usage, bound)| bound.map(|(buffer, layout)| (usage, buffer, layout)))
        };

        let mut marks = Marks::default();
        for (usage, buffer, layout) in bound() {
            // One with a number repeats the data of an earlier launch.
            if launch.serial.is_none() {
                assert_eq!(*buffer.device(), self.device);
                usage.check_forms(layout);
            }
            if usage.loaded {
                buffer.add_marks_to(&mut marks);
            }
        }

        let stream = Stream::current();
        let reduces = !self.kernel.reductions.is_empty();
        let manner = if reduces { Manner::Blocking } else { Manner::Queued };
        let histories = bound().map(|(_, buffer, _)| buffer.history()).chain(own);
        let accesses = || self.accesses(launch, own);
        // The totals come back with word of the log, which would otherwise be read after them.
        if build.variants[variant].logs || (reduces && self.device.has_own_news(stream)) {
            marks.add(self.device.logged(stream, self.number, |ticket| {
                let run = || executable.launch(stream, variant, launch, Some(ticket), totals);
                self.device.ordered((stream, manner), histories, accesses, run)
            })?);
        } else {
            let run = || executable.launch(stream, variant, launch, None, totals);
            self.device.ordered((stream, manner), histories, accesses, run)?;
        }
        if !marks.is_empty() {
            // No later look need include a queue, so a loop that only asserts marks what it reads.
            let marks_all = stream != Stream::MAIN && !bound().any(|(usage, ..)| usage.stored);
            for (_, buffer, _) in bound().filter(|(usage, ..)| usage.stored || marks_all) {
                buffer.mark(&marks);
            }
        }

        if !reduces {
            if !synchronous {
                return Ok(None);
            }
            self.device.backend().finish(stream)?;
        }
        self.device.look_at(bound().map(|(_, buffer, _)| buffer))
    }

    fn accesses<'a>(&'a self, launch: &Launch<'a>, own: &'a Option<History>) -> Accesses<'a> {
        let whole = |history| Access { history, bytes: ALL, writes: true };
        let mut accesses: Accesses<'_> = own.iter().map(whole).collect();
        for (sequence, bound) in launch.sequences.iter().enumerate() {
            let Some((buffer, layout)) = bound else { continue };
            let (history, writes) = (buffer.history(), self.sequences[sequence].stored);
            let shape = &self.kernel.sequences[sequence].shape;
            let spans = match launch.footprints.get(sequence) {
                Some(footprint) => spans(shape, layout, &footprint.touched),
                None => [ALL][..].into(),
            };
            accesses.extend(spans.into_iter().map(|bytes| Access { history, bytes, writes }));
        }
        accesses
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({} on {})", self.kernel.line, self.device)
    }
}
