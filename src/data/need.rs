//! What a loop needs of a sequence, and the look-up of that.

use super::Seq;
use super::present::{self, ColumnSet, Hit, Intent, Mapping};
use super::report::{self, subject};
use crate::device::Device;
use crate::error::{Line, Result};
use std::ops::Range;

/// What a loop does with one sequence.
#[derive(Debug)]
pub(crate) struct Need<'a> {
    pub(crate) seq: Seq,
    pub(crate) name: &'a str,
    /// Nothing is needed if this is empty.
    pub(crate) touched: Range<usize>,
    pub(crate) written: bool,
    pub(crate) stored: ColumnSet,
    /// Every scalar in `touched` is stored to, and none is loaded.
    pub(crate) overwritten: bool,
    /// Under `default(present)`.
    pub(crate) must_be_present: bool,
}

impl Need<'_> {
    pub(super) fn part(&self) -> Seq {
        self.seq.slice(self.touched.clone())
    }

    pub(super) fn is_only_stored(&self) -> bool {
        self.written && self.overwritten
    }

    /// Whether the host could have changed members of it since `mapping` last saw them.
    pub(super) fn may_have_swaps(&self, mapping: &Mapping) -> bool {
        self.seq.element.is_deep && !mapping.is_frozen()
    }

    #[inline(always)]
    pub(super) fn find(&self, device: &Device) -> Result<Option<Hit>> {
        if self.touched.is_empty() || self.seq.is_void() {
            return Ok(None);
        }
        let intent = match (self.written, self.must_be_present) {
            (true, _) => Intent::Write,
            (false, true) => Intent::Require,
            (false, false) => Intent::Read,
        };
        let hit = present::find(device, self.part(), intent)
            .map_err(|conflict| report::conflict(&subject(self.name, ""), device, conflict))?;
        if hit.is_none() && self.must_be_present {
            let help = "add it to an enclosing data region, or give this loop a data clause for it";
            return Err(report::not_present(&subject(self.name, ""), device, help));
        }
        Ok(hit)
    }
}

/// The check for a loop under `if(false)`. It finds the host's own regions too, which `bind` cannot
/// tell from those of a loop that is meant to run there.
pub(crate) fn refuse_held(needs: &[Need<'_>], line: Line) -> Result<()> {
    for need in needs.iter().filter(|need| !need.touched.is_empty() && !need.seq.is_void()) {
        if let Some(mapping) = present::find_writable(need.part()) {
            return Err(report::held_under_false_if(&subject(need.name, ""), &mapping).at(line));
        }
    }
    Ok(())
}
