//! `seq` and `auto` on a construct's own loop.

use super::{decisions, expect};
use crate::oracle::agree;

#[test]
fn seq_keeps_the_order_and_may_break() {
    agree!({
        let mut a: Vec<f64> = (0..40).map(|i| 0.1 * f64::from(i)).collect();
        let (mut sum, mut last) = (0.3, 0);
    } (a, sum, last), [seq, collapse(2), reduction(+: sum),] 'rows: for j in (1..8).rev() {
        for i in 0..5 {
            if i == j {
                continue 'rows;
            }
            if sum > 90.0 {
                break 'rows;
            }
            a[j * 5 + i - 1] += a[j * 5 + i];
            sum += a[j * 5 + i];
            last = j * 5 + i;
        }
    });
}

#[test]
fn auto_is_parallel_as_deep_as_the_proof_holds() {
    for (back, decision) in [(0, "2"), (1, "1"), (8, "an element of `a`")] {
        let mut expected: Vec<u32> = (0..64).collect();
        let inner = (8..64).filter(|k| k % 8 > 0);
        inner.clone().for_each(|k| expected[k] += expected[k - back]);
        let decided = decisions(|| {
            let (mut a, mut total) = ((0..64).collect::<Vec<u32>>(), 5);
            acc::parallel_loop!(auto, collapse(2), reduction(+: total), for j in 1..8 {
                for i in 1..8 {
                    a[j * 8 + i] += a[j * 8 + i - back];
                    total += a[j * 8 + i];
                }
            })
            .unwrap();
            assert_eq!((&a, total), (&expected, 5 + inner.clone().map(|k| a[k]).sum::<u32>()));
        });
        expect(&decided, &[decision]);
    }
}

#[test]
fn auto_runs_in_order_for_an_assigned_scalar_or_a_break() {
    agree!({ let (mut a, mut carry) = (vec![9_u8; 6], 1); } (a, carry), [auto,] for x in a.iter_mut() {
        (*x, carry) = ((*x + carry) % 10, (*x + carry) / 10);
    });
    agree!({ let mut a = [1, 2, 0, 4]; } a, [auto,] for i in 0..4 {
        if a[i] == 0 {
            break;
        }
        a[i] = -a[i];
    });
}
