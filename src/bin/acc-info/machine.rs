//! Looks at the links between a program and a GPU: the loader, the vendors' ICD files, the drivers
//! that those name, and the hardware.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// A maker of GPUs.
#[derive(PartialEq)]
pub(super) struct Vendor {
    pub(super) name: &'static str,
    pci_id: &'static str,
    /// What its kernel module makes, which is there even in a sandbox with no PCI bus.
    device_file: Option<&'static str>,
    /// The usual name of its ICD file.
    pub(super) icd_file: &'static str,
    /// Its OpenCL driver.
    pub(super) library: &'static str,
    /// Parts of the names of the libraries that can drive its GPUs.
    pub(super) marks: &'static [&'static str],
    pub(super) package: &'static str,
    /// What to look at if the driver loads and finds nothing.
    pub(super) check: &'static str,
}

pub(super) const VENDORS: [Vendor; 3] = [
    Vendor {
        name: "NVIDIA",
        pci_id: "0x10de",
        device_file: Some("/dev/nvidiactl"),
        icd_file: "nvidia.icd",
        library: "libnvidia-opencl.so.1",
        marks: &["nvidia"],
        package: "NVIDIA's OpenCL driver (Debian: nvidia-opencl-icd)",
        check: "that `nvidia-smi` lists it and that CUDA_VISIBLE_DEVICES does not hide it",
    },
    Vendor {
        name: "AMD",
        pci_id: "0x1002",
        device_file: Some("/dev/kfd"),
        icd_file: "amdocl64.icd",
        library: "libamdocl64.so",
        marks: &["amdocl", "rusticl", "mesa"],
        package: "ROCm's OpenCL runtime",
        check: "that you may open /dev/kfd and /dev/dri/renderD* (the group `render`)",
    },
    Vendor {
        name: "Intel",
        pci_id: "0x8086",
        device_file: None,
        icd_file: "intel.icd",
        library: "libigdrcl.so",
        marks: &["igdrcl", "rusticl"],
        package: "Intel's compute runtime (Debian: intel-opencl-icd)",
        check: "that you may open /dev/dri/renderD* (the group `render`)",
    },
];

pub(super) struct Machine {
    pub(super) has_loader: bool,
    /// Where the loader looks for ICD files.
    pub(super) icd_folder: PathBuf,
    pub(super) drivers: Vec<Driver>,
    /// Whether Open MPI has passed on `OCL_ICD_FILENAMES`, and may have left only its first driver.
    pub(super) list_may_be_cut: bool,
    /// The makers of the GPUs that are there, and whether each one's usual library loads.
    pub(super) gpus: Vec<(&'static Vendor, bool)>,
}

/// A library that the loader is told of.
pub(super) struct Driver {
    /// An ICD file, or a variable.
    pub(super) named_by: String,
    pub(super) library: String,
    pub(super) failure: Option<String>,
}

impl Machine {
    pub(super) fn inspect(has_loader: bool, settings: &BTreeMap<&str, String>) -> Self {
        let named = settings.get("OCL_ICD_VENDORS").or(settings.get("OPENCL_VENDOR_PATH"));
        let icd_folder = PathBuf::from(named.map_or("/etc/OpenCL/vendors", String::as_str));
        // One loader lets the variable name a single file.
        let files = files_in(&icd_folder).into_iter().chain([icd_folder.clone()]);
        let in_files = files.filter(|file| file.extension() == Some("icd".as_ref())).map(|file| {
            let named_by = file.display().to_string();
            match fs::read_to_string(&file) {
                Ok(text) => Driver::load(named_by, text.trim()),
                Err(error) => {
                    let failure = Some(format!("cannot be read: {error}"));
                    Driver { named_by, library: String::new(), failure }
                }
            }
        });
        let listed = settings.get("OCL_ICD_FILENAMES").into_iter().flat_map(|list| list.split(':'));
        let listed = listed.map(|library| Driver::load("OCL_ICD_FILENAMES".to_owned(), library));
        let gpus = VENDORS.iter().filter(|vendor| has_gpu_from(vendor));
        Self {
            has_loader,
            drivers: in_files.chain(listed).collect(),
            list_may_be_cut: settings.contains_key("OMPI_COMM_WORLD_LOCAL_RANK")
                && settings.get("OCL_ICD_FILENAMES").is_some_and(|list| !list.contains(':')),
            icd_folder,
            gpus: gpus.map(|vendor| (vendor, load(vendor.library).is_ok())).collect(),
        }
    }
}

impl Driver {
    fn load(named_by: String, library: &str) -> Self {
        let failure = match library {
            "" => Some("names no library".to_owned()),
            _ => load(library).err().map(|why| format!("names a driver that does not load: {why}")),
        };
        Self { named_by, library: library.to_owned(), failure }
    }
}

fn load(library: &str) -> Result<(), String> {
    match dlopen2::raw::Library::open(library) {
        // Drivers do not survive being unloaded.
        Ok(library) => Ok(_ = std::mem::ManuallyDrop::new(library)),
        Err(dlopen2::Error::OpeningLibraryError(error)) => Err(error.to_string()),
        Err(error) => Err(error.to_string()),
    }
}

fn has_gpu_from(vendor: &Vendor) -> bool {
    let is_it = |card: &PathBuf| {
        let read = |name| fs::read_to_string(card.join(name)).unwrap_or_default();
        // The PCI class of display controllers, which includes GPUs that have no display.
        read("class").starts_with("0x03") && read("vendor").trim() == vendor.pci_id
    };
    vendor.device_file.is_some_and(|file| Path::new(file).exists())
        || files_in("/sys/bus/pci/devices".as_ref()).iter().any(is_it)
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files
}
