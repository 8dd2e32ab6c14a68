//! Queues wait for each other where their data says so, and nowhere else.

use super::gate::gated;
use super::{gather, mix, resident, step, total};
use acc::Queue;

#[test]
fn only_work_on_the_same_elements_waits() {
    gated(|gate| {
        let (mut u, mut seen, mut input) = (resident(1, 400), resident(0, 100), resident(7, 100));
        let mut other = resident(0, 100);
        gate.close(1);
        mix(&mut u[..100], &input, 1);

        // Another range of the same array, and another reader of the same input.
        step(&mut u[100..200], 1, 2);
        mix(&mut u[200..300], &input, 2);
        step(&mut u[300..], 2, Queue::SYNC);
        assert_eq!(total(&u[100..], 2), 400 + 1200 + 500);
        acc::update_device_async(&other, 2).unwrap();
        acc::update_self_async(&u[100..], 2).unwrap().wait(&mut u[100..]).unwrap();

        // A read after a write, a write after a read, and a write after a write of one element.
        mix(&mut seen, &u[..100], 3);
        step(&mut input, 0, 4);
        step(&mut u[99..101], 0, 5);
        step(&mut other, 0, 2);
        acc::wait(2).unwrap();
        [1, 3, 4, 5].into_iter().for_each(|queue| gate.assert_holds_up(queue));

        gate.open();
        assert_eq!(u.exit_copyout().unwrap()[98..102], [12, 36, 12, 4]);
        assert_eq!(seen.exit_copyout().unwrap(), [12; 100]);
        assert_eq!(input.exit_copyout().unwrap(), [21; 100]);
    });
}

#[test]
fn work_on_no_queue_is_ordered_with_the_rest() {
    gated(|gate| {
        let mut u = resident(1, 100);
        gate.close(1);
        step(&mut u, 1, Queue::SYNC);
        step(&mut u, 2, 1);
        step(&mut u, 3, Queue::SYNC);
        step(&mut u, 4, 2);
        gate.assert_holds_up(2);
        gate.open();
        assert_eq!(u.exit_copyout().unwrap(), [139; 100]);
    });
}

#[test]
fn freed_memory_is_not_reused_under_a_loop_that_still_reads_it() {
    gated(|gate| {
        let (mut first, mut second) = (resident(0, 20_000), resident(0, 20_000));
        gate.close(1);
        // Each input is mapped for its loop alone, and is gone from the host before that runs.
        mix(&mut first, &vec![1; 20_000], 1);
        mix(&mut second, &vec![2; 20_000], 2);
        acc::wait(2).unwrap();
        mix(&mut second, &vec![3; 20_000], Queue::SYNC);
        assert_eq!(total(&second, Queue::SYNC), 13 * 20_000);
        gate.assert_holds_up(1);
        gate.open();
        assert_eq!(total(&first, 3), 20_000);
    });
}

#[test]
fn a_download_does_not_wait_for_a_loop_that_may_fault_elsewhere_in_its_array() {
    gated(|gate| {
        let (mut u, table, at) = (resident(0, 200), resident(9, 10), resident(3, 100));
        gather(&mut u[..100], &table, &at, 2);
        gate.close(1);
        gather(&mut u[100..], &table, &at, 1);
        acc::update_self_async(&u[..100], 2).unwrap().wait(&mut u[..100]).unwrap();
        assert_eq!(u[..100], [9; 100]);
        gate.assert_holds_up(1);
        gate.open();
        assert_eq!(u.exit_copyout().unwrap(), [9; 200]);
    });
}

#[test]
fn a_long_backlog_keeps_its_order() {
    gated(|gate| {
        let mut u = resident(1, 600);
        gate.close(1);
        u.chunks_mut(1).for_each(|one| step(one, 1, 1));
        step(&mut u[..1], 0, 2);
        step(&mut u[599..], 0, 3);
        [2, 3].into_iter().for_each(|queue| gate.assert_holds_up(queue));
        gate.open();
        let u = u.exit_copyout().unwrap();
        assert_eq!((u[0], &u[1..599], u[599]), (12, &[4; 598][..], 12));
    });
}

#[test]
fn another_thread_sees_what_this_one_queued() {
    gated(|gate| {
        let (device, mut u) = (acc::current_device().unwrap(), resident(1, 100));
        gate.close(1);
        step(&mut u, 1, 1);
        std::thread::scope(|scope| {
            scope.spawn(|| acc::with_device(&device, || step(&mut u, 2, 2)));
        });
        gate.assert_holds_up(2);
        gate.open();
        assert_eq!(total(&u, Queue::SYNC), 1400);
    });
}
