//! The list of devices, their properties, and the finder.

use super::mock::{self, names};
use super::{compute, files_in};
use crate::support::{
    assert_has, first_device, folder, in_child, is_opencl, isolated, test_devices,
};
use acc::{Device, DeviceKind, ErrorKind, SortBy};

#[test]
fn a_broken_platform_or_device_hides_no_other() {
    let (_, stderr) = mock::with_platforms(&[], || {
        let all =
            ["Green 80", "Red 64", "Green 40", "Green 16", "Blue 128", "Gate 8", "host", "check"];
        assert_eq!(names(acc::devices()), all);
    });
    assert_eq!(stderr, "");
}

#[test]
fn bad_vendor_files_hide_no_driver() {
    let vendors = folder("vendors");
    let found = names(acc::devices()).join("|");
    if !in_child() {
        let real = std::env::var("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".to_owned());
        for (number, file) in files_in(&real).iter().enumerate() {
            std::fs::copy(file, format!("{vendors}/m{number}.icd")).unwrap();
        }
        for (name, text) in [("a", "libabsent.so\n"), ("b", ""), ("z", "libm.so.6\n")] {
            std::fs::write(format!("{vendors}/{name}.icd"), text).unwrap();
        }
    }
    let (stdout, _) = isolated(&[("OCL_ICD_VENDORS", &vendors)], || {
        println!("<{found}>");
        acc::with_device(&first_device(), compute);
    });
    assert_has(&stdout, &[&format!("<{found}>")]);
}

#[test]
fn the_properties_are_the_drivers() {
    mock::with_platforms(&[], || {
        let gpu = acc::current_device().unwrap();
        assert_eq!(
            (gpu.kind(), gpu.name(), gpu.vendor(), gpu.platform()),
            (DeviceKind::Gpu, "Green 80", "NVIDIA Corporation", "Green")
        );
        assert_eq!((gpu.version(), gpu.driver_version()), ("OpenCL 1.2 mock", "7.5"));
        assert_eq!((gpu.cores(), gpu.clock_mhz()), (132, 1980));
        assert_eq!((gpu.memory(), gpu.largest_buffer()), (80 << 30, 20 << 30));
        assert_eq!(gpu.extensions(), ["cl_khr_fp64", "cl_nv_x"]);
    });
}

#[test]
fn each_device_has_properties_and_is_found_by_them() {
    for device in test_devices() {
        assert!(device.cores() > 0);
        if is_opencl(&device) {
            assert!(device.version().starts_with("OpenCL "), "{}", device.version());
            assert!(![device.vendor(), device.platform(), device.driver_version()].contains(&""));
            assert!((1..=device.memory()).contains(&device.largest_buffer()));
        } else {
            assert_eq!((device.vendor(), device.extensions()), ("", &[][..]));
            assert_eq!(device.memory() > 0, crate::support::has_memory(&device));
        }
        let like_it = Device::find().kind(device.kind()).vendor(device.vendor());
        let like_it = like_it.name_like(device.name()).extensions(device.extensions().join(" "));
        assert!(like_it.all().contains(&device));
    }
    assert_eq!(Device::find().all(), acc::devices());
}

#[test]
fn the_finder_filters_prefers_and_sorts() {
    mock::with_platforms(&[], || {
        let gpus = || Device::find().kind(DeviceKind::Gpu);
        let cases: [(_, &[_]); 11] = [
            (gpus(), &["Green 80", "Red 64", "Green 40", "Green 16"]),
            (gpus().vendor(" AMD, nvidia"), &["Red 64", "Green 80", "Green 40", "Green 16"]),
            (Device::find().vendor("acme,intel,amd"), &["Blue 128", "Gate 8", "Red 64"]),
            (Device::find().name_like("REEN 4"), &["Green 40"]),
            (gpus().extensions("cl_khr_fp64"), &["Green 80", "Red 64", "Green 40"]),
            (gpus().extensions("cl_nv_x, cl_khr_fp64"), &["Green 80", "Green 40"]),
            (gpus().sort_by(SortBy::Cores), &["Red 64", "Green 16", "Green 80", "Green 40"]),
            (gpus().sort_by(SortBy::Clock), &["Green 16", "Green 40", "Green 80", "Red 64"]),
            (
                gpus().sort_by(SortBy::Cores).sort_by(SortBy::Clock).vendor("nvidia,amd"),
                &["Green 16", "Green 40", "Green 80", "Red 64"],
            ),
            (
                Device::find().extensions("cl_khr_fp64").sort_by(SortBy::Memory),
                &["Blue 128", "Green 80", "Red 64", "Green 40"],
            ),
            (Device::find().kind(DeviceKind::Host), &["host"]),
        ];
        for (finder, expected) in cases {
            assert_eq!(names(finder.all()), expected, "{finder:?}");
            assert_eq!(finder.first().unwrap().name(), expected[0]);
        }

        let none = gpus().vendor("intel").name_like("h100");
        let error = none.first().unwrap_err();
        assert_eq!((none.all(), error.kind()), (vec![], ErrorKind::NoDevice));
        assert_has(&error.to_string(), &["kind Gpu", "vendor `intel`", "`h100`", "Blue 128 (Cpu)"]);
    });
}
