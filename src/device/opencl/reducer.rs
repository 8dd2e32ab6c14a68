//! The partial results of a kernel's scalar reductions, and the way from those to the totals.

use super::OpenCl;
use super::compiler::{Function, Module};
use super::context::Context;
use super::driver::Mem;
use super::queue::Queue;
use super::timing::Timed;
use crate::device::Device;
use crate::device::backend::Ticket;
use crate::error::Result;
use crate::kernel::emit::record;
use crate::kernel::emit::reduce::{ARRIVALS, FINISH, LOG_REPORT, PARTIALS};
use crate::kernel::ir::Kernel;
use crate::kernel::scalar::{Scalar, Value};
use crate::kernel::schedule::{Grid, Limits};

pub(super) struct Reducer {
    device: Device,
    backend: &'static OpenCl,
    types: Vec<Scalar>,
    finish: Function,
    /// With the number of partial results that it has room for.
    partials: Option<(Mem, u64)>,
    /// The start of that, up to the end of the totals.
    head: Vec<[u8; 8]>,
}

impl Reducer {
    /// `None` if the kernel has no reductions. Lowers `limits` to what the kernel that it adds allows.
    pub(super) fn new(
        (backend, device): (&'static OpenCl, &Device),
        kernel: &Kernel,
        module: &Module,
        limits: &mut Limits,
    ) -> Result<Option<Self>> {
        if kernel.reductions.is_empty() {
            return Ok(None);
        }
        let finish = module.function(FINISH)?;
        limits.lanes = limits.lanes.min(finish.most_lanes()?);
        let types: Vec<_> = kernel.reductions.iter().map(|r| kernel.vars[r.var.index()]).collect();
        let head = vec![[0; 8]; PARTIALS + types.iter().copied().map(record::width).sum::<usize>()];
        Ok(Some(Self { device: device.clone(), backend, types, finish, partials: None, head }))
    }

    /// Makes room for a launch on `grid`, which is about to go on `queue`.
    pub(super) fn prepare(&mut self, context: &Context, queue: &Queue, grid: &Grid) -> Result<()> {
        if self.partials.as_ref().is_none_or(|&(_, room)| room < grid.group_count()) {
            let room = grid.group_count().max(self.backend.limits.most_partials());
            let words = PARTIALS + room as usize * (self.head.len() - PARTIALS);
            let partials = self.device.with_room(|| context.alloc(words * 8))?;
            self.device.with_room(|| queue.zero(&partials, ARRIVALS * 8, PARTIALS * 8))?;
            self.partials = Some((partials, room));
        }
        Ok(())
    }

    pub(super) fn partials(&self) -> Option<&Mem> {
        self.partials.as_ref().map(|(partials, _)| partials)
    }

    /// Waits for the launch on `grid`, and fills `totals`. Gives the kernels that it adds, if they are timed.
    pub(super) fn total(
        &mut self,
        (queue, limits): (&Queue, &Limits),
        mut grid: Grid,
        log: Option<Ticket<'_>>,
        totals: &mut [Value],
    ) -> Result<Vec<Timed>> {
        let Self { device, backend: OpenCl { target, .. }, types, finish, partials, head } = self;
        let (partials, _) = partials.as_ref().expect("the launch was prepared");
        let (mut timed, mut reports_log) = (Vec::new(), target.last_group_finishes(&grid));
        while grid.group_count() > 1 && !target.last_group_finishes(&grid) {
            let count = grid.group_count();
            (grid, reports_log) = (target.schedule.finishing_grid(limits, count), true);
            finish.set_buffer(0, Some(partials))?;
            finish.set_buffer(1, log.map(|log| super::mem(log.memory)))?;
            // SAFETY: the third argument is a `uint`.
            unsafe { finish.set_value(2, &(count as u32).to_le_bytes()) }?;
            // SAFETY: it reads the `count` partial results that have just been left, and a log's header.
            timed.extend(device.with_room(|| unsafe { finish.enqueue(queue, &grid) })?);
        }
        queue.read(partials, 0, head.as_flattened_mut())?;
        if let Some(log) = log {
            log.is_empty.set(reports_log && head[LOG_REPORT] == [0; 8]);
        }
        assert_eq!(totals.len(), types.len(), "one total for each reduction");
        let words = head[PARTIALS..].iter().copied().map(u64::from_le_bytes);
        for (total, value) in totals.iter_mut().zip(record::values(types.iter().copied(), words)) {
            *total = value;
        }
        Ok(timed)
    }
}
