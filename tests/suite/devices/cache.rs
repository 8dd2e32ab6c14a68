//! The kernel cache on disk.
#![cfg(unix)]

use super::{compute, files_in};
use crate::support::{first_device, folder, in_child, is_opencl, isolated};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

/// One run of a program with one loop, which must build it from source this many times.
#[track_caller]
fn run(variables: &[(&str, &str)], compiles: u64) {
    let (_, stderr) =
        isolated(&[&[("ACC_CACHE", ""), ("ACC_CACHE_SIZE", "")], variables].concat(), || {
            let device = first_device();
            acc::set_device(&device);
            compute();
            let expected =
                if is_cached() { compiles } else { crate::support::has_memory(&device).into() };
            assert_eq!(acc::stats().compiles, expected);
        });
    assert_eq!(stderr, "");
}

/// The host builds nothing, and Oclgrind always needs the source.
fn is_cached() -> bool {
    let device = first_device();
    is_opencl(&device) && !device.name().contains("Oclgrind")
}

/// Looks at or changes the entries in `folder`, between two runs.
fn between_runs(folder: &str, count: usize, visit: impl FnMut(&std::path::PathBuf)) {
    if !in_child() {
        let mut entries = files_in(folder);
        entries.retain(|file| file.extension() == Some("acc-kernel".as_ref()));
        assert_eq!(entries.len(), if is_cached() { count } else { 0 }, "{entries:?}");
        entries.iter().for_each(visit);
    }
}

#[test]
fn a_second_run_builds_nothing_unless_the_entry_is_in_doubt() {
    let folder = folder("cache") + "/new folder";
    let here = [("ACC_CACHE_DIR", &*folder)];
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    run(&here, 1);
    between_runs(&folder, 1, |entry| {
        assert_eq!((mode(entry), mode(folder.as_ref())), (0o600, 0o700));
    });
    run(&here, 0);
    run(&[here[0], ("ACC_CACHE", " Off")], 1);

    between_runs(&folder, 1, |entry| {
        let mut bytes = fs::read(entry).unwrap();
        *bytes.iter_mut().nth_back(100).unwrap() ^= 1;
        fs::write(entry, bytes).unwrap();
    });
    run(&here, 1);
    between_runs(&folder, 1, |entry| fs::write(entry, "cut").unwrap());
    run(&here, 1);
    between_runs(&folder, 1, |entry| {
        fs::set_permissions(entry, Permissions::from_mode(0o666)).unwrap()
    });
    run(&here, 1);
    run(&here, 0);
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_the_build() {
    // Permissions would not stop root.
    let file = folder("no-cache") + "/file";
    fs::write(&file, "").unwrap();
    run(&[("ACC_CACHE_DIR", &format!("{file}/cache"))], 1);
}

#[test]
fn processes_that_start_together_share_the_usual_folder() {
    let home = folder("cache-home");
    let variables = [
        ("ACC_CACHE", ""),
        ("ACC_CACHE_DIR", ""),
        ("ACC_CACHE_SIZE", ""),
        ("XDG_CACHE_HOME", &home),
    ];
    let name = std::thread::current().name().unwrap().to_owned();
    let start = || isolated(&variables, || acc::with_device(&first_device(), compute));
    std::thread::scope(|scope| {
        for _ in 0..if in_child() { 1 } else { 3 } {
            std::thread::Builder::new().name(name.clone()).spawn_scoped(scope, start).unwrap();
        }
    });
    between_runs(&format!("{home}/acc"), 1, |_| {});
    run(&variables, 0);
}

#[test]
fn the_entries_that_were_used_longest_ago_make_room() {
    let folder = folder("full-cache");
    let names = ["0.acc-kernel", "1.acc-kernel", "2.acc-kernel", "notes.txt"];
    for (age, name) in (1..).zip(names).filter(|_| !in_child()) {
        let file = File::create(format!("{folder}/{name}")).unwrap();
        file.set_permissions(Permissions::from_mode(0o600)).unwrap();
        file.set_len(5 << 20).unwrap();
        file.set_modified(SystemTime::now() - std::time::Duration::from_hours(age)).unwrap();
    }
    run(&[("ACC_CACHE_DIR", &folder), ("ACC_CACHE_SIZE", "0.001 MiB")], 1);
    let before = files_in(&folder).len();
    run(&[("ACC_CACHE_DIR", &folder), ("ACC_CACHE_SIZE", "10m")], 1);
    run(&[("ACC_CACHE_DIR", &folder), ("ACC_CACHE_SIZE", "10m")], 0);
    let left = names.map(|name| fs::exists(format!("{folder}/{name}")).unwrap());
    assert_eq!((before, left), (4, [true, !is_cached(), !is_cached(), true]));
}
