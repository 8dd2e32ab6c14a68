//! One step of an all-pairs gravitational simulation, with and without `fast_math` and `cache`.
//!
//! `cargo run --release --example nbody [bodies]`

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

const DT: f32 = 0.01;
/// Keeps the force between close bodies finite, and makes a body's on itself zero.
const SOFTENING: f32 = 0.01;
/// The bodies that a work-group has in local memory at once.
const BLOCK: usize = 256;
const REPEATS: u32 = 5;
/// The most bodies that are checked, each of which takes the host a pass over all the others.
const CHECKED: usize = 256;

#[derive(acc::DeepCopy, Clone, Copy)]
pub(crate) struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

#[acc::routine]
impl Body {
    /// `sum` plus the acceleration that `other` gives this body.
    fn pulled(self, other: Self, sum: (f32, f32, f32)) -> (f32, f32, f32) {
        let (x, y, z) = (other.x - self.x, other.y - self.y, other.z - self.z);
        let inverse = 1.0 / (SOFTENING + x * x + y * y + z * z).sqrt();
        let pull = other.mass * inverse * (inverse * inverse);
        (sum.0 + x * pull, sum.1 + y * pull, sum.2 + z * pull)
    }
}

#[acc::routine]
fn kicked(velocity: [f32; 3], (x, y, z): (f32, f32, f32)) -> [f32; 3] {
    [velocity[0] + DT * x, velocity[1] + DT * y, velocity[2] + DT * z]
}

/// Adds one step's acceleration to each body's velocity.
type Kick = fn(bodies: &[Body], velocities: &mut [[f32; 3]]) -> acc::Result<()>;

/// Each with the error that it may have, as a fraction of the largest velocity.
pub(crate) const WAYS: [(&str, Kick, f32); 3] =
    [("exact", exact, 0.0), ("fast_math", fast, 1e-4), ("fast_math and cache", staged, 1e-4)];

fn exact(bodies: &[Body], velocities: &mut [[f32; 3]]) -> acc::Result<()> {
    acc::parallel_loop!(for (&body, velocity) in bodies.iter().zip(velocities.iter_mut()) {
        let sum = bodies.iter().fold((0.0, 0.0, 0.0), |sum, &other| body.pulled(other, sum));
        *velocity = kicked(*velocity, sum);
    })
}

fn fast(bodies: &[Body], velocities: &mut [[f32; 3]]) -> acc::Result<()> {
    acc::parallel_loop!(
        fast_math,
        for (&body, velocity) in bodies.iter().zip(velocities.iter_mut()) {
            let sum = bodies.iter().fold((0.0, 0.0, 0.0), |sum, &other| body.pulled(other, sum));
            *velocity = kicked(*velocity, sum);
        }
    )
}

fn staged(bodies: &[Body], velocities: &mut [[f32; 3]]) -> acc::Result<()> {
    let n = bodies.len();
    acc::parallel_loop!(
        fast_math,
        name("kick"),
        for i in 0..n {
            let (body, mut sum) = (bodies[i], (0.0, 0.0, 0.0));
            for first in (0..n).step_by(BLOCK) {
                let end = n.min(first + BLOCK);
                #[acc(cache(bodies[first..end]))]
                for j in first..end {
                    sum = body.pulled(bodies[j], sum);
                }
            }
            velocities[i] = kicked(velocities[i], sum);
        }
    )
}

fn drift(bodies: &mut [Body], velocities: &[[f32; 3]]) -> acc::Result<()> {
    acc::parallel_loop!(for (body, velocity) in bodies.iter_mut().zip(velocities) {
        body.x += DT * velocity[0];
        body.y += DT * velocity[1];
        body.z += DT * velocity[2];
    })
}

/// Bodies spread evenly through a unit cube, with a total mass of 1.
fn cloud(n: usize) -> Vec<Body> {
    let body = |k| {
        let [x, y, z] = [2.0, 3.0, 5.0].map(|root: f64| (k as f64 * root.sqrt()).fract() as f32);
        Body { x, y, z, mass: 1.0 / n as f32 }
    };
    (0..n).map(body).collect()
}

/// Checks a step from rest against sequential Rust.
pub(crate) fn verify(kick: Kick, n: usize, tolerance: f32) -> Result<(), Box<dyn Error>> {
    let (before, mut after, mut velocities) = (cloud(n), cloud(n), vec![[0.0; 3]; n]);
    acc::data(|r| r.copy(&mut after).copy(&mut velocities)).run(|(bodies, velocities)| {
        kick(bodies, velocities).and_then(|()| drift(bodies, velocities))
    })?;
    let speed = velocities.as_flattened().iter().fold(0.0, |most, v| v.abs().max(most));
    for i in (0..n).step_by(n.div_ceil(CHECKED)) {
        let sum = before.iter().fold((0.0, 0.0, 0.0), |sum, &other| before[i].pulled(other, sum));
        let (expected, found) = (kicked([0.0; 3], sum), velocities[i]);
        let is_close = (0..3).all(|axis| (found[axis] - expected[axis]).abs() <= tolerance * speed);
        if !is_close || after[i].z != before[i].z + DT * found[2] {
            return Err(format!("body {i} moves at {found:?}, and should at {expected:?}").into());
        }
    }
    Ok(())
}

/// The pairs of bodies that it gets through in a second.
fn rate(kick: Kick, n: usize) -> acc::Result<f64> {
    let (mut bodies, mut velocities) = (cloud(n), vec![[0.0; 3]; n]);
    acc::data(|r| r.copy(&mut bodies).copy(&mut velocities)).run(|(bodies, velocities)| {
        acc::wait_all()?;
        let start = Instant::now();
        for _ in 0..REPEATS {
            kick(bodies, velocities)?;
            drift(bodies, velocities)?;
        }
        acc::wait_all()?;
        Ok((n as f64).powi(2) * f64::from(REPEATS) / start.elapsed().as_secs_f64())
    })
}

fn run(n: usize) -> Result<(), Box<dyn Error>> {
    println!("{n} bodies on {}", acc::current_device()?);
    for (name, kick, tolerance) in WAYS {
        verify(kick, n, tolerance)?;
        println!("{name:>20}: {:7.2} billion pairs a second, verified", rate(kick, n)? / 1e9);
    }
    Ok(())
}

fn main() -> ExitCode {
    let count = std::env::args().nth(1).map_or(Ok(16384), |count| count.trim().parse());
    let Ok(count @ 1..=0x0100_0000) = count else {
        eprintln!("usage: nbody [bodies]\nthere may be from 1 to 16777216 bodies");
        return ExitCode::FAILURE;
    };
    run(count).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
