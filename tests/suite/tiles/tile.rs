//! `tile`.

use crate::oracle::agree;
use crate::support::on_each_device;

/// Tiles that divide a nest, that do not, and that no device could hold.
const SIZES: [(u64, u64); 6] = [(8, 4), (32, 32), (5, 3), (1, 1), (64, 2), (u64::MAX, 1 << 40)];

#[test]
fn tiles_of_any_size_cover_each_iteration_once() {
    for (inner, outer) in SIZES {
        agree!({ let (m, n) = (20, 40); let a: Vec<_> = (0..m * n).collect(); let mut b = vec![1; m * n]; } b,
            [tile(inner, outer),] for j in 0..m { for i in (0..n).rev() {
            b[j * n + i] += a[i * m + j];
        } });
    }
}

#[test]
fn tiles_combine_with_collapse_reductions_and_requests() {
    for ((inner, outer), gangs) in SIZES.into_iter().zip([1, 2, 3, 1000, 5, 6]) {
        agree!({ let (mut a, mut sum) = (vec![0; 3 * 7 * 11], 5); } (a, sum),
            [tile(inner, outer), collapse(3), num_gangs(gangs), reduction(+: sum),]
            for k in 0..3 { for j in 0..7 { for i in 0..11 {
            a[(k * 7 + j) * 11 + i] += k * 1000 + j * 50 + i;
            sum += i * j + k;
        } } });
    }
}

#[test]
fn a_tile_has_any_number_of_sizes_and_stars() {
    agree!({ let mut a = vec![0; 2 * 3 * 5 * 7]; } a, [tile(3, *, 2, 9), vector_length(8),]
        for l in 0..2 { for k in 0..3 { for j in 0..5 { for i in 0..7 {
        a[((l * 3 + k) * 5 + j) * 7 + i] += l * 1000 + k * 100 + j * 10 + i;
    } } } });
    agree!({ let mut a = vec![0; 700]; } a, [tile(300),] for i in 0..700 { a[i] += i; });
}

#[test]
fn the_earliest_fault_counts_though_its_tile_comes_later() {
    for ((inner, outer), gangs) in SIZES.into_iter().zip([1, 1, 2, 1, 100, 1]) {
        agree!(panics { let mut a = vec![0; 12 * 70]; } a, [tile(inner, outer), num_gangs(gangs),]
            for j in 0..12 { for i in 0..70 {
            assert!(j == 0 || i + 30 * j < 97, "at {i}, {j}");
            a[j * 70 + i] = 1;
        } });
    }
}

/// Panics are the one thing that shows the order of iterations.
#[test]
fn the_host_runs_a_tile_before_the_rest_of_its_rows() {
    let mut a = [0; 16];
    let run = std::panic::AssertUnwindSafe(|| {
        acc::parallel_loop!(if(false), tile(2, 2), for j in 0..4 { for i in 0..4 {
            assert!((j, i) != (0, 2));
            a[j * 4 + i] = 1;
        } })
    });
    assert!(std::panic::catch_unwind(run).is_err());
    assert_eq!(a[..8], [1, 1, 0, 0, 1, 1, 0, 0]);
}

#[test]
fn a_size_below_one_is_an_error() {
    on_each_device(|| {
        let mut a = [0; 4];
        let error = acc::parallel_loop!(
            tile(2, -3),
            for j in 0..2 {
                for i in 0..2 {
                    a[j * 2 + i] = 1;
                }
            }
        );
        let error = error.unwrap_err();
        assert_eq!(error.kind(), acc::ErrorKind::Config);
        assert!(error.to_string().starts_with("`tile` is -3"), "{error}");
    });
}

#[test]
fn the_other_constructs_take_the_tuning_clauses() {
    on_each_device(|| {
        let (a, mut b, mut sums) = (super::numbers(35), vec![0; 35], vec![0; 36]);
        acc::kernels!(fast_math, name("turn"), {
            #[acc(tile(4, 2), cache(a[i * 5 + j]))]
            for j in 0..5 {
                for i in 0..7 {
                    b[j * 7 + i] = a[i * 5 + j];
                }
            }
        })
        .unwrap();
        acc::serial!(fast_math, name("scan"), {
            #[acc(seq, tile(2, 2), cache(b))]
            for j in 0..5 {
                for i in 0..7 {
                    sums[j * 7 + i + 1] = sums[j * 7 + i] + b[j * 7 + i];
                }
            }
        })
        .unwrap();
        assert_eq!(b, Vec::from_iter((0..35).map(|k| a[k % 7 * 5 + k / 7])));
        assert_eq!(sums, Vec::from_iter((0..36).map(|k| b[..k].iter().sum::<u64>())));
    });
}
