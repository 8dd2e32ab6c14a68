//! Mapped data that is seen as another type, as `bytemuck` would show it.

use super::{assert_fails, copies};
use crate::support::on_each_device;
use acc::{Device, ErrorKind::Stale, data_region, enter_data_copyin, parallel_loop, update_self};

fn as_bytes(words: &[u32]) -> &[u8] {
    // SAFETY: every byte of an integer is a `u8`.
    unsafe { words.align_to().1 }
}

fn sum(bytes: &[u8]) -> acc::Result<u32> {
    let mut sum = 0;
    parallel_loop!(reduction(+: sum), for byte in bytes { sum += *byte as u32; }).map(|()| sum)
}

fn double(words: &mut [u32]) {
    parallel_loop!(for word in words {
        *word *= 2;
    })
    .unwrap();
}

/// The values are right, or are refused where the device has its own copy.
#[track_caller]
fn assert_never_stale(result: acc::Result<u32>, expected: u32) {
    match copies() {
        true => assert_fails(result, Stale, "as another type"),
        false => assert_eq!(result.unwrap(), expected),
    }
}

#[test]
fn a_loop_reads_the_newest_values_or_none() {
    on_each_device(|| {
        let on_the_host = |bytes: &[u8]| acc::with_device(&Device::host(), || sum(bytes));
        let mut words = enter_data_copyin(vec![1, 2, 3]).unwrap();
        (0..3).for_each(|_| assert_eq!(on_the_host(as_bytes(&words)).unwrap(), 6));
        assert_eq!(sum(as_bytes(&words)).unwrap(), 6);
        double(&mut words[1..]);
        assert_never_stale(on_the_host(as_bytes(&words)), 11);
        assert_never_stale(sum(&as_bytes(&words)[3..]), 10);
        assert_never_stale(data_region(|r| r.copyin(as_bytes(&words))).map(|_| 0), 0);
        assert_eq!(sum(&as_bytes(&words)[..4]).unwrap(), 1);
        update_self(&mut words).unwrap();
        assert_eq!(sum(&as_bytes(&words)[3..]).unwrap(), 10);
    });
}

#[derive(acc::DeepCopy)]
struct Cell {
    member: Vec<u32>,
    inline: [u32; 2],
    #[acc(skip)]
    skipped: [u32; 2],
}

#[test]
fn so_it_does_in_the_parts_of_an_element() {
    on_each_device(|| {
        let cell = |k| Cell { member: vec![k; 2], inline: [k; 2], skipped: [k; 2] };
        let mut cells = enter_data_copyin(vec![cell(1), cell(2)]).unwrap();
        double(&mut cells[1].member);
        double(&mut cells[1].inline);
        assert_never_stale(sum(as_bytes(&cells[1].member)), 8);
        assert_never_stale(sum(as_bytes(&cells[1].inline)), 8);
        assert_eq!(sum(as_bytes(&cells[0].member)).unwrap(), 2);
        assert_eq!(sum(as_bytes(&cells[1].skipped)).unwrap(), 4);
    });
}
