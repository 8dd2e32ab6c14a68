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
//! # How it works
//!
//! - **A loop's body is your own Rust**, and computes what the sequential loop does. At its first
//!   launch on a GPU it is translated to OpenCL C and built. Code that cannot be translated
//!   exactly is refused.
//! - **Races are ruled out first.** A loop whose iterations may meet on an element is an [`Error`],
//!   and nothing runs. A bad index panics with Rust's message and your line.
//! - **A GPU has memory of its own.** A loop copies what it uses there and back, unless a region
//!   holds it there. Then the host's copy is separate: call [`update_self`] before the host reads,
//!   and [`update_device`] after it writes.
//! - **No GPU is needed.** The default device is the first GPU, or else the host.
//!
//! | run with | to |
//! |---|---|
//! | `ACC_DEVICE_TYPE=check` | find missing updates, on any machine |
//! | `ACC_DEVICE_TYPE=gpu`, `host`, .. | insist on a kind of device |
//! | `ACC_PROFILE=1` | see each line's time and transfers, with advice |
//!
//! The manual is the `docs` folder of the source. Start with `docs/tutorial.md`.
//!
//! # Where to look
//!
//! | to | use |
//! |---|---|
//! | run a loop | [`parallel_loop!`] |
//! | write the same as attributes | [`directives`] |
//! | run a block, in order or as parallel as it can be | [`serial!`], [`kernels!`] |
//! | call a function from one | [`routine`] |
//! | keep data on the device between loops | [`data()`], [`data_region`], [`Resident`], [`Declare`] |
//! | move values between the two copies | [`update_self`], [`update_device`] |
//! | bring your own types | [`DeepCopy`](derive@DeepCopy) |
//! | be generic over `f32` and `f64` | [`Real`] |
//! | overlap loops and transfers | [`Queue`], [`QueuePool`], [`update_device_async`], [`update_self_async`], [`wait`] |
//! | call an OpenCL library, or a kernel of your own | [`host_data`], [`opencl::Program`] |
//! | find a missing update without a GPU | [`Device::check`] |
//! | see what is on a device | [`present_table`], [`stats`] |
//! | choose a device | [`devices`], [`Device::find`], [`with_device`], [`set_device`] |
//!
//! # Features
//!
//! | feature | lets loops and regions take |
//! |---|---|
//! | `ndarray` | the arrays and contiguous views of ndarray 0.17, indexed as `a[[j, i]]` |
//! | `num-complex` | `Complex<f32>` and `Complex<f64>` of num-complex 0.4 |

#![warn(unreachable_pub)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("acc needs a 64-bit target");

// The macros name this crate `acc`, and are used inside it.
extern crate self as acc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "num-complex")]
mod complex;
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

pub use acc_offload_macros::{DeepCopy, directives, kernels, parallel_loop, routine, serial};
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
