//! The programs in which a GPU's work-item takes a tile of iterations, and the choice among them.

use super::{Device, DeviceKind, Launch, Program};
use crate::error::Result;
use crate::kernel::ir::{Arguments, CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::passes::jam::{Plan, Tiled, Tiling};
use crate::kernel::scalar::Value;
use crate::kernel::schedule::order::Order;
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::OnceLock;

pub(super) struct Jams {
    plan: Plan,
    forms: Vec<Vec<Form>>,
    /// For each of the plan's tilings, once a launch has chosen it.
    made: Vec<OnceLock<Jammed>>,
}

/// The program for one tiling.
pub(super) struct Jammed {
    pub(super) program: Program,
    tiling: Tiling,
    order: Order,
    fenced: Vec<usize>,
}

impl Device {
    /// Whether neighbouring work-items run in step, as on a GPU.
    pub(crate) fn has_lanes(&self) -> bool {
        matches!(self.kind(), DeviceKind::Gpu | DeviceKind::Accelerator)
    }
}

impl Jams {
    /// `None` unless some launch might gain.
    pub(super) fn of(device: &Device, kernel: &Kernel, forms: &[Vec<Form>]) -> Option<Self> {
        let plan = device.has_lanes().then(|| Plan::of(kernel, forms))??;
        let made = plan.tilings.iter().map(|_| OnceLock::new()).collect();
        Some(Self { plan, forms: forms.to_vec(), made })
    }

    /// The choice decides the order of a reduction, so it depends on the launch and the device alone.
    /// A launch that asks for sizes gets just those.
    pub(super) fn choose(&self, device: &Device, launch: &Launch<'_>) -> Result<Option<&Jammed>> {
        let is_free = launch.gangs.or(launch.vector_length).is_none();
        if !is_free || !launch.proved.allows(&self.plan.omitted) {
            return Ok(None);
        }
        let (trips, units) = (launch.arguments.trips, device.0.info.cores.into());
        for nth in self.plan.suitable(trips, launch.proved.work(), units) {
            let jammed = self.made[nth].get_or_init(|| self.make(device, self.plan.tilings[nth]));
            if jammed.program.build()? >= jammed.tiling.lanes() {
                return Ok(Some(jammed));
            }
        }
        Ok(None)
    }

    fn make(&self, device: &Device, tiling: Tiling) -> Jammed {
        let Tiled { kernel, fenced } = self.plan.tiled(tiling);
        let (kernel, iterations, staged) =
            (Box::leak(Box::new(kernel)), tiling.copies(), tiling.stages());
        tracing::debug!(target: "acc", line = %kernel.line, iterations, staged, "iterations share the loads of their inner loops");
        let program = device.unbuilt(kernel, &self.forms, &CheckSet::default()).numbered();
        Jammed { program, tiling, order: self.plan.order.clone(), fenced }
    }
}

impl Jammed {
    /// Calls `run` with what `launch` is to this program.
    pub(super) fn with<R>(&self, launch: &Launch<'_>, run: impl FnOnce(&Launch<'_>) -> R) -> R {
        let mut trips = self.order.arrange(launch.arguments.trips);
        let mut params = SmallVec::<[Value; 48]>::from_slice(launch.arguments.params);
        for &sequence in &self.fenced {
            let touched = |_| launch.footprints[sequence].touched.clone();
            let Range { start, end } = launch.sequences[sequence].map_or(0..0, touched);
            params.extend([start, end.saturating_sub(start)].map(Value::from));
        }
        params.extend(self.tiling.divide(&mut trips));
        let arguments = Arguments { params: &params, trips: &trips, ..launch.arguments };
        let tile = self.tiling.group(&trips);
        run(&Launch { arguments, proved: &CheckSet::default(), tile, ..*launch })
    }
}
