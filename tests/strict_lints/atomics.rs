//! Atomics.
#![deny(warnings, unused)]

#[acc::routine]
fn bump(hist: &mut [u32], bin: usize) {
    #[acc(atomic)]
    {
        hist[bin] += 1;
    }
}

#[acc::routine]
fn raise(top: &mut [u32], x: u32) -> u32 {
    #[acc(atomic)]
    {
        if x > top[0] {
            top[0] = x;
        }
    }
    #[acc(atomic)]
    {
        top[0]
    }
}

#[acc::directives]
pub(crate) fn run() {
    let (mut hist, mut count, mut y, perm) = ([0; 2], 0_usize, [0; 3], [2, 0, 1]);
    let mut top = [0];
    #[acc(parallel_loop, independent, if(false))]
    for i in 0..3 {
        let slot;
        #[acc(atomic, capture)]
        {
            slot = count;
            count += 1;
        }
        bump(&mut hist, slot % 2);
        #[acc(atomic)]
        {
            top[0] |= 0
        }
        raise(&mut top, 1);
        #[acc(cache(perm))]
        {
            y[perm[i]] = i
        }
    }
    #[acc(wait)]
    {
        assert_eq!((hist, count, y), ([2, 1], 3, [1, 2, 0]))
    }
    #[acc(wait)]
    {
        top[0] += 1
    }
    assert_eq!(top, [2]);
}
