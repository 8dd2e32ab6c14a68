//! Backward differentiation formulas, of variable order and step.

use super::corrector::{Corrector, Diverged, System, norm};
use super::history::{History, MAX_ORDER};
use std::iter::zip;

/// For one call of [`Stepper::advance`].
const MAX_STEPS: u32 = 2000;
/// For one step.
const MAX_ATTEMPTS: u32 = 20;
/// The error that a new step aims at, as a part of the tolerance.
const TARGET: f64 = 0.2;

/// Why a stepper gave up.
#[derive(Clone, Copy, Debug, PartialEq, acc::DeepCopy)]
pub enum Failure {
    /// The output time is still ahead.
    TooManySteps,
    /// No step was small enough for Newton's method.
    NoConvergence,
    /// No step was small enough for the tolerances.
    Inaccurate { error: f64 },
}

/// The integrator of one system of equations.
#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
pub struct Stepper {
    /// The solution at the latest output time.
    pub y: Vec<f64>,
    /// The steps taken so far.
    pub steps: u32,
    /// Once this is set, the stepper goes no further.
    pub failure: Option<Failure>,
    t: f64,
    dt: f64,
    /// Since the step or the order last changed.
    equal_steps: usize,
    history: History,
    last_corrections: Vec<f64>,
    #[acc(copyin)]
    rtol: f64,
    #[acc(copyin)]
    atol: Vec<f64>,
    #[acc(create)]
    weights: Vec<f64>,
    #[acc(create)]
    corrector: Corrector,
}

impl Stepper {
    /// Starts from `y` at time 0. A step may be wrong by `rtol * |y| + atol`.
    pub fn new(system: &impl System, y: &[f64], rtol: f64, atol: &[f64]) -> Self {
        let n = y.len();
        let weights: Vec<_> = zip(y, atol).map(|(y, atol)| 1.0 / (rtol * y.abs() + atol)).collect();
        let mut rates = vec![0.0; n];
        system.rates(y, &mut rates);
        // The first step changes the solution by no more than the tolerance.
        let dt = 1.0 / norm(&weights, |i| rates[i]).max(1.0);
        Self {
            y: y.to_vec(),
            steps: 0,
            failure: None,
            t: 0.0,
            dt,
            equal_steps: 0,
            history: History::new(y, rates.iter().map(|rate| rate * dt)),
            last_corrections: vec![0.0; n],
            rtol,
            atol: atol.to_vec(),
            weights,
            corrector: Corrector::new(n),
        }
    }
}

#[acc::routine]
impl Stepper {
    /// Sets `y` to the solution at time `t`, which is not before the last output time.
    pub fn advance(&mut self, system: &impl System, t: f64) -> Result<(), Failure> {
        if self.failure.is_none() {
            self.failure = self.step_past(system, t).err();
        }
        self.failure.map_or(Ok(()), Err)
    }

    fn step_past(&mut self, system: &impl System, t: f64) -> Result<(), Failure> {
        self.corrector.reset();
        for _ in 0..MAX_STEPS {
            if self.t >= t {
                self.history.evaluate((t - self.t) / self.dt, &mut self.y);
                return Ok(());
            }
            let error = self.step(system)?;
            if self.equal_steps > self.history.order() {
                self.adapt(error);
            }
            self.last_corrections.copy_from_slice(&self.corrector.corrections);
        }
        Err(Failure::TooManySteps)
    }

    /// Takes one step, shortened as often as need be, and returns its error.
    fn step(&mut self, system: &impl System) -> Result<f64, Failure> {
        for (i, (weight, atol)) in zip(&mut self.weights, &self.atol).enumerate() {
            *weight = 1.0 / (self.rtol * self.history.value(i).abs() + atol);
        }
        let order = self.history.order();
        let mut failure = Failure::NoConvergence;
        for _ in 0..MAX_ATTEMPTS {
            self.history.shift(1.0);
            let ratio;
            (failure, ratio) = match self.attempt(system) {
                Ok(error) if error <= 1.0 => {
                    self.history.correct(&self.corrector.corrections);
                    self.t += self.dt;
                    self.steps += 1;
                    self.equal_steps += 1;
                    return Ok(error);
                }
                Ok(error) => (Failure::Inaccurate { error }, step_ratio(error, order)),
                Err(Diverged) => (Failure::NoConvergence, 0.25),
            };
            self.history.shift(-1.0);
            self.rescale(ratio);
        }
        Err(failure)
    }

    /// Corrects the prediction, and estimates the error from how far off that was.
    fn attempt(&mut self, system: &impl System) -> Result<f64, Diverged> {
        self.corrector.solve(system, &self.history, self.dt, &self.weights)?;
        let difference = norm(&self.weights, |i| self.corrector.corrections[i]);
        Ok(difference / (self.history.order() + 1) as f64)
    }

    /// Moves to whichever neighbouring order allows the longest step.
    fn adapt(&mut self, error: f64) {
        let (order, corrections) = (self.history.order(), &self.corrector.corrections);
        let ratio_at = |order: usize, difference: f64| {
            let is_allowed = (1..=MAX_ORDER).contains(&order);
            if is_allowed { step_ratio(difference / (order + 1) as f64, order) } else { 0.0 }
        };
        let weights = &self.weights;
        let lower = ratio_at(order - 1, norm(weights, |i| self.history.top_difference(i)));
        let same = step_ratio(error, order);
        let higher =
            ratio_at(order + 1, norm(weights, |i| corrections[i] - self.last_corrections[i]));
        if higher > same.max(lower) {
            self.history.raise_order(corrections);
        } else if lower > same {
            self.history.lower_order();
        }
        self.rescale(lower.max(same).max(higher));
    }

    fn rescale(&mut self, ratio: f64) {
        self.history.rescale(ratio);
        self.dt *= ratio;
        self.equal_steps = 0;
    }
}

/// The factor for the step, from 0.1 to 10, that would bring its error to the target.
///
/// Bisection finds it without `powf`, whose last bit differs between devices. So every device takes
/// the same steps, and gets the same bits.
#[acc::routine]
fn step_ratio(error: f64, order: usize) -> f64 {
    let (mut low, mut high) = (0.1_f64, 10.0);
    for _ in 0..7 {
        let ratio = (low * high).sqrt();
        if (0..=order).fold(error, |error, _| error * ratio) <= TARGET {
            low = ratio;
        } else {
            high = ratio;
        }
    }
    low
}
