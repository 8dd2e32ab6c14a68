//! `ACC_OPENCL_VERBOSE` and `ACC_OPENCL_DUMP`.

use super::{compute, files_in, mock};
use crate::support::{assert_has, first_device, folder, is_opencl, isolated};

#[test]
fn verbose_1_tells_what_was_found_and_chosen() {
    let variables = [("ACC_OPENCL_VERBOSE", "1"), ("SLURM_LOCALID", "1")];
    let (_, stderr) = mock::with_platforms(&variables, || {
        assert_eq!(acc::current_device().unwrap(), acc::current_device().unwrap());
    });
    let found = "acc: found Green 80 (Gpu), Red 64 (Gpu),";
    assert_has(&stderr, &[found, "acc: platform `Broken` is left out: CL_OUT_OF_HOST_MEMORY"]);
    let chosen = "acc: using Green 40, because SLURM_LOCALID=1 gives it number 1 among the GPUs\n";
    assert_eq!(stderr.matches(chosen).count(), 1, "{stderr}");
}

#[test]
fn verbose_2_times_each_build_and_3_each_launch() {
    let told = ["1", "2", "3"].map(|level| {
        let twice = || acc::with_device(&first_device(), || [(); 2].map(|()| compute()));
        isolated(&[("ACC_OPENCL_VERBOSE", level)], || _ = twice()).1
    });
    let times = |stderr: &String, what: &str| {
        let time = |line: &str| {
            let (place, rest) = line.split_once(what)?;
            assert_has(place, &["devices/mod.rs:"]);
            rest.split(' ').next()?.parse::<f64>().ok().filter(|&time| time > 0.0)
        };
        stderr.lines().filter_map(time).count()
    };
    let counts =
        told.each_ref().map(|it| (times(it, ": built from source in "), times(it, ": ran in ")));
    let expected = if is_opencl(&first_device()) { [(0, 0), (1, 0), (1, 2)] } else { [(0, 0); 3] };
    assert_eq!(counts, expected, "{told:?}");
}

#[test]
fn dump_writes_the_source_and_then_the_binary() {
    let dumped = ["1", "2"].map(|level| {
        let folder = folder(&format!("dump-{level}"));
        isolated(&[("ACC_OPENCL_DUMP", level)], || {
            std::env::set_current_dir(&folder).unwrap();
            acc::with_device(&first_device(), compute);
        });
        files_in(&folder)
    });
    let device = first_device();
    let binary = if device.platform() == "NVIDIA CUDA" { "ptx" } else { "bin" };
    for (files, mut expected) in dumped.iter().zip([vec!["cl"], vec!["cl", binary]]) {
        expected.retain(|_| is_opencl(&device));
        assert_eq!(files.len(), expected.len(), "{files:?}");
        for file in files {
            let extension = file.extension().unwrap().to_str().unwrap();
            assert!(expected.contains(&extension), "{file:?}");
            assert_has(file.to_str().unwrap(), &["/acc-mod-"]);
            let contents = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
            assert_has(
                &contents,
                &[match extension {
                    "cl" => "kernel void",
                    "ptx" => ".entry",
                    _ => "",
                }],
            );
            assert!(!contents.is_empty());
        }
    }
}
