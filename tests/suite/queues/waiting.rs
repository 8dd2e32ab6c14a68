//! Naming queues, testing them, and waiting for them.

use super::gate::gated;
use super::{resident, step};
use acc::{Queue, QueuePool};

#[test]
fn an_integer_names_one_queue_whatever_its_type() {
    let same: [Queue; 5] = [5_i8.into(), 5_u64.into(), 5_usize.into(), 5_i128.into(), (&5).into()];
    assert_eq!(same, [Queue::from(5); 5]);
    let all = [(-2).into(), (-1).into(), 0.into(), u64::MAX.into(), Queue::SYNC, Queue::DEFAULT];
    assert_eq!(std::collections::HashSet::from(all).len(), all.len());
    crate::support::on_each_device(|| {
        let mut u = resident(0, 10);
        all.iter().for_each(|queue| step(&mut u, 1, queue));
        all.iter().try_for_each(acc::wait).unwrap();
        assert_eq!(u.exit_copyout().unwrap(), [364; 10]);
    });
}

#[test]
fn a_pool_hands_out_its_own_queues_in_turn() {
    let (pool, other) = (QueuePool::new(3), QueuePool::new(1));
    assert!(pool.queues().contains(&pool.current()));
    let turns: Vec<_> = (0..6).map(|_| (pool.next(), pool.current())).collect();
    assert!(turns.iter().all(|(next, current)| next == current));
    assert_eq!(turns[..3], turns[3..]);
    assert!(pool.queues().iter().all(|queue| turns.contains(&(*queue, *queue))));
    assert!(!pool.queues().contains(&other.next()) && other.next() == other.current());
    assert!(crate::oracle::outcome(|| QueuePool::new(0)).unwrap_err().contains("at least one"));
}

#[test]
fn tests_and_waits_tell_which_queues_have_finished() {
    gated(|gate| {
        let (mut a, mut b, pool) = (resident(0, 10), resident(0, 10), QueuePool::new(2));
        let (slow, quick) = (pool.next(), pool.next());
        assert!(acc::async_test(slow) && acc::async_test_all());
        gate.close(slow);
        step(&mut a, 1, slow);
        step(&mut b, 2, quick);
        if gate.is_closed() {
            assert_eq!(acc::wait_any([slow, quick]).unwrap(), Some(1));
            assert!(acc::async_test(quick) && !acc::async_test(slow) && !acc::async_test_all());
        }
        gate.open();
        // With no wait, the queue has to start by itself.
        while !acc::async_test(slow) {
            std::thread::yield_now();
        }
        step(&mut a, 1, 1);
        step(&mut b, 2, 2);
        acc::wait(1).unwrap();
        assert!(acc::async_test(1));
        acc::wait_all().unwrap();
        assert!(acc::async_test_all());
        assert_eq!(acc::wait_any(pool.queues()).unwrap(), Some(0));
        assert_eq!(acc::wait_any([0; 0]).unwrap(), None);
        assert_eq!((a.exit_copyout().unwrap()[9], b.exit_copyout().unwrap()[9]), (4, 8));
    });
}

#[test]
fn one_queue_waits_for_others_while_the_host_goes_on() {
    gated(|gate| {
        let mut u = resident(0, 4);
        gate.close(1);
        acc::wait_async(1, 2).unwrap();
        acc::wait_async(5, 4).unwrap();
        acc::wait_async(4, 4).unwrap();
        acc::wait_all_async(3).unwrap();
        u.chunks_mut(1).zip(1..).for_each(|(one, queue)| step(one, queue, queue));
        acc::wait_async(4, Queue::SYNC).unwrap();
        assert!(acc::async_test(4));
        [2, 3].into_iter().for_each(|queue| gate.assert_holds_up(queue));
        gate.open();
        acc::wait(2).unwrap();
        assert_eq!(u.exit_copyout().unwrap(), [1, 2, 3, 4]);
    });
}

#[test]
fn a_bare_async_uses_the_threads_default_queue() {
    gated(|gate| {
        let mut u = resident(0, 2);
        let mut bump = |at: usize| {
            acc::parallel_loop!(
                async,
                for i in at..at + 1 {
                    u[i] += 1;
                }
            )
        };
        assert_eq!(acc::get_default_async(), Queue::DEFAULT);
        gate.close(Queue::DEFAULT);
        bump(0).unwrap();
        acc::set_default_async(7);
        assert_eq!(acc::get_default_async(), Queue::from(7));
        assert_eq!(std::thread::spawn(acc::get_default_async).join().unwrap(), Queue::DEFAULT);
        bump(1).unwrap();
        acc::update_self_async(&u[1..], 7).unwrap().wait(&mut u[1..]).unwrap();
        acc::set_default_async(Queue::DEFAULT);
        let first = acc::update_self_async(&u[..1], 8).unwrap();
        gate.assert_holds_up(8);
        gate.open();
        first.wait(&mut u[..1]).unwrap();
        assert_eq!(*u, [1, 1]);
    });
}

#[acc::directives]
fn is_idle_after_waiting_if(condition: bool) -> bool {
    #[acc(wait(1), if(condition))]
    let queue = acc::Queue::from(1);
    acc::async_test(queue)
}

#[test]
fn a_wait_is_for_one_device_and_may_have_a_condition() {
    gated(|gate| {
        let (device, mut u) = (acc::current_device().unwrap(), resident(0, 4));
        gate.close(1);
        step(&mut u, 1, 1);
        acc::with_device(&acc::Device::host(), || {
            assert!(is_idle_after_waiting_if(true));
            acc::with_device(&device, || {
                assert!(!(is_idle_after_waiting_if(false) && gate.is_closed()));
                gate.open();
                assert!(is_idle_after_waiting_if(true));
            });
        });
        assert_eq!(u.exit_copyout().unwrap(), [1; 4]);
    });
}
