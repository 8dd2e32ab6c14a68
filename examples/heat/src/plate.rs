//! The problem: a hot disc on a square plate whose rim is held at 0, by explicit finite differences.

use std::ops::Range;

/// Diffusivity times the time step, over the square of the spacing. Above 1/4 it is unstable.
const RATE: f64 = 0.2;

/// The starting temperatures in these rows of an `n` by `n` plate.
pub fn start(n: usize, rows: Range<usize>) -> Vec<f64> {
    let temperature = |j: usize, i: usize| {
        let (x, y) = (i as f64 / n as f64 - 0.45, j as f64 / n as f64 - 0.4);
        let is_inside = (1..n - 1).contains(&i) && (1..n - 1).contains(&j);
        if is_inside && x * x + y * y < 0.09 { 100.0 } else { 0.0 }
    };
    rows.flat_map(|j| (0..n).map(move |i| temperature(j, i))).collect()
}

/// The temperature of point `k` one step later, where rows have `n` points.
#[acc::routine]
pub fn later(u: &[f64], k: usize, n: usize) -> f64 {
    u[k] + RATE * (u[k - 1] + u[k + 1] + u[k - n] + u[k + n] - 4.0 * u[k])
}

/// The whole plate after `steps` steps and the largest change in the last, in plain sequential Rust.
pub fn solve_alone(n: usize, steps: usize) -> (Vec<f64>, f64) {
    let mut u = start(n, 0..n);
    let mut next = u.clone();
    for _ in 0..steps {
        for j in 1..n - 1 {
            for i in 1..n - 1 {
                next[j * n + i] = later(&u, j * n + i, n);
            }
        }
        std::mem::swap(&mut u, &mut next);
    }
    let change = u.iter().zip(&next).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    (u, change)
}
