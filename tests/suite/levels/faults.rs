//! A fault in one lane of a nested loop is Rust's panic, and hangs nothing.

use crate::oracle::agree;

#[acc::routine(worker)]
fn faulty(which: usize, x: &[i32], out: &mut [i32]) {
    let (mut sum, mut product, mut left) = (i32::MAX - 20, 1_u8, 5_u32);
    #[acc(worker)]
    for w in 0..2 {
        #[acc(vector)]
        for k in 0..20 {
            let at = w * 20 + k;
            out[at] = match which {
                0 if at == 27 => x[at + 20],
                1 => 100 / (x[at] - 33),
                2 if at == 3 => panic!("lane {k} of worker {w}"),
                _ => x[at],
            };
        }
        assert!(which != 3 || w == 0, "between the levels");
    }
    #[acc(vector, reduction(+: sum, left), reduction(*: product))]
    for _ in &x[..if which == 4 { 41 } else { 40 }] {
        sum += i32::from(which == 5);
        product *= 1 + u8::from(which == 6);
        left -= u32::from(which == 7);
    }
    out[0] = sum - i32::from(product) - left as i32;
}

#[test]
fn faults_at_each_level_and_overflowing_reductions() {
    let x: Vec<_> = (0..40).collect();
    for which in 0..if cfg!(debug_assertions) { 8 } else { 5 } {
        agree!(panics { let mut out = vec![[0; 40]; 3]; } out, [gang,] for i in 0..3 {
            faulty(if i == 1 { which } else { 99 }, &x, &mut out[i]);
        });
    }
}
