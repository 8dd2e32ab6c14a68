//! Which devices there are, and which one is current.

use super::settings::{DeviceType, SETTINGS};
use super::{Device, DeviceKind, opencl};
use crate::error::{Error, ErrorKind, Result};
use parking_lot::RwLock;
use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::LazyLock;

/// Found once: on PoCL 3.1, threads that search at the same time find nothing.
static OPENCL: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let mut found = opencl::discover();
    found.sort_by_key(|(info, _)| {
        (info.kind != DeviceKind::Gpu, info.kind != DeviceKind::Cpu, Reverse(info.memory))
    });
    let device = |(index, (info, backend))| {
        let backend: &opencl::OpenCl = Box::leak(Box::new(backend));
        Device::new(index, info, Some(backend))
    };
    (1..).zip(found).map(device).collect()
});

static FROM_ENVIRONMENT: LazyLock<Result<Device>> = LazyLock::new(from_environment);

static FOR_PROCESS: RwLock<Option<Device>> = RwLock::new(None);

thread_local! {
    static FOR_THREAD: Cell<Option<&'static super::State>> = const { Cell::new(None) };
}

/// Every device: GPUs, then OpenCL CPUs, then other OpenCL devices, each by memory with the largest
/// first; then the host. With no OpenCL library, that is the host alone.
pub fn devices() -> Vec<Device> {
    OPENCL.iter().cloned().chain([Device::host()]).collect()
}

/// The device that this thread's loops and regions use.
///
/// It is the first of these that applies: the innermost [`with_device`]; the last [`set_device`];
/// the one that `ACC_DEVICE_TYPE` and `ACC_DEVICE_NUM` name; the first GPU; the host.
///
/// # Errors
///
/// [`ErrorKind::Config`] for a setting that makes no sense, and [`ErrorKind::NoDevice`] if the
/// environment names a device that is not there.
pub fn current_device() -> Result<Device> {
    // Reported here so that it is an error on the host too, which has no other use for it.
    SETTINGS.synchronous.clone()?;
    match FOR_THREAD.get().map(Device).or_else(|| FOR_PROCESS.read().clone()) {
        Some(device) => Ok(device),
        None => FROM_ENVIRONMENT.clone(),
    }
}

/// Makes `device` the default of every thread, whatever the environment says.
pub fn set_device(device: &Device) {
    *FOR_PROCESS.write() = Some(device.clone());
}

/// Runs `body` with `device` as the current device of this thread alone.
///
/// ```
/// let host = acc::Device::host();
/// assert_eq!(acc::with_device(&host, acc::current_device)?, host);
/// # acc::Result::Ok(())
/// ```
pub fn with_device<R>(device: &Device, body: impl FnOnce() -> R) -> R {
    struct Restore(Option<&'static super::State>);

    impl Drop for Restore {
        fn drop(&mut self) {
            FOR_THREAD.set(self.0);
        }
    }

    let _restore = Restore(FOR_THREAD.replace(Some(device.0)));
    body()
}

fn from_environment() -> Result<Device> {
    const GPU: DeviceType = DeviceType::Kind(DeviceKind::Gpu);
    const HOST: DeviceType = DeviceType::Kind(DeviceKind::Host);

    let (asked, number) = (SETTINGS.device_type.clone()?, SETTINGS.device_num.clone()?);
    let wanted = match asked {
        Some((_, wanted)) => wanted,
        None if OPENCL.iter().any(|device| GPU.includes(&device.0.info)) => GPU,
        None => HOST,
    };
    // Choosing the host must not load OpenCL.
    let candidates = if wanted == HOST { vec![Device::host()] } else { devices() };
    let mut matching = candidates.into_iter().filter(|device| wanted.includes(&device.0.info));
    matching.nth(number.unwrap_or(0)).ok_or_else(|| no_device(asked.map(|(word, _)| word), number))
}

fn no_device(word: Option<&str>, number: Option<usize>) -> Error {
    let word = word.map(|word| format!("ACC_DEVICE_TYPE={word}"));
    let number = number.map(|number| format!("ACC_DEVICE_NUM={number}"));
    let asked = word.into_iter().chain(number).collect::<Vec<_>>().join(" ");
    let describe = |device: &Device| format!("{device} ({:?})", device.kind());
    let found = OPENCL.iter().map(describe).collect::<Vec<_>>().join(", ");
    let (found, help) = if found.is_empty() {
        (
            "the host and no OpenCL device".to_owned(),
            "install the OpenCL loader and your device's driver, or unset it to run on the host",
        )
    } else {
        (
            format!("{found} and the host"),
            "name one of those (numbers count from 0 within a type), or unset it for the default",
        )
    };
    Error::new(ErrorKind::NoDevice, format!("no device matches {asked}; found {found}")).help(help)
}
