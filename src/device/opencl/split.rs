//! Splits a device into sub-devices, which are kept until the process ends.

use crate::device::settings::Split;
use opencl3::device::{
    CL_DEVICE_AFFINITY_DOMAIN_NUMA, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
    CL_DEVICE_PARTITION_EQUALLY, Device,
};

/// At least two parts, or why there are not.
pub(super) fn split(device: Device, how: Split) -> Result<Vec<Device>, String> {
    let cores = device.max_compute_units().map_err(|error| error.to_string())?;
    let (scheme, argument, most, manner) = match how {
        Split::ByNumaNode => {
            let domain = CL_DEVICE_AFFINITY_DOMAIN_NUMA as isize;
            (CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, domain, cores, "by NUMA node")
        }
        // Rounding down may give more parts than were asked for, and never fewer while cores last.
        Split::Into(parts) => {
            let each = (cores / parts).max(1) as isize;
            (CL_DEVICE_PARTITION_EQUALLY, each, parts, "into equal parts")
        }
    };
    let refusal = || format!("its driver cannot split it {manner}");
    if !device.partition_properties().is_ok_and(|schemes| schemes.contains(&scheme)) {
        return Err(refusal());
    }
    match cl3::device::create_sub_devices(device.id(), &[scheme, argument, 0]) {
        Ok(ids) if ids.len() > 1 => {
            Ok(ids.into_iter().take(most as usize).map(Device::new).collect())
        }
        _ => Err(refusal()),
    }
}
