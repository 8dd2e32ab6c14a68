//! The profile, the trace, the notifications, and what is told at the exit.

mod advice;
mod exit;
mod notify;
mod profile;
mod subscribers;
mod trace;

use crate::support::{first_device, is_opencl};
use acc::Queue;

/// Whether this is a parent, which has its child's output to look at.
fn is_parent() -> bool {
    !crate::support::in_child()
}

/// The first device under test, made the default: an OpenCL one, unless there is none.
fn use_first_device() {
    acc::set_device(&first_device());
}

fn has_queues() -> bool {
    is_opencl(&first_device())
}

fn add(y: &mut [f64], x: &[f64], queue: impl Into<Queue>) {
    add_on(y, x, queue.into());
}

/// The one loop of most of these tests. Its name must stay text.
fn add_on(y: &mut [f64], x: &[f64], queue: Queue) {
    acc::parallel_loop!(name("y \"+=\" x\\\n"), async(queue), for i in 0..x.len() {
        y[i] += x[i];
    })
    .unwrap();
}

const ADD_NAME: &str = "y \"+=\" x\\\n";
const ADD_LINE: &str = "observe/mod.rs:33";
