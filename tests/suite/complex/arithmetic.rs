//! Operators and methods, against `num-complex` itself.

use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;
use num_complex::{Complex, Complex32, Complex64};
use num_traits::{Float, FloatConst, Num, One, Zero};

const TURN: Complex64 = Complex::new(0.6, -0.8);

/// Each pair of these as a complex number.
fn plane(sizes: &[f64]) -> Vec<Complex64> {
    let parts: Vec<_> = sizes.iter().flat_map(|&size| [size, -size]).collect();
    parts.iter().flat_map(|&re| parts.iter().map(move |&im| Complex::new(re, im))).collect()
}

#[acc::routine]
fn single(z: Complex64) -> Complex32 {
    Complex { re: z.re as f32, im: z.im as f32 }
}

#[acc::routine]
fn generic<T: Num + Copy + std::ops::Neg<Output = T>>(z: Complex<T>, w: &Complex<T>) -> Complex<T> {
    Complex::new(w.im, z.re).conj() * z / -w + w.norm_sqr()
}

#[test]
#[allow(clippy::op_ref, reason = "the operators on references are under test")]
fn exact_operations_have_the_hosts_bits() {
    let edges = plane(&[0.0, 0.3, 7.1, f64::INFINITY, f64::NAN]);
    let n = edges.len();
    agree!({ let mut out = vec![None; 2 * n]; } out, [] for i in 0..2 * n {
        let (z, w) = (edges[i % n], edges[(i * 37 + i / n * 22) % n]);
        let (x, s, t) = (w.im, single(z), single(w));
        let binary = [z + w, z - w, z * w, z / w, z % w, -z, &z * w, z / &w, &z - &w, -&z];
        let mixed = [z + -&x, z - x, z * x, z / x, z % x, x + z, x - z, x * z, x / z, x % z, &x * &z, 2.0 * z / 3.0];
        let mut assigned = [z; 8];
        assigned[0] += w;
        assigned[1] -= &w;
        assigned[2] *= w;
        assigned[3] /= w;
        assigned[4] += x;
        assigned[5] *= &x;
        assigned[6] /= x;
        assigned[7].im = 1.0;
        let methods = [
            z.conj(), z.inv(), z.scale(x), Complex::unscale(&z, x), z.powu(i as u32 % 7), z.powi(i as i32 % 9 - 4),
            Complex64::new(z.norm_sqr(), z.l1_norm()), generic(z, &w), Complex::new(z.re, 0.0 * x.signum()).sqrt(),
            [z, w].iter().sum(), [z, w].into_iter().map(|z| z * TURN).product(), edges[..0].iter().sum(),
        ];
        let made = [Complex::i(), Complex::I, Complex64::ZERO, Complex::ONE, Complex::zero(), Complex::one(), Complex::from(x), x.into(), Complex::default()];
        let singles = [s * t, s / t, t.re - s, generic(s, &t), Complex32::new(-0.0, s.im).powi(3)];
        let Complex { re, im } = z;
        let tests = [z == w, z != z.conj(), z.is_nan(), z.is_finite(), z.is_infinite(), z.is_normal(), z.is_zero(), re < im];
        out[i] = Some((binary, mixed, assigned, methods, made, singles, tests));
    });
}

#[acc::routine]
fn inexact<T: Float + FloatConst>(z: Complex<T>, x: T) -> [Complex<T>; 27] {
    let (radius, angle) = z.to_polar();
    [
        z.exp(),
        z.sqrt(),
        z.ln(),
        Complex::new(z.norm(), z.arg()),
        Complex::from_polar(radius, angle),
        Complex::cis(z.re),
        z.finv(),
        z.fdiv(z + x),
        z.exp2(),
        z.expf(x),
        z.log(x),
        z.log2(),
        z.log10(),
        z.powf(z.im),
        z.powc(z),
        z.sin(),
        z.cos(),
        z.tan(),
        z.sinh() + z.cosh() * x,
        z.tanh(),
        z.cbrt(),
        z.asin(),
        z.acos(),
        z.atan(),
        z.asinh(),
        z.acosh(),
        z.atanh(),
    ]
}

#[test]
fn other_methods_are_close_and_agree_on_special_values() {
    let edges = plane(&[0.0, 1.0, 2.1, f64::INFINITY, f64::NAN]);
    on_each_device(|| {
        let mut out = vec![([Complex::ZERO; 27], Complex::ZERO); edges.len()];
        acc::parallel_loop!(for (&z, out) in edges.iter().zip(&mut out) {
            *out = (inexact(z, 1.7), Complex32::cis(0.5) * single(z).norm());
        })
        .unwrap();
        for (&z, (actual, rotated)) in edges.iter().zip(out) {
            let all = actual.into_iter().zip(inexact(z, 1.7)).enumerate();
            for (method, (a, b)) in all {
                let near = |a: f64, b: f64| match b {
                    _ if b.is_nan() => a.is_nan(),
                    _ if b.is_infinite() => a == b,
                    _ => (a - b).abs() < 1e-13 * b.abs().max(1.0),
                };
                assert!(near(a.re, b.re) && near(a.im, b.im), "{method} of {z}: {a}, not {b}");
            }
            let expected = Complex32::cis(0.5) * single(z).norm();
            assert!(!z.is_finite() || (rotated - expected).norm() < 1e-5, "{z}: {rotated}");
        }
    });
}

#[test]
fn complex_integers_are_only_data() {
    let mut z = vec![Complex::new(1, 2); 2];
    for (result, words) in [
        (
            acc::parallel_loop!(for i in 0..2 {
                z[i] = z[i].conj();
            }),
            "`Complex<i32>`",
        ),
        (
            acc::parallel_loop!(for i in 0..2 {
                z[i] = z[i] * z[i];
            }),
            "`mul` for a `Complex`",
        ),
    ] {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains(words), "{error}");
    }
}
