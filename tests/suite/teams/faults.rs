//! A fault in one lane stops its team, with the panic of the sequential program.

use super::oracle::agree;
use super::{is_simulated, sizes};
use crate::oracle::outcome;
use crate::support::on_each_device;

/// Indices for `len` trips, of which those at `bad` are each out of bounds in their own way.
fn indices(len: usize, bad: &[usize]) -> Vec<usize> {
    (0..len).map(|k| if bad.contains(&k) { 1000 + k } else { k % 3 }).collect()
}

#[test]
fn the_earliest_of_the_lanes_faults_wins() {
    let width = if is_simulated() { 21 } else { 301 };
    let cases: [&[usize]; 4] = [
        &[3 * width - 1],
        // A later lane's first trip, before the first lane's second, and before a later gang's.
        &[width + 7, width + 8, width + 16, 2 * width],
        &[width - 2, width - 1, width, width + 1],
        &(5..3 * width).collect::<Vec<_>>(),
    ];
    for (gangs, workers, lanes) in sizes() {
        for bad in cases {
            agree!(
                panics
                { let (at, x, mut total) = (indices(3 * width, bad), [1_u32, 2, 3], 0_u32); }
                total,
                [
                    gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),
                    reduction(+: total),
                ]
                for row in 0..3 {
                    let (mut sum, mut shared) = (0, [0; 4]);
                    #[acc(vector, reduction(+: sum))]
                    for k in row * width..(row + 1) * width {
                        assert!(at[k] % 2 == 0 || at[k] < 1000, "odd at {k}");
                        sum += x[at[k]];
                    }
                    #[acc(vector)]
                    for k in 0..4 {
                        shared[k] = sum + k as u32;
                    }
                    total += shared[3];
                }
            );
        }
    }
}

#[acc::routine(max_depth = 3)]
fn look_up(x: &[u32], at: usize, depth: u32) -> u32 {
    if depth == 0 { x[at] } else { look_up(x, at, depth - 1) }
}

#[test]
fn a_fault_at_any_level_stops_every_level() {
    // A gang's first index is for its own code. Each of its five workers has one, and nine for lanes.
    const GANG: usize = 1 + 5 * 10;
    let cases: [&[usize]; 5] = [
        &[GANG, GANG + 1],
        &[GANG - 1, GANG],
        &[21, 22, 31, 41],
        &[20, 21, 22, 32, GANG + 2],
        &[GANG + 19, GANG + 20, GANG + 21, GANG + 42],
    ];
    for (gangs, workers, lanes) in sizes() {
        for bad in cases {
            agree!(
                panics
                { let (at, x, mut out) = (indices(2 * GANG, bad), vec![1_u32, 2, 3], [0; 2]); }
                out,
                [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes),]
                for block in 0..2 {
                    let mut total = x[at[block * GANG]];
                    #[acc(worker, reduction(+: total))]
                    for row in 0..5 {
                        let first = block * GANG + 1 + row * 10;
                        let mut sum = x[at[first]];
                        #[acc(vector, reduction(+: sum))]
                        for k in 1..10 {
                            sum += look_up(&x, at[first + k], k as u32 % 3);
                        }
                        total += sum;
                    }
                    out[block] = total;
                }
            );
        }
    }
}

#[test]
fn a_lane_that_faults_writes_nothing_astray_and_the_next_launch_works() {
    on_each_device(|| {
        let fill = |a: &mut [u8], lanes: usize, width: usize| {
            acc::parallel_loop!(
                gang,
                vector_length(lanes),
                for row in a.chunks_mut(10) {
                    #[acc(vector)]
                    for k in 0..width {
                        row[k] = 1;
                    }
                }
            )
            .and_then(|()| acc::wait_all())
        };
        for (_, _, lanes) in sizes() {
            let mut a = acc::enter_data_copyin(vec![0_u8; 64]).unwrap();
            let panic = outcome(|| fill(&mut a[..25], lanes, 40));
            assert_eq!(
                panic.unwrap_err(),
                "index out of bounds: the len is 10 but the index is 10"
            );
            fill(&mut a[..25], lanes, 5).unwrap();
            let a = a.exit_copyout().unwrap();
            assert_eq!((&a[20..25], &a[25..]), (&[1; 5][..], &[0; 39][..]));
        }
    });
}
