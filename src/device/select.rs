//! Which device is current.

use super::Device;
use super::choice::FROM_ENVIRONMENT;
use super::settings::{SETTINGS, Verbose};
use crate::error::Result;
use std::cell::Cell;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

static FOR_PROCESS: AtomicPtr<super::State> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    static FOR_THREAD: Cell<Option<&'static super::State>> = const { Cell::new(None) };
}

/// The device that this thread's loops and regions use.
///
/// It is the first of these that applies: the innermost [`with_device`]; the last [`set_device`];
/// the one that the `ACC_DEVICE_*` and `ACC_OPENCL_*` variables name; the first GPU, or under MPI
/// or Slurm the GPU of the process's rank on its machine; the host.
///
/// ```
/// println!("loops run on {}", acc::current_device()?);
/// # acc::Result::Ok(())
/// ```
///
/// # Errors
///
/// [`Config`](crate::ErrorKind::Config) for a setting that makes no sense, and
/// [`NoDevice`](crate::ErrorKind::NoDevice) if the environment names a device that is not there.
pub fn current_device() -> Result<Device> {
    // Reported here so that it is an error on the host too, which has no other use for it.
    if let Some(mistake) = &SETTINGS.mistake {
        return Err(mistake.clone());
    }
    // SAFETY: it is null, or came from a `&'static`.
    match FOR_THREAD.get().or_else(|| unsafe { FOR_PROCESS.load(Acquire).as_ref() }) {
        Some(state) => Ok(Device(state)),
        None => FROM_ENVIRONMENT.as_ref().map(|choice| choice.device.clone()).map_err(Clone::clone),
    }
}

/// Makes `device` the default of every thread, whatever the environment says.
///
/// ```
/// acc::set_device(&acc::Device::check());
/// let elsewhere = std::thread::spawn(acc::current_device).join().unwrap()?;
/// assert_eq!(elsewhere, acc::Device::check());
/// # acc::Result::Ok(())
/// ```
pub fn set_device(device: &Device) {
    FOR_PROCESS.store(std::ptr::from_ref(device.0).cast_mut(), Release);
    Verbose::Devices.tell(format_args!("using {device}, because of `set_device`"));
}

/// Runs `body` with `device` as the current device of this thread alone.
///
/// Threads and rayon tasks that `body` starts do not inherit it, so call this inside each of them.
///
/// ```
/// let host = acc::Device::host();
/// assert_eq!(acc::with_device(&host, acc::current_device)?, host);
/// # acc::Result::Ok(())
/// ```
pub fn with_device<R>(device: &Device, body: impl FnOnce() -> R) -> R {
    let _scope = Scope(FOR_THREAD.replace(Some(device.0)));
    body()
}

/// Puts back the thread's earlier choice.
struct Scope(Option<&'static super::State>);

impl Drop for Scope {
    fn drop(&mut self) {
        FOR_THREAD.set(self.0);
    }
}
