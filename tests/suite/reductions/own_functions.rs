//! Updates through functions of the user's that are named like the reduction's operator.

use crate::oracle::agree;
use crate::support::on_each_device;

mod right {
    #[acc::routine]
    pub fn max<T: PartialOrd>(a: T, b: T) -> T {
        match a.partial_cmp(&b) {
            Some(std::cmp::Ordering::Less) => b,
            _ => a,
        }
    }

    #[acc::routine]
    pub fn min(a: f64, b: f64) -> f64 {
        [a, b].into_iter().fold(f64::INFINITY, f64::min)
    }

    #[acc::routine]
    pub trait Number: Copy {
        fn max(&self, other: &Self) -> Self;
        fn mul_add(self, factor: Self, term: Self) -> Self;
    }

    #[acc::routine]
    impl Number for f64 {
        fn max(&self, other: &f64) -> f64 {
            f64::max(self.abs(), other.abs())
        }

        fn mul_add(self, factor: f64, term: f64) -> f64 {
            self * factor + term
        }
    }
}

/// Right for the data that they get, and not for all.
mod partly {
    /// It lets a NaN win.
    #[acc::routine]
    pub fn max(a: f64, b: f64) -> f64 {
        f64::from_bits(a.to_bits().max(b.to_bits()))
    }

    #[acc::routine]
    pub fn min(a: f64, b: f64) -> f64 {
        assert!(b > 10.0);
        if a == 0.0 || b < a { b } else { a }
    }

    #[acc::routine]
    pub trait Fused {
        fn mul_add(self, factor: Self, term: Self) -> Self;
    }

    #[acc::routine]
    impl Fused for i8 {
        fn mul_add(self, factor: i8, term: i8) -> i8 {
            self.saturating_mul(factor).saturating_add(term)
        }
    }
}

mod wrong {
    /// A smooth one.
    #[acc::routine]
    pub fn max(a: f64, b: f64) -> f64 {
        (a * a + b * b).sqrt()
    }

    #[acc::routine]
    pub trait Number: Copy {
        fn min(&self, other: &Self) -> Self;
        fn mul_add(self, factor: Self, term: Self) -> Self;
    }

    #[acc::routine]
    impl Number for f64 {
        fn min(&self, other: &f64) -> f64 {
            let mut sum = 0.0;
            for term in [self, other, &0.0] {
                sum += term;
            }
            sum
        }

        fn mul_add(self, factor: f64, term: f64) -> f64 {
            self + factor * term
        }
    }
}

fn items() -> Vec<f64> {
    (0..300).map(|i| f64::from(i * 37 % 101 - 70)).collect()
}

#[test]
fn a_function_that_agrees_with_the_operator_reduces() {
    agree!({ let (x, mut m, mut least) = (items(), -1e9, [0.0_f64; 2]); } (m, least),
    [reduction(max: m), reduction(min: least),] for i in 0..x.len() {
        m = right::max(x[i], m);
        least[i % 2] = right::min(least[i % 2], x[i]);
    });

    fn norms<T: right::Number + acc::DeepCopy>(x: &[T], zero: T) -> (T, T) {
        let (mut largest, mut squares) = (zero, zero);
        acc::parallel_loop!(reduction(max: largest), reduction(+: squares), for i in 0..x.len() {
            largest = largest.max(&x[i]);
            squares = x[i].mul_add(x[i], squares);
        })
        .unwrap();
        (largest, squares)
    }
    let x = items();
    on_each_device(|| assert_eq!(norms(&x, 0.0), (70.0, x.iter().map(|x| x * x).sum())));
}

#[test]
fn so_does_one_that_agrees_on_the_data() {
    use partly::Fused;
    agree!({ let (x, mut m, mut least, mut sum) = (items(), 0.0, 1e9, 0_i8); } (m, least, sum),
    [reduction(max: m), reduction(min: least), reduction(+: sum),] for i in 0..x.len() {
        m = partly::max(m, x[i].abs());
        least = partly::min(least, x[i] + 90.0);
        sum = i8::from(i % 10 == 0).mul_add(2, sum);
    });
}

#[track_caller]
fn assert_refused(result: acc::Result<()>, start: &str) {
    let error = result.unwrap_err();
    let text = error.to_string();
    assert_eq!(error.kind(), acc::ErrorKind::Unsupported);
    assert!(
        text.starts_with(start) && text.contains("does not agree with the reduction"),
        "{text}"
    );
}

#[test]
fn one_that_does_not_is_refused() {
    fn generic<T: wrong::Number + acc::DeepCopy>(x: &[T], mut m: T, mut bins: Vec<T>) {
        let result = acc::parallel_loop!(reduction(min: bins), for i in 0..x.len() {
            bins[i % 3] = bins[i % 3].min(&x[i]);
        });
        assert_refused(result, "`min` is a routine");
        let result = acc::parallel_loop!(reduction(+: m), for &x in x { m = x.mul_add(x, m) });
        assert_refused(result, "`mul_add` is a routine");
    }

    on_each_device(|| {
        let (x, mut m, mut rows) = (items(), 0.0_f64, [0.0; 2]);
        let result = acc::parallel_loop!(reduction(max: m), for &x in &x { m = wrong::max(m, x) });
        assert_refused(result, "`max` is a routine");
        let result = acc::parallel_loop!(auto, reduction(max: m), for &x in &x {
            m = f64::max(wrong::max(x, m), 1.0);
        });
        assert_refused(result, "`max` is a routine");
        let result = acc::parallel_loop!(for row in &mut rows {
            let mut m = 0.0;
            #[acc(vector, reduction(max: m))]
            for &x in &x {
                m = wrong::max(m, x);
            }
            *row = m;
        });
        assert_refused(result, "`max` is a routine");
        assert_eq!((m, rows), (0.0, [0.0; 2]));
        generic(&x, 0.0, vec![0.0; 3]);
    });
}

#[test]
fn in_sequence_any_function_will_do() {
    agree!({ let (x, mut m) = (items(), 0.0); } m, [seq, reduction(max: m),] for &x in &x {
        m = wrong::max(m, x);
    });
}
