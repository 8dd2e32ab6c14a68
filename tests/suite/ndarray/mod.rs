//! The feature `ndarray`.

mod data;
mod elements;
mod indexing;
mod lattice_boltzmann;
mod members;

use ndarray::{Array2, ShapeBuilder};

/// Each element tells its index. `is_f` asks for column-major order.
fn numbered(rows: usize, columns: usize, is_f: bool) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns).set_f(is_f), |(j, i)| (100 * j + i) as f64)
}

#[track_caller]
fn assert_not_contiguous<T: std::fmt::Debug>(result: acc::Result<T>, subject: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), acc::ErrorKind::Unsupported, "{error}");
    let message = error.to_string();
    assert!(message.contains(&format!("{subject} is not contiguous")), "{message}");
    assert!(message.contains("as_standard_layout") && message.contains(".rs:"), "{message}");
}

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/ndarray/refused/*.rs");
}
