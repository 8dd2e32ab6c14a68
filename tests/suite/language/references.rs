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

#[derive(acc::DeepCopy)]
struct Token(f64);

#[acc::routine]
impl Token {
    fn spend(self) -> f64 {
        self.0
    }

    fn double(&mut self) {
        self.0 *= 2.0;
    }
}

#[test]
fn a_closure_keeps_what_it_captured_when_the_variable_moves_on() {
    agree!({ let (x, mut out) = ([1.0, 2.0, 4.0, 8.0, 16.0], [[0.0; 4]; 2]); } out, [] for i in 0..2 {
        let mut rest = &x[i..];
        let head = (0..2).map(|k| rest[k]);
        rest = &rest[2..];
        out[i][0] = head.sum::<f64>() + rest[0];

        let mut token = Token(x[i]);
        let spend = || token.spend();
        token = Token(9.0);
        out[i][1] = spend();

        (0..2).for_each(|_| token.double());
        (0..1).for_each(|_| rest = &rest[1..]);
        (out[i][2], out[i][3]) = (token.0, rest[0]);
    });
}

#[derive(acc::DeepCopy)]
struct Lent<'a> {
    pair: &'a [f64; 2],
}

#[test]
#[allow(clippy::needless_borrow)]
fn references_coerce_in_fields_arguments_and_assignments() {
    agree!({ let (x, mut out) = ([[1.0, 2.0], [3.0, 4.0]], [[0.0; 6]; 2]); } out, [] for i in 0..2 {
        type Pair<'a> = &'a [f64; 2];
        let mut own = x[i];
        let (mut chosen, pair) = (&x[0], &mut own);
        if i > 0 {
            chosen = &pair;
        }
        let (lent, some): (_, Option<&[f64; 2]>) = (Lent { pair: &pair }, Some(&pair));
        let (list, slice): ([&[f64; 2]; 1], Option<&[f64]>) = ([&pair], Some(&x[1]));
        let aliased: Pair<'_> = &pair;
        let copies = (*chosen, *lent.pair, *some.unwrap(), *list[0], *aliased);
        pair[0] = 9.0;
        out[i] = [copies.0[0], copies.1[0], copies.2[0], copies.3[0], copies.4[0], slice.unwrap()[i]];
    });
}

#[test]
fn a_choice_between_read_only_data_and_data_just_written() {
    let (picks, rows) = (vec![773_774_u64, 4, 9, u64::MAX], vec![[9_i8, 8, 2]; 4]);
    agree!({ let mut out = vec![[1, 15, 3], [5, 5, 3], [1, 5, 3], [12, 5, 3]]; } out, [] for i in 0..4 {
        let k = picks[i] as usize % 3;
        let chosen = if rows[i][k] < out[i][0] {
            rows[i][0]
        } else {
            out[i] = rows[i];
            out[i][k]
        };
        out[i][0] = chosen;
    });
}
