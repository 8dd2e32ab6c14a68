//! The acceleration that every body gives every other, in `f32` and with fast maths on both sides.

use crate::peer::FAST_CUDA;
use crate::table::{Amount, Contender, Entry, Table};
use crate::{Options, Result, Section};
use acc::Resident;

pub const SECTION: Section =
    Section { name: "nbody", unit: "bodies", default_size: 131072, needs_opencl: true, run };

const SOFTENING: f32 = 0.01;

/// Fast maths leaves no exact result. So a digest here counts how many of this many bodies, evenly
/// spread, are within `TOLERANCE` of a sum in `f64`. Their accelerations are about 1.
const CHECKED: usize = 64;
const TOLERANCE: f64 = 1e-3;

fn run(options: &Options, n: usize) -> Result<()> {
    println!("On {}.\n", acc::current_device()?);
    let entries = vec![Entry::new("acc", Acc::new(n)?), FAST_CUDA.start(options, "nbody", &[n])];
    Table::new(options, entries).row("pairs", Amount::Updates(n * n), CHECKED as u64)
}

#[derive(acc::DeepCopy, Clone, Copy)]
struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

struct Acc {
    bodies: Resident<Vec<Body>>,
    pulls: Resident<Vec<[f32; 3]>>,
}

impl Acc {
    /// The bodies are spread evenly through a unit cube, with a total mass of 1.
    fn new(n: usize) -> acc::Result<Self> {
        let body = |k| {
            let [x, y, z] =
                [2.0, 3.0, 5.0].map(|root: f64| (k as f64 * root.sqrt()).fract() as f32);
            Body { x, y, z, mass: 1.0 / n as f32 }
        };
        let bodies = acc::enter_data_copyin((0..n).map(body).collect::<Vec<_>>())?;
        Ok(Self { bodies, pulls: acc::enter_data_copyin(vec![[0.0; 3]; n])? })
    }

    fn is_right(&self, i: usize) -> bool {
        let (own, mut errors) = (self.bodies[i], self.pulls[i].map(f64::from));
        for other in self.bodies.iter() {
            let gap = [other.x - own.x, other.y - own.y, other.z - own.z].map(f64::from);
            let square = f64::from(SOFTENING) + gap.iter().map(|gap| gap * gap).sum::<f64>();
            let pull = f64::from(other.mass) / (square * square.sqrt());
            errors.iter_mut().zip(gap).for_each(|(error, gap)| *error -= gap * pull);
        }
        errors.iter().all(|error| error.abs() < TOLERANCE)
    }
}

impl Contender for Acc {
    fn run(&mut self, _: &str) -> Result<()> {
        let (n, bodies, pulls) = (self.bodies.len(), &self.bodies[..], &mut self.pulls[..]);
        acc::parallel_loop!(
            fast_math,
            for i in 0..n {
                let (own, mut sum) = (bodies[i], (0.0, 0.0, 0.0));
                for other in bodies {
                    let (x, y, z) = (other.x - own.x, other.y - own.y, other.z - own.z);
                    let inverse = 1.0 / (SOFTENING + x * x + y * y + z * z).sqrt();
                    let pull = other.mass * inverse * (inverse * inverse);
                    sum = (sum.0 + x * pull, sum.1 + y * pull, sum.2 + z * pull);
                }
                pulls[i] = [sum.0, sum.1, sum.2];
            }
        )?;
        Ok(acc::wait_all()?)
    }

    fn digest(&mut self, _: &str) -> Result<u64> {
        acc::update_self(&mut self.pulls[..])?;
        let last = self.bodies.len() - 1;
        Ok((0..CHECKED).filter(|nth| self.is_right(nth * last / (CHECKED - 1))).count() as u64)
    }
}
