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

    /// The grid of a kernel without teams, in which a whole group has one set of windows.
    pub(super) fn of_lanes(
        &self,
        limits: &Limits,
        work: Work<'_>,
        launch: &Launch<'_>,
        fit: &mut Fit,
    ) -> Grid {
        let (grid, tile) = self.plan.grid(limits, work, launch.tile);
        *fit = self.fit(launch, &grid, tile, self.room);
        grid
    }

    /// Adapts a grid of teams, in which each gang has its own windows.
    pub(super) fn of_teams(
        &self,
        limits: &Limits,
        mut grid: Grid,
        teams: &Shape,
        launch: &Launch<'_>,
        fit: &mut Fit,
    ) -> Grid {
        grid.groups[0] = grid.groups[0].min(self.plan.most_groups(limits));
        let room = self.room.saturating_sub(teams.local_bytes(&grid));
        *fit = self.fit(launch, &grid, [1, 1], room / grid.lanes[2]);
        grid
    }

    fn fit(&self, launch: &Launch<'_>, grid: &Grid, tile: [u64; 2], room: u64) -> Fit {
        let member_len = |sequence: usize, axis: usize| {
            let axis = launch.sequences[sequence]?.1.axes[axis];
            (axis.form != Form::Ragged).then_some(axis.len)
        };
        let (Launch { arguments, footprints, .. }, lanes) =
            (*launch, grid.lanes[0] * grid.lanes[1]);
        self.plan.fit(Given { arguments, footprints, member_len: &member_len, tile, lanes, room })
    }
}
