//! The recent past of a solution, as a polynomial for each component (Nordsieck's form).
//!
//! At order `q`, the polynomial passes through the last `q + 1` values, which are taken to be one
//! step apart. Its variable counts steps from the latest.

use std::iter::zip;

/// Above this order the formulas are too unstable for stiff problems.
pub const MAX_ORDER: usize = 5;

/// Coefficients, from the constant term up.
type Polynomial = [f64; MAX_ORDER + 1];

/// For each order `q`, `(1 + x)(1 + x/2)..(1 + x/q)`: 1 now, and 0 at each of the `q` steps before.
const BASIS: [Polynomial; MAX_ORDER + 1] = {
    let mut basis = [[0.0; MAX_ORDER + 1]; MAX_ORDER + 1];
    basis[0][0] = 1.0;
    let mut q = 1;
    while q <= MAX_ORDER {
        basis[q] = basis[q - 1];
        let mut j = 1;
        while j <= q {
            basis[q][j] += basis[q - 1][j - 1] / q as f64;
            j += 1;
        }
        q += 1;
    }
    basis
};

/// One polynomial for each component.
#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
pub struct History {
    order: usize,
    components: Vec<Polynomial>,
}

impl History {
    /// Straight lines through `y`, which change by `slopes` in a step.
    pub fn new(y: &[f64], slopes: impl IntoIterator<Item = f64>) -> Self {
        let line = |(&y, slope)| [y, slope, 0.0, 0.0, 0.0, 0.0];
        Self { order: 1, components: zip(y, slopes).map(line).collect() }
    }
}

#[acc::routine]
impl History {
    /// The degree of the polynomials.
    pub fn order(&self) -> usize {
        self.order
    }

    /// The latest value of a component.
    pub fn value(&self, i: usize) -> f64 {
        self.components[i][0]
    }

    /// Its derivative, times the step.
    pub fn slope(&self, i: usize) -> f64 {
        self.components[i][1]
    }

    /// Its highest backward difference.
    pub fn top_difference(&self, i: usize) -> f64 {
        self.components[i][self.order] / BASIS[self.order][self.order]
    }

    /// How much a correction adds to the slope, for each unit that it adds to the value.
    pub fn slope_gain(&self) -> f64 {
        BASIS[self.order][1]
    }

    /// The values `x` steps from the latest.
    pub fn evaluate(&self, x: f64, y: &mut [f64]) {
        for (y, z) in zip(y, &self.components) {
            *y = z[..=self.order].iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient);
        }
    }

    /// Moves the origin by `x` steps.
    pub fn shift(&mut self, x: f64) {
        for z in &mut self.components {
            for lowest in 0..self.order {
                for j in (lowest..self.order).rev() {
                    z[j] += x * z[j + 1];
                }
            }
        }
    }

    /// Multiplies the step by `ratio`.
    pub fn rescale(&mut self, ratio: f64) {
        for z in &mut self.components {
            let mut power = 1.0;
            for coefficient in &mut z[1..=self.order] {
                power *= ratio;
                *coefficient *= power;
            }
        }
    }

    /// Adds to the latest values, and leaves those before them as they are.
    pub fn correct(&mut self, corrections: &[f64]) {
        for (z, correction) in zip(&mut self.components, corrections) {
            add_multiple(&mut z[..=self.order], *correction, self.order);
        }
    }

    /// Takes in one more old value, which the latest `corrections` reveal.
    pub fn raise_order(&mut self, corrections: &[f64]) {
        let q = self.order;
        for (z, correction) in zip(&mut self.components, corrections) {
            z[q + 1] = 0.0;
            add_multiple(&mut z[1..=q + 1], correction / (q + 1) as f64, q);
        }
        self.order += 1;
    }

    /// Forgets the oldest value.
    pub fn lower_order(&mut self) {
        let q = self.order - 1;
        for z in &mut self.components {
            let multiple = -z[q + 1] / BASIS[q][q];
            add_multiple(&mut z[1..=q], multiple, q);
        }
        self.order = q;
    }
}

#[acc::routine]
fn add_multiple(coefficients: &mut [f64], multiple: f64, order: usize) {
    for (coefficient, basis) in zip(coefficients, &BASIS[order]) {
        *coefficient += multiple * basis;
    }
}
