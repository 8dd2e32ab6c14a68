//! Listing and choosing devices, and the settings that do it.

use super::{assert_refused, choosing_by, mock};
use crate::support::{is_opencl, isolated, on_each_device};
use acc::{Device, DeviceKind, ErrorKind};

/// Runs `test` with exactly this type and number in the environment.
#[track_caller]
fn asking_for(device_type: &str, number: &str, test: impl FnOnce()) {
    choosing_by(&[("ACC_DEVICE_TYPE", device_type), ("ACC_DEVICE_NUM", number)], test);
}

#[test]
fn gpus_are_listed_first_and_the_host_and_check_last() {
    let order = [
        DeviceKind::Gpu,
        DeviceKind::Cpu,
        DeviceKind::Accelerator,
        DeviceKind::Host,
        DeviceKind::Check,
    ];
    let devices = acc::devices();
    assert!(
        devices.is_sorted_by_key(|device| order.iter().position(|&kind| kind == device.kind()))
    );
    assert!(devices.ends_with(&[Device::host(), Device::check()]));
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
    for (name, text, help) in [
        ("ACC_SYNCHRONOUS", "maybe", "1, 0"),
        ("ACC_OPENCL_DEVICE", "first", "counting from 0"),
        ("ACC_OPENCL_DEVSPLIT", "half", "whole number"),
        ("ACC_OPENCL_VERBOSE", "very", "whole number"),
        ("ACC_OPENCL_DUMP", "ptx", "whole number"),
        ("ACC_CACHE", "/tmp", "on, off"),
        ("ACC_CACHE_SIZE", "500", "as in 500M"),
    ] {
        choosing_by(&[(name, text)], || assert_refused(ErrorKind::Config, &[name, text, help]));
    }
}

#[test]
fn a_missing_device_is_refused_with_those_that_were_found() {
    for (word, number) in [("gpu", "99"), ("", "99"), ("host", "1"), ("check", "1")] {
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
    let (_, stderr) = mock::without_loader(&[], || {
        assert_eq!(acc::devices(), [Device::host(), Device::check()]);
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

#[test]
fn the_settings_choose_in_their_order_of_precedence() {
    const TYPE: &str = "ACC_DEVICE_TYPE";
    const NUM: &str = "ACC_DEVICE_NUM";
    const DEVTYPE: &str = "ACC_OPENCL_DEVTYPE";
    const VENDOR: &str = "ACC_OPENCL_VENDOR";
    const DEVICE: &str = "ACC_OPENCL_DEVICE";
    let cases: &[(&[_], _)] = &[
        (&[], "Green 80"),
        (&[(NUM, "1")], "Red 64"),
        (&[(TYPE, "NVIDIA"), (NUM, "1")], "Green 40"),
        (&[(TYPE, "radeon")], "Red 64"),
        (&[(TYPE, "accelerator")], "Gate 8"),
        (&[(DEVTYPE, " CPU ")], "Blue 128"),
        (&[(DEVTYPE, "fpga")], "Gate 8"),
        (&[(DEVTYPE, "all")], "Green 80"),
        (&[(DEVTYPE, "gpu"), (DEVICE, "2")], "Green 40"),
        (&[(DEVICE, "4")], "Blue 128"),
        (&[(VENDOR, "vIdIa"), (DEVICE, "2")], "Green 16"),
        (&[(VENDOR, "amd")], "Red 64"),
        (&[(VENDOR, "intel")], "Blue 128"),
        (&[(VENDOR, "intel"), (NUM, "1")], "Gate 8"),
        (&[(NUM, "1"), (DEVICE, "2")], "Red 64"),
        (&[(TYPE, "nvidia"), (DEVICE, "1")], "Green 40"),
        (&[(TYPE, "host"), (DEVTYPE, "gpu"), (DEVICE, "2")], "host"),
    ];
    for (variables, name) in cases {
        mock::with_platforms(variables, || {
            assert_eq!(acc::current_device().unwrap().name(), *name)
        });
    }

    let refused: &[(&[_], &[_])] = &[
        (&[(VENDOR, "acme")], &["matches ACC_OPENCL_VENDOR=acme", "hides Green 80"]),
        (&[(DEVICE, "6")], &["matches ACC_OPENCL_DEVICE=6", "Gate 8"]),
        (&[(TYPE, "gpu"), (DEVTYPE, "cpu")], &["ACC_DEVICE_TYPE=gpu ACC_OPENCL_DEVTYPE=cpu"]),
    ];
    for (variables, words) in refused {
        mock::with_platforms(variables, || assert_refused(ErrorKind::NoDevice, words));
    }
    mock::with_platforms(&[(DEVTYPE, "gpu"), (VENDOR, "amd")], || {
        assert_eq!(mock::names(acc::devices()), ["Red 64", "host", "check"]);
    });
}

#[test]
fn a_rank_takes_the_gpu_of_its_place_on_the_machine() {
    const OPEN_MPI: &str = "OMPI_COMM_WORLD_LOCAL_RANK";
    const MPICH: &str = "MPI_LOCALRANKID";
    const SLURM: &str = "SLURM_LOCALID";
    // The three that are on the first GPU's platform go round.
    let cases: &[(&[_], _)] = &[
        (&[(OPEN_MPI, "0")], "Green 80"),
        (&[(OPEN_MPI, "1")], "Green 40"),
        (&[(MPICH, "2")], "Green 16"),
        (&[(SLURM, "4")], "Green 40"),
        (&[(OPEN_MPI, "2"), (SLURM, "0")], "Green 16"),
        (&[(MPICH, "1"), (SLURM, "0")], "Green 40"),
        (&[(OPEN_MPI, "5"), ("ACC_DEVICE_TYPE", "opencl")], "Green 16"),
        (&[(OPEN_MPI, "1"), ("ACC_DEVICE_NUM", "0")], "Green 80"),
        (&[(OPEN_MPI, "1"), ("ACC_OPENCL_DEVICE", "0")], "Green 80"),
        (&[(OPEN_MPI, "1"), ("ACC_DEVICE_TYPE", "host")], "host"),
    ];
    for (variables, name) in cases {
        mock::with_platforms(variables, || {
            assert_eq!(acc::current_device().unwrap().name(), *name)
        });
    }
    mock::with_platforms(&[(SLURM, "x")], || assert_refused(ErrorKind::Config, &[SLURM]));
}

#[test]
fn set_device_moves_later_loops_and_only_those() {
    isolated(&[], || {
        let launches = |device: &Device| acc::with_device(device, acc::stats).launches;
        let devices = crate::support::test_devices();
        for (done, device) in devices.iter().enumerate() {
            acc::set_device(device);
            assert_eq!(acc::current_device().unwrap(), *device);
            super::compute();
            assert!(devices.iter().enumerate().all(|(n, d)| launches(d) == u64::from(n <= done)));
        }
    });
}
