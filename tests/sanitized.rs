//! The part of the suite that `.ci/sanitize` runs: what rests on `unsafe` code and on threads.

#![allow(dead_code, reason = "the rest of the suite uses the rest of its support")]

mod suite {
    mod atomics;
    pub mod constructs;
    pub mod data;
    mod deep_copy;
    mod hazards;
    mod host;
    mod loops;
    pub mod oracle;
    mod private;
    mod queues;
    mod reductions;
    pub mod support;
    pub mod teams {
        pub mod oracle;
    }
}

use suite::{constructs, data, oracle, support, teams};

mod planted {
    //! Bugs that `.ci/sanitize` expects to be reported, which shows that the sanitizers are at work.

    use std::hint::black_box;
    use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

    /// The bad access is in the code that the macro writes for the host.
    #[test]
    #[ignore = "it has undefined behaviour"]
    fn address() {
        let mut x = vec![1_u64; 4];
        // SAFETY: none. The slice is one element longer than its allocation.
        let x = unsafe { std::slice::from_raw_parts_mut(x.as_mut_ptr(), black_box(5)) };
        let run = || {
            acc::parallel_loop!(for i in 0..x.len() {
                x[i] = 2
            })
        };
        acc::with_device(&acc::Device::host(), run).unwrap();
    }

    /// So is one side of the race.
    #[test]
    #[ignore = "it has undefined behaviour"]
    fn thread() {
        let mut x = vec![1_u64; 4];
        let (start, is_written) = (AtomicPtr::new(x.as_mut_ptr()), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                // SAFETY: none. A relaxed store does not order this before the loop.
                unsafe { start.load(Relaxed).write(3) };
                is_written.store(true, Relaxed);
                // Its exit would take a lock that the launch takes too, and so order the two.
                while is_written.load(Relaxed) {
                    std::thread::yield_now();
                }
            });
            while !is_written.load(Relaxed) {
                std::thread::yield_now();
            }
            let run = || {
                acc::parallel_loop!(for i in 0..x.len() {
                    x[i] = 2
                })
            };
            acc::with_device(&acc::Device::host(), run).unwrap();
            is_written.store(false, Relaxed);
        });
    }
}
