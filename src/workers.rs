//! The threads that pack, unpack and stage data.
//!
//! They are not rayon's global pool. A caller that waited there would steal the user's tasks, and
//! one of those could need the very mapping that the caller is working on.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Less work than this, in scalars, is done sooner than other threads wake.
const WORTH_SHARING: usize = 1 << 17;

/// `None` if no thread could be started.
pub(crate) fn pool() -> Option<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new().thread_name(|index| format!("acc-pack-{index}")).build().ok()
    });
    POOL.as_ref()
}

fn pool_for(work: usize) -> Option<&'static ThreadPool> {
    (work >= WORTH_SHARING).then(pool).flatten()
}

/// Runs `job`, and tells it whether it may call rayon. The caller runs nothing else meanwhile.
pub(crate) fn run(work: usize, job: impl FnOnce(bool) + Send) {
    let Some(pool) = pool_for(work) else { return job(false) };
    if rayon::current_thread_index().is_none() {
        return pool.install(|| job(true));
    }
    // A worker of another pool would go on stealing from its own inside `install`.
    std::thread::scope(|scope| _ = scope.spawn(|| pool.install(|| job(true))));
}

/// Calls `job` on each of `0..parts`, which are alike in size.
///
/// The caller wakes all the workers at once and joins in. Under [`run`] each would wake the next,
/// which takes as long as a pass over a million structs.
pub(crate) fn share(work: usize, parts: usize, job: impl Fn(usize) + Sync) {
    let Some(pool) = pool_for(work) else { return (0..parts).for_each(job) };
    let next = AtomicUsize::new(0);
    let take_parts = || {
        let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&part| part < parts);
        std::iter::from_fn(claim).for_each(&job);
    };
    let lead = || {
        pool.in_place_scope(|scope| {
            (1..pool.current_num_threads().min(parts)).for_each(|_| scope.spawn(|_| take_parts()));
            take_parts();
        })
    };
    if rayon::current_thread_index().is_none() { lead() } else { run(work, |_| lead()) }
}

/// A pointer that several workers write through, each to elements of its own.
pub(crate) struct Scatter<T>(*mut T);

// SAFETY: it only computes addresses. Whoever writes through one answers for that.
unsafe impl<T> Sync for Scatter<T> {}

impl<T> Scatter<T> {
    pub(crate) fn new(elements: &mut [T]) -> Self {
        Self(elements.as_mut_ptr())
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}
