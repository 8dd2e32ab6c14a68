//! The device that the environment chooses, and why.

use super::list::{self, OPENCL};
use super::settings::{DeviceType, Given, SETTINGS, Verbose};
use super::{Device, DeviceKind, devices};
use crate::error::Result;
use std::sync::LazyLock;

const GPU: DeviceType = DeviceType::Kind(DeviceKind::Gpu);
const HOST: DeviceType = DeviceType::Kind(DeviceKind::Host);

pub(super) struct Choice {
    pub(super) device: Device,
    /// It follows "because".
    pub(super) reason: String,
}

pub(super) static FROM_ENVIRONMENT: LazyLock<Result<Choice>> = LazyLock::new(|| {
    choose().inspect(|Choice { device, reason }| {
        Verbose::Devices.tell(format_args!("using {device}, because {reason}"))
    })
});

fn choose() -> Result<Choice> {
    let device_type = SETTINGS.device_type.clone()?;
    let named = device_type.as_ref().map(|given| given.value);
    let mut asked: Vec<_> = device_type.into_iter().map(|given| given.setting).collect();
    let mut number = SETTINGS.device_num.clone()?;

    // OpenCL's settings ask for an OpenCL device, unless the type is one that has no OpenCL.
    let mut asks_for_opencl = false;
    if !matches!(named, Some(DeviceType::Kind(DeviceKind::Host | DeviceKind::Check))) {
        let filters = [
            SETTINGS.opencl_type.as_ref().map(|given| &given.setting),
            SETTINGS.opencl_vendor.as_ref().map(|given| &given.setting),
        ];
        asked.extend(filters.into_iter().flatten().cloned());
        asks_for_opencl = !asked.is_empty() || !matches!(SETTINGS.opencl_device, Ok(None));
        if number.is_none() {
            number = SETTINGS.opencl_device.clone()?;
        }
    }
    asked.extend(number.iter().map(|given| given.setting.clone()));
    let asked = asked.join(" ");

    let wanted = match named {
        Some(wanted) => wanted,
        None if asks_for_opencl => DeviceType::OpenCl,
        None if OPENCL.visible.iter().any(|device| GPU.includes(&device.0.info)) => GPU,
        None => HOST,
    };
    // Choosing one of these must not load OpenCL.
    let mut matching = match wanted {
        HOST => vec![Device::host()],
        DeviceType::Kind(DeviceKind::Check) => vec![Device::check()],
        _ => devices(),
    };
    matching.retain(|device| wanted.includes(&device.0.info));
    let position = number.as_ref().map_or(0, |given| given.value);
    let Some(device) = matching.get(position).cloned() else {
        return Err(list::no_device(&asked, "unset it for the default"));
    };

    let by_rank = if number.is_none() { by_rank(&device, matching)? } else { None };
    let reason = match (&by_rank, &*asked) {
        (Some((_, how)), "") => format!("{how} among the GPUs"),
        (Some((_, how)), _) => format!("{how} among the devices that match {asked}"),
        (None, "") if wanted == HOST => "no GPU was found".to_owned(),
        (None, "") => "it is the first GPU".to_owned(),
        (None, _) => format!("of {asked}"),
    };
    Ok(Choice { device: by_rank.map_or(device, |(device, _)| device), reason })
}

/// The processes on one machine take in turn the devices that are like `first`. A CPU or an
/// integrated GPU beside those would hold the whole job back.
fn by_rank(first: &Device, mut matching: Vec<Device>) -> Result<Option<(Device, String)>> {
    matching.retain(|other| (other.kind(), other.platform()) == (first.kind(), first.platform()));
    if matching.len() == 1 {
        return Ok(None);
    }
    Ok(SETTINGS.local_rank.clone()?.map(|Given { value: rank, setting }| {
        let position = rank % matching.len();
        (matching.swap_remove(position), format!("{setting} gives it number {position}"))
    }))
}
