//! The threads that pack and unpack.
//!
//! They are not rayon's global pool. A caller that waited there would steal the user's tasks, and
//! one of those could need the very mapping that the caller is working on.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// Less work than this, in scalars, is done sooner than other threads wake.
const WORTH_SHARING: usize = 1 << 17;

/// Runs `job`, and tells it whether it may call rayon. The caller runs nothing else meanwhile.
pub(super) fn run(work: usize, job: impl FnOnce(bool) + Send) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        ThreadPoolBuilder::new().thread_name(|index| format!("acc-pack-{index}")).build().ok()
    });
    let Some(pool) = (work >= WORTH_SHARING).then(|| POOL.as_ref()).flatten() else {
        return job(false);
    };
    if rayon::current_thread_index().is_none() {
        return pool.install(|| job(true));
    }
    // A worker of another pool would go on stealing from its own inside `install`.
    std::thread::scope(|scope| _ = scope.spawn(|| pool.install(|| job(true))));
}

/// A pointer that several workers write through, each to elements of its own.
pub(super) struct Scatter<T>(*mut T);

// SAFETY: it only computes addresses. Whoever writes through one answers for that.
unsafe impl<T> Sync for Scatter<T> {}

impl<T> Scatter<T> {
    pub(super) fn new(elements: &mut [T]) -> Self {
        Self(elements.as_mut_ptr())
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}
