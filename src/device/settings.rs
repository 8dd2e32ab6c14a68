//! The environment variables. They are read once, here and nowhere else.

use super::DeviceKind;
use super::backend::Info;
use crate::error::{Error, ErrorKind, Result};
use std::sync::LazyLock;

/// Each setting keeps its own error, so one that the program overrides does no harm.
pub(super) struct Settings {
    /// `ACC_DEVICE_TYPE`, with the word that chose it.
    pub(super) device_type: Result<Option<(&'static str, DeviceType)>>,
    /// `ACC_DEVICE_NUM`: a position, from 0, among the devices of that type.
    pub(super) device_num: Result<Option<usize>>,
    /// `ACC_SYNCHRONOUS`: wait after every launch.
    pub(super) synchronous: Result<bool>,
}

pub(super) static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    device_type: word("ACC_DEVICE_TYPE", DEVICE_TYPES),
    device_num: number("ACC_DEVICE_NUM"),
    synchronous: word("ACC_SYNCHRONOUS", SWITCH).map(|word| word.is_some_and(|(_, on)| on)),
});

/// A class of devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DeviceType {
    Kind(DeviceKind),
    OpenCl,
    /// A GPU whose vendor's name contains one of these, in lower case.
    GpuFrom(&'static [&'static str]),
}

impl DeviceType {
    pub(super) fn includes(self, device: &Info) -> bool {
        match self {
            Self::Kind(kind) => device.kind == kind,
            Self::OpenCl => !matches!(device.kind, DeviceKind::Host | DeviceKind::Check),
            Self::GpuFrom(names) => {
                let vendor = device.vendor.to_lowercase();
                device.kind == DeviceKind::Gpu && names.iter().any(|name| vendor.contains(name))
            }
        }
    }
}

const DEVICE_TYPES: &[(&str, DeviceType)] = &[
    ("gpu", DeviceType::Kind(DeviceKind::Gpu)),
    ("cpu", DeviceType::Kind(DeviceKind::Cpu)),
    ("accelerator", DeviceType::Kind(DeviceKind::Accelerator)),
    ("opencl", DeviceType::OpenCl),
    ("host", DeviceType::Kind(DeviceKind::Host)),
    ("check", DeviceType::Kind(DeviceKind::Check)),
    ("nvidia", DeviceType::GpuFrom(&["nvidia"])),
    ("radeon", DeviceType::GpuFrom(&["amd", "advanced micro devices"])),
    ("multicore", DeviceType::Kind(DeviceKind::Host)),
    ("not_host", DeviceType::OpenCl),
];

const SWITCH: &[(&str, bool)] = &[
    ("1", true),
    ("0", false),
    ("true", true),
    ("false", false),
    ("on", true),
    ("off", false),
    ("yes", true),
    ("no", false),
];

/// The variable without surrounding spaces, unless that leaves nothing.
fn text(name: &str) -> Option<String> {
    let text = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!text.is_empty()).then_some(text)
}

fn word<T: Copy>(name: &str, words: &[(&'static str, T)]) -> Result<Option<(&'static str, T)>> {
    let Some(text) = text(name) else { return Ok(None) };
    match words.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text)) {
        Some(&found) => Ok(Some(found)),
        None => {
            let words: Vec<_> = words.iter().map(|&(word, _)| word).collect();
            Err(invalid(name, &text).help(format!("use one of {}", words.join(", "))))
        }
    }
}

fn number(name: &str) -> Result<Option<usize>> {
    let parse = |text: String| {
        text.parse().map_err(|_| invalid(name, &text).help("use a whole number, counting from 0"))
    };
    text(name).map(parse).transpose()
}

fn invalid(name: &str, text: &str) -> Error {
    Error::new(ErrorKind::Config, format!("`{text}` is not a valid value for {name}"))
}
