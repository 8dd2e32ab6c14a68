//! `async` and `wait` on `serial!` and `kernels!`, and on a loop with scratch memory.

use super::gate::gated;
use super::{resident, step};

#[test]
fn serial_goes_on_a_queue_and_waits_for_others() {
    gated(|gate| {
        let mut u = resident(1_u64, 6);
        gate.close(1);
        acc::serial!(wait(1), async(2), {
            for i in 1..6 {
                u[i] = u[i].wrapping_add(u[i - 1]);
            }
        })
        .unwrap();
        step(&mut u, 0, 3);
        [2, 3].into_iter().for_each(|queue| gate.assert_holds_up(queue));
        gate.open();
        // An assigned scalar is back when the construct returns.
        let mut last = 0;
        acc::serial!(async(4), { last = u[5]; }).unwrap();
        assert_eq!(last, 18);
    });
}

#[test]
fn kernels_puts_all_of_its_nests_on_the_queue() {
    gated(|gate| {
        let (mut a, mut b) = (resident(1_u64, 50), resident(0_u64, 50));
        gate.close(1);
        // Nothing else orders these two nests, and on no queue they would not be held up.
        acc::kernels!(async(2), wait(1), {
            for i in 0..50 {
                a[i] = i as u64;
            }
            for i in 0..50 {
                b[i] = 7;
            }
        })
        .unwrap();
        step(&mut a, 1, 3);
        step(&mut b, 1, 4);
        [2, 3, 4].into_iter().for_each(|queue| gate.assert_holds_up(queue));
        gate.open();
        assert_eq!((a.exit_copyout().unwrap()[49], b.exit_copyout().unwrap()[0]), (148, 22));
    });
}

#[test]
fn launches_of_one_loop_do_not_share_its_scratch_memory() {
    gated(|gate| {
        let mut u = resident(0_u64, 40);
        let mut row = vec![0_u64; 3];
        gate.close(1);
        for (part, queue) in u.chunks_mut(20).zip(1_u64..) {
            acc::parallel_loop!(async(queue), private(row), for x in part.iter_mut() {
                row.fill(queue);
                *x = row[0] ^ row[2] << 8;
            })
            .unwrap();
        }
        acc::wait(2).unwrap();
        gate.assert_holds_up(1);
        gate.open();
        assert_eq!(u.exit_copyout().unwrap()[19..21], [0x101, 0x202]);
    });
}
