//! Transfers that are large enough to go through pinned memory on a GPU.

use crate::support::{is_opencl, isolated, on_each_device, traced};
use acc::DeviceKind;

/// Several rounds of the chunks, and a last piece of three elements.
const LEN: usize = (5 << 20) + 3;

#[test]
fn every_element_arrives_and_each_transfer_counts_once() {
    // The race detector keeps a record for each byte.
    isolated(&[("OCLGRIND_DATA_RACES", "0")], || {
        on_each_device(|| {
            let device = acc::current_device().unwrap();
            if is_opencl(&device) {
                let is_staged = traced(there_and_back).contains("through pinned memory");
                let is_discrete =
                    ["Oclgrind", "NVIDIA H"].iter().any(|n| device.name().contains(n));
                assert!(is_staged || !is_discrete);
                assert!(!is_staged || device.kind() == DeviceKind::Gpu);
            }
        });
    });
}

fn there_and_back() {
    let mut expected: Vec<u64> = (0..LEN as u64).collect();
    let mut x = acc::enter_data_create(expected.clone()).unwrap();
    // A device starts to stage once it has moved enough.
    (0..4).for_each(|_| acc::update_device(&x[..]).unwrap());
    for part in [0..LEN, 1..LEN - 1, 77..(1 << 19) + 77, LEN - 700_001..LEN] {
        let (before, bytes) = (acc::stats(), part.len() as u64 * 8);
        x.copy_within(part.start + 1..part.end, part.start);
        expected[part.clone()].copy_from_slice(&x[part.clone()]);
        acc::update_device(&x[part.clone()]).unwrap();

        // The download must follow a loop on another queue.
        let tail = &mut x[part.end - 2..part.end];
        acc::parallel_loop!(async(1), for x in tail.iter_mut() {
            *x ^= 1 << 40;
        })
        .unwrap();
        expected[part.end - 2..part.end].iter_mut().for_each(|x| *x ^= 1 << 40);
        x[part.clone()].copy_from_slice(&vec![0; part.len()]);
        acc::update_self(&mut x[part]).unwrap();
        assert!(x[..] == expected[..]);

        let after = acc::stats();
        assert_eq!(after.transfers - before.transfers, 2);
        assert_eq!(after.bytes_to_device - before.bytes_to_device, bytes);
        assert_eq!(after.bytes_to_host - before.bytes_to_host, bytes);
    }

    let (before, at) = (x.to_vec(), acc::enter_data_copyin(vec![LEN]).unwrap());
    let fault = crate::oracle::outcome(|| {
        let (x, at) = (&mut x[..], &at[..]);
        x[0] = 7;
        acc::parallel_loop!(for i in 0..1 {
            x[i] = at[at[i]] as u64;
        })
        .unwrap();
        acc::update_self(x).unwrap();
    });
    assert!(fault.unwrap_err().contains("out of bounds"));
    assert!(x[0] == 7 && x[1..] == before[1..]);
}
