//! A device that runs out of memory.

use super::driver::interposed;
use super::sweep::bytes_in_use;
use acc::ErrorKind;

const MIB: usize = 1 << 20;

/// Maps arrays of these sizes, and gets one of their bytes back from the device.
fn region([a, b]: [usize; 2]) -> acc::Result<()> {
    let (a, mut b) = (vec![5_u8; a], vec![1_u8; b]);
    let result = acc::data(|r| r.copyin(&a).copy(&mut b))
        .run(|(a, b)| acc::copy_present(&mut b[..1], &a[..1]));
    assert_eq!(b[..2], [if result.is_ok() { 5 } else { 1 }, 1]);
    result
}

#[test]
fn the_pool_is_emptied_first_and_a_smaller_region_works_afterwards() {
    interposed(&[], |driver| {
        driver.room.set(8 * MIB as u64);
        for late in [0, 1] {
            driver.allocates_late.set(late);
            region([3 * MIB, 4 * MIB]).unwrap();
            assert_eq!(driver.bytes.get(), 7 * MIB as u64, "the pool keeps them");
            region([6 * MIB, MIB]).unwrap();

            let error = region([2 * MIB, 7 * MIB]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(
                error.to_string().contains("cannot map") && error.to_string().contains("memory.rs")
            );
            assert_eq!(acc::stats().mappings, 0);
            let kept = acc::enter_data_copyin(vec![9_u8; 9 * MIB]).unwrap_err().into_inner();
            assert_eq!(kept.len(), 9 * MIB);

            region([2 * MIB, 5 * MIB]).unwrap();
            assert_eq!((bytes_in_use(driver), driver.bytes.get()), (0, 0));
        }
    });
}
