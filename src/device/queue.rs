//! The names of queues, and the streams that they stand for.

use super::{Device, Stream};
use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// How many streams the numbered queues share, and how many those of pools. It is a prime, so that
/// 16, 32 and 48, or 100, 200 and 300, keep apart.
const SHARED: usize = 31;

/// The name of an activity queue. Work on one queue runs in order, and different queues overlap.
///
/// Every integer names a queue, the same one whatever its type, and a [`QueuePool`] has queues that
/// no integer names. A name holds on every thread, and each device has its own queue of that name.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0; 100])?;
/// let q = acc::Queue::from(7);
/// acc::parallel_loop!(async(q), for i in 0..100 { u[i] = i; })?;
/// acc::wait(7_u8)?;
/// assert!(acc::async_test(q));
/// # acc::Result::Ok(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Queue(Name);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Sync,
    Default,
    Numbered(i128),
    Pooled(u64),
}

impl Queue {
    /// No queue: `async(Queue::SYNC)` is the same as no `async`. OpenACC's `acc_async_sync`.
    pub const SYNC: Self = Self(Name::Sync);

    /// What a bare `async` means until [`set_default_async`] is called.
    pub const DEFAULT: Self = Self(Name::Default);

    /// As the trace and the notifications name it.
    pub(super) fn title(self) -> String {
        match self.0 {
            Name::Sync => "main queue".to_owned(),
            Name::Default => "default queue".to_owned(),
            Name::Numbered(number) => format!("queue {number}"),
            Name::Pooled(serial) => format!("pooled queue {serial}"),
        }
    }
}

impl Device {
    /// The host does all of its work at once, so it has only the main stream.
    pub(crate) fn stream(&self, queue: Queue) -> Stream {
        Stream::new(match queue.0 {
            _ if self.is_host() => 0,
            Name::Sync => 0,
            Name::Default => 1,
            Name::Numbered(number) => 2 + number.rem_euclid(SHARED as i128) as usize,
            Name::Pooled(serial) => 2 + SHARED + serial as usize % SHARED,
        })
        .named(queue)
    }
}

macro_rules! numbered {
    ($($integer:ty)*) => {$(
        impl From<$integer> for Queue {
            fn from(number: $integer) -> Self {
                Self(Name::Numbered(number as i128))
            }
        }
    )*};
}

numbered!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl<Q: Copy + Into<Queue>> From<&Q> for Queue {
    fn from(queue: &Q) -> Self {
        (*queue).into()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Name::Sync => f.write_str("Queue::SYNC"),
            Name::Default => f.write_str("Queue::DEFAULT"),
            Name::Numbered(number) => write!(f, "Queue({number})"),
            Name::Pooled(serial) => write!(f, "Queue(pooled {serial})"),
        }
    }
}

thread_local! {
    static DEFAULT: Cell<Queue> = const { Cell::new(Queue::DEFAULT) };
}

/// The queue that a bare `async` means on this thread.
///
/// ```
/// assert_eq!(acc::get_default_async(), acc::Queue::DEFAULT);
/// ```
pub fn get_default_async() -> Queue {
    DEFAULT.get()
}

/// Sets the queue that a bare `async` means on this thread.
///
/// ```
/// acc::set_default_async(3);
/// assert_eq!(acc::get_default_async(), acc::Queue::from(3));
/// acc::set_default_async(acc::Queue::DEFAULT);
/// ```
pub fn set_default_async(queue: impl Into<Queue>) {
    DEFAULT.set(queue.into());
}

/// Queues of its own, which it hands out in turn. Threads may share one.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0.0; 4000])?;
/// let pool = acc::QueuePool::new(3);
/// for chunk in u.chunks_mut(500) {
///     acc::update_device_async(chunk, pool.next())?;
///     acc::parallel_loop!(async(pool.current()), for x in chunk.iter_mut() { *x += 1.0; })?;
/// }
/// assert_eq!(u.exit_copyout()?, [1.0; 4000]);
/// # acc::Result::Ok(())
/// ```
#[derive(Debug)]
pub struct QueuePool {
    queues: Vec<Queue>,
    turn: AtomicUsize,
}

impl QueuePool {
    /// A pool of `count` queues. It opens no device.
    ///
    /// # Panics
    ///
    /// If `count` is 0.
    #[track_caller]
    pub fn new(count: usize) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        assert!(count > 0, "a `QueuePool` needs at least one queue");
        let first = SERIAL.fetch_add(count as u64, Relaxed);
        let queues = (first..).take(count).map(|serial| Queue(Name::Pooled(serial))).collect();
        Self { queues, turn: AtomicUsize::new(0) }
    }

    /// Moves on to the next queue, going round after the last, and gives it.
    pub fn next(&self) -> Queue {
        self.at(self.turn.fetch_add(1, Relaxed) + 1)
    }

    /// The queue that [`next`](Self::next) gave last, or before that the first of the pool.
    pub fn current(&self) -> Queue {
        self.at(self.turn.load(Relaxed))
    }

    /// All of its queues, as for [`wait_any`](crate::wait_any).
    pub fn queues(&self) -> &[Queue] {
        &self.queues
    }

    fn at(&self, turn: usize) -> Queue {
        self.queues[turn % self.queues.len()]
    }
}
