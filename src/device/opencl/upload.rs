//! Writes to a device. A small one goes from a copy, so that it need not wait its turn.

use super::driver::{Mem, PendingWrite, Queue};
use crate::error::Result;
use parking_lot::Mutex;
use std::collections::VecDeque;

/// Copying this much takes about as long as one wait for an idle device.
const SMALL: usize = 64 << 10;

/// With this many in flight, the next waits for the oldest.
const MOST_PENDING: usize = 1024;

/// The small writes that may not have run yet, oldest first.
#[derive(Default)]
pub(super) struct Uploads(Mutex<VecDeque<PendingWrite>>);

impl Uploads {
    pub(super) fn write(&self, queue: &Queue, to: &Mem, offset: usize, bytes: &[u8]) -> Result<()> {
        if bytes.len() > SMALL {
            return queue.write(to, offset, bytes);
        }
        let write = queue.start_write(to, offset, bytes.to_vec())?;
        let mut pending = self.0.lock();
        pending.push_back(write);
        loop {
            let full = pending.len() > MOST_PENDING;
            match pending.pop_front_if(|oldest| full || oldest.is_over()) {
                Some(oldest) => oldest.wait()?,
                None => return Ok(()),
            }
        }
    }
}
