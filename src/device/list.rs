//! Which devices there are.

use super::settings::{SETTINGS, Verbose};
use super::{Device, DeviceKind, opencl};
use crate::error::{Error, ErrorKind};
use std::cmp::Reverse;
use std::sync::LazyLock;

/// The OpenCL devices.
pub(super) struct Listed {
    pub(super) visible: Vec<Device>,
    /// Those that a setting hides, each with that setting.
    pub(super) hidden: Vec<(String, DeviceKind, &'static str)>,
    /// What failed or was left out during the search.
    pub(super) notes: Vec<String>,
}

/// Found once: on PoCL 3.1, threads that search at the same time find nothing.
pub(super) static OPENCL: LazyLock<Listed> = LazyLock::new(|| {
    let mut notes = Vec::new();
    let mut found = opencl::discover(&mut notes);
    found.sort_by_key(|(info, _)| {
        (info.kind != DeviceKind::Gpu, info.kind != DeviceKind::Cpu, Reverse(info.memory))
    });
    let mut listed = Listed { visible: Vec::new(), hidden: Vec::new(), notes };
    for (info, backend) in found {
        let by_type = SETTINGS.opencl_type.as_ref().filter(|only| !only.value.includes(&info));
        let by_vendor = SETTINGS.opencl_vendor.as_ref().filter(|o| o.value.rank(&info).is_none());
        match by_type.map(|only| &only.setting).or(by_vendor.map(|only| &only.setting)) {
            Some(setting) => listed.hidden.push((info.name, info.kind, setting)),
            None => {
                let backend: &opencl::OpenCl = Box::leak(Box::new(backend));
                listed.visible.push(Device::new(listed.visible.len() + 2, info, Some(backend)));
            }
        }
    }
    listed.notes.iter().for_each(|note| Verbose::Devices.tell(note));
    Verbose::Devices.tell(format_args!("found {}", listed.describe()));
    listed
});

impl Listed {
    fn describe(&self) -> String {
        let describe = |device: &Device| format!("{device} ({:?})", device.kind());
        let mut text = match &self.visible[..] {
            [] => "the host, check and no OpenCL device".to_owned(),
            some => {
                some.iter().map(describe).collect::<Vec<_>>().join(", ") + ", the host and check"
            }
        };
        for (name, _, setting) in &self.hidden {
            text += &format!("; {setting} hides {name}");
        }
        text
    }
}

/// Every device: GPUs, then OpenCL CPUs, then other OpenCL devices, each by memory with the largest
/// first; then the host and `check`. With no OpenCL library, there are only those two.
///
/// `ACC_OPENCL_DEVTYPE` and `ACC_OPENCL_VENDOR` hide OpenCL devices, and `ACC_OPENCL_DEVSPLIT` puts
/// a device's parts in its place.
///
/// ```
/// let devices = acc::devices();
/// devices.iter().for_each(|device| println!("{device}"));
/// assert!(devices.ends_with(&[acc::Device::host(), acc::Device::check()]));
/// ```
pub fn devices() -> Vec<Device> {
    OPENCL.visible.iter().cloned().chain([Device::host(), Device::check()]).collect()
}

/// Says that nothing matches `asked`. `way_out` is for those who can do without.
pub(super) fn no_device(asked: &str, way_out: &str) -> Error {
    let help = if OPENCL.visible.is_empty() && OPENCL.hidden.is_empty() {
        "install the OpenCL loader and your device's driver (`acc-info` says what is missing)"
    } else {
        "name one of those (`acc-info` describes them; numbers count from 0 within a type)"
    };
    let what = format!("no device matches {asked}; found {}", OPENCL.describe());
    Error::new(ErrorKind::NoDevice, what).help(format!("{help}, or {way_out}"))
}
