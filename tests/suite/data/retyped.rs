//! Mapped data that is seen as another type, as `bytemuck` would show it. A loop gets the host's values.

use super::copies;
use crate::support::{isolated, on_each_device};
use acc::{data_region, enter_data_copyin, parallel_loop, update_self};

#[derive(Clone, Copy, acc::DeepCopy)]
#[repr(C)]
struct Pair(u32, u32);

fn sum_of_bytes(pairs: &[Pair]) -> u32 {
    // SAFETY: a `Pair` has no padding, and every byte of an integer is a `u8`.
    let (bytes, mut sum) = (unsafe { pairs.align_to::<u8>().1 }, 0);
    parallel_loop!(reduction(+: sum), for byte in bytes { sum += *byte as u32; }).unwrap();
    sum
}

#[test]
fn a_loop_reads_the_hosts_copy() {
    on_each_device(|| {
        let mut pairs = enter_data_copyin(vec![Pair(1, 2), Pair(3, 4)]).unwrap();
        parallel_loop!(for pair in pairs.iter_mut() {
            pair.0 *= 2;
        })
        .unwrap();
        assert_eq!(sum_of_bytes(&pairs), if copies() { 10 } else { 14 });
        update_self(&mut pairs).unwrap();
        assert_eq!(sum_of_bytes(&pairs), 14);
        pairs[0].1 += 1;
        assert_eq!(sum_of_bytes(&pairs), 15);
    });
}

#[test]
fn memory_that_a_forgotten_guard_wrote_serves_another_type() {
    isolated(&[], || {
        on_each_device(|| {
            let mut words = vec![1_u32; 16];
            let mut region = data_region(|r| r.copy(&mut words)).unwrap();
            let (held,) = region.vars();
            parallel_loop!(for i in 0..16 {
                held[i] += 1;
            })
            .unwrap();
            std::mem::forget(region);
            // The same allocation.
            let (floats, mut sum) = (Vec::leak(words.into_iter().map(|_| 0.5_f32).collect()), 0.0);
            parallel_loop!(reduction(+: sum), for i in 0..16 { sum += floats[i]; }).unwrap();
            assert_eq!(sum, 8.0);
        });
    });
}
