//! The problem sizes of the benchmark, and their published results.

/// One size of the problem.
#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub name: &'static str,
    /// The number of rows, and of columns.
    pub order: usize,
    /// How many random elements each of the sparse vectors that make up the matrix has.
    pub elements: usize,
    /// The steps of inverse iteration.
    pub steps: usize,
    pub shift: f64,
    /// The estimate of the eigenvalue after the last step.
    pub zeta: f64,
}

#[rustfmt::skip]
pub const CLASSES: [Class; 4] = [
    Class { name: "S", order: 1400, elements: 7, steps: 15, shift: 10.0, zeta: 8.5971775078648 },
    Class { name: "W", order: 7000, elements: 8, steps: 15, shift: 12.0, zeta: 10.362595087124 },
    Class { name: "A", order: 14000, elements: 11, steps: 15, shift: 20.0, zeta: 17.130235054029 },
    Class { name: "B", order: 75000, elements: 13, steps: 75, shift: 60.0, zeta: 22.712745482631 },
];

impl Class {
    /// Whether a result is as close to the published one as the benchmark requires.
    pub fn verifies(&self, zeta: f64) -> bool {
        ((zeta - self.zeta) / self.zeta).abs() <= 1e-10
    }
}
