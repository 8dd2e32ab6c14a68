//! `ACC_COMPARE`.

use super::cells;
use crate::support::{is_opencl, isolated, test_devices};
use acc::{ErrorKind, parallel_loop};

fn compared(test: impl Fn()) -> String {
    let devices = || test_devices().into_iter().filter(is_opencl);
    isolated(&[("ACC_COMPARE", " On ")], || {
        devices().for_each(|device| acc::with_device(&device, &test))
    })
    .1
}

#[test]
fn the_first_element_that_differs_is_reported() {
    compared(|| {
        // A sine is within its ulps, but these are all of its bits.
        let (x, mut bits) =
            ((0..500).map(|i| i as f32 * 0.37).collect::<Vec<_>>(), vec![[0; 2]; 500]);
        let result = parallel_loop!(for i in 0..500 {
            bits[i][1] = x[i].sin().powf(2.0).tan().to_bits();
        });
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Driver);
        let message = error.to_string();
        let (_, index) = message.split_once("`bits[").expect(&message);
        let index: usize = index.split_once("][1]`").expect(&message).0.parse().unwrap();
        let expected = x[index].sin().powf(2.0).tan().to_bits();
        assert!(message.contains(&format!("{expected}_u32 on the host")), "{message}");
        parallel_loop!(for i in 0..index {
            bits[i][1] = x[i].sin().powf(2.0).tan().to_bits();
        })
        .unwrap();
    });
}

#[test]
fn rounding_is_tolerated_and_the_devices_own_data_is_used() {
    compared(|| {
        let mut cells = acc::enter_data_copyin(cells(300)).unwrap();
        let (mut sum, mut bins) = (0.0_f32, [0.0; 2]);
        for _ in 0..2 {
            parallel_loop!(reduction(+: sum), for i in 1..300 {
                let cell = &mut cells[i];
                cell.t += i as f64;
                cell.y[1][0] = cell.t.sin() - cell.t.cos();
                let term = cell.y[1][0];
                sum += if i % 2 == 0 { 0.1 } else { -0.1 };
                #[acc(atomic)] { bins[i % 2] += term; }
            })
            .unwrap();
        }
        assert_eq!(cells.exit_copyout().unwrap()[7].t, 14.0);
    });
}

#[test]
fn a_wrong_independent_is_found_and_an_order_of_atomics_is_not_compared() {
    let told = compared(|| {
        let (to, mut y, mut next) = ([0, 0], [0; 2], [0]);
        let race = parallel_loop!(
            independent,
            for i in 0..2 {
                y[to[i]] = i;
            }
        );
        assert_eq!(race.unwrap_err().kind(), ErrorKind::Race);
        parallel_loop!(for i in 0..2 {
            #[acc(atomic)]
            {
                y[i] = next[0];
                next[0] += 1;
            }
        })
        .unwrap();
        assert_eq!(y[0] + y[1], 1);
    });
    assert_eq!(told.contains("is not compared"), test_devices().iter().any(is_opencl), "{told}");
}
