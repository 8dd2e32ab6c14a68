//! Finds the OpenCL devices, without opening any.

use super::OpenCl;
use super::driver::DeviceId;
use crate::device::DeviceKind;
use crate::device::backend::Info;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use opencl3::platform::get_platforms;

/// Every device that can compile and run kernels. A platform or a device that fails is left out.
pub(in crate::device) fn discover() -> Vec<(Info, OpenCl)> {
    let platforms = or_skip("OpenCL", get_platforms()).unwrap_or_default();
    platforms
        .iter()
        .filter_map(|platform| or_skip("a platform", platform.get_devices(CL_DEVICE_TYPE_ALL)))
        .flatten()
        .filter_map(|id| or_skip("a device", describe(Device::new(id))).flatten())
        .collect()
}

fn or_skip<T>(what: &str, result: Result<T, ClError>) -> Option<T> {
    result.inspect_err(|error| tracing::debug!(target: "acc", %error, "skipping {what}")).ok()
}

fn describe(device: Device) -> Result<Option<(Info, OpenCl)>, ClError> {
    let name = device.name()?.trim().to_owned();
    // Numbers are copied as bytes, so the two ends must agree on their order.
    let same_order = device.endian_little()? && cfg!(target_endian = "little");
    if !(device.available()? && device.compiler_available()? && same_order) {
        tracing::debug!(target: "acc", name, "skipping a device that cannot run generated kernels");
        return Ok(None);
    }
    // A simulator may claim every type.
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let info = Info {
        kind,
        name,
        vendor: device.vendor()?,
        memory: device.global_mem_size()?,
        largest_buffer: device.max_mem_alloc_size()?,
    };
    tracing::debug!(target: "acc", ?info, "found a device");
    let (queue, opening, uploads) = Default::default();
    Ok(Some((info, OpenCl { id: DeviceId::of(device), queue, opening, uploads })))
}
