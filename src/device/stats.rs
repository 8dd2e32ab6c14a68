//! Running totals of what a device has done.

use super::current_device;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

macro_rules! totals {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// One device's totals, over all threads, since the process began. See [`stats`].
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Stats {
            $($(#[$doc])* pub $name: u64,)*
        }

        /// The live form of [`Stats`].
        #[derive(Debug, Default)]
        pub(crate) struct Counters {
            $(pub(crate) $name: AtomicU64,)*
        }

        impl Counters {
            fn read(&self) -> Stats {
                Stats { $($name: self.$name.load(Relaxed),)* }
            }
        }
    };
}

totals! {
    /// Loops run. The runtime's own helper kernels do not count.
    launches,
    /// Copies of the program's data, either way. Reduction results and fault records do not count.
    transfers,
    /// Bytes that those copies took to the device.
    bytes_to_device,
    /// Bytes that those copies brought to the host.
    bytes_to_host,
    /// Loops compiled from source. One that comes from the kernel cache does not count.
    compiles,
    /// Ranges that are present now.
    mappings,
    /// The size of the ranges that are present now.
    bytes_mapped,
}

/// The current device's totals. They are all 0 if [`current_device`] is an error.
///
/// ```
/// let mut u = acc::enter_data_copyin(vec![1.0; 100])?;
/// let before = acc::stats();
/// acc::parallel_loop!(for x in u.iter_mut() { *x *= 2.0; })?;
/// assert_eq!(acc::stats().launches, before.launches + 1);
/// assert_eq!(acc::stats().transfers, before.transfers);
/// # acc::Result::Ok(())
/// ```
pub fn stats() -> Stats {
    current_device().map(|device| device.counters().read()).unwrap_or_default()
}
