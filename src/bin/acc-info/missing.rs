//! Says why no GPU is visible, and what to do.

use super::machine::{Machine, VENDORS, Vendor};

pub(super) fn explain(machine: &Machine) -> Vec<String> {
    let mut lines = Vec::new();
    if !machine.has_loader {
        lines.push(
            "the OpenCL loader, libOpenCL.so.1, is missing: install it (Debian: ocl-icd-libopencl1), \
             or give its path in OPENCL_DYLIB_PATH"
                .to_owned(),
        );
    }
    if machine.list_may_be_cut {
        lines.push("`mpirun` may have cut OCL_ICD_FILENAMES at its first `:`; start it with HWLOC_COMPONENTS=-opencl".to_owned());
    }
    for driver in &machine.drivers {
        lines.extend(driver.failure.iter().map(|failure| format!("{} {failure}", driver.named_by)));
    }
    lines.extend(machine.gpus.iter().filter_map(|&(vendor, loads)| of_gpu(machine, vendor, loads)));
    if machine.gpus.is_empty() {
        let files: Vec<_> = VENDORS.iter().map(|vendor| vendor.icd_file).collect();
        lines.push(format!(
            "this machine shows no NVIDIA, AMD or Intel GPU; if it has one, that needs its vendor's \
             driver and ICD file ({}) in {}, and a container or a batch job must be given it",
            files.join(", "),
            machine.icd_folder.display()
        ));
    }
    lines
}

fn of_gpu(machine: &Machine, vendor: &Vendor, library_loads: bool) -> Option<String> {
    let Vendor { name, library, package, check, .. } = vendor;
    let drives_it = |library: &str| vendor.marks.iter().any(|m| library.to_lowercase().contains(m));
    let mut drivers = machine.drivers.iter().filter(|driver| drives_it(&driver.library));
    let icd_file = machine.icd_folder.join(vendor.icd_file);
    let advice = match drivers.find(|driver| driver.failure.is_none()) {
        Some(_) if !machine.has_loader => return None,
        Some(driver) => format!("{} loads and finds none: check {check}", driver.library),
        None if library_loads => {
            format!("its ICD file is missing: put the line `{library}` in {}", icd_file.display())
        }
        None => format!("its driver is missing: install {package}, which adds an ICD file"),
    };
    Some(format!("there is an {name} GPU, but {advice}"))
}

#[cfg(test)]
mod tests {
    use super::super::machine::Driver;
    use super::*;

    #[test]
    fn each_broken_link_to_a_gpu_is_named() {
        let explained = |has_loader, icd_file: Option<Option<&str>>, library_loads| {
            let driver = |failure: Option<&str>| Driver {
                named_by: "/v/nvidia.icd".to_owned(),
                library: "libnvidia-opencl.so.1".to_owned(),
                failure: failure.map(str::to_owned),
            };
            let (drivers, gpus) = (icd_file.map(driver), vec![(&VENDORS[0], library_loads)]);
            let drivers = drivers.into_iter().collect();
            let list_may_be_cut = false;
            explain(&Machine {
                has_loader,
                icd_folder: "/v".into(),
                drivers,
                list_may_be_cut,
                gpus,
            })
        };
        let cases: [(_, &[_]); 5] = [
            (explained(false, Some(None), true), &["install it (Debian: ocl-icd-libopencl1)"]),
            (
                explained(true, None, true),
                &["put the line `libnvidia-opencl.so.1` in /v/nvidia.icd"],
            ),
            (explained(true, None, false), &["install NVIDIA's OpenCL driver"]),
            (explained(true, Some(Some("is bad")), false), &["/v/nvidia.icd is bad", "install NV"]),
            (explained(true, Some(None), true), &["loads and finds none: check that `nvidia-smi`"]),
        ];
        for (lines, parts) in cases {
            assert_eq!(lines.len(), parts.len(), "{lines:?}");
            assert!(lines.iter().zip(parts).all(|(line, part)| line.contains(part)), "{lines:?}");
        }
    }
}
