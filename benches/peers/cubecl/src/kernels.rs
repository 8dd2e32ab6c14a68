//! The kernels: unchecked, with one unit for each element, or for each vector of the triad.

use cubecl::prelude::*;

#[cube(launch_unchecked)]
pub fn triad<N: Size>(
    a: &mut Array<Vector<f64, N>>,
    b: &Array<Vector<f64, N>>,
    c: &Array<Vector<f64, N>>,
) {
    let i = ABSOLUTE_POS;
    if i < a.len() {
        a[i] = b[i] + Vector::new(3.0) * c[i];
    }
}

#[cube(launch_unchecked)]
pub fn stencil(next: &mut Array<f64>, grid: &Array<f64>, n: usize) {
    let i = ABSOLUTE_POS_X as usize + 1;
    let j = ABSOLUTE_POS_Y as usize + 1;
    if i < n - 1 && j < n - 1 {
        let k = j * n + i;
        next[k] = 0.25 * (grid[k - 1] + grid[k + 1] + grid[k - n] + grid[k + n]);
    }
}

#[cube(launch_unchecked)]
pub fn twice(y: &mut Array<f64>, x: &Array<f64>) {
    let i = ABSOLUTE_POS;
    if i < y.len() {
        y[i] = 2.0 * x[i];
    }
}
