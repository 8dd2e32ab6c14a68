//! `acc-info`. It is compiled in, so that these tests need no other file.

#[path = "../../../src/bin/acc-info/main.rs"]
#[allow(dead_code)]
mod program;

use super::mock;
use crate::support::{assert_has, folder, isolated};
use serde_json::{Value, json};
use std::process::ExitCode;

#[track_caller]
fn run(arguments: &[&str], status: u8) {
    assert_eq!(program::run(arguments.iter().map(|&it| it.to_owned())), ExitCode::from(status));
}

/// The object among what the test harness prints.
fn parse(stdout: &str) -> Value {
    serde_json::from_str(&stdout[stdout.find('{').unwrap()..=stdout.rfind('}').unwrap()]).unwrap()
}

#[test]
fn every_device_passes_the_self_test() {
    let report = parse(&isolated(&[], || run(&["--json"], 0)).0);
    let devices = report["devices"].as_array().unwrap();
    assert_eq!(devices.len(), acc::devices().len());
    for (listed, device) in devices.iter().zip(acc::devices()) {
        assert_eq!(listed["name"], device.name());
        assert_eq!(listed["self_test"], json!({"passed": true, "error": null}));
    }
    assert_eq!(report["chosen"]["name"], acc::current_device().unwrap().name());
}

#[test]
fn it_gives_the_choice_the_reason_and_the_settings() {
    let variables = [("ACC_OPENCL_VENDOR", "nvidia"), ("MPI_LOCALRANKID", "1")];
    // The mock's devices cannot be opened.
    let (text, _) = mock::with_platforms(&variables, || run(&[], 1));
    let (json, _) = mock::with_platforms(&variables, || run(&["--no-self-test", "--json"], 0));
    let reason =
        "MPI_LOCALRANKID=1 gives it number 1 among the devices that match ACC_OPENCL_VENDOR=nvidia";
    assert_has(&text, &["gpu 1: Green 40", "40.0 GiB", "2000 MHz", "cl_nv_x", "passed"]);
    assert_has(
        &text,
        &["FAILED", "CL_DEVICE_NOT_AVAILABLE", &format!("Green 40, because {reason}")],
    );
    assert_has(
        &text,
        &["  ACC_CACHE=0\n", "cache: off", "=nvidia hides Red 64", "`Broken` is left out"],
    );

    let report = parse(&json);
    assert_eq!(report["chosen"], json!({"index": 1, "name": "Green 40", "reason": reason}));
    assert_eq!(report["settings"]["ACC_OPENCL_VENDOR"], "nvidia");
    assert_eq!(report["devices"][1]["memory"], 40_u64 << 30);
    assert_eq!(
        (&report["devices"][1]["self_test"], &report["missing"]),
        (&Value::Null, &json!([]))
    );
}

#[test]
#[cfg(target_os = "linux")]
fn it_says_what_is_missing() {
    let vendors = folder("info-vendors");
    std::fs::write(format!("{vendors}/acme.icd"), "libabsent.so\n").unwrap();
    let variables = [
        ("OCL_ICD_VENDORS", &*vendors),
        ("ACC_DEVICE_TYPE", "gpu"),
        ("OCL_ICD_FILENAMES", "libm.so.6"),
        ("OMPI_COMM_WORLD_LOCAL_RANK", "0"),
    ];
    let (bare, _) = mock::without_loader(&variables, || run(&[], 1));
    let only_cpus = [("ACC_OPENCL_DEVTYPE", "cpu")];
    let (hidden, _) = mock::with_platforms(&only_cpus, || run(&["--no-self-test"], 0));
    let (_, usage) = isolated(&[], || run(&["--jsno"], 2));
    assert_has(&bare, &["none: no device matches ACC_DEVICE_TYPE=gpu", "No GPU is visible"]);
    assert_has(
        &bare,
        &["libOpenCL.so.1, is missing", "acme.icd names a driver that does not load"],
    );
    assert_has(&bare, &["`mpirun` may have cut OCL_ICD_FILENAMES"]);
    assert_has(&hidden, &["No GPU is visible\n  Green 80 needs ACC_OPENCL_DEVTYPE=cpu unset"]);
    assert_has(&usage, &["unknown argument `--jsno`", "usage: acc-info"]);
}
