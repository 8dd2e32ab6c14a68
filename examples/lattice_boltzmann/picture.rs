//! Draws the vorticity: red where the fluid turns anticlockwise, and blue where it turns clockwise.

use crate::lattice::{Lattice, Site};
use ndarray::Array2;
use std::io::Write;

/// The colours that the shades run through.
const STOPS: [[u8; 3]; 7] = [
    [8, 40, 100],
    [38, 112, 184],
    [150, 198, 228],
    [250, 250, 248],
    [248, 172, 132],
    [204, 58, 48],
    [106, 4, 28],
];
/// Odd, so that no vorticity has the middle one. The solid's colour follows them in the palette.
const SHADES: u8 = 127;
const SOLID: [u8; 3] = [52, 52, 56];

/// Writes a PNG with a pixel for each site of the first `width` columns. A vorticity of `strong`
/// has a full colour.
pub(crate) fn write(
    to: impl Write,
    lattice: &Lattice,
    width: usize,
    strong: f32,
) -> Result<(), png::EncodingError> {
    let (flow, height) = (lattice.flow(), lattice.sites.nrows());
    let pixels = Array2::from_shape_fn((height, width), |(from_top, i)| {
        let j = height - 1 - from_top;
        let dv = flow[[j, i + 1]].v - flow[[j, i.saturating_sub(1)]].v;
        let du = flow[[(j + 1) % height, i]].u - flow[[(j + height - 1) % height, i]].u;
        let level = (0.5 * (dv - du) / strong).tanh();
        match lattice.sites[[j, i]] {
            Site::Solid => SHADES,
            _ => ((level + 1.0) * f32::from(SHADES / 2)).round() as u8,
        }
    });

    let mut encoder = png::Encoder::new(to, width as u32, height as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette((0..SHADES).map(shade).chain([SOLID]).flatten().collect::<Vec<_>>());
    encoder.set_compression(png::Compression::High);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_slice().expect("it is in row-major order"))?;
    writer.finish()
}

fn shade(number: u8) -> [u8; 3] {
    let position = f32::from(number) / f32::from(SHADES - 1) * (STOPS.len() - 1) as f32;
    let below = (position as usize).min(STOPS.len() - 2);
    std::array::from_fn(|channel| {
        let [from, to] = [below, below + 1].map(|stop| f32::from(STOPS[stop][channel]));
        (from + (to - from) * (position - below as f32)).round() as u8
    })
}
