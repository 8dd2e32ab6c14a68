//! Inverse iteration, with a fixed number of conjugate gradient steps for each linear system.

use super::class::Class;
use super::matrix::Matrix;

const GRADIENT_STEPS: usize = 25;

/// What one step of inverse iteration found.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub zeta: f64,
    /// The norm of `x - A z`.
    pub residual: f64,
}

fn dot(a: &[f64], b: &[f64]) -> acc::Result<f64> {
    let mut sum = 0.0;
    acc::parallel_loop!(present(a, b), reduction(+: sum), for i in 0..a.len() { sum += a[i] * b[i]; })?;
    Ok(sum)
}

/// Solves `A z = x` approximately, and returns the norm of what is left over.
fn conjugate_gradient(
    matrix: &Matrix,
    x: &[f64],
    z: &mut [f64],
    [r, p, q]: [&mut [f64]; 3],
) -> acc::Result<f64> {
    let (n, mut rho) = (x.len(), 0.0);
    acc::parallel_loop!(default(present), reduction(+: rho), for i in 0..n {
        (z[i], r[i], p[i]) = (0.0, x[i], x[i]);
        rho += x[i] * x[i];
    })?;
    for _ in 0..GRADIENT_STEPS {
        matrix.multiply(p, q)?;
        let alpha = rho / dot(p, q)?;
        let previous = std::mem::take(&mut rho);
        acc::parallel_loop!(default(present), reduction(+: rho), for i in 0..n {
            z[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            rho += r[i] * r[i];
        })?;
        let beta = rho / previous;
        acc::parallel_loop!(
            default(present),
            for i in 0..n {
                p[i] = r[i] + beta * p[i];
            }
        )?;
    }

    matrix.multiply(z, q)?;
    let mut squares = 0.0_f64;
    acc::parallel_loop!(default(present), reduction(+: squares), for i in 0..n {
        squares += (x[i] - q[i]) * (x[i] - q[i]);
    })?;
    Ok(squares.sqrt())
}

/// The estimate after each step. The matrix and the vectors stay on the device throughout.
pub fn inverse_iteration(matrix: &Matrix, class: &Class) -> acc::Result<Vec<Estimate>> {
    let n = matrix.order();
    let mut x = vec![1.0_f64; n];
    let [mut z, mut r, mut p, mut q] = [(); 4].map(|()| vec![0.0_f64; n]);
    let mut region = acc::data_region(|region| {
        region
            .copyin(matrix)
            .copyin(&mut x)
            .create(&mut z)
            .create(&mut r)
            .create(&mut p)
            .create(&mut q)
    })?;
    let (matrix, x, z, r, p, q) = region.vars();

    let mut estimates = Vec::new();
    for _ in 0..class.steps {
        let residual = conjugate_gradient(matrix, x, z, [r, p, q])?;
        estimates.push(Estimate { zeta: class.shift + 1.0 / dot(x, z)?, residual });
        let norm = dot(z, z)?.sqrt();
        acc::parallel_loop!(
            default(present),
            for i in 0..n {
                x[i] = z[i] / norm;
            }
        )?;
    }
    region.end()?;
    Ok(estimates)
}
