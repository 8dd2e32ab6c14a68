//! An atomic update faults as the same statement does in sequence.

use super::oracle::agree;
use crate::oracle::outcome;
use crate::support::{isolated, on_each_device};

#[test]
#[allow(clippy::assign_op_pattern)]
fn updates_fault_as_in_rust() {
    let cases = [
        (0, i32::MAX - 50, 1, "attempt to add with overflow"),
        (1, i32::MIN + 50, 1, "attempt to subtract with overflow"),
        (2, 1, 3, "attempt to multiply with overflow"),
        (3, 1, 32, "attempt to shift left with overflow"),
        (4, 7, 0, "attempt to divide by zero"),
        (4, i32::MIN, -1, "attempt to divide with overflow"),
        (5, 9, 7, "attempt to divide by zero"),
        (6, 7, 0, "attempt to calculate the remainder with a divisor of zero"),
        (7, 0, 0, "index out of bounds: the len is 1 but the index is 7"),
    ];
    on_each_device(|| {
        for (case, first, e, message) in cases {
            let mut x = vec![first];
            let result = outcome(|| {
                acc::parallel_loop!(for _ in 0..100 {
                    match case {
                        0 =>
                        #[acc(atomic)]
                        {
                            x[0] += e;
                        }
                        1 =>
                        #[acc(atomic)]
                        {
                            x[0] = x[0] - e;
                        }
                        2 =>
                        #[acc(atomic)]
                        {
                            x[0] *= e;
                        }
                        3 =>
                        #[acc(atomic)]
                        {
                            x[0] <<= e;
                        }
                        4 =>
                        #[acc(atomic)]
                        {
                            x[0] /= e;
                        }
                        5 =>
                        #[acc(atomic)]
                        {
                            x[0] = e / x[0];
                        }
                        6 =>
                        #[acc(atomic)]
                        {
                            x[0] %= e;
                        }
                        _ =>
                        #[acc(atomic)]
                        {
                            x[case] += 1;
                        }
                    }
                })
                .unwrap()
            });
            let wraps = case < 4 && !cfg!(debug_assertions);
            assert_eq!(result.err().as_deref(), (!wraps).then_some(message));
        }
    });
}

#[test]
fn an_update_that_reaches_the_limit_does_not_fault() {
    agree!({ let mut x = [u32::MAX - 100, 100]; } x, []
        for _ in 0..100 {
            #[acc(atomic)] { x[0] += 1; }
            #[acc(atomic)] { x[1] -= 1; }
        }
    );
}

#[test]
fn a_fault_names_the_line_of_its_update() {
    let line = line!() + 9;
    let (_, stderr) = isolated(&[("RUST_BACKTRACE", "0")], || {
        on_each_device(|| {
            for zero in [0, 1] {
                let mut x = [0_u64];
                _ = outcome(|| {
                    acc::parallel_loop!(for _ in 0..1 {
                        #[acc(atomic)]
                        {
                            x[zero] /= zero as u64;
                        }
                    })
                });
            }
        })
    });
    let places: Vec<_> = stderr.lines().filter(|text| text.contains("panicked at")).collect();
    assert!(places.len() >= 2, "{stderr}");
    assert!(places.iter().all(|text| text.contains(&format!("faults.rs:{line}:"))), "{stderr}");
}
