//! Chooses the grid and the local memory of a launch whose kernel stages what `cache` names.

use super::compiler::Function;
use crate::device::Launch;
use crate::error::Result;
use crate::kernel::cache::{Fit, Given, Plan};
use crate::kernel::emit::Target;
use crate::kernel::layout::Form;
use crate::kernel::schedule::{Grid, Limits, Work};
use crate::kernel::team::Shape;

/// A driver may align each local argument, and does not say by how much.
const SLACK: u64 = 512;

pub(super) struct Staging {
    plan: Plan,
    /// The local memory that no variant takes by itself.
    room: u64,
}

impl Staging {
    pub(super) fn new<'a>(
        plan: Plan,
        target: &Target,
        mut variants: impl Iterator<Item = &'a Function>,
    ) -> Result<Self> {
        let taken =
            variants.try_fold(0, |most, each| each.local_bytes().map(|own| own.max(most)))?;
        Ok(Self { plan, room: target.teams.local_bytes.saturating_sub(taken + SLACK) })
    }

    pub(super) fn arrange(
        &self,
        limits: &Limits,
        work: Work<'_>,
        launch: &Launch<'_>,
        teams: Option<&Shape>,
        fit: &mut Fit,
    ) -> Grid {
        let (grid, tile, teams, room) = match teams {
            Some(shape) => {
                let mut grid = shape.grid(limits, work, launch.workers);
                grid.groups[0] = grid.groups[0].min(self.plan.most_groups(limits));
                (grid, [1, 1], grid.lanes[2], self.room.saturating_sub(shape.local_bytes(&grid)))
            }
            None => {
                let (grid, tile) = self.plan.grid(limits, work, launch.tile);
                (grid, tile, 1, self.room)
            }
        };
        let member_len = |sequence: usize, axis: usize| {
            let axis = launch.sequences[sequence]?.1.axes[axis];
            (axis.form != Form::Ragged).then_some(axis.len)
        };
        let given = Given {
            arguments: launch.arguments,
            footprints: launch.footprints,
            member_len: &member_len,
            tile,
            lanes: grid.lanes[0] * grid.lanes[1],
            room: room / teams,
        };
        *fit = self.plan.fit(given);
        grid
    }
}
