//! A warm launch on present data takes nothing from the heap. It has a binary of its own for the
//! sake of its allocator, which does not see the driver's memory.

#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "suite/support.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's.
        unsafe { System.dealloc(block, layout) }
    }
}

const LEN: usize = 8;

#[derive(acc::DeepCopy, Clone, Copy)]
struct Particle {
    position: f64,
    speed: f64,
}

/// What 20 launches allocate after the first, which must allocate.
fn allocations(mut launch: impl FnMut() -> acc::Result<()>) -> usize {
    let cold = ALLOCATIONS.get();
    launch().unwrap();
    let warm = ALLOCATIONS.get();
    assert!(warm > cold);
    (0..20).for_each(|_| launch().unwrap());
    ALLOCATIONS.get() - warm
}

fn present<T: acc::DeepCopy + Clone>(value: T) -> acc::Resident<Vec<T>> {
    acc::enter_data_copyin(vec![value; LEN]).unwrap()
}

#[test]
fn a_warm_launch_on_present_data_allocates_nothing() {
    for device in support::test_devices().into_iter().filter(support::is_opencl) {
        acc::with_device(&device, || {
            let _others: Vec<_> = (0..20).map(|_| present(vec![0_u8; 3])).collect();
            let (x, mut y, mut a) = (present(1.0), present(0.0), 0.0);
            let axpy = allocations(|| {
                a += 1.0;
                acc::parallel_loop!(for i in 0..LEN {
                    y[i] += a * x[i];
                })
            });

            let (at, mut grid) = (present(3_usize), present([0.0; LEN]));
            let mut particles = present(Particle { position: 0.0, speed: 2.0 });
            let checked_interior = allocations(|| {
                acc::parallel_loop!(for i in 1..LEN - 1 {
                    particles[i].position += particles[i].speed;
                    grid[i][2] += x[at[i]];
                })
            });

            let mut sum = 0.0;
            let reduction = allocations(|| {
                acc::parallel_loop!(reduction(+: sum), for i in 0..LEN {
                    sum += y[i];
                })
            });

            let (mut z, mut turn) = (present(0.0), 0);
            let mut on_a_queue = || {
                turn = (turn + 1) % 2;
                let part = &mut z[turn..];
                acc::parallel_loop!(async(1), for i in 0..1 {
                    part[i] += x[i];
                })
            };
            // The lists of what the queue is using grow at first.
            (0..4 * LEN).for_each(|_| on_a_queue().unwrap());
            let before = ALLOCATIONS.get();
            (0..2 * LEN).for_each(|_| on_a_queue().unwrap());
            let queued = ALLOCATIONS.get() - before;

            assert_eq!([axpy, checked_interior, reduction, queued], [0; 4], "on {device}");
            assert_eq!(z.exit_copyout().unwrap()[..3], [24.0, 24.0, 0.0]);
            assert_eq!(sum, 21.0 * 231.0 * LEN as f64);
            assert_eq!(grid.exit_copyout().unwrap()[1][2], 21.0);
            assert_eq!(particles.exit_copyout().unwrap()[1].position, 42.0);
        });
    }
}
