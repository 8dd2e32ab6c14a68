//! Nested loops in constructs that have one gang.

use crate::support::on_each_device;

#[test]
fn a_serial_block_holds_loops_of_each_level() {
    on_each_device(|| {
        let (mut c, mut sum, mut scale) = (vec![0; 60], 5, 2);
        acc::serial!({
            scale += 1;
            #[acc(gang, reduction(+: sum))]
            for g in 0..3 {
                #[acc(vector)]
                for k in 0..20 {
                    c[20 * g + k] = scale * (g + k);
                    sum += k;
                }
            }
            scale = sum + c[59];
        })
        .unwrap();
        assert_eq!(c, (0..60).map(|at| 3 * (at / 20 + at % 20)).collect::<Vec<_>>());
        assert_eq!((sum, scale), (575, 575 + 63));
    });
}

#[test]
fn a_seq_construct_keeps_its_order_around_a_gang_loop() {
    on_each_device(|| {
        let mut c = vec![1; 120];
        acc::parallel_loop!(
            seq,
            for row in 1..3 {
                #[acc(gang, vector)]
                for k in 0..40 {
                    c[40 * row + k] = 2 * c[40 * row - 1 - k] + k;
                }
            }
        )
        .unwrap();
        let last: Vec<_> = (0..40).map(|k| 2 * (2 + 39 - k) + k).collect();
        assert_eq!(c[80..], last);
    });
}
