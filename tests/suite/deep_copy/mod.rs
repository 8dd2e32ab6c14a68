//! The derive, and values with heap members.

mod ahead;
mod loops;
mod members;
mod round_trip;
mod swaps;

use acc::DeepCopy;

#[derive(Clone, Debug, PartialEq, DeepCopy)]
struct Cell {
    t: f64,
    y: Vec<f64>,
    next: Vec<f64>,
    #[acc(copyin)]
    atol: Vec<f64>,
    #[acc(create)]
    work: Vec<f64>,
    #[acc(skip)]
    name: String,
}

impl Cell {
    fn new(value: f64, len: usize) -> Self {
        let [y, next, atol, work] = [0.0, 0.25, 0.5, 0.75].map(|more| vec![value + more; len]);
        Self { t: value, y, next, atol, work, name: format!("cell {value}") }
    }

    /// Overwrites the host's copy, so that what comes back can be told from what was there.
    fn spoil(&mut self) {
        self.t = -1.0;
        for member in [&mut self.y, &mut self.next, &mut self.atol, &mut self.work] {
            member.fill(-1.0);
        }
    }
}

/// Their lengths differ, and are alike enough for a GPU to interleave them.
fn cells(count: usize) -> Vec<Cell> {
    (0..count).map(|index| Cell::new(index as f64, 3 + index % 2)).collect()
}

#[test]
fn mistakes_are_compile_errors() {
    trybuild::TestCases::new().compile_fail("tests/suite/deep_copy/refused/*.rs");
}
