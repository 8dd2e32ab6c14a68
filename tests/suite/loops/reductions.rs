//! Reductions.

use crate::oracle::agree;
use crate::support::{isolated, on_each_device};

#[test]
fn all_nine_operators_in_one_loop() {
    for n in [0, 1, 1000] {
        let x: Vec<i64> = (0..n).map(|i| (i * 7919 + 13) % 2003 - 1000).collect();
        agree!(
            {
                let (mut sum, mut product, mut most, mut least) = (5_i64, 3.0, -5000, 0.5_f32);
                let (mut and, mut or, mut xor, mut all, mut any) = (!1_u8, 64_u128, 9_i16, true, false);
            }
            (sum, product, most, least, and, or, xor, all, any),
            [reduction(+: sum), reduction(*: product), reduction(max: most), reduction(min: least), reduction(&: and),
             reduction(|: or), reduction(^: xor), reduction(&&: all), reduction(||: any),]
            for v in x.iter() {
                sum += v;
                product *= if v % 97 == 0 { -2.0 } else { 1.0 };
                most = most.max(*v);
                if (*v as f32) < least {
                    least = *v as f32;
                }
                and &= *v as u8 | 0x3c;
                or |= 1 << (v & 0x70);
                xor ^= *v as i16;
                all = all && *v > -990;
                any = *v == 999 || any;
            }
        );
    }
}

#[derive(Debug)]
struct Tally {
    total: u32,
    best: f64,
    _label: String,
}

#[test]
#[allow(clippy::assign_op_pattern)]
fn other_forms_of_update_and_other_places() {
    agree!(
        {
            let mut tally = Tally { total: 10_000, best: f64::NAN, _label: String::new() };
            let (mut hash, mut found, mut low, mut count) = (1_u8, false, 99, 0);
            let counter = &mut count;
        }
        (tally, hash, found, low, count),
        [reduction(+: tally.total, *counter), reduction(max: tally.best), reduction(*: hash), reduction(||: found), reduction(min: low),]
        for i in 0..100_u32 {
            tally.total = 1 + tally.total - i + 2;
            tally.total -= 1;
            tally.best = f64::max(tally.best, i as f64);
            hash = hash.wrapping_mul(2 * i as u8 + 1);
            if i == 40 {
                found = true;
            }
            low = if i + 7 < low { i + 7 } else { low };
            for _ in 0..i % 3 {
                *counter += 1;
            }
        }
    );
}

#[test]
fn partial_sums_may_wrap_where_the_whole_does_not() {
    let x: Vec<i8> = (0..600).map(|i| if i % 2 == 0 { 100 } else { -100 }).collect();
    agree!({ let mut sum = -20_i8; } sum, [reduction(+: sum),] for v in &x {
        sum += *v;
    });
}

#[test]
#[cfg(debug_assertions)]
fn a_result_that_overflows_panics() {
    agree!(panics { let mut sum = 0_u16; } sum, [reduction(+: sum),] for i in 0..400 {
        sum += i;
    });
    agree!(panics { let mut product = 1_i64; } product, [reduction(*: product),] for i in 1..22 {
        product *= i;
    });
}

fn sum<T: acc::DeepCopy + Copy + Send + Sync + std::ops::Add<Output = T> + 'static>(
    x: &[T],
    mut total: T,
) -> T {
    acc::parallel_loop!(reduction(+: total), for i in 0..x.len() { total = total + x[i] }).unwrap();
    total
}

#[test]
fn one_generic_loop_for_several_types() {
    on_each_device(|| {
        assert_eq!((sum(&[1_u8, 2], 4), sum(&[0.5_f32, 2.0], 1.0)), (7, 3.5));
        assert!(sum(&[-0.0_f32; 3], -0.0).is_sign_negative());
    });
}

#[test]
fn a_float_sum_has_the_same_bits_whatever_the_threads() {
    let run = |threads| {
        isolated(&[("RAYON_NUM_THREADS", threads), ("ACC_DEVICE_TYPE", "host")], || {
            let x: Vec<f32> = (1..300_000).map(|i| 1.0 / i as f32).collect();
            println!("total {:x}", sum(&x, 0.0).to_bits());
        })
    };
    let totals = ["1", "3", "8"]
        .map(|threads| run(threads).0.split_once("total").map(|(_, bits)| bits.to_owned()));
    assert!(totals[0].is_some() && totals[0] == totals[1] && totals[1] == totals[2], "{totals:?}");
    on_each_device(|| {
        let x: Vec<f32> = (1..5000).map(|i| 1.0 / i as f32).collect();
        assert_eq!(sum(&x, 0.0).to_bits(), sum(&x, 0.0).to_bits());
    });
}
