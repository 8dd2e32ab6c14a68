//! Holds a queue up for as long as a test likes, so that overlap and order show without a clock.

use crate::support::{is_oclgrind, is_opencl, isolated, on_each_device};
use acc::Queue;
use acc::opencl::opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};

#[derive(Default)]
pub struct Gate {
    holds: bool,
    event: Option<Event>,
}

impl Gate {
    /// Nothing that is put on `queue` from now on starts until `open`.
    pub fn close(&mut self, queue: impl Into<Queue>) {
        if self.holds {
            let barrier = acc::host_data_async(&[0_u8; 0], queue, |queue, _| {
                let event = Event::new(create_user_event(queue.context().unwrap()).unwrap());
                // SAFETY: the event is live.
                unsafe { queue.enqueue_barrier_with_wait_list(&[event.get()]) }.unwrap();
                event
            });
            self.event = Some(barrier.unwrap());
        }
    }

    pub fn open(&mut self) {
        if let Some(event) = self.event.take() {
            set_user_event_status(event.get(), CL_COMPLETE).unwrap();
        }
    }

    pub fn is_closed(&self) -> bool {
        self.event.is_some()
    }

    #[track_caller]
    pub fn assert_holds_up(&self, queue: impl Into<Queue>) {
        assert!(!(self.is_closed() && acc::async_test(queue)), "the queue did not wait");
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.open();
    }
}

/// Runs `test` on each device with a gate that does nothing, which builds its kernels. Where queues
/// run by themselves it runs again with one that works: a test that waits for too much never ends.
/// It has a process of its own, since queues are shared.
#[track_caller]
pub fn gated(test: impl Fn(&mut Gate)) {
    isolated(&[], || on_each_device(|| with_gates(&test)));
}

/// As [`gated`], in this process and on the current device.
pub fn with_gates(test: impl Fn(&mut Gate)) {
    test(&mut Gate { holds: false, event: None });
    let device = acc::current_device().unwrap();
    // Oclgrind runs a command on the thread that queues it.
    if is_opencl(&device) && !is_oclgrind() {
        test(&mut Gate { holds: true, event: None });
    }
}
