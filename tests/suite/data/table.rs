//! Counting, overlaps and the ends of regions.

use super::{assert_fails, copies, traffic};
use crate::support::{isolated, on_each_device, two_devices, with_a_mistake};
use acc::ErrorKind::{NotPresent, PartlyPresent, Stale};
use acc::{data, data_region, enter_data_copyin, is_present, update_device, update_self};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn only_the_first_entry_and_the_last_exit_copy() {
    isolated(&[], || {
        with_a_mistake(acc::ErrorKind::Uninitialized, || {
            let (a, mut b, mut c, mut d) = ([1_u64; 10], [2_u32; 10], [3_u16; 10], [4_u8; 10]);
            let moved = traffic(|| {
                data(|r| r.copyin(&a).copy(&mut b).copyout(&mut c).create(&mut d))
                    .run(|(a, b, c, d)| {
                        assert_eq!((acc::stats().mappings, acc::stats().bytes_mapped), (4, 150));
                        data(|r| r.copyin(a).copy(&mut b[2..5]).copyout(c).copy(d)).run(|_| Ok(()))
                    })
                    .unwrap();
            });
            assert_eq!(moved, if copies() { [4, 120, 60] } else { [0; 3] });
            assert_eq!((b, c, d), ([2; 10], [if copies() { 0 } else { 3 }; 10], [4; 10]));
            assert_eq!((acc::stats().mappings, acc::stats().bytes_mapped), (0, 0));
        });
    });
}

#[test]
fn empty_data_is_present_and_never_enters_the_table() {
    isolated(&[], || {
        on_each_device(|| {
            let (mut none, mut units) = (Vec::<f64>::new(), [(); 5]);
            assert!(is_present(&none) && is_present(&units) && is_present(&1.5));
            update_self(&mut none).unwrap();
            let _region = data_region(|r| r.present(&mut none).copy(&mut units)).unwrap();
            assert_eq!(acc::stats().mappings, 0);
        });
    });
}

#[test]
fn read_only_data_overlaps_and_guards_end_in_any_order() {
    on_each_device(|| {
        let a = [0_i32; 10];
        let low = data_region(|r| r.copyin(&a[..6])).unwrap();
        assert_fails(data_region(|r| r.present(&a[4..])), PartlyPresent, "only partly");
        assert_fails(update_device(&a), PartlyPresent, "only partly");
        assert_fails(acc::update_device_if_present(&a), PartlyPresent, "only partly");
        let high = data_region(|r| r.no_create(&a).copyin(&a[4..])).unwrap();
        let inner = data_region(|r| r.present(&a[1..3])).unwrap();
        update_device(&a[4..6]).unwrap();
        assert!(!is_present(&a));
        std::thread::scope(|scope| scope.spawn(|| low.end()).join().unwrap()).unwrap();
        assert!(is_present(&a[..6]));
        drop(inner);
        assert!(!is_present(&a[..1]) && is_present(&a[4..]));
        drop(high);
        assert!(!is_present(&a[5..6]));
    });
}

#[test]
fn a_region_under_a_false_condition_does_nothing() {
    on_each_device(|| {
        let (a, mut b) = ([1], [2]);
        let is_mapped =
            data(|r| r.present(&a).when(false).copyout(&mut b)).run(|(_, b)| Ok(is_present(b)));
        assert_eq!((is_mapped.unwrap(), b), (false, [2]));
    });
}

#[test]
fn a_body_that_fails_leaves_unwritten_data_alone() {
    on_each_device(|| {
        let mut c = vec![7; 4];
        let fail = || update_device(&[1]);
        assert_fails(data(|r| r.copyout(&mut c)).run(|_| fail()), NotPresent, "");
        let mut early_return = || {
            let region = data_region(|r| r.copyout(&mut c))?;
            fail()?;
            region.end()
        };
        assert_fails(early_return(), NotPresent, "");
        let panicking = || data(|r| r.copyout(&mut c)).run::<()>(|_| panic!("on purpose"));
        catch_unwind(AssertUnwindSafe(panicking)).unwrap_err();
        assert!(c == [7; 4] && !is_present(&c));
    });
}

#[test]
fn rows_and_flat_views_are_the_same_data() {
    with_a_mistake(acc::ErrorKind::Stale, || {
        let mut rows = enter_data_copyin(vec![[1_u16; 3]; 4]).unwrap();
        rows.as_flattened_mut().fill(2);
        update_device(&rows[1]).unwrap();
        update_device(&rows.as_flattened()[8..10]).unwrap();
        let expected = if copies() { [[1; 3], [2; 3], [1, 1, 2], [2, 1, 1]] } else { [[2; 3]; 4] };
        assert_eq!(rows.exit_copyout().unwrap(), expected);
    });
}

#[test]
fn writable_data_of_another_device_is_stale() {
    let [first, last] = &two_devices();
    for (home, away) in [(first, last), (last, first)] {
        let input = [1.0];
        let (mut u, _input) = acc::with_device(home, || {
            (
                enter_data_copyin(vec![vec![1.0]]).unwrap(),
                data_region(|r| r.copyin(&input)).unwrap(),
            )
        });
        acc::with_device(away, || {
            assert!(!is_present(&u));
            assert_fails(data_region(|r| r.copyin(&u[0])), Stale, home.name());
            assert_fails(acc::update_self_if_present(&mut u), Stale, home.name());
            data_region(|r| r.copyin(&input)).unwrap().end().unwrap();
        });
    }
}

#[test]
fn a_forgotten_guard_leaves_only_a_key() {
    isolated(&[], || {
        on_each_device(|| {
            let mut bytes = vec![9_u8; 64];
            std::mem::forget(data_region(|r| r.copy(&mut bytes[..32])).unwrap());
            assert_fails(data_region(|r| r.copy(&mut bytes)), PartlyPresent, "mapped at tests/");
            // The same allocation, with another type.
            let mut flags: Vec<bool> = bytes.into_iter().map(|_| false).collect();
            assert_fails(update_self(&mut flags[..32]), NotPresent, "");
            data_region(|r| r.copy(&mut flags)).unwrap().end().unwrap();
            assert_eq!(flags.leak(), [false; 64]);
        });
    });
}
