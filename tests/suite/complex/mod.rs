//! The feature `num-complex`.

mod arithmetic;
mod data;
mod reductions;

use num_complex::Complex64;

/// Whole numbers, whose sums are the same in any order.
fn numbers(len: usize) -> Vec<Complex64> {
    (0..len).map(|i| Complex64::new((i % 7) as f64, 2.0 - (i % 11) as f64)).collect()
}

#[test]
fn complex_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/complex/refused/*.rs");
}
