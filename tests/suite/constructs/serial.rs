//! Loops and branches in `serial!`, and in a parallel loop's body.

use super::same;
use crate::oracle::{agree, outcome};
use crate::support::on_each_device;

#[test]
fn nested_loops_of_every_level_run_in_order() {
    let mut expected: Vec<u64> = (0..24).collect();
    for factor in 2..=7 {
        (1..24).for_each(|k| expected[k] = (expected[k] + factor * expected[k - 1]) % 1009);
    }
    on_each_device(|| {
        let mut a: Vec<u64> = (0..24).collect();
        macro_rules! passes {
            ($($factor:literal $attribute:meta;)*) => {
                acc::serial!({
                    $(
                        #[$attribute]
                        for k in 1..24 {
                            a[k] = (a[k] + $factor * a[k - 1]) % 1009;
                        }
                    )*
                    #[acc(gang, tile(2, 2))]
                    for j in 0..4 {
                        for i in 0..6 {
                            let k = j * 6 + i;
                            if k > 0 {
                                a[k] = (a[k] + 7 * a[k - 1]) % 1009;
                            }
                        }
                    }
                })
            };
        }
        passes!(2 acc(gang); 3 acc(worker); 4 acc(vector(32)); 5 acc(auto); 6 acc(seq);).unwrap();
        assert_eq!(a, expected);
    });
}

#[test]
fn while_and_match_work_in_a_block_and_in_a_parallel_loop() {
    same!(serial { let (mut n, mut steps, mut seen) = (27_u64, 0, [0; 3]); } (n, steps, seen), [] {
        while n != 1 {
            match n % 4 {
                0 | 2 => n /= 2,
                odd => (n, seen[odd as usize / 2]) = (3 * n + 1, seen[odd as usize / 2] + 1),
            }
            steps += 1;
        }
    });
    agree!({ let mut all: Vec<u64> = (1..30).collect(); } all, [] for n in all.iter_mut() {
        let mut steps = 0;
        while *n != 1 {
            *n = match *n % 2 {
                0 => *n / 2,
                _ => 3 * *n + 1,
            };
            steps += 1;
        }
        *n = steps;
    });
}

#[test]
fn it_runs_on_the_device_and_raises_its_faults() {
    on_each_device(|| {
        let ask = |divisor: i32| {
            let (mut is_there, mut quotient) = (false, 0);
            acc::serial!({ (is_there, quotient) = (acc::on_device(), 6 / divisor) }).unwrap();
            (is_there, quotient)
        };
        let is_host = acc::current_device().unwrap().kind() == acc::DeviceKind::Host;
        assert_eq!(outcome(|| ask(0)).unwrap_err(), "attempt to divide by zero");
        assert_eq!(ask(2), (!is_host, 3));
    });
}
