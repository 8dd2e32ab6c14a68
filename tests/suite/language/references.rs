//! References, slices and closures.

use crate::oracle::agree;

#[test]
fn a_reference_may_point_to_any_of_several_places() {
    agree!({ let (a, b, mut out) = (vec![1.0, 5.0, 2.0], [7.0, 0.5, 3.0, 8.0], vec![0.0; 9]); } out, [] for i in 0..9 {
        let mut own = [4.0, -2.0];
        let row: &[f64] = match i % 3 {
            0 => &a,
            1 => &b[1..],
            _ => &own,
        };
        let mut largest = &row[0];
        for k in 1..row.len() {
            if row[k] > *largest {
                largest = &row[k];
            }
        }
        let mut total = *largest;
        let mut rest = row;
        while let [first, tail @ ..] = rest {
            total += first;
            rest = tail;
        }
        let mut spare = 100.0;
        let target = if i < 4 { &mut own[1] } else { &mut spare };
        *target += total;
        out[i] = own[1] * spare;
    });
}

#[test]
fn closures_capture_as_in_rust() {
    agree!({ let (scale, mut out) = (3, vec![(0, 0, 0); 5]); } out, [] for i in 0..5 {
        let mut calls = 0;
        let mut counted = |x: i32| {
            calls += 1;
            if x < 0 {
                return 0;
            }
            x * scale + calls
        };
        let sum = counted(i as i32 - 2) + counted(1);
        let mut state = i as i32;
        let mut ticker = move || {
            state += 10;
            state
        };
        state = -1;
        let twice = |f: &mut i32| *f *= 2;
        let mut ticks = ticker() + ticker();
        twice(&mut ticks);
        out[i] = (sum + calls, ticks, state);
    });
}

#[test]
fn arrays_are_values() {
    agree!({ let mut out = vec![[[0_u8; 2]; 3]; 4]; } out, [] for i in 0..4 {
        let mut a = [[i as u8; 2]; 3];
        let before = a;
        a[1][i % 2] = 9;
        a[2] = [before[1][0] + 1, a[1][0]];
        let alias = &&a;
        let single: &[[u8; 2]; 3] = alias;
        let mut copy = *single;
        copy[0][0] = (a == before) as u8 + 2 * (a < before) as u8;
        out[i] = copy;
    });
}
