//! The nine operators, at each level and on each type.

use crate::oracle::agree;
use crate::support::on_each_device;

/// Calls `$run!` with the declarations, the clauses, the updates and the results of nine reductions
/// of `$v`. With a length and an index, each is into an array.
macro_rules! nine {
    ($run:ident $args:tt, $v:ident) => {
        nine!(@ $run $args, $v, (5_i64, 3.0, -5000, 0.5_f32, !1_u8, 64_u128, 9_i16, true, false))
    };
    ($run:ident $args:tt, $v:ident, $n:tt, $at:tt) => {
        nine!(@ $run $args, $v, ([5_i64; $n], [3.0; $n], [-5000; $n], [0.5_f32; $n], [!1_u8; $n],
            [64_u128; $n], [9_i16; $n], [true; $n], [false; $n]), $at)
    };
    (@ $run:ident $args:tt, $v:ident, $start:tt $(, $at:tt)?) => {
        $run!(
            $args
            [let (mut sum, mut product, mut most, mut least, mut and, mut or, mut xor, mut all, mut any) = $start;]
            [reduction(+: sum), reduction(*: product), reduction(max: most), reduction(min: least),
             reduction(&: and), reduction(|: or), reduction(^: xor), reduction(&&: all), reduction(||: any)]
            {
                sum$($at)? += $v;
                product$($at)? *= if $v % 7 == 0 { -2.0 } else { 1.0 };
                most$($at)? = i64::max(most$($at)?, $v);
                if ($v as f32) < least$($at)? {
                    least$($at)? = $v as f32;
                }
                and$($at)? &= $v as u8 | 0x3c;
                or$($at)? |= 1 << ($v & 0x70);
                xor$($at)? ^= $v as i16;
                all$($at)? = all$($at)? && $v > -900;
                any$($at)? = $v > 900 || any$($at)?;
            }
            (sum, product, most, least, and, or, xor, all, any)
        )
    };
}

const ROWS: usize = 4;
const WIDTH: usize = 37;

fn values() -> Vec<i64> {
    (0..(ROWS * WIDTH) as i64).map(|i| (i * 7919 + 13) % 2003 - 1000).collect()
}

macro_rules! on_the_construct {
    (($item:pat, $other:ident) [$($start:tt)*] [$($clauses:tt)*] $body:tt $results:tt) => {{
        let x = values();
        agree!({ $($start)* } $results, [$other, $($clauses)*,] for $item in x.iter().copied().enumerate() $body)
    }};
}

/// Each iteration of a gang loop reduces one row, in a loop of this level.
macro_rules! in_a_gang {
    (($item:pat, $level:ident) [$($start:tt)*] [$($clauses:tt)*] $body:tt $results:tt) => {{
        let x = values();
        let row = |row: &[i64]| {
            $($start)*
            for $item in row.iter().copied().enumerate() $body
            $results
        };
        let expected: Vec<_> = x.chunks(WIDTH).map(row).collect();
        on_each_device(|| {
            let mut out = vec![row(&[]); ROWS];
            acc::parallel_loop!(gang, num_workers(2), vector_length(4), for i in 0..ROWS {
                $($start)*
                #[acc($level, $($clauses)*)]
                for $item in x[i * WIDTH..(i + 1) * WIDTH].iter().copied().enumerate() $body
                out[i] = $results;
            })
            .unwrap();
            assert_eq!(out, expected);
        });
    }};
}

#[test]
fn on_an_independent_construct() {
    nine!(on_the_construct((_, v), independent), v);
}

#[test]
fn on_a_worker_loop() {
    nine!(in_a_gang((_, v), worker), v);
}

#[test]
fn on_a_vector_loop() {
    nine!(in_a_gang((_, v), vector), v);
}

#[test]
fn into_small_arrays() {
    nine!(on_the_construct((k, v), gang), v, 2, [k / 100]);
}

#[test]
fn into_large_arrays() {
    nine!(on_the_construct((k, v), vector), v, 18, [k % 17]);
}

#[test]
fn into_arrays_on_a_vector_loop() {
    nine!(in_a_gang((k, v), vector), v, 2, [k % 2]);
}

/// Sums of each type, first on the construct and then in a worker loop.
macro_rules! sums {
    ($($name:ident: $ty:ty),*) => {
        #[test]
        fn sums_of_every_number_type() {
            on_each_device(|| {
                $(let mut $name = 3 as $ty;)*
                acc::parallel_loop!(reduction(+: $($name),*), for i in 0..15_u8 { $($name += i as $ty;)* }).unwrap();
                $(assert_eq!($name, 108 as $ty);)*
            });
        }

        #[test]
        fn worker_sums_of_every_number_type() {
            on_each_device(|| {
                let mut out = [[0_u8; 14]; 3];
                acc::parallel_loop!(gang, num_workers(4), for i in 0..3 {
                    $(let mut $name = i as $ty;)*
                    #[acc(worker, reduction(+: $($name),*))]
                    for k in 0..15_u8 { $($name += k as $ty;)* }
                    out[i] = [$($name as u8),*];
                })
                .unwrap();
                assert_eq!(out, [[105; 14], [106; 14], [107; 14]]);
            });
        }
    };
}

sums!(a: i8, b: i16, c: i32, d: i64, e: i128, f: isize, g: u8, h: u16, j: u32, l: u64, m: u128, n: usize, o: f32, p: f64);
