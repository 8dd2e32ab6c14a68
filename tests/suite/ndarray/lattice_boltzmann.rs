//! The lattice-Boltzmann example follows two exact solutions of the Navier-Stokes equations.

#[path = "../../../examples/lattice_boltzmann/lattice.rs"]
#[allow(dead_code)]
mod lattice;

use crate::support::{is_simulated, on_each_device};
use lattice::{Flow, Lattice, Site};
use ndarray::Array2;
use std::f32::consts::{PI, TAU};

const SPEED: f32 = 0.02;
const VISCOSITY: f32 = 0.125;

/// Runs from `exact(j, i, 1.0)` until the flow has about halved at this `rate`, and gives the
/// largest error in a velocity, as a part of the largest velocity.
fn error(sites: Array2<Site>, rate: f32, exact: impl Fn(usize, usize, f32) -> Flow) -> f32 {
    let mut lattice = Lattice::new(sites, |_| VISCOSITY, |j, i| exact(j, i, 1.0));
    let steps = (0.7 / rate).round();
    lattice.advance(steps as u64, || {});
    let (flow, left) = (lattice.flow(), (-rate * steps).exp());
    let errors = flow
        .indexed_iter()
        .filter(|(at, _)| lattice.sites[*at] == Site::Fluid)
        .map(|((j, i), flow)| (flow.u - exact(j, i, left).u).hypot(flow.v - exact(j, i, left).v));
    errors.max_by(f32::total_cmp).unwrap() / (SPEED * left)
}

fn taylor_green(n: usize) -> f32 {
    let k = TAU / n as f32;
    error(Array2::from_elem((n, n), Site::Fluid), 2.0 * VISCOSITY * k * k, |j, i, left| {
        let (x, y, speed) = (k * i as f32, k * j as f32, SPEED * left);
        let pressure = -0.25 * speed * speed * ((2.0 * x).cos() + (2.0 * y).cos());
        let (u, v) = (-speed * x.cos() * y.sin(), speed * x.sin() * y.cos());
        Flow { density: 1.0 + 3.0 * pressure, u, v }
    })
}

/// A stream that dies down between two walls, each half-way between a solid row and a fluid one.
fn between_walls(n: usize) -> f32 {
    let k = PI / n as f32;
    let site = |(j, _)| if j == 0 { Site::Solid } else { Site::Fluid };
    error(Array2::from_shape_fn((n + 1, 1), site), VISCOSITY * k * k, |j, _, left| Flow {
        density: 1.0,
        u: SPEED * left * (k * (j as f32 - 0.5)).sin(),
        v: 0.0,
    })
}

#[test]
fn flows_decay_as_they_should_to_second_order() {
    on_each_device(|| {
        let coarse = [taylor_green(12), between_walls(6)];
        assert!(coarse.iter().all(|&error| error < 0.04), "{coarse:?}");
        // A simulator has time for the coarse grids only.
        if !is_simulated(&acc::current_device().unwrap()) {
            let fine = [taylor_green(24), between_walls(12)];
            assert!(fine[0] < coarse[0] / 3.0 && fine[1] < coarse[1] / 3.0, "{coarse:?} {fine:?}");
            println!("{coarse:?} {fine:?}");
        }
    });
}
