//! The host reads without bounds checks in a reduction whose checks are all proved.

use crate::oracle::agree;
use std::ops::Index;

#[derive(acc::DeepCopy)]
struct Alternating(u64, u64);

#[acc::routine]
impl Index<usize> for Alternating {
    type Output = u64;

    fn index(&self, i: usize) -> &u64 {
        if i & 1 == 0 { &self.0 } else { &self.1 }
    }
}

#[test]
fn a_reduction_reads_every_kind_of_container() {
    agree!({
        let vec: Vec<u64> = (0..41).collect();
        let (slice, boxed, array) = (&vec[1..], Box::<[u8]>::from([7; 40]), [1, 2, 3, 4]);
        let (rows, own, mut bits) = (vec![[5, 6]; 40], Alternating(100, 200), 0);
    } bits, [reduction(^: bits),] for i in 0..40 {
        let pair = &vec[i..i + 2];
        bits ^= pair[1] << 40 | slice[i] << 32 | (boxed[i] as u64) << 24 | array[i & 3] << 16 | rows[i][1] << 8 | own[i];
    });
}

#[test]
fn a_reduction_that_reads_too_far_still_faults() {
    agree!(panics { let (x, mut sum) = (vec![1.0; 40], 0.0); } sum, [reduction(+: sum),] for i in 0..40 {
        sum += x[i + 1];
    });
}

/// In OpenCL C of this shape, NVIDIA's compiler may take the loads out of the `t` loop if `c` is `restrict`.
#[test]
fn a_load_sees_the_stores_of_the_loop_before_it_through_a_long_index() {
    let (one, zero, rows) = (1_usize, 0_usize, 5_usize);
    agree!({ let (mut c, mut out, n) = (vec![0_usize; 5 * 20], vec![0; 20], 20_usize); } out, [] for i in 0..n {
        let column = i.wrapping_mul(one).wrapping_add(zero).wrapping_mul(one).wrapping_add(zero / 2);
        let column = column.wrapping_mul(one).wrapping_add(zero).wrapping_mul(one);
        let column = column.wrapping_add(zero / 2).wrapping_add(zero.wrapping_mul(rows));
        let mut sum = 0_usize;
        for t in 0..rows {
            for k in 0..rows {
                c[k.wrapping_mul(n).wrapping_add(column)] = t;
            }
            sum = sum.wrapping_add(c[column] ^ c[n.wrapping_mul(2).wrapping_add(column)] << 8);
        }
        out[i] = sum;
    });
}
