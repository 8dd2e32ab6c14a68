//! What is known of a device without opening it.

use super::{Device, DeviceKind};

#[derive(Clone, Debug)]
pub(super) struct Info {
    pub(super) kind: DeviceKind,
    pub(super) name: String,
    pub(super) vendor: String,
    pub(super) platform: String,
    pub(super) version: String,
    pub(super) driver_version: String,
    pub(super) cores: u32,
    pub(super) clock_mhz: u32,
    /// In bytes, as is `largest_buffer`.
    pub(super) memory: u64,
    pub(super) largest_buffer: u64,
    /// Whether its memory is the host's own, with no bus between them.
    pub(super) is_integrated: bool,
    pub(super) extensions: Vec<String>,
}

impl Info {
    pub(super) fn of_host() -> Self {
        Self {
            kind: DeviceKind::Host,
            name: "host".to_owned(),
            vendor: String::new(),
            platform: String::new(),
            version: String::new(),
            driver_version: String::new(),
            cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
            clock_mhz: 0,
            memory: 0,
            largest_buffer: 0,
            is_integrated: false,
            extensions: Vec::new(),
        }
    }
}

/// OpenACC's `acc_get_property`. The host has a kind, a name and cores; as in OpenACC, its other
/// properties are 0 or empty.
impl Device {
    /// What sort of hardware this is.
    pub fn kind(&self) -> DeviceKind {
        self.0.info.kind
    }

    /// The name that its driver gives it, or `host`. A sub-device's also says which part it is.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Who made it, such as `NVIDIA Corporation`.
    pub fn vendor(&self) -> &str {
        &self.0.info.vendor
    }

    /// The name of its OpenCL platform, such as `NVIDIA CUDA`.
    pub fn platform(&self) -> &str {
        &self.0.info.platform
    }

    /// The OpenCL that it supports, such as `OpenCL 3.0 CUDA`.
    pub fn version(&self) -> &str {
        &self.0.info.version
    }

    /// Its driver's version, in the vendor's own form.
    pub fn driver_version(&self) -> &str {
        &self.0.info.driver_version
    }

    /// Its compute units: a GPU's multiprocessors, or a CPU's hardware threads.
    pub fn cores(&self) -> u32 {
        self.0.info.cores
    }

    /// Its highest clock rate, in MHz.
    pub fn clock_mhz(&self) -> u32 {
        self.0.info.clock_mhz
    }

    /// The size of its own memory, in bytes.
    pub fn memory(&self) -> u64 {
        self.0.info.memory
    }

    /// The most bytes that one mapped array may have.
    pub fn largest_buffer(&self) -> u64 {
        self.0.info.largest_buffer
    }

    /// Its OpenCL extensions, such as `cl_khr_fp64`.
    pub fn extensions(&self) -> &[String] {
        &self.0.info.extensions
    }
}
