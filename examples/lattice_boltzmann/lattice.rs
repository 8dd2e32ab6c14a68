//! The D2Q9 lattice-Boltzmann method, with the BGK collision. A site is one unit of length, and a
//! step one of time.

use ndarray::{Array1, Array2, Array3};
use std::mem;

/// The velocity `(x, y)` of each of the nine populations at a site.
const VELOCITY: [(isize, isize); 9] =
    [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];
const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const WEIGHT: [f32; 9] = {
    let (straight, diagonal) = (1.0 / 9.0, 1.0 / 36.0);
    [4.0 / 9.0, straight, straight, straight, straight, diagonal, diagonal, diagonal, diagonal]
};

#[derive(Clone, Copy, PartialEq, acc::DeepCopy)]
pub(crate) enum Site {
    Fluid,
    /// The fluid sticks to it.
    Solid,
    /// It keeps the flow that it starts with.
    Inlet,
}

#[derive(Clone, Copy, acc::DeepCopy)]
pub(crate) struct Flow {
    pub(crate) density: f32,
    pub(crate) u: f32,
    pub(crate) v: f32,
}

#[acc::routine]
impl Flow {
    fn of(populations: [f32; 9]) -> Self {
        let (mut density, mut x, mut y) = (0.0, 0.0, 0.0);
        for q in 0..9 {
            density += populations[q];
            x += populations[q] * VELOCITY[q].0 as f32;
            y += populations[q] * VELOCITY[q].1 as f32;
        }
        Self { density, u: x / density, v: y / density }
    }

    /// Population `q` of this flow in equilibrium.
    fn equilibrium(self, q: usize) -> f32 {
        let along = self.u * VELOCITY[q].0 as f32 + self.v * VELOCITY[q].1 as f32;
        let squared = self.u * self.u + self.v * self.v;
        WEIGHT[q] * self.density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * squared)
    }
}

/// The positions before, at and after `k`, on an axis that wraps around.
#[acc::routine]
fn around(k: usize, len: usize) -> [usize; 3] {
    [if k == 0 { len - 1 } else { k - 1 }, k, if k + 1 == len { 0 } else { k + 1 }]
}

/// A grid whose opposite edges are joined. Its arrays are indexed by `[row, column]`.
pub(crate) struct Lattice {
    pub(crate) sites: Array2<Site>,
    /// How far a collision takes the populations to equilibrium, in each column.
    relaxation: Array1<f32>,
    /// The populations, with `q` as their first index.
    f: Array3<f32>,
    next: Array3<f32>,
}

impl Lattice {
    /// `viscosity` is asked for each column, and `start` for each row and column.
    pub(crate) fn new(
        sites: Array2<Site>,
        viscosity: impl Fn(usize) -> f32,
        start: impl Fn(usize, usize) -> Flow,
    ) -> Self {
        let (ny, nx) = sites.dim();
        let relaxation = Array1::from_shape_fn(nx, |i| 1.0 / (3.0 * viscosity(i) + 0.5));
        let f = Array3::from_shape_fn((9, ny, nx), |(q, j, i)| start(j, i).equilibrium(q));
        Self { sites, relaxation, next: f.clone(), f }
    }

    /// Takes `steps` steps, and calls `stepped` after each.
    #[acc::directives]
    pub(crate) fn advance(&mut self, steps: u64, mut stepped: impl FnMut()) {
        #[acc(data, copy(self.f), copyin(self.next, self.sites, self.relaxation))]
        for _ in 0..steps {
            self.stream_and_collide();
            mem::swap(&mut self.f, &mut self.next);
            stepped();
        }
    }

    #[acc::directives]
    fn stream_and_collide(&mut self) {
        let (ny, nx) = self.sites.dim();
        #[acc(parallel_loop, collapse(2), default(present))]
        for j in 0..ny {
            for i in 0..nx {
                if self.sites[[j, i]] != Site::Fluid {
                    continue;
                }
                // A population comes from its neighbour, or bounces back from a solid one.
                let (rows, columns) = (around(j, ny), around(i, nx));
                let mut arrived = [0.0; 9];
                for q in 0..9 {
                    let (u, v) = VELOCITY[q];
                    let (y, x) = (rows[(1 - v) as usize], columns[(1 - u) as usize]);
                    arrived[q] = match self.sites[[y, x]] {
                        Site::Solid => self.f[[OPPOSITE[q], j, i]],
                        _ => self.f[[q, y, x]],
                    };
                }
                let flow = Flow::of(arrived);
                for (q, population) in arrived.into_iter().enumerate() {
                    let change = self.relaxation[i] * (flow.equilibrium(q) - population);
                    self.next[[q, j, i]] = population + change;
                }
            }
        }
    }

    /// The flow at each site.
    pub(crate) fn flow(&self) -> Array2<Flow> {
        Array2::from_shape_fn(self.sites.dim(), |(j, i)| match self.sites[[j, i]] {
            Site::Solid => Flow { density: 1.0, u: 0.0, v: 0.0 },
            _ => Flow::of(std::array::from_fn(|q| self.f[[q, j, i]])),
        })
    }
}
