//! Which loops wake the pool, and what their caller does meanwhile.

use super::{on_host, pool};
use crate::support::isolated;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Eight iterations, with inner loops of this many trips.
fn counted(trips: u64) {
    let mut sums = [0; 8];
    acc::parallel_loop!(for i in 0..8 {
        for k in 0..trips {
            sums[i] += k;
        }
    })
    .unwrap();
    assert_eq!(sums, [trips * (trips - 1) / 2; 8]);
}

fn triple(x: &mut [u64]) {
    acc::parallel_loop!(for x in x.iter_mut() {
        *x *= 3;
    })
    .unwrap();
}

/// Runs `test` in a process of its own, and checks whether that started rayon's global pool.
#[track_caller]
fn check(wakes: bool, test: impl FnOnce()) {
    isolated(&[("ACC_DEVICE_TYPE", "host")], || {
        test();
        assert_eq!(rayon::ThreadPoolBuilder::new().build_global().is_err(), wakes);
    });
}

#[test]
fn a_loop_wakes_the_pool_only_if_it_may_have_much_work() {
    check(false, || {
        counted(100);
        triple(&mut [1; 2000]);
        let mut grid = [[0; 20]; 20];
        acc::parallel_loop!(
            tile(4, 4),
            for j in 0..20 {
                for i in 0..20 {
                    grid[j][i] = i
                }
            }
        )
        .unwrap();
    });
    check(true, || counted(100_000));
    check(true, || triple(&mut vec![1; 1 << 18]));
    check(true, || {
        let (trips, mut sums) = ([5_u64; 8], [0; 8]);
        acc::parallel_loop!(for i in 0..8 {
            for k in 0..trips[i] {
                sums[i] += k
            }
        })
        .unwrap();
    });
    check(true, || {
        let mut x = [100.0; 8];
        acc::parallel_loop!(for x in x.iter_mut() {
            while *x > 1.0 {
                *x *= 0.5
            }
        })
        .unwrap();
    });
}

#[test]
fn a_loop_ends_while_every_other_thread_of_the_pool_is_busy() {
    let (started, ended) = (Barrier::new(3), Barrier::new(3));
    pool(3).broadcast(|thread| {
        started.wait();
        if thread.index() == 0 {
            let mut x = vec![1; 1 << 17];
            on_host(|| (0..3).for_each(|_| triple(&mut x)));
            ended.wait();
            assert!(x.iter().all(|&x| x == 27));
        } else {
            ended.wait();
        }
    });
}

/// Such a task would see the caller's `with_device`, or could want a lock that the caller holds.
#[test]
fn the_caller_takes_on_no_other_task_inside_a_loop() {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    let mut x = vec![1; 1 << 17];
    pool(4).install(|| {
        // This worker's share of a broadcast stays queued until it next waits in rayon.
        let caller = rayon::current_thread_index();
        rayon::spawn_broadcast(move |thread| {
            _ = HAS_RUN.fetch_or(Some(thread.index()) == caller, Relaxed)
        });
        on_host(|| (0..10).for_each(|_| triple(&mut x)));
        assert!(!HAS_RUN.load(Relaxed));
    });
}

#[test]
fn a_caller_with_a_small_stack_leaves_large_arrays_to_the_pool() {
    let run = || {
        let mut out = [0; 4];
        on_host(|| {
            acc::parallel_loop!(for i in 0..4 {
                let mut table = [0_usize; 50_000];
                for k in 0..table.len() {
                    table[k] = k * i;
                }
                out[i] = table[1000 + i];
            })
        })
        .unwrap();
        out
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap();
    assert_eq!(thread.join().unwrap(), [0, 1001, 2004, 3009]);
}
