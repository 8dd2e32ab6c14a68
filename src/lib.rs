//! OpenACC for Rust: mark an ordinary loop, and it runs on a GPU through generated OpenCL, or on
//! rayon where there is none.
//!
//! ```
//! let x = vec![1.5_f64; 1000];
//! let (mut y, mut sum) = (vec![2.0; 1000], 0.0);
//! acc::data(|r| r.copyin(&x).copy(&mut y)).run(|(x, y)| {
//!     acc::parallel_loop!(for i in 0..x.len() { y[i] += 2.0 * x[i]; })?;
//!     acc::parallel_loop!(reduction(+: sum), for value in y.iter() { sum += value; })
//! })?;
//! assert_eq!(sum, 5000.0);
//! # acc::Result::Ok(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | run a loop | [`parallel_loop!`] |
//! | write the same as attributes | [`directives`] |
//! | run a block, in order or as parallel as it can be | [`serial!`], [`kernels!`] |
//! | call a function from one | [`routine`] |
//! | keep data on the device between loops | [`data()`], [`data_region`], [`Resident`], [`Declare`] |
//! | bring your own types | [`DeepCopy`](trait@DeepCopy) |
//! | overlap loops and transfers | [`Queue`], [`QueuePool`], [`update_device_async`], [`update_self_async`], [`wait`] |
//! | call an OpenCL library, or a kernel of your own | [`host_data`], [`opencl::Program`] |
//! | find a missing update without a GPU | [`Device::check`] |
//! | see what is on a device | [`present_table`], [`stats`] |
//! | choose a device | [`devices`], [`Device::find`], [`with_device`], [`set_device`] |

#[cfg(not(target_pointer_width = "64"))]
compile_error!("acc needs a 64-bit target");

// The macros name this crate `acc`, and are used inside it.
extern crate self as acc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod data;
mod device;
mod error;
mod kernel;
mod launch;
#[cfg(doctest)]
mod manual;
mod observe;
pub mod opencl;
mod real;
mod workers;

pub use acc_offload_macros::DeepCopy;

/// ```
/// let (nx, ny) = (4, 3);
/// let (mut grid, mut largest) = (vec![0; nx * ny], 0);
/// acc::parallel_loop!(collapse(2), reduction(max: largest),
///     for j in 0..ny {
///         for i in 0..nx {
///             grid[j * nx + i] = i * j;
///             largest = largest.max(i * j);
///         }
///     }
/// )?;
/// assert_eq!((grid[7], largest), (3, 6));
/// # acc::Result::Ok(())
/// ```
pub use acc_offload_macros::parallel_loop;

/// ```
/// let (mut a, mut first_over) = (vec![3, 1, 4, 1, 5], None);
/// acc::serial!(copy(a), {
///     for i in 1..a.len() {
///         a[i] += a[i - 1];
///     }
///     first_over = a.iter().position(|&sum| sum > 5);
/// })?;
/// assert_eq!((a[4], first_over), (14, Some(2)));
/// # acc::Result::Ok(())
/// ```
pub use acc_offload_macros::serial;

/// ```
/// let (mut a, mut b, mut largest) = (vec![1_u64; 100], vec![0; 100], 0);
/// acc::kernels!({
///     // In sequence, since each iteration needs the one before.
///     for i in 1..a.len() {
///         a[i] += a[i - 1];
///     }
///     let total = a[99];
///     // In parallel, with a reduction.
///     for i in 0..b.len() {
///         b[i] = total - a[i];
///         largest = largest.max(b[i]);
///     }
/// })?;
/// assert_eq!((b[98], largest), (1, 99));
/// # acc::Result::Ok(())
/// ```
pub use acc_offload_macros::kernels;

/// ```
/// #[acc::routine]
/// fn norm(v: &[f64]) -> f64 {
///     v.iter().map(|x| x * x).sum::<f64>().sqrt()
/// }
///
/// let (vectors, mut norms) = (vec![3.0, 4.0, 5.0, 12.0], [0.0; 2]);
/// acc::parallel_loop!(for (v, out) in vectors.chunks(2).zip(&mut norms) { *out = norm(v); })?;
/// assert_eq!(norms, [5.0, 13.0]);
/// # acc::Result::Ok(())
/// ```
pub use acc_offload_macros::routine;

/// ```
/// #[acc::directives]
/// fn relax(a: &mut [f64], next: &mut [f64], steps: usize) {
///     let n = a.len();
///     #[acc(data, copy(a), create(next))]
///     for _ in 0..steps {
///         #[acc(parallel_loop)]
///         for i in 1..n - 1 { next[i] = 0.5 * (a[i - 1] + a[i + 1]); }
///         #[acc(parallel_loop)]
///         for i in 1..n - 1 { a[i] = next[i]; }
///     }
/// }
///
/// let mut a = [4.0, 0.0, 0.0, 0.0];
/// relax(&mut a, &mut [0.0; 4], 2);
/// assert_eq!(a, [4.0, 2.0, 1.0, 0.0]);
/// ```
pub use acc_offload_macros::directives;

pub use data::{
    Clauses, Data, Declare, DeepCopy, Region, Resident, ResidentError, data, data_region,
    enter_data_copyin, enter_data_create, is_present, shutdown, update_device,
    update_device_if_present, update_device_member, update_self, update_self_if_present,
    update_self_member,
};
pub use data::{Pending, copy_present, copy_present_async, update_device_async, update_self_async};
pub use data::{PresentTable, present_table};
pub use device::{
    Device, DeviceFinder, DeviceKind, SortBy, Stats, current_device, devices, init, set_device,
    stats, wait_all, with_device,
};
pub use device::{
    Queue, QueuePool, async_test, async_test_all, get_default_async, set_default_async, wait,
    wait_all_async, wait_any, wait_async,
};
pub use error::{Error, ErrorKind};
pub use opencl::host_data::{host_data, host_data_async};

/// The result of an operation that can fail for a reason other than a bug in a loop's body.
pub type Result<T> = std::result::Result<T, Error>;
pub use kernel::builtins::on_device;
pub use real::Real;
