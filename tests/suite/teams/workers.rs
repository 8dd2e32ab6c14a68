//! Worker loops, with and without vector loops inside them.

use super::oracle::agree;
use super::{ragged, sizes};

#[test]
fn each_level_has_its_own_arrays_and_reductions() {
    let starts = ragged();
    let rows = starts.len() - 1;
    for (gangs, workers, lanes) in sizes() {
        agree!(
            { let (mut out, mut total) = (vec![1_usize; 3 * 14], 5_usize); }
            (out, total),
            [gang, num_gangs(gangs), num_workers(workers), vector_length(lanes), reduction(+: total),]
            for block in 0..3 {
                let (mut table, mut visits, mut longest) = ([[block; 3]; 13], 100, 0);
                #[acc(worker, reduction(+: visits, total), reduction(max: longest))]
                for row in 0..rows {
                    let (mut own, mut sum) = ([row; 11], block);
                    #[acc(vector, reduction(+: sum, visits))]
                    for k in starts[row]..starts[row + 1] {
                        sum += k;
                        visits += 1;
                    }
                    own[row % 11] += sum;
                    #[acc(vector)]
                    for k in 0..11 {
                        own[k] *= k + 1;
                    }
                    #[acc(vector, reduction(+: total))]
                    for k in 0..3 {
                        table[row][k] += own[10 - k] + own[row % 11];
                        total += own[k];
                    }
                    out[block * 14 + row] += table[row][2];
                    visits += 1000;
                    total += 1;
                    longest = longest.max(starts[row + 1] - starts[row]);
                }
                let mut mixed = visits * longest;
                #[acc(worker, vector, reduction(^: mixed))]
                for k in 0..3 * rows {
                    mixed ^= table[k % rows][k / rows] * (k + 1) + out[block * 14 + k % rows];
                }
                out[block * 14 + 13] = mixed;
            }
        );
    }
}

#[test]
fn workers_alone_and_default_lanes() {
    for workers in [1, 3, 40] {
        agree!(
            { let mut out = vec![0_usize; 2 * 9]; }
            out,
            [gang, num_workers(workers),]
            for block in 0..2 {
                #[acc(worker)]
                for row in 0..9 {
                    out[block * 9 + row] = row + block;
                }
                #[acc(worker)]
                for row in 0..9 {
                    let mut sum = 0;
                    #[acc(vector, reduction(+: sum))]
                    for k in 0..5 * row {
                        sum += k + out[block * 9 + row];
                    }
                    out[block * 9 + row] = sum;
                }
            }
        );
    }
}
