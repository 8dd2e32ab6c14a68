//! `println!` in device code.

use crate::support::{is_opencl, isolated, on_each_device, test_devices};

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
enum Reading {
    Missing,
    Value { mean: f32, count: (u8,) },
}

#[test]
fn output_is_formatted_by_rust() {
    let readings = [Reading::Missing, Reading::Value { mean: 0.1, count: (3,) }];
    let (stdout, stderr) = isolated(&[], || {
        on_each_device(|| {
            acc::parallel_loop!(for i in 0..2 {
                let x = i as f64 / 3.0;
                print!("{i}: {x:8.3} {x:e} ");
                println!("{:?} {} \"%d\" {:#?}", readings[i], -(1_i128 << 100), [i == 0]);
                eprintln!("done {}", i);
            })
            .unwrap();
            acc::wait_all().unwrap();
        });
    });
    let line = |i: usize, x: f64| {
        format!(
            "{i}: {x:8.3} {x:e} {:?} {} \"%d\" {:#?}\n",
            readings[i],
            -(1_i128 << 100),
            [i == 0]
        )
    };
    assert_eq!(
        stdout.matches(&(line(0, 0.0) + &line(1, 1.0 / 3.0))).count(),
        test_devices().len(),
        "{stdout}"
    );
    assert_eq!(stderr.matches("done 0\ndone 1\n").count(), test_devices().len(), "{stderr}");
}

#[test]
fn output_past_the_cap_is_counted() {
    const LINES: usize = 2000;
    let (stdout, stderr) = isolated(&[], || {
        for device in test_devices().iter().filter(|device| is_opencl(device)) {
            acc::with_device(device, || {
                acc::parallel_loop!(for i in 0..LINES {
                    println!("line {:?}", [[i; 32]; 3])
                })
                .unwrap();
                acc::wait_all().unwrap();
            });
        }
    });
    let devices = test_devices().iter().filter(|device| is_opencl(device)).count();
    assert_eq!(stderr.matches("dropped").count(), devices, "{stderr}");
    assert!(
        (devices * LINES / 2..=devices * (LINES - 1)).contains(&stdout.matches("line [").count())
    );
}
