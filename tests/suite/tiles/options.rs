//! `fast_math` and `name`.

use super::traced;
use crate::oracle::agree;
use crate::support::{is_opencl, on_each_device};
use std::hint::black_box;

#[test]
fn fast_math_stays_close() {
    on_each_device(|| {
        #[acc::routine]
        fn maths(x: f32) -> [f32; 9] {
            let (root, y) = (x.sqrt(), f64::from(x));
            let wide = (3.0 / y.sqrt() + y * y + y / 7.0) as f32;
            [
                1.0 / root,
                x / root,
                root,
                x * x + 1.5,
                2.0 / x,
                x.sin() + 2.0,
                x.exp(),
                (x + 2.0).ln(),
                wide,
            ]
        }
        let x: Vec<f32> = (1..200).map(|i| i as f32 / 64.0).collect();
        let (mut y, mut sum) = (vec![[0.0; 9]; x.len()], 0.0_f32);
        let trace = traced(|| {
            acc::parallel_loop!(fast_math, reduction(+: sum), for i in 0..x.len() {
                y[i] = maths(x[i]);
                sum += x[i];
            })
            .unwrap();
        });
        let exact = x.iter().flat_map(|&x| maths(x)).chain([x.iter().sum()]);
        for (fast, exact) in y.into_iter().flatten().chain([sum]).zip(exact) {
            assert!((fast / exact - 1.0).abs() < 1e-5, "{fast} is not {exact}");
        }
        if is_opencl(&acc::current_device().unwrap()) {
            assert!(trace.contains("FP_CONTRACT ON") && trace.contains("rsqrt("), "{trace}");
            assert!(!trace.contains("correctly-rounded"), "{trace}");
        }
    });
}

#[test]
fn fast_math_keeps_casts_and_checks_for_nan_and_infinity() {
    const ODD: [f32; 7] = [0.0, 1.0, -1.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30];
    agree!({ let (x, two) = (ODD.to_vec(), black_box(2.0)); let mut y = vec![Default::default(); 7]; } y,
        [fast_math,] for i in 0..7 {
        let (a, b) = (x[i] * two + 0.0, f64::from(x[i]) * 2.0);
        y[i] = (a as i32, a as usize, a as u8, b as i64, b as u128, a.is_nan(), b.is_finite(), a < 0.0, b > 0.0, a.max(1.0) as i8);
    });
    agree!(panics { let (x, table) = (ODD.to_vec(), vec![5, 6, 7]); let mut y = vec![0; 7]; } y,
        [fast_math,] for i in 0..7 {
        y[i] = table[(x[i] * 2.0 + 0.5) as usize];
    });
}

#[test]
fn a_name_is_text_in_traces_kernels_and_errors() {
    on_each_device(|| {
        let mut a = vec![0; 9];
        let mut run = |step: usize| {
            acc::parallel_loop!(
                name("heat \"2\" */ é\n{}\0"),
                copy(a),
                for i in 0..9 {
                    a[i * step] = i;
                }
            )
        };
        let trace = traced(|| run(1).unwrap());
        let quoted = r#""heat \"2\" */ é\n{}\0""#;
        let events: Vec<_> = trace.lines().filter(|line| line.contains(" acc: ")).collect();
        assert!(
            events.iter().any(|event| event.contains(&format!("launch name={quoted}"))),
            "{trace}"
        );
        assert!(events.iter().all(|event| event.contains(quoted)), "{trace}");
        if is_opencl(&acc::current_device().unwrap()) {
            assert!(trace.contains("kernel void acc_loop0_heat__2__________("), "{trace}");
        }

        let error = run(0).unwrap_err();
        assert_eq!(error.kind(), acc::ErrorKind::MayRace);
        assert!(error.to_string().starts_with(&format!("in {quoted}: ")), "{error}");
        assert_eq!(a, [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    });
}
