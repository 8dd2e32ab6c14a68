//! Device memory that is kept for reuse, and what happens when there is none left.

use super::backend::Memory;
use super::order::History;
use super::properties::Info;
use super::{Device, DeviceKind, Stream};
use crate::error::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::collections::VecDeque;

const MOST_IDLE_BLOCKS: usize = 256;

/// An OpenCL CPU's memory is the program's own, so less of it is kept.
const MOST_IDLE_BYTES_ON_A_CPU: u64 = 1 << 30;

/// An allocation and its size.
pub(super) struct Block {
    pub(super) memory: Box<Memory>,
    /// It outlives a buffer, so that the next one's commands come after that one's.
    pub(super) history: History,
    bytes: u64,
}

pub(super) struct Pool {
    most_idle_bytes: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The oldest is first.
    idle: VecDeque<Block>,
    idle_bytes: u64,
    used_bytes: u64,
}

impl State {
    fn release_oldest_while(&mut self, too_much: impl Fn(&Self) -> bool) {
        while too_much(self)
            && let Some(block) = self.idle.pop_front()
        {
            self.idle_bytes -= block.bytes;
        }
    }
}

impl Pool {
    pub(super) fn new(device: &Info) -> Self {
        let cap = match device.kind {
            DeviceKind::Cpu => MOST_IDLE_BYTES_ON_A_CPU,
            // A block's history must not pass to other data.
            DeviceKind::Check => 0,
            _ => u64::MAX,
        };
        Self { most_idle_bytes: cap.min(device.memory / 4), state: Mutex::default() }
    }

    /// Frees the blocks that no buffer has.
    pub(super) fn release(&self) {
        self.state.lock().release_oldest_while(|_| true);
    }

    /// Commands that use the block may still be queued: its next user's come after them.
    pub(super) fn give_back(&self, block: Block) {
        let mut state = self.state.lock();
        state.used_bytes -= block.bytes;
        if block.bytes <= self.most_idle_bytes {
            state.idle_bytes += block.bytes;
            state.idle.push_back(block);
            state.release_oldest_while(|state| {
                state.idle_bytes > self.most_idle_bytes || state.idle.len() > MOST_IDLE_BLOCKS
            });
        }
    }
}

/// Rounds up by at most an eighth, and at most 2 MiB, so that similar sizes share blocks.
fn size_class(bytes: u64) -> u64 {
    let step = (bytes.next_power_of_two() / 16).clamp(256, 2 << 20);
    bytes.max(1).next_multiple_of(step)
}

impl Device {
    /// A block of at least `wanted` bytes.
    pub(super) fn take_block(&self, wanted: u64) -> Result<Block> {
        let Info { memory, largest_buffer, .. } = self.0.info;
        if wanted > largest_buffer {
            let what = format!(
                "{wanted} bytes do not fit the largest buffer of {self}, which is {largest_buffer} bytes"
            );
            return Err(Error::new(ErrorKind::OutOfMemory, what)
                .help("split the array, or work on one part of it at a time"));
        }
        let bytes = size_class(wanted).min(largest_buffer);

        let mut state = self.0.pool.state.lock();
        // A block that another queue is using would tie the two together, so it is the last resort.
        let stream = Stream::current();
        let is_full = state.used_bytes + state.idle_bytes + bytes > memory;
        let is_free = |block: &mut Block| block.bytes == bytes && block.history.is_free_for(stream);
        let alike = (state.idle.iter_mut().rposition(is_free))
            .or_else(|| state.idle.iter().position(|block| is_full && block.bytes == bytes));
        if let Some(block) = alike.and_then(|position| state.idle.remove(position)) {
            state.idle_bytes -= bytes;
            state.used_bytes += bytes;
            return Ok(block);
        }
        // Drivers promise more than they have and fail later, or are killed, so count it here.
        let used = state.used_bytes;
        let no_room = |cause: String| {
            let what = format!(
                "{self} has no room for {wanted} bytes: {used} of its {memory} bytes are in use{cause}"
            );
            Error::new(ErrorKind::OutOfMemory, what).help("keep less data on the device at once")
        };
        if used + bytes > memory {
            return Err(no_room(String::new()));
        }
        state.used_bytes += bytes;
        state.release_oldest_while(|state| state.used_bytes + state.idle_bytes > memory);
        drop(state);

        match self.with_room(|| self.backend().alloc(bytes as usize)) {
            Ok(memory) => Ok(Block { memory, history: History::new(stream), bytes }),
            Err(error) => {
                self.0.pool.state.lock().used_bytes -= bytes;
                match error.kind() {
                    ErrorKind::OutOfMemory => Err(no_room(format!(", and {error}"))),
                    _ => Err(error),
                }
            }
        }
    }

    /// Runs one command, and if memory runs out, once more with the pool emptied. NVIDIA allocates
    /// a buffer at its first use, so any command can run out.
    #[inline]
    pub(super) fn with_room<T>(&self, mut command: impl FnMut() -> Result<T>) -> Result<T> {
        match command() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.make_room().and_then(|()| command())
            }
            result => result,
        }
    }

    #[cold]
    fn make_room(&self) -> Result<()> {
        self.0.pool.release();
        // Memory is only freed when the commands that use it have run.
        self.finish()?;
        self.0.staging.release();
        Ok(())
    }
}
