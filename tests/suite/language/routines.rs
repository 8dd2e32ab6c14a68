//! Functions, methods, traits, operators, generics and recursion.

use crate::oracle::{agree, outcome};
use crate::support::on_each_device;
use std::ops::{Add, AddAssign, Index, Mul, Neg};

mod physics {
    pub mod inner {
        #[acc::routine]
        pub fn daxpy(a: f64, x: &[f64], y: &mut [f64]) {
            for i in 0..x.len() {
                y[i] += a * x[i];
            }
        }
    }
    pub use inner::daxpy as reexported;
}
use physics::reexported as renamed;

#[acc::routine]
fn row<'a>(table: &'a [f64], width: &usize, j: usize) -> &'a [f64] {
    &table[j * width..(j + 1) * width]
}

#[acc::routine]
fn idx(i: usize, j: usize, width: usize) -> usize {
    j * width + i
}

#[test]
fn functions_of_slices_through_renames() {
    agree!({ let (x, mut y, mut z) = (vec![1.0, 2.0, 3.0, 4.0], vec![0.5; 4], vec![0.0; 4]); } (y, z), [] for j in 0..2 {
        renamed(2.0, row(&x, &2, 1 - j), &mut y[j * 2..(j + 1) * 2]);
        physics::inner::daxpy(-1.0, &[1.0], &mut y[j * 2..j * 2 + 1]);
        for i in 0..2 {
            z[idx(i, j, 2)] = x[idx(j, i, 2)];
        }
    });
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Vector<T, const N: usize>([T; N]);

#[acc::routine]
impl<T: Copy + Add<Output = T>, const N: usize> Add for Vector<T, N> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self::Output {
        for k in 0..N {
            self.0[k] = self.0[k] + other.0[k];
        }
        self
    }
}

#[acc::routine]
impl<const N: usize> Mul<Vector<f64, N>> for f64 {
    type Output = Vector<f64, N>;

    fn mul(self, mut other: Vector<f64, N>) -> Vector<f64, N> {
        for k in 0..N {
            other.0[k] *= self;
        }
        other
    }
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Dual {
    value: f64,
    slope: f64,
}

#[acc::routine]
impl Dual {
    const ONE: Self = Self { value: 1.0, slope: 0.0 };

    fn new(value: f64) -> Self {
        Self { value, slope: 1.0 }
    }

    fn len(&self) -> f64 {
        self.value.abs()
    }

    fn advance(&mut self, dt: f64) {
        *self += Self { value: self.slope * dt, ..Self::ONE };
    }

    fn slope_mut(&mut self) -> &mut f64 {
        &mut self.slope
    }
}

#[acc::routine]
impl Add for Dual {
    type Output = Dual;

    fn add(self, other: Dual) -> Dual {
        Dual { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

#[acc::routine]
impl AddAssign for Dual {
    fn add_assign(&mut self, other: Dual) {
        *self = *self + other;
    }
}

#[acc::routine]
impl Neg for &Dual {
    type Output = Dual;

    fn neg(self) -> Dual {
        Dual { value: -self.value, slope: -self.slope }
    }
}

#[acc::routine]
impl PartialEq for Dual {
    fn eq(&self, other: &Dual) -> bool {
        self.value == other.value
    }
}

#[acc::routine]
impl Index<usize> for Dual {
    type Output = f64;

    fn index(&self, order: usize) -> &f64 {
        if order == 0 { &self.value } else { &self.slope }
    }
}

#[acc::routine]
fn doubled<T: Copy + Add<Output = T>>(x: T) -> T {
    x + x
}

#[test]
fn methods_and_operators() {
    agree!({ let (mut duals, mut out) = ([Dual::new(-2.0); 3], vec![Vector([0.0; 5]); 3]); } (duals, out), [] for i in 0..3 {
        duals[i].advance(i as f64);
        *duals[i].slope_mut() += duals[i].len();
        let d = doubled(-&duals[i]) + Dual::new(0.5);
        let pair = doubled(Vector([d[0], d[1]]));
        let nested = Vector([d; 2]) + Vector([Dual::ONE; 2]);
        let same = (d != Dual::new(4.5)) as u8 as f64;
        out[i] = 2.0 * Vector([pair.0[0], pair.0[1], nested.0[1].value, same, doubled(3_u8) as f64]) + out[i];
    });
}

#[acc::routine]
trait Rhs {
    const ORDER: i32;

    fn rate(&self, y: f64) -> f64;

    fn step(&self, y: f64) -> f64 {
        y + 0.1 * self.rate(y) / Self::ORDER as f64
    }
}

#[acc::routine]
impl Rhs for Dual {
    const ORDER: i32 = 2;

    fn rate(&self, y: f64) -> f64 {
        self.slope * y
    }
}

#[acc::routine]
impl Rhs for f32 {
    const ORDER: i32 = 1;

    fn rate(&self, _: f64) -> f64 {
        *self as f64
    }

    fn step(&self, y: f64) -> f64 {
        y - Rhs::rate(self, y)
    }
}

#[acc::routine]
fn integrate<const STEPS: u32>(rhs: &impl Rhs, mut y: f64, limit: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..STEPS {
        y = limit(rhs.step(y));
    }
    y
}

fn solve<R: Rhs + acc::DeepCopy>(rhs: &R, out: &mut [f64]) -> acc::Result<()> {
    acc::parallel_loop!(for i in 0..out.len() {
        out[i] = integrate::<3>(rhs, i as f64, |y| y.max(0.5));
    })
}

#[test]
fn traits_in_a_generic_loop() {
    on_each_device(|| {
        let (mut a, mut b) = ([0.0; 4], [0.0; 4]);
        solve(&Dual::new(1.0), &mut a).unwrap();
        solve(&0.25_f32, &mut b).unwrap();
        assert_eq!(
            a,
            [0.0, 1.0, 2.0, 3.0].map(|y| integrate::<3>(&Dual::new(1.0), y, |y| y.max(0.5)))
        );
        assert_eq!(b, [0.5, 0.5, 1.25, 2.25]);
    });
}

#[acc::routine]
fn halved(n: u32) -> Result<u32, u8> {
    if n % 2 == 1 {
        return Err(n as u8);
    }
    Ok(n / 2)
}

#[acc::routine]
fn quartered(n: u32) -> Result<u32, i64> {
    Ok(halved(halved(n)?)?)
}

#[test]
fn early_returns_convert_their_errors() {
    agree!({ let mut out = [Ok(0); 9]; } out, [] for i in 0..9 {
        out[i] = quartered(i as u32);
    });
}

#[acc::routine(max_depth = 12)]
fn fibonacci(n: u32, calls: &mut u32) -> u64 {
    *calls += 1;
    if n < 2 { n as u64 } else { fibonacci(n - 1, calls) + fibonacci(n - 2, calls) }
}

#[acc::routine(max_depth = 8)]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[acc::routine]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[acc::routine(max_depth = 5)]
fn prefix_sums(x: &mut [u64]) -> u64 {
    let half = x.len() / 2;
    if half == 0 {
        return x[0];
    }
    let left = prefix_sums(&mut x[..half]);
    x[half] += left;
    prefix_sums(&mut x[half..])
}

#[test]
fn bounded_recursion() {
    agree!({ let (mut out, mut sums) = ([(0, 0, false); 13], vec![1; 13 * 6]); } (out, sums), [] for i in 0..13 {
        let mut calls = 0;
        out[i] = (fibonacci(i as u32, &mut calls), calls, is_even(i as u32));
        sums[i * 6] = i as u64;
        prefix_sums(&mut sums[i * 6..i * 6 + 6]);
    });
}

#[test]
fn going_past_the_bound_is_a_fault_in_a_loop_only() {
    assert!(is_even(100));
    on_each_device(|| {
        let mut out = [false; 2];
        let result = outcome(|| {
            acc::parallel_loop!(for i in 0..2 {
                out[i] = is_even(15 + i as u32)
            })
        });
        assert_eq!(result.unwrap_err(), "recursion in `is_even` went past its `max_depth` of 8");
    });
}

#[acc::routine]
trait Scalar: Copy {
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn max(self, other: Self) -> Self;
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        #[acc::routine]
        impl Scalar for $ty {
            fn sqrt(self) -> Self {
                <$ty>::sqrt(self) + 1.0
            }

            fn abs(self) -> Self {
                Self::abs(self) + 10.0
            }

            fn max(self, other: Self) -> Self {
                self.max(other) + 100.0
            }
        }
    )*};
}

scalars!(f32, f64);

#[acc::routine]
fn through_the_trait<T: Scalar>(x: T) -> T {
    x.abs().sqrt().max(x)
}

#[test]
fn a_trait_that_repeats_the_floats_own_methods() {
    agree!({ let (x, mut out) = ([-6.0_f64, 15.0], [(0.0, 0.0, 0.0); 2]); } out, [] for (x, out) in x.iter().zip(&mut out) {
        *out = (through_the_trait(*x as f32), x.abs().max(9.0).sqrt(), Scalar::abs(*x) + f64::abs(*x));
    });
}

/// Ordered by its first field, and equal by both.
#[derive(Clone, Copy, PartialEq, acc::DeepCopy)]
struct Ranked(f64, usize);

#[acc::routine]
impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

#[test]
fn a_tie_in_a_part_is_decided_by_its_own_order() {
    agree!({ let (x, mut out) = ([1.0, 1.0, 0.0, 2.0, f64::NAN], [[false; 4]; 5]); } out, [] for i in 0..5 {
        let (a, b) = ((Ranked(1.0, 9), 0), (Ranked(x[i], i), i));
        out[i] = [a < b, a <= b, a > b, a >= b];
    });
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
struct Table<const R: usize, const C: usize>([[usize; C]; R]);

#[acc::routine]
impl<const R: usize, const C: usize> std::ops::Index<(usize, usize)> for Table<R, C> {
    type Output = usize;

    fn index(&self, (row, column): (usize, usize)) -> &usize {
        &self.0[row][column]
    }
}

#[acc::routine]
impl<const R: usize, const C: usize> std::ops::IndexMut<(usize, usize)> for Table<R, C> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut usize {
        &mut self.0[row][column]
    }
}

#[acc::routine]
impl<const R: usize, const C: usize> Table<R, C> {
    fn spread(&mut self) {
        self[(R - 1, C - 1)] += self[(0, 1)];
    }
}

#[test]
fn a_matrix_of_any_size_can_be_indexed() {
    agree!({ let mut out = [Table([[1; 7]; 2]); 2]; } out, [] for (i, table) in out.iter_mut().enumerate() {
        table[(0, 1)] = i + 5;
        table.spread();
    });
}

#[test]
fn an_import_hides_the_variables_around_its_block() {
    agree!({ let mut out = [0; 2]; } out, [] for i in 0..2 {
        let min = |a: usize, b: usize| a + b;
        out[i] = min(i, 7) * {
            use std::cmp::min;
            min(i + 2, 7)
        };
    });
}
