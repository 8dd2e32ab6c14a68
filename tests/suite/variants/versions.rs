//! An inner loop whose checks are made once, ahead of it.

use crate::oracle::{agree, outcome};
use crate::support::on_each_device;

#[acc::routine(vector)]
fn product(start: u32, end: u32, values: &[u64], columns: &[usize], x: &[u64]) -> u64 {
    let mut sum = 0;
    #[acc(vector, reduction(+: sum))]
    for k in start as usize..end as usize {
        sum += values[k] * x[columns[k]];
    }
    for k in (start as i32 - 1..end as i32 - 1).rev() {
        sum = sum * 3 % 1001 + values[k as usize];
    }
    sum
}

#[test]
fn rows_give_their_sums_or_the_fault_of_the_earliest_trip() {
    // The starts of three rows, how many values and columns there are, and the index that is refused.
    let cases = [
        ([1, 9, 9, 30], 30, 30, None),
        ([7, 2, 20, 30], 30, 30, None),
        ([1, 9, 9, 30], 29, 30, Some(29)),
        ([1, 9, 40, 41], 30, 12, Some(12)),
        ([0, 9, 9, 30], 30, 30, Some(usize::MAX)),
        // The gather fails first, some trips before the row leaves the arrays.
        ([1, 9, 20, 60], 50, 50, Some(40)),
    ];
    let x: Vec<u64> = (5..45).collect();
    for (starts, values, columns, refused) in cases {
        let (values, columns): (Vec<u64>, Vec<usize>) =
            ((0..values).collect(), (0..columns).collect());
        let expected = outcome(|| {
            [0, 1, 2].map(|row| product(starts[row], starts[row + 1], &values, &columns, &x))
        });
        let index = expected.as_ref().err().map(|message| message.rsplit(' ').next().unwrap());
        assert_eq!(index.map(|index| index.parse().unwrap()), refused);
        on_each_device(|| {
            let actual = outcome(|| {
                let mut y = [0; 3];
                acc::parallel_loop!(
                    gang,
                    for row in 0..3 {
                        y[row] = product(starts[row], starts[row + 1], &values, &columns, &x);
                    }
                )
                .unwrap();
                y
            });
            assert_eq!(actual, expected);
        });
    }
}

#[test]
fn each_unrolled_trip_keeps_the_check_that_was_not_made_ahead() {
    // Only the first trip's offset is loaded ahead of the gather's check. The third is out of bounds.
    agree!(panics {
        let (offsets, weights) = (vec![0, 1, 50], vec![2_u64; 60]);
        let (columns, x, mut y) = (vec![0_usize; 40], vec![1_u64; 4], vec![0; 4]);
    } y, [] for i in 0..4 {
        let mut sums = [0; 3];
        for k in 0..columns.len() {
            for d in 0..3 {
                sums[d] += weights[offsets[d] + k] * x[columns[k]];
            }
        }
        y[i] = sums[0] ^ sums[1] ^ sums[2];
    });
}
