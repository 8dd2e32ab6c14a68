//! Listing and choosing devices, and the settings that do it.

use crate::support::{is_opencl, isolated, on_each_device};
use acc::{Device, DeviceKind, ErrorKind};

/// Runs `test` with exactly this type and number in the environment.
#[track_caller]
fn asking_for(device_type: &str, number: &str, test: impl FnOnce()) {
    isolated(&[("ACC_DEVICE_TYPE", device_type), ("ACC_DEVICE_NUM", number)], test);
}

#[track_caller]
fn assert_refused(kind: ErrorKind, words: &[&str]) {
    let error = acc::current_device().unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no `{word}` in: {error}");
    }
    assert_eq!(acc::wait_all().unwrap_err().kind(), kind);
}

#[test]
fn gpus_are_listed_first_and_the_host_last() {
    let order = [DeviceKind::Gpu, DeviceKind::Cpu, DeviceKind::Accelerator, DeviceKind::Host];
    let devices = acc::devices();
    assert!(
        devices.is_sorted_by_key(|device| order.iter().position(|&kind| kind == device.kind()))
    );
    assert_eq!(devices.last(), Some(&Device::host()));
    assert_eq!(devices, acc::devices());
}

#[test]
fn threads_that_start_together_find_the_same_devices() {
    isolated(&[], || {
        let threads = [(); 8].map(|()| std::thread::spawn(acc::devices));
        for thread in threads {
            assert_eq!(thread.join().unwrap(), acc::devices());
        }
    });
}

#[test]
fn the_default_is_the_first_gpu_or_else_the_host() {
    asking_for("", "  ", || {
        let gpu = acc::devices().into_iter().find(|device| device.kind() == DeviceKind::Gpu);
        assert_eq!(acc::current_device().unwrap(), gpu.unwrap_or_else(Device::host));
    });
}

#[test]
fn a_type_is_read_in_any_case_and_with_spaces() {
    for word in ["host", " HOST ", "MultiCore"] {
        asking_for(word, " 0", || assert_eq!(acc::current_device().unwrap(), Device::host()));
    }
    for word in ["OpenCL", "not_host"] {
        asking_for(word, "", || match acc::devices().into_iter().find(is_opencl) {
            Some(first) => assert_eq!(acc::current_device().unwrap(), first),
            None => assert_refused(ErrorKind::NoDevice, &["no OpenCL device"]),
        });
    }
}

#[test]
fn a_misspelt_setting_is_refused_with_the_valid_words() {
    asking_for("gpus", "", || {
        assert_refused(ErrorKind::Config, &["`gpus`", "ACC_DEVICE_TYPE", "gpu, cpu", "not_host"])
    });
    asking_for("host", "-1", || assert_refused(ErrorKind::Config, &["`-1`", "ACC_DEVICE_NUM"]));
    isolated(&[("ACC_SYNCHRONOUS", "maybe")], || {
        assert_refused(ErrorKind::Config, &["`maybe`", "ACC_SYNCHRONOUS", "1, 0"])
    });
}

#[test]
fn a_missing_device_is_refused_with_those_that_were_found() {
    for (word, number) in [("gpu", "99"), ("", "99"), ("host", "1"), ("check", "0")] {
        asking_for(word, number, || {
            let devices = acc::devices();
            let mut words: Vec<_> = devices.iter().map(Device::name).collect();
            words.extend([word, number]);
            assert_refused(ErrorKind::NoDevice, &words);
        });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_library_the_host_is_used_in_silence() {
    // The search for the library ends at the first file of its name, which here cannot be loaded.
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-opencl");
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(format!("{folder}/libOpenCL.so.1"), "").unwrap();
    let variables = [
        ("LD_LIBRARY_PATH", folder),
        ("LD_PRELOAD", ""),
        ("OPENCL_DYLIB_PATH", "libOpenCL.so.1"),
        ("ACC_DEVICE_TYPE", ""),
        ("ACC_DEVICE_NUM", ""),
    ];
    let (_, stderr) = isolated(&variables, || {
        assert_eq!(acc::devices(), [Device::host()]);
        assert_eq!(acc::current_device().unwrap(), Device::host());
        acc::wait_all().unwrap();
    });
    assert_eq!(stderr, "");
}

#[test]
fn the_program_overrides_the_environment() {
    asking_for("nonsense", "", || {
        let (first, host) = (acc::devices().remove(0), Device::host());
        assert_eq!(acc::with_device(&host, acc::current_device).unwrap(), host);
        assert_refused(ErrorKind::Config, &[]);

        acc::set_device(&first);
        acc::with_device(&host, || {
            assert_eq!(acc::current_device().unwrap(), host);
            assert_eq!(std::thread::spawn(acc::current_device).join().unwrap().unwrap(), first);
        });
        assert_eq!(acc::current_device().unwrap(), first);
    });
}

#[test]
fn with_device_restores_the_device_after_a_panic() {
    on_each_device(|| {
        let before = acc::current_device().unwrap();
        std::panic::catch_unwind(|| acc::with_device(&Device::host(), || panic!())).unwrap_err();
        assert_eq!(acc::current_device().unwrap(), before);
        acc::wait_all().unwrap();
    });
}
