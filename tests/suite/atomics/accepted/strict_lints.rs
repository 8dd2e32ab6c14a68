#![forbid(unsafe_code)]
#![deny(warnings, unused)]

#[acc::routine]
fn bump(hist: &mut [u32], bin: usize) {
    #[acc(atomic)]
    {
        hist[bin] += 1;
    }
}

#[acc::directives]
fn main() {
    let (mut hist, mut count, mut y, perm) = ([0; 2], 0_usize, [0; 3], [2, 0, 1]);
    #[acc(parallel_loop, independent, if(false))]
    for i in 0..3 {
        let slot;
        #[acc(atomic, capture)]
        {
            slot = count;
            count += 1;
        }
        bump(&mut hist, slot % 2);
        y[perm[i]] = i;
    }
    assert_eq!((hist, count, y), ([2, 1], 3, [1, 2, 0]));
}
