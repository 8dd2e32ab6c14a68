//! Several devices in one process. PoCL's CPU splits into two.

use super::{choosing_by, mock, triple};
use crate::support::{assert_has, first_device, isolated};
use acc::{Device, ErrorKind};

/// The halves of PoCL's CPU, even in a run on a simulator. Without PoCL, the ends of the list.
#[track_caller]
fn with_two_devices(variables: &[(&str, &str)], test: impl FnOnce([Device; 2])) {
    let has_pocl = |device: &Device| device.platform() == "Portable Computing Language";
    let split = [
        ("ACC_OPENCL_DEVSPLIT", "2"),
        ("OPENCL_DYLIB_PATH", "libOpenCL.so.1"),
        ("POCL_MAX_PTHREAD_COUNT", "2"),
    ];
    choosing_by(&[&split, variables].concat(), || {
        let mut devices = acc::devices();
        if devices.iter().any(has_pocl) {
            devices.retain(has_pocl);
            assert_eq!(devices.iter().map(Device::cores).collect::<Vec<_>>(), [1, 1]);
            assert!(devices[1].name().ends_with(", part 2 of 2"));
        } else {
            let is_required =
                std::env::var("ACC_TEST_REQUIRE_OPENCL").is_ok_and(|it| !it.is_empty());
            assert!(!is_required, "there is no PoCL to split");
        }
        test([devices[0].clone(), devices[devices.len() - 1].clone()])
    });
}

#[test]
fn each_device_has_its_own_table_and_totals() {
    with_two_devices(&[], |[a, b]| {
        let (shared, mut x) = (vec![1_u64; 8], vec![1; 64]);
        let first = acc::with_device(&a, || acc::data_region(|r| r.copyin(&shared))).unwrap();
        let mut own = acc::with_device(&a, || acc::enter_data_copyin(vec![2_u64; 4])).unwrap();
        acc::with_device(&a, || triple(&mut own)).unwrap();
        // A machine with no OpenCL has only the host.
        if a != b {
            acc::with_device(&b, || {
                assert!(!acc::is_present(&shared) && !acc::is_present(&own[..]));
                assert_eq!((acc::stats().mappings, acc::stats().launches), (0, 0));
                assert_eq!(triple(&mut own).unwrap_err().kind(), ErrorKind::Stale);
                let second = acc::data_region(|r| r.copyin(&shared)).unwrap();
                assert_eq!(acc::stats().mappings, 1);
                second.end().unwrap();
            });
        }
        assert!(acc::with_device(&a, || acc::is_present(&shared)));
        // Each goes back to the device that it remembers, whichever is current.
        acc::with_device(&b, || {
            first.end().unwrap();
            assert_eq!(own.exit_copyout().unwrap(), [6; 4]);
        });

        std::thread::scope(|scope| {
            for (device, half) in [&a, &b].into_iter().zip(x.chunks_mut(32)) {
                let work = |(half,): (&mut [u64],)| (0..10).try_for_each(|_| triple(half));
                scope.spawn(move || {
                    acc::with_device(device, || acc::data(|r| r.copy(half)).run(work)).unwrap()
                });
            }
        });
        assert_eq!(x, [3_u64.pow(10); 64]);
        assert_eq!([&a, &b].map(|device| acc::with_device(device, acc::stats).mappings), [0, 0]);
    });
}

#[test]
fn a_device_that_cannot_be_split_stays_whole() {
    for (split, manner) in [("1", "by NUMA node"), ("4", "into equal parts")] {
        let variables = [("ACC_OPENCL_DEVSPLIT", split), ("ACC_OPENCL_VERBOSE", "1")];
        let (_, stderr) = mock::with_platforms(&variables, || assert_eq!(acc::devices().len(), 8));
        if !crate::support::in_child() {
            assert_has(&stderr, &["Green 80 is not split", manner]);
        }
    }
    isolated(&[("ACC_OPENCL_DEVSPLIT", "1")], || acc::with_device(&first_device(), super::compute));
}
