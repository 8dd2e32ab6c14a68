//! Structs, enums, literals and constants.

use crate::oracle::agree;

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Particle {
    position: [f32; 2],
    mass: Mass,
    alive: bool,
    tag: char,
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Mass(f64);

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
enum Shape {
    Point,
    Circle(f64),
    Rect { w: f64, h: f64 },
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
enum Level {
    Low = -3,
    High = 40,
}

#[test]
fn structs_as_locals_and_elements() {
    let seed = Particle { position: [1.0, 2.0], mass: Mass(0.5), alive: true, tag: 'é' };
    agree!({ let mut all = vec![seed; 5]; } all, [] for i in 0..all.len() {
        let Particle { position: [x, y], mass: Mass(m), .. } = all[i];
        let alive = i % 2 == 0;
        all[i] = Particle { position: [y * i as f32, x], alive, ..seed };
        all[i].mass.0 += m * 3.0;
        all[i].tag = if alive { (b'a' + i as u8) as char } else { all[i].tag };
    });
}

#[test]
fn enums_with_data() {
    let shapes =
        [Shape::Point, Shape::Circle(2.0), Shape::Rect { w: 2.0, h: 3.0 }, Shape::Circle(-1.0)];
    agree!({ let (mut shapes, mut areas) = (shapes, [Ok(0.0); 4]); } (shapes, areas), [] for i in 0..4 {
        use Shape::*;
        areas[i] = match shapes[i] {
            Point => Err(if i == 0 { Level::Low } else { Level::High } as i8),
            Circle(r) if r < 0.0 => Err(Level::High as i8),
            Circle(r) => Ok(std::f64::consts::PI * r * r),
            Rect { w, h: height } => Ok(w * height),
        };
        match &mut shapes[i] {
            Circle(r) => *r += 1.0,
            other @ Point => *other = Rect { h: 1.0, w: i as f64 },
            other => *other = Point,
        }
    });
}

#[test]
#[allow(clippy::unnecessary_cast, clippy::excessive_precision, clippy::char_lit_as_u8)]
fn literals_have_rustcs_types() {
    agree!({ let (a, mut out) = ([1.0_f32, 1e-8], vec![(0, 0, 0.0, 0.0, 0, 0_u128); 2]); } out, [] for i in 0..2 {
        let mut sum = 0.0;
        for k in 0..2 {
            sum += a[k];
        }
        let least: i8 = -128;
        let big = -(5_000_000_000) as i64 + { 6_000_000_000 } as i64;
        let wide = 0xFFFF_FFFF_FFFF_FFFF_FFFF * (i as u128 + 3) >> 7;
        out[i] = (big, least, sum as f64, 16_777_217.000_000_1 as f32, 1 << (30 + i) as u64 | 'ü' as u8 as u64, wide);
    });
}

#[test]
#[allow(clippy::unnecessary_cast, clippy::excessive_precision)]
fn a_cast_types_the_literal_at_the_end_of_a_block() {
    agree!({ let mut out = [(0, 0, 0.0, 0); 2]; } out, [] for i in 0..2 {
        let mut n = i as i64;
        let big = { n += 1; 5_000_000_000 } as i64;
        let ones = !{ n += 1; 0 } as u128 >> 100;
        let rounded_once = { n += 1; 16_777_217.000_000_001 } as f32;
        let either = 'pick: { if i == 0 { break 'pick -6_000_000_000; } 7 } as i64;
        out[i] = (big + n, ones, rounded_once, either);
    });
}

#[test]
#[allow(non_snake_case)]
fn constants_statics_and_capital_variables() {
    const N: usize = 3;
    const ORIGIN: Particle =
        Particle { position: [5.0, 6.0], mass: Mass(7.0), alive: false, tag: 'o' };
    static WEIGHTS: [[f64; 2]; N] = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    static SHAPES: &[Shape] = &[Shape::Circle(1.5), Shape::Point];
    for T in [1.0, 2.0] {
        agree!({ let mut A = vec![0.0; N]; } A, [] for i in 0..N {
            const HALF: f64 = 0.5;
            let Q = [ORIGIN; N][i].position[1] as f64 + const { 2.0 * HALF };
            let radius = if let Shape::Circle(r) = SHAPES[i % SHAPES.len()] { r } else { f64::EPSILON };
            A[i] = T * WEIGHTS[i][1] * HALF + Q + ORIGIN.mass.0 + radius;
        });
    }
}

#[test]
fn names_that_opencl_reserves_and_names_beyond_ascii() {
    agree!({ let (kernel, mut global) = ([1.5, 2.5], [0.0; 2]); let r#type = 2.0; } global, [] for int in 0..2 {
        let (float4, größe, 温度) = (kernel[int], r#type, 0.25);
        global[int] = float4 * größe + 温度;
    });
}
