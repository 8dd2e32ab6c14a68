//! Shares a launch's chunks between the calling thread and rayon's.
//!
//! A parallel iterator would put the caller to sleep, wait for every task that it started, and hand
//! a chunk to another core each time. Here the caller starts at once and invites helpers, each of
//! which begins on the same share at every launch, while its data is still in that core's cache.
//! The caller waits only for chunks that have begun. A helper that comes late finds nothing to do.

use crossbeam_utils::CachePadded;
use parking_lot::RwLock;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How long the caller stays awake for the last chunks: about what sleeping and waking would take.
const PATIENCE: Duration = Duration::from_micros(100);

/// Calls `run`, which does not panic, once on each of `0..chunks`. The caller runs nothing else meanwhile.
pub(super) fn share(chunks: usize, run: &(dyn Fn(usize) + Sync)) {
    thread_local!(static CREW: Cell<Option<Arc<Crew>>> = const { Cell::new(None) });
    // Asking how many threads the pool has would start them.
    let threads = if chunks > 1 { rayon::current_num_threads().min(chunks) } else { 1 };
    if threads <= 1 {
        return (0..chunks).for_each(run);
    }
    let share = |number: usize| {
        let [start, end] = [number, number + 1].map(|number| number * chunks / threads);
        CachePadded::new(Share { next: AtomicUsize::new(start), end })
    };
    let job = Job::new((0..threads).map(share).collect(), run);
    let crew = CREW.try_with(Cell::take).ok().flatten().unwrap_or_default();
    crew.lead(&job);
    _ = CREW.try_with(|kept| kept.set(Some(crew)));
}

/// Consecutive chunks, of which those from `next` have not begun.
struct Share {
    next: AtomicUsize,
    end: usize,
}

struct Job<'a> {
    /// The first is the caller's.
    shares: Vec<CachePadded<Share>>,
    /// How many threads have come, the caller among them. No more work than there are shares.
    come: AtomicUsize,
    run: &'a (dyn Fn(usize) + Sync),
}

impl<'a> Job<'a> {
    fn new(shares: Vec<CachePadded<Share>>, run: &'a (dyn Fn(usize) + Sync)) -> Self {
        Self { shares, come: AtomicUsize::new(1), run }
    }

    /// Runs what is left of one share, and then of the others.
    fn work(&self, first: usize) {
        let (before, after) = self.shares.split_at(first);
        for share in after.iter().chain(before) {
            while share.next.load(Relaxed) < share.end {
                let chunk = share.next.fetch_add(1, Relaxed);
                if chunk < share.end {
                    (self.run)(chunk);
                }
            }
        }
    }
}

/// What one calling thread's helpers know of it. It outlives a launch, as an invitation may.
#[derive(Default)]
struct Crew {
    /// The launch in progress. A helper works under the read lock, so the job outlives its work.
    job: RwLock<Option<&'static Job<'static>>>,
    /// The invitations that no thread has taken up. They serve later launches, so that a busy pool
    /// does not gather them without end.
    invited: AtomicUsize,
}

impl Crew {
    fn lead(self: &Arc<Self>, job: &Job<'_>) {
        struct Withdraw<'a>(&'a Crew);

        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                let start = Instant::now();
                while self.0.job.is_locked() && start.elapsed() < PATIENCE {
                    std::thread::yield_now();
                }
                *self.0.job.write() = None;
            }
        }

        let _withdraw = Withdraw(self);
        // SAFETY: it is withdrawn before this returns or unwinds, and no helper keeps a copy.
        *self.job.write() = Some(unsafe { std::mem::transmute::<&Job<'_>, &Job<'_>>(job) });
        // One more is invited than can work: rayon counts on a thread that is awake, even if that one
        // is waiting for the caller's own core.
        let helpers = job.shares.len();
        // A helper that is no longer counted here may have missed this job. One that is will see it.
        for _ in self.invited.fetch_max(helpers, Relaxed)..helpers {
            let crew = self.clone();
            rayon::spawn(move || crew.help());
        }
        job.work(0);
    }

    fn help(&self) {
        self.invited.fetch_sub(1, Relaxed);
        if let Some(job) = *self.job.read()
            && job.come.fetch_add(1, Relaxed) < job.shares.len()
        {
            let thread = rayon::current_thread_index().unwrap_or(0);
            job.work(1 + thread % (job.shares.len() - 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    #[test]
    fn each_chunk_runs_once() {
        pool(5).install(|| {
            for chunks in (0..40).chain([1024]) {
                let runs: Vec<_> = (0..chunks).map(|_| AtomicUsize::new(0)).collect();
                share(chunks, &|chunk| _ = runs[chunk].fetch_add(1, Relaxed));
                assert!(runs.into_iter().all(|runs| runs.into_inner() == 1));
            }
        });
    }

    /// Otherwise it hangs.
    #[test]
    fn every_thread_comes_even_after_launches_that_it_missed() {
        let all = Barrier::new(4);
        pool(4).install(|| {
            for chunks in 2..50 {
                share(chunks, &|_| {});
                share(4, &|_| _ = all.wait());
            }
        });
    }

    #[test]
    fn no_more_threads_work_than_there_are_shares() {
        let threads = parking_lot::Mutex::new(std::collections::HashSet::new());
        let run = |_| {
            threads.lock().insert(std::thread::current().id());
            std::thread::yield_now();
        };
        let share =
            |start| CachePadded::new(Share { next: AtomicUsize::new(start), end: start + 200 });
        pool(4)
            .install(|| Arc::<Crew>::default().lead(&Job::new(vec![share(0), share(200)], &run)));
        assert!((1..=2).contains(&threads.lock().len()));
    }

    #[test]
    fn a_busy_pool_gathers_no_invitations() {
        let crew = Arc::<Crew>::default();
        let empty = || CachePadded::new(Share { next: AtomicUsize::new(0), end: 0 });
        let job = Job::new(vec![empty(), empty()], &|_| {});
        pool(1).install(|| {
            (0..100).for_each(|_| crew.lead(&job));
            assert_eq!(Arc::strong_count(&crew), 3);
        });
    }
}
