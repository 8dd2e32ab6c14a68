//! An `independent` that is not true.

use super::planted;
use acc::ErrorKind::Race;
use acc::parallel_loop;

#[test]
fn two_iterations_write_one_element() {
    let words = ["`y[1]`", "iteration 0 writes", "iteration 3 writes", "@y[to[i]]"];
    planted(Race, &words, |is_fixed| {
        let (to, mut y) = ([1, 2, 0, if is_fixed { 3 } else { 1 }], [0; 4]);
        parallel_loop!(
            independent,
            for i in 0..4 {
                y[to[i]] = i;
            }
        )
    });
}

#[test]
fn one_reads_what_a_later_one_writes() {
    planted(Race, &["`u[2]`", "iteration 0 reads", "@reach[0]", "@+="], |is_fixed| {
        let (reach, mut u) = (if is_fixed { [1] } else { [2] }, [1.0; 9]);
        parallel_loop!(
            independent,
            for red in 0..4 {
                let i = 2 * red;
                let neighbour = u[i + reach[0]];
                u[i] += neighbour;
            }
        )
    });
}

#[test]
fn atomics_meet_only_plain_accesses() {
    planted(Race, &["`count[0]`", "atomically writes", "@+=", "@own[i]"], |is_fixed| {
        let (own, mut count) = ([2, 3, 4, if is_fixed { 5 } else { 0 }], [0_u32; 6]);
        parallel_loop!(
            independent,
            for i in 0..4 {
                #[acc(atomic)]
                {
                    count[i % 2] += 1;
                }
                count[own[i]] = 1;
            }
        )
    });
}

#[test]
fn two_lanes_of_a_gang_meet() {
    planted(Race, &["`out[0][0]`", "iteration 2 writes", "@to[k]"], |is_fixed| {
        let (to, mut out) = ([0, 1, if is_fixed { 2 } else { 0 }], [[0; 3]; 2]);
        parallel_loop!(
            gang,
            for g in 0..2 {
                #[acc(vector, independent)]
                for k in 0..3 {
                    out[g][to[k]] = g + k;
                }
            }
        )
    });
}
