//! The NAS CG example gives the published result for class S.

#[path = "../../../examples/nas_cg"]
mod example {
    pub mod class;
    pub mod generate;
    pub mod matrix;
    pub mod solve;
}

use crate::support::on_each_device;
use example::class::{CLASSES, Class};
use example::generate::generate;
use example::solve::inverse_iteration;

#[test]
fn class_s_verifies() {
    let class = &CLASSES[0];
    assert_eq!(class.name, "S");
    on_each_device(|| {
        if super::is_simulated() {
            return a_small_product_is_that_of_sequential_rust();
        }
        let last = inverse_iteration(&generate(class), class).unwrap().pop().unwrap();
        assert!(class.verifies(last.zeta) && last.residual < 1e-12, "{last:?}");
    });
}

/// Class S takes 390 products of 78,148 elements each. A simulated GPU has time for one small one.
fn a_small_product_is_that_of_sequential_rust() {
    let matrix = generate(&Class { order: 60, ..CLASSES[0] });
    let (x, mut y): (Vec<_>, _) = ((1..=60).map(f64::from).collect(), vec![0.0; 60]);
    matrix.multiply(&x, &mut y).unwrap();
    for (span, actual) in matrix.starts.windows(2).zip(y) {
        let term = |k| matrix.values[k] * x[matrix.columns[k] as usize];
        let expected: f64 = (span[0] as usize..span[1] as usize).map(term).sum();
        assert!((actual - expected).abs() < 1e-10, "{actual} is not {expected}");
    }
}
