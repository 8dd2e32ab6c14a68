//! The methods of `Option` and `Result`.

#![allow(clippy::complexity, clippy::style, reason = "each method is called for its own sake")]

use crate::oracle::agree;

#[derive(Clone, Copy, Debug, acc::DeepCopy)]
enum Fault {
    Negative(i32),
    Large { by: f32 },
}

#[acc::routine]
fn validate(x: i32) -> Result<i32, Fault> {
    match x {
        ..0 => Err(Fault::Negative(x)),
        0..10 => Ok(x),
        _ => Err(Fault::Large { by: x as f32 - 9.5 }),
    }
}

#[test]
fn options_by_value() {
    let pairs = [(None, None), (Some(3), None), (None, Some(4)), (Some(-5), Some(6_i32))];
    agree!({ let mut out = [None; 4]; } out, [] for i in 0..4 {
        let ((a, b), mut calls) = (pairs[i], 0);
        let tests = [a.is_some(), pairs[i].1.is_none(), a.is_some_and(|x| x > 0), a.is_none_or(i32::is_negative)];
        let values = [
            a.unwrap_or(9), a.unwrap_or_else(|| { calls += 1; 8 }), a.unwrap_or_default(), a.map_or(1, |x| x * 2),
            a.map_or_else(Default::default, i32::abs), a.or(Some(2)).unwrap(), b.or(Some(1)).expect("one"),
        ];
        let options = [
            a.map(|x| { calls += 10; x + 1 }), a.and(b), a.and_then(|x| x.checked_isqrt()), a.or_else(|| b), a.xor(b),
            a.filter(|x| *x > 0), a.map(Some).flatten(), a.as_ref().copied(), b.as_ref().cloned(),
            (i > 1).then(|| 6 / (i as i32 - 1)), (i == 2).then_some(7),
        ];
        let others = (a.zip(b), a.ok_or('e'), b.ok_or_else(|| [i; 2]), a.map(Ok::<i32, u8>), b.map(Err::<u8, i32>));
        out[i] = Some((tests, values, options, others, calls));
    });
}

#[test]
fn options_in_place() {
    agree!({ let (mut slots, mut out) = ([None, Some([1.5, 2.0])], [None; 2]); } (slots, out), [] for i in 0..2 {
        let mut local = None;
        if let Some(pair) = slots[i].as_mut() {
            pair[1] += 1.0;
        }
        let taken = slots[i].take();
        slots[i].get_or_insert([7.0, 8.0])[0] += 1.0;
        let replaced = slots[i].replace([i as f64; 2]);
        slots[i].get_or_insert_with(|| panic!("it is there"))[1] -= 4.0;
        for k in 0..3 {
            *local.get_or_insert(10 * (k + 1)) += k;
        }
        let first = local;
        *local.insert(5) += 1;
        out[i] = Some((taken, replaced, first, local));
    });
}

#[test]
fn results() {
    agree!({ let mut out = [None; 4]; } out, [] for i in 0..4 {
        let (mut a, b) = (validate([-2, 3, 40, 8][i]), validate(i as i32 * 4));
        if let Ok(x) = a.as_mut() {
            *x += 1;
        }
        let tests = [a.is_ok(), a.is_err(), a.is_ok_and(|x| x > 5), a.is_err_and(|e| matches!(e, Fault::Negative(_)))];
        let values = [a.unwrap_or(1), a.unwrap_or_else(|_| 2), a.unwrap_or_default(), a.map_or(3, |x| -x), a.map_or_else(|_| 4, |x| x * x)];
        let results = [a.map(|x| x * 3), a.and(b), a.and_then(|x| validate(x + 2)), a.or(b), a.or_else(|_| validate(-1)), a.map(|x| validate(x * 2)).flatten()];
        out[i] = Some((tests, values, results, a.ok(), a.err(), a.map_err(|_| i), a.as_ref().copied().ok()));
    });
}

#[test]
fn unwrapping_panics_with_rusts_messages() {
    for case in 0..6 {
        agree!(panics { let mut out = [0; 1]; } out, [] for i in 0..1 {
            out[i] = match case {
                0 => validate(case - 1).ok().unwrap(),
                1 => validate(-case).ok().expect("a digit"),
                2 => validate(-case).unwrap(),
                3 => validate(case * 9).expect("a digit"),
                4 => matches!(validate(case).unwrap_err(), Fault::Negative(_)).into(),
                _ => matches!(validate(case).expect_err("no digit"), Fault::Negative(_)).into(),
            };
        });
    }
}
