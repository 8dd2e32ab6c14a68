//! Flow past a cylinder by the lattice-Boltzmann method, on `ndarray` and in the attribute form.
//! It draws the vortex street.
//!
//! `cargo run --release --example lattice_boltzmann [diameter [file]]`

mod lattice;
mod picture;

use indicatif::{ProgressBar, ProgressStyle};
use lattice::{Flow, Lattice, Site};
use ndarray::Array2;
use std::error::Error;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

const REYNOLDS: f32 = 150.0;
/// That of the stream, which is well below the lattice's speed of sound, 0.58.
const SPEED: f32 = 0.1;

/// In diameters: the channel's height, the length that is drawn, and a viscous stretch after that,
/// in which the vortices fade before they meet the inlet.
const HEIGHT: usize = 8;
const DRAWN: usize = 26;
const SPONGE: usize = 4;
/// How many diameters the stream moves.
const DURATION: f32 = 80.0;

fn channel(diameter: usize) -> Lattice {
    let (ny, nx, size) = (HEIGHT * diameter, (DRAWN + SPONGE) * diameter, diameter as f32);
    // The position of a site from the cylinder's centre, in diameters.
    let position = |j, i| (i as f32 / size - 4.0, (j as f32 + 0.5) / size - 0.5 * HEIGHT as f32);
    let sites = Array2::from_shape_fn((ny, nx), |(j, i)| match position(j, i) {
        _ if i == 0 => Site::Inlet,
        (x, y) if x.hypot(y) < 0.5 => Site::Solid,
        _ => Site::Fluid,
    });
    let viscosity = |i| {
        let depth = ((i as f32 / size - DRAWN as f32) / SPONGE as f32).max(0.0);
        SPEED * size / REYNOLDS * (1.0 + 40.0 * depth * depth)
    };
    // A puff across the wake breaks its symmetry, so that it starts to shed at once.
    let start = |j, i| {
        let (x, y) = position(j, i);
        Flow { density: 1.0, u: SPEED, v: 0.5 * SPEED * (-(x - 1.5).powi(2) - y * y).exp() }
    };
    Lattice::new(sites, viscosity, start)
}

fn run(diameter: usize, path: &Path) -> Result<(), Box<dyn Error>> {
    let device = acc::current_device()?;
    let file = File::create(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut lattice = channel(diameter);
    let ((ny, nx), steps) = (lattice.sites.dim(), (DURATION * diameter as f32 / SPEED) as u64);
    println!("Flow past a cylinder, {nx} x {ny} sites, {steps} steps, on {device}");

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} steps, {eta} left")?;
    let (bar, start) = (ProgressBar::new(steps).with_style(style), Instant::now());
    lattice.advance(steps, || bar.inc(1));
    bar.finish_and_clear();
    let seconds = start.elapsed().as_secs_f64();
    let rate = (nx * ny) as f64 * steps as f64 / seconds / 1e6;
    println!("{seconds:.2} s, {rate:.0} million site updates a second");

    let strong = 1.5 * SPEED / diameter as f32;
    picture::write(BufWriter::new(file), &lattice, DRAWN * diameter, strong)?;
    println!("wrote {}", path.display());
    Ok(())
}

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    let number = |text: &OsStr| text.to_str()?.trim().parse::<usize>().ok();
    let diameter = args.next().map_or(Some(20), |text| number(&text));
    let path = args.next().unwrap_or("vortex_street.png".into());
    let (Some(diameter @ 12..=400), None) = (diameter, args.next()) else {
        eprintln!(
            "usage: lattice_boltzmann [diameter [file]]\n\
             the diameter is the cylinder's, from 12 to 400 sites; the file is a PNG to write"
        );
        return ExitCode::FAILURE;
    };
    run(diameter, Path::new(&path)).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
