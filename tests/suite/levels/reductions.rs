//! Reductions on nested loops.

use crate::oracle::agree;
use crate::support::on_each_device;

#[test]
fn a_sparse_product_reduces_each_row_over_lanes() {
    let start = [0, 3, 3, 80, 81, 150];
    let val: Vec<_> = (0..150).map(|k| f64::from(k % 7)).collect();
    let col: Vec<u32> = (0..150).map(|k| k * 3 % 5).collect();
    let (x, n) = ([1.0, 2.0, 4.0, -1.0, 0.5], 5);
    let row = |row: usize| (start[row]..start[row + 1]).map(|k| val[k] * x[col[k] as usize]).sum();
    on_each_device(|| {
        let mut y = vec![9.0; n];
        acc::parallel_loop!(
            gang,
            for row in 0..n {
                let mut sum = 0.0;
                #[acc(vector, reduction(+: sum))]
                for k in start[row]..start[row + 1] {
                    sum += val[k] * x[col[k] as usize];
                }
                y[row] = sum;
            }
        )
        .unwrap();
        assert_eq!(y, (0..n).map(row).collect::<Vec<f64>>());
    });
}

type Totals = (i64, f64, u64, (i32, f32), (u32, u8, u64), (bool, bool));

/// Defines a routine that reduces with every operator, under these levels and any inner ones.
macro_rules! every_operator {
    ($name:ident, ($($outer:tt)*), ($($inner:tt)*)) => {
        #[acc::routine(gang)]
        fn $name(x: &[i32], n: usize) -> Totals {
            let (mut sum, mut real, mut product, mut extremes) = (10, 0.5, 3_u64, (-5, 9.0));
            let (mut and, mut or, mut xor, mut all, mut any) = (!1, 64, 5, true, false);
            #[acc($($outer)*, reduction(+: sum, real), reduction(*: product))]
            #[acc(reduction(max: extremes.0), reduction(min: extremes.1))]
            #[acc(reduction(&: and), reduction(|: or), reduction(^: xor))]
            #[acc(reduction(&&: all), reduction(||: any))]
            for part in x[..n].chunks(20) {
                sum -= 1;
                #[acc($($inner)*)]
                for &v in part {
                    sum = sum + i64::from(v) - 2;
                    real += f64::from(v) / 4.0;
                    product = product.wrapping_mul(v as u64 | 1);
                    extremes.0 = extremes.0.max(v);
                    if (v as f32) < extremes.1 {
                        extremes.1 = v as f32;
                    }
                    and &= v as u32 | 0xf0f0;
                    or |= 1 << (v & 3);
                    xor ^= v as u64;
                    all = all && v < 40;
                    any |= v == 17;
                }
            }
            (sum, real, product, extremes, (and, or, xor), (all, any))
        }
    };
}

every_operator!(by_lanes, (vector), (seq));
every_operator!(by_workers, (worker), (seq));
every_operator!(by_both, (worker), (vector, reduction(+: sum), reduction(max: extremes.0)));
every_operator!(by_gangs, (gang), (worker, vector));

#[test]
fn every_operator_at_each_level_counts_the_earlier_value_once() {
    let (x, lens): (Vec<_>, _) = ((0..90).map(|k| k * 37 % 101 - 50).collect(), [0, 1, 30, 90]);
    agree!({ let mut out = [[Totals::default(); 4]; 4]; } out, [] for i in 0..4 {
        out[i] = [by_lanes(&x, lens[i]), by_workers(&x, lens[i]), by_both(&x, lens[i]), by_gangs(&x, lens[i])];
    });
}

#[test]
fn inner_loops_update_the_constructs_variables_with_or_without_the_clause() {
    let x: Vec<i32> = (0..120).map(|k| k * 37 % 101).collect();
    on_each_device(|| {
        let (mut sum, mut largest, mut squares) = (7, 0, 0.25);
        acc::parallel_loop!(gang, reduction(+: sum, squares), reduction(max: largest), for row in x.chunks(40) {
            let mut of_row = 0;
            sum += 1000;
            #[acc(worker, reduction(+: of_row, sum))]
            for part in row.chunks(10) {
                sum += 100;
                #[acc(vector)]
                for &v in part {
                    sum += v;
                    of_row += v;
                    largest = largest.max(v);
                }
            }
            squares += f64::from(of_row * of_row);
        })
        .unwrap();
        let of_rows = x.chunks(40).map(|row| f64::from(row.iter().sum::<i32>().pow(2)));
        assert_eq!(sum, 7 + 3000 + 1200 + x.iter().sum::<i32>());
        assert_eq!((largest, squares), (100, 0.25 + of_rows.sum::<f64>()));
    });
}

/// Every lane's own part overflows, though no partial result of the sequential loop does.
#[acc::routine(vector)]
fn alternating(n: usize) -> (i8, u8, i32) {
    let (mut sum, mut left, mut product) = (0_i8, 200_u8, 0);
    #[acc(vector(2), reduction(+: sum, left), reduction(*: product))]
    for k in 0..n {
        sum += if k % 2 == 0 { 100 } else { -100 };
        left -= 1;
        product *= 1000;
    }
    (sum, left, product)
}

#[test]
fn partial_results_may_wrap() {
    agree!({ let mut out = [(0, 0, 0); 2]; } out, [gang,] for i in 0..2 { out[i] = alternating(150 + i) });
}
