//! Faults and prints that nobody waited for.

use super::{has_queues, use_first_device};
use crate::support::{assert_has, first_device, has_memory, isolated};
use acc::{Queue, Resident};
use std::panic::{AssertUnwindSafe, catch_unwind};

const LINE: &str = "observe/exit.rs:16";
const MESSAGE: &str = "index out of bounds: the len is 3 but the index is 7";

/// Prints, and faults if `at` is 3 or more. The host does both at once.
fn fetch(y: &mut Resident<Vec<usize>>, at: usize, queue: Queue) {
    let launch = || {
        acc::parallel_loop!(async(queue), for i in 0..1 {
            println!("fetching {at}");
            y[i] = [1, 2, 3][at + y[i] / 4];
        })
    };
    if let Ok(result) = catch_unwind(AssertUnwindSafe(launch)) {
        result.unwrap();
    }
}

fn leave(at: usize, queue: impl Into<Queue>) {
    use_first_device();
    let mut y = acc::enter_data_copyin(vec![0]).unwrap();
    fetch(&mut y, at, queue.into());
    std::mem::forget(y);
}

#[test]
fn a_fault_that_nobody_waited_for_is_printed_once() {
    let (stdout, stderr) = isolated(&[], || {
        leave(1, 5);
        std::thread::spawn(|| leave(7, Queue::SYNC)).join().unwrap();
        // The exiting thread may hold this.
        std::mem::forget(std::io::stdout().lock());
    });
    assert_has(&stdout, &["fetching 1\n", "fetching 7\n"]);
    assert_has(&stderr, &[LINE]);
    assert_eq!(stderr.matches(MESSAGE).count(), 1, "{stderr}");
    assert!(stderr.contains("nothing waited") || !has_queues(), "{stderr}");
    assert!(!stderr.contains("nothing waited") || has_memory(&first_device()), "{stderr}");
}

#[test]
fn a_fault_that_was_raised_is_not_printed_again() {
    let (_, stderr) = isolated(&[], || {
        leave(7, 5);
        _ = catch_unwind(acc::wait_all);
    });
    assert!(stderr.matches(MESSAGE).count() == 1 && !stderr.contains("nothing waited"), "{stderr}");
}

#[test]
#[ignore = "run by `a_return_from_main_is_an_exit_too`"]
fn leaves_a_fault_and_returns() {
    leave(7, Queue::SYNC);
}

#[test]
fn a_return_from_main_is_an_exit_too() {
    acc::devices();
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["observe::exit::leaves_a_fault_and_returns", "--exact", "--ignored", "--nocapture"])
        .env("ACC_PROFILE", "1")
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    assert_has(&stderr, &[MESSAGE, LINE, "acc: profile of"]);
}

#[test]
fn an_exit_does_not_wait_for_threads_that_go_on() {
    let (_, stderr) = isolated(&[("ACC_PROFILE", "1")], || {
        let (sender, started) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            leave(7, 1);
            acc::set_device(&acc::Device::host());
            loop {
                super::add(&mut [0.0], &[1.0], Queue::SYNC);
                _ = sender.send(());
            }
        });
        started.recv().unwrap();
    });
    assert_has(&stderr, &[MESSAGE, super::ADD_LINE]);
}

#[test]
fn an_exit_leaves_a_queue_that_never_finishes() {
    let (stdout, stderr) = isolated(&[("ACC_PROFILE", "1")], || {
        leave(1, 1);
        crate::queues::gate::with_gates(|gate| {
            gate.close(1);
            if gate.is_closed() {
                leave(1, 1);
                println!("held");
                std::mem::forget(std::mem::take(gate));
            }
        });
    });
    assert_eq!(stderr.contains("still busy"), stdout.contains("held"), "{stderr}");
    assert_has(&stderr, &["acc: profile of"]);
}
