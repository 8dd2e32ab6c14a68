//! `private` and `firstprivate` on nested loops.

use crate::support::on_each_device;

#[derive(Clone, Debug, PartialEq, acc::DeepCopy)]
struct Pair {
    low: i32,
    high: i32,
}

#[acc::routine(vector)]
fn with_copies(out: &mut [i32]) -> (i32, [i32; 3], Pair) {
    let (mut scalar, mut array, mut pair) = (1, [10, 20, 30], Pair { low: 100, high: 200 });
    let mut unset;
    #[acc(vector, private(unset), firstprivate(scalar, array, pair))]
    for k in 0..out.len() {
        unset = k as i32;
        scalar += unset;
        array[k % 3] += scalar;
        pair.low += array[k % 3];
        out[k] = pair.low + pair.high;
    }
    (scalar, array, pair)
}

#[test]
fn each_trip_has_a_copy_and_the_variable_is_unchanged() {
    let expected: Vec<_> = (0..40).map(|k| 301 + k + 10 * (k % 3 + 1)).collect();
    let unchanged = (1, [10, 20, 30], Pair { low: 100, high: 200 });
    let mut on_host = vec![0; 40];
    assert_eq!(with_copies(&mut on_host), unchanged);
    assert_eq!(on_host, expected);

    on_each_device(|| {
        let (mut out, mut after) = (vec![0; 40], [(0, [0; 3], Pair { low: 0, high: 0 })]);
        let (mut captured, mut squares) = (7, vec![0; 40]);
        acc::parallel_loop!(
            gang,
            for i in 0..1 {
                after[i] = with_copies(&mut out);
                let mut local = 0;
                #[acc(vector, private(captured, local))]
                for k in 0..40 {
                    captured = k;
                    local = captured * k;
                    squares[k] = local;
                }
                squares[0] += local;
            }
        )
        .unwrap();
        assert_eq!((&out, &after[0], captured), (&expected, &unchanged, 7));
        assert_eq!(squares, (0..40).map(|k| k * k).collect::<Vec<_>>());
    });
}
