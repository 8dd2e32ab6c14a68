//! Reads, writes, swaps, and the ways to spell them.

use super::{N, sorted};
use crate::support::on_each_device;

#[test]
fn reads_see_whole_writes() {
    on_each_device(|| {
        let (mut x, mut seen) = ([0_u64; 3], vec![[0_u64; 4]; N]);
        acc::parallel_loop!(
            independent,
            for i in 0..N {
                let both_halves = (i as u64 + 1) * 0x1_0000_0001;
                #[acc(atomic, write)]
                {
                    x[0] = both_halves;
                }
                #[acc(atomic)]
                {
                    x[1] = both_halves;
                }
                #[acc(atomic(write))]
                x[2] = 2 * both_halves;
                #[acc(atomic, read)]
                {
                    seen[i][0] = x[0];
                }
                let again;
                let last = #[acc(atomic)]
                {
                    again = x[0];
                    again
                };
                assert!(last != 0);
                let v;
                #[acc(atomic)]
                {
                    v = x[1];
                }
                #[acc(atomic read)]
                let w = x[2];
                (seen[i][1], seen[i][2], seen[i][3]) = (
                    v,
                    w / 2,
                    #[acc(atomic)]
                    {
                        x[0]
                    },
                );
            }
        )
        .unwrap();
        x[2] /= 2;
        for value in seen.as_flattened().iter().chain(&x) {
            assert!(value >> 32 == value & 0xffff_ffff && (1..=N as u64).contains(&(value >> 32)));
        }
    });
}

#[test]
fn swaps_pass_each_value_on_once() {
    on_each_device(|| {
        let (mut x, mut y, mut taken) = ([0.0_f64], [0_u32], vec![(0.0, 0); N]);
        acc::parallel_loop!(for i in 0..N {
            #[acc(atomic, capture)]
            {
                taken[i].0 = x[0];
                x[0] = i as f64 + 1.0;
            }
            taken[i].1 = #[acc(atomic)]
            {
                let old = y[0];
                y[0] = i as u32 + 1;
                old
            };
        })
        .unwrap();
        // From the last value, what each iteration took leads back through all of them.
        let back = |last: usize, taken: &dyn Fn(usize) -> usize| {
            std::iter::successors(Some(last), |&i| (i > 0).then(|| taken(i - 1)))
                .take(2 * N)
                .count()
        };
        assert_eq!(back(x[0] as usize, &|i| taken[i].0 as usize), N + 1);
        assert_eq!(back(y[0] as usize, &|i| taken[i].1 as usize), N + 1);
    });
}

#[test]
#[allow(clippy::assign_op_pattern, clippy::let_and_return)]
fn captures_hand_out_each_slot_once() {
    on_each_device(|| {
        let (mut count, mut slots) = ([0_usize; 5], vec![[0; 4]; N]);
        let steps = vec![1_usize; N];
        acc::parallel_loop!(for (i, step) in steps.iter().enumerate() {
            let first;
            #[acc(atomic)]
            {
                first = count[0];
                count[0] += step;
            }
            let second = #[acc(atomic, capture)]
            {
                count[1] += 1;
                count[1]
            };
            let third = #[acc(atomic)]
            {
                let old: usize = count[2];
                count[2] = old + 1;
                old
            };
            let fourth = #[acc(atomic)]
            {
                count[3] = 1 + count[3];
                let new = count[3];
                new
            };
            let mut bump = || {
                #[acc(atomic)]
                count[4] += 1;
            };
            bump();
            bump();
            slots[i] = [first, second - 1, third, fourth - 1];
        })
        .unwrap();
        assert_eq!(count, [N, N, N, N, 2 * N]);
        for k in 0..4 {
            let column: Vec<_> = slots.iter().map(|slots| slots[k]).collect();
            assert_eq!(sorted(&column), Vec::from_iter(0..N));
        }
    });
}

#[acc::routine]
fn counted(calls: &mut u32, value: usize) -> usize {
    *calls += 1;
    value
}

#[test]
#[allow(clippy::assign_op_pattern)]
fn the_operand_and_the_indices_are_computed_once() {
    on_each_device(|| {
        let (mut x, mut calls) = ([1_usize; 2], vec![[0; 3]; N]);
        acc::parallel_loop!(for i in 0..N {
            let (mut a, mut b, mut c) = (0, 0, 0);
            #[acc(atomic)]
            {
                x[counted(&mut a, 0)] = x[counted(&mut a, 0)].wrapping_mul(counted(&mut b, 3));
            }
            #[acc(atomic)]
            {
                if counted(&mut c, i) > x[1] {
                    x[1] = counted(&mut c, i);
                }
            }
            calls[i] = [a, b, c];
        })
        .unwrap();
        assert_eq!(x, [3_usize.wrapping_pow(N as u32), N - 1]);
        assert_eq!(calls, vec![[1; 3]; N]);
    });
}
