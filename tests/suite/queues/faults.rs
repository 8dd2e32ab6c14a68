//! A fault on a queue comes once, to the thread that looks.

use super::{gather, mix, resident};
use crate::oracle::outcome;
use crate::support::{is_host, isolated, on_each_device};
use acc::Queue;

#[track_caller]
fn assert_faults_at(index: usize, run: impl FnOnce()) {
    let message = outcome(run).unwrap_err();
    assert!(message.contains(&format!("the len is 4 but the index is {index}")), "{message}");
}

#[test]
fn a_fault_comes_at_the_first_look_and_only_then() {
    type Look = fn(&mut [u64], &mut [u64]);
    let looks: [Look; 7] = [
        |_, _| acc::wait(1).unwrap(),
        |_, _| acc::wait_all().unwrap(),
        |_, _| _ = acc::wait_any([1]).unwrap(),
        |u, _| acc::update_self(u).unwrap(),
        |u, _| acc::update_self_async(u, 2).unwrap().wait(u).unwrap(),
        // These values did not come from the loop, but they followed it on its queue.
        |_, other| acc::update_self_async(other, 1).unwrap().wait(other).unwrap(),
        |u, other| {
            mix(other, u, 2);
            acc::update_self_async(other, 3).unwrap().wait(other).unwrap();
        },
    ];
    isolated(&[], || {
        on_each_device(|| {
            for look in looks {
                let (mut u, mut other, table) = (resident(0, 3), resident(0, 3), resident(5, 4));
                assert_faults_at(9, || {
                    gather(&mut u, &table, &[0, 9, 8], 1);
                    look(&mut u, &mut other);
                });
                acc::wait_all().unwrap();
                gather(&mut u, &table, &[0, 1, 2], 1);
                assert_eq!(u.exit_copyout().unwrap(), [5; 3]);
            }
        })
    });
}

#[test]
fn each_queue_and_each_thread_has_its_own_faults() {
    isolated(&[], || {
        on_each_device(|| {
            if is_host() {
                return assert_faults_at(7, || gather(&mut [0], &[0; 4], &[7], 1));
            }
            let device = acc::current_device().unwrap();
            let on_another_thread = |run: &mut (dyn FnMut() + Send)| {
                std::thread::scope(|s| s.spawn(|| acc::with_device(&device, run)).join().unwrap())
            };
            let (mut a, mut b, table) = (resident(0, 1), resident(0, 1), resident(5, 4));
            gather(&mut a, &table, &[7], 1);
            gather(&mut b, &table, &[8], 2);
            acc::wait(3).unwrap();
            on_another_thread(&mut || acc::wait(1).unwrap());
            assert_faults_at(8, || acc::wait(2).unwrap());
            on_another_thread(&mut || assert_faults_at(7, || acc::update_self(&mut a).unwrap()));
            acc::wait(1).unwrap();

            on_another_thread(&mut || gather(&mut a, &table, &[9], 1));
            assert_faults_at(9, || acc::wait(1).unwrap());
            acc::wait_all().unwrap();
        })
    });
}

#[test]
fn a_fault_is_not_lost_without_a_wait() {
    let check = |at: &[usize], table: &[u64], queue: Queue| {
        acc::parallel_loop!(async(queue), copyin(at), for i in 0..at.len() {
            assert!(table[at[i]] == 5);
        })
    };
    on_each_device(|| {
        let (queue, table) = (acc::QueuePool::new(1).next(), vec![5; 4]);
        assert_faults_at(6, || check(&[6], &table, queue).unwrap());
        assert_faults_at(7, || {
            let at = [7];
            acc::data(|r| r.copyin(&table).copyin(&at))
                .run(|(table, at)| check(at, table, queue))
                .unwrap()
        });
    });
}
