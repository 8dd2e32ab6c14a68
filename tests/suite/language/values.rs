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
        let wide = (0xFFFF_FFFF_FFFF_FFFF_FFFF * (i as u128 + 3)) >> 7;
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

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[repr(u8)]
#[derive(acc::DeepCopy)]
enum Phase {
    Gas = 9,
    Liquid = 4,
    Solid = 1,
}

#[derive(Clone, Copy, Debug, acc::DeepCopy, PartialEq, PartialOrd)]
struct Sample {
    phase: Option<Phase>,
    value: f64,
}

#[test]
fn derived_comparisons() {
    let phases = [None, Some(Phase::Gas), Some(Phase::Liquid), Some(Phase::Solid)];
    let all: Vec<_> = phases
        .iter()
        .flat_map(|&phase| [1.0, 2.0, f64::NAN].map(|value| Sample { phase, value }))
        .collect();
    agree!({ let mut out = vec![[false; 5]; 144]; } out, [] for k in 0..144 {
        let (a, b) = (all[k / 12], &all[k % 12]);
        out[k] = [a == *b, a.phase != Some(Phase::Gas), a < *b, &a >= b, (a.phase, 1) > (b.phase, 0)];
    });
}

static SCALE: acc::Declare<(f32, [f64; 3])> = acc::Declare::new((1.0, [0.0; 3]));

#[acc::routine]
fn scaled(k: usize) -> f64 {
    let (factor, mut table) = SCALE.get();
    table[0] += 1.0;
    factor as f64 * table[k]
}

#[test]
fn a_declare_changes_for_later_launches_only() {
    crate::support::on_each_device(|| {
        let mut out = [[0.0; 3]; 3];
        acc::data(|r| r.copyout(&mut out))
            .run(|(out,)| {
                for step in 0..3 {
                    SCALE.set((step as f32, [1.0, 10.0, 100.0 + step as f64]))?;
                    acc::parallel_loop!(
                        default(present),
                        for k in 0..3 {
                            out[step][k] = scaled(k) + SCALE.get().1[k];
                        }
                    )?;
                }
                Ok(())
            })
            .unwrap();
        assert_eq!(out, [[1.0, 10.0, 100.0], [3.0, 20.0, 202.0], [5.0, 30.0, 306.0]]);
        assert_eq!(SCALE.get().0, 2.0);
    });
}

#[test]
fn a_table_larger_than_constant_memory() {
    static SQUARES: [u64; 20_000] = {
        let (mut table, mut k) = ([0; 20_000], 0);
        while k < table.len() {
            table[k] = (k * k) as u64;
            k += 1;
        }
        table
    };
    agree!({ let mut out = [0; 5]; } out, [] for i in 0..5 {
        out[i] = SQUARES[i * 4999] + SQUARES[i];
    });
}

#[test]
fn a_zero_that_is_chosen_keeps_its_sign() {
    let x = [0.0, -0.0, 5e-324, -5e-324, 1.0, f64::NAN];
    agree!({ let mut out = [([0.0; 6], [false; 8]); 6]; } out, [] for (&x, out) in x.iter().zip(&mut out) {
        let y = x as f32;
        out.0 = [
            if x < -0.0 { -0.0 } else { x },
            if x > -0.0 { -0.0 } else { x },
            if x < 0.0 { -0.0 } else { x },
            if 0.0 <= x { x } else { -0.0 },
            if y <= 0.0 { -0.0 } else { y } as f64,
            x.clamp(-0.0, 0.5),
        ];
        out.1 = [x < 0.0, x <= 0.0, x > 0.0, x >= 0.0, 0.0 < x, 0.0 <= x, -0.0 > x, -0.0 >= x];
    });
}

#[test]
fn the_least_i16_is_its_own_negation() {
    agree!({ let (x, mut out) = (vec![i16::MIN, -7, 0, i16::MAX], vec![([0; 5], 0.0, false); 4]); } out, [] for i in 0..4 {
        let x = x[i];
        let negations = [
            x.wrapping_neg() as i64,
            0_i16.wrapping_sub(x) as i64,
            (!x).wrapping_add(1) as i64,
            -(x as i32) as i16 as i64,
            (x.wrapping_abs() / 32767) as i64,
        ];
        out[i] = (negations, x.wrapping_mul(-1) as f64, x.checked_mul(-1).is_some());
    });
}
