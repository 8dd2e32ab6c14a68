//! Present data in the hands of OpenCL libraries and hand-written kernels.
//!
//! [`host_data`](crate::host_data) lends buffers and a queue. A [`Program`] is OpenCL C of your own,
//! whose [`Kernel`]s take present arrays as their arguments. Both are ordered with loops and updates
//! by what they say they read and write.

pub(crate) mod host_data;
mod kernel;

pub use crate::data::{Number, Numbers, NumbersMut};
pub use crate::device::{DeviceSlice, opencl3};
pub use host_data::Lendable;
pub use kernel::{Call, Kernel, Program};
