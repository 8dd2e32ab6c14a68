//! Many small arrays, which come back from a device together.

use super::{copies, traffic};
use crate::support::{is_opencl, isolated, on_each_device, traced};
use acc::DeviceKind;

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Fields {
    bytes: Vec<u8>,
    flags: Vec<bool>,
    rows: Vec<Vec<u16>>,
    #[acc(copyin)]
    input: Vec<u64>,
    /// It is too long to gain by company.
    long: Vec<u64>,
}

impl Fields {
    fn new() -> Self {
        let rows = (0..5).map(|row| vec![row; 3]).collect();
        let (bytes, flags) = (vec![1, 2, 3], vec![true, false, true]);
        Self { bytes, flags, rows, input: vec![7; 4], long: (0..8193).collect() }
    }

    fn spoil(&mut self) {
        self.bytes.fill(0);
        self.flags.fill(false);
        self.rows.iter_mut().for_each(|row| row.fill(0));
        self.long.fill(0);
    }
}

/// Asserts how many ranges share each wait of `work`, and gives its transfers and its bytes to the host.
fn together(ranges: &[usize], work: impl FnOnce()) -> [u64; 2] {
    let mut trace = String::new();
    let [transfers, _, bytes] = traffic(|| trace = traced(work));
    let counts = trace.split("read together ranges=").skip(1);
    let counts = counts.map(|rest| rest.split(' ').next().unwrap().parse().unwrap());
    let expected = if is_opencl(&acc::current_device().unwrap()) { ranges } else { &[] };
    assert_eq!(counts.collect::<Vec<usize>>(), expected);
    [transfers, bytes]
}

#[test]
fn small_reads_share_a_wait_and_each_counts_as_a_transfer() {
    isolated(&[], || {
        on_each_device(|| {
            let may_spoil = copies() && acc::current_device().unwrap().kind() != DeviceKind::Check;
            let counted = |counts: [u64; 2]| if copies() { counts } else { [0, 0] };
            let mut fields = acc::enter_data_copyin(Fields::new()).unwrap();
            let whole = counted([4, 3 + 3 + 30 + 8193 * 8]);
            if may_spoil {
                fields.spoil();
            }
            assert_eq!(together(&[3], || acc::update_self(&mut fields).unwrap()), whole);
            assert_eq!(*fields, Fields::new());
            if may_spoil {
                fields.spoil();
            }
            let exit = || assert_eq!(fields.exit_copyout().unwrap(), Fields::new());
            assert_eq!(together(&[3], exit), whole);

            // More than travel at once, as the members of one element.
            let five = |first: u8| {
                <(_, _, _, _, _)>::from([0, 1, 2, 3, 4].map(|k| vec![first + k; 60_000]))
            };
            let mut members = [(five(1), five(6), five(11), five(16))];
            members[0].3.0[5] = 2;
            let expected = members.clone();
            let mut members = acc::enter_data_copyin(members).unwrap();
            if may_spoil {
                members[0].0.0.fill(0);
                members[0].3.4.fill(0);
            }
            let exit = || assert!(members.exit_copyout().unwrap() == expected);
            assert_eq!(together(&[17, 3], exit), counted([20, 20 * 60_000]));

            let (mut a, mut b) = ([0_u32; 5], [0_u8; 5]);
            let unheld = || {
                acc::parallel_loop!(for i in 0..5 {
                    (a[i], b[i]) = (i as u32, 9 - i as u8);
                })
                .unwrap()
            };
            assert_eq!(together(&[2], unheld), counted([2, 25]));
            assert_eq!((a, b), ([0, 1, 2, 3, 4], [9, 8, 7, 6, 5]));
        });
    });
}
