//! `init` and `shutdown`. Each test has a process of its own, since others would keep a device busy.

use super::{compute, mock, triple};
use crate::support::{assert_has, is_opencl, isolated, on_each_device, test_devices};
use acc::{Device, ErrorKind};
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

#[test]
fn init_opens_a_device_and_changes_nothing_else() {
    isolated(&[], || {
        let before = acc::current_device().unwrap();
        for device in test_devices() {
            device.init().unwrap();
            assert_eq!(acc::current_device().unwrap(), before);
            acc::with_device(&device, || {
                assert_eq!(acc::stats(), acc::Stats::default());
                let mut x = acc::enter_data_copyin(vec![1; 4]).unwrap();
                triple(&mut x).unwrap();
                acc::init().unwrap();
                assert_eq!(x.exit_copyout().unwrap(), [3; 4]);
            });
        }
    });
}

#[test]
fn init_reports_a_device_that_cannot_be_opened() {
    mock::with_platforms(&[], || {
        let error = acc::init().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Driver);
        assert_has(&error.to_string(), &["cannot open Green 80", "CL_DEVICE_NOT_AVAILABLE"]);
        acc::shutdown().unwrap();
        Device::host().init().unwrap();
    });
}

/// OpenACC's `device_type` and `device_num` are a search, and a position among its results.
#[test]
fn the_devices_of_a_type_are_opened_set_and_shut_down_by_number() {
    isolated(&[], || {
        for wanted in test_devices() {
            let of_type = Device::find().kind(wanted.kind()).vendor(wanted.vendor()).all();
            for device in of_type.iter().filter(|&device| *device == wanted) {
                device.init().unwrap();
                acc::set_device(device);
                compute();
                of_type.iter().try_for_each(Device::shutdown).unwrap();
                assert_eq!(acc::current_device().unwrap(), wanted);
                compute();
            }
            assert_eq!(acc::with_device(&wanted, acc::stats).launches, 2);
        }
    });
}

static WEIGHTS: acc::Declare<[u64; 2]> = acc::Declare::new([2, 5]);

/// It needs a `Declare`'s copy, a fault log and a reduction's buffer.
fn weigh(picks: &[usize]) -> u64 {
    let mut sum = 0;
    acc::parallel_loop!(reduction(+: sum), for &pick in picks { sum += WEIGHTS.get()[pick] })
        .unwrap();
    sum
}

#[test]
fn a_device_works_again_after_shutdown() {
    isolated(&[], || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            acc::shutdown().unwrap();
            for round in 1..=3 {
                assert_eq!(weigh(&[0, 1, 1]), 12);
                let mut x = acc::enter_data_create(vec![1; 20_000]).unwrap();
                acc::update_device_async(&x[..], 1).unwrap();
                triple(&mut x).unwrap();
                acc::update_self_async(&x[..], 2).unwrap().wait(&mut x[..]).unwrap();
                assert_eq!(x.exit_delete().unwrap(), [3; 20_000]);

                acc::with_device(&Device::host(), || device.shutdown()).unwrap();
                acc::shutdown().unwrap();
                // The programs went with the rest, and the totals stay.
                let compiles = if crate::support::has_memory(&device) { 2 * round } else { 0 };
                assert_eq!((acc::stats().launches, acc::stats().compiles), (2 * round, compiles));
                assert!(acc::async_test(1));
            }
            catch_unwind(|| weigh(&[2])).unwrap_err();
        });
    });
}

/// PoCL also counts a reference for each queue, buffer and program that is left.
#[test]
fn shutdown_releases_the_context_and_all_that_is_in_it() {
    use acc::opencl::opencl3::context::context::{
        CL_CONTEXT_REFERENCE_COUNT, get_context_info, retain_context,
    };
    isolated(&[], || {
        for device in test_devices().into_iter().filter(is_opencl) {
            acc::set_device(&device);
            assert_eq!(weigh(&[1]), 5);
            let mut x = acc::enter_data_copyin(vec![1_u64; 20_000]).unwrap();
            acc::update_self_async(&x[..], 1).unwrap().wait(&mut x[..]).unwrap();
            let context = acc::host_data(&x, |queue, _| queue.context().unwrap()).unwrap();
            // SAFETY: the device is open, so its context is live.
            unsafe { retain_context(context) }.unwrap();
            let references =
                || u32::from(get_context_info(context, CL_CONTEXT_REFERENCE_COUNT).unwrap());
            drop(x);
            assert!(references() > 1);
            acc::shutdown().unwrap();
            // The driver's own threads may take a moment to let go of the last commands.
            for _ in (0..1000).take_while(|_| references() > 1) {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            assert_eq!(references(), 1);
        }
    });
}

#[test]
fn shutdown_is_refused_while_the_device_has_data() {
    isolated(&[], || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            let mut x = acc::enter_data_copyin(vec![1; 4]).unwrap();
            triple(&mut x).unwrap();
            let error = acc::shutdown().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InUse);
            let words = [device.name(), "32 bytes mapped, in 1 range", "lifetime.rs", "`Resident`"];
            assert_has(&error.to_string(), &words);
            test_devices().iter().filter(|&d| *d != device).for_each(|d| d.shutdown().unwrap());

            let pending = acc::update_self_async(&x[..], 1).unwrap();
            let mut x = x.exit_delete().unwrap();
            if is_opencl(&device) {
                assert_has(&acc::shutdown().unwrap_err().to_string(), &["download"]);
            }
            pending.wait(&mut x[..]).unwrap();
            assert_eq!(x, [3; 4]);
            acc::shutdown().unwrap();
        });
    });
}

#[test]
fn shutdown_loses_no_fault() {
    // It stores nothing, so a device need not wait for it.
    let fail = || {
        acc::parallel_loop!(for i in 0..4 {
            assert!(i != 3, "planted")
        })
        .unwrap()
    };
    let message = |panic: Box<dyn std::any::Any + Send>| {
        panic.downcast_ref::<String>().cloned().or(panic.downcast_ref::<&str>().map(|&s| s.into()))
    };
    isolated(&[], || {
        on_each_device(|| {
            let own = catch_unwind(|| (fail(), acc::shutdown()));
            assert_eq!(message(own.unwrap_err()).unwrap(), "planted");

            let (device, turns) = (acc::current_device().unwrap(), Arc::new(Barrier::new(2)));
            let theirs = turns.clone();
            let other = std::thread::spawn(move || {
                acc::with_device(&device, || {
                    let early = catch_unwind(fail).err();
                    theirs.wait();
                    theirs.wait();
                    early.or(catch_unwind(acc::wait_all).err())
                })
            });
            turns.wait();
            acc::shutdown().unwrap();
            turns.wait();
            assert_eq!(other.join().unwrap().and_then(message).unwrap(), "planted");
        });
    });
}

#[test]
fn shutdown_never_disturbs_another_threads_loops() {
    isolated(&[], || {
        for device in test_devices() {
            let is_done = AtomicBool::new(false);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !is_done.load(Relaxed) {
                        let kind = device.shutdown().map_err(|error| error.kind());
                        assert!(matches!(kind, Ok(()) | Err(ErrorKind::InUse)), "{kind:?}");
                        std::thread::yield_now();
                    }
                });
                let work = || acc::with_device(&device, || (0..5).for_each(|_| compute()));
                let outcomes = [scope.spawn(work), scope.spawn(work)].map(|thread| thread.join());
                is_done.store(true, Relaxed);
                assert!(outcomes.iter().all(Result::is_ok));
            });
        }
    });
}
