//! Memory stays flat. `cargo bench --bench compare -- endurance` does this a million times.

#[path = "../../../benches/compare/endurance/work.rs"]
mod work;

use super::driver::interposed;
use crate::support::{isolated, on_each_device};
use work::{heap_bytes, launches, regions};

const LAUNCHES: usize = 2000;

fn run() {
    launches(LAUNCHES, || {}).unwrap();
    regions(LAUNCHES / 10, || {}).unwrap();
    acc::wait_all().unwrap();
}

#[test]
fn the_heap_stays_flat() {
    isolated(&[("OCLGRIND_DATA_RACES", "0")], || {
        on_each_device(|| {
            run();
            // A leak grows in every round, and a table that has yet to reach its size does not.
            // An allocation takes 32 bytes or more, so one in every other region would show.
            let is_flat = (0..8).any(|_| {
                let before = heap_bytes();
                run();
                println!("from {before} to {} bytes", heap_bytes());
                heap_bytes() - before < LAUNCHES as i64
            });
            assert!(is_flat);
        });
    });
}

#[test]
fn device_memory_and_the_drivers_objects_stay_flat() {
    interposed(&[], |driver| {
        run();
        let (bytes, objects) = (driver.bytes.get(), driver.objects.get());
        run();
        // Which blocks are free for which queue depends on timing, by a few small ones.
        assert!(driver.bytes.get() < bytes + (32 << 10), "{bytes}, then {:?}", driver.bytes);
        assert!(driver.objects.get() < objects + 50, "{objects}, then {:?}", driver.objects);
        acc::shutdown().unwrap();
        assert_eq!((driver.bytes.get(), driver.objects.get()), (0, 0));
    });
}

#[test]
fn the_host_does_not_run_ever_further_ahead() {
    interposed(&[], |driver| {
        let (from, mut to) = ([1_u8], [0_u8]);
        let copies = acc::data(|r| r.copyin(&from).copy(&mut to)).run(|(from, to)| {
            (0..20_000).try_for_each(|_| {
                assert!(driver.backlog.get() < 8200);
                acc::copy_present(to, from)
            })
        });
        assert_eq!((copies.unwrap(), to), ((), from));
    });
}
