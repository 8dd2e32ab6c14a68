//! Dense linear systems, by Gaussian elimination with partial pivoting.

/// The matrix has no inverse.
#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
pub struct Singular;

/// The factors of an iteration matrix, `I - gamma * J`.
#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
pub struct Lu {
    /// Row by row: `L` below the diagonal, and `U` on and above it.
    factors: Vec<f64>,
    /// The row that was exchanged with each row in turn.
    pivots: Vec<usize>,
}

impl Lu {
    /// Room for `n` equations.
    pub fn new(n: usize) -> Self {
        Self { factors: vec![0.0; n * n], pivots: vec![0; n] }
    }
}

#[acc::routine]
impl Lu {
    /// Factors `I - gamma * jacobian`.
    pub fn factor(&mut self, gamma: f64, jacobian: &[f64]) -> Result<(), Singular> {
        let (a, n) = (&mut self.factors, self.pivots.len());
        for i in 0..n {
            for j in 0..n {
                let identity = if i == j { 1.0 } else { 0.0 };
                a[i * n + j] = identity - gamma * jacobian[i * n + j];
            }
        }
        for k in 0..n {
            let size = |row: usize| a[row * n + k].abs();
            let best = (k + 1..n).fold(k, |best, i| if size(i) > size(best) { i } else { best });
            self.pivots[k] = best;
            if best != k {
                (0..n).for_each(|j| a.swap(k * n + j, best * n + j));
            }
            let pivot = a[k * n + k];
            if pivot == 0.0 {
                return Err(Singular);
            }
            for i in k + 1..n {
                let multiplier = a[i * n + k] / pivot;
                a[i * n + k] = multiplier;
                for j in k + 1..n {
                    a[i * n + j] -= multiplier * a[k * n + j];
                }
            }
        }
        Ok(())
    }

    /// Replaces the right-hand side `b` with the solution.
    pub fn solve(&self, b: &mut [f64]) {
        let n = self.pivots.len();
        for (k, &best) in self.pivots.iter().enumerate() {
            b.swap(k, best);
        }
        for (i, row) in self.factors.chunks_exact(n).enumerate() {
            b[i] -= dot(&row[..i], &b[..i]);
        }
        for (i, row) in self.factors.chunks_exact(n).enumerate().rev() {
            b[i] = (b[i] - dot(&row[i + 1..], &b[i + 1..])) / row[i];
        }
    }
}

#[acc::routine]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
