//! `copy_present`.

use super::short_rows;
use crate::queues::{resident, step};
use crate::support::{is_host, isolated, on_each_device, test_devices};
use acc::{ErrorKind, Queue};

#[test]
fn a_copy_takes_the_devices_values_and_stays_on_the_device() {
    isolated(&[], || {
        on_each_device(|| {
            let (mut a, mut b) = (resident(1, 6), resident(0, 6));
            let before = acc::stats().transfers;
            step(&mut a[1..], 1, 1);
            acc::copy_present(&mut b[2..5], &a[..3]).unwrap();
            let (front, back) = b.split_at_mut(2);
            acc::copy_present_async(front, &back[1..3], 2).unwrap();
            step(&mut a, 1, 3);
            assert_eq!(acc::stats().transfers, before);
            assert!(is_host() || *b == [0; 6]);
            assert_eq!(b.exit_copyout().unwrap(), [4, 4, 1, 4, 4, 0]);
        })
    });
}

#[test]
fn members_are_copied_whatever_their_layout() {
    on_each_device(|| {
        let (mut rows, mut flat) = (short_rows(), resident(0, 3));
        acc::copy_present(&mut flat, &rows[100]).unwrap();
        acc::copy_present_async(&mut rows[7][1..], &flat[..2], 1).unwrap();
        assert_eq!(rows.exit_copyout().unwrap()[6..9], [[6, 7, 8], [7, 100, 101], [8, 9, 10]]);
    });
}

#[test]
fn a_copy_goes_between_two_devices() {
    let devices = [test_devices(), vec![acc::Device::host()]].concat();
    for (from, to) in devices.iter().flat_map(|from| devices.iter().map(move |to| (from, to))) {
        let mut a = acc::with_device(from, || resident(1, 5));
        let mut b = acc::with_device(to, || resident(0, 5));
        acc::with_device(from, || step(&mut a, 1, 1));
        acc::with_device(from, || acc::copy_present(&mut b[..2], &a[3..])).unwrap();
        acc::with_device(to, || acc::copy_present_async(&mut b[4..], &a[..1], 2)).unwrap();
        acc::with_device(to, || step(&mut b, 0, Queue::SYNC));
        assert_eq!(b.exit_copyout().unwrap(), [12, 12, 0, 0, 12], "from {from} to {to}");
    }
}

#[test]
fn both_arrays_are_present_and_of_one_length() {
    on_each_device(|| {
        let (mut held, mut loose) = (resident(0, 4), vec![1; 4]);
        let kind = |result: acc::Result<()>| result.unwrap_err().kind();
        assert_eq!(kind(acc::copy_present(&mut held, &loose)), ErrorKind::NotPresent);
        assert_eq!(kind(acc::copy_present(&mut loose, &held)), ErrorKind::NotPresent);
        assert_eq!(kind(acc::copy_present(&mut held, &loose[1..])), ErrorKind::Config);
        let _part = acc::data_region(|r| r.copyin(&loose[1..])).unwrap();
        assert_eq!(kind(acc::copy_present(&mut held, &loose)), ErrorKind::PartlyPresent);
        acc::copy_present(&mut held[..0], &[]).unwrap();
        assert_eq!(held.exit_copyout().unwrap(), [0; 4]);
    });
}
