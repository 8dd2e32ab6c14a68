//! The programs in which a GPU's work-item takes a tile of iterations, and the choice among them.

use super::{Device, DeviceKind, Launch, Program};
use crate::kernel::ir::{Arguments, CheckSet, Kernel};
use crate::kernel::layout::Form;
use crate::kernel::order::Order;
use crate::kernel::passes::jam::{self, Factors, Plan};
use smallvec::SmallVec;
use std::sync::OnceLock;

pub(super) struct Jams {
    plan: Plan,
    forms: Vec<Vec<Form>>,
    /// For each of the plan's tiles, once a launch has chosen it.
    made: Vec<OnceLock<Jammed>>,
}

/// The program for one tile.
pub(super) struct Jammed {
    pub(super) program: Program,
    tile: Factors,
    order: Order,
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
        let made = plan.tiles.iter().map(|_| OnceLock::new()).collect();
        Some(Self { plan, forms: forms.to_vec(), made })
    }

    /// The choice decides the order of a reduction, so it depends on the launch and the device alone.
    /// A launch that asks for sizes gets just those.
    pub(super) fn choose(&self, device: &Device, launch: &Launch<'_>) -> Option<&Jammed> {
        let is_free = launch.gangs.or(launch.vector_length).is_none();
        if !is_free || !launch.proved.allows(&self.plan.omitted) {
            return None;
        }
        let chosen = self.plan.choose(launch.arguments.trips, device.0.info.cores.into())?;
        Some(self.made[chosen].get_or_init(|| {
            let tile = self.plan.tiles[chosen];
            let kernel = Box::leak(Box::new(self.plan.kernel(tile)));
            let iterations = tile[0].copies * tile[1].copies;
            tracing::debug!(target: "acc", line = %kernel.line, iterations, "a work-item takes a tile through its inner loops");
            let program = device.unbuilt(kernel, &self.forms, &CheckSet::default());
            Jammed { program: program.numbered(), tile, order: Order::of(kernel, &self.forms) }
        }))
    }
}

impl Jammed {
    /// Calls `run` with what `launch` is to this program.
    pub(super) fn with<R>(&self, launch: &Launch<'_>, run: impl FnOnce(&Launch<'_>) -> R) -> R {
        let mut trips = SmallVec::<[_; 4]>::from_slice(launch.arguments.trips);
        let mut params = SmallVec::<[_; 36]>::from_slice(launch.arguments.params);
        params.extend(jam::divide(self.tile, &mut trips));
        let arguments = Arguments { params: &params, trips: &trips, ..launch.arguments };
        let tile = jam::group(&self.order.arrange(&trips));
        run(&Launch { arguments, proved: &CheckSet::default(), tile, ..*launch })
    }
}
