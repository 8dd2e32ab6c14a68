//! All nine operators, in each of the three places where a block can reduce.

use super::{decisions, expect};

type Totals = (f64, i64, i64, i64, i64, i64, i64, bool, bool);

const START: Totals = (0.5, 3, -9, 9, !0, 64, 1, true, false);

fn data() -> Vec<i64> {
    (0..96).map(|k| ((k * 37 % 29 - 11) << 3) | 2).collect()
}

fn fold(row: &[i64]) -> Totals {
    row.iter().fold(START, |t, &x| {
        let factor = if x > 120 { -2 } else { 1 };
        let bits = (t.4 & x, t.5 | x, t.6 ^ x);
        let flags = (t.7 && x < 130, t.8 || x == 2);
        (
            t.0 + x as f64,
            t.1 * factor,
            t.2.max(x),
            t.3.min(x),
            bits.0,
            bits.1,
            bits.2,
            flags.0,
            flags.1,
        )
    })
}

/// Reduces all the data by the construct's clauses (`general`) or by none (`found`), or else each
/// row in a nested loop of the given level.
macro_rules! reducing {
    ($construct:ident, $($shape:tt)*) => {
        reducing!(@names $construct, a k [sum product max min and or xor all any] $($shape)*)
    };
    (@names $construct:ident, $a:ident $k:ident [$s:ident $p:ident $hi:ident $lo:ident $and:ident $or:ident $xor:ident $all:ident $any:ident] $($shape:tt)*) => {
        reducing!(@shape $construct, $a $k [$s $p $hi $lo $and $or $xor $all $any] [
            reduction(+: $s), reduction(*: $p), reduction(max: $hi), reduction(min: $lo), reduction(&: $and),
            reduction(|: $or), reduction(^: $xor), reduction(&&: $all), reduction(||: $any)
        ] {
            let x = $a[$k];
            $s += x as f64;
            $p *= if x > 120 { -2 } else { 1 };
            $hi = $hi.max(x);
            if x < $lo {
                $lo = x;
            }
            $and &= x;
            $or |= x;
            $xor ^= x;
            $all = $all && x < 130;
            $any = $any || x == 2;
        } $($shape)*)
    };
    (@shape $construct:ident, $a:ident $k:ident [$($name:ident)*] [$($clauses:tt)*] $update:tt general) => {
        decisions(|| {
            let ($a, ($(mut $name),*)) = (data(), START);
            acc::$construct!($($clauses)*, { for $k in 0..$a.len() $update }).unwrap();
            assert_eq!(($($name),*), fold(&$a));
        })
    };
    (@shape $construct:ident, $a:ident $k:ident [$($name:ident)*] $clauses:tt $update:tt found) => {
        decisions(|| {
            let ($a, ($(mut $name),*)) = (data(), START);
            acc::$construct!(fast_math, { for $k in 0..$a.len() $update }).unwrap();
            assert_eq!(($($name),*), fold(&$a));
        })
    };
    (@shape $construct:ident, $a:ident $k:ident [$($name:ident)*] [$($clauses:tt)*] $update:tt $level:ident) => {
        decisions(|| {
            let ($a, mut rows) = (data(), [START; 4]);
            acc::$construct!({
                #[acc(gang)]
                for row in 0..4 {
                    let ($(mut $name),*) = START;
                    #[acc($level, $($clauses)*)]
                    for $k in row * 24..(row + 1) * 24 $update
                    rows[row] = ($($name),*);
                }
            })
            .unwrap();
            assert!(rows.into_iter().eq($a.chunks(24).map(fold)), "{rows:?}");
        })
    };
}

#[test]
fn general() {
    expect(&reducing!(serial, general), &[]);
    expect(&reducing!(kernels, general), &["1"]);
}

#[test]
fn kernels_finds_every_operator() {
    expect(&reducing!(kernels, found), &["1"]);
}

#[test]
fn worker_loop() {
    expect(&reducing!(serial, worker), &[]);
    expect(&reducing!(kernels, worker), &["1"]);
}

#[test]
fn vector_loop() {
    expect(&reducing!(serial, vector), &[]);
    expect(&reducing!(kernels, vector), &["1"]);
}
