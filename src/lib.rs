//! OpenACC for Rust.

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
mod real;

pub use acc_offload_macros::{DeepCopy, parallel_loop, routine};
pub use data::{
    Clauses, Data, Declare, DeepCopy, Region, Resident, ResidentError, data, data_region,
    enter_data_copyin, enter_data_create, is_present, update_device, update_device_if_present,
    update_device_member, update_self, update_self_if_present, update_self_member,
};
pub use device::{
    Device, DeviceKind, Stats, current_device, devices, set_device, stats, wait_all, with_device,
};
pub use error::{Error, ErrorKind, Result};
pub use kernel::builtins::on_device;
pub use real::Real;
