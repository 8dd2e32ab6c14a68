//! Waiting for queues, on the host or on another queue.

use super::{Device, Queue, Stream, current_device};
use crate::error::Result;
use std::time::{Duration, Instant};

/// Waits until the current device has finished the work on `queue`, and prints what this thread's
/// loops on it have printed.
///
/// No result depends on a wait: it is for timing, for output, and for hearing of faults.
///
/// ```
/// let mut u = acc::enter_data_create(vec![0; 100])?;
/// acc::parallel_loop!(async(1), for i in 0..100 { u[i] = i; })?;
/// acc::wait(1)?;
/// # acc::Result::Ok(())
/// ```
///
/// # Panics
///
/// With the first fault of this thread's loops on `queue` or on no queue, or else with one that a
/// thread that has exited left on `queue`.
pub fn wait(queue: impl Into<Queue>) -> Result<()> {
    current_device()?.wait(Some(queue.into()), Stream::MAIN)
}

/// Waits until the current device has finished everything queued on it, and prints what this
/// thread's loops have printed.
///
/// ```
/// let mut u = acc::enter_data_copyin(vec![1.0; 100])?;
/// let started = std::time::Instant::now();
/// acc::parallel_loop!(for x in u.iter_mut() { *x *= 2.0; })?; // may return at once
/// acc::wait_all()?;
/// println!("{:?}", started.elapsed());
/// # acc::Result::Ok(())
/// ```
///
/// # Panics
///
/// With the first fault of this thread's loops, or else with one left by a thread that has exited.
pub fn wait_all() -> Result<()> {
    current_device()?.wait(None, Stream::MAIN)
}

/// Makes later work on `waiter` start after the work that is on `queue` now. The host goes on,
/// unless `waiter` is [`Queue::SYNC`].
///
/// ```
/// acc::wait_async(1, 2)?; // OpenACC's `wait(1) async(2)`
/// # acc::Result::Ok(())
/// ```
pub fn wait_async(queue: impl Into<Queue>, waiter: impl Into<Queue>) -> Result<()> {
    let device = current_device()?;
    device.wait(Some(queue.into()), device.stream(waiter.into()))
}

/// As [`wait_async`], for the work that is on any queue now.
///
/// ```
/// acc::wait_all_async(2)?; // OpenACC's `wait async(2)`
/// # acc::Result::Ok(())
/// ```
pub fn wait_all_async(waiter: impl Into<Queue>) -> Result<()> {
    let device = current_device()?;
    device.wait(None, device.stream(waiter.into()))
}

/// Waits until one of `queues` has finished, and gives its position among them. That is `None` only
/// if there are no queues. An idle queue counts as finished.
///
/// ```
/// let mut busy = vec![1, 2, 3];
/// while let Some(position) = acc::wait_any(&busy)? {
///     println!("queue {} has finished", busy.swap_remove(position));
/// }
/// # acc::Result::Ok(())
/// ```
///
/// # Panics
///
/// As [`wait`] for that queue does.
pub fn wait_any(queues: impl IntoIterator<Item: Into<Queue>>) -> Result<Option<usize>> {
    let queues: Vec<Queue> = queues.into_iter().map(Into::into).collect();
    let (device, started) = (current_device()?, Instant::now());
    while !queues.is_empty() {
        if let Some(position) = queues.iter().position(|&q| device.is_idle(device.stream(q))) {
            return device.wait(Some(queues[position]), Stream::MAIN).map(|()| Some(position));
        }
        // OpenCL waits only for all of some events. These pauses add at most a sixteenth.
        std::thread::sleep((started.elapsed() / 16).min(Duration::from_millis(1)));
    }
    Ok(None)
}

/// Whether the current device has finished the work on `queue`. It neither waits nor panics: work
/// that failed has finished, and [`wait`] tells of it.
///
/// ```
/// while !acc::async_test(1) {
///     std::thread::yield_now();
/// }
/// ```
pub fn async_test(queue: impl Into<Queue>) -> bool {
    current_device().map_or(true, |device| device.is_idle(device.stream(queue.into())))
}

/// Whether [`async_test`] is true of every queue.
///
/// ```
/// acc::wait_all()?;
/// assert!(acc::async_test_all());
/// # acc::Result::Ok(())
/// ```
pub fn async_test_all() -> bool {
    current_device().map_or(true, |device| {
        device.is_host() || device.streams().all(|stream| device.is_idle(stream))
    })
}

impl Device {
    /// Makes `waiter` wait for `queue`, or for all. For the main stream it is the host that waits,
    /// and faults are raised.
    pub(super) fn wait(&self, queue: Option<Queue>, waiter: Stream) -> Result<()> {
        if self.is_host() {
            return Ok(());
        }
        let _lease = self.lease();
        let only = queue.map(|queue| self.stream(queue));
        let is_awaited = |stream| only.is_none_or(|only| only == stream);
        let mut awaited = self.streams().filter(|&stream| is_awaited(stream));
        if waiter != Stream::MAIN {
            for stream in awaited.filter(|&stream| stream != waiter) {
                if let Some(signal) = self.backend().signal(stream)? {
                    self.backend().follow(waiter, &*signal)?;
                }
            }
            return Ok(());
        }
        // Reading a log waits for its stream, so this order saves a trip to the device.
        let fault = self.look_at_awaited(is_awaited);
        let finished = awaited.try_for_each(|stream| self.backend().finish(stream));
        if let Some(fault) = fault? {
            fault.raise()
        }
        finished
    }

    /// Does the `wait` clause of something that is to run on `queue`, and gives its stream.
    pub(crate) fn after(&self, awaited: &[Option<Queue>], queue: Queue) -> Result<Stream> {
        let stream = self.stream(queue);
        awaited.iter().try_for_each(|&other| self.wait(other, stream)).map(|()| stream)
    }

    /// Waits for every command so far, and raises nothing.
    pub(super) fn finish(&self) -> Result<()> {
        self.streams().try_for_each(|stream| self.backend().finish(stream))
    }

    /// Those that may have work.
    fn streams(&self) -> impl Iterator<Item = Stream> {
        Stream::among(self.backend().used_streams())
    }

    /// Work with no `async` counts as finished, as it is in OpenACC.
    fn is_idle(&self, stream: Stream) -> bool {
        let _lease = self.lease();
        let last = || self.backend().signal(stream).ok().flatten();
        self.is_host() || stream == Stream::MAIN || !last().is_some_and(|last| last.is_pending())
    }
}
