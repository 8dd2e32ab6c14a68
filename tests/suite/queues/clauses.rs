//! `async` and `wait` on compute constructs and regions.

use super::gate::gated;
use super::{mix, resident, step, total};
use crate::support::on_each_device;
use acc::{Queue, QueuePool};

#[test]
fn a_loop_waits_for_the_queues_that_it_names() {
    gated(|gate| {
        let (mut u, input, pool) = (resident(0, 4), vec![5; 4], QueuePool::new(2));
        gate.close(pool.current());
        acc::parallel_loop!(wait(9, pool.current()), async(pool.next()), copyin(input), for i in 0..2 {
            u[i] = input[i];
        })
        .unwrap();
        acc::parallel_loop!(async(3_u8), wait, for i in 2..3 { u[i] = 6; }).unwrap();
        gate.assert_holds_up(pool.current());
        gate.assert_holds_up(3);
        gate.open();
        acc::parallel_loop!(
            wait(3),
            for i in 3..4 {
                u[i] = 7;
            }
        )
        .unwrap();
        assert!(acc::async_test(3));
        assert_eq!(u.exit_copyout().unwrap(), [5, 5, 6, 7]);
    });
}

#[test]
fn results_that_only_the_host_has_are_there_when_an_async_loop_returns() {
    on_each_device(|| {
        let mut unheld = vec![1; 30_000];
        step(&mut unheld, 1, 1);
        assert_eq!(unheld, [4; 30_000]);
        assert_eq!(total(&unheld, 2), 120_000);
        for offload in [true, false] {
            acc::parallel_loop!(async(3), if(offload), copy(unheld), for x in unheld.iter_mut() {
                *x += 1;
            })
            .unwrap();
        }
        assert_eq!(unheld, [6; 30_000]);
    });
}

#[test]
fn a_region_on_a_queue_starts_without_waiting() {
    gated(|gate| {
        let (mut input, mut scratch) = (vec![2; 20_000], vec![0; 20_000]);
        let (mut both, mut out, mut kept) = (vec![1; 20_000], vec![9; 10], resident(0, 10));
        gate.close(1);
        // One that copies nothing back does not wait at its end either.
        acc::data(|r| r.copyin(&input).create(&mut scratch).on_queue(2).wait(1))
            .run(|(input, _)| {
                mix(&mut kept, &input[..10], 2);
                Ok(())
            })
            .unwrap();
        input.fill(3);
        let mut region = acc::data_region(|r| {
            r.copyin(&input).copy(&mut both).copyout(&mut out).wait_all().on_queue(3)
        })
        .unwrap();
        let (input, both_lent, out_lent) = region.vars();
        mix(both_lent, input, 4);
        acc::copy_present_async(out_lent, &both_lent[..10], 5).unwrap();
        [2, 3, 4, 5].into_iter().for_each(|queue| gate.assert_holds_up(queue));
        gate.open();
        region.end().unwrap();
        assert_eq!((both, out), (vec![8; 20_000], vec![8; 10]));
        assert!(acc::data(|r| r.present(&kept).wait(2)).run(|_| Ok(acc::async_test(2))).unwrap());
        assert_eq!(total(&kept, Queue::SYNC), 20);
    });
}

#[test]
fn data_can_leave_the_device_while_a_queue_has_work_on_it() {
    on_each_device(|| {
        let (mut kept, mut deleted) = (resident(1, 100), resident(2, 100));
        step(&mut deleted, 1, 1);
        mix(&mut kept, &deleted, 2);
        let deleted = deleted.exit_delete().unwrap();
        assert!(!acc::is_present(&deleted));
        assert_eq!(kept.exit_copyout().unwrap(), [12; 100]);
    });
}
