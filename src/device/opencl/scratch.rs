//! The memory for a launch's private `Vec`s and large reductions, and the kernels that total those.

use super::compiler::{Function, Module};
use super::mem;
use super::queue::Queue;
use super::timing::Timed;
use crate::device::order::{ALL, Access, Manner};
use crate::device::{Buffer, Device, DeviceKind, Launch, Stream};
use crate::error::Result;
use crate::kernel::emit::gather_name;
use crate::kernel::ir::{ArrayId, Kernel};
use crate::kernel::schedule::{Grid, Limits, Schedule, Work};
use crate::kernel::scratch::{Demand, Placed, Scratch};
use parking_lot::Mutex;

/// The share of a device's memory that one launch's copies may take, if it has more than one.
const SHARE: u64 = 32;
const MOST_BYTES: u64 = 1 << 30;
/// An OpenCL CPU's memory is the program's own.
const MOST_BYTES_ON_A_CPU: u64 = 256 << 20;

/// What one program needs.
pub(super) struct Scratches {
    device: Device,
    schedule: Schedule,
    arrays: Vec<Scratch>,
    /// As the user wrote them.
    names: String,
    /// For each total, its position in `arrays` and its kernel.
    gathers: Mutex<Vec<(usize, Function)>>,
}

/// The copies of one launch.
pub(super) struct Copies {
    pub(super) buffer: Buffer,
    placed: Vec<Placed>,
}

impl Copies {
    pub(super) fn of(&self, array: ArrayId) -> Placed {
        *self.placed.iter().find(|placed| placed.array == array).expect("the kernel uses it")
    }
}

impl Scratches {
    /// Lowers `limits` to what the kernels that it adds allow.
    pub(super) fn new(
        device: &Device,
        schedule: Schedule,
        kernel: &Kernel,
        arrays: Vec<Scratch>,
        module: &Module,
        limits: &mut Limits,
    ) -> Result<Self> {
        let mut gathers = Vec::new();
        for (position, total) in arrays.iter().enumerate().filter(|(_, array)| array.is_total) {
            let function = module.function(&gather_name(total.array))?;
            limits.lanes = limits.lanes.min(function.most_lanes()?);
            gathers.push((position, function));
        }
        let gathers = Mutex::new(gathers);
        let mut names: Vec<_> =
            arrays.iter().map(|array| &*kernel.sequences[array.sequence].name).collect();
        names.dedup();
        Ok(Self { device: device.clone(), schedule, names: names.join("`, `"), arrays, gathers })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    fn demand<'a>(&'a self, launch: &Launch<'a>) -> Demand<'a> {
        Demand { arrays: &self.arrays, schedule: self.schedule, lens: launch.arguments.lens }
    }

    /// It depends on the device and not on what is free, so that a reduction's order does not.
    fn budget(&self) -> u64 {
        let info = &self.device.0.info;
        let most = if info.kind == DeviceKind::Cpu { MOST_BYTES_ON_A_CPU } else { MOST_BYTES };
        most.min(info.memory / SHARE).min(info.largest_buffer / 2)
    }

    /// `work`, with no more work-items than there is room for.
    pub(super) fn limit<'w>(
        &self,
        launch: &Launch<'_>,
        work: Work<'w>,
        limits: &Limits,
    ) -> Work<'w> {
        self.demand(launch).limit(work, limits, self.budget())
    }

    /// As `limit`, for a grid of teams.
    pub(super) fn limit_teams(&self, launch: &Launch<'_>, grid: Grid, limits: &Limits) -> Grid {
        self.demand(launch).limit_teams(grid, limits, self.budget())
    }

    /// Runs `enqueue`, which queues the loop, with the copies that it needs. Then totals them, and
    /// gives those kernels too if they are timed.
    pub(super) fn around<T>(
        &self,
        (stream, queue): (Stream, &Queue),
        launch: &Launch<'_>,
        grid: &Grid,
        limits: &Limits,
        enqueue: impl FnOnce(Option<&Copies>) -> Result<T>,
    ) -> Result<(T, Vec<Timed>)> {
        if self.arrays.is_empty() {
            return Ok((enqueue(None)?, Vec::new()));
        }
        let (placed, bytes) = self.demand(launch).place(grid);
        let buffer = self.device.alloc(bytes.max(1) as usize).map_err(|error| {
            error.context(format_args!("cannot give the iterations their own `{}`", self.names))
        })?;
        let copies = Copies { buffer, placed };
        let access = Access { history: copies.buffer.history(), bytes: ALL, writes: true };
        self.device.ordered_one((stream, Manner::Queued), access, || {
            let queued = enqueue(Some(&copies))?;
            self.gather(queue, launch, &copies, grid, limits).map(|gathers| (queued, gathers))
        })
    }

    /// Queues the kernels that leave each total in its sequence. `grid` is the launch's own.
    fn gather(
        &self,
        queue: &Queue,
        launch: &Launch<'_>,
        copies: &Copies,
        grid: &Grid,
        limits: &Limits,
    ) -> Result<Vec<Timed>> {
        let mut timed = Vec::new();
        for (position, function) in &mut *self.gathers.lock() {
            let (sequence, placed) = (self.arrays[*position].sequence, copies.placed[*position]);
            let Some((buffer, layout)) = launch.sequences[sequence] else { continue };
            let (len, items) = (launch.arguments.lens[sequence], grid.item_count());
            let words = [placed.offset, layout.columns[0], placed.pitch, len, items];
            let mut grid = self.schedule.finishing_grid(limits, items);
            grid.groups[0] = len.min(limits.most_partials());
            function.set_buffer(0, Some(mem(copies.buffer.memory())))?;
            function.set_buffer(1, Some(mem(buffer.memory())))?;
            // SAFETY: the third argument is five words.
            unsafe { function.set_value(2, words.map(u64::to_le_bytes).as_flattened()) }?;
            // SAFETY: it reads the copies that the launch has just left, and writes a dense
            // sequence that is mapped as a whole.
            timed.extend(self.device.with_room(|| unsafe { function.enqueue(queue, &grid) })?);
        }
        Ok(timed)
    }
}
