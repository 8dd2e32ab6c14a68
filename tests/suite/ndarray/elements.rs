//! Elements that are more than one number.

use crate::oracle::agree;
use ndarray::{Array1, Array2, ShapeBuilder};
use num_complex::Complex64;

#[derive(Clone, Debug, acc::DeepCopy)]
struct Particle {
    at: [f32; 2],
    path: Vec<u8>,
}

#[acc::routine]
impl Particle {
    fn push(&mut self, by: f32) {
        self.at[1] += by + f32::from(self.path[0]);
    }
}

#[test]
fn complex_numbers_and_structs() {
    agree!({
        let z = |(j, i)| Complex64::new(j as f64, 1.0 + i as f64);
        let (a, mut out) = (Array2::from_shape_fn((2, 3), z), Array2::from_shape_fn((2, 3).f(), z));
        let particle = |k: usize| Particle { at: [0.0, 1.0], path: vec![k as u8; k + 1] };
        let (mut particles, mut sum) = (Array1::from_shape_fn(6, particle), Complex64::ZERO);
    } (out, particles, sum), [collapse(2), reduction(+: sum),] for j in 0..2 {
        for i in 0..3 {
            out[[j, i]] *= a[[j, i]].conj();
            out[[j, i]].im += out[[j, i]].norm_sqr();
            particles[3 * j + i].push(0.5);
            sum += a[[j, i]];
        }
    });
}
