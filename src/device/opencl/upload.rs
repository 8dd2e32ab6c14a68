//! Writes to a device. A small one goes from a copy, so that it need not wait its turn.

use super::driver::Mem;
use super::event::Event;
use super::queue::Queue;
use crate::device::backend::{SMALL_WRITE, Signal};
use crate::error::Result;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

/// With this many in flight, the next waits for the oldest.
const MOST_PENDING: usize = 1024;

/// Asking after a write that has not run takes half as long as making it, so it waits for this many.
const WORTH_ASKING: usize = 64;

/// The small writes that may not have run yet, oldest first.
#[derive(Default)]
pub(super) struct Uploads(Mutex<VecDeque<PendingWrite>>);

impl Uploads {
    pub(super) fn write(&self, queue: &Queue, to: &Mem, offset: usize, bytes: &[u8]) -> Result<()> {
        if bytes.len() > SMALL_WRITE {
            return queue.write(to, offset, bytes);
        }
        let bytes = bytes.to_vec();
        // SAFETY: the `PendingWrite` frees `bytes` only once the command is over.
        let event = unsafe { queue.start_write(to, offset, &bytes[..]) }?;
        let mut pending = self.0.lock();
        pending.push_back(PendingWrite { event, bytes });
        if pending.len() < WORTH_ASKING {
            return Ok(());
        }
        loop {
            let full = pending.len() > MOST_PENDING;
            match pending.pop_front_if(|oldest| full || oldest.event.is_done()) {
                Some(oldest) => oldest.event.wait()?,
                None => return Ok(()),
            }
        }
    }
}

/// A queued write, and the bytes that it will read.
struct PendingWrite {
    event: Arc<Event>,
    bytes: Vec<u8>,
}

impl Drop for PendingWrite {
    fn drop(&mut self) {
        if self.event.wait().is_err() && !self.event.is_done() {
            std::mem::take(&mut self.bytes).leak();
        }
    }
}
