//! Data that is absent, but whose memory is mapped as another type. Its values must not be stale.

use super::Seq;
use super::present;
use super::report;
use crate::error::Result;

/// Refuses the host's values of `seq` if a device has newer ones. It tells whether one could have.
///
/// # Safety
///
/// `seq` is live.
pub(super) unsafe fn refuse_stale(seq: Seq, subject: impl Fn() -> String) -> Result<bool> {
    let mut is_held = false;
    for mapping in present::writable_near(seq) {
        let placement = mapping.placement();
        let Some(part) = placement.retyped(seq) else { continue };
        is_held = true;
        // SAFETY: the caller's.
        if mapping.has_stores() && !unsafe { placement.agrees_on(&part, seq) }? {
            return Err(report::stale_as_another_type(&subject(), &mapping));
        }
    }
    Ok(is_held)
}
