//! The arrays of `ndarray`, which an optimised loop reads through a copy of their shapes.

use super::agree;
use ndarray::{Array1, Array2, Axis, ShapeBuilder};

#[test]
fn every_order_is_read_with_and_without_checks() {
    for (is_f, shift) in [(false, 0), (true, 0), (false, 1), (true, 1)] {
        let outcome = agree!({
            let a = &Array2::from_shape_fn((90, 300).set_f(is_f), |(j, i)| 1000 * j + i);
            let (mut out, mut line) = (Array2::zeros((90, 300)), Array1::from_iter(0..300));
            line.invert_axis(Axis(0));
        } out.as_slice().map(<[usize]>::to_vec), [collapse(2),] for j in 0..90 {
            for i in 0..300 {
                out[[j, i]] = a[(j, i + shift)] + 7 * line[i];
            }
        });
        assert_eq!(outcome.is_err(), shift > 0);
    }
}
