//! Robertson's reactions: `A -> B`, `B + C -> A + C` and `2B -> B + C`.

use super::corrector::{System, norm};
use super::stepper::Stepper;
use std::array;

/// The rate constants of the three reactions, on every device.
static RATES: acc::Declare<[f64; 3]> = acc::Declare::new([0.0; 3]);

const RTOL: f64 = 1e-4;
const ATOL: [f64; 3] = [1e-8, 1e-14, 1e-6];

/// The times at which the solution is wanted.
pub const OUTPUT_TIMES: [f64; 12] = [0.4, 4.0, 40.0, 4e2, 4e3, 4e4, 4e5, 4e6, 4e7, 4e8, 4e9, 4e10];

/// The solution from `[1, 0, 0]` at the last output time, as SUNDIALS gives it in `cvRoberts_dns`.
#[allow(clippy::excessive_precision, reason = "as published")]
pub const REFERENCE: [f64; 3] =
    [5.2083495894337328e-08, 2.0833399429795671e-13, 9.9999994791629776e-01];

/// The reaction network.
#[derive(Clone, Copy, Debug, acc::DeepCopy)]
pub struct Robertson;

impl Robertson {
    /// Sets the rate constants to Robertson's.
    pub fn load() -> acc::Result<Self> {
        RATES.set([0.04, 1e4, 3e7])?;
        Ok(Self)
    }

    /// The stepper of a cell that starts as pure `A`.
    pub fn cell(&self, index: usize) -> Stepper {
        Stepper::new(self, &[mass(index), 0.0, 0.0], RTOL, &ATOL)
    }
}

/// How much a cell holds: 1 in cell 0, and scattered up to 2 so that neighbours step differently.
pub fn mass(index: usize) -> f64 {
    1.0 + (index as f64 * 0.618_033_988_749_895).fract()
}

/// How far `y` is from [`REFERENCE`]. SUNDIALS accepts less than 1.
pub fn distance_from_reference(y: &[f64]) -> f64 {
    let weights: [f64; 3] = array::from_fn(|i| 1.0 / (RTOL * REFERENCE[i] + 10.0 * ATOL[i]));
    norm(&weights, |i| y[i] - REFERENCE[i])
}

#[acc::routine]
impl System for Robertson {
    fn rates(&self, y: &[f64], dydt: &mut [f64]) {
        let [k1, k2, k3] = RATES.get();
        let (decay, recovery, pairing) = (k1 * y[0], k2 * y[1] * y[2], k3 * y[1] * y[1]);
        dydt.copy_from_slice(&[recovery - decay, decay - recovery - pairing, pairing]);
    }

    fn jacobian(&self, y: &[f64], jacobian: &mut [f64]) {
        let [k1, k2, k3] = RATES.get();
        let rows = [
            [-k1, k2 * y[2], k2 * y[1]],
            [k1, -k2 * y[2] - 2.0 * k3 * y[1], -k2 * y[1]],
            [0.0, 2.0 * k3 * y[1], 0.0],
        ];
        for (row, values) in jacobian.chunks_exact_mut(3).zip(&rows) {
            row.copy_from_slice(values);
        }
    }
}
