//! `reduction(+: z)`.

use super::numbers;
use crate::oracle::agree;
use crate::support::on_each_device;
use acc::ErrorKind;
use num_complex::{Complex, Complex32, Complex64};

#[derive(Debug, Default)]
struct Sums {
    field: Complex32,
    few: [Complex64; 3],
    parts: Complex64,
}

#[test]
fn sums_into_variables_fields_and_arrays() {
    let z = numbers(300);
    agree!({
        let (mut sum, mut count, mut sums) = (Complex::new(5.0, -0.0), 1, Sums::default());
        let mut many = vec![[Complex64::ONE; 2]; 5];
    } (sum, count, sums, many), [reduction(+: sum, count, sums, many),] for i in 0..z.len() {
        sum += z[i] * z[i];
        sum -= &z[i].re;
        sum = z[i].conj() + sum - Complex::I;
        count += 1;
        sums.field += Complex::new(1.0, z[i].im as f32);
        sums.few[i % 3] -= z[i];
        sums.few[1] += 1.0;
        sums.parts.im += z[i].re;
        many[i % 5][i % 2] += z[i];
    });
}

#[test]
fn sums_in_nested_loops() {
    let z = numbers(70);
    let row = |i: usize| {
        let terms = |every: usize, at| z.iter().skip(at).step_by(every).sum::<Complex64>();
        (z[i] + terms(1, 0) * z[i], [terms(2, 0), terms(2, 1)], -terms(9, 4))
    };
    on_each_device(|| {
        let (mut rows, mut all) = (vec![Default::default(); 5], Complex::ONE);
        acc::parallel_loop!(gang, reduction(+: all), for i in 0..5 {
            let (mut dot, mut few, mut many) = (z[i], [Complex::ZERO; 2], [Complex::ZERO; 9]);
            #[acc(vector, reduction(+: dot, few, all))]
            for k in 0..z.len() {
                dot += z[k] * z[i];
                few[k % 2] += z[k];
                all += z[k];
            }
            #[acc(vector, reduction(+: many))]
            for k in 0..z.len() {
                many[k % 9] -= z[k];
            }
            rows[i] = (dot, few, many[4]);
        })
        .unwrap();
        assert_eq!(rows, (0..5).map(row).collect::<Vec<_>>());
        assert_eq!(all, 1.0 + 5.0 * z.iter().sum::<Complex64>());
    });
}

#[test]
fn a_sum_into_a_present_element_is_repeatable() {
    fn add<T: acc::Real + num_traits::NumAssign>(z: &[Complex<T>], sum: &mut Complex<T>) {
        acc::parallel_loop!(reduction(+: *sum), for z in z.iter() { *sum += z; }).unwrap();
    }
    let z: Vec<_> =
        (0..3000).map(|i| Complex64::from_polar(1.0 + 1e-3 * f64::from(i), i.into())).collect();
    on_each_device(|| {
        let mut sums = vec![Complex::I; 3];
        let mut region = acc::data_region(|r| r.copy(&mut sums)).unwrap();
        let (present,) = region.vars();
        [0, 1, 2, 2].into_iter().for_each(|k| add(&z, &mut present[k]));
        region.end().unwrap();
        let total: Complex64 = z.iter().sum();
        assert_eq!(sums[0], sums[1]);
        assert!((sums[0] - Complex::I - total).norm() < 1e-9, "{sums:?}");
        assert!((sums[2] - Complex::I - 2.0 * total).norm() < 1e-9, "{sums:?}");
    });
}

#[test]
fn kernels_keeps_the_order_of_a_sum_or_a_product_that_no_clause_names() {
    let z: Vec<_> = (0..50).map(|i| Complex64::cis(i.into())).collect();
    on_each_device(|| {
        let (mut sum, mut product) = (Complex::ZERO, Complex::ONE);
        acc::kernels!({
            for i in 0..z.len() {
                sum += z[i];
            }
            for i in 0..z.len() {
                product *= z[i];
            }
        })
        .unwrap();
        assert_eq!((sum, product), (z.iter().sum(), z.iter().product()));
    });
}

#[test]
fn other_operators_are_refused() {
    let (z, mut product, mut products) = (numbers(4), Complex64::ONE, [Complex64::ONE; 2]);
    let results = [
        acc::parallel_loop!(reduction(*: product), for i in 0..4 { product *= z[i]; }),
        acc::parallel_loop!(reduction(*: products), for i in 0..4 { products[i % 2] *= z[i]; }),
        acc::parallel_loop!(
            gang,
            for _ in 0..1 {
                let mut own = [Complex64::ONE; 20];
                #[acc(vector, reduction(*: own))]
                for i in 0..4 {
                    own[i] *= z[i];
                }
            }
        ),
    ];
    for error in results.map(Result::unwrap_err) {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.to_string().contains("complex numbers"), "{error}");
    }
}
