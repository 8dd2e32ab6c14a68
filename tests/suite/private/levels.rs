//! Private data in kernels with nested loops.

use crate::support::on_each_device;
use acc::ErrorKind;

#[test]
fn a_gang_shares_its_private_data_and_each_inner_loop_has_its_own() {
    let (n, m) = (5, 11);
    let cell = |i: usize, j: usize| (0..3).map(|k| (i * 100 + m - 1 - j) * k + 1).sum::<usize>();
    let expected: Vec<usize> = (0..n * m).map(|at| cell(at / m, at % m) + at / m + 7).collect();
    on_each_device(|| {
        for (workers, lanes) in [(1, 8), (4, 1)] {
            let (mut row, mut terms, mut ones) = (vec![0; m], vec![0; 3], vec![1; 3]);
            let (mut base, mut t, mut out) = (7, 0, vec![0; n * m]);
            acc::parallel_loop!(
                gang,
                num_gangs(2),
                num_workers(workers),
                vector_length(lanes),
                private(row),
                firstprivate(base),
                for i in 0..n {
                    base += i;
                    #[acc(vector, private(t))]
                    for j in 0..m {
                        t = i * 100;
                        row[j] = t + j;
                    }
                    #[acc(worker, private(terms))]
                    for j in 0..m {
                        #[acc(vector, firstprivate(ones))]
                        for k in 0..3 {
                            ones[0] += row[m - 1 - j] * k;
                            terms[k] = ones[0];
                        }
                        out[i * m + j] = terms.iter().sum::<usize>() + base;
                    }
                }
            )
            .unwrap();
            assert_eq!(out, expected);
            assert_eq!((row, terms, ones, base, t), (vec![0; m], vec![0; 3], vec![1; 3], 7, 0));
        }
    });
}

#[test]
fn lanes_may_not_race_on_their_gangs_scratch() {
    on_each_device(|| {
        let (mut tmp, mut out) = (vec![0; 8], [0; 4]);
        let error = acc::parallel_loop!(
            gang,
            private(tmp),
            for i in 0..4 {
                #[acc(vector)]
                for k in 0..8 {
                    tmp[k / 2] = k;
                }
                out[i] = tmp[0];
            }
        )
        .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MayRace);
        assert!(error.to_string().contains("`tmp`"), "{error}");
    });
}
