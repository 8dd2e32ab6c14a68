//! The methods of `f32` and `f64`, and `Real`.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::Real;
use std::num::FpCategory;

macro_rules! exact {
    ($test:ident, $ty:ident) => {
        #[test]
        fn $test() {
            let tiny = $ty::MIN_POSITIVE;
            let sizes = [0.0, 0.5, 1.0, 2.5, 0.3, 7.1, 1e10, tiny, tiny / 3.0, $ty::from_bits(1), $ty::MAX, $ty::INFINITY, $ty::NAN];
            let edges: Vec<$ty> = sizes.iter().flat_map(|&x| [x, -x]).collect();
            let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).collect();
            agree!({ let mut out = vec![None; pairs.len()]; } out, [] for i in 0..pairs.len() {
                let (a, b) = pairs[i];
                let of_one = [
                    a.abs(), a.sqrt(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(),
                    a.signum(), a.recip(), a.to_degrees(), a.to_radians(), a.next_up(), a.next_down(),
                    a.powi(0), a.powi(2), a.powi(7), a.powi(-3), a.powi(i as i32 % 26 - 13),
                    a.clamp(-0.0, 2.0), a.clamp(0.0, 1.0), a.clamp(-1.0, -0.0), if a < 0.0 { 0.0 } else { a }, $ty::from_bits(a.to_bits() ^ 1), $ty::from_be_bytes(a.to_be_bytes()),
                ];
                // Rust leaves open which zero is the lesser, and adding zero hides that.
                let of_two = [
                    a.min(b) + 0.0, $ty::max(a, b) + 0.0, a.copysign(b), a.mul_add(b, 0.1),
                    a.rem_euclid(b), a.div_euclid(b), a.midpoint(b),
                ];
                let tests = [
                    a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_subnormal(),
                    a.is_sign_negative(), a.is_sign_positive(), a.classify() == FpCategory::Zero, a.lt(&b),
                ];
                out[i] = Some((of_one, of_two, tests, a.classify() as u8, a.total_cmp(&b), a.partial_cmp(&b)));
            });
        }
    };
}

exact!(exact_methods_of_f32, f32);
exact!(exact_methods_of_f64, f64);

#[test]
fn clamp_checks_its_limits() {
    for low in [2.5_f32, f32::NAN] {
        agree!(panics { let mut out = [0.0_f32; 1]; } out, [] for i in 0..1 {
            out[i] = out[i].clamp(low, 1.0);
        });
    }
}

#[acc::routine]
fn inexact<T: Real>(x: T) -> [T; 26] {
    let (sin, cos) = x.sin_cos();
    let y = T::from_f64(1.7);
    [
        x.exp(),
        x.exp2(),
        x.exp_m1(),
        x.ln(),
        x.log2(),
        x.log10(),
        x.ln_1p(),
        x.log(y),
        x.powf(y),
        x.cbrt(),
        x.hypot(y),
        x.sin(),
        x.cos(),
        x.tan(),
        x.asin(),
        x.acos(),
        x.atan(),
        x.atan2(y),
        x.sinh(),
        x.cosh(),
        x.tanh(),
        x.asinh(),
        x.acosh(),
        T::atanh(x),
        sin,
        cos,
    ]
}

fn check_inexact<T: Real>() {
    let xs = [0.0, -0.3, 0.7, 1.0, 2.5, -20.0, f64::INFINITY, f64::NAN].map(T::from_f64);
    on_each_device(|| {
        let mut out = [[T::ZERO; 26]; 8];
        acc::parallel_loop!(for i in 0..xs.len() {
            out[i] = inexact(xs[i]);
        })
        .unwrap();
        for (x, actual) in xs.into_iter().zip(out) {
            for (k, (a, b)) in actual.into_iter().zip(inexact(x)).enumerate() {
                // The loosest of OpenCL's limits is that of `pow`.
                let close = b.is_finite() && (a - b).abs() <= T::from(16) * T::EPSILON * b.abs();
                assert!(
                    close || a == b || a.is_nan() && b.is_nan(),
                    "function {k} of {x}: {a}, not {b}"
                );
            }
        }
    });
}

#[test]
fn inexact_methods_are_close() {
    check_inexact::<f32>();
    check_inexact::<f64>();
}

#[test]
fn generic_loops_over_reals() {
    fn check<T: Real>(scale: T) {
        agree!({ let (mut out, mut top) = ([(T::ZERO, 0.0, 0.0); 5], T::NEG_INFINITY); } (out, top), [reduction(max: top),] for i in 0..5 {
            let mut x = T::from_usize(i).mul_add(scale, T::PI).max(T::from(4)) / T::from(0.5);
            x -= -T::ONE + T::default() + x.powi(2).min(T::from_f64(70.1));
            top = top.max(x);
            out[i] = (x, x.to_f64() + Into::<f64>::into(x), f32::from_f64(0.1) + x.to_f32());
        });
    }
    check(0.7_f32);
    check(0.7_f64);
}
