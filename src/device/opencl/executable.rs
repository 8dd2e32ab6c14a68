//! Builds a loop's kernels, and chooses the grid of each launch and queues it.

use super::OpenCl;
use super::compiler::Module;
use super::context::Context;
use super::driver::Mem;
use super::queue::Queue;
use super::reducer::Reducer;
use super::scratch::{Copies, Scratches};
use super::staging::Staging;
use super::timing::Timed;
use super::variant::{Supply, Variant};
use crate::device::backend::{Executable, Ticket};
use crate::device::{Device, Launch, Stream};
use crate::error::Result;
use crate::kernel::cache::Fit;
use crate::kernel::emit;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::scalar::Value;
use crate::kernel::schedule::alignment::Alignment;
use crate::kernel::schedule::crowding;
use crate::kernel::schedule::order::Order;
use crate::kernel::schedule::{Batch, Grid, Limits, Schedule, Work};
use crate::kernel::team::Shape;
use parking_lot::Mutex;
use std::sync::Arc;

pub(super) struct Compiled {
    device: Device,
    backend: &'static OpenCl,
    /// The same for every variant, so that a proof cannot change a reduction's order.
    limits: Limits,
    order: Order,
    batch: Option<Batch>,
    alignment: Option<Alignment>,
    teams: Option<Shape>,
    staging: Option<Staging>,
    tables: Option<Mem>,
    scratches: Scratches,
    /// Held from a launch's first argument until it is queued, or until its totals are read.
    state: Mutex<State>,
    context: Arc<Context>,
}

struct State {
    variants: Vec<Variant>,
    reducer: Option<Reducer>,
    last: Option<Last>,
}

/// The last launch, whose arguments its kernel still has.
struct Last {
    variant: usize,
    serial: u64,
    grid: Grid,
    fit: Fit,
}

impl Compiled {
    pub(super) fn build(
        backend: &'static OpenCl,
        device: &Device,
        kernel: &Kernel,
        forms: &[Vec<Form>],
        omitted: &[&CheckSet],
    ) -> Result<Self> {
        let source = emit::emit(kernel, forms, omitted, &backend.target)?;
        tracing::trace!(target: "acc", options = source.options, "source:\n{}", source.text);
        let context = backend.context()?;
        let module = Module::obtain(device, &context, kernel.line, &source.text, &source.options)?;
        let alloc = |bytes| device.with_room(|| context.alloc(bytes));

        let mut limits = backend.limits;
        let mut variants = Vec::new();
        for signature in source.variants {
            let variant = Variant::new(signature, &module, alloc)?;
            limits.lanes = limits.lanes.min(variant.function.most_lanes()?);
            variants.push(variant);
        }

        let reducer = Reducer::new((backend, device), kernel, &module, &mut limits)?;
        let schedule = backend.target.schedule;
        let scratches =
            Scratches::new(device, schedule, kernel, source.scratch, &module, &mut limits)?;

        let tables = (!source.tables.is_empty()).then(|| alloc(source.tables.len())).transpose()?;
        if let Some(tables) = &tables {
            // Waited for, since a launch on any stream may be the first to read them.
            let queue = context.queue(Stream::MAIN)?;
            device.with_room(|| queue.write(tables, 0, &source.tables))?;
            queue.finish()?;
        }
        let functions = variants.iter().map(|variant| &variant.function);
        let staging = source
            .staging
            .map(|plan| Staging::new(plan, &backend.target, functions))
            .transpose()?;
        let state = Mutex::new(State { variants, reducer, last: None });
        let batch = Batch::of(kernel);
        Ok(Self {
            device: device.clone(),
            backend,
            limits,
            alignment: batch.and_then(|_| Alignment::of(kernel, &source.order)),
            order: source.order,
            batch,
            teams: source.teams,
            staging,
            tables,
            scratches,
            state,
            context,
        })
    }

    fn enqueue(
        &self,
        queue: &Queue,
        variant: &mut Variant,
        launch: &Launch<'_>,
        (grid, fit): (&Grid, &Fit),
        log: Option<Ticket<'_>>,
        (partials, copies): (Option<&Mem>, Option<&Copies>),
    ) -> Result<Option<Timed>> {
        let (tables, teams) = (self.tables.as_ref(), self.teams.as_ref());
        let supply = Supply { launch, grid, fit, log, copies, partials, tables, teams };
        variant.set_words(&supply, |buffer, bytes| {
            self.device.with_room(|| self.context.upload(queue, buffer, 0, bytes))
        })?;
        variant.set_pointers(&supply)?;
        // SAFETY: every buffer was just set from a live one. The IR's indices are in bounds, each
        // layout covers what the launch touches, and the grid has a partial result for each group.
        self.device.with_room(|| unsafe { variant.function.enqueue(queue, grid) })
    }

    fn lead(&self, launch: &Launch<'_>) -> u64 {
        let Some(alignment) = &self.alignment else { return 0 };
        let first = launch.sequences[alignment.sequence].map_or(0, |(_, layout)| layout.first);
        alignment.lead(launch.arguments, first)
    }

    /// A launch whose grid and arguments must be worked out.
    #[inline(never)]
    fn launch_anew(
        &self,
        (stream, queue): (Stream, &Queue),
        (State { variants, reducer, last }, number): (&mut State, usize),
        launch: &Launch<'_>,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<()> {
        *last = None;
        let (variant, schedule) = (&mut variants[number], self.backend.target.schedule);
        let Launch { arguments, mut gangs, vector_length, .. } = *launch;
        if variant.signature.is_crowded
            && gangs.or(vector_length).is_none()
            && launch.tile.is_none()
        {
            gangs = crowding::gangs(&self.limits, arguments.trips);
        }
        let work = Work {
            trips: &self.order.arrange(arguments.trips),
            reduces: reducer.is_some(),
            batch: self.batch,
            gangs,
            vector_length,
        };
        let flat = || self.scratches.limit(launch, work, &self.limits);
        let (limits, mut fit) = (&self.limits, Fit::default());
        let grid = match &self.teams {
            Some(teams) => {
                let grid = teams.grid(limits, work, launch.workers);
                let grid = self.scratches.limit_teams(launch, grid, limits);
                let staging = self.staging.as_ref();
                staging
                    .map_or(grid, |staging| staging.of_teams(limits, grid, teams, launch, &mut fit))
            }
            None if let Some(staging) = &self.staging => {
                staging.of_lanes(limits, flat(), launch, &mut fit)
            }
            None if let Some(tile) = launch.tile => tile.grid(schedule, &self.limits, flat()),
            None if schedule == Schedule::Runs => schedule.grid(limits, flat()),
            None => schedule.grid(limits, flat()).with_lead(flat(), || self.lead(launch)),
        };
        if let Some(reducer) = reducer {
            reducer.prepare(&self.context, queue, &grid)?;
        }

        let (kernel, gathers) =
            self.scratches.around((stream, queue), launch, &grid, &self.limits, |copies| {
                let buffers = (reducer.as_ref().and_then(Reducer::partials), copies);
                if schedule == Schedule::Runs && !variant.has_run && reducer.is_none() {
                    // PoCL ends its compilation at the first launch, on a thread of its own, and crashes if
                    // the process exits meanwhile. So that launch is an empty one, and is waited for.
                    self.enqueue(
                        queue,
                        variant,
                        launch,
                        (&Grid { run: 0, ..grid }, &fit),
                        log,
                        buffers,
                    )?;
                    queue.finish()?;
                    variant.has_run = true;
                }
                self.enqueue(queue, variant, launch, (&grid, &fit), log, buffers)
            })?;
        let finishing = match reducer {
            Some(reducer) => reducer.total((queue, limits), grid, log, totals)?,
            None => Vec::new(),
        };
        if let Some(kernel) = kernel {
            queue.time_launch([kernel].into_iter().chain(gathers).chain(finishing));
        } else if self.scratches.is_empty() {
            *last = launch.serial.map(|serial| Last { variant: number, serial, grid, fit });
        }
        Ok(())
    }
}

impl Executable for Compiled {
    fn launch(
        &self,
        stream: Stream,
        variant: usize,
        launch: &Launch<'_>,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<()> {
        let queue = self.context.queue(stream)?;
        let state = &mut *self.state.lock();
        let is_same = |last: &&Last| (last.variant, Some(last.serial)) == (variant, launch.serial);
        let Some(Last { grid, fit, .. }) = state.last.as_ref().filter(is_same) else {
            return self.launch_anew((stream, queue), (state, variant), launch, log, totals);
        };
        let variant = &mut state.variants[variant];
        let kernel = if log.is_some() || state.reducer.is_some() {
            let partials = state.reducer.as_ref().and_then(Reducer::partials);
            self.enqueue(queue, variant, launch, (grid, fit), log, (partials, None))?
        } else {
            // SAFETY: as for the last launch, since this one has the same buffers and numbers.
            self.device.with_room(|| unsafe { variant.function.enqueue(queue, grid) })?
        };
        debug_assert!(kernel.is_none(), "a launch that is timed is not kept");
        match &mut state.reducer {
            Some(reducer) => reducer.total((queue, &self.limits), *grid, log, totals).map(drop),
            None => Ok(()),
        }
    }

    fn most_lanes(&self) -> u64 {
        self.limits.lanes
    }

    fn has_own_memory(&self) -> bool {
        self.state.lock().variants.iter().any(Variant::has_words_buffer)
    }
}
