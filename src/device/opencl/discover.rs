//! Finds the OpenCL devices, without opening any.

use super::OpenCl;
use super::driver::{self, DeviceId};
use super::split::split;
use crate::device::DeviceKind;
use crate::device::properties::Info;
use crate::device::settings::SETTINGS;
use crate::kernel::emit::{Atomics, Target};
use crate::kernel::schedule::{Limits, Schedule, WARP};
use crate::kernel::team::Support;
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST,
    Device,
};
use opencl3::error_codes::ClError;
use opencl3::platform::get_platforms;
use std::ffi::{CStr, c_char};

/// Every device that can compile and run kernels. A platform or a device that fails is left out,
/// with a line in `notes`.
pub(in crate::device) fn discover(notes: &mut Vec<String>) -> Vec<(Info, OpenCl)> {
    let platforms = keeping_driver_list(get_platforms).unwrap_or_else(|error| {
        notes.push(match cl3::load_library() {
            Err(error) => format!("the OpenCL loader did not load: {error}"),
            Ok(_) => format!("the OpenCL loader found no platform: {error}"),
        });
        Vec::new()
    });
    let mut found = Vec::new();
    for platform in platforms {
        let name = platform.name().map_or("unnamed".to_owned(), |name| name.trim().to_owned());
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL);
        match &ids {
            Ok(ids) if ids.is_empty() => notes.push(format!("platform `{name}` has no device")),
            Ok(_) => {}
            Err(error) => notes.push(format!("platform `{name}` is left out: {error}")),
        }
        for device in ids.into_iter().flatten().map(Device::new) {
            match describe_parts(device, &name, notes) {
                Ok(parts) => found.extend(parts),
                Err(error) => notes.push(format!("a device of `{name}` is left out: {error}")),
            }
        }
    }
    notes.iter().for_each(|note| tracing::debug!(target: "acc", "{note}"));
    found
}

pub(in crate::device) fn has_loader() -> bool {
    cl3::load_library().is_ok()
}

/// Khronos's loader splits `OCL_ICD_FILENAMES` in place, which would leave this process's children
/// with only the first driver. This puts the separators back.
fn keeping_driver_list<T>(load: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *mut c_char;
    }
    const NAME: &CStr = c"OCL_ICD_FILENAMES";
    // SAFETY: the result is null or a C string. The loader makes the same call, and whoever changes
    // the environment promises that no other thread is reading it.
    let (list, before) = unsafe {
        let list = getenv(NAME.as_ptr());
        (list, if list.is_null() { Vec::new() } else { CStr::from_ptr(list).to_bytes().to_vec() })
    };
    let loaded = load();
    // SAFETY: as above. It is the same string, and only bytes that the loader wrote are written.
    unsafe {
        if getenv(NAME.as_ptr()) == list {
            for (at, &byte) in before.iter().enumerate().filter(|&(at, _)| *list.add(at) == 0) {
                *list.add(at) = byte as c_char;
            }
        }
    }
    loaded
}

/// The device, or the sub-devices that the settings make of it, or nothing if it is of no use.
fn describe_parts(
    device: Device,
    platform: &str,
    notes: &mut Vec<String>,
) -> Result<Vec<(Info, OpenCl)>, ClError> {
    let name = device.name()?.trim().to_owned();
    let needs = [
        (device.available()?, "it is not available"),
        (device.compiler_available()?, "it has no compiler"),
        // Numbers are copied as bytes, so the two ends must agree on their order.
        (device.endian_little()? && cfg!(target_endian = "little"), "one end is big-endian"),
    ];
    if let Some((_, lack)) = needs.iter().find(|(is_met, _)| !is_met) {
        notes.push(format!("{name} is left out: {lack}"));
        return Ok(Vec::new());
    }
    match SETTINGS.split.map(|how| split(device, how)) {
        Some(Ok(parts)) => {
            let name = |number| format!("{name}, part {number} of {}", parts.len());
            return (1..).zip(&parts).map(|(n, &part)| describe(part, name(n), platform)).collect();
        }
        Some(Err(why)) => notes.push(format!("{name} is not split: {why}")),
        None => {}
    }
    Ok(vec![describe(device, name, platform)?])
}

fn describe(device: Device, name: String, platform: &str) -> Result<(Info, OpenCl), ClError> {
    // A simulator may claim every type.
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let info = Info {
        kind,
        name,
        vendor: device.vendor()?.trim().to_owned(),
        platform: platform.to_owned(),
        version: device.version()?.trim().to_owned(),
        driver_version: device.driver_version()?.trim().to_owned(),
        cores: device.max_compute_units()?,
        clock_mhz: device.max_clock_frequency().unwrap_or(0),
        memory: device.global_mem_size()?,
        largest_buffer: device.max_mem_alloc_size()?,
        is_integrated: device.host_unified_memory().unwrap_or(false),
        extensions: device.extensions()?.split_whitespace().map(str::to_owned).collect(),
    };
    tracing::debug!(target: "acc", ?info, "found a device");
    if is_oclgrind(&info) {
        driver::take_turns();
    }
    let (target, limits) = (target(device, &info)?, limits(device)?);
    let context = Default::default();
    Ok((info, OpenCl { id: DeviceId::of(device), target, limits, context }))
}

pub(super) fn is_oclgrind(info: &Info) -> bool {
    info.name.starts_with("Oclgrind")
}

fn target(device: Device, info: &Info) -> Result<Target, ClError> {
    const IEEE: u64 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    let single = device.single_fp_config()?;
    let has_extension = |name: &str| info.extensions.iter().any(|known| known == name);
    let is_nvidia = has_extension("cl_nv_device_attribute_query");
    let nvidia_generation = if is_nvidia { device.compute_capability_major_nv()? } else { 0 };
    // From Volta on, any lanes of one of NVIDIA's warps can wait for each other, in inline PTX.
    let warp = if nvidia_generation >= 7 { WARP } else { 1 };
    Ok(Target {
        name: info.name.clone(),
        schedule: if info.kind == DeviceKind::Cpu { Schedule::Runs } else { Schedule::Lanes },
        // Without `f64`, some drivers refuse the question.
        has_f64: device.double_fp_config().is_ok_and(|double| double & IEEE == IEEE),
        has_ieee_f32: single & IEEE == IEEE,
        has_exact_f32_division: single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        atomics: Atomics {
            has_64_bits: ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]
                .into_iter()
                .all(has_extension),
            has_ptx: nvidia_generation >= 6,
        },
        argument_bytes: device.max_parameter_size()?,
        optimise: !is_oclgrind(info),
        teams: Support { warp, local_bytes: device.local_mem_size()? },
    })
}

fn limits(device: Device) -> Result<Limits, ClError> {
    let extents = device.max_work_item_sizes()?;
    Ok(Limits {
        compute_units: device.max_compute_units()?.into(),
        lanes: device.max_work_group_size()? as u64,
        extents: [0, 1, 2].map(|d| extents.get(d).map_or(1, |&extent| extent as u64)),
    })
}
