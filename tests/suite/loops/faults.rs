//! Faults in a body become Rust's panics.

use crate::oracle::{agree, outcome};
use crate::support::{is_opencl, isolated, on_each_device, test_devices};

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn each_fault_has_rusts_message() {
    let debug_only = if cfg!(debug_assertions) { 24 } else { 18 };
    for which in 0..debug_only {
        agree!(panics { let (x, mut out) = (vec![3_i32, 0, -1, i32::MIN], vec![0; 4]); } out, [] for i in 0..4 {
            let (v, local) = (x[i], [1, 2, 3]);
            out[i] = match which {
                0 => x[i + 2],
                1 => local[i],
                2 => 6 / v,
                3 => 6 % v,
                4 => v / x[2],
                5 => v % x[2],
                6 => x[i..2][0],
                7 => x[5 - i..].len() as i32,
                8 => x[..=i + 1].len() as i32,
                9 => x[3 - i..i].len() as i32,
                10 => { assert!(v >= 0 && x[i] != 9); 0 }
                11 => { assert!(v > 0, "{v:+04} at {:>w$} of {n:#x}, {:.*} {{}}", i, 2, 0.5, w = 3, n = 255); 0 }
                12 => { assert_eq!((v, [i; 2]), (3, [0; 2])); 0 }
                13 => { assert_ne!(Some(v), Some(-1), "row {}", i); 0 }
                14 => { assert_eq!(x[..2], local[1..]); 0 }
                15 => panic!("plain \"text\" */ \\ 100%"),
                16 => unreachable!("{:?} {:e}", 'q', 1500.0_f32),
                17 => todo!(),
                18 => v + i32::MAX,
                19 => (i - 1) as i32,
                20 => v * 2,
                21 => -v,
                22 => 1 << v,
                _ => { debug_assert!(v != 0); v }
            };
        });
    }
}

#[test]
fn a_loop_that_writes_nothing_still_faults() {
    let x = [1, -1];
    agree!(panics {} (), [] for i in 0..2 { assert!(x[i] > 0) });
    agree!(panics {} (), [copyin(x),] for i in 0..2 { assert!(x[i] > 0) });
    agree!(panics {} (), [] for i in 0..2 { assert!(i > 0) });
}

#[test]
fn a_store_out_of_bounds_writes_nothing_else() {
    on_each_device(|| {
        let mut both = [5_u32; 8];
        let result = outcome(|| {
            acc::data(|r| r.copy(&mut both)).run(|(both,)| {
                let front = &mut both[..4];
                acc::parallel_loop!(for i in 0..8 {
                    front[i] = 1
                })
            })
        });
        assert_eq!(result.unwrap_err(), "index out of bounds: the len is 4 but the index is 4");
        assert_eq!(both[4..], [5; 4]);
    });
}

#[test]
fn a_fault_on_present_data_comes_once_when_the_host_looks() {
    for device in test_devices().iter().filter(|device| is_opencl(device)) {
        acc::with_device(device, || {
            let mut x = acc::enter_data_copyin(vec![1_u32, 0]).unwrap();
            let mut divide = || {
                acc::parallel_loop!(for i in 0..2 {
                    x[i] = 8 / x[i]
                })
                .unwrap()
            };
            divide();
            assert_eq!(outcome(acc::wait_all), Err("attempt to divide by zero".to_owned()));
            acc::wait_all().unwrap();
            x.fill(2);
            acc::update_device(&x).unwrap();
            acc::parallel_loop!(for i in 0..2 {
                x[i] += 1
            })
            .unwrap();
            assert_eq!(x.exit_copyout().unwrap(), [3, 3]);
        });
    }
}

#[test]
fn synchronous_launches_panic_at_once() {
    isolated(&[("ACC_SYNCHRONOUS", " 1 ")], || {
        on_each_device(|| {
            let x = acc::enter_data_copyin(vec![0_u32; 2]).unwrap();
            let launch = outcome(|| {
                acc::parallel_loop!(for i in 0..2 {
                    assert!(x[i] > 0)
                })
            });
            assert_eq!(launch.unwrap_err(), "assertion failed: x[i] > 0");
        });
    });
}

const ROUTINE_LINE: u32 = line!() + 3;
#[acc::routine]
fn third(x: &[u8]) -> u8 {
    x[2]
}

#[test]
fn a_panic_names_the_users_line() {
    isolated(&[], || {
        static LINES: std::sync::Mutex<Vec<u32>> = std::sync::Mutex::new(Vec::new());
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().filter(|place| place.file() == file!());
            LINES.lock().unwrap().push(place.map_or(0, |place| place.line()));
        }));
        let mut seen = Vec::new();
        on_each_device(|| {
            for which in 0..5 {
                let (x, mut out, first) = ([1_u8, 2], vec![0; 1], line!());
                let _ = outcome(|| {
                    acc::parallel_loop!(for i in 0..1 {
                        let k = i + which;
                        assert!(k != 0);
                        out[if k == 1 { 9 } else { i }] = 0;
                        let _ = x[0] / (k != 2) as u8;
                        let rest = k ^ 3;
                        let _ = k / rest;
                        third(&x);
                    })
                });
                seen.push((
                    LINES.lock().unwrap().pop(),
                    [first + 4, first + 5, first + 6, first + 8, ROUTINE_LINE][which],
                ));
            }
        });
        drop(std::panic::take_hook());
        assert!(seen.iter().all(|&(actual, wanted)| actual == Some(wanted)), "{seen:?}");
    });
}
