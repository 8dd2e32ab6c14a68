//! Reductions on nested loops.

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
