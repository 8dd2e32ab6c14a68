//! Gives each variant of a kernel its own IR.

use super::{Context, Signature, entry, frame};
use crate::error::Result;
use crate::kernel::ir::{CheckSet, Kernel};
use crate::kernel::passes::{Setting, optimise};
use crate::kernel::schedule::Schedule;
use crate::kernel::schedule::crowding::is_crowded;

/// Adds a variant to `text` for each set in `omitted`. The last of several is only a fallback, and
/// is not worth the time that the passes' code takes to compile. Nor is a kernel that stages
/// rewritten, since its launches fit their windows to the loads of the original.
pub(super) fn write_all(
    context: &Context<'_>,
    omitted: &[&CheckSet],
    text: &mut String,
) -> Result<Vec<Signature>> {
    let is_final = context.staging.is_some() || context.original.options.jammed.is_some();
    let optimised = if is_final { 0 } else { omitted.len().max(2) - 1 };
    let write = |(variant, &omitted)| {
        let setting = Setting { omitted, forms: context.forms, schedule: context.target.schedule };
        let kernel = (variant < optimised).then(|| optimise(context.original, setting));
        let own = kernel.as_ref().and_then(|kernel| context.for_rewritten(kernel));
        let own = own.as_ref().unwrap_or(context);
        let is_crowded = setting.schedule == Schedule::Lanes && is_crowded(own.kernel, own.forms);
        Ok(Signature { is_crowded, ..entry::write(own, variant, omitted, text)? })
    };
    omitted.iter().enumerate().map(write).collect()
}

impl<'a> Context<'a> {
    fn for_rewritten(&self, kernel: &'a Kernel) -> Option<Self> {
        let teams = match &self.teams {
            Some(teams) => Some(teams.for_rewritten(kernel)?),
            None => None,
        };
        let (homes, scratch) = (frame::homes(kernel), self.scratch.clone());
        Some(Self { kernel, homes, teams, staging: None, scratch, ..*self })
    }
}
