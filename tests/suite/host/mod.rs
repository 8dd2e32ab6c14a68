//! What only the host does: its threads, and in `tests/optimised.rs` its vectorised versions of a loop.

#![forbid(unsafe_code)]
#![allow(clippy::needless_range_loop)]

mod arrays;
mod lanes;
mod threads;
mod versions;

fn on_host<R>(run: impl FnOnce() -> R) -> R {
    acc::with_device(&acc::Device::host(), run)
}

fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

/// As the oracle's `agree!`, on the host alone.
macro_rules! agree {
    ({ $($setup:tt)* } $result:expr, [$($clauses:tt)*] $($code:tt)*) => {{
        let expected = $crate::oracle::outcome(|| {
            $($setup)*
            $($code)*
            $result
        });
        let actual = $crate::oracle::outcome(|| {
            $($setup)*
            super::on_host(|| acc::parallel_loop!($($clauses)* $($code)*)).unwrap();
            $result
        });
        assert_eq!(actual, expected);
        expected
    }};
}
use agree;
