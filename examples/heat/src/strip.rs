//! One rank's rows of the plate. They lie between two halo rows, which are copies of its
//! neighbours' nearest rows, or else the rim.

use crate::plate::{self, later};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use std::ops::Range;

/// The queue for the rows that the neighbours need, and for their transfers.
const EDGES: i32 = 1;
/// The queue for the other rows.
const INTERIOR: i32 = 2;

pub struct Strip<'a> {
    world: &'a SimpleCommunicator,
    /// The points in a row.
    n: usize,
    /// The plate's rows that this rank computes. There is at least one.
    rows: Range<usize>,
}

/// What two neighbours trade. Each range is one row of the strip.
struct Border {
    neighbour: mpi::Rank,
    edge: Range<usize>,
    halo: Range<usize>,
}

impl<'a> Strip<'a> {
    /// Shares the inner rows of an `n` by `n` plate evenly, in the order of the ranks.
    pub fn new(world: &'a SimpleCommunicator, n: usize) -> Self {
        let first_row = |rank: mpi::Rank| 1 + (n - 2) * rank as usize / world.size() as usize;
        Self { world, n, rows: first_row(world.rank())..first_row(world.rank() + 1) }
    }

    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Takes `steps` steps and returns this rank's rows. After every `interval`th step and the
    /// last, it reports the largest change on the whole plate.
    pub fn solve(
        &self,
        steps: usize,
        interval: usize,
        mut report: impl FnMut(usize, f64),
    ) -> acc::Result<Vec<f64>> {
        let mut u = plate::start(self.n, self.rows.start - 1..self.rows.end + 1);
        let mut next = u.clone();
        acc::data(|r| r.copyin(&mut u).copyin(&mut next)).run(|(mut u, mut next)| {
            for step in 1..=steps {
                self.step(u, next)?;
                std::mem::swap(&mut u, &mut next);
                if step % interval == 0 || step == steps {
                    report(step, self.largest_difference(u, next)?);
                }
            }
            let own = &mut u[self.n..(self.rows.len() + 1) * self.n];
            acc::update_self(own)?;
            Ok(own.to_vec())
        })
    }

    /// Computes the edges first, so that they travel while the device works on the interior.
    fn step(&self, u: &[f64], next: &mut [f64]) -> acc::Result<()> {
        let (last, borders) = (self.rows.len(), self.borders());
        self.advance(u, next, 1..2, EDGES)?;
        self.advance(u, next, last.max(2)..last + 1, EDGES)?;
        let download = |border: &Border| acc::update_self_async(&next[border.edge.clone()], EDGES);
        let downloads = borders.iter().map(download).collect::<acc::Result<Vec<_>>>()?;

        self.advance(u, next, 2..last.max(2), INTERIOR)?;

        for (border, download) in borders.iter().zip(downloads) {
            download.wait(&mut next[border.edge.clone()])?;
            let ranges = [border.edge.clone(), border.halo.clone()];
            let [edge, halo] = next.get_disjoint_mut(ranges).expect("they are two rows");
            let neighbour = self.world.process_at_rank(border.neighbour);
            mpi::point_to_point::send_receive_into(edge, &neighbour, halo, &neighbour);
            acc::update_device_async(halo, EDGES)?;
        }
        // There is no `wait`: acc orders the next step's loops after whatever they read.
        Ok(())
    }

    /// Computes these rows of the strip, which count from 0 at the upper halo.
    fn advance(
        &self,
        u: &[f64],
        next: &mut [f64],
        rows: Range<usize>,
        queue: i32,
    ) -> acc::Result<()> {
        let n = self.n;
        acc::parallel_loop!(collapse(2), present(u, next), async(queue),
            for j in rows.start..rows.end {
                for i in 1..n - 1 {
                    next[j * n + i] = later(u, j * n + i, n);
                }
            }
        )
    }

    /// Even ranks trade downwards first and odd ones upwards, so that all pairs trade at once.
    fn borders(&self) -> Vec<Border> {
        let (rank, last) = (self.world.rank(), self.rows.len());
        let row = |j: usize| j * self.n..(j + 1) * self.n;
        let mut borders = vec![
            Border { neighbour: rank + 1, edge: row(last), halo: row(last + 1) },
            Border { neighbour: rank - 1, edge: row(1), halo: row(0) },
        ];
        borders.rotate_left(rank as usize % 2);
        borders.retain(|border| (0..self.world.size()).contains(&border.neighbour));
        borders
    }

    /// Over all ranks. Unlike a sum, a maximum does not depend on how the rows are shared.
    fn largest_difference(&self, a: &[f64], b: &[f64]) -> acc::Result<f64> {
        let (start, end) = (self.n, (self.rows.len() + 1) * self.n);
        let (mut ours, mut all) = (0.0_f64, 0.0);
        acc::parallel_loop!(present(a, b), reduction(max: ours), for k in start..end {
            ours = ours.max((a[k] - b[k]).abs());
        })?;
        self.world.all_reduce_into(&ours, &mut all, SystemOperation::max());
        Ok(all)
    }
}
