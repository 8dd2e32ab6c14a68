//! Solves the implicit equation of one step, by Newton's method with an old Jacobian.

use super::history::History;
use super::lu::{Lu, Singular};
use std::iter::zip;

const MAX_ITERATIONS: u32 = 4;
/// How many steps one Jacobian may serve.
const JACOBIAN_LIFE: u32 = 20;
/// The error that the iteration may leave, as a part of the tolerance.
const ACCURACY: f64 = 0.03;

/// The equations `y' = f(y)`.
#[acc::routine]
pub trait System {
    /// Sets `dydt` to `f(y)`.
    fn rates(&self, y: &[f64], dydt: &mut [f64]);

    /// Sets `jacobian` to the derivatives of `f`, with a row for each of its components.
    fn jacobian(&self, y: &[f64], jacobian: &mut [f64]);
}

/// The iteration did not converge.
#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
pub struct Diverged;

/// The working memory of the iteration. [`reset`](Self::reset) makes it usable, whatever it holds.
#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
pub struct Corrector {
    /// The solution, less the prediction.
    pub corrections: Vec<f64>,
    y: Vec<f64>,
    update: Vec<f64>,
    jacobian: Vec<f64>,
    jacobian_age: u32,
    lu: Lu,
    /// What `lu` was factored for.
    gamma: Option<f64>,
}

impl Corrector {
    /// Room for `n` equations.
    pub fn new(n: usize) -> Self {
        Self {
            corrections: vec![0.0; n],
            y: vec![0.0; n],
            update: vec![0.0; n],
            jacobian: vec![0.0; n * n],
            jacobian_age: JACOBIAN_LIFE,
            lu: Lu::new(n),
            gamma: None,
        }
    }
}

#[acc::routine]
impl Corrector {
    /// Discards the Jacobian.
    pub fn reset(&mut self) {
        self.jacobian_age = JACOBIAN_LIFE;
    }

    /// Finds the `corrections` that give the `predicted` polynomials the system's slopes.
    pub fn solve(
        &mut self,
        system: &impl System,
        predicted: &History,
        dt: f64,
        weights: &[f64],
    ) -> Result<(), Diverged> {
        loop {
            let is_fresh = self.jacobian_age >= JACOBIAN_LIFE;
            self.y.iter_mut().enumerate().for_each(|(i, y)| *y = predicted.value(i));
            let result = match self.prepare(system, dt / predicted.slope_gain()) {
                Ok(()) => self.iterate(system, predicted, dt, weights),
                Err(Singular) => Err(Diverged),
            };
            if result.is_err() {
                self.reset();
            }
            if result.is_ok() || is_fresh {
                return result;
            }
        }
    }

    fn prepare(&mut self, system: &impl System, gamma: f64) -> Result<(), Singular> {
        if self.jacobian_age >= JACOBIAN_LIFE {
            system.jacobian(&self.y, &mut self.jacobian);
            (self.jacobian_age, self.gamma) = (0, None);
        }
        self.jacobian_age += 1;
        if self.gamma != Some(gamma) {
            self.lu.factor(gamma, &self.jacobian)?;
            self.gamma = Some(gamma);
        }
        Ok(())
    }

    fn iterate(
        &mut self,
        system: &impl System,
        predicted: &History,
        dt: f64,
        weights: &[f64],
    ) -> Result<(), Diverged> {
        self.corrections.fill(0.0);
        let mut previous = None;
        for _ in 0..MAX_ITERATIONS {
            system.rates(&self.y, &mut self.update);
            for (i, (update, correction)) in zip(&mut self.update, &self.corrections).enumerate() {
                *update = (dt * *update - predicted.slope(i)) / predicted.slope_gain() - correction;
            }
            self.lu.solve(&mut self.update);
            for (i, (update, correction)) in zip(&self.update, &mut self.corrections).enumerate() {
                *correction += update;
                self.y[i] = predicted.value(i) + *correction;
            }

            let size = norm(weights, |i| self.update[i]);
            match previous.map(|previous| size / previous) {
                // So near to rounding error, the rate of convergence would mean nothing.
                _ if size < 1e-6 => return Ok(()),
                Some(rate) if rate >= 1.0 => break,
                Some(rate) if size * rate / (1.0 - rate) < ACCURACY => return Ok(()),
                _ => previous = Some(size),
            }
        }
        Err(Diverged)
    }
}

/// The root mean square of the weighted components. An error is tolerable up to 1.
#[acc::routine]
pub fn norm(weights: &[f64], component: impl Fn(usize) -> f64) -> f64 {
    let weighted = weights.iter().enumerate().map(|(i, weight)| weight * component(i));
    (weighted.map(|x| x * x).sum::<f64>() / weights.len() as f64).sqrt()
}
