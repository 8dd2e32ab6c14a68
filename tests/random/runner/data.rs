//! The types that programs name, and the values that they run on.

use fastrand::Rng;
use std::array::from_fn;

/// How many iterations a loop has, each with inputs of its own.
pub const ITERATIONS: usize = 64;

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
pub struct Pair<A, B> {
    pub a: A,
    pub b: B,
}

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
pub enum Either<A, B> {
    Nil,
    One(A),
    Two { a: A, b: B },
}

#[acc::routine]
#[allow(dead_code, reason = "a small batch may never call it")]
pub fn twice<T>(first: T, mut step: impl FnMut(T) -> T) -> T {
    let second = step(first);
    step(second)
}

/// A type of input.
trait Draw {
    /// Small and positive, unless it is `wild`.
    fn draw(rng: &mut Rng, wild: bool) -> Self;
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Draw for $ty {
            fn draw(rng: &mut Rng, wild: bool) -> Self {
                let near = rng.i8(-2..=1) as Self;
                match rng.u8(..6) {
                    _ if !wild => rng.u8(..10) as Self,
                    0 => near,
                    1 => Self::MIN.wrapping_add(near),
                    2 => ((1 as Self) << rng.u32(..Self::BITS)).wrapping_add(near),
                    3 => rng.$ty(..),
                    _ => rng.$ty(..) >> rng.u32(..Self::BITS),
                }
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($ty:ident $bits:ident)*) => {$(
        impl Draw for $ty {
            fn draw(rng: &mut Rng, wild: bool) -> Self {
                let edges = [0.0, 0.5, Self::NAN, Self::INFINITY, Self::MAX, Self::MIN_POSITIVE];
                let size = match rng.u8(..6) {
                    0..3 if !wild => return Self::from(rng.u8(..20)) / 2.0,
                    _ if !wild => return rng.$ty() * 10.0,
                    0 | 1 => edges[rng.usize(..edges.len())],
                    // Around the ends of the integer types.
                    2 => {
                        let power = [7, 8, 15, 16, 31, 32, 63, 64, 127][rng.usize(..9)];
                        let bits = ((1_u128 << power) as Self).to_bits();
                        Self::from_bits(bits + rng.$bits(..3) - 1)
                    }
                    3 => Self::from_bits(rng.$bits(..Self::MIN_POSITIVE.to_bits())),
                    4 => Self::from_bits(rng.$bits(..Self::INFINITY.to_bits())),
                    _ => u128::draw(rng, true) as Self * rng.$ty(),
                };
                if rng.bool() { size } else { -size }
            }
        }
    )*};
}
floats!(f32 u32 f64 u64);

impl Draw for bool {
    fn draw(rng: &mut Rng, _: bool) -> Self {
        rng.bool()
    }
}

impl Draw for char {
    fn draw(rng: &mut Rng, wild: bool) -> Self {
        if wild { rng.char(..) } else { rng.alphanumeric() }
    }
}

macro_rules! record {
    ($($field:ident: $ty:ty),*) => {
        /// One iteration's inputs, or its outputs.
        #[derive(Clone, Copy, Debug, acc::DeepCopy)]
        pub struct Record {
            $(pub $field: [$ty; 3],)*
            pub nested: Pair<Option<u8>, Either<i16, f32>>,
        }

        impl Record {
            /// `wildness` is in quarters. Tame records get through programs that overflow easily.
            fn new(rng: &mut Rng, wildness: u8) -> Self {
                fn draw<T: Draw>(rng: &mut Rng, wildness: u8) -> T {
                    let wild = rng.u8(..4) < wildness;
                    T::draw(rng, wild)
                }
                let (a, b) = (draw(rng, wildness), draw(rng, wildness));
                let b = [Either::Nil, Either::One(a), Either::Two { a, b }][rng.usize(..3)];
                let nested = Pair { a: rng.bool().then(|| draw(rng, wildness)), b };
                Self { $($field: from_fn(|_| draw(rng, wildness)),)* nested }
            }
        }
    };
}
record!(
    i8s: i8, i16s: i16, i32s: i32, i64s: i64, i128s: i128, isizes: isize,
    u8s: u8, u16s: u16, u32s: u32, u64s: u64, u128s: u128, usizes: usize,
    f32s: f32, f64s: f64, bools: bool, chars: char
);

/// What a loop reads.
pub struct Given {
    pub inputs: Vec<Record>,
    pub table: Vec<i32>,
    pub limit: usize,
    pub offset: i32,
}

/// What a loop writes.
#[derive(Clone)]
pub struct Results {
    pub out: Vec<Record>,
    pub cells: Vec<i32>,
    pub totals: Totals,
}

#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "a small batch may use only some")]
pub struct Totals {
    pub sum: i64,
    pub parity: u128,
    pub bits: u8,
    pub least: i16,
    pub most: u64,
    pub lowest: f32,
    pub highest: f64,
}

/// A program's inputs, and its outputs before it runs.
pub fn for_seed(seed: u64) -> (Given, Results) {
    let rng = &mut Rng::with_seed(!seed);
    let mut records = || (0..ITERATIONS).map(|i| Record::new(rng, [0, 1, 2, 4][i % 4])).collect();
    let (inputs, out) = (records(), records());
    let mut numbers = |len| (0..len).map(|k| i32::draw(rng, k % 3 == 2)).collect();
    // The scalars never change, so the kernel without the checks proved at the first launch serves all.
    let given = Given { inputs, table: numbers(5), limit: 3, offset: -2 };
    let totals =
        Totals { sum: 7, parity: 1, bits: 0, least: 9_999, most: 0, lowest: 1e30, highest: -1e300 };
    (given, Results { out, cells: numbers(4 * ITERATIONS), totals })
}
