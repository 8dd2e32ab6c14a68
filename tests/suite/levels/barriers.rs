//! An inner loop ends in a barrier, and the code between inner loops runs once for each gang.

use crate::oracle::agree;
use crate::support::on_each_device;

const WIDTH: usize = 70;

/// Each loop reads what other lanes wrote in the one before.
#[acc::routine(vector)]
fn mix_lanes(row: &mut [u64], visits: &mut u32) {
    let mut tmp = [0; WIDTH];
    #[acc(vector)]
    for k in 0..WIDTH {
        tmp[k] = row[k] * 3;
    }
    *visits += 1;
    tmp[5] += tmp[WIDTH - 1];
    #[acc(vector)]
    for k in 0..WIDTH {
        row[k] = tmp[WIDTH - 1 - k] + u64::from(*visits);
    }
    let mut width = 32;
    while width > 0 {
        #[acc(vector)]
        for k in 0..width {
            row[k] += row[k + width];
        }
        width /= 2;
    }
}

#[test]
fn a_vector_loop_finishes_before_the_next_statement() {
    agree!({ let (mut a, mut visits) = ((0..3 * WIDTH as u64).collect::<Vec<_>>(), [0, 5, 9]); }
    (a, visits), [gang, vector_length(32),] for i in 0..3 {
        mix_lanes(&mut a[i * WIDTH..(i + 1) * WIDTH], &mut visits[i]);
    });
}

#[acc::routine(worker)]
fn mix_workers(block: &mut [u64], visits: &mut [u32]) {
    let mut firsts = [0; 5];
    #[acc(worker)]
    for w in 0..5 {
        mix_lanes(&mut block[w * WIDTH..(w + 1) * WIDTH], &mut visits[w]);
        firsts[w] = block[w * WIDTH];
    }
    visits[0] += 100;
    #[acc(worker)]
    for w in 0..5 {
        block[w] += firsts[4 - w];
    }
    #[acc(worker, vector)]
    for k in 5..5 * WIDTH {
        block[k] ^= block[k % 5];
    }
}

#[test]
fn a_worker_loop_finishes_before_the_next_statement() {
    agree!({ let (mut a, mut visits) = ((0..10 * WIDTH as u64).collect::<Vec<_>>(), [1; 10]); }
    (a, visits), [gang, num_workers(2), vector_length(16),] for (block, visits) in a.chunks_mut(5 * WIDTH).zip(visits.chunks_mut(5)) {
        mix_workers(block, visits);
    });
}

#[test]
fn sizes_are_requests() {
    const WORKERS: usize = 3;
    on_each_device(|| {
        let fill = |lanes: i32| {
            let mut c = vec![0; 2 * 4 * 9];
            acc::parallel_loop!(for g in 0..2 {
                #[acc(worker(WORKERS))]
                for w in 0..4 {
                    #[acc(vector(lanes))]
                    for k in 0..9 {
                        c[(g * 4 + w) * 9 + k] = (g * 4 + w) * 9 + k;
                    }
                }
            })
            .map(|()| c)
        };
        for lanes in [1, 5, 64, 100_000] {
            assert_eq!(fill(lanes).unwrap(), (0..72).collect::<Vec<_>>());
        }
        let error = fill(0).unwrap_err();
        assert_eq!(error.kind(), acc::ErrorKind::Config);
        assert!(error.to_string().contains("the size in `vector(..)` is 0"), "{error}");
    });
}
