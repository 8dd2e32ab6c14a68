//! Tells whether a look-up would still give what it gave before.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

static CHANGES: AtomicU64 = AtomicU64::new(1);

/// Not 0, and the same until a mapping on any device begins, ends or becomes writable.
///
/// It is read before the look-ups that it is kept with, and a change advances it afterwards. So a
/// thread that has borrowed some data sees a new one after any change made under an earlier borrow.
#[inline]
pub(crate) fn generation() -> u64 {
    CHANGES.load(Acquire)
}

pub(super) fn advance() {
    CHANGES.fetch_add(1, Release);
}
