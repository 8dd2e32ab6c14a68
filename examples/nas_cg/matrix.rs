//! A sparse matrix in compressed rows, and its product with a vector.

#[derive(acc::DeepCopy, Clone, Debug)]
pub struct Matrix {
    /// Where each row begins in `columns` and `values`, and where the last one ends.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Matrix {
    pub fn order(&self) -> usize {
        self.starts.len() - 1
    }

    /// `y = A x`. Each row goes to a gang, whose lanes share its elements.
    pub fn multiply(&self, x: &[f64], y: &mut [f64]) -> acc::Result<()> {
        acc::parallel_loop!(
            gang,
            for row in 0..self.order() {
                let mut sum = 0.0;
                #[acc(vector, reduction(+: sum))]
                for k in self.starts[row] as usize..self.starts[row + 1] as usize {
                    sum += self.values[k] * x[self.columns[k] as usize];
                }
                y[row] = sum;
            }
        )
    }
}
