//! The methods of the integers, `char` and `bool`.

use crate::oracle::agree;

/// The methods that every integer has, on any two values.
macro_rules! common {
    ($name:ident, $ty:ident) => {
        #[acc::routine]
        #[allow(clippy::type_complexity)]
        fn $name(
            a: $ty,
            b: $ty,
        ) -> ([$ty; 28], [Option<$ty>; 11], [($ty, bool); 11], [Option<u32>; 9]) {
            let (n, d) = (b as u32, if b == 0 { 3 } else { b });
            let plain = [
                a.wrapping_add(b),
                a.wrapping_sub(b),
                a.wrapping_mul(b),
                a.wrapping_div(d),
                a.wrapping_rem_euclid(d),
                a.wrapping_neg(),
                a.wrapping_pow(5),
                a.wrapping_shl(n),
                a.saturating_add(b),
                a.saturating_sub(b),
                a.saturating_mul(b),
                a.saturating_div(d),
                a.saturating_pow(n),
                a.unbounded_shl(n),
                a.unbounded_shr(n),
                a.midpoint(b),
                a.abs_diff(b) as $ty,
                a.max(0).isqrt(),
                a.min(b),
                a.clamp(b.min(7), b.max(7)),
                a.rotate_left(n),
                a.rotate_right(n),
                a.swap_bytes(),
                a.reverse_bits(),
                a.to_be(),
                $ty::from_be_bytes(a.to_le_bytes()),
                $ty::from_ne_bytes(a.to_be_bytes()),
                (a % 5).pow(3),
            ];
            let checked = [
                a.checked_add(b),
                a.checked_sub(b),
                a.checked_mul(b),
                a.checked_div(b),
                a.checked_rem(b),
                a.checked_div_euclid(b),
                a.checked_rem_euclid(b),
                a.checked_neg(),
                a.checked_pow(n),
                a.checked_shl(n),
                a.checked_shr(n),
            ];
            let flagged = [
                a.overflowing_add(b),
                a.overflowing_sub(b),
                a.overflowing_mul(b),
                a.overflowing_div(d),
                a.overflowing_rem(d),
                a.overflowing_div_euclid(d),
                a.overflowing_rem_euclid(d),
                a.overflowing_neg(),
                a.overflowing_pow(n),
                a.overflowing_shl(n),
                a.overflowing_shr(n),
            ];
            let counts = [
                Some(a.count_ones()),
                Some(a.count_zeros()),
                Some(a.leading_zeros()),
                Some(a.leading_ones()),
                Some(a.trailing_zeros()),
                Some(a.trailing_ones()),
                a.checked_ilog2(),
                a.checked_ilog10(),
                a.checked_ilog(b),
            ];
            (plain, checked, flagged, counts)
        }
    };
}

macro_rules! widths {
    ($($test:ident: $signed:ident $unsigned:ident;)*) => {$(
        #[test]
        fn $test() {
            common!(of_signed, $signed);
            common!(of_unsigned, $unsigned);
            let (min, max) = ($signed::MIN, $signed::MAX);
            let edges = [0, 1, 2, 7, 100, -1, -7, min, max, max / 3, max.isqrt() + 1];
            let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.map(|b| (a, b))).collect();
            agree!({ let mut out = vec![None; pairs.len()]; } out, [] for i in 0..pairs.len() {
                let (a, b) = pairs[i];
                let (u, v) = (a.cast_unsigned(), b as $unsigned);
                let signed = (
                    [a.signum(), a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), u.cast_signed()],
                    [a.saturating_add_unsigned(v), a.saturating_sub_unsigned(v), a.wrapping_add_unsigned(v)],
                    [a.checked_abs(), a.checked_isqrt(), a.checked_add_unsigned(v), a.checked_sub_unsigned(v)],
                    [(a / 2).abs(), (a / 2).div_euclid(b | 1), (a / 2).rem_euclid(b | 1)],
                    (a.overflowing_abs(), a.is_positive(), a.is_negative(), a.unsigned_abs()),
                );
                let unsigned = (
                    [u.saturating_add_signed(b), u.saturating_sub_signed(b), u.wrapping_add_signed(b)],
                    [u.div_ceil(v.max(1)), (u / 2).next_power_of_two(), (u / 2).next_multiple_of(v / 2 + 1)],
                    [u.checked_add_signed(b), u.checked_next_multiple_of(v), u.checked_next_power_of_two()],
                    [u.overflowing_sub_signed(b), u.carrying_add(v, a < b), u.borrowing_sub(v, a <= b)],
                    (u.is_power_of_two(), u.is_multiple_of(v)),
                );
                let converted = (
                    (i8::try_from(a).ok(), u8::try_from(a).ok(), i32::try_from(u).ok(), usize::try_from(a).ok()),
                    (i128::try_from(u).ok(), u128::try_from(a).ok(), bool::try_from(a).ok()),
                );
                out[i] = Some((of_signed(a, b), of_unsigned(u, v), signed, unsigned, converted));
            });
        }
    )*};
}

widths! {
    of_8_bits: i8 u8;
    of_16_bits: i16 u16;
    of_32_bits: i32 u32;
    of_64_bits: i64 u64;
    of_128_bits: i128 u128;
}

#[test]
fn panics_have_rusts_messages() {
    // The first four overflow, which is a panic only under `debug_assertions`.
    for case in if cfg!(debug_assertions) { 0 } else { 4 }..22 {
        let (min, zero, big) = (isize::MIN, 0_isize, usize::MAX - 1);
        agree!(panics { let mut out = [0; 1]; } out, [] for i in 0..1 {
            out[i] = match case {
                0 => min.abs(),
                1 => min.pow(case + 1),
                2 => big.next_power_of_two() as isize,
                3 => big.next_multiple_of(8) as isize,
                4 => min.wrapping_div(zero),
                5 => min.overflowing_rem(zero).0,
                6 => min.div_euclid(zero - 1),
                7 => min.rem_euclid(zero - 1),
                8 => min.rem_euclid(zero),
                9 => big.div_ceil(i) as isize,
                10 => big.next_multiple_of(i) as isize,
                11 => min.isqrt(),
                12 => zero.ilog2() as isize,
                13 => min.ilog10() as isize,
                14 => big.ilog(i + 1) as isize,
                15 => zero.clamp(3, min),
                16 => min.strict_sub(1),
                17 => isize::try_from(big).unwrap(),
                18 => u8::try_from(min).expect("a byte").into(),
                19 => char::try_from(big as u32).unwrap() as isize,
                20 => '7'.to_digit(case + 17).unwrap_or(0) as isize,
                _ => char::from_digit(1, case + 16).is_some().into(),
            };
        });
    }
}

#[test]
fn characters() {
    let codes: Vec<u32> =
        (0..130).chain([0xE9, 0x141, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x10FFFF, 0x110000]).collect();
    agree!({ let mut out = vec![None; codes.len()]; } out, [] for i in 0..codes.len() {
        let Some(c) = char::from_u32(codes[i]) else { continue };
        let (byte, radix) = (c as u8, 2 + codes[i] % 35);
        let classes = [
            c.is_ascii(), c.is_ascii_alphabetic(), c.is_ascii_uppercase(), c.is_ascii_lowercase(),
            c.is_ascii_alphanumeric(), c.is_ascii_digit(), c.is_ascii_hexdigit(), c.is_ascii_punctuation(),
            c.is_ascii_graphic(), c.is_ascii_whitespace(), c.is_ascii_control(), c.is_digit(12),
            byte.is_ascii_alphabetic(), c.eq_ignore_ascii_case(&'q'),
        ];
        let cases = (c.to_ascii_uppercase(), c.to_ascii_lowercase(), byte.to_ascii_uppercase(), c.clamp('a', 'f'));
        let digits = (c.to_digit(radix), c.to_digit(36), char::from_digit(codes[i], 30));
        out[i] = Some((classes, cases, digits, u8::try_from(c).ok(), char::from(byte), u64::from(c)));
    });
}

#[test]
fn indices_made_by_methods_are_proved_apart() {
    let (n, a) = (9_usize, [1, 2, 4, 8, 16, 32, 64, 128, 256]);
    agree!({ let mut out = vec![0; n + 1]; } out, [] for i in 1..n {
        let around = a[i.saturating_sub(1)] + a[(i + 1).min(n - 1)] + a[i.abs_diff(4)] + a[i.div_ceil(2)];
        let wrapped = a[(i as isize - 3).rem_euclid(n as isize) as usize] + a[i.clamp(2, 5)];
        if let Some(left) = i.checked_sub(1) {
            out[left] = around + wrapped;
        }
        out[i.saturating_sub(1)] += 1;
        out[i.wrapping_add_signed(-1).min(n)] *= 2;
    });
}
