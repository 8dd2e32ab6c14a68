//! Loops over held and unheld data. They share two kernels, since each one costs a build.

use super::{assert_fails, copies, traffic};
use crate::support::{isolated, on_each_device, two_devices};
use acc::ErrorKind::{NotPresent, PartlyPresent, Stale};
use acc::{data, data_region, enter_data_copyin, is_present, update_device, update_self};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub fn double(from: &[f64], to: &mut [f64], range: Range<usize>) -> acc::Result<()> {
    let (start, end) = (range.start, range.end);
    acc::parallel_loop!(for i in start..end {
        to[i] = 2.0 * from[i];
    })
}

fn gather(from: &[f64], indices: &[usize], to: &mut [f64]) -> acc::Result<()> {
    acc::parallel_loop!(for i in 0..to.len() {
        to[i] = from[indices[i]];
    })
}

fn ramp(len: usize) -> Vec<f64> {
    (0..len).map(|index| index as f64).collect()
}

#[test]
fn a_loop_moves_only_what_it_touches_and_nothing_holds() {
    isolated(&[], || {
        on_each_device(|| {
            let on_device = |moved| if copies() { moved } else { [0; 3] };
            let (a, mut b) = (ramp(100), vec![-1.0; 100]);
            assert_eq!(traffic(|| double(&a, &mut b, 10..20).unwrap()), on_device([2, 80, 80]));
            assert_eq!([b[9], b[10], b[19], b[20]], [-1.0, 20.0, 38.0, -1.0]);

            let mut region = data_region(|r| r.copyin(&a[50..]).copy(&mut b)).unwrap();
            let (_, b) = region.vars();
            assert_eq!(traffic(|| double(&a, b, 60..70).unwrap()), [0; 3]);
            // It overlaps read-only data, so it is simply copied again.
            assert_eq!(traffic(|| double(&a, b, 40..60).unwrap()), on_device([1, 160, 0]));
            assert_eq!(b[65], if copies() { -1.0 } else { 130.0 });
            update_self(&mut b[39..71]).unwrap();
            assert_eq!([b[39], b[40], b[69], b[70]], [-1.0, 80.0, 138.0, -1.0]);
        });
    });
}

#[test]
fn a_part_of_an_array_serves_the_loops_that_stay_in_it() {
    isolated(&[], || {
        on_each_device(|| {
            let (a, b) = (ramp(10), vec![0.0; 10].leak());
            // A guard would keep its borrow, and so hide the rest of the array.
            std::mem::forget(data_region(|r| r.copy(&mut b[4..8])).unwrap());
            double(&a, b, 5..8).unwrap();
            double(&a, b, 0..4).unwrap();
            assert_fails(double(&a, b, 7..9), PartlyPresent, "`to` is only partly present");
            assert_fails(double(b, &mut ramp(10), 0..5), PartlyPresent, "`from`");
            update_self(&mut b[4..8]).unwrap();
            assert_eq!(b, [0.0, 2.0, 4.0, 6.0, 0.0, 10.0, 12.0, 14.0, 0.0, 0.0]);
        });
    });
}

#[test]
fn rows_are_present_in_their_own_right() {
    on_each_device(|| {
        let mut rows = enter_data_copyin(vec![[1.0, 2.0, 3.0]; 3]).unwrap();
        let [first, _, last] = &mut *rows else { unreachable!() };
        double(first, last, 1..3).unwrap();
        let (low, high) = rows.as_flattened_mut().split_at_mut(5);
        double(&high[2..], low, 0..2).unwrap();
        let expected = [[8.0, 12.0, 3.0], [1.0, 2.0, 3.0], [1.0, 4.0, 6.0]];
        assert_eq!(rows.exit_copyout().unwrap(), expected);
    });
}

#[test]
fn a_body_that_fails_keeps_what_its_loops_wrote() {
    on_each_device(|| {
        let (a, mut b, mut c) = (ramp(4), [-1.0; 4], [-1.0; 4]);
        let result = data(|r| r.copyout(&mut b).copy(&mut c)).run(|(b, c)| {
            double(&a, b, 1..3)?;
            double(&a, c, 2..4)?;
            update_device(&a)
        });
        assert_fails(result, NotPresent, "");
        assert_eq!([b, c], [[-1.0, 2.0, 4.0, -1.0], [-1.0, -1.0, 4.0, 6.0]]);
    });
}

#[test]
fn a_fault_comes_once_and_leaves_nothing_mapped() {
    on_each_device(|| {
        let (a, indices, mut b) = (ramp(4), [0, 9], [0.0; 2]);
        let endings: [fn(&mut [f64]) -> _; 2] = [|_| Ok(()), update_self];
        for ending in endings {
            let region = AssertUnwindSafe(|| {
                data(|r| r.copyin(&a).copy(&mut b)).run(|(a, b)| {
                    gather(a, &indices, b)?;
                    ending(b)
                })
            });
            let message = catch_unwind(region).unwrap_err().downcast::<String>().unwrap();
            assert_eq!(*message, "index out of bounds: the len is 4 but the index is 9");
            assert!(!is_present(&a) && !is_present(&b));
            acc::wait_all().unwrap();
        }
        let mut b = enter_data_copyin(b).unwrap();
        let exit = AssertUnwindSafe(move || {
            gather(&a, &indices, &mut *b).unwrap();
            b.exit_delete().unwrap()
        });
        catch_unwind(exit).unwrap_err();
        acc::wait_all().unwrap();
    });
}

#[test]
fn threads_share_read_only_data() {
    on_each_device(|| {
        let (a, device) = (ramp(2_000), acc::current_device().unwrap());
        let work = |start: usize| {
            for _ in 0..10 {
                let mut b = vec![0.0; a.len()];
                let _region = data_region(|r| r.copyin(&a[start..])).unwrap();
                double(&a, &mut b, start..a.len()).unwrap();
                assert!((start..a.len()).all(|i| b[i] == 2.0 * a[i]));
            }
        };
        std::thread::scope(|scope| {
            for start in [0, 0, 100, 200] {
                let (work, device) = (&work, &device);
                scope.spawn(move || acc::with_device(device, || work(start)));
            }
        });
        assert!(!is_present(&a[300..]));
    });
}

#[test]
fn a_loop_on_another_device_is_stale() {
    let [first, last] = &two_devices();
    for (home, away) in [(first, last), (last, first)] {
        let a = acc::with_device(home, || enter_data_copyin(ramp(4))).unwrap();
        assert_fails(acc::with_device(away, || double(&a, &mut [0.0; 4], 0..4)), Stale, "`from`");
    }
}
